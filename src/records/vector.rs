//! Turns the list of numbers that a record has for a vector field into one value.

use super::record::{Cell, CellKind, Record};
use crate::codec::vector::Metric;
use crate::document::FieldKind;
use crate::document::shape::code;
use crate::error::{Error, Result};

/// The name and the kind for `FIELD` or `FIELD:METRIC`.
pub(super) fn parse_field(item: &str) -> Result<(&str, FieldKind)> {
    let Some((name, given)) = item.rsplit_once(':') else {
        return Ok((item, FieldKind::vector(Metric::Cosine).with_metric(None)));
    };
    let metric = Metric::ALL
        .into_iter()
        .find(|metric| metric.name() == given.trim());
    let unknown = || {
        Error::invalid(format!(
            "the metric of \"{name}\" must be cosine, dot or l2, not \"{given}\""
        ))
    };
    Ok((name, FieldKind::vector(metric.ok_or_else(unknown)?)))
}

impl Record<'_> {
    /// Gives the field `name`, for which the record's JSON has a `null`, a vector that need not pass
    /// through text.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the record has no such `null`.
    pub fn set_vector(&mut self, name: &str, vector: Vec<f32>) -> Result<()> {
        let is_place = |cell: &&mut Cell| {
            self.template.get(cell.slot as usize) == Some(&code::NULL)
                && cell.name(&self.names) == name
        };
        let Some(cell) = self.cells.iter_mut().find(is_place) else {
            return Err(Error::invalid(format!(
                "the record has no null for \"{name}\""
            )));
        };
        self.template[cell.slot as usize] = code::VALUE;
        cell.kind = CellKind::Vector(self.vectors.len() as u32);
        self.vectors.push(vector);
        Ok(())
    }

    /// Makes one cell, with one slot, of the values of each field that `is_vector`.
    pub(super) fn gather_vectors(&mut self, is_vector: impl Fn(&str) -> bool) -> Result<()> {
        let mut cells = std::mem::take(&mut self.cells).into_iter().peekable();
        let old = std::mem::take(&mut self.template);
        // How much of the old template the new one stands for, and how much shorter it is.
        let (mut copied, mut removed) = (0, 0);
        while let Some(mut cell) = cells.next() {
            let (name, slot) = (cell.name(&self.names), cell.slot as usize);
            cell.slot -= removed;
            let starts_list = slot > 0 && old.get(slot - 1) == Some(&code::LIST);
            let is_given = matches!(cell.kind, CellKind::Vector(_));
            if is_given || !starts_list && cell.kind == CellKind::Empty || !is_vector(name) {
                self.cells.push(cell);
                continue;
            }
            let refusal = || {
                Error::invalid(format!(
                    "the vector field \"{name}\" needs a list of finite numbers"
                ))
            };
            let vector = if starts_list {
                let mut vector = vec![float(&cell).ok_or_else(refusal)?];
                while old.get(slot + vector.len()) != Some(&code::END) {
                    let item = cells.next_if(|item| item.slot as usize == slot + vector.len());
                    vector.push(item.as_ref().and_then(float).ok_or_else(refusal)?);
                }
                self.template.extend_from_slice(&old[copied..slot - 1]);
                self.template.push(code::VALUE);
                (copied, cell.slot) = (slot + vector.len() + 1, cell.slot - 1);
                removed += vector.len() as u32 + 1;
                vector
            } else if cell.kind == CellKind::String {
                // A table's cell, or what a database exported, has the list as text.
                serde_json::from_str(&cell.value).map_err(|_| refusal())?
            } else {
                return Err(refusal());
            };
            cell.kind = CellKind::Vector(self.vectors.len() as u32);
            self.vectors.push(vector);
            self.cells.push(cell);
        }
        self.template.extend_from_slice(&old[copied..]);
        Ok(())
    }
}

fn float(cell: &Cell) -> Option<f32> {
    (cell.kind == CellKind::Literal).then(|| cell.value.parse().ok())?
}
