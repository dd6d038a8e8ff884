//! Counts the matches, and feeds their values to facets, histograms and statistics.
//!
//! Where a field has a column its ordinals are counted, and each value is read once, at the end of
//! the segment. Otherwise each document's values are read, which is also the plain twin of that.

use super::summaries::Summary;
use super::{Collector, Divisible};
use crate::cancel::Meter;
use crate::codec::simd::{self, LANES, Simd};
use crate::error::Result;
use crate::hits::Results;
use crate::scoring::Score;
use crate::search::options::Aggregation;
use crate::search::scorer::Picked;
use crate::search::values::FieldValues;
use crate::search::{Corpus, SearchOptions, SegmentOrd};
use crate::segment::DocId;
use crate::segment::sections::doc_values::{DocValue, Ordinal, ValueColumn};

/// Ordinals are listed until there is one for this many distinct values. From then on a counter for
/// each value takes less time than sorting the list.
const LISTED_ONE_IN: usize = 32;
/// What reading and adding one value costs, in a [`Meter`]'s units.
const VALUE_WORK: usize = 32;

pub(in crate::search) struct Aggregates<'a> {
    corpus: &'a Corpus,
    options: &'a SearchOptions,
    meter: Meter<'a>,
    total: u64,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    name: &'a str,
    summary: Summary<'a>,
    /// The field of a histogram's facets.
    by: Option<&'a str>,
    /// Whether each document's values are read wherever it may have several.
    reads_several: bool,
    /// Whether the ordinals of documents with several values were counted.
    has_counted_several: bool,
    // The segment in hand.
    values: Option<FieldValues<'a>>,
    by_values: Option<FieldValues<'a>>,
    /// The ordinals met, while they are few.
    listed: Vec<Ordinal>,
    /// By ordinal plus 1, once they are many. The first is for no value.
    counts: Vec<u32>,
}

impl<'a> Aggregates<'a> {
    pub fn new(
        corpus: &'a Corpus,
        options: &'a SearchOptions,
        wanted: &[&'a (String, Aggregation)],
        reads_several: bool,
    ) -> Result<Self> {
        let fields = wanted.iter().map(|wanted| {
            let summary = Summary::new(wanted, corpus, options)?;
            Ok(Field::new(&wanted.0, summary, options, reads_several))
        });
        Ok(Self {
            corpus,
            options,
            meter: options.cancellation.meter(),
            total: 0,
            fields: fields.collect::<Result<_>>()?,
        })
    }

    /// Whether a document may have counted twice for two forms of one keyword, which only a pass that
    /// `reads_several` rules out.
    pub fn is_doubtful(&self) -> bool {
        (self.fields.iter())
            .any(|field| field.has_counted_several && field.summary.has_other_forms())
    }

    /// Gives the number of matches.
    pub fn finish(self, results: &mut Results) -> u64 {
        for field in self.fields {
            field.summary.finish(field.name, results);
        }
        self.total
    }
}

impl<'a> Field<'a> {
    fn new(
        name: &'a str,
        summary: Summary<'a>,
        options: &'a SearchOptions,
        reads_several: bool,
    ) -> Self {
        Self {
            name,
            by: options
                .histogram_by
                .as_deref()
                .filter(|_| summary.joins_values()),
            reads_several: reads_several || summary.joins_values(),
            has_counted_several: false,
            by_values: None,
            summary,
            values: None,
            listed: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// The column, if counting its ordinals gives the right answer.
    fn countable(&self) -> Option<ValueColumn<'a>> {
        let column = self.values?.column?;
        (self.by.is_none() && (column.is_single_valued() || !self.reads_several)).then_some(column)
    }

    fn collect(&mut self, docs: &[DocId], simd: Simd, meter: &Meter) -> Result<()> {
        let Some(column) = self.countable() else {
            return self.read_values(docs, meter);
        };
        let updated = self.values.map_or(0, |values| values.updated_lanes(docs));
        if updated == 0 {
            return self.count_ordinals(&column, simd, docs);
        }
        let others = simd::first_lanes(docs.len()) & !updated;
        if others != 0 {
            self.count_ordinals(&column, simd, Picked::new(docs, others).docs())?;
        }
        self.read_values(Picked::new(docs, updated).docs(), meter)
    }

    fn count_ordinals(&mut self, column: &ValueColumn, simd: Simd, docs: &[DocId]) -> Result<()> {
        self.has_counted_several |= !column.is_single_valued();
        let distinct = column.distinct() as usize;
        if self.counts.is_empty() && (self.listed.len() + docs.len()) * LISTED_ONE_IN >= distinct {
            self.counts.resize(distinct + 1, 0);
        }
        let counts = &mut self.counts[..];
        let mut slots = [0; LANES];
        if !counts.is_empty() && column.gather_slots(simd, docs, &mut slots)? {
            for &slot in &slots[..docs.len()] {
                increment(counts, slot as usize);
            }
            return Ok(());
        }
        let counts_repeats = self.summary.counts_repeats();
        let mut previous = None;
        column.for_each_ordinal(simd, docs, |lane, ordinal| {
            if previous.replace((lane, ordinal)) == Some((lane, ordinal)) && !counts_repeats {
                return;
            }
            if counts.is_empty() {
                self.listed.push(ordinal);
            } else {
                increment(counts, ordinal as usize + 1);
            }
        })
    }

    fn read_values(&mut self, docs: &[DocId], meter: &Meter) -> Result<()> {
        let Some(values) = self.values else {
            return Ok(());
        };
        let [mut found, mut found_by] = [const { Vec::<(usize, DocValue)>::new() }; 2];
        values.for_each(docs, |lane, value| found.push((lane, value)))?;
        if let Some(by) = self.by_values {
            by.for_each(docs, |lane, value| found_by.push((lane, value)))?;
            found_by.sort_by_key(|&(lane, _)| lane);
        }
        let (mut own, mut by) = (Vec::new(), Vec::new());
        for of_one_doc in found.chunk_by(|a, b| a.0 == b.0) {
            let lane = of_one_doc[0].0;
            let later = &found_by[found_by.partition_point(|each| each.0 < lane)..];
            own.clear();
            own.extend(of_one_doc.iter().map(|each| each.1));
            by.clear();
            by.extend(
                later
                    .iter()
                    .take_while(|each| each.0 == lane)
                    .map(|each| each.1),
            );
            meter.spend(own.len() * (1 + by.len()) * VALUE_WORK)?;
            self.summary.add_document(&mut own, &mut by)?;
        }
        Ok(())
    }

    /// Adds the values of the ordinals that were counted.
    fn flush(&mut self, meter: &Meter) -> Result<()> {
        let Some(column) = self.countable() else {
            return Ok(());
        };
        self.listed.sort_unstable();
        let listed = self.listed.chunk_by(|a, b| a == b);
        let listed = listed.map(|same| (same[0], same.len() as u32));
        let counted = (0..).zip(self.counts.iter().copied().skip(1));
        for (ordinal, count) in listed.chain(counted).filter(|&(_, count)| count > 0) {
            meter.spend(VALUE_WORK)?;
            self.summary.add(column.value(ordinal)?, count.into())?;
        }
        self.listed.clear();
        self.counts.clear();
        Ok(())
    }
}

/// Only a forged column gives an index out of range.
#[inline(always)]
fn increment(counts: &mut [u32], index: usize) {
    if let Some(count) = counts.get_mut(index) {
        *count = count.wrapping_add(1);
    }
}

impl<'a> Divisible for Aggregates<'a> {
    fn divide(&mut self) -> Result<Self> {
        let emptied = |field: &Field<'a>| {
            Field::new(
                field.name,
                field.summary.emptied(),
                self.options,
                field.reads_several,
            )
        };
        Ok(Self {
            meter: self.options.cancellation.meter(),
            total: 0,
            fields: self.fields.iter().map(emptied).collect(),
            ..*self
        })
    }

