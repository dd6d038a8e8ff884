//! Ranks a query's matches by the sum of their weights of its terms.
//!
//! Looking up every term for every match is what takes the time, so each match first gets a bound,
//! as in `similar`: the rare terms' lists are added up a window at a time, and the common terms are
//! bounded by Cauchy–Schwarz. Only the matches whose bounds could rank are scored.

use std::collections::BTreeMap;

use super::Space;
use super::columns::Block;
use super::factor::{Factor, ROUNDING_SLACK, WINDOW};
use super::norms::Norms;
use super::weighting::inverse;
use crate::codec::simd::LANES;
use crate::error::{Error, Result};
use crate::hits::Hit;
use crate::query::plan::Plan;
use crate::scoring::TIER_DECAY;
use crate::search::{Search, TopK};
use crate::segment::DocId;
use crate::segment::postings::Postings;

struct Term {
    factor: Factor,
    boost: f64,
    df: u64,
}

struct Ranker<'a> {
    space: &'a Space<'a>,
    /// In the order of their bytes.
    terms: &'a [Term],
    /// `None` if every document's scale is 1.
    norms: Option<&'a Norms>,
    best: TopK<'a>,
}

impl Space<'_> {
    pub fn search(&self, search: Search) -> Result<Vec<Hit>> {
        let options = search.options;
        if options.is_ordered() {
            return Err(Error::invalid(
                "a sort, a group or a cursor needs BM25, not TF-IDF",
            ));
        }
        let mut boosts = BTreeMap::new();
        for planned in &search.plans.parts {
            let mut own = BTreeMap::new();
            collect(&planned.plan, &mut own)?;
            boosts.extend(own);
        }
        let mut terms = Vec::new();
        for (term, Boost { alone, in_phrase }) in boosts {
            options.check_cancelled()?;
            let mut offsets = Vec::new();
            let df = self.corpus.locate(term, &mut offsets)?;
            if let Some(idf) = self.selected_idf(term, df)? {
                let boost = alone.max(in_phrase);
                let factor = Factor {
                    factor: boost * idf,
                    offsets,
                };
                terms.push(Term { factor, boost, df });
            }
        }
        let is_scaled = !(terms.is_empty() || self.weighting().is_unscaled());
        let mut ranker = Ranker {
            space: self,
            terms: &terms,
            norms: is_scaled.then(|| self.norms()).transpose()?,
            best: TopK::new(self.corpus, options.limit.saturating_add(options.offset)),
        };
        let mut segments = self.corpus.segments.iter().enumerate();
        search.for_each_match(|segment, matches| {
            let found = segments.find(|(_, next)| std::ptr::eq(*next, segment));
            found.map_or(Ok(()), |(ordinal, _)| ranker.rank(ordinal, matches))
        })?;
        ranker.best.into_hits(options.offset)
    }
}

impl<'a> Ranker<'a> {
    /// Offers those of a segment's `matches` that could rank.
    fn rank(&mut self, ordinal: usize, matches: &[DocId]) -> Result<()> {
        let mut lists = self.open(ordinal, self.terms.iter())?;
        let first = self.space.firsts[ordinal];
        let gainful = self.terms.iter().filter(|term| term.factor.factor > 0.0);
        let (common, rare): (Vec<_>, Vec<_>) =
            gainful.partition(|term| self.norms.is_some() && self.space.is_common(term.df));
        if !self.is_worth_bounding(ordinal, matches.len(), &rare) {
            return (matches.chunks(LANES))
                .try_for_each(|docs| self.score(&mut lists, first, docs));
        }

        let common_length = common
            .iter()
            .map(|term| term.boost * term.boost)
            .sum::<f64>()
            .sqrt();
        let mut rare = self.open(ordinal, rare.into_iter())?;
        let mut block = Block::new();
        let mut sums = Vec::new();
        let mut candidates = Vec::with_capacity(LANES);
        let mut rest = matches;
        while let Some(&start) = rest.first() {
            let window;
            (window, rest) = rest.split_at(rest.partition_point(|&doc| doc < start + WINDOW));
            let end = window[window.len() - 1] + 1;
            sums.clear();
            sums.resize((end - start) as usize, 0.0);
            for (factor, postings) in &mut rare {
                self.space.job.check_cancelled()?;
                self.space
                    .accumulate(&mut block, postings, &[], *factor, start, &mut sums)?;
            }
            for &doc in window {
                let bound = self.bound(first + doc, sums[(doc - start) as usize], common_length);
                if bound >= self.best.threshold() {
                    candidates.push(doc);
                }
                if candidates.len() == LANES {
                    self.score(&mut lists, first, &candidates)?;
                    candidates.clear();
                }
            }
        }
        self.score(&mut lists, first, &candidates)
    }

