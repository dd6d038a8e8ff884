//! Dual coordinate descent, which minimises `½‖w‖² + C · Σ loss(y · w·x)` for one class against the
//! rest (Hsieh, Chang, Lin, Keerthi and Sundararajan).
//!
//! Each example has a multiplier `a`, and `w` is kept equal to `Σ a · y · x`. The bias is the weight
//! of one more term, which every example has with a weight of 1.

use super::examples::Examples;
use super::linear::Hyperplane;
use super::training::Training;
use crate::error::Result;
use crate::mining::job::Stage;
use crate::mining::random::Random;

pub(super) const MAX_PASSES: usize = 1000;
/// It ends after a pass in which no example's step would move its own margin by this much.
const TOLERANCE: f64 = 1e-3;

/// One example, as a step sees it.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub multiplier: f64,
    /// `y · w·x`
    pub margin: f64,
    /// `x·x`, which is at least 1.
    pub squares: f64,
    pub cost: f64,
}

/// `step` gives the best multiplier for one example while the others stay as they are.
pub(super) fn fit(
    examples: &Examples,
    class: usize,
    &Training { cost, seed, .. }: &Training,
    step: impl Fn(Point) -> f64,
    stage: &Stage,
) -> Result<Hyperplane> {
    let (mut weights, mut bias) = (vec![0.0; examples.seen.len()], 0.0);
    let mut order: Vec<_> = examples.chosen.iter().map(|&row| (row, 0.0)).collect();
    let mut random = Random(seed);
    for pass in 0..MAX_PASSES {
        random.shuffle(&mut order);
        let mut worst = 0.0_f64;
        for (row, multiplier) in &mut order {
            let sign = if examples.classes[*row] == class {
                1.0
            } else {
                -1.0
            };
            let (entries, mut score, mut squares) = (examples.rows.get(*row), bias, 1.0);
            for entry in entries {
                let weight = f64::from(entry.weight);
                score += weights[entry.column as usize] * weight;
                squares += weight * weight;
            }
            let best = step(Point {
                multiplier: *multiplier,
                margin: sign * score,
                squares,
                cost,
            });
            let change = sign * (best - std::mem::replace(multiplier, best));
            if change != 0.0 {
                for entry in entries {
                    weights[entry.column as usize] += change * f64::from(entry.weight);
                }
                bias += change;
                // At a small cost every step is small, however far the end is.
                worst = worst.max(change.abs() * squares.max(1.0 / cost));
            }
        }
        if worst < TOLERANCE {
            stage.advance(MAX_PASSES - pass)?;
            break;
        }
        stage.advance(1)?;
    }
    Ok(Hyperplane {
        bias: bias as f32,
        weights: weights.into_iter().map(|weight| weight as f32).collect(),
    })
}