    fn absorb(&mut self, share: Self) -> Result<()> {
        self.total += share.total;
        let mut fields = self.fields.iter_mut().zip(share.fields);
        fields.try_for_each(|(own, other)| {
            own.has_counted_several |= other.has_counted_several;
            own.summary.absorb(other.summary, &self.meter)
        })
    }

    fn work_per_match(&self) -> u64 {
        2 * self.fields.len() as u64
    }
}

impl Collector for Aggregates<'_> {
    fn begin_segment(&mut self, ordinal: SegmentOrd) -> Result<()> {
        let segment = self.corpus.segment(ordinal);
        for field in &mut self.fields {
            let open = |name| FieldValues::open(segment, name, self.corpus.simd);
            field.values = Some(open(field.name)?);
            field.by_values = field.by.map(open).transpose()?;
        }
        Ok(())
    }

    fn collect(&mut self, docs: &[DocId], _: &[Score]) -> Result<()> {
        self.total += docs.len() as u64;
        for field in &mut self.fields {
            self.meter.spend(docs.len())?;
            field.collect(docs, self.corpus.simd, &self.meter)?;
        }
        Ok(())
    }

    /// A column knows how many pairs each value has.
    fn collect_all(&mut self, documents: u32) -> Result<bool> {
        let columns = self.fields.iter().map(|field| {
            let is_current = field.values?.updated.is_none();
            (field.countable()).filter(|column| is_current && column.is_single_valued())
        });
        let Some(columns) = columns.collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        self.total += u64::from(documents);
        for (field, column) in self.fields.iter_mut().zip(columns) {
            for ordinal in 0..column.distinct() {
                self.meter.spend(VALUE_WORK)?;
                let pairs = column.pairs_of(ordinal..ordinal + 1)?;
                field
                    .summary
                    .add(column.value(ordinal)?, pairs.end - pairs.start)?;
            }
        }
        Ok(true)
    }

    fn end_segment(&mut self) -> Result<()> {
        (self.fields.iter_mut()).try_for_each(|field| field.flush(&self.meter))
    }

    fn counter(&mut self) -> Option<&mut u64> {
        self.fields.is_empty().then_some(&mut self.total)
    }
}
