//! Spherical k-means: each document goes to the centroid with which it has the greatest cosine.

mod centroids;
mod start;

use std::cmp::Reverse;

use self::centroids::{Centroids, Sum};
use super::job::{Job, Stage};
use super::random::Random;
use super::rows::Rows;
use super::{Keyword, Space};
use crate::error::{Error, Result};

/// Lloyd's algorithm usually converges in a few tens of rounds; this ends a run that does not.
const MAX_ROUNDS: usize = 100;
/// A run ends once no more than one document in this many moves.
const CONVERGED: usize = 1000;
/// A start can be unlucky, so small jobs take the best of several: as many as fit this number of
/// entries times clusters.
const WORK_FOR_RUNS: usize = 50_000_000;
/// As many as scikit-learn's `KMeans` takes from random starts.
const MAX_RUNS: usize = 10;
/// Enough work to hide the cost of handing out a task.
const TASK_ROWS: usize = 2048;

/// A group of documents that are alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    ids: Vec<String>,
    words: Vec<Keyword>,
}

impl Cluster {
    /// Its documents, the most typical first. There is at least one.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ids.iter().map(String::as_str)
    }

    /// Up to ten words that set it apart. Each weight is the term's mean in the cluster's unit
    /// vectors, less its mean in all the others. Without stored text, they are terms as indexed.
    pub fn words(&self) -> &[Keyword] {
        &self.words
    }
}

/// A row's cluster, and its cosine with the centroid.
#[derive(Clone, Copy)]
struct Assignment {
    cluster: u32,
    cosine: f32,
}

struct KMeans<'a> {
    job: &'a Job,
    rows: &'a Rows,
    columns: usize,
    k: usize,
}

impl Space<'_> {
    pub fn cluster(&self, k: usize, seed: u64) -> Result<Vec<Cluster>> {
        self.refuse_if_empty()?;
        let order = self.order()?;
        if !(1..=order.len()).contains(&k) {
            let documents = order.len();
            return Err(Error::invalid(format!(
                "cannot make {k} clusters: there must be from 1 to as many as the documents, {documents}"
            )));
        }
        let columns = self.some_columns()?;
        let rows = self.unit_rows(&columns)?;
        let width = columns.terms.len();
        let means = KMeans {
            job: self.job,
            rows: &rows,
            columns: width,
            k,
        };
        let assignments = means.best_run(seed)?;
        let mut members = means.members(&assignments);
        let mut all = Sum::new(width);
        all.of(&rows, 0..rows.len() as u32);
        members.sort_by_key(|members| Reverse((members.len(), Reverse(members[0]))));
        let stage = self.job.stage(k);
        let describe = |sum: &mut Sum, mut members: Vec<u32>| {
            sum.of(&rows, members.iter().copied());
            let (inside, outside) = (members.len(), (rows.len() - members.len()).max(1));
            let lead = |(column, sum): (u32, f64)| {
                let elsewhere = (all.get(column).abs() - sum.abs()) / outside as f64;
                (column, (sum.abs() / inside as f64 - elsewhere) as f32)
            };
            let cosine = |row: &u32| assignments[*row as usize].cosine;
            members.sort_by(|a, b| cosine(b).total_cmp(&cosine(a)));
            let docs = members
                .iter()
                .map(|&row| (order[row as usize], rows.get(row as usize)));
            let words = self.describe(&columns, sum.iter().map(lead), docs.clone())?;
            let ids = docs.map(|(doc, _)| self.id(doc).map(str::to_owned));
            let ids = ids.collect::<Result<_>>()?;
            stage.advance(1).map(|()| Cluster { ids, words })
        };
        self.job.map_with(members, || Sum::new(width), describe)
    }
}

impl KMeans<'_> {
    fn best_run(&self, seed: u64) -> Result<Vec<Assignment>> {
        let work = self.rows.entries().len().saturating_mul(self.k).max(1);
        let runs = (WORK_FOR_RUNS / work).clamp(1, MAX_RUNS);
        let stage = self.job.stage(runs * (self.k + MAX_ROUNDS));
        let mut random = Random(seed);
        let mut best = (f64::NEG_INFINITY, Vec::new());
        for _ in 0..runs {
            let assignments = self.run(&mut random, &stage)?;
            let fit: f64 = assignments
                .iter()
                .map(|assignment| f64::from(assignment.cosine))
                .sum();
            if fit > best.0 {
                best = (fit, assignments);
            }
        }
        Ok(best.1)
    }

    fn run(&self, random: &mut Random, stage: &Stage) -> Result<Vec<Assignment>> {
        let mut assignments = self.start(random, stage)?;
        self.fill_empty(&mut assignments);
        for round in 0..MAX_ROUNDS {
            let centroids = Centroids::of(
                self.job,
                self.rows,
                self.columns,
                self.members(&assignments),
            )?;
            let moved = self.assign(&centroids, &mut assignments)?;
            self.fill_empty(&mut assignments);
            if moved <= assignments.len() / CONVERGED {
                stage.advance(MAX_ROUNDS - round)?;
                break;
            }
            stage.advance(1)?;
        }
        Ok(assignments)
    }

    /// The rows of each cluster, ascending.
    fn members(&self, assignments: &[Assignment]) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.k];
        for (row, assignment) in (0..).zip(assignments) {
            members[assignment.cluster as usize].push(row);
        }
        members
    }

    /// Says how many rows moved. A row stays where no other centroid is nearer.
    fn assign(&self, centroids: &Centroids, assignments: &mut [Assignment]) -> Result<usize> {
        let tasks = assignments.chunks_mut(TASK_ROWS).enumerate();
        let assign = |cosines: &mut Vec<f32>, (task, assignments): (usize, &mut [Assignment])| {
            let mut moved = 0;
            for (row, assignment) in (task * TASK_ROWS..).zip(assignments) {
                centroids.cosines(self.rows.get(row), cosines);
                let before = assignment.cluster;
                assignment.cosine = cosines[before as usize];
                for (cluster, &cosine) in (0..).zip(&*cosines) {
                    if cosine > assignment.cosine {
                        *assignment = Assignment { cluster, cosine };
                    }
                }
                moved += usize::from(assignment.cluster != before);
            }
            Ok(moved)
        };
        Ok(self
            .job
            .map_with(tasks, || vec![0.0; self.k], assign)?
            .iter()
            .sum())
    }

    /// Gives each empty cluster the row that fits worst, of those that leave no other one empty.
    fn fill_empty(&self, assignments: &mut [Assignment]) {
        let mut sizes = vec![0_usize; self.k];
        assignments
            .iter()
            .for_each(|assignment| sizes[assignment.cluster as usize] += 1);
        let mut empty: Vec<_> = (0..self.k).rev().filter(|&at| sizes[at] == 0).collect();
        if empty.is_empty() {
            return;
        }
        let mut worst: Vec<_> = assignments.iter_mut().collect();
        worst.sort_by(|a, b| a.cosine.total_cmp(&b.cosine));
        for assignment in worst {
            if sizes[assignment.cluster as usize] > 1 {
                let Some(cluster) = empty.pop() else { return };
                sizes[assignment.cluster as usize] -= 1;
                assignment.cluster = cluster as u32;
            }
        }
    }
}
