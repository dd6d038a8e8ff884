//! Ranks a query's matches by the sum of their weights of its terms.

use std::collections::BTreeMap;

use super::Space;
use crate::codec::simd::LANES;
use crate::error::{Error, Result};
use crate::hits::Hit;
use crate::query::plan::Plan;
use crate::scoring::TIER_DECAY;
use crate::search::{Search, TopK};
use crate::segment::postings::Postings;

/// A term of a query, and what a document's damped count of it is multiplied by.
pub(super) struct Factor {
    pub factor: f64,
    /// Of its list in each segment.
    pub offsets: Vec<Option<u64>>,
}

impl<'a> Space<'a> {
    /// The term's list in the segment at `place`, if it has one.
    pub(super) fn open(&self, place: usize, term: &Factor) -> Result<Option<Postings<'a>>> {
        let segment = &self.corpus.segments[place];
        let open = |offset| Postings::new(segment.list_at(offset)?, self.corpus.simd);
        term.offsets[place].map(open).transpose()
    }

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
                let factor = alone.max(in_phrase) * idf;
                terms.push(Factor { factor, offsets });
            }
        }
        let scaled = !(terms.is_empty() || self.weighting().is_unscaled());
        let scales = scaled
            .then(|| self.norms())
            .transpose()?
            .map(|norms| norms.scales());

        let mut best = TopK::new(self.corpus, options.limit.saturating_add(options.offset));
        let meter = options.cancellation.meter();
        let mut place = 0;
        let mut counts = [0; LANES];
        search.for_each_match(|segment, matches| {
            while !std::ptr::eq(segment, &self.corpus.segments[place]) {
                place += 1;
            }
            let mut sums = vec![0.0; matches.len()];
            for term in &terms {
                let Some(mut postings) = self.open(place, term)? else {
                    continue;
                };
                for (docs, sums) in matches.chunks(LANES).zip(sums.chunks_mut(LANES)) {
                    meter.spend(LANES)?;
                    if postings.frequencies(docs, &mut counts)? != 0 {
                        for (sum, &count) in sums.iter_mut().zip(&counts) {
                            *sum += term.factor * self.statistics.damping.of(count);
                        }
                    }
                }
            }
            for (doc, sum) in matches.iter().zip(sums) {
                let doc = self.firsts[place] + doc;
                let scale = scales.map_or(1.0, |scales| scales[doc as usize]);
                meter.spend(1)?;
                best.offer(self.address(doc), (sum * scale) as f32)?;
            }
            Ok(())
        })?;
        best.into_hits(options.offset)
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
