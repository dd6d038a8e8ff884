//! Dual coordinate descent, which minimises `½‖w‖² + C · Σ loss(y · w·x)` for one class against the
//! rest, with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan, "A Dual Coordinate Descent
//! Method for Large-scale Linear SVM", 2008).
//!
//! Each example has a multiplier `a`, and `w` is kept equal to `Σ a · y · x`. The bias is the weight
//! of one more term, which every example has with a weight of 1.
//!
//! A pass visits the examples in random order. Once their rows outgrow the cache, waiting for each
//! would take longer than the arithmetic, so rows are prefetched.

use zerocopy::IntoBytes;

use super::examples::Examples;
use super::linear::Hyperplane;
use super::training::Training;
use crate::codec::simd::prefetch;
use crate::error::Result;
use crate::mining::job::Stage;
use crate::mining::random::Random;
use crate::mining::rows::Entry;

/// LIBLINEAR's limit. Normalised rows need some tens.
pub(super) const MAX_PASSES: usize = 1000;
/// It ends after a pass in which no example's step would move its own margin by this much.
const TOLERANCE: f64 = 1e-3;
/// A read from memory takes as long as the steps of a few short rows.
const PREFETCH_DISTANCE: usize = 6;
/// After this many bytes of a row, the processor has noticed the stream and follows it unasked.
const PREFETCH_BYTES: usize = 512;
const CACHE_LINE: usize = 64;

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

/// All that a step reads beside the row itself, so that it is shuffled together.
struct Example<'a> {
    entries: &'a [Entry],
    /// `y`
    sign: f64,
    squares: f64,
    multiplier: f64,
}

impl<'a> Example<'a> {
    fn new(entries: &'a [Entry], is_member: bool) -> Self {
        let square = |entry: &Entry| f64::from(entry.weight) * f64::from(entry.weight);
        Self {
            entries,
            sign: if is_member { 1.0 } else { -1.0 },
            squares: 1.0 + entries.iter().map(square).sum::<f64>(),
            multiplier: 0.0,
        }
    }

    fn prefetch(&self) {
        let bytes = self.entries.as_bytes();
        for at in (0..bytes.len().min(PREFETCH_BYTES) + CACHE_LINE).step_by(CACHE_LINE) {
            prefetch(bytes, at);
        }
    }
}

struct Solver<S> {
    weights: Vec<f64>,
    bias: f64,
    cost: f64,
    step: S,
}

/// `step` gives the best multiplier for one example while the others stay as they are.
pub(super) fn fit(
    examples: &Examples,
    class: usize,
    training: &Training,
    step: impl Fn(Point) -> f64,
    stage: &Stage,
) -> Result<Hyperplane> {
    let example =
        |&row: &usize| Example::new(examples.rows.get(row), examples.classes[row] == class);
    let mut order: Vec<_> = examples.chosen.iter().map(example).collect();
    let mut solver = Solver {
        weights: vec![0.0; examples.seen.len()],
        bias: 0.0,
        cost: training.cost,
        step,
    };
    solver.solve(&mut order, training.seed, stage)?;
    Ok(Hyperplane {
        bias: solver.bias as f32,
        weights: solver.weights.iter().map(|&weight| weight as f32).collect(),
    })
}

impl<S: Fn(Point) -> f64> Solver<S> {
    /// Examples that lie well beyond the margin drop out until the rest have converged. Only a pass
    /// over all of them can end the descent.
    fn solve(&mut self, examples: &mut [Example], seed: u64, stage: &Stage) -> Result<()> {
        let mut random = Random(seed);
        let mut active = examples.len();
        let mut worst = f64::INFINITY;
        for pass in 0..MAX_PASSES {
            let is_whole = active == examples.len();
            random.shuffle(&mut examples[..active]);
            // A margin is unlikely to move further than the greatest move of the last pass.
            (active, worst) = self.pass(&mut examples[..active], 1.0 + worst);
            if worst < TOLERANCE {
                if is_whole {
                    return stage.advance(MAX_PASSES - pass);
                }
                active = examples.len();
            }
            stage.advance(1)?;
        }
        Ok(())
    }

    /// Takes a step for each example, and moves to the front all but those that have no multiplier
    /// and a margin past `safe_margin`. Gives their number, and the greatest move of a margin.
    fn pass(&mut self, examples: &mut [Example], safe_margin: f64) -> (usize, f64) {
        let mut active = 0;
        let mut worst = 0.0_f64;
        for at in 0..examples.len() {
            if let Some(later) = examples.get(at + PREFETCH_DISTANCE) {
                later.prefetch();
            }
            let example = &mut examples[at];
            let margin = self.margin(example);
            worst = worst.max(self.update(example, margin));
            if example.multiplier > 0.0 || margin <= safe_margin {
                examples.swap(active, at);
                active += 1;
            }
        }
        (active, worst)
    }

    #[inline]
    fn margin(&self, example: &Example) -> f64 {
        let mut score = self.bias;
        for entry in example.entries {
            score += self.weights[entry.column as usize] * f64::from(entry.weight);
        }
        example.sign * score
    }

    /// Gives the example its best multiplier, and says how far that moves its margin.
    #[inline]
    fn update(&mut self, example: &mut Example, margin: f64) -> f64 {
        let best = (self.step)(Point {
            multiplier: example.multiplier,
            margin,
            squares: example.squares,
            cost: self.cost,
        });
        let change = example.sign * (best - example.multiplier);
        example.multiplier = best;
        if change != 0.0 {
            for entry in example.entries {
                self.weights[entry.column as usize] += change * f64::from(entry.weight);
            }
            self.bias += change;
        }
        // At a small cost every step is small, however far the end is.
        change.abs() * example.squares.max(1.0 / self.cost)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::mining::Job;
    use crate::mining::classify::svm;

    const COLUMNS: usize = 40;

    /// Rows whose class shows in most of their columns.
    fn rows(count: usize) -> Vec<(Vec<Entry>, bool)> {
        let mut random = fastrand::Rng::with_seed(5);
        let row = |n: usize| {
            let is_member = n.is_multiple_of(2);
            let entry = |pair: u32| Entry {
                column: 2 * pair + u32::from(is_member ^ (random.u32(..5) == 0)),
                weight: random.f32() / 2.0,
            };
            ((0..COLUMNS as u32 / 2).map(entry).collect(), is_member)
        };
        (0..count).map(row).collect()
    }

    #[test]
    fn shrinking_reaches_the_minimum_of_full_passes_in_a_fraction_of_their_steps() {
        let rows = rows(3000);
        let steps = Cell::new(0);
        let start = || {
            let solver = Solver {
                weights: vec![0.0; COLUMNS],
                bias: 0.0,
                cost: 1.0,
                step: |point| {
                    steps.set(steps.get() + 1);
                    svm::step(point)
                },
            };
            (
                solver,
                Vec::from_iter(rows.iter().map(|row| Example::new(&row.0, row.1))),
            )
        };
        let (mut shrinking, mut examples) = start();
        shrinking
            .solve(&mut examples, 0, &Job::default().stage(1))
            .unwrap();
        let shrinking_steps = steps.take();

        let (mut plain, mut examples) = start();
        let mut random = Random(0);
        while plain.pass(&mut examples, f64::INFINITY).1 >= TOLERANCE {
            random.shuffle(&mut examples);
        }
        assert!(shrinking_steps * 2 < steps.get());
        for (a, b) in shrinking.weights.iter().zip(&plain.weights) {
            assert!((a - b).abs() < 0.01, "{a} {b}");
        }
    }
}
