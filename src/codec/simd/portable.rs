//! The kernels in plain Rust: the definition of each, and what runs on a CPU with nothing better.

use super::lanes::{bits_of, mask_by_groups, mask_of};
use super::{LANES, Lanes, Mask, Run, steps};
use crate::codec::bitmap::{self, Word};
use crate::codec::bits;

/// Fills `out` with `finish` of each packed value.
#[inline(always)]
fn unpack_with(bytes: &[u8], width: u32, out: &mut [u32], mut finish: impl FnMut(u32) -> u32) {
    // Knowing the limit spares each read its bounds check.
    let width = width.min(32);
    steps::unpack_by_eights(
        bytes,
        width,
        out,
        #[inline(always)]
        |packed| {
            let mut values = [0; 8];
            for (value, index) in values.iter_mut().zip(0..) {
                *value = finish(bits::get(packed, u64::from(index * width), width) as u32);
            }
            values
        },
    );
}

pub(super) fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]) {
    unpack_with(bytes, width, out, |value| value.wrapping_add(add));
}

pub(super) fn unpack_sums(bytes: &[u8], width: u32, mut sum: u32, out: &mut [u32]) {
    unpack_with(bytes, width, out, |value| {
        sum = sum.wrapping_add(value.wrapping_add(1));
        sum
    });
}

#[inline]
pub(super) fn find(
    block: &Lanes<u32>,
    last: u32,
    wanted: &[u32],
    base: u32,
    ranks: &mut [u32],
) -> (usize, Mask) {
    steps::find_each(last, wanted, base, ranks, |value| {
        let index = block.partition_point(|&held| held < value) % LANES;
        (index as u32, block[index] == value)
    })
}

/// Which of the first [`LANES`] `values` pass `test`, with the loop unrolled.
#[inline(always)]
fn mask_by_eights<T>(values: &[T], test: impl Fn(&T) -> bool) -> Mask {
    mask_by_groups(
        values,
        |eight: &[T; 8]| bits_of(eight, &test),
        |rest| bits_of(rest, &test),
    )
}

#[inline]
pub(super) fn test_bits(words: &[Word], bits: &[u32]) -> Mask {
    mask_by_eights(bits, |&bit| bitmap::contains(words, bit))
}

#[inline]
pub(super) fn list_bits(
    words: &[Word],
    from: u32,
    until: u32,
    out: &mut Lanes<u32>,
) -> (usize, u32) {
    let nonzero = |words: &[Word; 8]| bits_of(words, |word| word.get() != 0);
    let widen = |bytes: &[u8; 8], add| bytes.map(|byte| u32::from(byte) + add);
    steps::list_bits(words, from, until, out, nonzero, widen)
}

#[inline]
pub(super) fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>) {
    #[inline(always)]
    fn read<const N: usize>(column: &[u8], indexes: &[u32], out: &mut Lanes<u32>) {
        let column = column.as_chunks::<N>().0;
        for (&index, value) in indexes.iter().zip(out) {
            let Some(held) = column.get(index as usize) else {
                continue;
            };
            let mut bytes = [0; 4];
            bytes[..N].copy_from_slice(held);
            *value = u32::from_le_bytes(bytes);
        }
    }
    match shift {
        0 => read::<1>(column, indexes, out),
        1 => read::<2>(column, indexes, out),
        _ => read::<4>(column, indexes, out),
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
    mask_by_eights(values, |&value| value >= floor)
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
    mask_of(wanted, |&(lane, value)| {
        run_contains(bytes, runs[lane as usize % LANES], value.wrapping_add(add))
    })
}
