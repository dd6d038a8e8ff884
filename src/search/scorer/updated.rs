//! A condition on a field that some documents have had updated. The segment's lists and columns
//! answer for the others, and each of these is tested by its new values.

use super::{BoxedScorer, Scorer, WINDOW};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Mask;
use crate::error::Result;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::records::ValueRef;
use crate::segment::sections::doc_values::DocValue;
use crate::segment::updates::UpdatedField;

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
        work: work + 8,
        passes,
    }))
}

struct Corrected<'a, F> {
    context: &'a SegmentContext<'a>,
    written: Option<BoxedScorer<'a>>,
    updated: UpdatedField<'a>,
    work: usize,
    passes: F,
}

impl<'a, F: Fn(DocValue) -> bool> Corrected<'a, F> {
    fn test(&self, values: impl Iterator<Item = ValueRef<'a>>) -> Result<bool> {
        self.context.meter.spend(self.work)?;
        Ok(values.filter_map(DocValue::of).any(&self.passes))
    }

    fn correct(&self, docs: &[DocId], mut found: Mask) -> Result<Mask> {
        for (lane, &doc) in docs.iter().enumerate() {
            if let Some(values) = self.updated.get(doc) {
                found = found & !(1 << lane) | Mask::from(self.test(values)?) << lane;
            }
        }
        Ok(found)
    }
}

impl<F: Fn(DocValue) -> bool> Scorer for Corrected<'_, F> {
    fn cost(&self) -> u32 {
        let written = self.written.as_ref().map_or(0, |written| written.cost());
        (written.saturating_add(self.updated.most_documents()))
            .min(self.context.segment.documents())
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
        let marks = &mut [Word::ZERO; WINDOW][..window.len()];
        if let Some(written) = &mut self.written {
            written.mark(start, marks, min_score)?;
        }
        for (doc, values) in self.updated.within(start..start + window.len() as u32 * 64) {
            if self.test(values)? {
                bitmap::insert(marks, doc - start);
            } else {
                bitmap::remove(marks, doc - start);
            }
        }
        (self.context.simd).combine(window, marks, |kept, marked| kept | marked);
        Ok(())
    }
}
