//! The ranking formulas, and the bounds that let a search skip what cannot rank.

mod bm25;
mod bound;
mod idf;
mod tiers;

pub(crate) use bm25::{Bm25, Saturation};
pub(crate) use bound::{Bounds, ImpactScale};
pub use idf::{Bm25Idf, IdfForm};
pub(crate) use tiers::{TIER_DECAY, least_tier_score, tier_scores};

/// A document's score, or a bound on it.
pub(crate) type Score = f32;

/// What a number field's value adds to a score at `weight`.
pub(crate) fn value_score(value: f64, weight: f32) -> Score {
    (f64::from(weight) * libm::log1p(value.max(0.0))) as Score
}
