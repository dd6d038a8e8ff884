//! Classes of ASCII bytes, 64 at a time.
//!
//! SSE2 and NEON are part of every x86-64 and AArch64 target that has them enabled here, so the
//! choice is made at compile time.

/// Bytes in a block.
pub(crate) const BLOCK: usize = 64;

const SYMBOLS: [u8; 4] = *b"'+#.";

/// Bit `i` of each mask describes byte `i` of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Classes {
    /// `0-9`, `A-Z` and `a-z`.
    pub alphanumeric: u64,
    /// The space, and tab to carriage return.
    pub whitespace: u64,
    /// `'`, `+`, `#` and `.`, which some words have in them.
    pub symbols: u64,
    /// Bytes from 0x80 up.
    pub non_ascii: u64,
}

pub(crate) use kernel::classify;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod kernel {
    use std::arch::x86_64::*;

    use super::{BLOCK, Classes, SYMBOLS};

    #[inline(always)]
    pub(crate) fn classify(block: &[u8; BLOCK]) -> Classes {
        let mut classes = Classes::default();
        for (lane, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: the target has SSE2, and the unaligned load reads the 16 bytes of `bytes`.
            unsafe {
                // SSE2 compares only signed bytes, so `first` is moved to the least of them.
                let within = |bytes, first: u8, count: i8| {
                    let moved = _mm_add_epi8(bytes, _mm_set1_epi8((0x80 - first) as i8));
                    _mm_cmplt_epi8(moved, _mm_set1_epi8(i8::MIN + count))
                };
                let bits = |mask| u64::from(_mm_movemask_epi8(mask) as u16) << (16 * lane);
                let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
                let letter = within(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), b'a', 26);
                let space = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b' ' as i8));
                classes.alphanumeric |= bits(_mm_or_si128(letter, within(bytes, b'0', 10)));
                classes.whitespace |= bits(_mm_or_si128(space, within(bytes, b'\t', 5)));
                let [a, b, c, d] =
                    SYMBOLS.map(|symbol| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(symbol as i8)));
                classes.symbols |= bits(_mm_or_si128(_mm_or_si128(a, b), _mm_or_si128(c, d)));
                classes.non_ascii |= bits(bytes);
            }
        }
        classes
    }
}

#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod kernel {
    use std::arch::aarch64::*;

    use super::{BLOCK, Classes, SYMBOLS};

    #[inline(always)]
    pub(crate) fn classify(block: &[u8; BLOCK]) -> Classes {
        // SAFETY: the target has NEON, and the load reads the 64 bytes of `block`.
        unsafe {
            // The load deals bytes out to four vectors in turn; the inserts gather their bits back.
            let uint8x16x4_t(a, b, c, d) = vld4q_u8(block.as_ptr());
            let bits = |[a, b, c, d]: [uint8x16_t; 4]| {
                let nibbles = vsriq_n_u8::<2>(vsriq_n_u8::<1>(d, c), vsriq_n_u8::<1>(b, a));
                let doubled = vreinterpretq_u16_u8(vsriq_n_u8::<4>(nibbles, nibbles));
                vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(doubled)))
            };
            let within = |bytes, first, count| {
                vcltq_u8(vsubq_u8(bytes, vdupq_n_u8(first)), vdupq_n_u8(count))
            };
            let alphanumeric = |bytes| {
                let letter = within(vorrq_u8(bytes, vdupq_n_u8(0x20)), b'a', 26);
                vorrq_u8(letter, within(bytes, b'0', 10))
            };
            let whitespace =
                |bytes| vorrq_u8(vceqq_u8(bytes, vdupq_n_u8(b' ')), within(bytes, b'\t', 5));
            let symbols = |bytes| {
                let [a, b, c, d] = SYMBOLS.map(|symbol| vceqq_u8(bytes, vdupq_n_u8(symbol)));
                vorrq_u8(vorrq_u8(a, b), vorrq_u8(c, d))
            };
            Classes {
                symbols: bits([a, b, c, d].map(symbols)),
                alphanumeric: bits([a, b, c, d].map(alphanumeric)),
                whitespace: bits([a, b, c, d].map(whitespace)),
                non_ascii: bits([a, b, c, d].map(|bytes| vcgeq_u8(bytes, vdupq_n_u8(0x80)))),
            }
        }
    }
}

#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    )
)))]
mod kernel {
    pub(crate) use super::classify_plainly as classify;
}

/// The portable twin of the kernels. Targets that have one use this only in tests.
#[allow(dead_code)]
pub(crate) fn classify_plainly(block: &[u8; BLOCK]) -> Classes {
    let mut classes = Classes::default();
    for (at, byte) in block.iter().enumerate() {
        classes.alphanumeric |= u64::from(byte.is_ascii_alphanumeric()) << at;
        classes.whitespace |= u64::from(matches!(byte, b' ' | b'\t'..=b'\r')) << at;
        classes.symbols |= u64::from(SYMBOLS.contains(byte)) << at;
        classes.non_ascii |= u64::from(!byte.is_ascii()) << at;
    }
    classes
}

/// Whether `text` has `byte`. Whole chunks compile to SIMD, which beats the standard library's search.
#[inline]
pub(crate) fn contains(text: &str, byte: u8) -> bool {
    let text = text.as_bytes();
    let has = |chunk: &[u8; 32]| {
        let found = chunk.iter().map(|&other| u8::from(other == byte));
        found.fold(0, |any, found| any | found) != 0
    };
    match text.last_chunk() {
        // The last chunk overlaps the others, which spares a loop that is hard to predict.
        Some(last) => text.as_chunks().0.iter().any(has) || has(last),
        None => text.contains(&byte),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_at_any_place_and_nowhere_else() {
        for at in 0..70 {
            let text = format!("{}_{}", "é".repeat(at), "a".repeat(69 - at));
            assert!(contains(&text, b'_') && !contains(&text, b'-'));
        }
        assert!(!contains("", 0) && contains("a_", b'_'));
    }

    #[test]
    fn the_kernel_agrees_with_its_twin_on_every_byte_in_every_place() {
        let mut random = fastrand::Rng::with_seed(1);
        for at in 0..BLOCK {
            for byte in 0..=u8::MAX {
                let mut block = [0; BLOCK];
                random.fill(&mut block);
                block[at] = byte;
                assert_eq!(classify(&block), classify_plainly(&block), "{block:?}");
            }
        }
    }
}
