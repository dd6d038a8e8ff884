//! One condition on a field, and the query that it is in a given index.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::str::FromStr;

use super::fields;
use crate::api::Reader;
use crate::document::shape::same_name;
use crate::document::{Date, FieldKind, Number, Period};
use crate::error::{Error, Result};
use crate::query::Query;
use crate::records::message::quoted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    StartsWith,
}

/// Those of two characters come first, so that `>=` is not read as `>`.
const SYMBOLS: [(&str, Operator); 8] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("^=", Operator::StartsWith),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
];

impl Operator {
    pub fn symbol(self) -> &'static str {
        let found = SYMBOLS.iter().rfind(|(_, operator)| *operator == self);
        found.map_or("=", |(symbol, _)| symbol)
    }

    /// The values that compare in this way with `value`.
    fn bounds<T: Copy>(self, value: T) -> (Bound<T>, Bound<T>) {
        match self {
            Self::Less => (Unbounded, Excluded(value)),
            Self::AtMost => (Unbounded, Included(value)),
            Self::Greater => (Excluded(value), Unbounded),
            Self::AtLeast => (Included(value), Unbounded),
            _ => (Included(value), Included(value)),
        }
    }

    /// As [`bounds`](Self::bounds), for a value that is all of `first..=last`.
    fn bounds_around<T: Copy>(self, first: T, last: T) -> (Bound<T>, Bound<T>) {
        match self {
            Self::Less | Self::AtLeast => self.bounds(first),
            Self::AtMost | Self::Greater => self.bounds(last),
            _ => (Included(first), Included(last)),
        }
    }

    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut symbols = SYMBOLS.into_iter().chain([("in", Self::Equal)]);
        let found = symbols.find(|(symbol, _)| *symbol == text);
        found.map(|(_, operator)| operator).ok_or_else(|| {
            let text = quoted(text);
            Error::invalid(format!(
                "{text} is not an operator; use = != < <= > >= ^= or in"
            ))
        })
    }
}

/// It holds if the field compares so with any of the values, or, for `!=`, equals none of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Condition {
    pub field: String,
    pub operator: Operator,
    pub values: Vec<String>,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let split = |(at, _)| {
            let (field, rest) = text.split_at(at);
            let mut symbols = SYMBOLS.into_iter();
            let (symbol, operator) = symbols.find(|(symbol, _)| rest.starts_with(symbol))?;
            Some(Self {
                field: field.trim().to_owned(),
                operator,
                values: vec![rest[symbol.len()..].trim().to_owned()],
            })
        };
        let condition = text.char_indices().find_map(split);
        condition
            .filter(|condition| !condition.field.is_empty())
            .ok_or_else(|| {
                let text = quoted(text);
                Error::invalid(format!(
                    "{text} is not a condition; write FIELD=VALUE, or use != < <= > >= ^="
                ))
            })
    }
}

impl Condition {
    pub fn query(&self, reader: &Reader) -> Result<Query> {
        let matching = self.matching(reader).map_err(|error| {
            let Self {
                field, operator, ..
            } = self;
            let values = quoted(&self.values.join(", "));
            Error::invalid(format!(
                "the condition {field}{}{values}: {error}",
                operator.symbol()
            ))
        })?;
        Ok(match self.operator {
            Operator::NotEqual => Query::everything().must_not(matching),
            _ => matching,
        })
    }

    /// Takes `!=` as `=`.
    fn matching(&self, reader: &Reader) -> Result<Query> {
        let found = fields::find(reader, &self.field);
        let is_filterable = |kind: FieldKind| kind.is_keyword() || kind.is_numeric();
        // A field that is called `id` and can be filtered comes before the ids themselves.
        if same_name(&self.field, "id") && !found.is_some_and(|(_, kind)| is_filterable(kind)) {
            return self.on_ids();
        }
        let kinds = "keyword, number and date";
        let Some((field, kind)) = fields::require(reader, &self.field, is_filterable, kinds)?
        else {
            return Ok(Query::ids([""; 0]));
        };
        let queries = self
            .values
            .iter()
            .map(|value| self.on_field(field, kind, value));
        queries.collect::<Result<Vec<_>>>().map(Query::any)
    }

    fn on_ids(&self) -> Result<Query> {
        match self.operator {
            Operator::StartsWith => Ok(Query::any(self.values.iter().map(Query::id_prefix))),
            operator if operator.is_equality() => Ok(Query::ids(&self.values)),
            _ => Err(Error::invalid("an id takes only =, != and ^=")),
        }
    }

    fn on_field(&self, field: &str, kind: FieldKind, value: &str) -> Result<Query> {
        let operator = self.operator;
        Ok(match kind {
            _ if operator == Operator::StartsWith && kind.is_numeric() => {
                return Err(Error::invalid(format!("a {kind} field takes no ^=")));
            }
            FieldKind::Number => {
                Query::range::<Number>(field, operator.bounds(value.parse::<Number>()?))
            }
            FieldKind::Date => {
                let (first, last) = instants(value)?;
                Query::date_range::<Date>(field, operator.bounds_around(first, last))
            }
            _ if operator == Operator::StartsWith => Query::keyword_prefix(field, value),
            _ if operator.is_equality() => Query::keyword(field, value),
            _ => Query::keyword_range::<&str>(field, operator.bounds(value)),
        })
    }
}

/// The first and the last instant that the text stands for. A bare day is all of that day.
fn instants(text: &str) -> Result<(Date, Date)> {
    let (first, is_bare_day) = Date::parse_iso(text)?;
    if !is_bare_day {
        return Ok((first, first));
    }
    let next_day = first
        .start_of_next(Period::Day)
        .map_or(i64::MAX, Date::as_micros);
    Ok((first, Date::from_micros(next_day - 1)))
}
