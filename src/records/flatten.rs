//! One JSON object as cells and a template of its shape.
//!
//! Values are taken as raw text, so no tree is built, numbers keep their digits, and a string
//! without escapes is not copied.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::record::{CellKind, Record};
use crate::codec::{ascii, varint};
use crate::document::shape::{self, code};
use crate::error::{Error, Result};
use crate::limits;

/// A record with more values is only counted at first. One that is past a limit or unfinished then
/// takes a few megabytes, and any other is read again into exactly the room that it needs.
const MAX_UNCOUNTED_VALUES: usize = 1 << 16;

/// The object that `json` starts with and its length in bytes, or `None` if it is unfinished.
pub(super) fn flatten(json: &str) -> Result<Option<(Record<'_>, usize)>> {
    let mut flat = Flat::new(MAX_UNCOUNTED_VALUES, 4);
    let Some(length) = flat.read(json)? else {
        return Ok(None);
    };
    if flat.values > flat.room {
        flat = Flat::new(usize::MAX, flat.values);
        flat.read(json)?;
    }
    Ok(Some((flat.record, length)))
}

struct Flat<'a> {
    record: Record<'a>,
    /// The values to keep. Later ones are only counted.
    room: usize,
    values: usize,
    /// A long name over a long list takes far more room flat than nested.
    bytes: usize,
    /// Why the parser was stopped, which its own error type cannot carry.
    refusal: Option<Error>,
}

impl<'a> Flat<'a> {
    fn new(room: usize, capacity: usize) -> Self {
        let record = Record {
            // Enough for most records, which then allocate each once.
            names: String::with_capacity(48),
            template: Vec::with_capacity(64),
            cells: Vec::with_capacity(capacity),
            ..Record::default()
        };
        Self {
            record,
            room,
            values: 0,
            bytes: 0,
            refusal: None,
        }
    }

    fn read(&mut self, json: &'a str) -> Result<Option<usize>> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let top = Level {
            flat: self,
            name: None,
            depth: 1,
        };
        match parser.deserialize_map(top) {
            Ok(()) => Ok(Some(parser.into_iter::<de::IgnoredAny>().byte_offset())),
            Err(error) => match self.refusal.take() {
                Some(refusal) => Err(refusal),
                None if is_unfinished(json, &error) => Ok(None),
                None => Err(syntax_error(json, &error)),
            },
        }
    }

    /// `depth` counts the objects and lists around the value.
    fn add(&mut self, name: &str, raw: &'a str, depth: usize) -> Result<()> {
        match raw.as_bytes().first() {
            Some(b'"') => self.push(name, string(raw)?, CellKind::String, &[code::VALUE]),
            Some(b'n') => {
                self.record.has_structure = true;
                self.push(name, "".into(), CellKind::Empty, &[code::NULL])
            }
            Some(b'{') => match byte_list(raw) {
                Some(list) => self.push(name, list.into(), CellKind::Bytes, &[code::VALUE]),
                None => self.add_nested(code::OBJECT, name, raw, depth + 1),
            },
            Some(b'[') => self.add_nested(code::LIST, name, raw, depth + 1),
            _ => self.push(name, raw.into(), CellKind::Literal, &[code::VALUE]),
        }
    }

    fn add_nested(&mut self, opening: u8, name: &str, raw: &'a str, depth: usize) -> Result<()> {
        limits::check(depth, shape::MAX_DEPTH, "levels of nesting in a record")?;
        let before = self.values;
        self.extend_template(&[opening]);
        let level = Level {
            flat: self,
            name: Some(name),
            depth,
        };
        let parsed = serde_json::Deserializer::from_str(raw).deserialize_any(level);
        parsed
            .map_err(|error| (self.refusal.take()).unwrap_or_else(|| syntax_error(raw, &error)))?;
        let is_plain_list = opening == code::LIST && depth == 2 && self.values > before + 1;
        self.record.has_structure |= !is_plain_list;
        if self.values == before {
            self.push(name, "".into(), CellKind::Empty, &[])?;
        }
        Ok(())
    }

    fn push(&mut self, name: &str, value: Cow<'a, str>, kind: CellKind, node: &[u8]) -> Result<()> {
        self.values += 1;
        self.bytes += name.len() + value.len();
        limits::check(self.values, limits::RECORD_VALUES, "values in a record")?;
        limits::check(self.bytes, limits::DOCUMENT_BYTES, "bytes in a record")?;
        if self.values <= self.room {
            self.record.push(name, value, kind);
        }
        self.extend_template(node);
        Ok(())
    }

    fn extend_template(&mut self, bytes: &[u8]) {
        if self.values <= self.room {
            self.record.template.extend_from_slice(bytes);
        }
    }

    fn add_member(
        &mut self,
        parent: Option<&str>,
        key: &'a str,
        raw: &'a str,
        depth: usize,
    ) -> Result<()> {
        let key = string(key)?;
        if self.values <= self.room {
            self.record.template.push(code::MEMBER);
            varint::put_bytes(&mut self.record.template, key.as_bytes());
        }
        if parent.is_none() && !key.is_empty() {
            return self.add(&key, raw, depth);
        }
        self.record.has_structure = true;
        self.add(&shape::path(parent, &key), raw, depth)
    }

    fn stop<E: de::Error>(&mut self, refusal: Error) -> E {
        self.refusal = Some(refusal);
        E::custom("refused")
    }
}

