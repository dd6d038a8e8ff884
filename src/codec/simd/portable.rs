//! The kernels in plain Rust: the definition of each, and what runs on a CPU with nothing better.

use super::{LANES, Lanes, Mask, Run};
use crate::codec::bitmap::{self, Word};
use crate::codec::bits;

#[inline]
pub(super) fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]) {
    for (index, value) in (0..).zip(out) {
        *value = (bits::get(bytes, index * u64::from(width), width) as u32).wrapping_add(add);
    }
}

#[inline]
pub(super) fn unpack_sums(bytes: &[u8], width: u32, mut base: u32, out: &mut [u32]) {
    unpack(bytes, width, 1, out);
    for value in out {
        base = base.wrapping_add(*value);
        *value = base;
    }
}

#[inline]
pub(super) fn find(
    block: &Lanes<u32>,
    last: u32,
    wanted: &[u32],
    base: u32,
    ranks: &mut [u32],
) -> (usize, Mask) {
    let (mut done, mut found) = (0, 0);
    for (&value, rank) in wanted.iter().zip(ranks).take(LANES) {
        if value > last {
            break;
        }
        let index = block.partition_point(|&held| held < value) % LANES;
        *rank = base.wrapping_add(index as u32);
        found |= Mask::from(block[index] == value) << done;
        done += 1;
    }
    (done, found)
}

/// The mask of the first [`LANES`] of `tests`.
#[inline(always)]
fn mask(mut tests: impl Iterator<Item = bool>) -> Mask {
    let mut half = || {
        (0..64)
            .zip(&mut tests)
            .fold(0, |half, (lane, test)| half | u64::from(test) << lane)
    };
    Mask::from(half()) | Mask::from(half()) << 64
}

#[inline]
pub(super) fn test_bits(words: &[Word], bits: &[u32]) -> Mask {
    mask(bits.iter().map(|&bit| bitmap::contains(words, bit)))
}

/// The word at `index`, less its bits outside `from..until`, with which it overlaps.
#[inline(always)]
pub(super) fn clipped(word: Word, index: u32, from: u32, until: u32) -> u64 {
    let low = u64::MAX << from.saturating_sub(index * 64);
    word.get() & low & u64::MAX >> (index * 64 + 64).saturating_sub(until)
}

/// `until`, or the end of `words` if that is less.
#[inline(always)]
pub(super) fn end_of(words: &[Word], until: u32) -> u32 {
    (words.len().min(1 << 25) as u32 * 64).min(until)
}

#[inline]
pub(super) fn list_bits(
    words: &[Word],
    from: u32,
    until: u32,
    out: &mut Lanes<u32>,
) -> (usize, u32) {
    let (end, mut len) = (end_of(words, until), 0);
    if from >= end {
        return (0, until);
    }
    for index in from / 64..end.div_ceil(64) {
        let mut word = clipped(words[index as usize], index, from, end);
        if len + word.count_ones() as usize > LANES {
            return (len, index * 64);
        }
        while word != 0 {
            out[len % LANES] = index * 64 + word.trailing_zeros();
            len += 1;
            word &= word - 1;
        }
    }
    (len, until)
}

#[inline]
pub(super) fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>) {
    for (&index, value) in indexes.iter().zip(out) {
        *value = bits::get(column, u64::from(index) << (shift + 3), 8 << shift) as u32;
    }
}

#[inline]
pub(super) fn compress(values: &mut Lanes<u32>, mask: Mask) {
    let mut len = 0;
    super::for_each_lane(mask, |lane| {
        values[len % LANES] = values[lane];
        len += 1;
    });
}

#[inline]
pub(super) fn at_least(values: &[f32], floor: f32) -> Mask {
    mask(values.iter().map(|&value| value >= floor))
}

#[inline]
pub(super) fn run_contains(bytes: &[u8], run: Run, wanted: u32) -> bool {
    run.count > 0 && run.narrowed(bytes, wanted, 1).get(bytes, 0) == wanted
}

#[inline]
pub(super) fn runs_contain(
    bytes: &[u8],
    runs: &Lanes<Run>,
    wanted: &[(u32, u32)],
    add: u32,
) -> Mask {
    mask(wanted.iter().map(|&(lane, value)| {
        run_contains(bytes, runs[lane as usize % LANES], value.wrapping_add(add))
    }))
}
