//! Every pair of documents at or above a cosine, by prefix filtering with L2 bounds (the AllPairs of
//! Bayardo, Ma and Srikant, with the bounds of Anastasiu and Karypis's L2AP).
//!
//! Take the terms of a unit vector from the rarest to the commonest. Its *prefix* ends where the
//! length of what is left falls below the threshold. A pair at the threshold has its rarest shared
//! term in both prefixes, so only prefixes are indexed, and their lists are short.

use std::ops::Range;
use std::sync::Mutex;

use super::Space;
use super::columns::Columns;
use super::rows::{self, Rows};
use crate::error::{Error, ErrorKind, Result};
use crate::pool::lock;

/// Covers the rounding of the bounds, which are sums of `f32` products, good to about 10⁻⁷ each.
const ROUNDING_SLACK: f32 = 1.0 - 1e-5;
/// Rows differ widely in cost, so tasks are small enough for the threads to end together.
const TASK_ROWS: usize = 512;
/// Allowed however little memory the job has.
const MIN_PAIRS: usize = 1 << 20;

/// Two documents, and their cosine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duplicate<'a> {
    ids: [&'a str; 2],
    score: f32,
}

impl<'a> Duplicate<'a> {
    /// The two ids, in the order of their bytes.
    pub fn ids(&self) -> [&'a str; 2] {
        self.ids
    }

    /// The cosine.
    pub fn score(&self) -> f32 {
        self.score
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub rows: [u32; 2],
    score: f32,
}

/// A term of a prefix: `key` is its column, or in the index its row.
#[derive(Clone, Copy, Default)]
struct Posting {
    key: u32,
    weight: f32,
    /// The length of the vector after this term.
    after: f32,
}

/// What the shared terms of two prefixes have shown so far.
#[derive(Clone, Copy)]
struct Candidate {
    sum: f64,
    /// The lengths of the probing row and of this one after the last shared term.
    after: [f32; 2],
    /// The probing row for which the rest holds.
    of: u32,
}

struct Join<'a> {
    rows: &'a Rows,
    dfs: &'a [u32],
    threshold: f32,
    /// No pair whose bound is below this reaches the threshold.
    min_bound: f32,
}

/// The prefixes of a run of rows, by column and then by row.
struct Prefixes {
    rows: Range<usize>,
    starts: Vec<usize>,
    postings: Vec<Posting>,
    /// For each of the rows, its length after its prefix.
    tails: Vec<f32>,
}

struct Scratch {
    prefix: Vec<Posting>,
    /// By row of the prefixes.
    candidates: Vec<Candidate>,
    met: Vec<u32>,
    /// The probing row by column.
    dense: Vec<f32>,
}

impl<'a> Space<'a> {
    pub fn duplicates(
        &self,
        threshold: f32,
    ) -> Result<impl ExactSizeIterator<Item = Duplicate<'a>> + use<'a>> {
        check_threshold(threshold)?;
        let columns = self.columns()?;
        let max_pairs = (self.job.memory / size_of::<Pair>()).max(MIN_PAIRS);
        let pairs = Mutex::new(Vec::new());
        self.join(&self.unit_rows(&columns)?, &columns, threshold, |found| {
            let mut pairs = lock(&pairs);
            if pairs.len() + found.len() > max_pairs {
                return Err(too_many(max_pairs, threshold));
            }
            pairs.extend_from_slice(found);
            Ok(())
        })?;
        let mut pairs = std::mem::take(&mut *lock(&pairs));
        pairs.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.rows.cmp(&b.rows)));
        let ids = self.order()?.iter().map(|&doc| self.id(doc));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        Ok(pairs.into_iter().map(move |pair| Duplicate {
            ids: pair.rows.map(|row| ids[row as usize]),
            score: pair.score,
        }))
    }

    /// Calls `take` with the pairs of each row that has some, from any thread.
    pub(super) fn join(
        &self,
        rows: &Rows,
        columns: &Columns,
        threshold: f32,
        take: impl Fn(&[Pair]) -> Result<()> + Sync,
    ) -> Result<()> {
        let join = Join {
            rows,
            dfs: &columns.dfs,
            threshold,
            min_bound: threshold * ROUNDING_SLACK,
        };
        let mut prefix = Vec::new();
        let sizes: Vec<_> = (0..rows.len())
            .map(|row| join.prefix(row, &mut prefix).len())
            .collect();
        let runs = rows::runs(rows.len(), self.job.memory / size_of::<Posting>(), |row| {
            sizes[row]
        });
        let stage = self.job.stage(runs.iter().map(|run| run.end).sum());
        for run in runs {
            let prefixes = join.index(run.clone());
            let tasks = (0..run.end)
                .step_by(TASK_ROWS)
                .map(|row| row..run.end.min(row + TASK_ROWS));
            let scratch = || Scratch::new(run.len(), columns.dfs.len());
            self.job.map_with(tasks, scratch, |scratch, task| {
                let mut pairs = Vec::new();
                for row in task.clone() {
                    join.probe(row, &prefixes, scratch, &mut pairs);
                    if !pairs.is_empty() {
                        self.job.check_cancelled()?;
                        take(&pairs)?;
                        pairs.clear();
                    }
                }
                stage.advance(task.len())
            })?;
        }
        Ok(())
    }
}

