//! Keeps the first documents in an order of fields and the score, perhaps one for each group.
//!
//! Where the first key has a column, a document's *rank* is its ordinal counted in the order of the
//! sort, and one past the last for no value. Only a range of ranks can compete, and it shrinks as
//! documents are kept, so most matches are dropped by one comparison of integers.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Collector;
use super::cursor::{Order, Position};
use crate::cancel::Meter;
use crate::codec::simd::{self, LANES};
use crate::error::Result;
use crate::scoring::Score;
use crate::search::options::SortBy;
use crate::search::scorer::{BooleanScorer, NO_MIN_SCORE, Scorer};
use crate::search::values::FieldValues;
use crate::search::{Corpus, DocAddress, SearchOptions, SegmentOrd};
use crate::segment::DocId;
use crate::segment::sections::doc_values::{DocValue, ValueColumn};
use crate::segment::updates::{UpdatedField, Values};

/// Testing one document out of order takes as long as listing about this many matches.
const MATCHES_PER_PROBE: u64 = 32;
/// What reading one key of a document costs, in a [`Meter`]'s units.
const KEY_WORK: usize = 32;

pub(in crate::search) struct Entry<'a> {
    pub position: Position<'a>,
    pub address: DocAddress,
    /// `None` if the driver computes no scores.
    pub score: Option<Score>,
    pub group: Option<DocValue<'a>>,
}

pub(in crate::search) struct Sorted<'a> {
    corpus: &'a Corpus,
    meter: Meter<'a>,
    order: &'a Order<'a>,
    group: Option<&'a str>,
    after: Option<&'a Position<'a>>,
    /// At least 1.
    keep: usize,
    entries: Vec<Entry<'a>>,
    /// The last of `keep` entries, once there have been as many.
    worst: Option<Position<'a>>,
    candidate: Position<'a>,
    // The segment in hand.
    segment: SegmentOrd,
    /// For each key that is a field.
    values: Vec<Option<FieldValues<'a>>>,
    groups: Option<FieldValues<'a>>,
    ranks: Range<u32>,
}

impl<'a> Sorted<'a> {
    pub fn new(
        corpus: &'a Corpus,
        options: &'a SearchOptions,
        order: &'a Order<'a>,
        after: Option<&'a Position<'a>>,
        keep: usize,
    ) -> Self {
        Self {
            corpus,
            meter: options.cancellation.meter(),
            order,
            group: options.group.as_deref(),
            after,
            keep,
            entries: Vec::new(),
            worst: None,
            candidate: Position::default(),
            segment: SegmentOrd::default(),
            values: Vec::new(),
            groups: None,
            ranks: 0..0,
        }
    }

