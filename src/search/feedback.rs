//! Pseudo-relevance feedback: widens a query with the telling words of its best hits.
//!
//! This is RM3 (Abdul-Jaleel et al., 2004), with each term weighted by its idf too. It goes by the
//! best hits, their stored text and the live statistics, so it too depends on the live documents alone.

use std::collections::BTreeMap;

use super::planning::PartPlan;
use super::vocabulary::LiveTerms;
use super::{DocAddress, Search};
use crate::error::{Error, ErrorKind, Result};
use crate::hits::Hit;
use crate::query::Query;
use crate::query::plan::{Plan, Vocabulary, Words};
use crate::scoring::Bm25Idf;

/// The hits that are taken to be relevant.
const HITS: usize = 10;
/// The terms that are added.
const TERMS: usize = 20;
/// The added terms' share of the widened query's weight, at most.
const MAX_SHARE: f64 = 0.4;
/// A hit that stands far ahead is most likely the one answer, and the others only add noise. The
/// share grows from nothing to its most as the second score goes between these parts of the first.
const FAR_BEHIND: f64 = 0.4;
const CLOSE_BEHIND: f64 = 0.6;
/// So many of the hits' commonest terms have their df looked up.
const CANDIDATES: usize = 400;

impl Search<'_> {
    /// The start of a document says enough of its subject, and bounds the time that a huge one takes.
    pub(super) const SAMPLE_BYTES: usize = 64 << 10;

    /// `query`, for which this is the search, as widened for each part of the corpus.
    pub(super) fn widened_by_feedback(&self, query: &Query) -> Result<Vec<Query>> {
        if self
            .corpus
            .segments
            .iter()
            .any(|segment| !segment.stored().exists())
        {
            let message =
                "feedback reads the text of the best hits, and this index does not store it";
            return Err(Error::new(ErrorKind::NotStored, message));
        }
        let options = &self.options.for_best(HITS);
        let mut hits = Search { options, ..*self }.top()?;
        hits.retain(|hit| hit.score() > 0.0);
        let texts = hits
            .iter()
            .flat_map(|hit| hit.address)
            .map(|address| self.sample_of_text(address));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let mut queries = Vec::new();
        for part in &self.plans.parts {
            let mut own = Vec::new();
            scored_words(&part.plan, &mut own);
            let own_weight: f64 = own.iter().map(|words| f64::from(words.boost)).sum();
            let share = share_of_feedback(&hits);
            let mut widened = query.clone();
            if share * own_weight > 0.0 {
                let terms = self.telling_terms(part, &hits, &texts)?;
                let scale = own_weight * share / (1.0 - share);
                let weighted = terms
                    .into_iter()
                    .map(|(term, weight)| (term, (weight * scale) as f32));
                widened = widened.widened(Query::terms(weighted.collect()));
            }
            queries.push(widened);
        }
        Ok(queries)
    }

    /// The best terms of the hits, with weights that add up to 1.
    fn telling_terms(
        &self,
        part: &PartPlan,
        hits: &[Hit],
        texts: &[Vec<String>],
    ) -> Result<Vec<(String, f64)>> {
        let mut weights = BTreeMap::<String, f64>::new();
        for (hit, texts) in hits.iter().zip(texts) {
            self.options.check_cancelled()?;
            let (counts, length) = part.analyzer.count_terms(texts.iter().map(String::as_str));
            // A BM25 score is a logarithm of the odds of relevance, and RM3 weighs by the odds.
            let relevance = libm::exp(f64::from(hit.score() - hits[0].score()));
            for (term, count) in counts {
                *weights.entry(term).or_default() +=
                    relevance * f64::from(count) / f64::from(length);
            }
        }
        let is_word =
            |term: &str| part.analyzer.is_wordlike(term) && !part.analyzer.is_stop_term(term);
        let mut terms: Vec<_> = weights
            .into_iter()
            .filter(|(term, _)| is_word(term))
            .collect();
        keep_heaviest(&mut terms, CANDIDATES);
        let vocabulary = LiveTerms::new(self.corpus, part.segments.clone(), self.options);
        for (term, weight) in &mut terms {
            let df = vocabulary.live_df(term)?;
            *weight *= if df == 0 {
                0.0
            } else {
                Bm25Idf::Positive.of(df, self.corpus.documents)
            };
        }
        terms.retain(|(_, weight)| *weight > 0.0);
        keep_heaviest(&mut terms, TERMS);
        let total: f64 = terms.iter().map(|(_, weight)| weight).sum();
        terms.iter_mut().for_each(|(_, weight)| *weight /= total);
        Ok(terms)
    }

    /// The start of a live document's stored text values.
    pub(super) fn sample_of_text(&self, address: DocAddress) -> Result<Vec<String>> {
        self.options.check_cancelled()?;
        let segment = self.corpus.segment(address.segment);
        let document = segment.document(&mut segment.stored(), address.doc)?;
        let mut room = Self::SAMPLE_BYTES;
        let starts = document.texts().map_while(|(_, text)| {
            let start = (room > 0).then(|| &text[..text.floor_char_boundary(room)])?;
            room = room.saturating_sub(text.len().max(1));
            Some(start.to_owned())
        });
        Ok(starts.collect())
    }
}

/// The added terms' share of the widened query's weight.
fn share_of_feedback(hits: &[Hit]) -> f64 {
    let runner_up = match hits {
        [] => return 0.0,
        [_] => 1.0,
        [first, second, ..] => f64::from(second.score() / first.score()),
    };
    MAX_SHARE * ((runner_up - FAR_BEHIND) / (CLOSE_BEHIND - FAR_BEHIND)).clamp(0.0, 1.0)
}

/// Of equal weights, the first in byte order is kept.
fn keep_heaviest(terms: &mut Vec<(String, f64)>, room: usize) {
    terms.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    terms.truncate(room);
}

fn scored_words<'p>(plan: &'p Plan, found: &mut Vec<&'p Words>) {
    match plan {
        Plan::Words(words) => found.push(words),
        Plan::Boolean(boolean) => {
            (boolean.must.iter().chain(&boolean.should)).for_each(|plan| scored_words(plan, found))
        }
        _ => {}
    }
}
