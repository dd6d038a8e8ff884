//! One record of any format, as a flat list of named values.

use std::borrow::Cow;

use crate::failure::{Failure, Result};

/// The names that give a record its id when `--id` does not, best first.
pub const ID_NAMES: [&str; 3] = ["id", "_id", "_id.$oid"];

#[derive(Debug, PartialEq)]
pub struct Record<'a> {
    /// In the input's order. A name repeats for each item of a list.
    pub cells: Vec<Cell<'a>>,
    /// The record's number in its file, from 1. A whole text file has none.
    pub row: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub struct Cell<'a> {
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
    pub kind: CellKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellKind {
    String,
    /// A JSON number or Boolean, exactly as it was written.
    Literal,
    /// A null, an empty list or an empty table cell: the field exists, but has no value here.
    Empty,
}

/// Whether two field names differ at most in letter case and surrounding space.
pub fn same_name(a: &str, b: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        name.trim().chars().flat_map(char::to_lowercase)
    }
    folded(a).eq(folded(b))
}

impl Record<'_> {
    /// The place of the first of `names` that the record has. An exact spelling beats a loose one.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let by = |same: fn(&str, &str) -> bool| {
            let place = |name| self.cells.iter().position(|cell| same(&cell.name, name));
            names.iter().copied().find_map(place)
        };
        by(|a, b| a == b).or_else(|| by(same_name))
    }

    /// The value at `place` as an id, which must be neither empty nor one of several.
    pub fn id(&self, place: usize) -> Result<&str> {
        let Cell { name, value, .. } = &self.cells[place];
        let fault = if value.is_empty() {
            "is empty"
        } else if self.cells[place + 1..].iter().any(|c| c.name == *name) {
            "has several values"
        } else {
            return Ok(value);
        };
        Err(Failure::input(format!("the id field \"{name}\" {fault}")))
    }

    /// The names of the fields, for a message.
    pub fn names(&self) -> String {
        let mut names: Vec<_> = self.cells.iter().map(|cell| &cell.name).collect();
        names.dedup();
        crate::output::some_of(names)
    }
}
