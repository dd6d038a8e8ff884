//! A request's members, left as raw JSON until its `op` says what they are.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer;
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

pub(super) type Members<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn parse(request: &[u8]) -> Result<Members<'_>> {
    let request = request
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(request);
    let mut parser = serde_json::Deserializer::from_slice(request);
    let members = parser.deserialize_map(UniqueMembers);
    let members = members.and_then(|members| parser.end().map(|()| members));
    members.map_err(|error| Error::invalid(format!("bad request: {error}")))
}

/// Refuses a repeated key. To keep only one `filter` of two would show documents that it excludes.
struct UniqueMembers;

impl<'a> Visitor<'a> for UniqueMembers {
    type Value = Members<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Members<'a>, M::Error> {
        let mut members = Members::new();
        while let Some((key, value)) = map.next_entry::<String, _>()? {
            if members.insert(key.clone(), value).is_some() {
                return Err(de::Error::custom(format!("`{key}` is given twice")));
            }
        }
        Ok(members)
    }
}

pub(super) fn take<T: DeserializeOwned>(members: &mut Members, key: &str) -> Result<Option<T>> {
    let value = members
        .remove(key)
        .map(|value| serde_json::from_str(value.get()));
    value.transpose().map_err(|error| refusal(key, &error))
}

/// The members that are left, as a `T`. An error names the key at fault.
pub(super) fn rest<T: DeserializeOwned>(members: Members) -> Result<T> {
    let last_key = Cell::new("");
    let pairs = members.iter().map(|(key, &value)| {
        last_key.set(key);
        (key.as_str(), value)
    });
    let parsed = T::deserialize(MapDeserializer::new(pairs));
    parsed.map_err(|error: serde_json::Error| refusal(last_key.get(), &error))
}

fn refusal(key: &str, error: &serde_json::Error) -> Error {
    let mut reason = error.to_string();
    reason.truncate(reason.rfind(" at line ").unwrap_or(reason.len()));
    if reason.starts_with("unknown field") || reason.starts_with("missing field") {
        return Error::invalid(reason.replacen("field", "key", 1));
    }
    Error::invalid(format!("`{key}`: {reason}"))
}
