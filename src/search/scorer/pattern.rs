//! Matches the documents in whose values a substring or a regular expression occurs.
//!
//! An index of substrings gives the documents that may match, and often proves that they do. The
//! values of the others are read.

use super::marked::Marked;
use super::{BoxedScorer, Scorer};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, Mask};
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::literals::Needs;
use crate::query::pattern::Pattern;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::search::values::FieldValues;
use crate::segment::sections::doc_values::DocValue;
use crate::segment::sections::trigrams::Trigrams;
use crate::segment::stored::Stored;
use crate::segment::{DocId, records};

/// Reading fewer documents than this takes less time than looking up another literal.
const FEW_CANDIDATES: u64 = 32;

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    field: &'a str,
    pattern: &'a Pattern,
) -> Result<Option<BoxedScorer<'a>>> {
    let segment = context.segment;
    let values = match context.weight.part.corpus.fields.get(field) {
        Some(kind) if kind.is_keyword() => {
            Values::Keywords(FieldValues::open(segment, field, context.simd)?.into())
        }
        Some(FieldKind::Text) if segment.summary().field_number(field).is_none() => {
            return Ok(None);
        }
        _ => Values::Stored(segment.stored().into()),
    };
    let (possible, proven) = match look_up(context, field, pattern)? {
        Some([possible, proven]) if possible == proven => {
            return Ok(Marked::new(context.simd, proven).boxed());
        }
        Some([possible, proven]) => (Some(Marked::new(context.simd, possible)), proven),
        None => (None, Vec::new()),
    };
    Ok(Some(Box::new(PatternScorer {
        possible,
        proven,
        context,
        field,
        pattern,
        values,
    })))
}

/// The documents that may match, and those of them that do. `None` if no index can tell.
fn look_up(
    context: &SegmentContext,
    field: &str,
    pattern: &Pattern,
) -> Result<Option<[Vec<Word>; 2]>> {
    let segment = context.segment;
    let number = segment.summary().field_number(field);
    let trigrams = number.map_or(Ok(None), |number| segment.trigrams(number))?;
    let Some((trigrams, branches)) = trigrams.zip(pattern.branches.as_ref()) else {
        return Ok(None);
    };
    let [mut possible, mut proven] = [(); 2].map(|()| bitmap::zeroed(segment.documents()));
    for branch in branches {
        let found = if branch.is_proof {
            &mut proven
        } else {
            &mut possible
        };
        find(context, &trigrams, &branch.needs, None, found)?;
    }
    context
        .simd
        .combine(&mut possible, &proven, |possible, proven| possible | proven);
    for (doc, _) in segment
        .updated_field(field)
        .into_iter()
        .flat_map(|updated| updated.all())
    {
        bitmap::insert(&mut possible, doc);
        bitmap::remove(&mut proven, doc);
    }
    Ok(Some([possible, proven]))
}

/// Adds the documents that have what is needed to `found`. It may pass over those not in `among`.
fn find(
    context: &SegmentContext,
    trigrams: &Trigrams,
    needs: &Needs,
    among: Option<&[Word]>,
    found: &mut [Word],
) -> Result<()> {
    match needs {
        Needs::Literal(literal) => trigrams.find(literal, among, found, &context.meter),
        Needs::Any(alternatives) => {
            (alternatives.iter()).try_for_each(|each| find(context, trigrams, each, among, found))
        }
        Needs::All(parts) => {
            let mut kept: Option<Vec<Word>> = None;
            for part in parts {
                context.meter.spend(found.len())?;
                let mut own = vec![Word::ZERO; found.len()];
                find(context, trigrams, part, kept.as_deref().or(among), &mut own)?;
                if let Some(kept) = &kept {
                    context.simd.combine(&mut own, kept, |own, kept| own & kept);
                }
                if context.simd.count_ones(kept.insert(own)) < FEW_CANDIDATES {
                    break;
                }
            }
            context
                .simd
                .combine(found, &kept.unwrap_or_default(), |found, kept| found | kept);
            Ok(())
        }
    }
}

/// It reads a document's values, and so leaves that until everything else has had its say.
struct PatternScorer<'a> {
    context: &'a SegmentContext<'a>,
    field: &'a str,
    pattern: &'a Pattern,
    values: Values<'a>,
    /// `None` for every document.
    possible: Option<Marked>,
    proven: Vec<Word>,
}

enum Values<'a> {
    Keywords(Box<FieldValues<'a>>),
    Stored(Box<Stored<'a>>),
}

impl PatternScorer<'_> {
    fn read(&mut self, doc: DocId) -> Result<bool> {
        let (segment, meter) = (self.context.segment, &self.context.meter);
        let mut found = Ok(false);
        let mut test = |value: &[u8]| {
            if matches!(found, Ok(false)) {
                found = self.pattern.is_match(value, meter);
            }
        };
        match &mut self.values {
            Values::Keywords(values) => values.for_each(&[doc], |_, value| {
                if let DocValue::Keyword(keyword) = value {
                    test(keyword.as_bytes());
                }
            })?,
            Values::Stored(stored) if segment.patch(doc).is_some() => {
                let document = segment.document(stored, doc)?;
                let texts = document
                    .get_all(self.field)
                    .filter_map(|value| value.as_str());
                texts.for_each(|text| test(text.as_bytes()));
            }
            Values::Stored(stored) => {
                let record = stored.record(doc)?;
                meter.spend(record.len() / 4)?;
                records::for_each_stored_string(record, self.field, test)
                    .ok_or_else(|| segment.pages().damaged("a stored document is malformed"))?;
            }
        }
        meter.spend(16)?;
        found
    }
}

impl Scorer for PatternScorer<'_> {
    fn cost(&self) -> u32 {
        (self.possible.as_ref()).map_or(self.context.segment.documents(), Marked::cost)
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        false
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        (self.possible.as_mut()).map_or(Ok(simd::first_lanes(docs.len())), |possible| {
            possible.approximate(docs)
        })
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        let possible = self.approximate(docs)?;
        let mut found = self.context.simd.test_bits(&self.proven, docs);
        for (lane, &doc) in docs.iter().enumerate() {
            if (possible & !found) >> lane & 1 == 1 {
                found |= Mask::from(self.read(doc)?) << lane;
            }
        }
        Ok(found)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()> {
        if let Some(possible) = &mut self.possible {
            return possible.mark(start, window, min_score);
        }
        window.fill(Word::MAX_VALUE);
        Ok(())
    }
}
