//! A condition on a field that some documents have had updated. The segment's lists and columns
//! answer for the others, and each of these is tested by its new values.

use std::ops::Range;

use super::{BoxedScorer, Lead, Scorer, WINDOW};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::sections::doc_values::DocValue;
use crate::segment::updates::{UpdatedField, Values};

/// So many updated documents are tested in about the time that one match takes to follow.
const TESTS_PER_MATCH: u32 = 4;

/// `written` matches the documents that had a value of `field` that `passes` when the segment was
/// written. Gives the scorer of those that have one now. Each test counts as `work`.
pub(super) fn correct<'a>(
    context: &'a SegmentContext<'a>,
    field: &str,
    written: Option<BoxedScorer<'a>>,
    work: usize,
    passes: impl Fn(DocValue) -> bool + 'a,
) -> Option<BoxedScorer<'a>> {
    let Some(updated) = context.segment.updated_field(field) else {
        return written;
    };
    Some(Box::new(Corrected {
        context,
        written,
        updated,
        work,
        passes,
        passing: None,
    }))
}

struct Corrected<'a, F> {
    context: &'a SegmentContext<'a>,
    written: Option<BoxedScorer<'a>>,
    updated: &'a UpdatedField,
    work: usize,
    passes: F,
    /// The updated documents that pass, once it has had to lead.
    passing: Option<Vec<DocId>>,
}

impl<F: Fn(DocValue) -> bool> Corrected<'_, F> {
    fn for_each_passing(&self, docs: Range<DocId>, mut visit: impl FnMut(DocId)) -> Result<()> {
        self.updated.within(docs).try_for_each(|(doc, values)| {
            if values.iter().any(&self.passes) {
                visit(doc);
            }
            self.context.meter.spend(self.work)
        })
    }

    fn correct(&self, docs: &[DocId], written: Mask) -> Result<Mask> {
        let lanes = self.updated.lanes(docs);
        let mut found = written & !lanes;
        self.context
            .meter
            .spend(self.work * lanes.count_ones() as usize)?;
        simd::for_each_lane(lanes, |lane| {
            let mut values = self
                .updated
                .get(docs[lane])
                .into_iter()
                .flat_map(Values::iter);
            found |= Mask::from(values.any(&self.passes)) << lane;
        });
        Ok(found)
    }
}

impl<F: Fn(DocValue) -> bool> Scorer for Corrected<'_, F> {
    fn cost(&self) -> u32 {
        let written = self.written.as_ref().map_or(0, |written| written.cost());
        let updated = self.updated.documents().div_ceil(TESTS_PER_MATCH);
        (written.saturating_add(updated)).min(self.context.segment.documents())
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        (self.written.as_ref()).is_none_or(|written| written.is_exact())
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        let found = (self.written.as_mut()).map_or(Ok(0), |written| written.approximate(docs))?;
        self.correct(docs, found)
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        let found = (self.written.as_mut()).map_or(Ok(0), |written| written.matches(docs))?;
        self.correct(docs, found)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()> {
        if let Some(written) = &mut self.written {
            let marks = &mut [Word::ZERO; WINDOW][..window.len()];
            written.mark(start, marks, min_score)?;
            for ((word, marked), index) in window.iter_mut().zip(marks).zip(0..) {
                *word |= marked.get() & !self.updated.word(start + index * 64);
            }
        }
        let docs = start..start + window.len() as u32 * 64;
        self.for_each_passing(docs, |doc| bitmap::insert(window, doc - start))
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        let can_lead = (self.written.as_mut()).is_none_or(|written| written.lead().is_some());
        if can_lead { Some(self) } else { None }
    }
}

impl<F: Fn(DocValue) -> bool> Lead for Corrected<'_, F> {
    fn is_dense(&mut self) -> bool {
        let lead = self.written.as_mut().and_then(|written| written.lead());
        lead.is_some_and(|lead| lead.is_dense())
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        if self.passing.is_none() {
            let mut passing = Vec::new();
            self.for_each_passing(0..DocId::MAX, |doc| passing.push(doc))?;
            self.passing = Some(passing);
        }
        let first = range.start;
        let len = match self.written.as_mut().and_then(|written| written.lead()) {
            Some(lead) => lead.next(range, min_score, out)?,
            None => {
                range.start = range.end;
                0
            }
        };
        let passing = self.passing.as_deref().unwrap_or_default();
        let passing = &passing[passing.partition_point(|&doc| doc < first)..];
        let passing = passing.iter().take_while(|&&doc| doc < range.start);
        let kept = out[..len]
            .iter()
            .filter(|&&doc| self.updated.get(doc).is_none());
        let mut docs = Vec::from_iter(kept.chain(passing.take(LANES + 1)).copied());
        docs.sort_unstable();
        // Those that do not fit are listed again by the next call.
        if let Some(&next) = docs.get(LANES) {
            range.start = next;
            docs.truncate(LANES);
        }
        out[..docs.len()].copy_from_slice(&docs);
        Ok(docs.len())
    }
}
