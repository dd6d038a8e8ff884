//! Dot products of four-bit codes with queries of signed bytes. They are exact, so all levels agree.
//!
//! A *chunk* has 64 dimensions. A row's takes 32 bytes: the low halves are its first 32 codes, and the
//! high halves the rest. A query's weights are from −127 to 127.

use super::{LANES, Lanes, Level, Simd, prefetch};

pub(crate) type CodeChunk = [u8; 32];
pub(crate) type QueryChunk = [i8; 64];

/// The rows between the one in hand and the one that is asked for from memory.
pub(crate) const ROWS_AHEAD: usize = 12;

/// Asks for all of a row's cache lines.
#[inline(always)]
pub(crate) fn prefetch_row(row: &[u8]) {
    (0..row.len() + 63)
        .step_by(64)
        .for_each(|at| prefetch(row, at));
}

/// Where a row that is soon to be read starts: so many bytes from the start of a slice.
#[derive(Clone, Copy)]
pub(crate) struct Ahead<'a>(&'a [u8], usize);

impl Ahead<'_> {
    /// Asked for a chunk at a time between the products, scattered rows come a third sooner than
    /// when each is asked for whole.
    #[inline(always)]
    fn prefetch(self, chunk: usize) {
        prefetch(self.0, self.1 + chunk * size_of::<CodeChunk>());
    }
}

/// Rows of one length.
pub(crate) trait Rows<'a>: Copy {
    fn count(self) -> usize;

    fn row(self, at: usize) -> &'a [u8];

    /// What to ask of memory while `row`, which is at `at`, is read.
    fn ahead(self, at: usize, row: &'a [u8]) -> Ahead<'a>;
}

impl<'a> Rows<'a> for &[&'a [u8]] {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn row(self, at: usize) -> &'a [u8] {
        self[at]
    }

    #[inline(always)]
    fn ahead(self, at: usize, row: &'a [u8]) -> Ahead<'a> {
        let later = self.get(at + ROWS_AHEAD).copied().unwrap_or(row);
        prefetch(later, later.len().wrapping_sub(1));
        Ahead(later, 0)
    }
}

/// Rows that lie end to end, most likely before those that are read next.
#[derive(Clone, Copy)]
pub(crate) struct AdjacentRows<'a> {
    pub bytes: &'a [u8],
    pub size: usize,
}

impl<'a> Rows<'a> for AdjacentRows<'a> {
    #[inline(always)]
    fn count(self) -> usize {
        self.bytes.len() / self.size
    }

    #[inline(always)]
    fn row(self, at: usize) -> &'a [u8] {
        &self.bytes[at * self.size..][..self.size]
    }

    #[inline(always)]
    fn ahead(self, _: usize, row: &'a [u8]) -> Ahead<'a> {
        /// Enough to cover the memory's delay at its full rate.
        const BYTES_AHEAD: usize = 4 << 10;
        Ahead(row, BYTES_AHEAD)
    }
}

impl Simd {
    /// The dot product of each of up to [`LANES`] `rows` with each query. `Q` is 1 or 4, and `R` is
    /// then 4 or 1. The queries have one length, and each row starts with as many chunks.
    pub fn code_dots<'a, const R: usize, const Q: usize>(
        self,
        rows: impl Rows<'a>,
        queries: [&[QueryChunk]; Q],
        out: &mut [Lanes<i32>; Q],
    ) {
        const { assert!(R * Q == 4) };
        match self.0 {
            Level::Portable => each(rows, queries, out, portable::<R, Q>),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the level proves the other features.
            Level::Avx512 if is_x86_feature_detected!("avx512vnni") => unsafe {
                x86::avx512::<R, Q>(rows, queries, out);
            },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: both levels prove AVX2, which AVX-512 includes.
            Level::Avx2 | Level::Avx512 => unsafe { x86::avx2::<R, Q>(rows, queries, out) },
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            // SAFETY: the level proves NEON.
            Level::Neon => unsafe { arm::neon::<R, Q>(rows, queries, out) },
        }
    }
}

/// Calls `four` for `R` rows at a time. It gives the products row by row, and all its slices have one length.
#[inline(always)]
fn each<'a, const R: usize, const Q: usize>(
    rows: impl Rows<'a>,
    queries: [&[QueryChunk]; Q],
    out: &mut [Lanes<i32>; Q],
    four: impl Fn([(&[CodeChunk], Ahead); R], [&[QueryChunk]; Q]) -> [i32; 4],
) {
    let chunks = queries[0].len();
    let queries = queries.map(|query| &query[..chunks]);
    let len = rows.count().min(LANES);
    for first in (0..len).step_by(R) {
        let mut some: [(&[CodeChunk], Ahead); R] = [(&[], Ahead(&[], 0)); R];
        for (at, place) in (first..).zip(&mut some) {
            let row = rows.row(at.min(len - 1));
            *place = (&row.as_chunks().0[..chunks], rows.ahead(at, row));
        }
        for (at, dot) in four(some, queries).into_iter().enumerate() {
            out[at % Q].as_chunks_mut::<R>().0[first / R][at / Q] = dot;
        }
    }
}

