//! Fixed-width integers, packed end to end from the least significant bit of the first byte.
//!
//! Any value can be read without its neighbours, and the layout is the same on every CPU.

/// The widest value that [`get`] reads.
pub(crate) const MAX_WIDTH: u32 = 56;

/// The bits that `value` needs.
#[inline]
pub(crate) fn width(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The bits that the greatest of `values` needs.
#[inline]
pub(crate) fn width_of_all(values: &[u32]) -> u32 {
    width(values.iter().fold(0, |all, value| all | value).into())
}

/// The bytes that `count` values take.
#[inline]
pub(crate) fn packed_len(count: u64, width: u32) -> u64 {
    (count * u64::from(width)).div_ceil(8)
}

/// Appends `values`, each of which fits `width` bits, padded with zeros to a whole byte.
#[inline(always)]
pub(crate) fn pack<T: Copy + Into<u64>>(values: &[T], width: u32, out: &mut Vec<u8>) {
    let start = out.len();
    let len = packed_len(values.len() as u64, width) as usize;
    // Each step stores a whole word, of which the next step overwrites the unfinished part.
    out.resize(start + len + 8, 0);
    let bytes = &mut out[start..];
    let (mut pending, mut filled, mut at) = (0_u64, 0, 0);
    let mut push = |value: u64, width: u32| {
        pending |= value << filled;
        filled += width;
        bytes[at..at + 8].copy_from_slice(&pending.to_le_bytes());
        at += filled as usize / 8;
        pending >>= filled & !7;
        filled &= 7;
    };
    let mut rest = values;
    if 4 * width <= MAX_WIDTH {
        let (fours, tail) = values.as_chunks::<4>();
        for four in fours {
            let [a, b, c, d]: [u64; 4] = four.map(Into::into);
            push(
                (a | b << width) | (c | d << width) << (2 * width),
                4 * width,
            );
        }
        rest = tail;
    }
    for &value in rest {
        push(value.into(), width);
    }
    out.truncate(start + len);
}

/// The `width` bits from bit `at`. Bits past the end of `bytes` read as zeros.
#[inline(always)]
pub(crate) fn get(bytes: &[u8], at: u64, width: u32) -> u64 {
    let byte = (at / 8) as usize;
    let word = match bytes.get(byte..byte + 8) {
        Some(&[a, b, c, d, e, f, g, h]) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => last_word(bytes, byte),
    };
    (word >> (at % 8)) & ((1 << (width & 63)) - 1)
}

#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let tail = bytes.get(at..).unwrap_or_default();
    (tail.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_round_trip_at_every_width_and_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in 0..=MAX_WIDTH {
            for count in (0..20).chain([127, 128, 129]) {
                let values: Vec<u64> = (0..count).map(|_| rng.u64(..1 << width)).collect();
                let mut bytes = vec![0xff];
                pack(&values, width, &mut bytes);
                assert_eq!(bytes.len() as u64, 1 + packed_len(count, width));
                let read = (0..count).map(|n| get(&bytes[1..], n * u64::from(width), width));
                assert_eq!(read.collect::<Vec<_>>(), values);
            }
        }
    }

    #[test]
    fn the_first_value_takes_the_lowest_bits() {
        let mut bytes = Vec::new();
        pack(&[1_u32, 2, 7], 3, &mut bytes);
        assert_eq!(bytes, [0b11_010_001, 0b1]);
    }
}
