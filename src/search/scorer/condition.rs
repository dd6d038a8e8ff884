//! The clauses that match without a score: keywords, intervals of values, ids, and everything.

use fst::Automaton;
use fst::automaton::Str;

use super::listed::Listed;
use super::term::TermScorer;
use super::{BoxedScorer, Scorer, marked, ordinals, pattern, updated};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Mask};
use crate::codec::vector::Target;
use crate::error::Result;
use crate::query::interval::Interval;
use crate::query::plan::Plan;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::dictionary::ALL_KEYS;
use crate::segment::sections::doc_values::DocValue;
use crate::segment::sections::vectors::Vectors;
use crate::segment::{DocId, records, union};

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    plan: &'a Plan,
) -> Result<Option<BoxedScorer<'a>>> {
    let written = open_as_written(context, plan)?;
    Ok(match plan {
        Plan::Keyword { field, value } => updated::correct(context, field, written, 1, |new| {
            new == DocValue::Keyword(value)
        }),
        Plan::Values { field, intervals } => {
            updated::correct(context, field, written, intervals.len(), |new| {
                intervals.iter().any(|interval| interval.contains(new))
            })
        }
        _ => written,
    })
}

/// Goes by the segment's own values, whatever has been updated since.
fn open_as_written<'a>(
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
            return ordinals::open(context, column, intervals);
        }
        Plan::Pattern { field, pattern } => return pattern::open(context, field, pattern),
        Plan::Spellings(spellings) => {
            return Ok(marked::with_spellings(context, spellings)?.boxed());
        }
        Plan::HasText(field) => {
            let field = segment.summary().field_number(field);
            return Ok(field.map(|field| scan(Test::HasText(field))));
        }
        Plan::HasVector(field, least) => {
            let least = least.as_ref().map(|(target, least)| (&**target, *least));
            return Ok(segment
                .vectors(field)?
                .map(|vectors| scan(Test::HasVector(vectors, least))));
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
        Plan::Words(_)
        | Plan::Boolean(_)
        | Plan::AtLeast(..)
        | Plan::Constant { .. }
        | Plan::ValueScore { .. } => {}
    }
    Ok((!docs.is_empty()).then(|| Box::new(Listed::new(docs)) as BoxedScorer))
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
    HasVector(Vectors<'a>, Option<(&'a Target, Score)>),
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
                            passes |= intervals.iter().any(|interval| interval.contains(value));
                        }
                    })?;
                }
                Test::HasVector(vectors, None) => passes = vectors.has(doc),
                Test::HasVector(vectors, Some((target, least))) => {
                    context.meter.spend(vectors.dimension)?;
                    passes = (vectors.get(doc)?)
                        .is_some_and(|own| target.similarity(own, context.simd) >= least);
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
