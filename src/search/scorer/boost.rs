//! Scores that come from a condition or a field's value, and not from words.

use std::ops::Range;

use super::{BoxedScorer, Lead, NO_MIN_SCORE, Scorer};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, Lanes, Mask};
use crate::error::Result;
use crate::scoring::{self, Score};
use crate::search::batch::Batch;
use crate::search::context::SegmentContext;
use crate::search::values::FieldValues;
use crate::segment::DocId;
use crate::segment::sections::doc_values::DocValue;

pub(super) fn constant(inner: BoxedScorer<'_>, score: Score) -> BoxedScorer<'_> {
    Box::new(Constant { inner, score })
}

struct Constant<'a> {
    inner: BoxedScorer<'a>,
    score: Score,
}

impl Scorer for Constant<'_> {
    fn cost(&self) -> u32 {
        self.inner.cost()
    }

    fn bound(&self) -> Score {
        self.score.max(0.0)
    }

    fn is_exact(&self) -> bool {
        self.inner.is_exact()
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.inner.approximate(docs)
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.inner.matches(docs)
    }

    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        let lanes = self.matches(batch.docs())?;
        simd::for_each_lane(lanes, |lane| batch.scores[lane] += self.score);
        Ok(lanes)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        self.inner.mark(start, window, NO_MIN_SCORE)
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        self.inner.lead()?;
        Some(self)
    }
}

impl Lead for Constant<'_> {
    fn is_dense(&mut self) -> bool {
        self.inner.lead().is_none_or(|lead| lead.is_dense())
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        _min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let lead = self.inner.lead();
        lead.map_or(Ok(0), |lead| lead.next(range, NO_MIN_SCORE, out))
    }
}

pub(super) fn by_value<'a>(
    context: &'a SegmentContext<'a>,
    field: &str,
    weight: f32,
) -> Result<BoxedScorer<'a>> {
    let values = FieldValues::open(context.segment, field, context.simd)?;
    let greatest = values.upper_bound()?;
    // The logarithm may fall by a rounding where its argument rises.
    let bound = scoring::value_score(greatest, weight).max(0.0) * (1.0 + f32::EPSILON);
    Ok(Box::new(ByValue {
        context,
        values,
        weight,
        bound,
    }))
}

fn as_f64(value: Option<DocValue>) -> f64 {
    let number = value.and_then(DocValue::as_number);
    number.map_or(0.0, |number| number.as_f64())
}

/// Matches every document.
struct ByValue<'a> {
    context: &'a SegmentContext<'a>,
    values: FieldValues<'a>,
    weight: f32,
    bound: Score,
}

impl Scorer for ByValue<'_> {
    fn cost(&self) -> u32 {
        self.context.segment.documents()
    }

    fn bound(&self) -> Score {
        self.bound
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        Ok(simd::first_lanes(docs.len()))
    }

    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        let mut greatest = [0.0_f64; simd::LANES];
        self.values.for_each(batch.docs(), |lane, value| {
            greatest[lane] = greatest[lane].max(as_f64(Some(value)));
        })?;
        for (score, value) in batch.scores[..batch.len].iter_mut().zip(greatest) {
            *score += scoring::value_score(value, self.weight);
        }
        Ok(batch.all())
    }

    fn mark(&mut self, _start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        window.fill(Word::MAX_VALUE);
        Ok(())
    }
}
