//! The clauses that match without a score: keywords, intervals of values, ids, and everything.

use std::ops::{Range, RangeBounds};

use fst::Automaton;
use fst::automaton::Str;

use super::listed::Listed;
use super::term::TermScorer;
use super::{BoxedScorer, Scorer, ordinals};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::query::plan::{Interval, Plan};
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::dictionary::ALL_KEYS;
use crate::segment::sections::doc_values::{DocValue, Ordinal, ValueColumn};
use crate::segment::{DocId, records, union};

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    plan: &'a Plan,
) -> Result<Option<BoxedScorer<'a>>> {
    let segment = context.segment;
    let scan = |test| Box::new(Scan { context, test }) as BoxedScorer;
    let mut docs = Vec::new();
    match plan {
        Plan::Keyword { field, value } => {
            let Some(offset) = segment
                .keywords()?
                .get(&records::keyword_key(field, value))?
            else {
                return Ok(None);
            };
            return Ok(Some(Box::new(TermScorer {
                context,
                postings: context.postings(offset)?,
                weight: 0.0,
            })));
        }
        Plan::Values { field, intervals } => {
            let Some(field) = segment.summary().field_number(field) else {
                return Ok(None);
            };
            let Some(column) = segment.doc_values(field)? else {
                return Ok(Some(scan(Test::Values(field, intervals))));
            };
            let ranges = intervals.iter().map(|interval| {
                context.meter.spend(LANES)?;
                ordinals_in(&column, interval)
            });
            return ordinals::open(context, column, ranges.collect::<Result<_>>()?);
        }
        Plan::HasText(field) => {
            let field = segment.summary().field_number(field);
            return Ok(field.map(|field| scan(Test::HasText(field))));
        }
        Plan::Everything => return Ok(Some(scan(Test::Nothing))),
        Plan::Ids(ids) => {
            for id in ids.iter() {
                context.meter.spend(LANES)?;
                docs.extend(segment.find(id)?);
            }
        }
        Plan::IdPrefix(prefix) => {
            let automaton = Str::new(prefix).starts_with();
            let cancellation = &context.weight.options.cancellation;
            union::walk(
                &[segment.id_dictionary()?],
                &automaton,
                ALL_KEYS,
                cancellation,
                |_, holders| {
                    docs.push(segment.doc_at(holders[0].value)?);
                    Ok(())
                },
            )?;
        }
        Plan::Words(_) | Plan::Boolean(_) | Plan::Constant { .. } | Plan::ValueScore { .. } => {}
    }
    Ok((!docs.is_empty()).then(|| Box::new(Listed::new(docs)) as BoxedScorer))
}

fn ordinals_in(column: &ValueColumn, interval: &Interval) -> Result<Range<Ordinal>> {
    match interval {
        Interval::Numbers(low, high) => {
            column.ordinals_within((low.map(DocValue::Number), high.map(DocValue::Number)))
        }
        Interval::Keywords(low, high) => {
            let [low, high] = [low, high].map(|end| end.as_ref().map(|key| DocValue::Keyword(key)));
            column.ordinals_within((low, high))
        }
        Interval::Prefix(prefix) => {
            let is_before = |value: DocValue| value < DocValue::Keyword(prefix);
            let start = column.partition_point(is_before)?;
            let end =
                column.partition_point(|value| is_before(value) || contains(interval, value))?;
            Ok(start..end)
        }
        Interval::Any => Ok(0..column.distinct()),
    }
}

fn contains(interval: &Interval, value: DocValue) -> bool {
    match (interval, value) {
        (Interval::Numbers(low, high), DocValue::Number(number)) => (*low, *high).contains(&number),
        (Interval::Keywords(low, high), DocValue::Keyword(keyword)) => {
            let [low, high] = [low, high].map(|end| end.as_ref().map(String::as_str));
            RangeBounds::<str>::contains(&(low, high), keyword)
        }
        (Interval::Prefix(prefix), DocValue::Keyword(keyword)) => keyword.starts_with(prefix),
        (interval, _) => *interval == Interval::Any,
    }
}

/// Every document that passes a test of its own record. That is left until everything else has had
/// its say.
struct Scan<'a> {
    context: &'a SegmentContext<'a>,
    test: Test<'a>,
}

enum Test<'a> {
    Nothing,
    /// For a field that has no column.
    Values(u32, &'a [Interval]),
    HasText(u32),
}

impl Scorer for Scan<'_> {
    fn cost(&self) -> u32 {
        self.context.segment.documents()
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        self.matches_all()
    }

    fn matches_all(&self) -> bool {
        matches!(self.test, Test::Nothing)
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        Ok(simd::first_lanes(docs.len()))
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        let Self { context, test } = self;
        let mut extents = Vec::new();
        let mut found = 0;
        for (lane, &doc) in docs.iter().enumerate() {
            let mut passes = false;
            match *test {
                Test::Nothing => return Ok(simd::first_lanes(docs.len())),
                Test::Values(wanted, intervals) => {
                    context.meter.spend(intervals.len() + 8)?;
                    context.segment.attributes(doc, |field, value| {
                        if let Some(value) = DocValue::of(value).filter(|_| field == wanted) {
                            passes |= intervals.iter().any(|interval| contains(interval, value));
                        }
                    })?;
                }
                Test::HasText(wanted) => {
                    (context.segment).layout(doc, context.length(doc)?, &mut extents)?;
                    context.meter.spend(extents.len() + 8)?;
                    passes = extents.iter().any(|extent| extent.field == wanted);
                }
            }
            found |= Mask::from(passes) << lane;
        }
        Ok(found)
    }

    fn mark(&mut self, _start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        window.fill(Word::MAX_VALUE);
        Ok(())
    }
}
