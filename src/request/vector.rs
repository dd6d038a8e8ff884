//! The keys of a search by a vector.

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Request;
use super::fields::Fields;
use super::json::{Level, read_with, reason};
use crate::api::Reader;
use crate::document::{Document, FieldKind};
use crate::error::{Error, Result};
use crate::query::Query;
use crate::records::message::{quoted, some_of};
use crate::search::Nearest;

/// A value, after the vector field that it is for if that is named.
pub(super) type InField<T> = Option<(Option<String>, T)>;

/// Reads a value, or an object that has it as its one member.
fn in_field<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    read: fn(&RawValue) -> Result<T>,
) -> Result<InField<T>, D::Error> {
    read_with(deserializer, |json| {
        match json
            .get()
            .starts_with('{')
            .then(|| Level::of(json))
            .transpose()?
        {
            Some(Level::Object(members)) => match <[_; 1]>::try_from(members.0) {
                Ok([(field, value)]) => Ok((Some(field), read(value)?)),
                Err(_) => Err(Error::invalid("name exactly one vector field")),
            },
            _ => Ok((None, read(json)?)),
        }
    })
}

pub(super) fn read_floats<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<InField<T>, D::Error> {
    in_field(deserializer, |json| {
        serde_json::from_str(json.get()).map_err(|error| Error::invalid(reason(&error)))
    })
}

pub(super) fn read_id<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<InField<String>, D::Error> {
    in_field(deserializer, |json| {
        Level::of(json)?
            .into_text()
            .ok_or_else(|| Error::invalid("an id must be a string or a number"))
    })
}

pub(super) fn write<S: Serializer, T: Serialize>(
    value: &InField<T>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some((Some(field), value)) => serializer.collect_map([(field, value)]),
        Some((None, value)) => value.serialize(serializer),
        None => serializer.serialize_none(),
    }
}

impl Request {
    /// The vector side of the search, if it has one, with `filter` narrowed as that needs. `given`
    /// stands in for the floats of the key `vector`.
    pub(super) fn nearest(
        &self,
        reader: &Reader,
        given: Option<&[f32]>,
        filter: &mut Option<Query>,
    ) -> Result<Option<Nearest>> {
        let own = self.vector.as_ref();
        let mut nearest = match (given.or(own.map(|(_, floats)| &**floats)), &self.like) {
            (Some(_), Some(_)) => return Err(Error::invalid("give `vector` or `like`, not both")),
            (Some(floats), None) => Nearest::new(
                vector_field(reader, own.and_then(|(field, _)| field.as_deref()))?,
                floats,
            ),
            (None, Some((field, id))) => {
                let field = vector_field(reader, field.as_deref())?;
                let document = liked(reader, id, filter.clone())?.ok_or_else(|| not_liked(id))?;
                let floats = document.get(field).and_then(|value| value.as_vector());
                let lacks = || {
                    Error::invalid(format!(
                        "the document {} has no vector in \"{field}\"",
                        quoted(id)
                    ))
                };
                *filter = Some(
                    filter
                        .take()
                        .unwrap_or_else(Query::everything)
                        .must_not(Query::ids([id])),
                );
                Nearest::new(field, floats.ok_or_else(lacks)?)
            }
            (None, None) if self.vector_weight.or(self.min_similarity).is_some() => {
                return Err(Error::invalid(
                    "`vector_weight` and `min_similarity` need a `vector` or a `like`",
                ));
            }
            (None, None) => return Ok(None),
        };
        if self.scorer.as_deref() == Some("tfidf") {
            return Err(Error::invalid(
                "a search with a vector takes only the scorer bm25",
            ));
        }
        nearest = self
            .vector_weight
            .into_iter()
            .fold(nearest, Nearest::weight);
        Ok(Some(
            self.min_similarity
                .into_iter()
                .fold(nearest, Nearest::min_similarity),
        ))
    }
}

/// The document that `like` names, if `filter` keeps it. The scores of a search by a hidden document's
/// vector would give that vector away.
pub(super) fn liked(reader: &Reader, id: &str, filter: Option<Query>) -> Result<Option<Document>> {
    match reader.count(filter.into_iter().fold(Query::ids([id]), Query::filter))? {
        0 => Ok(None),
        _ => reader.get(id),
    }
}

/// The same for a document that is missing and one that is hidden.
pub(super) fn not_liked(id: &str) -> Error {
    Error::unknown_id(id).and("`like` reads only a document that the filters keep")
}

/// The field that is named, or else the index's only vector field.
pub(super) fn vector_field<'a>(reader: &'a Reader, name: Option<&'a str>) -> Result<&'a str> {
    if let Some(name) = name {
        return Ok(reader
            .require(name, FieldKind::is_vector, "vector")?
            .map_or(name, |(name, _)| name));
    }
    let fields = reader.fields().filter(|(_, kind)| kind.is_vector());
    match Vec::from_iter(fields.map(|(name, _)| name))[..] {
        [only] => Ok(only),
        [] if reader.fields().next().is_none() => Ok("vector"),
        [] => Err(Error::invalid(
            "the index has no vector field; the option `vector` of an index makes one",
        )),
        ref several => Err(Error::invalid(format!(
            "the index has the vector fields {}; name one, as in {{\"{}\": …}}",
            some_of(several),
            several[0]
        ))),
    }
}
