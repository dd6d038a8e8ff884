//! What a facet, a histogram and statistics make of one field's values, in whatever order they come.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::exact_sum::ExactSum;
use super::histogram::Intervals;
use crate::cancel::Meter;
use crate::document::{Date, FieldKind, Number, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::hits::{Bucket, FieldStats, Results};
use crate::limits;
use crate::search::options::Aggregation;
use crate::search::{Corpus, SearchOptions};
use crate::segment::sections::doc_values::DocValue;

pub(super) struct Summary<'a> {
    is_date: bool,
    /// The most values in a facet.
    limit: usize,
    state: State<'a>,
}

/// The documents that have each value, by [`DocValue::composed`].
type Counts<'a> = BTreeMap<(Option<DocValue<'a>>, Cow<'a, str>), u64>;

enum State<'a> {
    Facet {
        counts: Counts<'a>,
        /// Whether a keyword was not written composed.
        has_other_forms: bool,
    },
    Histogram {
        /// By where each interval starts: its documents, and its facet.
        buckets: BTreeMap<DocValue<'a>, (u64, Counts<'a>)>,
        intervals: Intervals,
        /// Whether the facets are of dates, if there are any.
        is_by_date: Option<bool>,
    },
    Stats {
        count: u64,
        extremes: Option<(DocValue<'a>, DocValue<'a>)>,
        sum: Box<ExactSum>,
    },
}

impl<'a> Summary<'a> {
    pub fn new(
        (field, aggregation): &(String, Aggregation),
        corpus: &Corpus,
        options: &SearchOptions,
    ) -> Result<Self> {
        let is_date = |field: &String| corpus.fields.get(field) == Some(&FieldKind::Date);
        let state = match *aggregation {
            Aggregation::Facet { .. } => State::Facet {
                counts: Counts::new(),
                has_other_forms: false,
            },
            Aggregation::Histogram(step) => State::Histogram {
                buckets: BTreeMap::new(),
                intervals: Intervals::new(step, &options.time_zone)?,
                is_by_date: options.histogram_by.as_ref().map(is_date),
            },
            Aggregation::Stats => State::Stats {
                count: 0,
                extremes: None,
                sum: Box::default(),
            },
        };
        Ok(Self {
            is_date: is_date(field),
            limit: options.facet_limit,
            state,
        })
    }

    /// Whether different values of one document may count as one.
    pub fn joins_values(&self) -> bool {
        matches!(self.state, State::Histogram { .. })
    }

    /// Whether it has met a keyword that may be another form of one in the same document.
    pub fn has_other_forms(&self) -> bool {
        matches!(
            self.state,
            State::Facet {
                has_other_forms: true,
                ..
            }
        )
    }

    /// Whether a value that one document has twice counts twice.
    pub fn counts_repeats(&self) -> bool {
        matches!(self.state, State::Stats { .. })
    }

    /// Adds all of one document's values, and for a histogram's facets its values of their field.
    pub fn add_document(
        &mut self,
        values: &mut Vec<DocValue<'a>>,
        by: &mut Vec<DocValue<'a>>,
    ) -> Result<()> {
        let distinct = |values: &mut Vec<DocValue>| {
            values.sort_unstable_by_key(|value| value.composed());
            values.dedup_by_key(|value| value.composed());
        };
        if let State::Histogram {
            buckets, intervals, ..
        } = &mut self.state
        {
            values
                .iter_mut()
                .for_each(|value| *value = intervals.start_of(*value));
            distinct(values);
            distinct(by);
            for &start in &*values {
                let (count, facet) = buckets.entry(start).or_default();
                *count += 1;
                by.iter()
                    .for_each(|value| *facet.entry(value.composed()).or_default() += 1);
            }
            return check_buckets(buckets.len());
        }
        if !self.counts_repeats() {
            distinct(values);
        }
        values.iter().try_for_each(|&value| self.add(value, 1))
    }

