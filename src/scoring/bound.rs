//! Block-max bounds (Ding and Suel, 2011) in one byte, which hold for any k1, b, average length and
//! field weights.
//!
//! The saturation is `1 / (per_frequency + (fixed + per_length·length) / f)`. A segment stores, for
//! each block of postings, its *impact*: the least damping `(α + β·length) / f` under an α and β of
//! the segment's own, rounded down. Scaled by `min(fixed/α, per_length/β)` that is a lower bound of
//! the query's damping, and a tight one for the usual parameters. A lower impact byte allows a
//! higher score.

use super::Saturation;

/// A segment's α and β: those of k1 = 1.2 and b = 0.75 at its own average length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ImpactScale {
    pub alpha: f32,
    pub beta: f32,
}

/// An impact is the exponent and first four mantissa bits of a damping, counted from 2⁻¹⁰.
const DROPPED_BITS: u32 = 19;
const FIRST_IMPACT: u32 = (127 - 10) << 4;

/// Rounds down.
fn encode(damping: f32) -> u8 {
    (damping.to_bits() >> DROPPED_BITS)
        .saturating_sub(FIRST_IMPACT)
        .min(255) as u8
}

fn decode(impact: u8) -> f32 {
    match impact {
        0 => 0.0,
        _ => f32::from_bits((u32::from(impact) + FIRST_IMPACT) << DROPPED_BITS),
    }
}

impl ImpactScale {
    pub fn for_segment(tokens: u64, documents: u32) -> Self {
        let average = tokens.max(1) as f64 / f64::from(documents.max(1));
        Self {
            alpha: 0.3,
            beta: (0.9 / average) as f32,
        }
    }

    /// The impact of a block of postings. A lower impact allows a higher score.
    #[inline(always)]
    pub fn impact(&self, frequencies: &[u32], lengths: &[u32]) -> u8 {
        let dampings = (frequencies.iter().zip(lengths))
            .map(|(&f, &length)| (self.alpha + self.beta * length as i32 as f32) / f as i32 as f32);
        // Positive floats order as their bits do, and an integer minimum vectorises.
        encode(f32::from_bits(
            dampings.map(f32::to_bits).min().unwrap_or(0),
        ))
    }
}

/// Reads one segment's impacts for one query.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    per_frequency: f32,
    scale: f32,
}

/// Room for the rounding of a dozen float operations.
pub(super) const ROOM: f32 = 1.0 + 1e-5;

impl Bounds {
    /// `weights` are the least and the greatest field weight.
    pub fn new(saturation: &Saturation, damping: ImpactScale, weights: (f32, f32)) -> Self {
        let (least, most) = weights;
        let fixed = saturation.fixed / most / damping.alpha;
        let per_length = saturation.per_length * (least / most) / damping.beta;
        Self {
            per_frequency: saturation.per_frequency,
            scale: fixed.min(per_length),
        }
    }

    /// The most that a posting under `impact` scores at `weight`.
    pub fn best_score(&self, impact: u8, weight: f32) -> f32 {
        weight.max(0.0) * ROOM / (self.per_frequency + self.scale * decode(impact))
    }

    /// The highest impact under which a posting may score `floor` or more, if there is one.
    pub fn max_impact(&self, floor: f32, weight: f32) -> Option<u8> {
        if floor <= 0.0 {
            return Some(u8::MAX);
        }
        let spare = weight * ROOM / floor - self.per_frequency;
        (spare > 0.0).then(|| encode(spare / self.scale))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scoring::Bm25;

    #[test]
    fn no_posting_scores_above_its_bound_or_is_skipped_at_its_own_score() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut skewed = |bits: u32| {
            let end = 1 << rng.u32(..bits);
            rng.u32(1..=end)
        };
        for round in 0..50_000 {
            let (f, length) = (skewed(16), skewed(24));
            let damping = ImpactScale::for_segment(skewed(20).into(), skewed(10));
            let k1 = [0.0, 0.01, 1.2, 50.0, 1e300][round % 5];
            let b = [0.0, 0.3, 0.75, 1.0][round % 4];
            let saturation = Bm25 {
                k1,
                b,
                ..Bm25::default()
            }
            .saturation(skewed(12).into());
            let (least, most) = [(1.0, 1.0), (0.25, 1.0), (1.0, 8.0)][round % 3];
            let score =
                3.0 * saturation.of(f as f32 * most, saturation.norm(length as f32 * least));
            let impact = damping.impact(&[f], &[length]);
            let bounds = Bounds::new(&saturation, damping, (least, most));
            assert!(score <= bounds.best_score(impact, 3.0));
            assert!(Some(impact) <= bounds.max_impact(score, 3.0));
        }
    }

    #[test]
    fn the_bound_is_within_three_percent_at_the_defaults() {
        let (damping, saturation) = (
            ImpactScale::for_segment(1000, 10),
            Bm25::default().saturation(100.0),
        );
        let bounds = Bounds::new(&saturation, damping, (1.0, 1.0));
        let score = saturation.of(2.0, saturation.norm(80.0));
        assert!(bounds.best_score(damping.impact(&[1, 2], &[300, 80]), 1.0) < score * 1.03);
    }
}
