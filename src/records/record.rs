//! One record of any format, as a flat list of named values.

use std::borrow::Cow;
use std::ops::Range;

use super::flatten;
use super::message::some_of;
use crate::document::shape::same_name;
use crate::error::{Error, Result};
use crate::limits;

/// The names that give a record its id when the mapping does not, best first.
pub(super) const ID_NAMES: [&str; 3] = ["id", "_id", "_id.$oid"];

/// A JSON object or a table's row, as a flat list of named values, for a [`Mapper`](super::Mapper).
///
/// Nested keys are joined by dots, and each item of a list repeats the list's name. Numbers keep
/// their digits, and strings are borrowed from the input where they can be.
///
/// ```
/// let record = lexmap::Record::from_json(r#"{"id": 7, "by": {"names": ["Ann", "Bo"]}}"#)?;
/// let values = Vec::from_iter(record.values());
/// assert_eq!(values, [("id", "7"), ("by.names", "Ann"), ("by.names", "Bo")]);
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Record<'a> {
    /// An id that is none of its values.
    pub(super) id: Option<String>,
    /// The cells' names, end to end. The items of a list share one.
    pub(super) names: String,
    pub(super) cells: Vec<Cell<'a>>,
    /// The encoded shape of a JSON record, with a plain slot for each value. Empty for a row.
    pub(super) template: Vec<u8>,
    /// Whether it has a null, an object or a list that its values alone would not give back.
    pub(super) has_structure: bool,
    pub(super) vectors: Vec<Vec<f32>>,
}

/// Offsets fit 32 bits, since a record is within the limit on a document.
#[derive(Debug)]
pub(super) struct Cell<'a> {
    pub name: Range<u32>,
    pub value: Cow<'a, str>,
    pub kind: CellKind,
    /// The offset of its slot in the template.
    pub slot: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CellKind {
    String,
    /// A JSON number or Boolean, exactly as it was written.
    Literal,
    /// A JSON list of bytes, from an object such as `{"bytes": [1, 2]}`.
    Bytes,
    /// This one of the record's vectors.
    Vector(u32),
    /// A null, an empty list or an empty table cell: the field exists, but has no value here.
    Empty,
}

impl Cell<'_> {
    pub fn name<'n>(&self, names: &'n str) -> &'n str {
        let range = self.name.start as usize..self.name.end as usize;
        names.get(range).unwrap_or_default()
    }
}

