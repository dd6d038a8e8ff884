//! One field: its kind, what has been seen of it, and how its cells become values.

use lexmap::{FieldKind, Value};

use super::number::{self, Decimal};
use crate::failure::Result;
use crate::input::{Cell, CellKind};

#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether new string fields are searchable.
    pub open: bool,
    /// Whether values that are only stored are worth keeping.
    pub store: bool,
    pub decimal: Option<Decimal>,
}

pub struct Field {
    pub name: String,
    /// None until the field's first value.
    pub kind: Option<FieldKind>,
    /// Whether the index had the field before this run.
    pub old: bool,
    /// Whether a flag of this run names it.
    pub flagged: bool,
    /// Whether a record of this run has it.
    pub seen: bool,
    /// The cells of a number field that said "N/A" or the like.
    pub missing: u64,
    /// Whether all its values so far were JSON numbers or Booleans.
    pub literal: bool,
    /// The strings that the default would have made searchable, had a number not come first.
    pub unsearched: u64,
}

impl Field {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: None,
            old: false,
            flagged: false,
            seen: false,
            missing: 0,
            literal: true,
            unsearched: 0,
        }
    }

    /// The value for a cell that is not empty. The first one fixes the field's kind.
    pub fn value(&mut self, cell: Cell, rules: Rules) -> Result<Option<Value>> {
        let is_string = cell.kind == CellKind::String;
        self.literal &= !is_string;
        let usual = if rules.open && is_string {
            FieldKind::Text
        } else {
            FieldKind::Stored
        };
        Ok(match *self.kind.get_or_insert(usual) {
            FieldKind::Text => Some(Value::Text(cell.value.into_owned())),
            FieldKind::Keyword => Some(Value::Keyword(cell.value.into_owned())),
            FieldKind::Number if cell.value.trim().is_empty() => None,
            FieldKind::Number if number::is_missing(&cell.value) => {
                self.missing += 1;
                None
            }
            FieldKind::Number => {
                let number = number::parse(&cell.value, rules.decimal.filter(|_| is_string));
                let refusal = || number::refusal(&self.name, &cell.value);
                Some(Value::Number(number.ok_or_else(refusal)?))
            }
            _ => {
                self.unsearched += u64::from(usual == FieldKind::Text);
                rules.store.then(|| Value::Stored(cell.value.into_owned()))
            }
        })
    }
}
