//! Finds candidates a window of documents at a time, 64 to each word of a bitmap.

use std::ops::Range;

use super::context::SegmentContext;
use super::scorer::WINDOW;
use crate::codec::bitmap::Word;
use crate::codec::simd::{Lanes, Simd};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

/// A stretch of a segment, and the candidates in it.
#[repr(C, align(64))]
pub(super) struct Window {
    words: [Word; WINDOW],
    len: usize,
    pub start: DocId,
    /// The bits that have not been listed yet.
    unlisted: Range<u32>,
}

impl Window {
    /// Before the first of the context's documents.
    pub fn new(context: &SegmentContext) -> Self {
        Self {
            words: [Word::ZERO; WINDOW],
            len: 0,
            start: context.docs.start,
            unlisted: 0..0,
        }
    }

    /// Moves on to the next stretch, of up to `words` words, and has `mark` set its candidates.
    /// Keeps the live ones. Gives false after the last document.
    pub fn advance(
        &mut self,
        context: &SegmentContext,
        words: usize,
        mark: impl FnOnce(u32, &mut [Word]) -> Result<()>,
    ) -> Result<bool> {
        context.weight.options.check_cancelled()?;
        self.start += self.len as u32 * 64;
        let left = context.docs.end.saturating_sub(self.start);
        self.len = (left.div_ceil(64) as usize).min(words).min(WINDOW);
        self.unlisted = 0..left.min(self.len as u32 * 64);
        if left == 0 {
            return Ok(false);
        }
        let words = &mut self.words[..self.len];
        words.fill(Word::ZERO);
        mark(self.start, words)?;
        let deleted = context
            .segment
            .deleted()
            .get(self.start as usize / 64..)
            .unwrap_or_default();
        context
            .simd
            .combine(words, deleted, |marked, deleted| marked & !deleted);
        words[self.len - 1] &= u64::MAX >> (self.len as u32 * 64 - self.unlisted.end);
        Ok(true)
    }

    pub fn count(&self, simd: Simd) -> u64 {
        simd.count_ones(&self.words[..self.len])
    }

    /// The next candidates, or `None` once all have been given.
    #[inline]
    pub fn next<'d>(&mut self, simd: Simd, out: &'d mut Lanes<u32>) -> Option<&'d [u32]> {
        if self.unlisted.is_empty() {
            return None;
        }
        let len;
        (len, self.unlisted.start) = simd.list_bits(
            &self.words[..self.len],
            self.unlisted.start,
            self.unlisted.end,
            out,
        );
        let start = self.start;
        simd.update(
            out,
            len,
            #[inline(always)]
            move |_, bit| bit.wrapping_add(start),
        );
        Some(&out[..len])
    }
}

/// The bits of each document's tally.
const PLANES: usize = 7;
/// What a tally must reach.
const FULL: u32 = (1 << PLANES) - 1;

/// For each document of a window, whether the bounds of the clauses that it may match add up to the
/// minimum score. The sums are kept in whole units, rounded up, with one bitmap for each of their bits.
#[repr(C, align(64))]
pub(super) struct Tally {
    planes: [[[u64; 8]; PLANES]; WINDOW / 8],
    units_per_score: f32,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            planes: [[[0; 8]; PLANES]; WINDOW / 8],
            units_per_score: 0.0,
        }
    }

    /// Starts again, for a `min_score` above 0.
    pub fn reset(&mut self, min_score: Score) {
        // Counting from 1 makes a full tally the one that carries out of the last plane.
        let mut one = [[0; 8]; PLANES];
        one[0] = [u64::MAX; 8];
        self.planes.fill(one);
        self.units_per_score = FULL as f32 / min_score;
    }

    /// Adds `bound` for each document in `marks`, and sets those in `full` whose tally is now full.
    pub fn add(
        &mut self,
        simd: Simd,
        marks: &[Word; WINDOW],
        bound: f32,
        full: &mut [Word; WINDOW],
        words: usize,
    ) {
        let units = ((bound * self.units_per_score) as u32)
            .saturating_add(1)
            .min(FULL);
        let digits: [u64; PLANES] =
            std::array::from_fn(|plane| 0_u64.wrapping_sub((units >> plane & 1).into()));
        let eights = marks
            .as_chunks::<8>()
            .0
            .iter()
            .zip(full.as_chunks_mut::<8>().0);
        simd.run(
            #[inline(always)]
            || {
                for (planes, (marks, full)) in
                    self.planes.iter_mut().zip(eights).take(words.div_ceil(8))
                {
                    let (marks, mut carries) = (marks.map(Word::get), [0; 8]);
                    for (plane, digit) in planes.iter_mut().zip(digits) {
                        let (held, added) = (*plane, marks.map(|marked| marked & digit));
                        *plane = std::array::from_fn(|at| held[at] ^ added[at] ^ carries[at]);
                        carries = std::array::from_fn(|at| {
                            held[at] & added[at] | (held[at] ^ added[at]) & carries[at]
                        });
                    }
                    *full = std::array::from_fn(|at| Word::new(full[at].get() | carries[at]));
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::bitmap;

    #[test]
    fn a_tally_keeps_every_sum_that_reaches_the_minimum_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(5);
        for (simd, scorers) in Simd::available().flat_map(|simd| [(simd, 1), (simd, 4), (simd, 12)])
        {
            let (mut tally, mut full, mut sums) =
                (Tally::new(), [Word::ZERO; WINDOW], vec![0.0; WINDOW * 64]);
            tally.reset(10.0);
            for _ in 0..scorers {
                let (marks, bound) = (
                    [(); WINDOW].map(|()| Word::new(rng.u64(..))),
                    rng.f32() * 40.0 / scorers as f32,
                );
                tally.add(simd, &marks, bound, &mut full, WINDOW);
                bitmap::ones(&marks).for_each(|doc| sums[doc as usize] += bound);
            }
            for (doc, sum) in (0..).zip(sums) {
                let kept = bitmap::contains(&full, doc);
                assert!(if kept { sum > 9.0 } else { sum < 10.0 }, "{sum} {kept}");
            }
        }
    }
}
