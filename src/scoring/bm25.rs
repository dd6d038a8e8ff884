//! BM25, in arithmetic that gives the same bits on every CPU.

use super::idf::Bm25Idf;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bm25 {
    pub k1: f64,
    pub b: f64,
    pub idf: Bm25Idf,
}

impl Default for Bm25 {
    fn default() -> Self {
        Self {
            k1: 1.2,
            b: 0.75,
            idf: Bm25Idf::Positive,
        }
    }
}

impl Bm25 {
    pub fn validate(&self) -> Result<()> {
        let Self { k1, b, .. } = *self;
        if !(k1.is_finite() && k1 >= 0.0) {
            return Err(Error::invalid(format!("k1 must be 0 or more, not {k1}")));
        }
        if !(0.0..=1.0).contains(&b) {
            return Err(Error::invalid(format!("b must be from 0 to 1, not {b}")));
        }
        Ok(())
    }

    pub fn saturation(&self, average_length: f64) -> Saturation {
        let share = self.k1 / (self.k1 + 1.0);
        let per_length = if average_length > 0.0 {
            share * self.b / average_length
        } else {
            0.0
        };
        Saturation {
            // No frequency comes near 10¹², so this floor changes no score and keeps bounds finite.
            per_frequency: (1.0 / (self.k1 + 1.0)).max(1e-20) as f32,
            fixed: (share * (1.0 - self.b)) as f32,
            per_length: per_length as f32,
        }
    }
}

/// BM25's `f·(k1+1) / (f + k1·(1 − b + b·length/average))`, divided through by `k1 + 1` so that no
/// k1 overflows: `f / (per_frequency·f + fixed + per_length·length)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Saturation {
    pub per_frequency: f32,
    pub fixed: f32,
    pub per_length: f32,
}

impl Saturation {
    /// The part of the divisor that depends on the document alone.
    #[inline(always)]
    pub fn norm(&self, length: f32) -> f32 {
        self.fixed + self.per_length * length
    }

    /// 0 for a frequency of 0.
    #[inline(always)]
    pub fn of(&self, frequency: f32, norm: f32) -> f32 {
        let value = frequency / (self.per_frequency * frequency + norm);
        if frequency > 0.0 { value } else { 0.0 }
    }

    /// What no frequency up to `most` scores more than at `weight` > 0, whatever the rounding.
    #[inline(always)]
    pub fn best_score(&self, most: f32, norm: f32, weight: f32) -> f32 {
        weight * super::bound::ROOM * self.of(most, norm)
    }

    /// What no frequency exceeds: `k1 + 1`.
    pub fn limit(&self) -> f32 {
        1.0 / self.per_frequency
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formulas_give_the_values_worked_out_on_paper() {
        assert!((Bm25Idf::Positive.of(1, 2) - 2_f64.ln()).abs() < 1e-15);
        assert!((Bm25Idf::Robertson.of(3, 4) - (3.0_f64 / 7.0).ln()).abs() < 1e-15);
        // 3·2.2 / (3 + 1.2·(0.25 + 0.75·20/10)) = 6.6 / 5.1
        let saturation = Bm25::default().saturation(10.0);
        assert!((saturation.of(3.0, saturation.norm(20.0)) - 6.6 / 5.1).abs() < 1e-6);
    }

    #[test]
    fn the_extremes_of_k1_give_presence_and_raw_frequency() {
        for (k1, wanted) in [(0.0, 1.0), (f64::MAX, 7.0)] {
            let saturation = Bm25 {
                k1,
                b: 0.0,
                ..Bm25::default()
            }
            .saturation(10.0);
            assert_eq!(saturation.of(7.0, saturation.norm(20.0)), wanted);
            assert_eq!(saturation.of(0.0, saturation.norm(20.0)), 0.0);
        }
    }
}
