//! The kernels for AVX2 (Haswell, Zen and later), 8 lanes to a vector.
//!
//! They use no gather, masked store, `pext` or `pdep`: many of the CPUs that stop at AVX2 run those
//! in slow microcode.

use std::arch::x86_64::*;

use zerocopy::{transmute, transmute_ref};

use super::steps::{self, ONES, WIDEST};
use super::{LANES, Lanes, Mask, Run, lanes, portable};
use crate::codec::bitmap::{self, Word};

/// Where each lane's value lies among the 16 packed bytes in its half of a vector.
#[derive(Clone, Copy)]
struct Unpacker {
    bytes: __m256i,
    shifts: __m256i,
    mask: __m256i,
}

with_features!(
    const FEATURES: _ = ["avx2", "bmi1", "bmi2", "lzcnt", "popcnt"];

    pub(super) fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn splat(value: u32) -> __m256i {
        _mm256_set1_epi32(value as i32)
    }

    fn lane_numbers() -> __m256i {
        _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
    }

    fn load(values: &[u32; 8]) -> __m256i {
        transmute!(*values)
    }

    /// The 16 bytes from `at` ≤ 16.
    fn load_half(packed: &[u8], at: usize) -> __m128i {
        let mut half = [0_u8; 16];
        half.copy_from_slice(&packed[at..at + 16]);
        transmute!(half)
    }

    fn widened(bytes: &[u8; 8]) -> __m256i {
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(*bytes)))
    }

    /// The top bit of each lane.
    fn signs(lanes: __m256i) -> u32 {
        _mm256_movemask_ps(_mm256_castsi256_ps(lanes)) as u32
    }

    /// For values of `width` ≤ [`WIDEST`] bits that start at `bits`.
    fn unpacker(width: u32, bits: __m256i) -> Unpacker {
        let lowest = load(&[0, 1, 2, 3, 0, 1, 2, 3].map(|lane| lane * 0x0404_0404));
        let first_byte = _mm256_shuffle_epi8(_mm256_srli_epi32::<3>(bits), lowest);
        Unpacker {
            bytes: _mm256_add_epi8(first_byte, splat(0x0302_0100)),
            shifts: _mm256_and_si256(bits, splat(7)),
            mask: splat((1 << width) - 1),
        }
    }

    fn unpacked(with: Unpacker, packed: __m256i) -> __m256i {
        let spread = _mm256_shuffle_epi8(packed, with.bytes);
        _mm256_and_si256(_mm256_srlv_epi32(spread, with.shifts), with.mask)
    }

    /// Fills `out` with `finish` of each eight packed values.
    fn unpack_with(
        bytes: &[u8],
        width: u32,
        out: &mut [u32],
        mut finish: impl FnMut(__m256i) -> __m256i,
    ) {
        // No shuffle crosses the halves, so the upper one is loaded from its first value's byte.
        let upper = width / 2 % 16;
        let skipped = _mm256_blend_epi32::<0xf0>(splat(0), splat(upper * 8));
        let bits = _mm256_mullo_epi16(lane_numbers(), splat(width));
        let with = unpacker(width, _mm256_sub_epi32(bits, skipped));
        steps::unpack_by_eights(bytes, width, out, |packed| {
            let halves = _mm256_setr_m128i(load_half(packed, 0), load_half(packed, upper as usize));
            transmute!(finish(unpacked(with, halves)))
        });
    }

    pub(super) fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack(bytes, width, add, out);
        }
        unpack_with(bytes, width, out, |values| {
            _mm256_add_epi32(values, splat(add))
        });
    }

    pub(super) fn unpack_sums(bytes: &[u8], width: u32, base: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack_sums(bytes, width, base, out);
        }
        let mut carry = _mm_add_epi32(_mm_set1_epi32(base as i32), _mm_setr_epi32(1, 2, 3, 4));
        unpack_with(bytes, width, out, |mut sums| {
            sums = _mm256_add_epi32(sums, _mm256_slli_si256::<4>(sums));
            sums = _mm256_add_epi32(sums, _mm256_slli_si256::<8>(sums));
            // The halves are finished apart, since some CPUs are slow to swap them.
            let halves = [
                _mm256_castsi256_si128(sums),
                _mm256_extracti128_si256::<1>(sums),
            ];
            transmute!(halves.map(|half| {
                let done = _mm_add_epi32(half, carry);
                let total = _mm_add_epi32(_mm_shuffle_epi32::<0xff>(half), _mm_set1_epi32(4));
                carry = _mm_add_epi32(carry, total);
                done
            }))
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
        let ends = load(&std::array::from_fn(|row| block[row * 16 + 15]));
        let eights = block.as_chunks::<8>().0;
        steps::find_each(last, wanted, base, ranks, |value| {
            let value = splat(value);
            let reaching = _mm256_cmpeq_epi32(_mm256_max_epu32(ends, value), ends);
            let row = signs(reaching).trailing_zeros() as usize % 8;
            let equal = |n: usize| signs(_mm256_cmpeq_epi32(load(&eights[row * 2 + n]), value));
            let hits = equal(0) | equal(1) << 8;
            (row as u32 * 16 + hits.trailing_zeros(), hits != 0)
        })
    }

    pub(super) fn test_bits(words: &[Word], bits: &[u32]) -> Mask {
        let halves: &[[u8; 4]] = transmute_ref!(words);
        let half_of = |bit: u32| {
            halves
                .get(bit as usize / 32)
                .map(|&half| u32::from_le_bytes(half))
        };
        let one_by_one = |bits: &[u32]| lanes::bits_of(bits, |&bit| bitmap::contains(words, bit));
        let eight = |bits: &[u32; 8]| {
            let mut held = [0; 8];
            for (held, &bit) in held.iter_mut().zip(bits) {
                match half_of(bit) {
                    Some(half) => *held = half,
                    None => return one_by_one(bits),
                }
            }
            let above = _mm256_andnot_si256(load(bits), splat(31));
            signs(_mm256_sllv_epi32(load(&held), above)).into()
        };
        lanes::mask_by_groups(bits, eight, one_by_one)
    }

    pub(super) fn list_bits(
        words: &[Word],
        from: u32,
        until: u32,
        out: &mut Lanes<u32>,
    ) -> (usize, u32) {
        let nonzero = |words: &[Word; 8]| {
            let fours: [__m256i; 2] = transmute!(*words);
            let zero =
                |four| _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(four, splat(0))));
            (zero(fours[0]) | zero(fours[1]) << 4) as u64 ^ 0xff
        };
        let widen = |bytes: &[u8; 8], add| transmute!(_mm256_add_epi32(widened(bytes), splat(add)));
        steps::list_bits(words, from, until, out, nonzero, widen)
    }

    pub(super) fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>) {
        portable::gather(column, shift, indexes, out);
    }

    pub(super) fn compress(values: &mut Lanes<u32>, mask: Mask) {
        let (groups, mut len) = (LANES / 8 - mask.leading_zeros() as usize / 8, 0);
        for (group, &byte) in mask.to_le_bytes()[..groups].iter().enumerate() {
            let eight = load(&values.as_chunks().0[group]);
            let kept: [u32; 8] = transmute!(_mm256_permutevar8x32_epi32(
                eight,
                widened(&ONES[usize::from(byte)])
            ));
            values[len..len + 8].copy_from_slice(&kept);
            len += byte.count_ones() as usize;
        }
    }

    pub(super) fn at_least(values: &[f32], floor: f32) -> Mask {
        let reaching = |values| {
            _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(values, _mm256_set1_ps(floor))) as u32
        };
        let rest = |rest: &[f32]| {
            let inside = _mm256_cmpgt_epi32(splat(rest.len() as u32), lane_numbers());
            // SAFETY: only the lanes that `rest` has are read.
            let values = unsafe { _mm256_maskload_ps(rest.as_ptr(), inside) };
            u64::from(reaching(values) & signs(inside))
        };
        lanes::mask_by_groups(
            values,
            |eight: &[f32; 8]| reaching(transmute!(*eight)).into(),
            rest,
        )
    }

    fn run_contains(bytes: &[u8], run: Run, wanted: u32) -> bool {
        // Eight values of this width, at any offset within a byte, lie within 16 bytes.
        if run.width > 15 {
            return portable::run_contains(bytes, run, wanted);
        }
        let run = run.narrowed(bytes, wanted, 16);
        let at = (run.at / 8) as usize;
        let Some(packed) = bytes.get(at..at + 32) else {
            return portable::run_contains(bytes, run, wanted);
        };
        let bits = _mm256_mullo_epi16(lane_numbers(), splat(run.width));
        let with = unpacker(run.width, _mm256_add_epi32(bits, splat(run.at as u32 % 8)));
        let equal = |at| {
            let values = unpacked(with, _mm256_broadcastsi128_si256(load_half(packed, at)));
            signs(_mm256_cmpeq_epi32(values, splat(wanted)))
        };
        _bzhi_u32(equal(0) | equal(run.width as usize) << 8, run.count) != 0
    }

    pub(super) fn runs_contain(
        bytes: &[u8],
        runs: &Lanes<Run>,
        wanted: &[(u32, u32)],
        add: u32,
    ) -> Mask {
        // A closure would be called, and not inlined.
        let mut halves = [0; 2];
        for (half, wanted) in halves.iter_mut().zip(wanted.chunks(64)) {
            for (at, &(lane, value)) in wanted.iter().enumerate() {
                let run = runs[lane as usize % LANES];
                *half |= u64::from(run_contains(bytes, run, value.wrapping_add(add))) << at;
            }
        }
        Mask::from(halves[0]) | Mask::from(halves[1]) << 64
    }
);
