//! A tree of conditions, and the query that it is in a given index. `filter/json.rs` has its JSON.

mod json;

use std::ops::Not;
use std::str::FromStr;
use std::sync::Arc;

pub(super) use json::alternatives;

use super::condition::{Condition, Operator};
use super::fields::Fields;
use crate::api::Reader;
use crate::document::TimeZone;
use crate::error::{Error, Result};
use crate::query::Query;

/// Conditions on keywords, numbers, dates, strings and ids, joined by *and*, *or* and *not*.
///
/// It parses from one condition, such as `tag=red`, `tag^=role::` or `day<=2026-01-31`, with any
/// of `=`, `!=`, `<`, `<=`, `>`, `>=`, `^=` (starts with), `*=` (contains) and `~=` (has a match
/// of a regular expression), or from JSON that starts with `{`. It
/// deserializes, with `serde_json`, from such a condition, from an object, or from a list of filters
/// that must all hold. An object's values are exact, so use that form for values that come from users:
///
/// ```
/// let filter: lexmap::Filter = r#"{
///     "tenant": "acme", "price": {">=": 5, "<": 100},
///     "$or": [{"acl": ["eng", "ops"]}, {"acl": {"exists": false}}],
///     "$not": {"state": "draft"}
/// }"#.parse()?;
/// # Ok::<(), lexmap::Error>(())
/// ```
///
/// A list of values means any of them, as does the operator `in`, and after `!=` it means none.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter(Arc<Node>);

#[derive(Debug, PartialEq)]
enum Node {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Filter),
    Test(Condition),
    Exists(String),
}

impl Filter {
    fn new(node: Node) -> Self {
        Self(Arc::new(node))
    }

    /// The documents that meet all of `filters`. With none, that is every document.
    pub fn all(filters: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(filters, Node::All)
    }

    /// The documents that meet any of `filters`. With none, that is no document.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if one of them is empty, as `{}` is.
    pub fn any(filters: impl IntoIterator<Item = Self>) -> Result<Self> {
        let filters = Vec::from_iter(filters);
        if filters.iter().any(Self::is_empty) {
            let message = "an alternative is empty, and would let every document through";
            return Err(Error::invalid(message));
        }
        Ok(Self::joined(filters, Node::Any))
    }

    fn joined(filters: impl IntoIterator<Item = Self>, join: fn(Vec<Self>) -> Node) -> Self {
        match <[Self; 1]>::try_from(Vec::from_iter(filters)) {
            Ok([only]) => only,
            Err(filters) => Self::new(join(filters)),
        }
    }

    /// The documents that have a value in `field`. Put `!` before it for those that have none.
    pub fn has(field: impl Into<String>) -> Self {
        Self::new(Node::Exists(field.into()))
    }

    /// The query that matches these documents in `reader`, each with a score of 0.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a field that the index lacks or cannot
    /// filter by, or a value that does not suit its field.
    pub fn query(&self, reader: &Reader) -> Result<Query> {
        self.query_in(reader, &TimeZone::UTC)
    }

    /// As [`query`](Self::query), with the days and times that have no offset in `zone`.
    ///
    /// # Errors
    /// As [`query`](Self::query).
    pub fn query_in(&self, reader: &Reader, zone: &TimeZone) -> Result<Query> {
        self.resolve(reader, zone)
    }

    pub(super) fn resolve(&self, fields: &impl Fields, zone: &TimeZone) -> Result<Query> {
        let each = |filters: &[Self]| -> Result<Vec<_>> {
            filters
                .iter()
                .map(|filter| filter.resolve(fields, zone))
                .collect()
        };
        Ok(match &*self.0 {
            Node::All(filters) => Query::all(each(filters)?),
            Node::Any(filters) => Query::any(each(filters)?),
            Node::Not(filter) => Query::everything().must_not(filter.resolve(fields, zone)?),
            Node::Test(condition) => condition.query(fields, zone)?,
            Node::Exists(field) => Query::has(fields.spelling(field)),
        })
    }

    /// One filter for each of the keys `filter`, `filter_any`, `has` and `lacks` that is given.
    pub(super) fn of_keys<'a>(
        filters: [&'a Option<Self>; 2],
        has: &'a [String],
        lacks: &'a [String],
    ) -> impl Iterator<Item = Self> + 'a {
        let filters = filters.into_iter().flatten().cloned();
        let lacks = lacks.iter().map(|field| !Self::has(field));
        filters.chain(has.iter().map(Self::has)).chain(lacks)
    }

    /// Whether nothing at all was written in it, as in `{}` or `[[]]`.
    pub(super) fn is_empty(&self) -> bool {
        matches!(&*self.0, Node::All(filters) if filters.iter().all(Self::is_empty))
    }

    /// Its answer, if that is the same for any document.
    pub(super) fn constant(&self) -> Option<bool> {
        // One part that has the deciding answer settles the whole.
        let fold = |filters: &[Self], deciding: bool| {
            let mut answer = Some(!deciding);
            for part in filters.iter().map(Self::constant) {
                match part {
                    Some(part) if part == deciding => return Some(deciding),
                    Some(_) => {}
                    None => answer = None,
                }
            }
            answer
        };
        match &*self.0 {
            Node::All(filters) => fold(filters, false),
            Node::Any(filters) => fold(filters, true),
            Node::Not(filter) => filter.constant().map(bool::not),
            Node::Test(test) => {
                (test.values.is_empty()).then_some(test.operator == Operator::NotEqual)
            }
            Node::Exists(_) => None,
        }
    }

    /// The field of a condition that an empty value has widened. See [`Condition::is_blank`].
    pub(super) fn blank_field(&self, is_negated: bool) -> Option<&str> {
        match &*self.0 {
            Node::All(filters) | Node::Any(filters) => {
                (filters.iter()).find_map(|filter| filter.blank_field(is_negated))
            }
            Node::Not(filter) => filter.blank_field(!is_negated),
            Node::Test(test) => test.is_blank(is_negated).then_some(&test.field),
            Node::Exists(_) => None,
        }
    }
}

impl Not for Filter {
    type Output = Self;

    /// The documents that do not meet it, which includes those that lack its fields.
    fn not(self) -> Self {
        Self::new(Node::Not(self))
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.trim_start().starts_with('{') {
            return Ok(Self::new(Node::Test(text.parse()?)));
        }
        let json = serde_json::from_str(text);
        json::read(
            json.map_err(|error| Error::invalid(format!("the filter is not JSON: {error}")))?,
        )
    }
}
