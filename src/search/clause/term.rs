//! One list, scored by its frequencies alone: a plain word, or a keyword with no weight.

use std::ops::Range;

use super::{Clause, Lead};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::search::batch::Batch;
use crate::search::scorer::Scorer;
use crate::segment::postings::Postings;

pub(super) struct Term<'a> {
    pub scorer: &'a Scorer<'a>,
    pub postings: Postings<'a>,
    pub weight: f32,
}

impl Clause for Term<'_> {
    fn cost(&self) -> u32 {
        self.postings.list.df
    }

    fn bound(&self) -> f32 {
        self.scorer
            .bounds
            .best_score(self.postings.list.code, self.weight)
    }

    fn bound_in(&mut self, range: Range<u32>) -> f32 {
        let code = self.postings.lowest_code(range);
        code.map_or(0.0, |code| self.scorer.bounds.best_score(code, self.weight))
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn may_match(&mut self, docs: &[u32]) -> Result<Mask> {
        self.postings.contains(docs)
    }

    fn score(&mut self, batch: &mut Batch, _floor: f32) -> Result<Mask> {
        let (simd, weight, saturation) = (self.scorer.simd, self.weight, self.scorer.saturation);
        simd.run(
            #[inline(always)]
            || {
                let mut frequencies = [0; LANES];
                let held = self.postings.frequencies(batch.docs(), &mut frequencies)?;
                if held != 0 && weight != 0.0 {
                    batch.load_norms(self.scorer)?;
                    let (frequencies, norms) = (&frequencies, &batch.norms);
                    simd.update(
                        &mut batch.scores,
                        batch.len,
                        #[inline(always)]
                        move |lane, score| {
                            score
                                + weight
                                    * saturation.of(simd::to_f32(frequencies[lane]), norms[lane])
                        },
                    );
                }
                Ok(held)
            },
        )
    }

    fn mark(&mut self, start: u32, window: &mut [Word], floor: f32) -> Result<()> {
        match self.scorer.bounds.highest_code(floor, self.weight) {
            Some(code) => self.postings.mark(start, window, code),
            None => Ok(()),
        }
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        Some(self)
    }
}

impl Lead for Term<'_> {
    fn is_dense(&self) -> bool {
        self.postings.list.bitmap.is_some()
    }

    fn next(&mut self, range: &mut Range<u32>, floor: f32, out: &mut Lanes<u32>) -> Result<usize> {
        let code = self.scorer.bounds.highest_code(floor, self.weight);
        self.postings.next_into(range, code, out)
    }
}
