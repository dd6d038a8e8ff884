//! The choices that a caller makes for one search.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use super::CorpusStatistics;
use super::decay::Decay;
use crate::cancel::Cancellation;
use crate::commit::manifest::Fields;
use crate::document::{Date, FieldKind, TimeZone};
use crate::error::{Error, Result};
use crate::hits::Step;
use crate::limits;
use crate::scoring::{Bm25, Bm25Idf};

/// Within these, no weighted frequency or length leaves the range of an `f32`.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

/// The page, its order, what to count, the ranking's parameters and the time allowed for a search.
/// A search refuses values that are out of range with [`InvalidInput`](crate::ErrorKind::InvalidInput).
///
/// ```
/// let second_page = lexmap::SearchOptions::new().limit(20).offset(20).weight("title", 2.0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SearchOptions {
    pub(crate) limit: usize,
    pub(crate) offset: usize,
    pub(super) bm25: Bm25,
    pub(super) weights: BTreeMap<String, f64>,
    pub(super) feedback: bool,
    pub(super) nearest: Option<super::Nearest>,
    pub(super) total: bool,
    pub(super) aggregations: Vec<(String, Aggregation)>,
    pub(super) facet_limit: usize,
    pub(super) histogram_by: Option<String>,
    pub(crate) time_zone: TimeZone,
    pub(super) decay: Option<Decay>,
    pub(super) now: Option<Date>,
    pub(super) sort: Vec<SortKey>,
    pub(super) locale: Option<String>,
    pub(super) after: Option<String>,
    pub(super) group: Option<String>,
    pub(super) statistics: Option<Arc<CorpusStatistics>>,
    #[cfg(feature = "serde")]
    pub(super) shared: Option<Arc<super::survey::Shared>>,
    pub(super) threads: usize,
    pub(crate) cancellation: Cancellation,
}

/// What to work out from one field's values in all the matches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aggregation {
    Facet { is_unfiltered: bool },
    Histogram(Step),
    Stats,
}