    pub fn finish(mut self) -> Result<Vec<Entry<'a>>> {
        self.cut()?;
        Ok(self.entries)
    }

    fn first_column(&self) -> Option<ValueColumn<'a>> {
        // Ordinals go by bytes.
        (*self.values.first()?)?
            .column
            .filter(|_| self.order.collator.is_none())
    }

    /// The documents for which the first column is out of date.
    fn first_updated(&self) -> Option<&'a UpdatedField> {
        (*self.values.first()?)?.updated
    }

    /// The ranks whose value is that of `position`. They may be none, but lie in the right place.
    fn ranks_of(&self, column: &ValueColumn, position: &Position) -> Result<Range<u32>> {
        let distinct = column.distinct();
        let Some(value) = position.values[0] else {
            return Ok(distinct..distinct.saturating_add(1));
        };
        let start = column.partition_point(|other| other < value)?;
        let end = column.partition_point(|other| other <= value)?;
        Ok(self.turned(column, start..end))
    }

    /// Ordinals as ranks, or ranks as ordinals.
    fn turned(&self, column: &ValueColumn, range: Range<u32>) -> Range<u32> {
        if self.order.keys[0].is_descending {
            column.distinct() - range.end..column.distinct() - range.start
        } else {
            range
        }
    }

    /// Keeps the first entries, and narrows the ranks to those that can still beat one.
    fn cut(&mut self) -> Result<()> {
        let order = self.order;
        let compare = |a: &Entry, b: &Entry| a.position.compare(&b.position, order);
        self.meter
            .sort_by(&mut self.entries, order.keys.len() + 1, compare)?;
        if self.group.is_some() {
            let mut seen = BTreeSet::new();
            (self.entries).retain(|entry| {
                entry
                    .group
                    .is_none_or(|group| seen.insert(group.composed()))
            });
        }
        self.entries.truncate(self.keep);
        if let Some(last) = self.entries.get(self.keep - 1) {
            self.worst = Some(last.position.clone());
        }
        if let (Some(column), Some(worst)) = (self.first_column(), &self.worst) {
            self.ranks.end = self.ranks_of(&column, worst)?.end;
        }
        Ok(())
    }

    fn offer(&mut self, doc: DocId, score: Option<Score>) -> Result<()> {
        self.meter.spend(self.order.keys.len() * KEY_WORK)?;
        let candidate = &mut self.candidate;
        candidate.values.clear();
        let address = DocAddress {
            segment: self.segment,
            doc,
        };
        let order = self.order;
        for (key, values) in order.keys.iter().zip(&self.values) {
            candidate.values.push(match values {
                Some(values) => {
                    values.extreme_by(doc, key.is_descending, |a, b| order.compare(a, b))?
                }
                None if key.by == SortBy::Id => Some(DocValue::Keyword(self.corpus.id(address)?)),
                None => score.map(|score| DocValue::Number(score.into())),
            });
        }
        let worst = self.worst.as_ref();
        if worst.is_some_and(|worst| candidate.compare_values(worst, order).is_gt()) {
            return Ok(());
        }
        candidate.id = self.corpus.id(address)?;
        let compare = |other| candidate.compare(other, order);
        if worst.is_some_and(|worst| compare(worst).is_gt())
            || self.after.is_some_and(|after| compare(after).is_le())
        {
            return Ok(());
        }
        self.entries.push(Entry {
            position: candidate.clone(),
            address,
            score,
            group: self
                .groups
                .map_or(Ok(None), |groups| groups.extreme(doc, false))?,
        });
        // Waiting for as many again keeps the cost of cutting constant for each entry.
        if self.entries.len() >= self.keep.saturating_mul(2) {
            self.cut()?;
        }
        Ok(())
    }

    /// Tries the documents in the order of the first key, which finds the first of many matches
    /// without listing the rest. Gives false if it gave up, and the matches must be listed after all;
    /// the ranks then leave out those that it has seen.
    pub fn walk(&mut self, root: &mut BooleanScorer) -> Result<bool> {
        let Some(column) = self.first_column().filter(ValueColumn::is_single_valued) else {
            return Ok(false);
        };
        let context = root.context;
        let matches = u64::from(root.cost()).max(1);
        let mut budget = matches / MATCHES_PER_PROBE;
        // Twice what would fill the page if the matches were spread evenly.
        let apart = u64::from(context.segment.documents()).div_ceil(matches);
        let mut wanted = (self.keep as u64).saturating_mul(2 * apart);
        while !self.ranks.is_empty() {
            let (end, pairs) = self.next_pairs(&column, wanted)?;
            let Some(left) = budget
                .checked_sub(pairs.end - pairs.start)
                .filter(|_| !pairs.is_empty())
            else {
                return Ok(false);
            };
            budget = left;
            let mut docs = pairs
                .map(|pair| column.doc(pair))
                .collect::<Result<Vec<_>>>()?;
            if let Some(updated) = self.first_updated() {
                docs.retain(|&doc| updated.get(doc).is_none());
            }
            docs.sort_unstable();
            docs.dedup();
            self.try_each(docs, root)?;
            self.ranks.start = end;
            self.cut()?;
            wanted = wanted.saturating_mul(2);
        }
        if let Some(updated) = self.first_updated() {
            let competing = updated.all().filter(|(_, values)| self.may_compete(values));
            self.try_each(competing.map(|(doc, _)| doc).collect(), root)?;
        }
        Ok(true)
    }

    /// False if a document with these values of the first key comes after all that are kept.
    fn may_compete(&self, values: &Values) -> bool {
        let Some(worst) = self.worst.as_ref().and_then(|worst| worst.values[0]) else {
            return true;
        };
        let is_descending = self.order.keys[0].is_descending;
        (values.iter()).any(|value| {
            if is_descending {
                value >= worst
            } else {
                value <= worst
            }
        })
    }

    /// Collects the live matches among the ascending `docs`.
    fn try_each(&mut self, mut docs: Vec<DocId>, root: &mut BooleanScorer) -> Result<()> {
        let context = root.context;
        docs.retain(|&doc| context.segment.is_live(doc));
        for docs in docs.chunks(LANES) {
            context.meter.spend(LANES)?;
            let mut matched = Vec::new();
            simd::for_each_lane(root.matches(docs)?, |lane| matched.push(docs[lane]));
            self.collect(&matched, &[])?;
        }
        Ok(())
    }

    /// The fewest of the ranks left that have `wanted` pairs, or else all: their end, and their pairs.
    fn next_pairs(&self, column: &ValueColumn, wanted: u64) -> Result<(u32, Range<u64>)> {
        let start = self.ranks.start.min(column.distinct());
        let pairs_until = |end| column.pairs_of(self.turned(column, start..end));
        let mut ends = start..self.ranks.end.min(column.distinct());
        while !ends.is_empty() {
            let middle = ends.start + ends.len() as u32 / 2;
            let pairs = pairs_until(middle)?;
            if pairs.end - pairs.start < wanted {
                ends.start = middle + 1;
            } else {
                ends.end = middle;
            }
        }
        Ok((ends.start, pairs_until(ends.start)?))
    }
}

