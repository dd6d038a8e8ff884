//! A stored document's fields, for a person.

use std::fmt::{self, Display};
use std::io::{self, Write};

use lexmap::{Document, Value};

use super::{Safe, Style};

/// A value on one line, escaped for a terminal.
pub struct Shown<'a>(pub &'a Value);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Number(number) => number.fmt(f),
            Value::Date(date) => date.fmt(f),
            Value::Bool(truth) => truth.fmt(f),
            Value::Vector(floats) => write!(f, "{floats:?}"),
            Value::Bytes(bytes) => write!(f, "({} bytes)", bytes.len()),
            value => Safe(value.as_str().unwrap_or_default()).fmt(f),
        }
    }
}

/// Writes a line for each value, or an indented block where the value has several lines.
pub fn readable_fields(out: &mut impl Write, style: Style, document: &Document) -> io::Result<()> {
    for (name, value) in document.fields() {
        write!(out, "{}:", style.strong(Safe(name)))?;
        let Some(text) = value.as_str().filter(|text| text.contains('\n')) else {
            writeln!(out, " {}", Shown(value))?;
            continue;
        };
        writeln!(out)?;
        for line in text.lines() {
            writeln!(out, "  {}", Safe(&line.replace('\t', "    ")))?;
        }
    }
    Ok(())
}