#[derive(Clone, Debug)]
pub(super) struct SortKey {
    pub by: SortBy,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum SortBy {
    Field(String),
    Score,
    Id,
}

impl SortKey {
    pub fn field(&self) -> Option<&str> {
        match &self.by {
            SortBy::Field(name) => Some(name),
            SortBy::Score | SortBy::Id => None,
        }
    }
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl SearchOptions {
    /// The first ten hits, by BM25 with k1 = 1.2 and b = 0.75.
    pub fn new() -> Self {
        Self {
            limit: 10,
            offset: 0,
            bm25: Bm25::default(),
            weights: BTreeMap::new(),
            feedback: false,
            nearest: None,
            total: false,
            aggregations: Vec::new(),
            facet_limit: 10,
            histogram_by: None,
            time_zone: TimeZone::UTC,
            decay: None,
            now: None,
            sort: Vec::new(),
            locale: None,
            after: None,
            group: None,
            statistics: None,
            #[cfg(feature = "serde")]
            shared: None,
            threads: 1,
            cancellation: Cancellation::default(),
        }
    }

    /// The most hits to return.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// The number of better hits to pass over. On one reader, pages never overlap or leave a gap.
    /// A page costs as much as all the hits up to its end.
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// Lets a heavy search, such as a long query or a facet of many matches, run on up to this many
    /// cores, or on all of them for 0. The default is 1. The results are the same, and a small search
    /// starts no thread. A sorted or grouped page shares only its counts.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether [`Results::total`](crate::Results::total) is to have the exact number of matches.
    pub fn total(self, total: bool) -> Self {
        Self { total, ..self }
    }

    /// Counts the matches for each value of a keyword, number or date field, for
    /// [`Results::facet`](crate::Results::facet). A document counts once for each of its values.
    pub fn facet(self, field: impl Into<String>) -> Self {
        self.aggregate(
            field,
            Aggregation::Facet {
                is_unfiltered: false,
            },
        )
    }

    /// As [`facet`](Self::facet), but as if the query had no filter on this field. A sidebar can then
    /// show the other values beside those that are chosen. It costs one more pass over the matches.
    pub fn facet_unfiltered(self, field: impl Into<String>) -> Self {
        self.aggregate(
            field,
            Aggregation::Facet {
                is_unfiltered: true,
            },
        )
    }

    /// The most values in each facet; 10 by default.
    pub fn facet_limit(self, facet_limit: usize) -> Self {
        Self {
            facet_limit,
            ..self
        }
    }

    /// Counts the matches in each interval of a number or date field, for
    /// [`Results::histogram`](crate::Results::histogram). At most 65,536 intervals may have any,
    /// and a search takes one step for each field.
    pub fn histogram(self, field: impl Into<String>, step: impl Into<Step>) -> Self {
        self.aggregate(field, Aggregation::Histogram(step.into()))
    }

    /// Gives each interval of every histogram a [facet](crate::Bucket::facet) of this field.
    pub fn histogram_by(mut self, field: impl Into<String>) -> Self {
        self.histogram_by = Some(field.into());
        self
    }

    /// The zone whose days, weeks and hours the histograms count: UTC by default.
    pub fn time_zone(self, time_zone: TimeZone) -> Self {
        Self { time_zone, ..self }
    }

    /// Halves a score for each `half_life` of the age of the document's latest date in `field`, up to
    /// 100 times. A document with no date, or with one in the future, keeps its score. The top k stays
    /// exact.
    pub fn decay(mut self, field: impl Into<String>, half_life: Duration) -> Self {
        self.decay = Some(Decay {
            field: field.into(),
            half_life,
            asked_at: SystemTime::now().into(),
        });
        self
    }

    /// The present, for [`decay`](Self::decay). By default it is the time of that call, and a later
    /// page always keeps that of its cursor.
    pub fn now(mut self, now: impl Into<Date>) -> Self {
        self.now = Some(now.into());
        self
    }

    /// The present, if scores depend on it.
    pub(super) fn present(&self) -> Option<Date> {
        (self.decay.as_ref()).map(|decay| self.now.unwrap_or(decay.asked_at))
    }

    /// Summarises the matches' values of a number or date field, for
    /// [`Results::stats_of`](crate::Results::stats_of).
    pub fn stats(self, field: impl Into<String>) -> Self {
        self.aggregate(field, Aggregation::Stats)
    }

    /// A field has one facet, the last that was asked for.
    fn aggregate(mut self, field: impl Into<String>, wanted: Aggregation) -> Self {
        let field = field.into();
        let is_alike = |(name, other): &&mut (String, Aggregation)| {
            let is_facet = |each: &_| matches!(each, Aggregation::Facet { .. });
            *name == field && (*other == wanted || is_facet(other) && is_facet(&wanted))
        };
        match self.aggregations.iter_mut().find(is_alike) {
            Some((_, earlier)) => *earlier = wanted,
            None => self.aggregations.push((field, wanted)),
        }
        self
    }

    /// Orders the hits by the least value of a keyword, number or date field, ascending. Each further
    /// sort settles the ties of those before it, and the ids settle the rest. Documents with no value
    /// come last.
    pub fn sort(self, field: impl Into<String>) -> Self {
        self.sort_by(SortBy::Field(field.into()), false)
    }

    /// As [`sort`](Self::sort), by the greatest value, descending. Documents with none still come last.
    pub fn sort_descending(self, field: impl Into<String>) -> Self {
        self.sort_by(SortBy::Field(field.into()), true)
    }

    /// As [`sort`](Self::sort), by the score, best first. Alone, it gives the usual order a cursor.
    pub fn sort_by_score(self) -> Self {
        self.sort_by(SortBy::Score, true)
    }

    /// As [`sort`](Self::sort), by the bytes of the ids.
    pub fn sort_by_id(self) -> Self {
        self.sort_by(SortBy::Id, false)
    }

    /// As [`sort_by_id`](Self::sort_by_id), descending.
    pub fn sort_by_id_descending(self) -> Self {
        self.sort_by(SortBy::Id, true)
    }

    /// Sorts keywords as the dictionary of a language does, and not by their bytes. `locale` is such
    /// as `de`, `sv` or `zh`, and `und` suits most. The sort then reads the keyword of every match.
    /// Without the feature `collation` the search fails.
    pub fn collate(mut self, locale: impl Into<String>) -> Self {
        self.locale = Some(locale.into());
        self
    }

    fn sort_by(mut self, by: SortBy, is_descending: bool) -> Self {
        self.sort.push(SortKey { by, is_descending });
        self
    }

    /// Starts after the page whose [`Results::next`](crate::Results::next) this is. The query and the
    /// order must be the same, but the index may have changed. Unlike an offset, a late page costs
    /// what the first does, unless the hits are grouped.
    pub fn after(mut self, cursor: impl Into<String>) -> Self {
        self.after = Some(cursor.into());
        self
    }

    /// Keeps only the first hit for each value of a keyword, number or date field. A document's least
    /// value is its group, and one with no value is a group of its own.
    pub fn group(mut self, field: impl Into<String>) -> Self {
        self.group = Some(field.into());
        self
    }

    /// How much a word's repeats count: 0 for not at all, or any finite number above it.
    pub fn k1(mut self, k1: f64) -> Self {
        self.bm25.k1 = k1;
        self
    }

    /// How much a document's length counts against it, from 0 to 1.
    pub fn b(mut self, b: f64) -> Self {
        self.bm25.b = b;
        self
    }

    /// The form of the inverse document frequency.
    pub fn idf(mut self, idf: Bm25Idf) -> Self {
        self.bm25.idf = idf;
        self
    }

    /// Counts each word of a text field as `weight` words (BM25F), from 10⁻⁶ to 10⁶. Other fields
    /// weigh 1. It costs little on a short field, such as a title. On a long one it reads positions.
    pub fn weight(mut self, field: impl Into<String>, weight: f64) -> Self {
        self.weights.insert(field.into(), weight);
        self
    }

    /// Scores by the statistics of a larger collection of which this index is a shard: the sum of
    /// each shard's [`corpus_statistics`](crate::PreparedQuery::corpus_statistics) for the query.
    pub fn corpus_statistics(mut self, statistics: CorpusStatistics) -> Self {
        self.statistics = Some(Arc::new(statistics));
        self
    }

    /// Makes the search fail with [`Cancelled`](crate::ErrorKind::Cancelled) if it is still running at `deadline`.
    pub fn deadline(mut self, deadline: Instant) -> Self {
        self.cancellation.deadline = Some(deadline);
        self
    }

    /// Makes the search fail with [`Cancelled`](crate::ErrorKind::Cancelled) once any thread sets `flag`.
    pub fn cancel_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancellation.flag = Some(flag);
        self
    }

