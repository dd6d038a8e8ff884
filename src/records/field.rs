//! One field: its kind, what has been seen of it, and how its cells become values.

use super::mapping::Mapping;
use super::record::{Cell, CellKind};
use super::reshape::{self, Reshaper};
use super::{date, number};
use crate::document::shape::Node;
use crate::document::{FieldKind, Value};
use crate::error::{Error, Result};

#[derive(Debug)]
pub(super) struct Rules {
    pub mapping: Mapping,
    /// Whether new string fields are searched.
    pub searches_new_strings: bool,
    /// Whether values that are only stored are worth keeping.
    pub stores: bool,
}

#[derive(Debug)]
pub(super) struct Field {
    pub name: String,
    /// None until the field's first value.
    pub kind: Option<FieldKind>,
    /// Whether the index had the field before this mapper.
    pub is_old: bool,
    /// The kind that the mapping gives it.
    pub mapped: Option<FieldKind>,
    /// Whether a record has had it.
    pub is_seen: bool,
    /// The cells of a number or date field that said "N/A" or the like.
    pub missing: u64,
    /// Whether all its values so far were JSON numbers or Booleans.
    pub is_literal: bool,
    /// The strings that the default would have searched, had the index not had the field as stored.
    pub unsearched: u64,
}

impl Field {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: None,
            is_old: false,
            mapped: None,
            is_seen: false,
            missing: 0,
            is_literal: true,
            unsearched: 0,
        }
    }

    /// Whether output gives its strings without quotes, where they are numbers or Booleans.
    pub fn prints_literals(&self) -> bool {
        self.is_literal && self.kind == Some(FieldKind::Stored)
    }

    /// The value for a cell that is not empty. The first one fixes the field's kind.
    pub fn value(
        &mut self,
        cell: Cell,
        rules: &Rules,
        shape: &mut Reshaper,
    ) -> Result<Option<Value>> {
        let is_string = cell.kind == CellKind::String;
        let usual = if rules.searches_new_strings && is_string {
            FieldKind::Text
        } else {
            FieldKind::Stored
        };
        // A first value such as the title 1984 must not keep later strings from being searched.
        if self.prints_literals() && usual == FieldKind::Text {
            self.kind = Some(usual);
        }
        let kind = *self.kind.get_or_insert(usual);
        self.is_literal &= !is_string;
        if kind.is_numeric() {
            let value = self.numeric(kind, &cell, rules)?;
            if shape.is_active()
                && let Some(node) = reshape::respelling(&cell, value.as_ref())
            {
                shape.replace(cell.slot, &node);
            }
            return Ok(value);
        }
        if cell.kind == CellKind::Literal {
            shape.replace(cell.slot, &Node::Unquoted);
        }
        if kind == FieldKind::Stored {
            self.unsearched += u64::from(usual == FieldKind::Text);
        }
        Ok(Some(match kind {
            FieldKind::Stored if !rules.stores => return Ok(None),
            FieldKind::Stored if cell.kind == CellKind::Bytes => Value::Bytes(bytes(&cell)?),
            FieldKind::Text => Value::Text(cell.value.into_owned()),
            FieldKind::Keyword => Value::Keyword(cell.value.into_owned()),
            FieldKind::TextKeyword => Value::TextKeyword(cell.value.into_owned()),
            FieldKind::UnstoredText => Value::UnstoredText(cell.value.into_owned()),
            _ => Value::Stored(cell.value.into_owned()),
        }))
    }

    fn numeric(&mut self, kind: FieldKind, cell: &Cell, rules: &Rules) -> Result<Option<Value>> {
        let text = &*cell.value;
        let format = rules.mapping.date_format.as_deref();
        let value = if kind == FieldKind::Date {
            date::parse(
                text,
                format,
                rules
                    .mapping
                    .time_zone
                    .as_ref()
                    .unwrap_or(&crate::document::TimeZone::UTC),
            )
            .map(Value::Date)
        } else {
            let is_string = cell.kind == CellKind::String;
            number::parse(text, rules.mapping.decimal.filter(|_| is_string)).map(Value::Number)
        };
        if value.is_some() || text.trim().is_empty() {
            return Ok(value);
        }
        if number::is_missing(text) {
            self.missing += 1;
            return Ok(None);
        }
        Err(match kind {
            FieldKind::Date => date::refusal(&self.name, text, format, rules.mapping.spelling),
            _ => number::refusal(&self.name, text, rules.mapping.spelling),
        })
    }
}

pub(super) fn bytes(cell: &Cell) -> Result<Vec<u8>> {
    serde_json::from_str(&cell.value).map_err(|error| Error::invalid(error.to_string()))
}

/// The values in a cell that has several.
pub(super) fn items(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let items = text.split(separator).map(str::trim);
    items.filter(|item| !item.is_empty())
}
