//! The steps that several levels share. Each level passes in its own instructions as closures, and
//! all of it is inlined into that level's kernel.

use std::ops::Range;

use super::{LANES, Lanes, Mask};
use crate::codec::bitmap::Word;

/// A value this wide, at any offset within a byte, still lies within four bytes.
#[allow(dead_code, reason = "some targets have only the portable level")]
pub(super) const WIDEST: u32 = 25;

/// The places of each byte's set bits, ascending, and then zeros.
pub(super) static ONES: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut left, mut at) = (byte, 0);
        while left != 0 {
            table[byte][at] = left.trailing_zeros() as u8;
            (left, at) = (left & (left - 1), at + 1);
        }
        byte += 1;
    }
    table
};

/// Eight packed values, which take `width` ≤ 32 whole bytes, and the bytes after them.
pub(super) type Packed = [u8; 40];

/// The first of `bytes`, and zeros for those that it lacks.
#[inline]
fn padded(bytes: &[u8]) -> Packed {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut packed = [0; _];
        packed[..bytes.len()].copy_from_slice(bytes);
        packed
    })
}

/// Fills `out` with what `eight` makes of each eight packed values.
#[inline(always)]
pub(super) fn unpack_by_eights(
    bytes: &[u8],
    width: u32,
    out: &mut [u32],
    mut eight: impl FnMut(&Packed) -> [u32; 8],
) {
    let (step, mut at) = (width as usize, 0);
    let mut rest = out;
    // This loop calls nothing, and so keeps its constants in registers.
    while rest.len() >= 8
        && let Some(packed) = bytes.get(at..at + size_of::<Packed>())
        && let Some(packed) = packed.as_array()
    {
        let group;
        (group, rest) = rest.split_at_mut(8);
        group.copy_from_slice(&eight(packed));
        at += step;
    }
    for group in rest.chunks_mut(8) {
        let packed = padded(bytes.get(at..).unwrap_or_default());
        group.copy_from_slice(&eight(&packed)[..group.len()]);
        at += step;
    }
}

/// `find`, one value at a time. `index_of` gives a value's index and true, or anything and false.
#[inline(always)]
pub(super) fn find_each(
    last: u32,
    wanted: &[u32],
    base: u32,
    ranks: &mut [u32],
    index_of: impl Fn(u32) -> (u32, bool),
) -> (usize, Mask) {
    let count = wanted.len().min(ranks.len()).min(LANES);
    let (mut done, mut found) = (0, 0);
    loop {
        let (start, mut half) = (done, 0);
        while done < count.min(start + 64) && wanted[done] <= last {
            let (index, is_held) = index_of(wanted[done]);
            ranks[done] = base.wrapping_add(index);
            half |= u64::from(is_held) << (done % 64);
            done += 1;
        }
        found |= Mask::from(half) << (start & 64);
        if done != 64 || start != 0 {
            return (done, found);
        }
    }
}

/// The walk of `list_bits`. `nonzero` tells which of eight words have a bit set. `visit` gets
/// at least those words, less their bits outside `from..until`, with the number of each one's bit 0
/// and the lanes that its set bits go to.
#[inline(always)]
pub(super) fn for_each_word(
    words: &[Word],
    from: u32,
    until: u32,
    nonzero: impl Fn(&[Word; 8]) -> u64,
    mut visit: impl FnMut(u64, u32, Range<usize>),
) -> (usize, u32) {
    let end = (words.len().min(1 << 25) as u32 * 64).min(until);
    if from >= end {
        return (0, until);
    }
    let (first, last) = (from as usize / 64, (end - 1) as usize / 64);
    let (first_bits, last_bits) = (u64::MAX << (from % 64), u64::MAX >> (63 - (end - 1) % 64));
    let mut len = 0;
    for start in (first..last + 1).step_by(64) {
        let count = (last + 1 - start).min(64);
        let eights = words[start..].as_chunks::<8>().0;
        let mut left = 0;
        for eight in (0..count.div_ceil(8)).rev() {
            // The bitmap's last few words are visited untested.
            left = left << 8
                | if let Some(eight) = eights.get(eight) {
                    nonzero(eight)
                } else {
                    0xff
                };
        }
        left &= u64::MAX >> (64 - count);
        while left != 0 {
            let index = start + left.trailing_zeros() as usize;
            left &= left - 1;
            let mut word = words[index].get();
            word &= if index == first { first_bits } else { u64::MAX };
            word &= if index == last { last_bits } else { u64::MAX };
            let (base, filled) = (index as u32 * 64, len + word.count_ones() as usize);
            if filled > LANES {
                return (len, base);
            }
            visit(word, base, len..filled);
            len = filled;
        }
    }
    (len, until)
}

/// `list_bits` with no instruction that compresses. `nonzero` is that of [`for_each_word`], and
/// `widen` adds a number to each of eight bytes.
///
/// A loop over a word's bits would end at a mispredicted branch. So each word writes a fixed number
/// of lanes, and the next one overwrites those that were too many. That number only ever grows.
#[inline(always)]
pub(super) fn list_bits(
    words: &[Word],
    from: u32,
    until: u32,
    out: &mut Lanes<u32>,
    nonzero: impl Fn(&[Word; 8]) -> u64,
    widen: impl Fn(&[u8; 8], u32) -> [u32; 8],
) -> (usize, u32) {
    #[inline(always)]
    fn lowest(mut word: u64, base: u32, out: &mut [u32]) {
        for bit in out {
            *bit = base + word.trailing_zeros();
            word &= word.wrapping_sub(1);
            // Or the compiler counts the zeros in vectors, which have no instruction for it.
            std::hint::black_box(());
        }
    }
    let (mut listed, mut most) = ([0; LANES + 72], 0);
    let result = for_each_word(
        words,
        from,
        until,
        nonzero,
        #[inline(always)]
        |word, base, lanes| {
            let room = &mut listed[lanes.start..lanes.start + 72];
            most = lanes.len().max(most);
            match most {
                ..=3 => lowest(word, base, &mut room[..3]),
                4..=8 => lowest(word, base, &mut room[..8]),
                _ => {
                    let mut at = 0;
                    for (byte, offset) in word.to_le_bytes().into_iter().zip(0..) {
                        let bits = widen(&ONES[usize::from(byte)], base + offset * 8);
                        room[at..at + 8].copy_from_slice(&bits);
                        at += byte.count_ones() as usize;
                    }
                }
            }
        },
    );
    out.copy_from_slice(&listed[..LANES]);
    result
}
