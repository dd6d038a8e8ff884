//! Scores documents that the caller names.

use super::batch::Batch;
use super::context::SegmentContext;
use super::scorer::{BooleanScorer, NO_MIN_SCORE, Scorer};
use super::{DocAddress, Search};
use crate::codec::simd::{self, LANES};
use crate::error::Result;
use crate::scoring::Score;

impl Search<'_> {
    /// The score of each of `ids`, or `None` if it is no live match.
    pub fn score_ids(
        &self,
        ids: impl Iterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Option<Score>>> {
        let addresses = ids.map(|id| {
            self.options.check_cancelled()?;
            self.corpus.find(id.as_ref())
        });
        self.score_docs(&addresses.collect::<Result<Vec<_>>>()?)
    }

    /// The score of each of `addresses` that is a match.
    pub(super) fn score_docs(
        &self,
        addresses: &[Option<DocAddress>],
    ) -> Result<Vec<Option<Score>>> {
        let mut sorted: Vec<DocAddress> = addresses.iter().flatten().copied().collect();
        sorted.sort_unstable();
        sorted.dedup();
        let mut scores = Vec::with_capacity(sorted.len());
        for weight in &self.weights()? {
            let segments = sorted.chunk_by(|a, b| a.segment == b.segment);
            for in_segment in segments.filter(|some| weight.has_segment(some[0].segment)) {
                let context = SegmentContext::new(weight, in_segment[0].segment)?;
                score_in_segment(&context, in_segment, &mut scores)?;
            }
        }
        if let Some(ranking) = &self.plans.ranking {
            let ranked = ranking.scores(*self, &ranking.sides(*self, &sorted)?)?;
            (scores.iter_mut().zip(ranked)).for_each(|(score, ranked)| *score = score.and(ranked));
        }
        let score = |address: &Option<_>| scores[sorted.binary_search(address.as_ref()?).ok()?];
        Ok(addresses.iter().map(score).collect())
    }
}

fn score_in_segment<'a>(
    context: &'a SegmentContext<'a>,
    addresses: &[DocAddress],
    scores: &mut Vec<Option<Score>>,
) -> Result<()> {
    let mut root = BooleanScorer::open(context, &context.weight.root)?;
    for some in addresses.chunks(LANES) {
        context.weight.options.check_cancelled()?;
        let first = scores.len();
        scores.resize(first + some.len(), None);
        if let Some(root) = &mut root {
            let mut batch = Batch::new();
            some.iter().for_each(|address| batch.extend(&[address.doc]));
            let matched = root.score(&mut batch, NO_MIN_SCORE)?;
            context.fade(&batch.docs[..batch.len], &mut batch.scores[..batch.len])?;
            simd::for_each_lane(matched, |lane| {
                scores[first + lane] = Some(batch.scores[lane])
            });
        }
    }
    Ok(())
}
