//! Documents as JSON: their flat fields, or the records that they were made from.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::Json;
use super::record::ID_NAMES;
use super::remembered::StoredMapping;
use crate::api::{Reader, Writer};
use crate::document::shape::{self, Members, Node, Slots, same_name};
use crate::document::{Document, Value};
use crate::error::{Error, Result};

/// Up to this many names are quicker to compare with each other than to hash.
const FEW_FIELDS: usize = 24;

/// Gives an index's documents as JSON, by what its mappers made it remember.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// # let mut writer = index.writer()?;
/// let record = serde_json::json!({"by": {"names": ["Ann"]}, "id": 7});
/// lexmap::Mapper::new(&mut writer, lexmap::Mapping::new())?.put(&mut writer, &record)?;
/// writer.commit()?;
///
/// let reader = index.reader()?;
/// let document = reader.get("7")?.ok_or("no such document")?;
/// let view = lexmap::JsonView::new(&reader)?;
/// assert_eq!(serde_json::to_string(&view.fields(&document))?, r#"{"by.names":"Ann"}"#);
/// assert_eq!(serde_json::to_string(&view.source(&document))?, r#"{"by":{"names":["Ann"]},"id":7}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct JsonView(StoredMapping);

impl JsonView {
    /// The view of the documents of `reader`.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a program has put something else under
    /// the metadata key `lexmap.cli`.
    pub fn new(reader: &Reader) -> Result<Self> {
        StoredMapping::of_reader(reader).map(Self)
    }

    pub(crate) fn of_writer(writer: &Writer) -> Result<Self> {
        StoredMapping::of_writer(writer).map(Self)
    }

    /// The records' id field, if a [`Mapping`](super::Mapping) named one.
    pub fn id_field(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// One flat object of the document's fields, without its id. A field with several values is a
    /// list, a date is ISO 8601 in UTC, and bytes are `{"bytes": [1, 2]}`.
    pub fn fields<'a>(&self, document: &'a Document) -> Json<'a> {
        Json::Object(self.flat(document))
    }

    fn flat<'a>(&self, document: &'a Document) -> Vec<(Cow<'a, str>, Json<'a>)> {
        let mut renderer = Renderer::new(document, &self.0);
        let member = |name: &'a str| Some((name.into(), renderer.node(Node::Field, name)?));
        document.distinct_names().filter_map(member).collect()
    }

    /// The record as it was given, with its nesting, lists, nulls, types and order of keys. A
    /// document that was not made from JSON gives its id and its [fields](Self::fields).
    pub fn source<'a>(&self, document: &'a Document) -> Json<'a> {
        let by_shape = || Renderer::new(document, &self.0).object(self.members(document), None);
        self.simple_source(document).unwrap_or_else(by_shape)
    }

    /// The commonest record needs no slots: `id`, and then a few fields of one value each.
    fn simple_source<'a>(&self, document: &'a Document) -> Option<Json<'a>> {
        let fields = document.fields();
        if !document.shape().is_empty() || self.id_field().is_some() || fields.len() > FEW_FIELDS {
            return None;
        }
        let mut members = Vec::with_capacity(fields.len() + 1);
        members.push((Cow::from("id"), Json::String(document.id().into())));
        for (name, value) in fields {
            if members.iter().any(|(key, _)| key == name) {
                return None;
            }
            members.push((name.into(), json(value, self.0.is_literal(name))));
        }
        Some(Json::Object(members))
    }

    /// `{"id", "fields"}`, or `{"id", "source"}`.
    pub fn entry<'a>(&self, document: &'a Document, is_source: bool) -> Json<'a> {
        let content = if is_source {
            ("source".into(), self.source(document))
        } else {
            ("fields".into(), self.fields(document))
        };
        Json::Object(vec![
            ("id".into(), Json::String(document.id().into())),
            content,
        ])
    }

    /// The [fields](Self::fields) after the id, which is under `key`.
    pub fn fields_with_id<'a>(&self, document: &'a Document, key: &'a str) -> Json<'a> {
        let mut members = self.flat(document);
        members.insert(0, (key.into(), Json::String(document.id().into())));
        Json::Object(members)
    }

    /// The [record](Self::source), with its id added if that was an automatic one, so that to put it
    /// again gives the same document.
    pub fn source_with_id<'a>(&self, document: &'a Document) -> Json<'a> {
        let mut members = self.members(document);
        if document.lacks_id()
            && self
                .id_field()
                .is_none_or(|field| !document.has_any(&[field]))
        {
            members.insert(0, (self.id_field().unwrap_or("id").to_owned(), Node::Id));
        }
        Renderer::new(document, &self.0).object(members, None)
    }

    fn members(&self, document: &Document) -> Members {
        let mut members = document.members();
        if let Some(field) = self.id_field().filter(|field| !same_name(field, "id"))
            && matches!(members.first(), Some((key, Node::Id)) if key == "id")
        {
            members.remove(0);
            if !members.iter().any(|(key, _)| same_name(key, field)) {
                members.insert(0, (field.to_owned(), Node::Id));
            }
        }
        members
    }
}

