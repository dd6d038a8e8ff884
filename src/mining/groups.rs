//! Groups of duplicates: the connected components of their pairs, by union-find.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use zerocopy::IntoBytes;

use super::Space;
use super::duplicates::check_threshold;
use crate::error::Result;
use crate::pool::lock;

/// Each row's parent. The root of a group is its first row.
struct Forest(Vec<u32>);

impl Forest {
    fn root(&mut self, mut row: u32) -> u32 {
        while self.0[row as usize] != row {
            let grandparent = self.0[self.0[row as usize] as usize];
            self.0[row as usize] = grandparent;
            row = grandparent;
        }
        row
    }

    fn unite(&mut self, rows: [u32; 2]) {
        let [a, b] = rows.map(|row| self.root(row));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

impl<'a> Space<'a> {
    pub fn duplicate_groups(&self, threshold: f32) -> Result<Vec<Vec<&'a str>>> {
        check_threshold(threshold)?;
        let columns = self.columns()?;
        let mut rows = self.unit_rows(&columns)?;
        // A copy joins the first row that it equals, and then has no part in the comparisons.
        let mut firsts = HashMap::new();
        let mut parents = Vec::from_iter(0..rows.len() as u32);
        for (row, parent) in parents.iter_mut().enumerate() {
            self.job.check_cancelled()?;
            if rows.get(row).iter().any(|entry| entry.weight != 0.0) {
                *parent = *firsts.entry(rows.get(row).as_bytes()).or_insert(*parent);
            }
        }
        drop(firsts);
        let copies = (0..parents.len()).filter(|&row| parents[row] as usize != row);
        copies.for_each(|row| rows.clear(row));

        let forest = Mutex::new(Forest(parents));
        self.join(&rows, &columns, threshold, |pairs| {
            let mut forest = lock(&forest);
            pairs.iter().for_each(|pair| forest.unite(pair.rows));
            Ok(())
        })?;
        let mut forest = lock(&forest);
        let order = self.order()?;
        let mut groups = HashMap::<u32, Vec<&str>>::new();
        for (row, &doc) in (0..).zip(order) {
            let root = forest.root(row);
            if root != row {
                let first = self.id(order[root as usize])?;
                let group = groups.entry(root).or_insert_with(|| vec![first]);
                group.push(self.id(doc)?);
            }
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_unstable_by_key(|group| (Reverse(group.len()), group[0]));
        Ok(groups)
    }
}
