//! One JSON object as cells: nested names are joined by dots, and lists become repeated names.
//!
//! Values are taken as raw text, so no tree is built, numbers keep their digits, and a string
//! without escapes is not copied.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::record::{Cell, CellKind};
use super::text::{RECORD_BYTES, Unreadable};

const DEPTH: usize = 64;
const VALUES: usize = 10_000_000;

/// The cells of the object that `json` starts with, and its length in bytes.
pub fn flatten(json: &str) -> serde_json::Result<(Vec<Cell<'_>>, usize)> {
    let mut flat = Flat::default();
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_map(Level {
        flat: &mut flat,
        name: "",
        depth: 0,
    })?;
    let length = parser.into_iter::<de::IgnoredAny>().byte_offset();
    Ok((flat.cells, length))
}

/// A parser's message without its position, which counts from the record and not from the file.
pub fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let end = message.rfind(" at line ").unwrap_or(message.len());
    message[..end].to_owned()
}

#[derive(Default)]
struct Flat<'a> {
    cells: Vec<Cell<'a>>,
    /// A long name over a long list takes far more room flat than nested.
    bytes: usize,
}

impl<'a> Flat<'a> {
    fn add(&mut self, name: Cow<'a, str>, raw: &'a str, depth: usize) -> Result<(), String> {
        let (value, kind) = match raw.as_bytes()[0] {
            b'"' => (string(raw)?, CellKind::String),
            b'n' => ("".into(), CellKind::Empty),
            b'{' | b'[' => {
                if depth == DEPTH {
                    return Err(format!("it is nested over the limit of {DEPTH} levels"));
                }
                let before = self.cells.len();
                let level = Level {
                    flat: self,
                    name: &name,
                    depth,
                };
                let mut parser = serde_json::Deserializer::from_str(raw);
                parser.deserialize_any(level).map_err(|e| reason(&e))?;
                if self.cells.len() > before {
                    return Ok(());
                }
                ("".into(), CellKind::Empty)
            }
            _ => (raw.into(), CellKind::Literal),
        };
        self.bytes += name.len() + value.len();
        if self.bytes > RECORD_BYTES {
            return Err(Unreadable::TooLarge.to_string());
        }
        if self.cells.len() == VALUES {
            return Err(format!("it is over the limit of {VALUES} values"));
        }
        self.cells.push(Cell { name, value, kind });
        Ok(())
    }
}

fn string(raw: &str) -> Result<Cow<'_, str>, String> {
    if !raw.contains('\\') {
        return Ok(raw[1..raw.len() - 1].into());
    }
    // Every other fault was found when the raw value was cut out.
    let unescaped = serde_json::from_str::<String>(raw).map(Cow::from);
    unescaped.map_err(|_| "a string has half of a \\u surrogate pair".to_owned())
}

/// The object or list that is the value of `name`.
struct Level<'f, 'a> {
    flat: &'f mut Flat<'a>,
    name: &'f str,
    depth: usize,
}

impl<'a> Visitor<'a> for Level<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let key = string(key.get()).map_err(de::Error::custom)?;
            let name = match self.depth {
                0 if key.is_empty() => "column".into(),
                0 => key,
                _ => format!("{}.{key}", self.name).into(),
            };
            let added = self.flat.add(name, value.get(), self.depth + 1);
            added.map_err(de::Error::custom)?;
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<(), S::Error> {
        while let Some(item) = list.next_element::<&RawValue>()? {
            let name = self.name.to_owned().into();
            let added = self.flat.add(name, item.get(), self.depth + 1);
            added.map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
