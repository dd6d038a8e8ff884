//! The kernels for NEON on little-endian AArch64, 4 lanes to a vector and mostly two at a time.
//!
//! NEON cannot gather, so the kernels that only read scattered values are the portable ones.

use std::arch::aarch64::*;

use zerocopy::transmute;

use super::steps::{self, ONES, WIDEST};
use super::{LANES, Lanes, Mask, Run, lanes, portable};
use crate::codec::bitmap::Word;

type Eight = [uint32x4_t; 2];

/// For each mask of four lanes, the shuffle of bytes that moves those lanes to the front.
static FRONTS: [[u32; 4]; 16] = {
    let (mut table, mut at) = ([[0; 4]; 16], 0);
    while at < 64 {
        table[at / 4][at % 4] = ONES[at / 4][at % 4] as u32 * 0x0404_0404 + 0x0302_0100;
        at += 1;
    }
    table
};

/// Where each lane's value lies among 16 packed bytes.
#[derive(Clone, Copy)]
struct Unpacker {
    bytes: uint8x16_t,
    /// Negative, which shifts right.
    shifts: int32x4_t,
    mask: uint32x4_t,
}

with_features!(
    const FEATURES: _ = ["neon"];

    fn lane_numbers() -> uint32x4_t {
        transmute!([0_u32, 1, 2, 3])
    }

    /// The 16 bytes from `at` ≤ 16.
    fn load_bytes(packed: &[u8], at: usize) -> uint8x16_t {
        let mut bytes = [0_u8; 16];
        bytes.copy_from_slice(&packed[at..at + 16]);
        transmute!(bytes)
    }

    /// The lower half of each lane.
    fn halved([low, high]: Eight) -> uint16x8_t {
        vuzp1q_u16(vreinterpretq_u16_u32(low), vreinterpretq_u16_u32(high))
    }

    /// A bit for each result of a comparison.
    fn bits_of(results: Eight) -> u64 {
        let weights = transmute!([1_u16, 2, 4, 8, 16, 32, 64, 128]);
        vaddvq_u16(vandq_u16(halved(results), weights)).into()
    }

    /// The first of 16 results of a comparison that holds, or 16.
    fn first_of(low: Eight, high: Eight) -> u32 {
        let bytes = vuzp1q_u8(
            vreinterpretq_u8_u16(halved(low)),
            vreinterpretq_u8_u16(halved(high)),
        );
        let nibbles: u64 = transmute!(vshrn_n_u16::<4>(vreinterpretq_u16_u8(bytes)));
        nibbles.trailing_zeros() / 4
    }

    /// For four values of `width` ≤ [`WIDEST`] bits, from bit `start`.
    fn unpacker(width: u32, start: u32) -> Unpacker {
        let bits = vmlaq_n_u32(vdupq_n_u32(start), lane_numbers(), width);
        let bytes = vmlaq_n_u32(
            vdupq_n_u32(0x0302_0100),
            vshrq_n_u32::<3>(bits),
            0x0101_0101,
        );
        Unpacker {
            bytes: vreinterpretq_u8_u32(bytes),
            shifts: vnegq_s32(vreinterpretq_s32_u32(vandq_u32(bits, vdupq_n_u32(7)))),
            mask: vdupq_n_u32((1 << width) - 1),
        }
    }

    fn unpacked(with: Unpacker, packed: uint8x16_t) -> uint32x4_t {
        let spread = vreinterpretq_u32_u8(vqtbl1q_u8(packed, with.bytes));
        vandq_u32(vshlq_u32(spread, with.shifts), with.mask)
    }

    /// Fills `out` with `finish` of each four packed values.
    fn unpack_with(
        bytes: &[u8],
        width: u32,
        out: &mut [u32],
        mut finish: impl FnMut(uint32x4_t) -> uint32x4_t,
    ) {
        // The second four start this many bytes in, or half a byte more.
        let upper = width as usize / 2 % 16;
        let (low, high) = (unpacker(width, 0), unpacker(width, width % 2 * 4));
        steps::unpack_by_eights(bytes, width, out, |packed| {
            let low = finish(unpacked(low, load_bytes(packed, 0)));
            let high = finish(unpacked(high, load_bytes(packed, upper)));
            transmute!([low, high])
        });
    }

    pub(super) fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack(bytes, width, add, out);
        }
        unpack_with(bytes, width, out, |values| {
            vaddq_u32(values, vdupq_n_u32(add))
        });
    }

    pub(super) fn unpack_sums(bytes: &[u8], width: u32, base: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack_sums(bytes, width, base, out);
        }
        let (zero, mut carry) = (vdupq_n_u32(0), vdupq_n_u32(base));
        unpack_with(bytes, width, out, |values| {
            let mut sums = vaddq_u32(values, vdupq_n_u32(1));
            sums = vaddq_u32(sums, vextq_u32::<3>(zero, sums));
            sums = vaddq_u32(sums, vextq_u32::<2>(zero, sums));
            let done = vaddq_u32(sums, carry);
            carry = vaddq_u32(carry, vdupq_laneq_u32::<3>(sums));
            done
        });
    }

    pub(super) fn find(
        block: &Lanes<u32>,
        last: u32,
        wanted: &[u32],
        base: u32,
        ranks: &mut [u32],
    ) -> (usize, Mask) {
        // The first row of 16 that ends at or after a value is the one that may hold it.
        let ends: [u32; 8] = std::array::from_fn(|row| block[row * 16 + 15]);
        let (ends, rows): (Eight, _) = (transmute!(ends), block.as_chunks::<16>().0);
        steps::find_each(last, wanted, base, ranks, |value| {
            let value = vdupq_n_u32(value);
            let reaching = halved([vcgeq_u32(ends[0], value), vcgeq_u32(ends[1], value)]);
            let reaching: u64 = transmute!(vmovn_u16(reaching));
            let row = reaching.trailing_zeros() / 8 % 8;
            let fours: [uint32x4_t; 4] = transmute!(rows[row as usize]);
            let equal = |n: usize| vceqq_u32(fours[n], value);
            let lane = first_of([equal(0), equal(1)], [equal(2), equal(3)]);
            (row * 16 + lane, lane < 16)
        })
    }

    pub(super) fn test_bits(words: &[Word], bits: &[u32]) -> Mask {
        portable::test_bits(words, bits)
    }

    pub(super) fn list_bits(
        words: &[Word],
        from: u32,
        until: u32,
        out: &mut Lanes<u32>,
    ) -> (usize, u32) {
        let nonzero = |words: &[Word; 8]| {
            let [a, b, c, d]: [uint32x4_t; 4] = transmute!(*words);
            let (low, high) = (vpmaxq_u32(a, b), vpmaxq_u32(c, d));
            bits_of([vtstq_u32(low, low), vtstq_u32(high, high)])
        };
        let widen = |bytes: &[u8; 8], add| {
            let (halves, add) = (vmovl_u8(transmute!(*bytes)), vdupq_n_u32(add));
            transmute!([
                vaddw_u16(add, vget_low_u16(halves)),
                vaddw_high_u16(add, halves)
            ])
        };
        steps::list_bits(words, from, until, out, nonzero, widen)
    }

    pub(super) fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>) {
        portable::gather(column, shift, indexes, out);
    }

    pub(super) fn compress(values: &mut Lanes<u32>, mut mask: Mask) {
        let mut len = 0;
        for group in 0..LANES / 4 - mask.leading_zeros() as usize / 4 {
            let (four, lanes) = (values.as_chunks::<4>().0[group], mask as usize % 16);
            let kept: [u32; 4] =
                transmute!(vqtbl1q_u8(transmute!(four), transmute!(FRONTS[lanes])));
            values[len..len + 4].copy_from_slice(&kept);
            // Digit `n` of this is `n.count_ones()`, which would take a trip through a vector.
            len += (0x4332_3221_3221_2110_u64 >> (lanes * 4)) as usize % 8;
            mask >>= 4;
        }
    }

    pub(super) fn at_least(values: &[f32], floor: f32) -> Mask {
        let eight = |values: &[f32; 8]| {
            let [low, high]: [float32x4_t; 2] = transmute!(*values);
            let floor = vdupq_n_f32(floor);
            bits_of([vcgeq_f32(low, floor), vcgeq_f32(high, floor)])
        };
        lanes::mask_by_groups(values, eight, |rest| {
            lanes::bits_of(rest, |&value| value >= floor)
        })
    }

    fn run_contains(bytes: &[u8], run: Run, wanted: u32) -> bool {
        // Eight values of this width, at any offset within a byte, lie within 16 bytes.
        if run.width > 15 {
            return portable::run_contains(bytes, run, wanted);
        }
        let run = run.narrowed(bytes, wanted, 16);
        let (at, start) = ((run.at / 8) as usize, run.at as u32 % 8);
        let Some(packed) = bytes.get(at..at + 32) else {
            return portable::run_contains(bytes, run, wanted);
        };
        let (low, high) = (
            unpacker(run.width, start),
            unpacker(run.width, start + 4 * run.width),
        );
        let equal = |at| {
            let four =
                |with| vceqq_u32(unpacked(with, load_bytes(packed, at)), vdupq_n_u32(wanted));
            [four(low), four(high)]
        };
        first_of(equal(0), equal(run.width as usize)) < run.count
    }

    pub(super) fn runs_contain(
        bytes: &[u8],
        runs: &Lanes<Run>,
        wanted: &[(u32, u32)],
        add: u32,
    ) -> Mask {
        lanes::mask_of(wanted, |&(lane, value)| {
            run_contains(bytes, runs[lane as usize % LANES], value.wrapping_add(add))
        })
    }
);