fn portable<const R: usize, const Q: usize>(
    rows: [(&[CodeChunk], Ahead); R],
    queries: [&[QueryChunk]; Q],
) -> [i32; 4] {
    std::array::from_fn(|at| {
        let mut sum = 0;
        for (codes, weights) in rows[at / Q].0.iter().zip(queries[at % Q]) {
            for (index, &pair) in codes.iter().enumerate() {
                sum += i32::from(pair & 15) * i32::from(weights[index]);
                sum += i32::from(pair >> 4) * i32::from(weights[32 + index]);
            }
        }
        sum
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use zerocopy::transmute;

    use super::{Lanes, QueryChunk, Rows, each};

    /// A chunk adds at most 4 · 15 · 127 to a lane of 16 bits.
    const CHUNKS_IN_16_BITS: usize = 4;

    #[target_feature(enable = "avx2")]
    #[inline]
    fn totals([a, b, c, d]: [__m256i; 4]) -> [i32; 4] {
        let pair =
            |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let (ab, cd) = (pair(a, b), pair(c, d));
        let all = _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
        transmute!(_mm_add_epi32(
            _mm256_castsi256_si128(all),
            _mm256_extracti128_si256::<1>(all)
        ))
    }

    #[target_feature(enable = "avx2")]
    pub fn avx2<'a, const R: usize, const Q: usize>(
        rows: impl Rows<'a>,
        queries: [&[QueryChunk]; Q],
        out: &mut [Lanes<i32>; Q],
    ) {
        let (zero, nibble, one) = (
            _mm256_setzero_si256(),
            _mm256_set1_epi8(15),
            _mm256_set1_epi16(1),
        );
        each::<R, Q>(
            rows,
            queries,
            out,
            #[inline(always)]
            |rows, queries| {
                let mut sums = [zero; 4];
                let chunks = queries[0].len();
                let mut first = 0;
                while first < chunks {
                    let mut narrow = [zero; 4];
                    // With a fixed count, this loop is unrolled.
                    for step in 0..CHUNKS_IN_16_BITS {
                        let chunk = first + step;
                        if chunk >= chunks {
                            break;
                        }
                        for (row, (codes, ahead)) in rows.iter().enumerate() {
                            ahead.prefetch(chunk);
                            let codes: __m256i = transmute!(codes[chunk]);
                            let low = _mm256_and_si256(codes, nibble);
                            let high = _mm256_and_si256(_mm256_srli_epi16::<4>(codes), nibble);
                            for (query, weights) in queries.iter().enumerate() {
                                let [first, second]: [__m256i; 2] = transmute!(weights[chunk]);
                                let both = _mm256_add_epi16(
                                    _mm256_maddubs_epi16(low, first),
                                    _mm256_maddubs_epi16(high, second),
                                );
                                narrow[row * Q + query] =
                                    _mm256_add_epi16(narrow[row * Q + query], both);
                            }
                        }
                    }
                    for (sum, narrow) in sums.iter_mut().zip(narrow) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(narrow, one));
                    }
                    first += CHUNKS_IN_16_BITS;
                }
                totals(sums)
            },
        );
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
    pub fn avx512<'a, const R: usize, const Q: usize>(
        rows: impl Rows<'a>,
        queries: [&[QueryChunk]; Q],
        out: &mut [Lanes<i32>; Q],
    ) {
        const UPPER_HALF: __mmask32 = 0xffff_0000;
        let nibble = _mm512_set1_epi8(15);
        each::<R, Q>(
            rows,
            queries,
            out,
            #[inline(always)]
            |rows, queries| {
                let mut sums = [_mm512_setzero_si512(); 4];
                for chunk in 0..queries[0].len() {
                    for (row, (codes, ahead)) in rows.iter().enumerate() {
                        ahead.prefetch(chunk);
                        let twice = _mm512_broadcast_i64x4(transmute!(codes[chunk]));
                        let codes = _mm512_and_si512(
                            _mm512_mask_srli_epi16::<4>(twice, UPPER_HALF, twice),
                            nibble,
                        );
                        for (query, weights) in queries.iter().enumerate() {
                            let sum = &mut sums[row * Q + query];
                            *sum = _mm512_dpbusd_epi32(*sum, codes, transmute!(weights[chunk]));
                        }
                    }
                }
                let mut halves = [_mm256_setzero_si256(); 4];
                for (half, sum) in halves.iter_mut().zip(sums) {
                    *half = _mm256_add_epi32(
                        _mm512_castsi512_si256(sum),
                        _mm512_extracti64x4_epi64::<1>(sum),
                    );
                }
                totals(halves)
            },
        );
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm {
    use std::arch::aarch64::*;

    use zerocopy::transmute;

    use super::{Lanes, QueryChunk, Rows, each};

    #[target_feature(enable = "neon")]
    pub fn neon<'a, const R: usize, const Q: usize>(
        rows: impl Rows<'a>,
        queries: [&[QueryChunk]; Q],
        out: &mut [Lanes<i32>; Q],
    ) {
        let nibble = vdupq_n_u8(15);
        each::<R, Q>(
            rows,
            queries,
            out,
            #[inline(always)]
            |rows, queries| {
                let mut sums = [vdupq_n_s32(0); 4];
                for chunk in 0..queries[0].len() {
                    for (row, (codes, ahead)) in rows.iter().enumerate() {
                        ahead.prefetch(chunk);
                        let [a, b]: [uint8x16_t; 2] = transmute!(codes[chunk]);
                        let codes = [
                            vandq_u8(a, nibble),
                            vandq_u8(b, nibble),
                            vshrq_n_u8::<4>(a),
                            vshrq_n_u8::<4>(b),
                        ];
                        for (query, weights) in queries.iter().enumerate() {
                            let weights: [int8x16_t; 4] = transmute!(weights[chunk]);
                            // A lane of 16 bits takes eight products of at most 15 · 127.
                            let mut narrow = vdupq_n_s16(0);
                            for (codes, weights) in codes.into_iter().zip(weights) {
                                let codes = vreinterpretq_s8_u8(codes);
                                narrow = vmlal_s8(narrow, vget_low_s8(codes), vget_low_s8(weights));
                                narrow = vmlal_high_s8(narrow, codes, weights);
                            }
                            sums[row * Q + query] = vpadalq_s16(sums[row * Q + query], narrow);
                        }
                    }
                }
                transmute!(vpaddq_s32(
                    vpaddq_s32(sums[0], sums[1]),
                    vpaddq_s32(sums[2], sums[3])
                ))
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_gives_the_plain_dot_products() {
        let mut random = fastrand::Rng::with_seed(4);
        for (round, chunks) in [1, 2, 4, 5, 6, 9, 17]
            .into_iter()
            .cycle()
            .take(21)
            .enumerate()
        {
            // The first rounds are at the ends of the range, where a narrow sum would overflow.
            let extreme = [Some(127), Some(-127), None][round / 7];
            let row = |_| {
                Vec::from_iter(
                    (0..chunks * 32 + 20).map(|_| extreme.map_or(random.u8(..), |_| 255)),
                )
            };
            let rows = Vec::from_iter((0..[1, 7, LANES][round % 3]).map(row));
            let rows = Vec::from_iter(rows.iter().map(Vec::as_slice));
            let queries: [Vec<QueryChunk>; 4] = std::array::from_fn(|_| {
                let chunk = |_| std::array::from_fn(|_| extreme.unwrap_or(random.i8(-127..)));
                (0..chunks).map(chunk).collect()
            });
            let plain = |row: &[u8], query: &[QueryChunk]| -> i32 {
                let code = |at: usize| row[at / 64 * 32 + at % 32] >> (at / 32 % 2 * 4) & 15;
                let weights = query.as_flattened().iter().enumerate();
                weights
                    .map(|(at, &weight)| i32::from(code(at)) * i32::from(weight))
                    .sum()
            };
            for simd in Simd::available() {
                let (mut one, mut four) = ([[0; LANES]], [[0; LANES]; 4]);
                let adjacent = AdjacentRows {
                    bytes: &rows.concat(),
                    size: rows[0].len(),
                };
                let all = queries.each_ref().map(Vec::as_slice);
                if round % 2 == 0 {
                    simd.code_dots::<4, 1>(&rows[..], [&queries[0]], &mut one);
                    simd.code_dots::<1, 4>(adjacent, all, &mut four);
                } else {
                    simd.code_dots::<4, 1>(adjacent, [&queries[0]], &mut one);
                    simd.code_dots::<1, 4>(&rows[..], all, &mut four);
                }
                for (dots, query) in four.iter().chain(&one).zip(queries.iter().cycle()) {
                    let wanted = Vec::from_iter(rows.iter().map(|row| plain(row, query)));
                    assert_eq!(dots[..rows.len()], wanted, "{simd:?}");
                }
            }
        }
    }
}
