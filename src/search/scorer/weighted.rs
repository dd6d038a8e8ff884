//! One word under field weights, scored from its list and those of the short fields.

use std::ops::Range;

use super::lists::Factored;
use super::occurrences::Occurrences;
use super::{Lead, Picked, Scorer};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::scoring::{Bounds, Score};
use crate::search::batch::Batch;
use crate::search::context::SegmentContext;
use crate::segment::DocId;

pub(super) struct WeightedTerm<'a> {
    context: &'a SegmentContext<'a>,
    whole: Factored<'a>,
    corrections: Vec<Factored<'a>>,
    /// Counts the documents that have a correction, if adding that could round otherwise.
    positions: Option<Occurrences<'a>>,
    weight: f32,
    /// For the documents that have no correction. They are most, and these are tighter than the
    /// context's, which allow every occurrence the greatest weight.
    plain_bounds: Bounds,
}

impl<'a> WeightedTerm<'a> {
    /// `lists` is not empty.
    pub fn new(
        context: &'a SegmentContext<'a>,
        mut lists: Vec<Factored<'a>>,
        positions: Option<Occurrences<'a>>,
        weight: f32,
    ) -> Self {
        let whole = lists.remove(0);
        let least = context
            .weights
            .as_ref()
            .map_or(1.0, |weights| weights.least);
        let scale = context.segment.summary().impact_scale;
        Self {
            context,
            plain_bounds: Bounds::new(&context.saturation, scale, (least, whole.factor)),
            whole,
            corrections: lists,
            positions,
            weight,
        }
    }

    /// Those that hold for every document.
    fn bounds(&self) -> &Bounds {
        if self.corrections.iter().any(|list| list.factor > 0.0) {
            &self.context.bounds
        } else {
            &self.plain_bounds
        }
    }

    /// Gives the lanes that hold the word, with each lane's weighted frequency.
    #[inline(always)]
    fn frequencies(&mut self, docs: &[DocId], out: &mut Lanes<f32>) -> Result<Mask> {
        let simd = self.context.simd;
        let mut counts = [0; LANES];
        let held = self.whole.postings.frequencies(docs, &mut counts)?;
        if held == 0 {
            return Ok(0);
        }
        let (factor, whole) = (self.whole.factor, &counts);
        simd.update(
            out,
            docs.len(),
            #[inline(always)]
            move |lane, _| factor * simd::to_f32(whole[lane]),
        );
        let mut corrected = 0;
        for list in &mut self.corrections {
            let lanes = list.postings.frequencies(docs, &mut counts)?;
            simd::for_each_lane(lanes, |lane| {
                out[lane] += list.factor * simd::to_f32(counts[lane])
            });
            corrected |= lanes;
        }
        if let Some(positions) = self.positions.as_mut().filter(|_| corrected != 0) {
            let picked = Picked::new(docs, corrected);
            let mut counted = [0.0; LANES];
            positions.count(picked.docs(), None, &mut counted)?;
            (0..picked.docs().len()).for_each(|at| out[picked.lane(at)] = counted[at]);
        }
        Ok(held)
    }
}

impl Scorer for WeightedTerm<'_> {
    fn cost(&self) -> u32 {
        self.whole.postings.list.df
    }

    fn bound(&self) -> Score {
        self.bounds()
            .best_score(self.whole.postings.list.impact, self.weight)
    }

    fn bound_in(&mut self, range: Range<DocId>) -> Score {
        let impact = self.whole.postings.best_impact(range);
        impact.map_or(0.0, |impact| self.bounds().best_score(impact, self.weight))
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.whole.postings.contains(docs)
    }

    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        let simd = self.context.simd;
        simd.run(
            #[inline(always)]
            || {
                let mut frequencies = [0.0; LANES];
                let held = self.frequencies(batch.docs(), &mut frequencies)?;
                if held != 0 && self.weight != 0.0 {
                    batch.load_norms(self.context)?;
                    let (weight, saturation) = (self.weight, self.context.saturation);
                    let (frequencies, norms) = (&frequencies, &batch.norms);
                    simd.update(
                        &mut batch.scores,
                        batch.len,
                        #[inline(always)]
                        move |lane, score| {
                            score + weight * saturation.of(frequencies[lane], norms[lane])
                        },
                    );
                }
                Ok(held)
            },
        )
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()> {
        if self.bounds().max_impact(min_score, self.weight).is_none() {
            return Ok(());
        }
        let plain = self.plain_bounds.max_impact(min_score, self.weight);
        if let Some(impact) = plain {
            self.whole.postings.mark(start, window, impact)?;
        }
        if plain != Some(u8::MAX) {
            for list in self.corrections.iter_mut().filter(|list| list.factor > 0.0) {
                list.postings.mark(start, window, u8::MAX)?;
            }
        }
        Ok(())
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        Some(self)
    }
}

impl Lead for WeightedTerm<'_> {
    fn is_dense(&mut self) -> bool {
        self.whole.postings.list.bitmap.is_some()
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let impact = self.bounds().max_impact(min_score, self.weight);
        self.whole.postings.next_into(range, impact, out)
    }
}
