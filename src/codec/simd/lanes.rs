//! Batches of values, masks of their lanes, and runs of packed values.

use crate::codec::bits;

/// The values in a full batch, and the postings in a full block.
pub(crate) const LANES: usize = 128;

/// Kernels are fastest when packed values are followed by this many readable bytes. Those bytes
/// never affect a result.
pub(crate) const SLACK: usize = 64;

/// One value for each lane of a batch. Lanes past the batch's length hold anything.
pub(crate) type Lanes<T> = [T; LANES];

/// Bit `n` stands for lane `n`.
pub(crate) type Mask = u128;

/// The mask of the first `len` lanes.
#[inline(always)]
pub(crate) fn first_lanes(len: usize) -> Mask {
    Mask::MAX.unbounded_shr(LANES.saturating_sub(len) as u32)
}

/// Calls `visit` with each lane of `mask`, ascending.
#[inline(always)]
pub(crate) fn for_each_lane(mask: Mask, mut visit: impl FnMut(usize)) {
    for (mut half, base) in [(mask as u64, 0), ((mask >> 64) as u64, 64)] {
        while half != 0 {
            visit((base + half.trailing_zeros() as usize) % LANES);
            half &= half - 1;
        }
    }
}

/// Converts a count below 2³¹, which every CPU does in one vector instruction.
#[inline(always)]
pub(crate) fn to_f32(count: u32) -> f32 {
    (count & i32::MAX as u32) as i32 as f32
}

/// A run of ascending packed values somewhere in a slice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    /// The bit at which the first value starts.
    pub at: u64,
    pub count: u32,
    /// At most 32.
    pub width: u32,
}

impl Run {
    #[inline(always)]
    pub fn get(&self, bytes: &[u8], index: u32) -> u32 {
        let at = self.at + u64::from(index) * u64::from(self.width);
        bits::get(bytes, at, self.width) as u32
    }

    /// Halves the run until `most` or fewer values are left, keeping `wanted` if it is there.
    #[inline(always)]
    pub(super) fn narrowed(mut self, bytes: &[u8], wanted: u32, most: u32) -> Self {
        while self.count > most {
            let half = self.count / 2;
            let skip = half * u32::from(self.get(bytes, half) <= wanted);
            self.at += u64::from(skip) * u64::from(self.width);
            self.count -= half;
        }
        self
    }
}

/// Joins the masks that `test` gives for each `N` of the first [`LANES`] `values`, and the one that
/// `test_rest` gives for the fewer than `N` left, if there are any. `N` divides 64.
#[inline(always)]
pub(super) fn mask_by_groups<T, const N: usize>(
    values: &[T],
    test: impl Fn(&[T; N]) -> u64,
    test_rest: impl Fn(&[T]) -> u64,
) -> Mask {
    let mut mask = 0;
    for half in values[..values.len().min(LANES)].chunks(64).rev() {
        let (groups, rest) = half.as_chunks::<N>();
        let mut bits = if rest.is_empty() { 0 } else { test_rest(rest) };
        for group in groups.iter().rev() {
            bits = bits << N | test(group);
        }
        mask = mask << 64 | Mask::from(bits);
    }
    mask
}

/// Which of up to 64 `values` pass `test`.
#[inline(always)]
pub(super) fn bits_of<T>(values: &[T], test: impl Fn(&T) -> bool) -> u64 {
    let mut bits = 0;
    for (lane, value) in values.iter().enumerate() {
        bits |= u64::from(test(value)) << lane;
    }
    bits
}

/// Which of the first [`LANES`] `values` pass `test`, which is too long to be worth unrolling.
#[inline(always)]
pub(super) fn mask_of<T>(values: &[T], test: impl Fn(&T) -> bool) -> Mask {
    let mut halves = [0; 2];
    for (half, values) in halves.iter_mut().zip(values.chunks(64)) {
        *half = bits_of(values, &test);
    }
    Mask::from(halves[0]) | Mask::from(halves[1]) << 64
}
