//! One run of a planned query: chooses the driver and the collectors for what is asked.

use super::collect::{Collector, Count, EachSegment, TopK};
use super::scorer::NO_MIN_SCORE;
use super::weight::Weight;
use super::{Corpus, CorpusStatistics, Plans, SearchOptions, listing, matches, maxscore, slices};
use crate::error::{Error, Result};
use crate::hits::Hit;
use crate::query::plan::Plan;
use crate::scoring::Score;
use crate::segment::{DocId, LiveSegment};

/// The search for a floor may add a score up in another order, which rounds by far less than this.
const FLOOR_MARGIN: Score = 0.99;

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub corpus: &'a Corpus,
    pub plans: &'a Plans,
    pub options: &'a SearchOptions,
}

impl<'a> Search<'a> {
    /// One for each plan, with every word's weight 0.
    pub(super) fn unscored_weights(&self) -> Result<Vec<Weight<'a>>> {
        let mut weights = self.located()?;
        (weights.iter_mut()).for_each(|weight| weight.root.join_repeats());
        Ok(weights)
    }

    pub(super) fn located(&self) -> Result<Vec<Weight<'a>>> {
        self.options.validate(&self.corpus.fields)?;
        self.options.check_cancelled()?;
        let mut weights = Vec::with_capacity(self.plans.parts.len());
        for planned in &self.plans.parts {
            let part = self.corpus.part(planned.segments.clone());
            weights.push(Weight::unscored(part, &planned.plan, self.options)?);
        }
        Ok(weights)
    }

    /// One for each plan.
    pub(super) fn weights(&self) -> Result<Vec<Weight<'a>>> {
        let mut weights = self.located()?;
        let pooled = match (&self.options.statistics, &weights[..]) {
            (None, [_, _, ..]) => Some(statistics_of(&weights)?),
            _ => None,
        };
        for weight in &mut weights {
            weight.score_by(self.options.statistics.as_deref().or(pooled.as_ref()))?;
        }
        Ok(weights)
    }

    pub fn statistics(&self) -> Result<CorpusStatistics> {
        if self
            .plans
            .ranking
            .as_ref()
            .is_some_and(|ranking| ranking.is_hybrid())
        {
            let message = "a hybrid score depends on the best documents of all the shards, so it needs them pooled in one process";
            return Err(Error::invalid(message));
        }
        if self.options.feedback || self.plans.parts.iter().any(|part| part.is_expanded) {
            return Err(Error::invalid(
                "prefixes, typos and feedback would give each shard other words, so they need the \
                 shards pooled in one process",
            ));
        }
        statistics_of(&self.located()?)
    }

    /// One page of the matches, in the order that the options ask for.
    pub fn top(&self) -> Result<Vec<Hit>> {
        Ok(self.page()?.0)
    }

    /// The hits, and the cursor of the next page.
    pub(super) fn page(&self) -> Result<(Vec<Hit>, Option<String>)> {
        if self.options.is_ordered() {
            return self.ordered_page();
        }
        Ok((self.best()?, None))
    }

    fn best(&self) -> Result<Vec<Hit>> {
        let SearchOptions { limit, offset, .. } = *self.options;
        if limit == 0 {
            return self.weights().map(|_| Vec::new());
        }
        let k = limit.saturating_add(offset);
        if let Some(ranking) = &self.plans.ranking {
            self.options.validate(&self.corpus.fields)?;
            return ranking.best(*self, k)?.into_hits(offset);
        }
        let top = self.rank(|weights| {
            let floor = self.floor(weights, k)?;
            let mut top = TopK::new(self.corpus, k);
            for (weight, planned) in weights.iter().zip(&self.plans.parts) {
                if planned.plan.has_score() {
                    maxscore::collect(weight, floor, &mut top)?;
                } else {
                    listing::collect(weight, &mut top, k)?;
                }
            }
            Ok(top)
        })?;
        top.into_hits(offset)
    }

    /// Runs `collect` without the unscored rests of expansions, whose many lists can only add matches
    /// that score 0, and again with them if such a match could compete.
    pub(super) fn rank<C: Collector>(&self, collect: impl Fn(&[Weight]) -> Result<C>) -> Result<C> {
        let mut weights = self.weights()?;
        let mut has_dropped = false;
        if weights.iter().all(|weight| weight.most_negative == 0.0) {
            (weights.iter_mut())
                .for_each(|weight| has_dropped |= weight.root.drop_unscored_rests());
        }
        let mut collector = collect(&weights)?;
        if has_dropped {
            collector.tighten()?;
            if collector.min_score() <= 0.0 {
                return collect(&self.weights()?);
            }
        }
        Ok(collector)
    }

    /// A score that at least `k` matches reach. It comes from a quick search for the words as they are
    /// written, and lets the real one waive their expansions from its start.
    pub(super) fn floor(&self, weights: &[Weight], k: usize) -> Result<Score> {
        let has_expansions = (self.plans.parts.iter()).any(|part| part.plan.has_expansions());
        if !has_expansions || weights.iter().any(|weight| weight.most_negative > 0.0) {
            return Ok(NO_MIN_SCORE);
        }
        let plans = &self.plans.map(Plan::literal);
        let mut top = TopK::new(self.corpus, k);
        for weight in &(Search { plans, ..*self }).weights()? {
            maxscore::collect(weight, NO_MIN_SCORE, &mut top)?;
        }
        top.tighten()?;
        Ok(top.min_score() * FLOOR_MARGIN)
    }

    pub fn count(&self) -> Result<u64> {
        let mut count = Count(0);
        for weight in &self.unscored_weights()? {
            matches::collect(weight, &mut count)?;
        }
        Ok(count.0)
    }

    /// Calls `visit` with each segment that has matches, in order, and their documents.
    pub fn for_each_match(
        &self,
        visit: impl FnMut(&LiveSegment, &[DocId]) -> Result<()>,
    ) -> Result<()> {
        let mut each = EachSegment::new(self.corpus, visit);
        let weights = self.unscored_weights()?;
        weights.iter().try_for_each(|weight| {
            slices::drive_alone(weight, &mut each, |mut root, each| {
                matches::collect_segment(&mut root, each)
            })
        })
    }
}

fn statistics_of(weights: &[Weight]) -> Result<CorpusStatistics> {
    let parts = weights.iter().map(Weight::statistics);
    Ok(CorpusStatistics::across_analyzers(
        &parts.collect::<Result<Vec<_>>>()?,
    ))
}

/// [`Search::count`].
pub(crate) fn count(corpus: &Corpus, plans: &Plans, options: &SearchOptions) -> Result<u64> {
    Search {
        corpus,
        plans,
        options,
    }
    .count()
}

/// [`Search::for_each_match`] with no deadline.
pub(crate) fn for_each_match(
    corpus: &Corpus,
    plans: &Plans,
    visit: impl FnMut(&LiveSegment, &[DocId]) -> Result<()>,
) -> Result<()> {
    let options = &SearchOptions::new();
    Search {
        corpus,
        plans,
        options,
    }
    .for_each_match(visit)
}
