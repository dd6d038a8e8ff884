//! Lists of keys with values, such as fields with their weights, in each form that a request takes.
//!
//! An item is the text of a flag (`"title=2"`), an object (`{"title": 2}`) or a pair (`["title", 2]`).

use std::fmt::Display;
use std::str::FromStr;

use serde::Deserializer;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Filter;
use super::json::{Level, read_with, reason};
use crate::error::{Error, Result};
use crate::records::message::quoted;

/// How an item is written as text.
struct Form {
    name: &'static str,
    mark: char,
    /// The value of an item that has no mark.
    default: Option<&'static str>,
}

/// Each is `FIELD=VALUE`.
pub(super) fn of_fields<'de, D: Deserializer<'de>, V: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Vec<(String, V)>, D::Error> {
    Form {
        name: "FIELD=VALUE",
        mark: '=',
        default: None,
    }
    .list(deserializer)
}

/// Each is `FIELD=WEIGHT`, or `FIELD` for a weight of 1.
pub(super) fn of_weighted_fields<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, f32)>, D::Error> {
    Form {
        name: "FIELD=WEIGHT",
        mark: '=',
        default: Some("1"),
    }
    .list(deserializer)
}

/// Each is `CONDITION^N`.
pub(super) fn of_filters<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(Filter, f32)>, D::Error> {
    Form {
        name: "CONDITION^N",
        mark: '^',
        default: None,
    }
    .list(deserializer)
}

impl Form {
    fn list<'de, D, K, V>(&self, deserializer: D) -> Result<Vec<(K, V)>, D::Error>
    where
        D: Deserializer<'de>,
        K: FromStr<Err: Display> + DeserializeOwned,
        V: FromStr<Err: Display>,
    {
        let mut pairs = Vec::new();
        read_with(deserializer, |json| match Level::of(json)? {
            Level::List(items) => {
                (items.into_iter()).try_for_each(|item| self.add(item, &mut pairs))
            }
            _ => self.add(json, &mut pairs),
        })?;
        Ok(pairs)
    }

    fn add<K, V>(&self, item: &RawValue, pairs: &mut Vec<(K, V)>) -> Result<()>
    where
        K: FromStr<Err: Display> + DeserializeOwned,
        V: FromStr<Err: Display>,
    {
        let malformed = || {
            let item = quoted(item.get().trim_matches('"'));
            Error::invalid(format!("{item} is not of the form {}", self.name))
        };
        let value = |json| parse(&Level::of(json)?.into_text().ok_or_else(malformed)?);
        match Level::of(item)? {
            Level::String(text) => {
                let split = text.rsplit_once(self.mark);
                let (key, value) = split
                    .or(self.default.map(|value| (&*text, value)))
                    .ok_or_else(malformed)?;
                pairs.push((parse(key)?, parse(value)?));
            }
            Level::Object(members) => {
                for (key, json) in members.0 {
                    pairs.push((parse(&key)?, value(json)?));
                }
            }
            Level::List(pair) if pair.len() == 2 => {
                let key = serde_json::from_str(pair[0].get());
                pairs.push((
                    key.map_err(|error| Error::invalid(reason(&error)))?,
                    value(pair[1])?,
                ));
            }
            _ => return Err(malformed()),
        }
        Ok(())
    }
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    (text.trim().parse()).map_err(|error| Error::invalid(format!("{}: {error}", quoted(text))))
}
