//! A stored document's fields, for a person.

use std::io::{self, Write};

use lexmap::{Document, Value};

use super::{Safe, Style};

/// What goes before item `n` of a JSON list.
pub fn comma(n: usize) -> &'static str {
    if n == 0 { "" } else { "," }
}

/// Writes a line for each value, or an indented block where the value has several lines.
pub fn readable_fields(out: &mut impl Write, style: Style, document: &Document) -> io::Result<()> {
    for (name, value) in document.fields() {
        write!(out, "{}:", style.strong(Safe(name)))?;
        match (value, value.as_str().unwrap_or_default()) {
            (Value::Number(number), _) => writeln!(out, " {number}")?,
            (Value::Date(date), _) => writeln!(out, " {date}")?,
            (Value::Bool(truth), _) => writeln!(out, " {truth}")?,
            (Value::Bytes(bytes), _) => writeln!(out, " ({} bytes)", bytes.len())?,
            (_, text) if text.contains('\n') => {
                writeln!(out)?;
                for line in text.lines() {
                    writeln!(out, "  {}", Safe(&line.replace('\t', "    ")))?;
                }
            }
            (_, text) => writeln!(out, " {}", Safe(text))?,
        }
    }
    Ok(())
}