impl<'a> Record<'a> {
    /// Reads one JSON object, in time linear in its length for a given depth.
    ///
    /// # Errors
    /// [`Syntax`](crate::ErrorKind::Syntax), with the offset of the fault;
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) past 256 MiB, 64 levels or ten million
    /// values.
    pub fn from_json(json: &'a str) -> Result<Self> {
        match Self::from_json_prefix(json)? {
            Some((record, length)) if json[length..].trim().is_empty() => Ok(record),
            Some((_, length)) => Err(Error::syntax(length, "text follows the JSON record")),
            None => Err(Error::syntax(json.len(), "the JSON record is unfinished")),
        }
    }

    /// Reads the object that `json` starts with, and gives its length in bytes too. Gives `None` if
    /// the text ends inside it, so that the reader of a stream can fetch more and try again.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json).
    pub fn from_json_prefix(json: &'a str) -> Result<Option<(Self, usize)>> {
        flatten::flatten(json)
    }

    /// A table's row, from each column's name and cell. An empty cell is no value.
    pub fn from_row(cells: impl IntoIterator<Item = (&'a str, Cow<'a, str>)>) -> Self {
        let mut record = Self::default();
        for (name, value) in cells {
            let kind = if value.is_empty() {
                CellKind::Empty
            } else {
                CellKind::String
            };
            record.push(name, value, kind);
        }
        record
    }

    /// A plain text, as the one field `text`, with an id of the caller's choice.
    pub fn from_text(id: impl Into<String>, text: impl Into<Cow<'a, str>>) -> Self {
        let mut record = Self {
            id: Some(id.into()),
            ..Self::default()
        };
        record.push("text", text.into(), CellKind::String);
        record
    }

    /// Replaces each of its strings, in order, by the next of `strings`. Another language's binding
    /// can then leave them all empty in the JSON, and need not escape its text.
    ///
    /// ```
    /// let mut record = lexmap::Record::from_json(r#"{"id": 7, "by": {"names": ["", ""]}}"#)?;
    /// record.replace_strings(["Ann", "\"Bo\""])?;
    /// assert!(record.strings().eq([("by.names", "Ann"), ("by.names", "\"Bo\"")]));
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if there are too few;
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) past 256 MiB.
    pub fn replace_strings(&mut self, strings: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let (mut strings, mut bytes) = (strings.into_iter(), 0);
        for cell in &mut self.cells {
            if cell.kind == CellKind::String {
                let too_few = || Error::invalid("the record has more strings than were given");
                cell.value = strings.next().ok_or_else(too_few)?.into();
            }
            bytes += cell.name.len() + cell.value.len();
            limits::check(bytes, limits::DOCUMENT_BYTES, "bytes in a record")?;
        }
        Ok(())
    }

    /// The same, without the id that [`from_text`](Self::from_text) gave it.
    pub(crate) fn unnamed(self) -> Self {
        Self { id: None, ..self }
    }

    pub(super) fn push(&mut self, name: &str, value: Cow<'a, str>, kind: CellKind) {
        if !self.names.ends_with(name) {
            self.names.push_str(name);
        }
        let end = self.names.len();
        self.cells.push(Cell {
            name: (end - name.len()) as u32..end as u32,
            value,
            kind,
            slot: self.template.len() as u32,
        });
    }

    /// The name of each value, and of each null, empty list and empty cell, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.name(&self.names))
    }

    /// Each value's name and text, in order.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values_where(|kind| kind != CellKind::Empty)
    }

    /// As [`values`](Self::values), without JSON's numbers and Booleans.
    pub fn strings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values_where(|kind| kind == CellKind::String)
    }

    fn values_where(&self, wanted: fn(CellKind) -> bool) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.cells.iter().filter(move |cell| wanted(cell.kind));
        cells.map(|cell| (cell.name(&self.names), &*cell.value))
    }

    /// The first of `names` that the record has, as the record spells it. An exact spelling beats
    /// one in another letter case.
    pub fn find(&self, names: &[&str]) -> Option<&str> {
        Some(self.cells[self.position(names)?].name(&self.names))
    }

    /// The name and value of the id: that of `field` if one is given, and else that of `id` or
    /// `_id`, if the record has one.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the record lacks `field`, or the id is
    /// empty or is one of several values.
    pub fn id(&self, field: Option<&str>) -> Result<Option<(&str, &str)>> {
        let cell = self.id_position(field)?.map(|at| &self.cells[at]);
        Ok(cell.map(|cell| (cell.name(&self.names), &*cell.value)))
    }

    pub(super) fn id_position(&self, field: Option<&str>) -> Result<Option<usize>> {
        let position = match field {
            None => self.position(&ID_NAMES),
            Some(field) => Some(self.position(&[field]).ok_or_else(|| self.lacks(field))?),
        };
        let Some(position) = position else {
            return Ok(None);
        };
        let cell = &self.cells[position];
        let name = cell.name(&self.names);
        let fault = if cell.value.is_empty() {
            "is empty"
        } else if self.names().skip(position + 1).any(|other| other == name) {
            "has several values"
        } else {
            return Ok(Some(position));
        };
        Err(Error::invalid(format!("the id field \"{name}\" {fault}")))
    }

    fn position(&self, names: &[&str]) -> Option<usize> {
        let by = |same: fn(&str, &str) -> bool| {
            let position = |name| self.names().position(|own| same(own, name));
            names.iter().copied().find_map(position)
        };
        by(|a, b| a == b).or_else(|| by(same_name))
    }

    pub(super) fn lacks(&self, id_field: &str) -> Error {
        let mut names = Vec::from_iter(self.names());
        names.dedup();
        let names = some_of(names);
        Error::invalid(format!(
            "the record lacks the id field \"{id_field}\"; it has {names}"
        ))
    }
}
