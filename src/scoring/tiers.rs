//! Scores a word's alternatives in tiers, so that a document with a better one always ranks higher.

use super::{Saturation, Score};

/// Each tier has this part of the weight of the one before. It leaves a correction a score of its
/// own, but never one that makes up for the word as written.
pub(crate) const TIER_DECAY: f32 = 0.25;

/// A document whose best tier this is scores `base` plus `weight` times its saturation there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TierScore {
    pub weight: f32,
    pub base: Score,
}

/// The scores of `count` tiers, best first. With one tier that is plain BM25.
///
/// Each tier starts at the most that those after it could earn. Under a negative weight the order
/// turns round: each ends at the least that those before it could.
pub(crate) fn tier_scores(weight: f32, count: usize, saturation: &Saturation) -> Vec<TierScore> {
    let mut tiers = vec![TierScore { weight, base: 0.0 }; count];
    if weight < 0.0 {
        for (before, tier) in tiers.iter_mut().enumerate().skip(1) {
            tier.base = least_tier_score(weight, before, saturation);
        }
        return tiers;
    }
    for at in 1..count {
        tiers[at].weight = tiers[at - 1].weight * TIER_DECAY;
    }
    for at in (1..count).rev() {
        tiers[at - 1].base = tiers[at].base + tiers[at].weight * saturation.limit();
    }
    tiers
}

/// What no document scores less than in `count` tiers.
pub(crate) fn least_tier_score(weight: f32, count: usize, saturation: &Saturation) -> Score {
    weight.min(0.0) * saturation.limit() * count as f32
}
