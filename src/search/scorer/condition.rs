//! The clauses that match without a score: keywords, number ranges, ids, and everything.

use std::ops::{Bound, Range, RangeBounds};

use super::term::TermScorer;
use super::{BoxedScorer, Lead, Scorer, ordinals};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::document::Number;
use crate::error::Result;
use crate::query::plan::Plan;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::Segment;
use crate::segment::records::{self, ValueRef};
use crate::segment::sections::doc_values::DocValue;

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    plan: &'a Plan,
) -> Result<Option<BoxedScorer<'a>>> {
    let segment = context.segment;
    Ok(match plan {
        Plan::Keyword { field, value } => match segment
            .keywords()?
            .get(&records::keyword_key(field, value))?
        {
            Some(offset) => Some(Box::new(TermScorer {
                context,
                postings: context.postings(offset)?,
                weight: 0.0,
            })),
            None => None,
        },
        Plan::Range { field, bounds } => {
            let Some(field) = segment.summary().field_number(field) else {
                return Ok(None);
            };
            match segment.doc_values(field)? {
                Some(column) => {
                    let bounds = (
                        bounds.0.map(DocValue::Number),
                        bounds.1.map(DocValue::Number),
                    );
                    ordinals::open(context, column, vec![column.ordinals_within(bounds)?])?
                }
                None => Some(Box::new(Scan {
                    segment,
                    range: Some((field, *bounds)),
                })),
            }
        }
        Plan::Ids(ids) => {
            let find = |id: &String| context.meter.spend(LANES).and_then(|()| segment.find(id));
            let found = ids.iter().filter_map(|id| find(id).transpose());
            Some(Box::new(Listed::new(found.collect::<Result<_>>()?)))
        }
        Plan::Everything => Some(Box::new(Scan {
            segment,
            range: None,
        })),
        Plan::Words(_) | Plan::Boolean(_) => None,
    })
}

/// Every document, or those with a number in a range. Numbers have no index, so each candidate's
/// are read; that is left until everything else has had its say.
struct Scan<'a> {
    segment: &'a Segment,
    range: Option<(u32, Interval)>,
}

type Interval = (Bound<Number>, Bound<Number>);

impl Scorer for Scan<'_> {
    fn cost(&self) -> u32 {
        self.segment.documents()
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        self.range.is_none()
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        Ok(simd::first_lanes(docs.len()))
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        let Some((wanted, bounds)) = self.range else {
            return self.approximate(docs);
        };
        let mut found = 0;
        for (lane, &doc) in docs.iter().enumerate() {
            self.segment.attributes(doc, |field, value| {
                let within = field == wanted
                    && matches!(value, ValueRef::Number(number) if bounds.contains(&number));
                found |= Mask::from(within) << lane;
            })?;
        }
        Ok(found)
    }

    fn mark(&mut self, _start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        window.fill(Word::MAX_VALUE);
        Ok(())
    }
}

/// Ascending documents.
pub(super) struct Listed(Vec<u32>);

impl Listed {
    pub fn new(mut docs: Vec<u32>) -> Self {
        docs.sort_unstable();
        docs.dedup();
        Self(docs)
    }

    fn within(&self, range: Range<DocId>) -> &[u32] {
        let [start, end] =
            [range.start, range.end].map(|end| self.0.partition_point(|&doc| doc < end));
        &self.0[start..end]
    }
}

impl Scorer for Listed {
    fn cost(&self) -> u32 {
        self.0.len() as u32
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        let held = |doc| Mask::from(self.0.binary_search(doc).is_ok());
        Ok(docs.iter().rfold(0, |mask, doc| mask << 1 | held(doc)))
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        bitmap::insert_ascending(
            window,
            self.within(start..start + window.len() as u32 * 64),
            start,
        );
        Ok(())
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        Some(self)
    }
}

impl Lead for Listed {
    fn is_dense(&self) -> bool {
        false
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        _min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let docs = self.within(range.clone());
        let len = docs.len().min(LANES);
        out[..len].copy_from_slice(&docs[..len]);
        range.start = docs.get(len).copied().unwrap_or(range.end);
        Ok(len)
    }
}
