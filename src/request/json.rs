//! JSON that is read a level at a time, so that numbers keep their spelling and no key is lost.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::value::MapDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::records::message::quoted;

/// The outermost level of a value.
pub(crate) enum Level<'a> {
    Null,
    String(String),
    /// A number or a Boolean, as it was written.
    Literal(&'a str),
    List(Vec<&'a RawValue>),
    Object(Members<'a>),
}

impl<'a> Level<'a> {
    pub fn of(json: &'a RawValue) -> Result<Self> {
        let text = json.get();
        let level = match text.as_bytes().first() {
            Some(b'n') => Ok(Self::Null),
            Some(b'"') => serde_json::from_str(text).map(Self::String),
            Some(b'[') => serde_json::from_str(text).map(Self::List),
            Some(b'{') => serde_json::from_str(text).map(Self::Object),
            _ => Ok(Self::Literal(text)),
        };
        level.map_err(|error| Error::invalid(reason(&error)))
    }

    /// The text of a string, a number or a Boolean.
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::String(text) => Some(text),
            Self::Literal(text) => Some(text.to_owned()),
            _ => None,
        }
    }
}

/// An object's members, in order. A repeated key is an error, since to keep only one condition of
/// two would show the documents that the other excludes.
pub(crate) struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Members<'a> {
    pub fn parse(object: &'a [u8]) -> Result<Self> {
        let object = object.strip_prefix("\u{feff}".as_bytes()).unwrap_or(object);
        serde_json::from_slice(object)
            .map_err(|error| Error::invalid(format!("bad request: {error}")))
    }

    /// Removes a member, and reads it as a `T`. A null counts as no member.
    pub fn take<T: Deserialize<'a>>(&mut self, key: &str) -> Result<Option<T>> {
        let Some(position) = self.0.iter().position(|(own, _)| own == key) else {
            return Ok(None);
        };
        let (_, value) = self.0.remove(position);
        serde_json::from_str(value.get()).map_err(|error| refusal(key, &error))
    }

    /// As [`take`](Self::take), for a member that must be there.
    pub fn require<T: Deserialize<'a>>(&mut self, key: &str) -> Result<T> {
        (self.take(key)?).ok_or_else(|| Error::invalid(format!("missing key `{key}`")))
    }

    /// Refuses a null under any of `keys`. To take it for no member would widen the request, and it is
    /// what an unset variable, or Go's empty list, is written as.
    pub fn refuse_null(&self, keys: &[&str]) -> Result<()> {
        let mut members = self.0.iter();
        match members.find(|(key, value)| keys.contains(&&**key) && value.get() == "null") {
            Some((key, _)) => Err(Error::invalid(format!(
                "`{key}` is null; give it a value, or leave it out"
            ))),
            None => Ok(()),
        }
    }

    /// The members that are left, as a `T`. An error names the key at fault.
    pub fn rest<T: de::DeserializeOwned>(self) -> Result<T> {
        let last_key = Cell::new("");
        let pairs = self.0.iter().map(|(key, value)| {
            last_key.set(key);
            (key.as_str(), *value)
        });
        let parsed = T::deserialize(MapDeserializer::new(pairs));
        parsed.map_err(|error: serde_json::Error| refusal(last_key.get(), &error))
    }

    /// Refuses any member that is left.
    pub fn end(self) -> Result<()> {
        match self.0.first() {
            Some((key, _)) => Err(Error::invalid(format!("unknown key `{key}`"))),
            None => Ok(()),
        }
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        let mut seen =
            HashSet::with_capacity_and_hasher(self.0.len(), foldhash::fast::RandomState::default());
        let repeated = self.0.iter().find(|(key, _)| !seen.insert(key));
        match repeated.map(|(key, _)| quoted(key)) {
            Some(key) => Err(de::Error::custom(format!("the key {key} is given twice"))),
            None => Ok(self),
        }
    }
}

/// For a `deserialize_with`: reads the value with `read`, unless it is a null.
pub(super) fn read_with<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    read: impl FnOnce(&RawValue) -> Result<T>,
) -> Result<Option<T>, D::Error> {
    let json = Option::<Box<RawValue>>::deserialize(deserializer)?;
    let value = json.map(|json| read(&json)).transpose();
    value.map_err(de::Error::custom)
}

/// A list of ids. A number is read as it was written, as it is in a record.
pub(crate) fn ids(json: &RawValue) -> Result<Vec<String>> {
    let refusal = || Error::invalid("`ids` must be a list of strings or numbers");
    let Level::List(items) = Level::of(json)? else {
        return Err(refusal());
    };
    let id = |item| match Level::of(item)? {
        Level::Literal("true" | "false") => Err(refusal()),
        level => level.into_text().ok_or_else(refusal),
    };
    items.into_iter().map(id).collect()
}

/// The message without its place, which counts from the start of a part and so would mislead.
pub(super) fn reason(error: &serde_json::Error) -> String {
    let mut reason = error.to_string();
    if error.line() > 0 {
        reason.truncate(reason.rfind(" at line ").unwrap_or(reason.len()));
    }
    reason
}

fn refusal(key: &str, error: &serde_json::Error) -> Error {
    let reason = reason(error);
    if reason.starts_with("unknown field") || reason.starts_with("missing field") {
        return Error::invalid(reason.replacen("field", "key", 1));
    }
    Error::invalid(format!("`{key}`: {reason}"))
}