    pub fn add(&mut self, value: DocValue<'a>, more: u64) -> Result<()> {
        match &mut self.state {
            State::Facet {
                counts,
                has_other_forms,
            } => {
                let key = value.composed();
                *has_other_forms |= matches!(key.1, Cow::Owned(_));
                *counts.entry(key).or_default() += more;
            }
            State::Histogram {
                buckets, intervals, ..
            } => {
                buckets.entry(intervals.start_of(value)).or_default().0 += more;
                check_buckets(buckets.len())?;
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
        let state = match &self.state {
            State::Facet { .. } => State::Facet {
                counts: Counts::new(),
                has_other_forms: false,
            },
            State::Histogram {
                intervals,
                is_by_date,
                ..
            } => State::Histogram {
                buckets: BTreeMap::new(),
                intervals: intervals.clone(),
                is_by_date: *is_by_date,
            },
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
        let add_up = |counts: &mut Counts<'a>, others: Counts<'a>| {
            others.into_iter().try_for_each(|(value, more)| {
                *counts.entry(value).or_default() += more;
                meter.spend(32)
            })
        };
        match (&mut self.state, other.state) {
            (
                State::Facet {
                    counts,
                    has_other_forms,
                },
                State::Facet {
                    counts: others,
                    has_other_forms: has_more,
                },
            ) => {
                *has_other_forms |= has_more;
                add_up(counts, others)?;
            }
            (
                State::Histogram { buckets, .. },
                State::Histogram {
                    buckets: others, ..
                },
            ) => {
                for (start, (more, others)) in others {
                    let (count, facet) = buckets.entry(start).or_default();
                    *count += more;
                    add_up(facet, others)?;
                }
                check_buckets(buckets.len())?;
            }
            (
                State::Stats {
                    count,
                    extremes,
                    sum,
                },
                State::Stats {
                    count: more,
                    extremes: others,
                    sum: part,
                },
            ) => {
                *count += more;
                let both = extremes.iter().copied().chain(others);
                *extremes = both.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
                sum.absorb(&part);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(self, field: &str, results: &mut Results) {
        let Self { is_date, limit, .. } = self;
        let value_of = |value: DocValue| match value {
            DocValue::Keyword(keyword) => Value::Keyword(keyword.to_owned()),
            DocValue::Number(number) => number_or_date(number, is_date),
        };
        let field = field.to_owned();
        match self.state {
            State::Facet { counts, .. } => results
                .facets
                .push((field, commonest(counts, is_date, limit))),
            State::Histogram {
                buckets,
                is_by_date,
                ..
            } => {
                let buckets = buckets.into_iter().map(|(start, (count, facet))| Bucket {
                    value: value_of(start),
                    count,
                    facet: is_by_date.map(|is_date| commonest(facet, is_date, limit)),
                });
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
                    exact_sum: (!is_date).then(|| sum.parts()),
                    sum: sum.finish().filter(|_| !is_date),
                };
                results.stats.push((field, stats));
            }
        }
    }
}

pub(in crate::search) fn check_buckets(buckets: usize) -> Result<()> {
    let limit = limits::HISTOGRAM_BUCKETS;
    if buckets <= limit {
        return Ok(());
    }
    let message = format!("a histogram has over {limit} buckets; choose a wider step");
    Err(Error::new(ErrorKind::LimitExceeded, message))
}

fn number_or_date(number: Number, is_date: bool) -> Value {
    match number.as_i64().filter(|_| is_date) {
        Some(micros) => Value::Date(Date::from_micros(micros)),
        None => Value::Number(number),
    }
}

fn commonest(counts: Counts, is_date: bool, limit: usize) -> Vec<Bucket> {
    let mut counts = Vec::from_iter(counts);
    // Stable, so equal counts stay in the order of their values.
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let buckets = counts
        .into_iter()
        .take(limit)
        .map(|((number, keyword), count)| Bucket {
            value: match number.and_then(DocValue::as_number) {
                Some(number) => number_or_date(number, is_date),
                None => Value::Keyword(keyword.into_owned()),
            },
            count,
            facet: None,
        });
    buckets.collect()
}
