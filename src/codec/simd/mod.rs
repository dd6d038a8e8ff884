//! The hot loops, chosen for the CPU at run time.
//!
//! Each kernel works on a batch of up to [`LANES`] values. `portable.rs` defines what it computes;
//! the other levels compute the same, bit for bit, and the tests compare them. Input that breaks a
//! kernel's contract, as a forged file's may, gives senseless numbers that can differ by level.

/// Compiles each function for the features, and defines `is_available` to test for the same ones.
/// Call it with parentheses: rustfmt does not look between a macro's braces.
#[allow(unused_macros, reason = "some targets have only the portable level")]
macro_rules! with_features {
    (@detect [$($feature:tt),* $(,)?]) => {
        pub(super) fn is_available() -> bool {
            #[cfg(target_arch = "aarch64")]
            use std::arch::is_aarch64_feature_detected as is_detected;
            #[cfg(target_arch = "x86_64")]
            use std::arch::is_x86_feature_detected as is_detected;
            $(is_detected!($feature))&&*
        }
    };
    (@enable [$($feature:tt),* $(,)?] $function:item) => {
        $(#[target_feature(enable = $feature)])*
        #[inline]
        $function
    };
    (const FEATURES: _ = $features:tt; $($function:item)*) => {
        with_features!(@detect $features);
        $(with_features!(@enable $features $function);)*
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod dots;
mod lanes;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use dots::{AdjacentRows, CodeChunk, QueryChunk, ROWS_AHEAD, Rows, prefetch_row};
pub(crate) use lanes::{LANES, Lanes, Mask, Run, SLACK, first_lanes, for_each_lane, to_f32};

use super::bitmap::Word;

/// Asks for the cache line of `bytes[at]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch(bytes: &[u8], at: usize) {
    let address = bytes.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that cannot fault and changes no register.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Proof of the instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Simd(Level);

#[derive(Clone, Copy, Debug)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon,
}

/// Runs the portable level's `work`. Where few CPUs need it, it stays out of the others' code.
#[cfg_attr(target_arch = "x86_64", inline(never))]
#[cfg_attr(not(target_arch = "x86_64"), inline(always))]
fn portably<T>(work: impl FnOnce() -> T) -> T {
    work()
}

macro_rules! kernels {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Simd {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name(self, $($arg: $type),*) $(-> $result)? {
                match self.0 {
                    Level::Portable => portably(move || portable::$name($($arg),*)),
                    #[cfg(target_arch = "x86_64")]
                    // SAFETY: only `available` makes this level, on a CPU with its features.
                    Level::Avx2 => unsafe { avx2::$name($($arg),*) },
                    #[cfg(target_arch = "x86_64")]
                    // SAFETY: only `available` makes this level, on a CPU with its features.
                    Level::Avx512 => unsafe { avx512::$name($($arg),*) },
                    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
                    // SAFETY: only `available` makes this level, on a CPU with its features.
                    Level::Neon => unsafe { neon::$name($($arg),*) },
                }
            }
        )*}
    };
}

kernels! {
    /// Fills `out` with the values packed at `width` ≤ 32 bits, each plus `add`.
    fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]);

    /// Fills `out` with the running sums, from `base`, of the packed values plus one. Sums wrap.
    fn unpack_sums(bytes: &[u8], width: u32, base: u32, out: &mut [u32]);

    /// Looks up the first of `wanted`, up to the last that is at most `last`, in `block`. Both
    /// ascend, `block` is padded with `u32::MAX`, and it holds `last`. Returns how many were looked
    /// up and which were found. Each found one has `base` plus its index put in `ranks`.
    fn find(block: &Lanes<u32>, last: u32, wanted: &[u32], base: u32, ranks: &mut [u32]) -> (usize, Mask);

    /// Which of up to [`LANES`] `bits` are set.
    fn test_bits(words: &[Word], bits: &[u32]) -> Mask;

    /// Lists the set bits in `from..until`, stopping at the first word that would overfill `out`.
    /// Returns their number and the bit to go on from.
    fn list_bits(words: &[Word], from: u32, until: u32, out: &mut Lanes<u32>) -> (usize, u32);

    /// Reads `column[index]` for each index, where values take `1 << shift` ≤ 4 bytes. An index
    /// past the end reads anything.
    fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>);

    /// Moves the lanes of `mask` to the front, in order.
    fn compress(values: &mut Lanes<u32>, mask: Mask);

    /// Which of up to [`LANES`] `values` are at least `floor`.
    fn at_least(values: &[f32], floor: f32) -> Mask;

    /// For which of up to [`LANES`] pairs of a lane and a value the lane's run holds the value plus
    /// `add`. The sum wraps.
    fn runs_contain(bytes: &[u8], runs: &Lanes<Run>, wanted: &[(u32, u32)], add: u32) -> Mask;
}

impl Simd {
    /// The best that this CPU has.
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self(Level::Portable))
    }

    /// Every level that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [
            Some(Level::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::is_available().then_some(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::is_available().then_some(Level::Avx512),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            neon::is_available().then_some(Level::Neon),
        ];
        levels.into_iter().flatten().map(Self)
    }

    /// [`bits::pack`](super::bits::pack), compiled for this CPU.
    #[inline]
    pub fn pack(self, values: &[u32], width: u32, out: &mut Vec<u8>) {
        if width > 0 {
            self.run(
                #[inline(always)]
                || super::bits::pack(values, width, out),
            );
        }
    }

    /// Runs `work`, compiled for this CPU as far as it is `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            Level::Portable => portably(work),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `available` makes this level, on a CPU with its features.
            Level::Avx2 => unsafe { avx2::run(work) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `available` makes this level, on a CPU with its features.
            Level::Avx512 => unsafe { avx512::run(work) },
            // All code for this target may use NEON already.
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Level::Neon => work(),
        }
    }

    /// Replaces each of the first `len` of `values`, and perhaps some more, by `update` of its lane
    /// and itself. All of a group are worked out before any is stored, so that they make one vector.
    #[inline(always)]
    pub fn update<T: Copy>(
        self,
        values: &mut Lanes<T>,
        len: usize,
        update: impl Fn(usize, T) -> T,
    ) {
        self.run(
            #[inline(always)]
            move || {
                for group in 0..len.div_ceil(16).min(LANES / 16) {
                    let held = &mut values.as_chunks_mut::<16>().0[group];
                    let mut updated = *held;
                    for (at, value) in updated.iter_mut().enumerate() {
                        *value = update(group * 16 + at, *value);
                    }
                    *held = updated;
                    // Or the compiler makes each vector of one lane from every group.
                    std::hint::black_box(());
                }
            },
        );
    }

    /// The number of set bits.
    pub fn count_ones(self, words: &[Word]) -> u64 {
        self.run(
            #[inline(always)]
            || {
                words
                    .iter()
                    .map(|word| u64::from(word.get().count_ones()))
                    .sum()
            },
        )
    }

    /// Replaces each of `words` by `combine` of it and its counterpart in `other`.
    #[inline(always)]
    pub fn combine(self, words: &mut [Word], other: &[Word], combine: impl Fn(u64, u64) -> u64) {
        self.run(
            #[inline(always)]
            || {
                for (word, other) in words.iter_mut().zip(other) {
                    word.set(combine(word.get(), other.get()));
                }
            },
        );
    }
}
