//! Matches the documents that have certain values in a field's column.

use std::ops::{Bound, Range};

use zerocopy::IntoBytes;

use super::listed::Listed;
use super::{BoxedScorer, Scorer};
use crate::analysis::canonical;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::query::interval::Interval;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::sections::doc_values::{DocValue, Ordinal, ValueColumn};

/// Matches are listed beforehand if they are this rare. Sorting them then takes less time than one
/// pass over the column, and a sixteenth of a byte for each document.
const LISTED_ONE_IN: u64 = 256;
/// Searching a column for one value takes as long as looking this many of its values up in a set.
const VALUES_PER_SEARCH: usize = 8;

/// `None` if no document has such a value.
pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    column: ValueColumn<'a>,
    intervals: &[Interval],
) -> Result<Option<BoxedScorer<'a>>> {
    let mut ranges = Vec::new();
    for interval in intervals {
        for_each_range(&column, interval, |range| {
            ranges.extend((!range.is_empty()).then_some(range));
            context.meter.spend(LANES)
        })?;
    }
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    let pairs = ranges.iter().map(|range| column.pairs_of(range.clone()));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let count: u64 = pairs.iter().map(|pairs| pairs.end - pairs.start).sum();
    let documents = u64::from(context.segment.documents());
    if count == 0 {
        return Ok(None);
    }
    if count > documents / LISTED_ONE_IN {
        return Ok(Some(Box::new(InRanges {
            context,
            column,
            ranges,
            cost: count.min(documents) as u32,
        })));
    }
    let docs = pairs.into_iter().flatten().map(|pair| column.doc(pair));
    Ok(Some(Box::new(Listed::new(docs.collect::<Result<_>>()?))))
}

/// Visits ranges of ordinals, some perhaps empty, that together are those in `interval`.
fn for_each_range(
    column: &ValueColumn,
    interval: &Interval,
    mut visit: impl FnMut(Range<Ordinal>) -> Result<()>,
) -> Result<()> {
    let from_to = |[first, last]: [DocValue; 2]| {
        column.ordinals_within((Bound::Included(first), Bound::Included(last)))
    };
    let is_smaller = |members: usize| members < column.distinct() as usize / VALUES_PER_SEARCH;
    match interval {
        Interval::Numbers(low, high) => {
            visit(column.ordinals_within((low.map(DocValue::Number), high.map(DocValue::Number)))?)
        }
        Interval::Keywords(low, high) => {
            let [low, high] = [low, high].map(|end| end.as_ref().map(|key| DocValue::Keyword(key)));
            visit(column.ordinals_within((low, high))?)
        }
        Interval::Prefix(prefix) => {
            for form in forms_in(column, prefix)? {
                // A mark that follows would change the prefix's last letter.
                let all = starting_with(column, &form)?;
                let marked = format!("{form}{}", canonical::FIRST_COMBINING);
                let plain = column.partition_point(|value| value < DocValue::Keyword(&marked))?;
                visit(all.start..plain.min(all.end))?;
                for ordinal in plain.max(all.start)..all.end {
                    visit(ordinal..ordinal + u32::from(interval.contains(column.value(ordinal)?)))?;
                }
            }
            Ok(())
        }
        Interval::KeywordSet(set) if is_smaller(set.len()) => set.iter().try_for_each(|keyword| {
            let forms = forms_in(column, keyword)?;
            visit(0..0)?;
            (forms.iter()).try_for_each(|form| visit(from_to([DocValue::Keyword(form); 2])?))
        }),
        Interval::NumberSet(set) if is_smaller(set.len()) => {
            (set.iter()).try_for_each(|ends| visit(from_to(ends.map(DocValue::Number))?))
        }
        Interval::KeywordSet(_) | Interval::NumberSet(_) => {
            (0..column.distinct()).try_for_each(|ordinal| {
                let is_in = interval.contains(column.value(ordinal)?);
                visit(ordinal..ordinal + u32::from(is_in))
            })
        }
        Interval::Any => visit(0..column.distinct()),
    }
}

