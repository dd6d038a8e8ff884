//! Arthur and Vassilvitskii's k-means++, in its greedy form. Each start is the best of a few rows,
//! drawn in proportion to their squared distance from the starts so far: 1 − cosine, on a sphere.

use super::{Assignment, KMeans, TASK_ROWS};
use crate::error::Result;
use crate::mining::job::Stage;
use crate::mining::random::Random;

/// The rows tried for each start, all in one pass: four `f32`s fill a vector register.
const TRIALS: usize = 4;

impl KMeans<'_> {
    /// Each row's nearest start.
    pub(super) fn start(&self, random: &mut Random, stage: &Stage) -> Result<Vec<Assignment>> {
        let rows = self.rows;
        let mut assignments = vec![
            Assignment {
                cluster: 0,
                cosine: 0.0
            };
            rows.len()
        ];
        // A row of zeros is near nothing, and would make a useless start.
        let has_weight = |row| rows.get(row).iter().any(|entry| entry.weight != 0.0);
        let mut distances: Vec<_> = (0..rows.len())
            .map(|row| f32::from(has_weight(row)))
            .collect();
        let mut trials = vec![[0.0; TRIALS]; self.columns];
        let mut cosines = vec![[0.0; TRIALS]; rows.len()];
        for cluster in 0..self.k as u32 {
            let drawn: [usize; TRIALS] = draw(&distances, random);
            for (trial, &row) in drawn.iter().enumerate() {
                (rows.get(row).iter())
                    .for_each(|entry| trials[entry.column as usize][trial] = entry.weight);
            }
            self.compare(&trials, &mut cosines)?;
            for entry in drawn.iter().flat_map(|&row| rows.get(row)) {
                trials[entry.column as usize] = [0.0; TRIALS];
            }
            let mut fits = [0.0; TRIALS];
            for (assignment, cosines) in assignments.iter().zip(&cosines) {
                (0..TRIALS).for_each(|trial| {
                    fits[trial] += f64::from(assignment.cosine.max(cosines[trial]))
                });
            }
            let best =
                (1..TRIALS).fold(0, |best, at| if fits[at] > fits[best] { at } else { best });
            for ((assignment, distance), cosines) in
                assignments.iter_mut().zip(&mut distances).zip(&cosines)
            {
                let cosine = cosines[best];
                if cosine > assignment.cosine {
                    (*assignment, *distance) =
                        (Assignment { cluster, cosine }, (1.0 - cosine).max(0.0));
                }
            }
            stage.advance(1)?;
        }
        Ok(assignments)
    }

    /// Each row's cosine with each trial, whose weights go by column.
    fn compare(&self, trials: &[[f32; TRIALS]], cosines: &mut [[f32; TRIALS]]) -> Result<()> {
        let tasks = cosines.chunks_mut(TASK_ROWS).enumerate();
        let compared = self.job.map(tasks, |(task, cosines)| {
            for (row, cosines) in (task * TASK_ROWS..).zip(cosines) {
                *cosines = self
                    .rows
                    .get(row)
                    .iter()
                    .fold([0.0; TRIALS], |sums, entry| {
                        let weights = trials[entry.column as usize];
                        std::array::from_fn(|trial| sums[trial] + entry.weight * weights[trial])
                    });
            }
            Ok(())
        });
        compared.map(drop)
    }
}

/// Indices drawn in proportion to `chances`; the first, if all are 0.
fn draw<const N: usize>(chances: &[f32], random: &mut Random) -> [usize; N] {
    let mut total = 0.0;
    let running = chances.iter().map(|&chance| {
        total += f64::from(chance);
        total
    });
    let running: Vec<f64> = running.collect();
    std::array::from_fn(|_| {
        let point = random.fraction() * total;
        running.partition_point(|&sum| sum <= point) % running.len()
    })
}
