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

const MAX_ROUNDS: usize = 100;
/// A run ends once no more than one document in this many moves.
const SETTLED: usize = 1000;
/// A start can be unlucky, so small jobs take the best of several: as many as fit this number of
/// entries times clusters.
const WORK_FOR_RUNS: usize = 50_000_000;
const MAX_RUNS: usize = 10;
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
struct Place {
    cluster: u32,
    cosine: f32,
}

struct Means<'a> {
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
        let (rows, width) = (self.unit_rows(&columns)?, columns.terms.len());
        let means = Means {
            job: self.job,
            rows: &rows,
            columns: width,
            k,
        };
        let places = means.best_run(seed)?;
        let mut members = means.members(&places);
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
            let cosine = |row: &u32| places[*row as usize].cosine;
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

impl Means<'_> {
    fn best_run(&self, seed: u64) -> Result<Vec<Place>> {
        let work = self.rows.entries().len().saturating_mul(self.k).max(1);
        let runs = (WORK_FOR_RUNS / work).clamp(1, MAX_RUNS);
        let stage = self.job.stage(runs * (self.k + MAX_ROUNDS));
        let (mut random, mut best) = (Random(seed), (f64::NEG_INFINITY, Vec::new()));
        for _ in 0..runs {
            let places = self.run(&mut random, &stage)?;
            let fit: f64 = places.iter().map(|place| f64::from(place.cosine)).sum();
            if fit > best.0 {
                best = (fit, places);
            }
        }
        Ok(best.1)
    }

    fn run(&self, random: &mut Random, stage: &Stage) -> Result<Vec<Place>> {
        let mut places = self.start(random, stage)?;
        self.fill_empty(&mut places);
        for round in 0..MAX_ROUNDS {
            let centroids =
                Centroids::of(self.job, self.rows, self.columns, self.members(&places))?;
            let moved = self.assign(&centroids, &mut places)?;
            self.fill_empty(&mut places);
            if moved <= places.len() / SETTLED {
                stage.advance(MAX_ROUNDS - round)?;
                break;
            }
            stage.advance(1)?;
        }
        Ok(places)
    }

    /// The rows of each cluster, ascending.
    fn members(&self, places: &[Place]) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.k];
        for (row, place) in (0..).zip(places) {
            members[place.cluster as usize].push(row);
        }
        members
    }

    /// Says how many rows moved. A row stays where no other centroid is nearer.
    fn assign(&self, centroids: &Centroids, places: &mut [Place]) -> Result<usize> {
        let tasks = places.chunks_mut(TASK_ROWS).enumerate();
        let assign = |cosines: &mut Vec<f32>, (task, places): (usize, &mut [Place])| {
            let mut moved = 0;
            for (row, place) in (task * TASK_ROWS..).zip(places) {
                centroids.cosines(self.rows.get(row), cosines);
                let before = place.cluster;
                place.cosine = cosines[before as usize];
                for (cluster, &cosine) in (0..).zip(&*cosines) {
                    if cosine > place.cosine {
                        *place = Place { cluster, cosine };
                    }
                }
                moved += usize::from(place.cluster != before);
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
    fn fill_empty(&self, places: &mut [Place]) {
        let mut sizes = vec![0_usize; self.k];
        places
            .iter()
            .for_each(|place| sizes[place.cluster as usize] += 1);
        let mut empty: Vec<_> = (0..self.k).rev().filter(|&at| sizes[at] == 0).collect();
        if empty.is_empty() {
            return;
        }
        let mut worst: Vec<_> = places.iter_mut().collect();
        worst.sort_by(|a, b| a.cosine.total_cmp(&b.cosine));
        for place in worst {
            if sizes[place.cluster as usize] > 1 {
                let Some(cluster) = empty.pop() else { return };
                sizes[place.cluster as usize] -= 1;
                place.cluster = cluster as u32;
            }
        }
    }
}