fn starting_with(column: &ValueColumn, prefix: &str) -> Result<Range<Ordinal>> {
    let is_before = |value: DocValue| value < DocValue::Keyword(prefix);
    let starts =
        |value: DocValue| matches!(value, DocValue::Keyword(own) if own.starts_with(prefix));
    Ok(column.partition_point(is_before)?
        ..column.partition_point(|value| is_before(value) || starts(value))?)
}

/// Ways to write a composed text, among them all those that a value of the column starts with.
fn forms_in(column: &ValueColumn, text: &str) -> Result<Vec<String>> {
    if text.is_ascii() {
        return Ok(vec![text.to_owned()]);
    }
    let mut starts = vec![String::new()];
    for forms in canonical::forms(text) {
        for start in std::mem::take(&mut starts) {
            for longer in forms.iter().map(|form| format!("{start}{form}")) {
                if forms.len() == 1 || !starting_with(column, &longer)?.is_empty() {
                    starts.push(longer);
                }
            }
        }
    }
    Ok(starts)
}

/// Looks each candidate up in the column.
struct InRanges<'a> {
    context: &'a SegmentContext<'a>,
    column: ValueColumn<'a>,
    /// They ascend, and do not touch.
    ranges: Vec<Range<Ordinal>>,
    cost: u32,
}

impl InRanges<'_> {
    #[inline(always)]
    fn holds(&self, ordinal: Ordinal) -> bool {
        let next = self.ranges.partition_point(|range| range.end <= ordinal);
        (self.ranges.get(next)).is_some_and(|range| range.start <= ordinal)
    }
}

impl Scorer for InRanges<'_> {
    fn cost(&self) -> u32 {
        self.cost
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.context.meter.spend(docs.len())?;
        let simd = self.context.simd;
        let mut slots = [0; LANES];
        if let [only] = &self.ranges[..]
            && self.column.gather_slots(simd, docs, &mut slots)?
        {
            let (first, len) = (only.start + 1, only.len() as u32);
            let mut marks = [0.0; LANES];
            simd.update(
                &mut marks,
                docs.len(),
                #[inline(always)]
                |lane, _| f32::from(u8::from(slots[lane].wrapping_sub(first) < len)),
            );
            return Ok(simd.at_least(&marks[..docs.len()], 1.0));
        }
        let mut found = 0;
        self.column.for_each_ordinal(simd, docs, |lane, ordinal| {
            found |= Mask::from(self.holds(ordinal)) << lane;
        })?;
        Ok(found)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        let end = (start + window.len() as u32 * 64).min(self.context.segment.documents());
        if let ([only], Some(slots)) = (&self.ranges[..], self.column.slots()) {
            self.context.meter.spend(window.len() * 8)?;
            return slots.mark(
                self.context.simd,
                start..end,
                only.start + 1..only.end.saturating_add(1),
                window,
            );
        }
        let firsts = (start..end).step_by(LANES);
        for (first, words) in firsts.zip(window.chunks_mut(LANES / 64)) {
            let docs: [DocId; LANES] = std::array::from_fn(|lane| first + lane as u32);
            let found = self.approximate(&docs[..LANES.min((end - first) as usize)])?;
            for (byte, found) in words.as_mut_bytes().iter_mut().zip(found.to_le_bytes()) {
                *byte |= found;
            }
        }
        Ok(())
    }

    fn intersect(
        &mut self,
        context: &SegmentContext,
        start: DocId,
        window: &mut [Word],
        _min_score: Score,
    ) -> Result<()> {
        let end = (window.len() as u32 * 64).min(context.segment.documents() - start);
        let mut docs = [0; LANES];
        let mut from = 0;
        while from < end {
            let len;
            (len, from) = context.simd.list_bits(window, from, end, &mut docs);
            let docs = &mut docs[..len];
            docs.iter_mut().for_each(|bit| *bit += start);
            let lacking = simd::first_lanes(len) & !self.approximate(docs)?;
            simd::for_each_lane(lacking, |lane| bitmap::remove(window, docs[lane] - start));
        }
        Ok(())
    }
}
