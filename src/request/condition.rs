//! One condition on a field, and the query that it is in a given index.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::str::FromStr;

use super::fields::Fields;
use crate::document::shape::same_name;
use crate::document::{Date, FieldKind, Number, TimeZone};
use crate::error::{Error, Result};
use crate::query::Query;
use crate::records::message::{quoted, some_of};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    StartsWith,
    Contains,
    ContainsIgnoringCase,
    Regex,
}

/// Those of two characters come first, so that `>=` is not read as `>`.
const SYMBOLS: [(&str, Operator); 10] = [
    ("*=", Operator::Contains),
    ("~=", Operator::Regex),
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("^=", Operator::StartsWith),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
];

/// Those that only JSON has.
const NAMES: [(&str, Operator); 4] = [
    ("in", Operator::Equal),
    ("contains", Operator::Contains),
    ("icontains", Operator::ContainsIgnoringCase),
    ("regex", Operator::Regex),
];

impl Operator {
    pub fn symbol(self) -> &'static str {
        let found = NAMES
            .iter()
            .chain(&SYMBOLS)
            .rfind(|(_, operator)| *operator == self);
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

    fn takes_pattern(self) -> bool {
        matches!(
            self,
            Self::Contains | Self::ContainsIgnoringCase | Self::Regex
        )
    }

    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl FromStr for Operator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut symbols = SYMBOLS.into_iter().chain(NAMES);
        let found = symbols.find(|(symbol, _)| *symbol == text);
        found.map(|(_, operator)| operator).ok_or_else(|| {
            let text = quoted(text);
            Error::invalid(format!(
                "{text} is not an operator; use = != < <= > >= ^= in, contains, icontains or regex"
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
            let value = &rest[symbol.len()..];
            // In a pattern a space is a character, unless the operator stands between spaces.
            let is_exact = operator.takes_pattern() && !field.ends_with(' ');
            Some(Self {
                field: field.trim().to_owned(),
                operator,
                values: vec![if is_exact { value } else { value.trim() }.to_owned()],
            })
        };
        let condition = text.char_indices().find_map(split);
        let fault = match condition.filter(|condition| !condition.field.is_empty()) {
            Some(condition) => match condition.ambiguity(text) {
                Some(fault) => fault,
                None => return Ok(condition),
            },
            None => "is not a condition; write FIELD=VALUE, or use != < <= > >= ^= *= ~=",
        };
        Err(Error::invalid(format!("{} {fault}", quoted(text))))
    }
}

impl Condition {
    /// Why `text` was probably written in another language's notation. Read as it stands, its value
    /// would equal no document's, and `!=` would keep them all.
    fn ambiguity(&self, text: &str) -> Option<&'static str> {
        const QUOTES: [char; 7] = ['\'', '"', '`', '‘', '’', '“', '”'];
        let value = self.values.first()?;
        let unlisted = value
            .trim_start_matches(['[', '('])
            .trim_end_matches([']', ')']);
        let inside = unlisted.trim().strip_prefix(QUOTES);
        let mut words = value.split_whitespace().skip(1);
        let joins = |word: &str| ["and", "or", "&&", "||"].contains(&&*word.to_lowercase());
        let operator = text.find(['<', '!', '=']).map_or("", |at| &text[at..]);
        if inside.is_some_and(|inside| inside.ends_with(QUOTES)) {
            Some(
                r#"has its value in quotes; leave them out, or give the exact value as JSON: {"FIELD": "VALUE"}"#,
            )
        } else if operator.starts_with("<>") || operator.starts_with("!==") {
            Some("has an unknown operator; write != for \"is not\"")
        } else if words.any(joins) && words.any(|word| word.contains(['=', '<', '>'])) {
            Some(r#"joins conditions; give each by itself, or as JSON: {"$or": [..]}"#)
        } else if self.operator == Operator::NotEqual && value.contains([',', '=', '<', '>']) {
            Some(
                r#"may have several values or conditions; give it as JSON: {"FIELD": {"!=": ["VALUE"]}}"#,
            )
        } else {
            None
        }
    }

    /// Whether every document that has the field meets it, or its negation if `is_negated`, because
    /// a value is empty. That is what an unset variable leaves.
    pub fn is_blank(&self, is_negated: bool) -> bool {
        let selects_the_empty = match self.operator {
            Operator::Equal => !is_negated,
            Operator::NotEqual => is_negated,
            _ => false,
        };
        let is_blank = |value: &String| {
            value.is_empty()
                || self.operator == Operator::Regex && Query::regex("", value).tests_nothing()
        };
        !selects_the_empty && self.values.iter().any(is_blank)
    }

    pub fn query(&self, fields: &impl Fields, zone: &TimeZone) -> Result<Query> {
        let matching = self.matching(fields, zone).map_err(|error| {
            let (field, symbol) = (&self.field, self.operator.symbol());
            let values = quoted(&some_of(&self.values));
            Error::invalid(format!("the condition {field}{symbol}{values}: {error}"))
        })?;
        Ok(match self.operator {
            Operator::NotEqual => Query::everything().must_not(matching),
            _ => matching,
        })
    }

    /// Takes `!=` as `=`.
    fn matching(&self, fields: &impl Fields, zone: &TimeZone) -> Result<Query> {
        if self.operator.takes_pattern() {
            return self.on_strings(fields);
        }
        let found = fields.find(&self.field);
        let is_filterable = |kind: FieldKind| kind.is_keyword() || kind.is_numeric();
        // A field that is called `id` and can be filtered comes before the ids themselves.
        if same_name(&self.field, "id") && !found.is_some_and(|(_, kind)| is_filterable(kind)) {
            return self.on_ids();
        }
        let kinds = "keyword, number and date";
        let Some((field, kind)) = fields.require(&self.field, is_filterable, kinds)? else {
            return Ok(Query::ids([""; 0]));
        };
        if self.operator.is_equality() && self.values.len() > 1 {
            return self.on_set(field, kind, zone);
        }
        let queries = self
            .values
            .iter()
            .map(|value| self.on_field((field, kind), value, zone));
        queries.collect::<Result<Vec<_>>>().map(Query::any)
    }

    /// One clause, however many values there are.
    fn on_set(&self, field: &str, kind: FieldKind, zone: &TimeZone) -> Result<Query> {
        let values = self.values.iter();
        Ok(match kind {
            FieldKind::Number => {
                let numbers = values.map(|value| value.parse::<Number>());
                Query::numbers(field, numbers.collect::<Result<Vec<_>>>()?)
            }
            FieldKind::Date => {
                let spans = values.map(|value| zone.instants(value));
                Query::date_ranges(field, spans.collect::<Result<Vec<_>>>()?)
            }
            _ => Query::keywords(field, values),
        })
    }

    fn on_strings(&self, fields: &impl Fields) -> Result<Query> {
        let has_strings =
            |kind: FieldKind| kind.is_text() || kind.is_keyword() || kind == FieldKind::Stored;
        let found = fields.require(&self.field, has_strings, "text and keyword")?;
        let field = found.map_or(&*self.field, |(name, _)| name);
        Ok(Query::any(self.values.iter().map(
            |value| match self.operator {
                Operator::Contains => Query::contains(field, value),
                Operator::ContainsIgnoringCase => Query::contains_ignoring_case(field, value),
                _ => Query::regex(field, value),
            },
        )))
    }

    fn on_ids(&self) -> Result<Query> {
        match self.operator {
            Operator::StartsWith => Ok(Query::any(self.values.iter().map(Query::id_prefix))),
            operator if operator.is_equality() => Ok(Query::ids(&self.values)),
            _ => Err(Error::invalid("an id takes only =, != and ^=")),
        }
    }

    fn on_field(
        &self,
        (field, kind): (&str, FieldKind),
        value: &str,
        zone: &TimeZone,
    ) -> Result<Query> {
        let operator = self.operator;
        Ok(match kind {
            _ if operator == Operator::StartsWith && kind.is_numeric() => {
                return Err(Error::invalid(format!("a {kind} field takes no ^=")));
            }
            FieldKind::Number => {
                Query::range::<Number>(field, operator.bounds(value.parse::<Number>()?))
            }
            FieldKind::Date => {
                let (first, last) = zone.instants(value)?.into_inner();
                Query::date_range::<Date>(field, operator.bounds_around(first, last))
            }
            _ if operator == Operator::StartsWith => Query::keyword_prefix(field, value),
            _ if operator.is_equality() => Query::keyword(field, value),
            _ => Query::keyword_range::<&str>(field, operator.bounds(value)),
        })
    }
}