pub(super) fn check_threshold(threshold: f32) -> Result<()> {
    if threshold > 0.0 && threshold <= 1.0 {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the threshold is a cosine above 0 and up to 1, not {threshold}"
    )))
}

fn too_many(max_pairs: usize, threshold: f32) -> Error {
    let message = format!(
        "over {max_pairs} pairs reach the threshold {threshold}; ask for groups in place of \
         pairs, or allow more memory"
    );
    Error::new(ErrorKind::LimitExceeded, message)
}

impl Scratch {
    fn new(rows: usize, columns: usize) -> Self {
        let unmet = Candidate {
            sum: 0.0,
            after: [0.0; 2],
            of: u32::MAX,
        };
        Self {
            prefix: Vec::new(),
            candidates: vec![unmet; rows],
            met: Vec::new(),
            dense: vec![0.0; columns],
        }
    }
}

impl Join<'_> {
    fn prefix<'p>(&self, row: usize, prefix: &'p mut Vec<Posting>) -> &'p [Posting] {
        prefix.clear();
        let entries = self
            .rows
            .get(row)
            .iter()
            .filter(|entry| entry.weight != 0.0);
        // A term's weights all have one sign, so their products are those of their sizes.
        prefix.extend(entries.map(|entry| Posting {
            key: entry.column,
            weight: entry.weight.abs(),
            after: 0.0,
        }));
        prefix.sort_unstable_by_key(|term| (self.dfs[term.key as usize], term.key));
        let mut squares = 0.0_f64;
        for term in prefix.iter_mut().rev() {
            term.after = squares.sqrt() as f32;
            squares += f64::from(term.weight) * f64::from(term.weight);
        }
        prefix.truncate(prefix.partition_point(|term| term.after >= self.min_bound) + 1);
        prefix
    }

    fn index(&self, rows: Range<usize>) -> Prefixes {
        let mut starts = vec![0; self.dfs.len() + 2];
        let mut prefix = Vec::new();
        let mut tails = Vec::with_capacity(rows.len());
        for row in rows.clone() {
            let prefix = self.prefix(row, &mut prefix);
            prefix
                .iter()
                .for_each(|term| starts[term.key as usize + 2] += 1);
            tails.push(prefix.last().map_or(0.0, |last| last.after));
        }
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut postings = vec![Posting::default(); starts[starts.len() - 1]];
        // Filling moves each start to the next list's, which is why they were counted one place up.
        for row in rows.clone() {
            for &term in self.prefix(row, &mut prefix) {
                let next = &mut starts[term.key as usize + 1];
                postings[*next] = Posting {
                    key: row as u32,
                    ..term
                };
                *next += 1;
            }
        }
        Prefixes {
            rows,
            starts,
            postings,
            tails,
        }
    }

    /// Appends the pairs of `row` with later rows of `prefixes`.
    fn probe(&self, row: usize, prefixes: &Prefixes, scratch: &mut Scratch, pairs: &mut Vec<Pair>) {
        let Scratch {
            prefix,
            candidates,
            met,
            dense,
        } = scratch;
        let prefix = self.prefix(row, prefix);
        let of = row as u32;
        let first = prefixes.rows.start;
        met.clear();
        for term in prefix {
            let column = term.key as usize;
            let list = &prefixes.postings[prefixes.starts[column]..prefixes.starts[column + 1]];
            for other in &list[list.partition_point(|other| other.key <= of)..] {
                let candidate = &mut candidates[other.key as usize - first];
                let product = term.weight * other.weight;
                let after = [term.after, other.after];
                if candidate.of == of {
                    candidate.sum += f64::from(product);
                    candidate.after = after;
                } else if product + after[0] * after[1] >= self.min_bound {
                    // A row that failed this test fails it at each later term too.
                    *candidate = Candidate {
                        sum: product.into(),
                        after,
                        of,
                    };
                    met.push(other.key);
                }
            }
        }
        // Any other shared term lies past the end of one prefix or the other.
        let tail = prefix.last().map_or(0.0, |last| last.after);
        met.retain(|&other| {
            let at = other as usize - first;
            let Candidate { sum, after, .. } = candidates[at];
            sum as f32 + (tail * after[1]).max(after[0] * prefixes.tails[at]) >= self.min_bound
        });
        if !met.is_empty() {
            self.verify(of, met, dense, pairs);
        }
    }

    fn verify(&self, row: u32, others: &[u32], dense: &mut [f32], pairs: &mut Vec<Pair>) {
        let entries = self.rows.get(row as usize);
        let mut own_squares = 0.0;
        for entry in entries {
            dense[entry.column as usize] = entry.weight;
            own_squares += f64::from(entry.weight) * f64::from(entry.weight);
        }
        for &other in others {
            let (mut dot, mut squares) = (0.0, 0.0);
            for entry in self.rows.get(other as usize) {
                let weight = f64::from(entry.weight);
                dot += weight * f64::from(dense[entry.column as usize]);
                squares += weight * weight;
            }
            // Dividing by the rounded weights' own lengths gives equal texts exactly 1.
            let score = (dot / (own_squares * squares).sqrt()) as f32;
            if score >= self.threshold {
                pairs.push(Pair {
                    rows: [row, other],
                    score,
                });
            }
        }
        entries
            .iter()
            .for_each(|entry| dense[entry.column as usize] = 0.0);
    }
}
