//! One list, scored by its frequencies alone: a plain word, or a keyword with no weight.

use std::ops::Range;

use super::{Lead, Scorer};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::search::batch::Batch;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::postings::Postings;

pub(super) struct TermScorer<'a> {
    pub context: &'a SegmentContext<'a>,
    pub postings: Postings<'a>,
    pub weight: f32,
}

impl Scorer for TermScorer<'_> {
    fn cost(&self) -> u32 {
        self.postings.list.df
    }

    fn bound(&self) -> Score {
        self.context
            .bounds
            .best_score(self.postings.list.impact, self.weight)
    }

    fn bound_in(&mut self, range: Range<DocId>) -> Score {
        let impact = self.postings.best_impact(range);
        impact.map_or(0.0, |impact| {
            self.context.bounds.best_score(impact, self.weight)
        })
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn known_count(&self) -> Option<u32> {
        Some(self.postings.list.df)
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.postings.contains(docs)
    }

    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        let (simd, weight, saturation) = (self.context.simd, self.weight, self.context.saturation);
        simd.run(
            #[inline(always)]
            || {
                let mut frequencies = [0; LANES];
                let held = self.postings.frequencies(batch.docs(), &mut frequencies)?;
                if held != 0 && weight != 0.0 {
                    batch.load_norms(self.context)?;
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

    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()> {
        match self.context.bounds.max_impact(min_score, self.weight) {
            Some(impact) => self.postings.mark(start, window, impact),
            None => Ok(()),
        }
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        Some(self)
    }
}

impl Lead for TermScorer<'_> {
    fn is_dense(&mut self) -> bool {
        self.postings.list.bitmap.is_some()
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let impact = self.context.bounds.max_impact(min_score, self.weight);
        self.postings.next_into(range, impact, out)
    }
}
