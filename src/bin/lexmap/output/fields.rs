//! A stored document's fields, as JSON and for a person.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use lexmap::{Document, Value};

use super::{Json, Safe, Style};

/// Each name once, in order of first use, with all its values.
fn grouped(document: &Document) -> Vec<(&str, Vec<&Value>)> {
    let mut places = HashMap::new();
    let mut groups = Vec::new();
    for (name, value) in document.fields() {
        let place = *places.entry(name).or_insert_with(|| {
            groups.push((name, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(value);
    }
    groups
}

fn is_literal(text: &str) -> bool {
    let numeric = text.bytes().all(|b| b"0123456789+-.eE".contains(&b));
    matches!(text, "true" | "false")
        || numeric && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn json_value(out: &mut impl Write, value: &Value, literal: bool) -> io::Result<()> {
    match value {
        Value::Number(number) => write!(out, "{number}"),
        Value::Bytes(bytes) => write!(out, "{{\"bytes\":{bytes:?}}}"),
        _ => match value.as_str() {
            Some(text) if literal && is_literal(text) => write!(out, "{text}"),
            Some(text) => write!(out, "{}", Json(text)),
            None => write!(out, "null"),
        },
    }
}

/// Writes the members of a JSON object, without its braces. A repeated field becomes a list.
/// `literals` names the fields whose strings were JSON numbers or Booleans in the input.
pub fn json_fields(
    out: &mut impl Write,
    document: &Document,
    literals: &BTreeSet<String>,
) -> io::Result<()> {
    for (n, (name, values)) in grouped(document).into_iter().enumerate() {
        let (open, close) = if values.len() > 1 {
            ("[", "]")
        } else {
            ("", "")
        };
        write!(out, "{}{}:{open}", comma(n), Json(name))?;
        for (n, value) in values.into_iter().enumerate() {
            write!(out, "{}", comma(n))?;
            json_value(out, value, literals.contains(name))?;
        }
        write!(out, "{close}")?;
    }
    Ok(())
}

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
