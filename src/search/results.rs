//! A page together with the total, facets, histograms and statistics.
//!
//! One pass over the matches, with no scores, feeds all the counts. The page takes a pass of its
//! own, because that one can prune, and so costs far less than scoring every match in the other. But
//! the matches of a phrase cost more to find than to score, so there one pass does both.

use super::collect::{Aggregates, Both, TopK};
use super::options::Aggregation;
use super::scorer::NO_MIN_SCORE;
use super::{Search, matches, maxscore};
use crate::error::Result;
use crate::hits::Results;
use crate::query::plan::Plan;

type Wanted<'w> = [&'w (String, Aggregation)];

impl Search<'_> {
    pub fn results(&self) -> Result<Results> {
        let wanted = &self.options.aggregations;
        let (own, shared): (Vec<_>, Vec<_>) = wanted.iter().partition(|(field, aggregation)| {
            let is_filtered = |plan: &Plan| plan.without_filters_on(field) != *plan;
            *aggregation
                == Aggregation::Facet {
                    is_unfiltered: true,
                }
                && is_filtered(&self.plans.parts[0].plan)
        });
        let mut results = Results::default();
        if self.options.total || !shared.is_empty() {
            let total = self.page_and_counts(&shared, &mut results)?;
            results.total = self.options.total.then_some(total);
        } else {
            (results.hits, results.next) = self.page()?;
        }
        if let Some(ranking) = &self.plans.ranking {
            let addresses = Vec::from_iter(results.hits.iter().filter_map(|hit| hit.address));
            results.sides = ranking.sides(*self, &addresses)?;
        }
        for facet in own {
            let plans = &self.plans.map(|plan| plan.without_filters_on(&facet.0));
            Search { plans, ..*self }.aggregate(&[facet], &mut results)?;
        }
        results.facets.sort_by_key(|(name, _)| {
            wanted.iter().position(|(field, aggregation)| {
                field == name && matches!(aggregation, Aggregation::Facet { .. })
            })
        });
        Ok(results)
    }

    /// Gives the number of matches.
    fn page_and_counts(&self, wanted: &Wanted, results: &mut Results) -> Result<u64> {
        let (limit, offset) = (self.options.limit, self.options.offset);
        let is_ranked = !self.options.is_ordered() && limit > 0;
        let is_phrase = |plan: &Plan| {
            self.plans.ranking.is_none() && plan.has_score() && plan.requires_phrase()
        };
        if is_ranked && self.plans.parts.iter().all(|part| is_phrase(&part.plan)) {
            let weights = self.weights()?;
            let top = TopK::new(self.corpus, limit.saturating_add(offset));
            let mut both = Both(
                top,
                Aggregates::new(self.corpus, self.options, wanted, false)?,
            );
            for weight in &weights {
                maxscore::collect(weight, NO_MIN_SCORE, &mut both)?;
            }
            results.hits = both.0.into_hits(offset)?;
            if both.1.is_doubtful() {
                return self.aggregate(wanted, results);
            }
            return Ok(both.1.finish(results));
        }
        // The pass for the total meets every fault that an empty page would.
        if limit > 0 || self.options.is_ordered() || !self.options.total {
            (results.hits, results.next) = self.page()?;
        }
        if is_ranked && wanted.is_empty() && offset == 0 && results.hits.len() < limit {
            return Ok(results.hits.len() as u64);
        }
        self.aggregate(wanted, results)
    }

    /// Adds what is `wanted` to `results`, and gives the number of matches.
    fn aggregate(&self, wanted: &Wanted, results: &mut Results) -> Result<u64> {
        let count = |reads_several| -> Result<Aggregates> {
            let mut aggregates = Aggregates::new(self.corpus, self.options, wanted, reads_several)?;
            for weight in &self.unscored_weights()? {
                matches::collect(weight, &mut aggregates)?;
            }
            Ok(aggregates)
        };
        let mut aggregates = count(false)?;
        if aggregates.is_doubtful() {
            aggregates = count(true)?;
        }
        Ok(aggregates.finish(results))
    }
}
