//! A page together with the total, facets, histograms and statistics.
//!
//! One pass over the matches, with no scores, feeds all the counts. The page takes a pass of its
//! own, because that one can prune, and so costs far less than scoring every match in the other.

use super::collect::Aggregates;
use super::options::Aggregation;
use super::{Search, matches};
use crate::error::Result;
use crate::hits::Results;
use crate::query::plan::Plan;

impl Search<'_> {
    pub fn results(&self) -> Result<Results> {
        // The pass for the total meets every fault that an empty page would.
        let is_count = self.options.total && self.options.limit == 0 && !self.options.is_ordered();
        let (hits, next) = if is_count {
            (Vec::new(), None)
        } else {
            self.page()?
        };
        let mut results = Results {
            hits,
            next,
            ..Results::default()
        };
        let wanted = &self.options.aggregations;
        let (own, shared): (Vec<_>, Vec<_>) = wanted.iter().partition(|(field, aggregation)| {
            let is_filtered = |plan: &Plan| plan.without_filters_on(field) != *plan;
            *aggregation
                == Aggregation::Facet {
                    is_unfiltered: true,
                }
                && is_filtered(&self.plans.parts[0].plan)
        });
        if self.options.total || !shared.is_empty() {
            let total = self.aggregate(&shared, &mut results)?;
            results.total = self.options.total.then_some(total);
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

    /// Adds what is `wanted` to `results`, and gives the number of matches.
    fn aggregate(&self, wanted: &[&(String, Aggregation)], results: &mut Results) -> Result<u64> {
        let mut aggregates = Aggregates::new(self.corpus, self.options, wanted)?;
        for weight in &self.unscored_weights()? {
            matches::collect(weight, &mut aggregates)?;
        }
        Ok(aggregates.finish(results))
    }
}