impl Collector for Sorted<'_> {
    fn begin_segment(&mut self, ordinal: SegmentOrd) -> Result<()> {
        let corpus = self.corpus;
        let open = |name| FieldValues::open(corpus.segment(ordinal), name, corpus.simd);
        let values = self
            .order
            .keys
            .iter()
            .map(|key| key.field().map(open).transpose());
        self.values = values.collect::<Result<_>>()?;
        self.groups = self.group.map(open).transpose()?;
        self.segment = ordinal;
        if let Some(column) = self.first_column() {
            self.ranks = 0..column.distinct().saturating_add(1);
            if let Some(after) = self.after {
                self.ranks.start = self.ranks_of(&column, after)?.start;
            }
        }
        self.cut()
    }

    fn collect(&mut self, docs: &[DocId], scores: &[Score]) -> Result<()> {
        let Some(column) = self.first_column() else {
            let mut lanes = docs.iter().enumerate();
            return lanes.try_for_each(|(lane, &doc)| self.offer(doc, scores.get(lane).copied()));
        };
        let last = column.distinct() - 1;
        let is_descending = self.order.keys[0].is_descending;
        let mut ranks = [column.distinct(); LANES];
        column.for_each_ordinal(self.corpus.simd, docs, |lane, ordinal| {
            let rank = if is_descending {
                last.wrapping_sub(ordinal)
            } else {
                ordinal
            };
            ranks[lane] = ranks[lane].min(rank);
        })?;
        let updated = self.first_updated().map_or(0, |field| field.lanes(docs));
        for (lane, (&doc, rank)) in docs.iter().zip(ranks).enumerate() {
            if self.ranks.contains(&rank) || updated != 0 && updated >> lane & 1 == 1 {
                self.offer(doc, scores.get(lane).copied())?;
            }
        }
        Ok(())
    }

    fn min_score(&self) -> Score {
        let worst = self
            .worst
            .as_ref()
            .filter(|_| self.order.keys[0].by == SortBy::Score);
        let score = worst.and_then(|worst| worst.values[0]?.as_number());
        score.map_or(NO_MIN_SCORE, |score| score.as_f64() as Score)
    }

    fn tighten(&mut self) -> Result<()> {
        self.cut()
    }
}
