//! The kernels for AVX-512 with VBMI2 (Ice Lake, Zen 4 and later), 16 lanes to a vector.

use std::arch::x86_64::*;

use zerocopy::IntoBytes;

use super::steps::{self, WIDEST};
use super::{LANES, Lanes, Mask, Run, lanes, portable};
use crate::codec::bitmap::Word;

/// Each byte's own place in a vector.
const BYTE_NUMBERS: [u8; 64] = {
    let (mut numbers, mut at) = ([0; 64], 0);
    while at < 64 {
        numbers[at] = at as u8;
        at += 1;
    }
    numbers
};

/// The first `count` of 16 lanes.
#[inline(always)]
fn first(count: usize) -> u16 {
    ((1_u32 << count.min(16)) - 1) as u16
}

/// Where each lane's value lies among 64 packed bytes.
#[derive(Clone, Copy)]
struct Unpacker {
    bytes: __m512i,
    shifts: __m512i,
    mask: __m512i,
}

with_features!(
    const FEATURES: _ = [
        "avx512f",
        "avx512bw",
        "avx512dq",
        "avx512vl",
        "avx512vbmi",
        "avx512vbmi2",
        "avx512vpopcntdq",
        "bmi1",
        "bmi2",
        "lzcnt",
        "popcnt",
    ];

    pub(super) fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn splat(value: u32) -> __m512i {
        _mm512_set1_epi32(value as i32)
    }

    fn lane_numbers() -> __m512i {
        _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
    }

    /// The first 16 of `values`, and zeros for those that it lacks.
    fn load(values: &[u32]) -> __m512i {
        // SAFETY: only the lanes that `values` has are read.
        unsafe { _mm512_maskz_loadu_epi32(first(values.len()), values.as_ptr().cast()) }
    }

    /// Writes as many lanes as `out` has room for.
    fn store(out: &mut [u32], values: __m512i) {
        // SAFETY: only the lanes that `out` has are written.
        unsafe { _mm512_mask_storeu_epi32(out.as_mut_ptr().cast(), first(out.len()), values) }
    }

    /// The 64 bytes from `at`, and zeros for those past the end.
    fn load_bytes(bytes: &[u8], at: usize) -> __m512i {
        if let Some(whole) = bytes.get(at..at + 64) {
            // SAFETY: `whole` is 64 bytes long.
            return unsafe { _mm512_loadu_si512(whole.as_ptr().cast()) };
        }
        let rest = bytes.get(at..).unwrap_or_default();
        // SAFETY: only the fewer than 64 bytes that `rest` has are read.
        unsafe { _mm512_maskz_loadu_epi8((1 << rest.len()) - 1, rest.as_ptr().cast()) }
    }

    /// For 16 values of `width` ≤ [`WIDEST`] bits, from bit `start`.
    fn unpacker(width: u32, start: u32) -> Unpacker {
        let bits = _mm512_add_epi32(
            _mm512_mullo_epi16(lane_numbers(), splat(width)),
            splat(start),
        );
        // Copies bits 3 to 10 of each lane, its first byte's number, into all four of its bytes.
        let first_byte =
            _mm512_multishift_epi64_epi8(_mm512_set1_epi64(0x2323_2323_0303_0303), bits);
        Unpacker {
            bytes: _mm512_add_epi8(first_byte, splat(0x0302_0100)),
            shifts: _mm512_and_si512(bits, splat(7)),
            mask: splat((1 << width) - 1),
        }
    }

    fn unpacked(with: Unpacker, packed: __m512i) -> __m512i {
        let spread = _mm512_permutexvar_epi8(with.bytes, packed);
        _mm512_and_si512(_mm512_srlv_epi32(spread, with.shifts), with.mask)
    }

    /// Fills `out` with `finish` of each 16 packed values.
    fn unpack_with(
        bytes: &[u8],
        width: u32,
        out: &mut [u32],
        mut finish: impl FnMut(__m512i) -> __m512i,
    ) {
        let (with, mut at) = (unpacker(width, 0), 0);
        let (groups, tail) = out.as_chunks_mut::<16>();
        for group in groups {
            store(group, finish(unpacked(with, load_bytes(bytes, at))));
            at += 2 * width as usize;
        }
        if !tail.is_empty() {
            store(tail, finish(unpacked(with, load_bytes(bytes, at))));
        }
    }

    pub(super) fn unpack(bytes: &[u8], width: u32, add: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack(bytes, width, add, out);
        }
        unpack_with(bytes, width, out, |values| {
            _mm512_add_epi32(values, splat(add))
        });
    }

    pub(super) fn unpack_sums(bytes: &[u8], width: u32, base: u32, out: &mut [u32]) {
        if width > WIDEST {
            return portable::unpack_sums(bytes, width, base, out);
        }
        let zero = _mm512_setzero_si512();
        let mut carry = _mm512_add_epi32(splat(base.wrapping_add(1)), lane_numbers());
        unpack_with(bytes, width, out, |mut sums| {
            sums = _mm512_add_epi32(sums, _mm512_slli_epi64::<32>(sums));
            sums = _mm512_add_epi32(sums, _mm512_maskz_shuffle_epi32::<0x50>(0xcccc, sums));
            let quads = _mm512_shuffle_epi32::<0xff>(sums);
            let before = _mm512_alignr_epi32::<12>(quads, zero);
            let before = _mm512_add_epi32(before, _mm512_alignr_epi32::<8>(quads, zero));
            let before = _mm512_add_epi32(before, _mm512_alignr_epi32::<4>(quads, zero));
            sums = _mm512_add_epi32(sums, before);
            let done = _mm512_add_epi32(sums, carry);
            let total = _mm512_permutexvar_epi32(splat(15), sums);
            carry = _mm512_add_epi32(carry, _mm512_add_epi32(total, splat(16)));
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
        let row = |n: usize| load(&block[n * 16..n * 16 + 16]);
        let count = wanted.len().min(ranks.len()).min(LANES);
        let (mut done, mut found) = (0, 0);
        // A few values are sooner compared with the whole block than searched for.
        if wanted.get(3).is_none_or(|&value| value > last) {
            while done < count && wanted[done] <= last {
                let below = |n| _mm512_cmplt_epu32_mask(row(n), splat(wanted[done])).count_ones();
                let index: u32 = (0..LANES / 16).map(below).sum();
                ranks[done] = base.wrapping_add(index);
                found |= Mask::from(block[index as usize % LANES] == wanted[done]) << done;
                done += 1;
            }
            return (done, found);
        }
        // Splits the block by index modulo 4: `column(c)` holds values c, c + 4, c + 8 and so on.
        let column = |c: u32| {
            let picks = _mm512_add_epi32(_mm512_slli_epi32::<2>(lane_numbers()), splat(c));
            let pair = |n: usize| _mm512_permutex2var_epi32(row(n), picks, row(n + 1));
            let half = |n: usize| _mm512_mask_blend_epi32(0xff00, pair(n), pair(n + 2));
            (half(0), half(4))
        };
        let at = |(low, high), index| _mm512_permutex2var_epi32(low, index, high);
        let columns = [column(0), column(1), column(2), column(3)];
        while done < count {
            let values = load(&wanted[done..count]);
            let inside = _mm512_mask_cmple_epu32_mask(first(count - done), values, splat(last));
            // A binary search, in every lane at once, for the first four that end at or after the value.
            let mut four = _mm512_setzero_si512();
            for step in [16, 8, 4, 2, 1] {
                let end = at(columns[3], _mm512_add_epi32(four, splat(step - 1)));
                four = _mm512_mask_add_epi32(
                    four,
                    _mm512_cmplt_epu32_mask(end, values),
                    four,
                    splat(step),
                );
            }
            let mut rank = _mm512_add_epi32(_mm512_slli_epi32::<2>(four), splat(base));
            let mut hits = 0;
            for (c, column) in (0..).zip(columns) {
                let equal = _mm512_cmpeq_epi32_mask(at(column, four), values);
                rank = _mm512_mask_add_epi32(rank, equal, rank, splat(c));
                hits |= equal;
            }
            store(&mut ranks[done..count], rank);
            found |= Mask::from(hits & inside) << done;
            done += inside.trailing_ones() as usize;
            if inside != u16::MAX {
                break;
            }
        }
        (done, found)
    }

    /// The four bytes at each of the first `count` offsets, where `bytes` has them, and else zeros.
    fn gathered(bytes: &[u8], offsets: __m512i, count: usize) -> __m512i {
        let starts = bytes.len().saturating_sub(3).min(i32::MAX as usize) as u32;
        let inside = _mm512_mask_cmplt_epu32_mask(first(count), offsets, splat(starts));
        let zero = _mm512_setzero_si512();
        // SAFETY: a lane is read only if its offset is not negative and has four bytes after it.
        unsafe { _mm512_mask_i32gather_epi32::<1>(zero, inside, offsets, bytes.as_ptr().cast()) }
    }

    /// Joins the masks that `test` gives for each 16 of the first [`LANES`] `values`.
    fn mask_of<T>(values: &[T], test: impl Fn(&[T]) -> u16) -> Mask {
        let groups = (0..LANES / 16).zip(values.chunks(16));
        groups.fold(0, |mask, (n, group)| {
            mask | Mask::from(test(group)) << (n * 16)
        })
    }

    pub(super) fn test_bits(words: &[Word], bits: &[u32]) -> Mask {
        mask_of(bits, |group| {
            let bits = load(group);
            let offsets = _mm512_slli_epi32::<2>(_mm512_srli_epi32::<5>(bits));
            let held = gathered(words.as_bytes(), offsets, group.len());
            _mm512_test_epi32_mask(_mm512_rorv_epi32(held, bits), splat(1))
        })
    }

    pub(super) fn list_bits(
        words: &[Word],
        from: u32,
        until: u32,
        out: &mut Lanes<u32>,
    ) -> (usize, u32) {
        let nonzero = |words: &[Word; 8]| {
            let held = load_bytes(words.as_bytes(), 0);
            _mm512_test_epi64_mask(held, held).into()
        };
        let numbers = load_bytes(&BYTE_NUMBERS, 0);
        steps::for_each_word(words, from, until, nonzero, |word, base, mut lanes| {
            let mut ones = _mm512_maskz_compress_epi8(word, numbers);
            loop {
                let sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(ones));
                store(
                    &mut out[lanes.start..],
                    _mm512_add_epi32(sixteen, splat(base)),
                );
                lanes.start += 16;
                if lanes.is_empty() {
                    break;
                }
                ones = _mm512_alignr_epi32::<4>(ones, ones);
            }
        })
    }

    pub(super) fn gather(column: &[u8], shift: u32, indexes: &[u32], out: &mut Lanes<u32>) {
        // The last values of a column without slack, and a column past 2 GiB, are out of reach.
        let reach = (column.len().saturating_sub(3).min(i32::MAX as usize) >> shift) as u32;
        let mask = splat(u32::MAX >> (32 - (8 << shift)));
        for (group, values) in indexes.chunks(16).zip(out.as_chunks_mut::<16>().0) {
            if _mm512_cmpge_epu32_mask(load(group), splat(reach)) != 0 {
                return portable::gather(column, shift, indexes, out);
            }
            let offsets = _mm512_sllv_epi32(load(group), splat(shift));
            store(
                values,
                _mm512_and_si512(gathered(column, offsets, group.len()), mask),
            );
        }
    }

    pub(super) fn compress(values: &mut Lanes<u32>, mut mask: Mask) {
        let mut len = 0;
        for start in (0..LANES).step_by(16) {
            if mask == 0 {
                break;
            }
            let kept = _mm512_maskz_compress_epi32(mask as u16, load(&values[start..start + 16]));
            store(&mut values[len..len + 16], kept);
            len += (mask as u16).count_ones() as usize;
            mask >>= 16;
        }
    }

    pub(super) fn at_least(values: &[f32], floor: f32) -> Mask {
        mask_of(values, |group| {
            let values = _mm512_castsi512_ps(load(zerocopy::transmute_ref!(group)));
            _mm512_mask_cmp_ps_mask::<_CMP_GE_OQ>(first(group.len()), values, _mm512_set1_ps(floor))
        })
    }

    fn run_contains(bytes: &[u8], run: Run, wanted: u32) -> bool {
        // 32 values of this width, at any offset within a byte, lie within one vector.
        if run.width > 15 {
            return portable::run_contains(bytes, run, wanted);
        }
        let run = run.narrowed(bytes, wanted, 32);
        let packed = load_bytes(bytes, (run.at / 8) as usize);
        let low = unpacker(run.width, run.at as u32 % 8);
        let high = Unpacker {
            bytes: _mm512_add_epi8(low.bytes, _mm512_set1_epi8(2 * run.width as i8)),
            ..low
        };
        let equal = |with| {
            u32::from(_mm512_cmpeq_epi32_mask(
                unpacked(with, packed),
                splat(wanted),
            ))
        };
        _bzhi_u32(equal(low) | equal(high) << 16, run.count) != 0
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
