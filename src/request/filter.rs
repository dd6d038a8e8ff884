//! A list of conditions, from text or from JSON.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value, json};

use super::condition::{Condition, Operator};
use crate::api::Reader;
use crate::error::{Error, Result};
use crate::query::Query;

/// Conditions on keywords, numbers, dates and ids.
///
/// It parses from one condition, such as `tag=red`, `tag^=role::` or `day<=2026-01-31`, with any
/// of `=`, `!=`, `<`, `<=`, `>`, `>=` and `^=` (starts with). It deserializes from such a string,
/// from an object, or from a list of either. An object's values are exact, so use that form for
/// values that come from users:
///
/// ```
/// let json = r#"{"tenant": "acme", "tag": ["red", "blue"], "price": {">=": 5, "<": 100}}"#;
/// let filter: lexmap::Filter = serde_json::from_str(json)?;
/// # Ok::<(), serde_json::Error>(())
/// ```
///
/// A list of values means any of them, as does the operator `in`, and after `!=` it means none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter(
    /// Each clause has the conditions that were given together for one field, and needs them all.
    Vec<Vec<Condition>>,
);

impl Filter {
    /// Whether it has no conditions.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The field that each condition names.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().map(|condition| &*condition.field)
    }

    pub(super) fn clauses(&self, reader: &Reader) -> Result<Vec<Query>> {
        let clause = |conditions: &Vec<Condition>| {
            let queries = conditions.iter().map(|condition| condition.query(reader));
            queries.collect::<Result<Vec<_>>>().map(Query::all)
        };
        self.0.iter().map(clause).collect()
    }

    fn add(&mut self, json: &Value) -> Result<()> {
        match json {
            Value::String(text) => self.0.push(vec![text.parse()?]),
            Value::Array(items) => items.iter().try_for_each(|item| self.add(item))?,
            Value::Object(fields) => {
                for (field, tests) in fields {
                    self.0.push(conditions(field, tests)?);
                }
            }
            _ => return Err(Error::invalid(format!("{json} is not a condition"))),
        }
        Ok(())
    }
}

fn conditions(field: &str, tests: &Value) -> Result<Vec<Condition>> {
    let condition = |operator: &str, values: &Value| {
        let values = values
            .as_array()
            .map_or(std::slice::from_ref(values), Vec::as_slice);
        let texts: Option<Vec<_>> = values.iter().map(scalar_text).collect();
        let texts = texts.ok_or_else(|| {
            Error::invalid(format!(
                "the filter on \"{field}\" needs a string, a number or a Boolean; \
                 `has` and `lacks` test for a value"
            ))
        })?;
        Ok(Condition {
            field: field.to_owned(),
            operator: operator.parse::<Operator>()?,
            values: texts,
        })
    };
    match tests {
        Value::Object(tests) if !tests.is_empty() => {
            let tests = tests.iter();
            tests
                .map(|(operator, values)| condition(operator, values))
                .collect()
        }
        values => Ok(vec![condition("=", values)?]),
    }
}

pub(super) fn scalar_text(json: &Value) -> Option<String> {
    match json {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(vec![vec![text.parse()?]]))
    }
}

impl FromIterator<Filter> for Filter {
    /// All their conditions.
    fn from_iter<I: IntoIterator<Item = Filter>>(filters: I) -> Self {
        Self(filters.into_iter().flat_map(|filter| filter.0).collect())
    }
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut filter = Self::default();
        if let Some(json) = Option::<Value>::deserialize(deserializer)? {
            filter.add(&json).map_err(de::Error::custom)?;
        }
        Ok(filter)
    }
}

impl Serialize for Filter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|conditions| {
            let mut clause = Value::Object(Map::new());
            for condition in conditions {
                clause[&condition.field][condition.operator.symbol()] = json!(condition.values);
            }
            clause
        }))
    }
}
