//! The centroids, kept by term, so that one pass over a row gives its cosine with each.

use crate::error::Result;
use crate::mining::job::Job;
use crate::mining::rows::{Entry, Rows};
use crate::mining::weighting::inverse;

/// The sum of some rows.
pub(super) struct Sum {
    by_column: Vec<f64>,
    /// The columns that are not 0, ascending.
    columns: Vec<u32>,
}

impl Sum {
    pub fn new(columns: usize) -> Self {
        Self {
            by_column: vec![0.0; columns],
            columns: Vec::new(),
        }
    }

    /// Replaces the sum by that of `members`.
    pub fn of(&mut self, rows: &Rows, members: impl Iterator<Item = u32>) {
        for column in self.columns.drain(..) {
            self.by_column[column as usize] = 0.0;
        }
        for entry in members.flat_map(|row| rows.get(row as usize)) {
            // A term's weights all have one sign, so a sum never comes back to 0.
            let sum = &mut self.by_column[entry.column as usize];
            if *sum == 0.0 && entry.weight != 0.0 {
                self.columns.push(entry.column);
            }
            *sum += f64::from(entry.weight);
        }
        self.columns.sort_unstable();
    }

    pub fn get(&self, column: u32) -> f64 {
        self.by_column[column as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.columns
            .iter()
            .map(|&column| (column, self.get(column)))
    }
}

/// For each term, its weights in the centroids that have it. A term that is in many has a weight for
/// each, in order, which vector instructions can add.
pub(super) struct Centroids {
    starts: Vec<usize>,
    clusters: Vec<u32>,
    weights: Vec<f32>,
}

impl Centroids {
    pub fn of(job: &Job, rows: &Rows, columns: usize, members: Vec<Vec<u32>>) -> Result<Self> {
        let k = members.len();
        let centroid = |sum: &mut Sum, members: Vec<u32>| {
            sum.of(rows, members.into_iter());
            let scale = inverse(sum.iter().map(|(_, sum)| sum * sum).sum::<f64>().sqrt());
            let unit = sum
                .iter()
                .map(|(column, sum)| (column as usize, (sum * scale) as f32));
            Ok(unit.collect::<Vec<_>>())
        };
        let centroids = job.map_with(members, || Sum::new(columns), centroid)?;

        let mut starts = vec![0; columns + 1];
        centroids
            .iter()
            .flatten()
            .for_each(|&(column, _)| starts[column + 1] += 1);
        for column in 0..columns {
            // From a quarter of the centroids on, a dense run adds up faster than a sparse one.
            let len = starts[column + 1];
            starts[column + 1] = starts[column] + if len > k / 4 { k } else { len };
        }
        let (mut clusters, mut weights) = (vec![0; starts[columns]], vec![0.0; starts[columns]]);
        let mut filled = vec![0_u32; columns];
        for (cluster, centroid) in centroids.into_iter().enumerate() {
            for (column, weight) in centroid {
                let is_full = starts[column + 1] - starts[column] == k;
                let at = starts[column]
                    + if is_full {
                        cluster
                    } else {
                        filled[column] as usize
                    };
                (clusters[at], weights[at]) = (cluster as u32, weight);
                filled[column] += 1;
            }
        }
        Ok(Self {
            starts,
            clusters,
            weights,
        })
    }

    /// `cosines` has a slot for each centroid.
    pub fn cosines(&self, row: &[Entry], cosines: &mut [f32]) {
        cosines.fill(0.0);
        for entry in row {
            let span = self.starts[entry.column as usize]..self.starts[entry.column as usize + 1];
            let weights = &self.weights[span.clone()];
            if weights.len() == cosines.len() {
                for (cosine, weight) in cosines.iter_mut().zip(weights) {
                    *cosine += entry.weight * weight;
                }
            } else {
                for (&cluster, weight) in self.clusters[span].iter().zip(weights) {
                    cosines[cluster as usize] += entry.weight * weight;
                }
            }
        }
    }
}