fn string(raw: &str) -> Result<Cow<'_, str>> {
    if !ascii::contains(raw, b'\\') {
        return Ok(raw[1..raw.len() - 1].into());
    }
    // Every other fault was found when the raw value was cut out.
    let unescaped = serde_json::from_str::<String>(raw).map(Cow::from);
    unescaped.map_err(|_| Error::invalid("a string has half of a \\u surrogate pair"))
}

/// The list of an object that is exactly `{"bytes": [0 to 255, …]}`, as bytes are written in JSON.
fn byte_list(raw: &str) -> Option<&str> {
    let member = raw.strip_prefix('{')?.strip_suffix('}')?.trim_start();
    let value = member.strip_prefix("\"bytes\"")?.trim_start();
    let list = value.strip_prefix(':')?.trim();
    serde_json::from_str::<Vec<u8>>(list).ok().map(|_| list)
}

/// Text that ends inside a number gives a syntax error, and not an early end.
fn is_unfinished(json: &str, error: &serde_json::Error) -> bool {
    let is_in_number = error.is_syntax()
        && json.ends_with(['-', '+', '.', 'e', 'E'])
        && offset(json, error) + 1 >= json.len();
    error.is_eof() || is_in_number
}

fn offset(json: &str, error: &serde_json::Error) -> usize {
    let lines = json.split_inclusive('\n');
    let before: usize = lines
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    json.floor_char_boundary(before + error.column().saturating_sub(1))
}

/// The parser's line and column count from the record, so they give way to an offset.
fn syntax_error(json: &str, error: &serde_json::Error) -> Error {
    let offset = offset(json, error);
    let mut non_finite = ["NaN", "Infinity"].into_iter();
    if let Some(word) = non_finite.find(|word| json[offset..].starts_with(word)) {
        let message = format!("{word} is not a JSON value; write null for a missing number");
        return Error::syntax(offset, message);
    }
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    Error::syntax(offset, message)
}

/// The object or list that is the value of `name`, or the record itself.
struct Level<'f, 'a> {
    flat: &'f mut Flat<'a>,
    name: Option<&'f str>,
    depth: usize,
}

impl<'a> Visitor<'a> for Level<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a record, which is a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let added = (self.flat).add_member(self.name, key.get(), value.get(), self.depth);
            added.map_err(|refusal| self.flat.stop(refusal))?;
        }
        self.flat.extend_template(&[code::END]);
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<(), S::Error> {
        let name = self.name.unwrap_or_default();
        while let Some(item) = list.next_element::<&RawValue>()? {
            let added = self.flat.add(name, item.get(), self.depth);
            added.map_err(|refusal| self.flat.stop(refusal))?;
        }
        self.flat.extend_template(&[code::END]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_counted_before_it_is_held_and_then_has_no_room_to_spare() {
        let values = MAX_UNCOUNTED_VALUES + 1000;
        let json = format!("{{\"tags\":[{}1]}}", "1,".repeat(values - 1));
        let mut counted = Flat::new(MAX_UNCOUNTED_VALUES, 4);
        counted.read(&json).unwrap();
        assert_eq!(counted.values, values);
        assert_eq!(counted.record.cells.len(), MAX_UNCOUNTED_VALUES);
        let record = Record::from_json(&json).unwrap();
        assert_eq!(record.cells.len(), values);
        assert_eq!(record.cells.capacity(), values);
        assert_eq!(record.names, "tags");
    }
}
