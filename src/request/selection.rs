//! The documents that a delete or an update is for.

use serde::{Deserialize, Deserializer};

use super::fields::Fields;
use super::json::{self, Members};
use super::{Filter, filter};
use crate::api::Reader;
use crate::document::TimeZone;
use crate::error::{Error, Result};
use crate::query::Query;
use crate::records::message::quoted;
use crate::records::names;

/// The documents that a change is for: those with some `ids`, those that meet a `query` and filters,
/// or `everything`. Its keys are the long flags of `lexmap delete`, with `_` for `-`.
///
/// It fails closed. A query that is blank is refused, and so is a filter that tests nothing, such as
/// `{}` or `{"tenant": {"!=": []}}`, since each is what a missing input leaves behind.
///
/// ```
/// # let index = lexmap::Index::in_memory()?;
/// let selection = lexmap::Selection::from_json(r#"{"filter": [{}]}"#)?;
/// assert!(selection.count(&index.reader()?).is_err());
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// Unknown ones are passed over. In JSON, a number is read as it was written.
    #[serde(deserialize_with = "ids")]
    pub ids: Option<Vec<String>>,
    /// Plain text, of which a document must have every word, stop words too.
    pub query: Option<String>,
    /// As in a [`Request`](super::Request).
    pub filter: Option<Filter>,
    /// As in a [`Request`](super::Request).
    #[serde(deserialize_with = "filter::alternatives")]
    pub filter_any: Option<Filter>,
    /// Fields in which a document must have a value.
    #[serde(deserialize_with = "names")]
    pub has: Vec<String>,
    /// Fields in which it must have none.
    #[serde(deserialize_with = "names")]
    pub lacks: Vec<String>,
    /// The zone of the days and times that have no offset, in the filters and in an update's changes.
    pub time_zone: Option<TimeZone>,
    /// Every document. Nothing else selects them all without testing them.
    pub everything: bool,
}

fn ids<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    json::read_with(deserializer, json::ids)
}

impl Selection {
    /// The documents with these ids.
    pub fn of_ids(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            ids: Some(ids.into_iter().map(Into::into).collect()),
            ..Self::default()
        }
    }

    /// Reads a JSON object.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput), which names the key at fault.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        Members::parse(json.as_ref())?.rest()
    }

    /// The number of documents that it selects in `reader`: a dry run.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless it selects in exactly one of its three
    /// ways, or if it is refused as described above; and as [`Filter::query`].
    pub fn count(&self, reader: &Reader) -> Result<u64> {
        reader.count(self.resolve(reader)?.into_query())
    }

    pub(super) fn resolve(&self, fields: &impl Fields) -> Result<Selected<'_>> {
        let filters = Filter::of_keys([&self.filter, &self.filter_any], &self.has, &self.lacks);
        let filters = Vec::from_iter(filters);
        let matches = self.query.is_some() || !filters.is_empty();
        match (&self.ids, matches, self.everything) {
            (Some(ids), false, false) => return Ok(Selected::Ids(ids)),
            (None, true, false) | (None, false, true) => {}
            _ => {
                let message = "give either `ids`, or a `query` or a filter, or `everything`";
                return Err(Error::invalid(message));
            }
        }
        let mut query = match &self.query {
            Some(text) if text.trim().is_empty() => {
                let message =
                    "the query is empty; leave it out to select all that a filter matches";
                return Err(Error::invalid(message));
            }
            Some(text) => Query::text(text).every_word(),
            None => Query::everything(),
        };
        for filter in filters {
            check_tests_something(&filter)?;
            query =
                query.filter(filter.resolve(fields, &self.time_zone.clone().unwrap_or_default())?);
        }
        Ok(Selected::Matches(query))
    }
}

impl From<Filter> for Selection {
    /// The documents that meet the filter.
    fn from(filter: Filter) -> Self {
        Self {
            filter: Some(filter),
            ..Self::default()
        }
    }
}

pub(super) enum Selected<'a> {
    Ids(&'a [String]),
    Matches(Query),
}

impl Selected<'_> {
    pub fn into_query(self) -> Query {
        match self {
            Self::Ids(ids) => Query::ids(ids),
            Self::Matches(query) => query,
        }
    }
}

fn check_tests_something(filter: &Filter) -> Result<()> {
    let fault = if filter.constant() == Some(true) {
        "the filter is empty or tests nothing, so every document meets it".to_owned()
    } else if let Some(field) = filter.blank_field(false) {
        format!(
            "the filter on {} has an empty value, which nearly every document meets",
            quoted(field)
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(fault).and("to select all the documents, give `everything`"))
}