impl Document {
    /// The struct or map that [`Mapper::put`](super::Mapper::put) was given, with any updates since.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the record does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let json = serde_json::to_string(&JsonView(StoredMapping::default()).source(self));
        json.and_then(|json| serde_json::from_str(&json))
            .map_err(|error| {
                let id = self.id();
                Error::invalid(format!(
                    "the document {id:?} does not fit the type: {error}"
                ))
            })
    }

    /// Whether it is known to be of a record that had no id under any of the usual names.
    pub(crate) fn lacks_id(&self) -> bool {
        !holds_id(&self.members()) && !self.has_any(&ID_NAMES)
    }

    fn has_any(&self, names: &[&str]) -> bool {
        (self.fields()).any(|(field, _)| names.iter().any(|name| same_name(field, name)))
    }
}

fn holds_id(members: &Members) -> bool {
    members.iter().any(|(_, node)| match node {
        Node::Object(members) => holds_id(members),
        _ => matches!(node, Node::Id | Node::UnquotedId),
    })
}

struct Renderer<'a, 'r> {
    id: &'a str,
    remembered: &'r StoredMapping,
    slots: Slots<'a>,
}

impl<'a, 'r> Renderer<'a, 'r> {
    fn new(document: &'a Document, remembered: &'r StoredMapping) -> Self {
        Self {
            id: document.id(),
            remembered,
            slots: Slots::of(document),
        }
    }

    fn object(&mut self, members: Members, parent: Option<&str>) -> Json<'a> {
        let members = members.into_iter().filter_map(|(key, node)| {
            let value = self.node(node, &shape::path(parent, &key))?;
            Some((key.into(), value))
        });
        Json::Object(members.collect())
    }

    /// `None` for a slot with no value.
    fn node(&mut self, node: Node, field: &str) -> Option<Json<'a>> {
        Some(match node {
            Node::Object(members) => self.object(members, Some(field)),
            Node::List(items) => Json::List(
                items
                    .into_iter()
                    .filter_map(|item| self.node(item, field))
                    .collect(),
            ),
            Node::Null => Json::Null,
            Node::Value => json(self.values_of(field)?.pop()?, false),
            Node::Unquoted => json(self.values_of(field)?.pop()?, true),
            Node::Respelt(json) => self.values_of(field)?.pop().map(|_| Json::scalar(json))?,
            Node::Verbatim(json) => Json::scalar(json),
            Node::UnquotedId => Json::unquoted(self.id),
            Node::Id => Json::String(self.id.into()),
            Node::Field => {
                let is_unquoted = self.remembered.is_literal(field);
                match &std::mem::take(self.values_of(field)?)[..] {
                    [] => return None,
                    [only] => json(only, is_unquoted),
                    values => Json::List(
                        values
                            .iter()
                            .rev()
                            .map(|value| json(value, is_unquoted))
                            .collect(),
                    ),
                }
            }
        })
    }

    fn values_of(&mut self, field: &str) -> Option<&mut Vec<&'a Value>> {
        Some(self.slots.take_from(field)?.1)
    }
}

fn json(value: &Value, is_unquoted: bool) -> Json<'_> {
    match (value, value.as_str().unwrap_or_default()) {
        (Value::Number(number), _) => Json::Number(number.to_string().into()),
        (Value::Vector(floats), _) => Json::Floats(floats),
        (Value::Bool(truth), _) => Json::Bool(*truth),
        (Value::Date(date), _) => Json::String(date.to_string().into()),
        (Value::Bytes(bytes), _) => Json::Object(vec![("bytes".into(), Json::Bytes(bytes))]),
        (_, text) if is_unquoted => Json::unquoted(text),
        (_, text) => Json::String(text.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simple_record_is_the_one_that_slots_give() {
        let (mut random, mut simple) = (fastrand::Rng::with_seed(1), 0);
        let mut view = JsonView(StoredMapping::default());
        view.0.set_literals(["a"]);
        for _ in 0..500 {
            let mut document = Document::new("7");
            for _ in 0..random.usize(..5) {
                let values = [
                    Value::Stored("1".into()),
                    Value::Bool(true),
                    Value::Bytes(vec![1]),
                ];
                let name = ["a", "A", "b", "b.c", "id", "ID"][random.usize(..6)];
                document.push(name, values[random.usize(..3)].clone());
            }
            let plain = Renderer::new(&document, &view.0).object(view.members(&document), None);
            let [found, plain] =
                [view.source(&document), plain].map(|json| serde_json::to_string(&json));
            assert_eq!(found.unwrap(), plain.unwrap());
            simple += usize::from(view.simple_source(&document).is_some());
        }
        assert!((100..400).contains(&simple), "{simple}");
    }
}