    /// As [`cancel_flag`](Self::cancel_flag), for a program that hears of an interrupt only when it
    /// asks, as Python does. Each thread that works on a call asks about once a millisecond.
    pub fn cancel_when(mut self, is_cancelled: fn() -> bool) -> Self {
        self.cancellation.poll = Some(is_cancelled);
        self
    }

    /// Widens the query with the telling words of its best hits, and searches again. It helps where
    /// many documents are on a topic, and holds back where one hit stands far ahead. Filters and
    /// required words still apply, and an explanation shows the added terms.
    ///
    /// The search then takes several times as long. It needs stored documents, and otherwise fails
    /// with [`NotStored`](crate::ErrorKind::NotStored).
    pub fn feedback(self, feedback: bool) -> Self {
        Self { feedback, ..self }
    }

    /// Ranks by a vector, or by a vector and words. The query is then only a filter, and the
    /// matches that a total or a facet counts are those of its documents that have a vector or the words.
    pub fn nearest(mut self, nearest: super::Nearest) -> Self {
        self.nearest = Some(nearest);
        self
    }

    /// For a search within this one: the `limit` best by the same scores, under the same deadline.
    pub(crate) fn for_best(&self, limit: usize) -> Self {
        Self {
            limit,
            bm25: self.bm25,
            weights: self.weights.clone(),
            statistics: self.statistics.clone(),
            #[cfg(feature = "serde")]
            shared: self.shared.clone(),
            cancellation: self.cancellation.clone(),
            threads: self.threads,
            ..Self::new()
        }
    }

