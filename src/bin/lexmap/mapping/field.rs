//! One field: its kind, what has been seen of it, and how its cells become values.

use lexmap::{FieldKind, Number, Value};

use crate::failure::{Failure, Result};
use crate::input::{Cell, CellKind};
use crate::output::quoted;

#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether new string fields are searchable.
    pub open: bool,
    /// Whether values that are only stored are worth keeping.
    pub store: bool,
    pub decimal_comma: bool,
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
            FieldKind::Number => {
                let number = number(&cell.value, rules.decimal_comma && is_string);
                Some(Value::Number(
                    number.ok_or_else(|| self.not_a_number(&cell.value))?,
                ))
            }
            _ => {
                self.unsearched += u64::from(usual == FieldKind::Text);
                rules.store.then(|| Value::Stored(cell.value.into_owned()))
            }
        })
    }

    fn not_a_number(&self, text: &str) -> Failure {
        Failure::input(format!(
            "the number field \"{}\" holds {}",
            self.name,
            quoted(text)
        ))
        .hint("write numbers as -1234.5, with no unit, or leave them empty")
        .hint("with --decimal-comma, write them as -1234,5 or -1.234,5")
    }
}

fn number(text: &str, decimal_comma: bool) -> Option<Number> {
    let text = text.trim().replace('\u{2212}', "-");
    if !decimal_comma {
        return text.parse().ok();
    }
    let (whole, fraction) = text.split_at(text.find(',').unwrap_or(text.len()));
    let groups: Vec<_> = whole
        .split(|c: char| c == '.' || c.is_whitespace())
        .collect();
    // Anything else, such as 12.5, was not written with a decimal comma.
    let in_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let plain = groups.concat() + &fraction.replace(',', ".");
    plain.parse().ok().filter(|_| in_thousands)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_one_convention_or_refused() {
        for (text, with_point, with_comma) in [
            (" \u{2212}12 ", Some(-12.0), Some(-12.0)),
            ("12.5", Some(12.5), None),
            ("12,5", None, Some(12.5)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1,234.5", None, None),
            ("$5", None, None),
        ] {
            let read = [false, true].map(|comma| number(text, comma).map(Number::as_f64));
            assert_eq!(read, [with_point, with_comma], "{text}");
        }
    }
}
