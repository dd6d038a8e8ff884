//! The choices that a caller makes for one search.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::Statistics;
use crate::cancel::Cancellation;
use crate::commit::manifest::Fields;
use crate::error::{Error, Result};
use crate::scoring::{Bm25, Bm25Idf};

/// Within these, no weighted frequency or length leaves the range of an `f32`.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

/// The page, the ranking's parameters and the time allowed for a search. A search refuses values
/// that are out of range with [`InvalidInput`](crate::ErrorKind::InvalidInput).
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
    pub(super) statistics: Option<Arc<Statistics>>,
    pub(crate) cancellation: Cancellation,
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
            statistics: None,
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
    /// weigh 1. A search with weights reads positions, and takes several times as long.
    pub fn weight(mut self, field: impl Into<String>, weight: f64) -> Self {
        self.weights.insert(field.into(), weight);
        self
    }

    /// Scores by the statistics of a larger collection of which this index is a shard: the sum of
    /// each shard's [`PreparedQuery::statistics`](crate::PreparedQuery::statistics) for the same query.
    pub fn statistics(mut self, statistics: Statistics) -> Self {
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
        Ok(())
    }

    /// Fails if the search is to stop.
    #[inline]
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }
}