    pub(super) fn validate(&self, fields: &Fields) -> Result<()> {
        self.bm25.validate()?;
        for (field, weight) in &self.weights {
            if !WEIGHTS.contains(weight) {
                return Err(Error::invalid(format!(
                    "the weight of {field:?} must be from 1e-6 to 1e6, not {weight}"
                )));
            }
            // As in a query, an index with no fields yet must simply find nothing.
            if !fields.get(field).is_some_and(|kind| kind.is_text()) && !fields.is_empty() {
                return Err(Error::invalid(format!(
                    "the index has no text field {field:?} to weigh"
                )));
            }
        }
        self.validate_fields(fields)
    }

    fn validate_fields(&self, fields: &Fields) -> Result<()> {
        let what = "facets, histograms, statistics and sorts in a search";
        limits::check(
            self.aggregations.len() + self.sort.len(),
            limits::SEARCH_FIELDS,
            what,
        )?;
        let any = |kind: FieldKind| kind.is_keyword() || kind.is_numeric();
        let require = |field: &str, user: &str, kinds: &str, accepts: fn(FieldKind) -> bool| {
            let found = match fields.get(field) {
                Some(&kind) if accepts(kind) => return Ok(()),
                None if fields.is_empty() => return Ok(()),
                Some(kind) => format!("{field:?} is a {kind} field"),
                None => format!("the index has no field {field:?}"),
            };
            Err(Error::invalid(format!(
                "{user} needs a {kinds} field, and {found}"
            )))
        };
        const ANY: &str = "keyword, number or date";
        for field in self.sort.iter().flat_map(SortKey::field) {
            require(field, "a sort", ANY, any)?;
        }
        if let Some(field) = &self.group {
            require(field, "grouping", ANY, any)?;
        }
        if let Some(decay) = &self.decay {
            require(&decay.field, "a decay", "date", |kind| {
                kind == FieldKind::Date
            })?;
            if decay.half_life.is_zero() {
                return Err(Error::invalid("a half-life must be above 0"));
            }
        }
        if let Some(field) = &self.histogram_by {
            require(field, "a histogram's facet", ANY, any)?;
            if !(self.aggregations.iter())
                .any(|(_, each)| matches!(each, Aggregation::Histogram(_)))
            {
                return Err(Error::invalid(
                    "counting each interval by a field needs a histogram",
                ));
            }
        }
        let mut with_histograms = BTreeSet::new();
        for (field, aggregation) in &self.aggregations {
            if matches!(aggregation, Aggregation::Histogram(_)) && !with_histograms.insert(field) {
                return Err(Error::invalid(format!(
                    "a search takes one histogram for each field, and this has two for {field:?}"
                )));
            }
            match aggregation {
                Aggregation::Facet { .. } => require(field, "a facet", ANY, any),
                Aggregation::Stats => {
                    require(field, "a summary", "number or date", FieldKind::is_numeric)
                }
                Aggregation::Histogram(Step::Number(_)) => {
                    require(field, "a histogram by a number", "number", |kind| {
                        kind == FieldKind::Number
                    })
                }
                Aggregation::Histogram(_) => {
                    let user = "a histogram by a period of time";
                    require(field, user, "date", |kind| kind == FieldKind::Date)
                }
            }?;
        }
        Ok(())
    }

    /// Whether the page is anything but the top of the usual ranking.
    pub(crate) fn is_ordered(&self) -> bool {
        !self.sort.is_empty() || self.group.is_some() || self.after.is_some()
    }

    /// Fails if the search is to stop.
    #[inline]
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }
}