    /// A bound reads the rare terms' lists whole, where scoring looks up each term for each match.
    /// So it does not pay where a filter or a phrase leaves few matches, nor for a single term.
    fn is_worth_bounding(&self, ordinal: usize, matches: usize, rare: &[&Term]) -> bool {
        let segment = &self.space.corpus.segments[ordinal];
        let share = f64::from(segment.documents()) / self.space.documents() as f64;
        let postings = rare.iter().map(|term| term.df as f64).sum::<f64>() * share;
        matches > LANES && (matches * self.terms.len()) as f64 > postings + matches as f64
    }

    /// What the document scores at most, given the sum for its rare terms.
    #[inline]
    fn bound(&self, doc: u32, rare_sum: f64, common_length: f64) -> f32 {
        let bound = self.norms.map_or(rare_sum, |norms| {
            let doc = doc as usize;
            let own_length = f64::from(norms.common[doc]) * inverse(norms.inverse[doc]);
            (rare_sum + common_length * own_length) * norms.scales()[doc]
        });
        (bound / ROUNDING_SLACK) as f32
    }

    /// Offers up to a batch of documents of the segment that starts at `first`. Their terms are
    /// added up in one order, whichever way they were chosen.
    fn score(&mut self, lists: &mut [(f64, Postings)], first: u32, docs: &[DocId]) -> Result<()> {
        if docs.is_empty() {
            return Ok(());
        }
        let damping = &self.space.statistics.damping;
        let meter = self.space.job.cancellation.meter();
        self.space.job.check_cancelled()?;
        let mut sums = [0.0; LANES];
        let mut counts = [0; LANES];
        for (factor, postings) in lists {
            meter.spend(LANES)?;
            if postings.frequencies(docs, &mut counts)? != 0 {
                for (sum, &count) in sums.iter_mut().zip(&counts) {
                    *sum += *factor * damping.of(count);
                }
            }
        }
        for (doc, sum) in docs.iter().map(|doc| first + doc).zip(sums) {
            let scale = self.norms.map_or(1.0, |norms| norms.scales()[doc as usize]);
            self.best
                .offer(self.space.address(doc), (sum * scale) as f32)?;
        }
        Ok(())
    }

    /// The lists that a segment has of `terms`, each with its factor.
    fn open(
        &self,
        ordinal: usize,
        terms: impl Iterator<Item = &'a Term>,
    ) -> Result<Vec<(f64, Postings<'a>)>> {
        let mut lists = Vec::new();
        for Term { factor, .. } in terms {
            self.space.job.check_cancelled()?;
            lists.extend(
                self.space
                    .open(ordinal, factor)?
                    .map(|list| (factor.factor, list)),
            );
        }
        Ok(lists)
    }
}

/// How much a query counts a term. The planner adds a phrase for a code such as "TF-IDF" beside its
/// parts, which must not count twice, so the greater of the two is taken.
#[derive(Default)]
struct Boost {
    alone: f64,
    in_phrase: f64,
}

fn collect<'p>(plan: &'p Plan, boosts: &mut BTreeMap<&'p str, Boost>) -> Result<()> {
    match plan {
        Plan::Boolean(boolean) => {
            (boolean.must.iter().chain(&boolean.should))
                .try_for_each(|plan| collect(plan, boosts))?;
        }
        Plan::Words(words) => {
            let mut boost = f64::from(words.boost);
            for tier in &words.tiers {
                for phrase in tier {
                    for (_, term) in &phrase.terms {
                        let counted = boosts.entry(term).or_default();
                        match phrase.terms.len() {
                            1 => counted.alone += boost,
                            _ => counted.in_phrase += boost,
                        }
                    }
                }
                boost *= f64::from(TIER_DECAY);
            }
        }
        Plan::Constant { .. } | Plan::ValueScore { .. } => {
            return Err(Error::invalid(
                "a constant score or a boost by a value needs BM25, not TF-IDF",
            ));
        }
        _ => {}
    }
    Ok(())
}
