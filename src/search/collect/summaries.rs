//! What a facet, a histogram and statistics make of one field's values, in whatever order they come.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::exact_sum::ExactSum;
use super::histogram::Intervals;
use crate::cancel::Meter;
use crate::document::{Date, FieldKind, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::hits::{Bucket, FieldStats, Results};
use crate::limits;
use crate::search::options::Aggregation;
use crate::segment::sections::doc_values::DocValue;

pub(super) struct Summary<'a> {
    is_date: bool,
    state: State<'a>,
}

type Counts<'a> = BTreeMap<DocValue<'a>, u64>;

enum State<'a> {
    Facet {
        counts: Counts<'a>,
        limit: usize,
    },
    Histogram {
        counts: Counts<'a>,
        intervals: Intervals,
    },
    Stats {
        count: u64,
        extremes: Option<(DocValue<'a>, DocValue<'a>)>,
        sum: Box<ExactSum>,
    },
}

impl<'a> Summary<'a> {
    pub fn new(aggregation: Aggregation, kind: Option<FieldKind>, limit: usize) -> Result<Self> {
        let counts = Counts::new();
        let state = match aggregation {
            Aggregation::Facet { .. } => State::Facet { counts, limit },
            Aggregation::Histogram(step) => State::Histogram {
                counts,
                intervals: Intervals::new(step)?,
            },
            Aggregation::Stats => State::Stats {
                count: 0,
                extremes: None,
                sum: Box::default(),
            },
        };
        let is_date = kind == Some(FieldKind::Date);
        Ok(Self { is_date, state })
    }

    /// Whether different values of one document may count as one.
    pub fn joins_values(&self) -> bool {
        matches!(self.state, State::Histogram { .. })
    }

    /// Whether a value that one document has twice counts twice.
    pub fn counts_repeats(&self) -> bool {
        matches!(self.state, State::Stats { .. })
    }

    /// Adds all of one document's values, which ascend.
    pub fn add_document(&mut self, values: impl Iterator<Item = DocValue<'a>>) -> Result<()> {
        let mut previous = None;
        for value in values {
            let class = match &self.state {
                State::Histogram { intervals, .. } => intervals.start_of(value),
                _ => value,
            };
            if previous.replace(class) != Some(class) || self.counts_repeats() {
                self.add(value, 1)?;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, value: DocValue<'a>, more: u64) -> Result<()> {
        match &mut self.state {
            State::Facet { .. } => self.count(value, more)?,
            State::Histogram { intervals, .. } => {
                let start = intervals.start_of(value);
                self.count(start, more)?;
            }
            State::Stats {
                count,
                extremes,
                sum,
            } => {
                *count += more;
                let (least, most) = extremes.unwrap_or((value, value));
                *extremes = Some((least.min(value), most.max(value)));
                if let Some(number) = value.as_number() {
                    sum.add(number, more);
                }
            }
        }
        Ok(())
    }

    /// The same, before any value.
    pub fn emptied(&self) -> Self {
        let counts = Counts::new();
        let state = match self.state {
            State::Facet { limit, .. } => State::Facet { counts, limit },
            State::Histogram { intervals, .. } => State::Histogram { counts, intervals },
            State::Stats { .. } => State::Stats {
                count: 0,
                extremes: None,
                sum: Box::default(),
            },
        };
        Self { state, ..*self }
    }

    /// Adds all that an [emptied](Self::emptied) copy was given.
    pub fn absorb(&mut self, other: Self, meter: &Meter) -> Result<()> {
        match other.state {
            State::Facet { counts, .. } | State::Histogram { counts, .. } => {
                for (class, count) in counts {
                    meter.spend(32)?;
                    self.count(class, count)?;
                }
            }
            State::Stats {
                count: more,
                extremes: others,
                sum: part,
            } => {
                if let State::Stats {
                    count,
                    extremes,
                    sum,
                } = &mut self.state
                {
                    *count += more;
                    let both = extremes.iter().copied().chain(others);
                    *extremes = both.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
                    sum.absorb(&part);
                }
            }
        }
        Ok(())
    }

    /// Adds to the count of a facet's value, or of the bucket that starts at `class`.
    fn count(&mut self, class: DocValue<'a>, more: u64) -> Result<()> {
        let is_histogram = self.joins_values();
        if let State::Facet { counts, .. } | State::Histogram { counts, .. } = &mut self.state {
            *counts.entry(class).or_default() += more;
            let limit = limits::HISTOGRAM_BUCKETS;
            if is_histogram && counts.len() > limit {
                let message = format!("a histogram has over {limit} buckets; choose a wider step");
                return Err(Error::new(ErrorKind::LimitExceeded, message));
            }
        }
        Ok(())
    }

    pub fn finish(self, field: &str, results: &mut Results) {
        let value_of = |value: DocValue| match value {
            DocValue::Keyword(keyword) => Value::Keyword(keyword.to_owned()),
            DocValue::Number(number) => match number.as_i64().filter(|_| self.is_date) {
                Some(micros) => Value::Date(Date::from_micros(micros)),
                None => Value::Number(number),
            },
        };
        let bucket = |(value, count)| Bucket {
            value: value_of(value),
            count,
        };
        let field = field.to_owned();
        match self.state {
            State::Facet { counts, limit } => {
                let mut counts = Vec::from_iter(counts);
                // Stable, so equal counts stay in the order of their values.
                counts.sort_by_key(|&(_, count)| Reverse(count));
                let buckets = counts.into_iter().take(limit).map(bucket);
                results.facets.push((field, buckets.collect()));
            }
            State::Histogram { counts, .. } => {
                let buckets = counts.into_iter().map(bucket);
                results.histograms.push((field, buckets.collect()));
            }
            State::Stats {
                count,
                extremes,
                sum,
            } => {
                let stats = FieldStats {
                    count,
                    min: extremes.map(|(least, _)| value_of(least)),
                    max: extremes.map(|(_, most)| value_of(most)),
                    sum: sum.finish().filter(|_| !self.is_date),
                };
                results.stats.push((field, stats));
            }
        }
    }
}
