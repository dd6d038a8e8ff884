//! What a facet, a histogram and statistics make of one field's values, in whatever order they come.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::exact_sum::ExactSum;
use super::histogram::Intervals;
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
            State::Facet { counts, .. } => *counts.entry(value).or_default() += more,
            State::Histogram { counts, intervals } => {
                *counts.entry(intervals.start_of(value)).or_default() += more;
                let limit = limits::HISTOGRAM_BUCKETS;
                if counts.len() > limit {
                    let message =
                        format!("a histogram has over {limit} buckets; choose a wider step");
                    return Err(Error::new(ErrorKind::LimitExceeded, message));
                }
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
