//! The training set.

use crate::mining::rows::Rows;

/// The rows that one model learns from.
pub(super) struct Examples<'a> {
    pub rows: &'a Rows,
    /// By row.
    pub classes: &'a [usize],
    /// Ascending, with some of every class.
    pub chosen: Vec<usize>,
    /// By column: whether any chosen row has it.
    pub seen: Vec<bool>,
}

impl<'a> Examples<'a> {
    pub fn new(rows: &'a Rows, classes: &'a [usize], columns: usize, left_out: &[usize]) -> Self {
        let chosen: Vec<_> = (0..rows.len())
            .filter(|row| left_out.binary_search(row).is_err())
            .collect();
        let mut seen = vec![false; columns];
        for entry in chosen.iter().flat_map(|&row| rows.get(row)) {
            seen[entry.column as usize] = true;
        }
        Self {
            rows,
            classes,
            chosen,
            seen,
        }
    }

    pub fn of_class(&self, class: usize) -> impl Iterator<Item = usize> {
        self.chosen
            .iter()
            .copied()
            .filter(move |&row| self.classes[row] == class)
    }
}
