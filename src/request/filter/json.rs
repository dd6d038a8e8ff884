//! A filter from JSON, and back.

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use super::{Filter, Node};
use crate::error::{Error, Result};
use crate::limits;
use crate::records::message::quoted;
use crate::request::condition::{Condition, Operator};
use crate::request::json::{Level, read_with};

pub(super) fn read(json: &RawValue) -> Result<Filter> {
    Parser::of(json)?.filter(json, 0)
}

/// Reads `filter_any`: a list of alternatives, or one. An empty object gives none, as `[]` does.
pub(in crate::request) fn alternatives<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Filter>, D::Error> {
    read_with(deserializer, |json| {
        let mut parser = Parser::of(json)?;
        match Level::of(json)? {
            Level::List(items) => parser.any(&items, 0),
            Level::Object(members) if members.0.is_empty() => Filter::any([]),
            _ => parser.any(&[json], 0),
        }
    })
}

struct Parser {
    /// The conditions, and the values in their lists, so far.
    parts: usize,
}

impl Parser {
    fn of(json: &RawValue) -> Result<Self> {
        limits::check(json.get().len(), limits::FILTER_BYTES, "bytes in a filter")?;
        Ok(Self { parts: 0 })
    }

    fn count(&mut self, parts: usize) -> Result<()> {
        self.parts += parts;
        limits::check(self.parts, limits::FILTER_VALUES, "values in a filter")
    }

    fn filter(&mut self, json: &RawValue, depth: usize) -> Result<Filter> {
        limits::check(depth, limits::QUERY_DEPTH, "levels in a filter")?;
        match Level::of(json)? {
            Level::String(text) => Ok(Filter::new(Node::Test(text.parse()?))),
            Level::List(items) => self.each(&items, depth).map(Filter::all),
            Level::Object(members) => {
                self.count(members.0.len())?;
                let members = members.0.iter();
                let filters = members.map(|(key, value)| self.member(key, value, depth));
                filters.collect::<Result<Vec<_>>>().map(Filter::all)
            }
            _ => Err(Error::invalid(format!("{json} is not a condition"))),
        }
    }

    fn each(&mut self, items: &[&RawValue], depth: usize) -> Result<Vec<Filter>> {
        self.count(items.len())?;
        (items.iter())
            .map(|item| self.filter(item, depth + 1))
            .collect()
    }

    fn any(&mut self, items: &[&RawValue], depth: usize) -> Result<Filter> {
        Filter::any(self.each(items, depth)?)
    }

    fn member(&mut self, key: &str, value: &RawValue, depth: usize) -> Result<Filter> {
        if key == "$not" {
            return Ok(!self.filter(value, depth + 1)?);
        }
        match (key, Level::of(value)?) {
            ("$and", Level::List(items)) => self.each(&items, depth).map(Filter::all),
            ("$or", Level::List(items)) => self.any(&items, depth),
            ("$and" | "$or", _) => Err(Error::invalid(format!("{key} takes a list of filters"))),
            (field, Level::Object(tests)) if !tests.0.is_empty() => {
                let tests = tests.0.iter();
                let filters = tests
                    .map(|(operator, operand)| self.test(field, operator, Level::of(operand)?));
                filters.collect::<Result<Vec<_>>>().map(Filter::all)
            }
            (field, operand) => self.test(field, "=", operand),
        }
    }

    fn test(&mut self, field: &str, operator: &str, operand: Level) -> Result<Filter> {
        let refusal =
            |needs| Error::invalid(format!("the filter on {} needs {needs}", quoted(field)));
        let text = |level: Level| {
            let needs = r#"a string, a number or a Boolean; {"exists": false} finds the documents with no value"#;
            level.into_text().ok_or_else(|| refusal(needs))
        };
        let values = match (operator, operand) {
            ("exists", Level::Literal("true")) => return Ok(Filter::has(field)),
            ("exists", Level::Literal("false")) => return Ok(!Filter::has(field)),
            ("exists", _) => return Err(refusal("true or false after `exists`")),
            (_, Level::List(items)) => {
                self.count(items.len())?;
                let values = items.into_iter().map(|item| text(Level::of(item)?));
                values.collect::<Result<_>>()?
            }
            (_, value) => vec![text(value)?],
        };
        Ok(Filter::new(Node::Test(Condition {
            field: field.to_owned(),
            operator: operator.parse::<Operator>()?,
            values,
        })))
    }
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(&Box::<RawValue>::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for Filter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1))?;
        match &*self.0 {
            Node::All(filters) => map.serialize_entry("$and", filters),
            Node::Any(filters) => map.serialize_entry("$or", filters),
            Node::Not(filter) => map.serialize_entry("$not", filter),
            Node::Test(test) => {
                map.serialize_entry(&test.field, &Member(test.operator.symbol(), &test.values))
            }
            Node::Exists(field) => map.serialize_entry(field, &Member("exists", true)),
        }?;
        map.end()
    }
}

/// An object of one member.
struct Member<T>(&'static str, T);

impl<T: Serialize> Serialize for Member<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}
