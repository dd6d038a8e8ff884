//! Scores documents that the caller names.

use super::batch::Batch;
use super::clause::{Boolean, Clause, NO_FLOOR};
use super::scorer::Scorer;
use super::weigh::Weighed;
use super::{Corpus, SearchOptions};
use crate::codec::simd::{self, LANES};
use crate::error::Result;
use crate::query::plan::Plan;

/// The score of each of `ids`, or `None` if it is no live match.
pub(crate) fn score_ids(
    corpus: &Corpus,
    plan: &Plan,
    options: &SearchOptions,
    ids: impl Iterator<Item = impl AsRef<str>>,
) -> Result<Vec<Option<f32>>> {
    let query = Weighed::new(corpus, plan, options)?;
    let places = ids
        .map(|id| corpus.find(id.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    let mut found: Vec<(usize, u32)> = places.iter().flatten().copied().collect();
    found.sort_unstable();
    found.dedup();
    let mut scores = Vec::with_capacity(found.len());
    for in_segment in found.chunk_by(|a, b| a.0 == b.0) {
        let scorer = Scorer::new(&query, in_segment[0].0)?;
        let mut root = Boolean::open(&scorer, &query.root)?;
        for some in in_segment.chunks(LANES) {
            options.check_cancelled()?;
            let (mut batch, first) = (Batch::new(), scores.len());
            some.iter().for_each(|&(_, doc)| batch.extend(&[doc]));
            scores.resize(first + some.len(), None);
            let matched = root
                .as_mut()
                .map_or(Ok(0), |root| root.score(&mut batch, NO_FLOOR))?;
            simd::for_each_lane(matched, |lane| {
                scores[first + lane] = Some(batch.scores[lane])
            });
        }
    }
    Ok(places
        .iter()
        .map(|place| scores[found.binary_search(place.as_ref()?).ok()?])
        .collect())
}
