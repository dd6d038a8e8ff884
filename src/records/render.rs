//! Documents as JSON: their flat fields, or the records that they were made from.

use std::fmt::Write;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::remembered::Remembered;
use crate::api::Reader;
use crate::document::shape::{self, Members, Node, Slots, same_name};
use crate::document::{Document, Value};
use crate::error::{Error, Result};

/// Writes an index's documents as JSON, by what its mappers made it remember.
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
/// assert_eq!(view.fields(&document), r#"{"by.names":"Ann"}"#);
/// assert_eq!(view.source(&document), r#"{"by":{"names":["Ann"]},"id":7}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct JsonView(Remembered);

impl JsonView {
    /// The view of the documents of `reader`.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a program has put something else under
    /// the metadata key `lexmap.cli`.
    pub fn new(reader: &Reader) -> Result<Self> {
        Remembered::of_reader(reader).map(Self)
    }

    /// The records' id field, if a [`Mapping`](super::Mapping) named one.
    pub fn id_field(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// One flat object of the document's fields, without its id. A field with several values is a
    /// list, a date is ISO 8601 in UTC, and bytes are `{"bytes": [1, 2]}`.
    pub fn fields(&self, document: &Document) -> String {
        let fields = document.distinct_names();
        let members = fields.map(|name| (name.to_owned(), Node::Field)).collect();
        let mut renderer = Renderer::new(document, &self.0);
        renderer.object(&members, None);
        renderer.out
    }

    /// The record as it was given, with its nesting, lists, nulls, types and order of keys. A
    /// document that was not made from JSON gives its id and its [fields](Self::fields).
    pub fn source(&self, document: &Document) -> String {
        let mut members = document.members();
        if let Some(field) = self.id_field().filter(|field| !same_name(field, "id"))
            && members.first() == Some(&("id".to_owned(), Node::Id))
        {
            members.remove(0);
            if !members.iter().any(|(key, _)| same_name(key, field)) {
                members.insert(0, (field.to_owned(), Node::Id));
            }
        }
        let mut renderer = Renderer::new(document, &self.0);
        renderer.object(&members, None);
        renderer.out
    }
}

impl Document {
    /// The struct or map that [`Mapper::put`](super::Mapper::put) was given, with any updates since.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the record does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let json = JsonView(Remembered::default()).source(self);
        serde_json::from_str(&json).map_err(|error| {
            let id = self.id();
            Error::invalid(format!(
                "the document {id:?} does not fit the type: {error}"
            ))
        })
    }
}

struct Renderer<'a> {
    id: &'a str,
    remembered: &'a Remembered,
    slots: Slots<'a>,
    out: String,
}

impl<'a> Renderer<'a> {
    fn new(document: &'a Document, remembered: &'a Remembered) -> Self {
        Self {
            id: document.id(),
            remembered,
            slots: Slots::of(document),
            out: String::new(),
        }
    }

    fn object(&mut self, members: &Members, parent: Option<&str>) {
        self.out.push('{');
        for (key, node) in members {
            self.item(Some(key), node, &shape::path(parent, key));
        }
        self.out.push('}');
    }

    /// Writes a member or a list's item, unless it is a slot with no value.
    fn item(&mut self, key: Option<&str>, node: &Node, field: &str) {
        let start = self.out.len();
        if !self.out.ends_with(['{', '[']) {
            self.out.push(',');
        }
        if let Some(key) = key {
            self.string(key);
            self.out.push(':');
        }
        if self.node(node, field).is_none() {
            self.out.truncate(start);
        }
    }

    fn node(&mut self, node: &Node, field: &str) -> Option<()> {
        match node {
            Node::Object(members) => self.object(members, Some(field)),
            Node::List(items) => {
                self.out.push('[');
                items.iter().for_each(|item| self.item(None, item, field));
                self.out.push(']');
            }
            Node::Null => self.out.push_str("null"),
            Node::Value | Node::Unquoted => {
                let value = self.values_of(field)?.pop()?;
                self.value(value, *node == Node::Unquoted);
            }
            Node::Respelt(json) => {
                self.values_of(field)?.pop()?;
                self.out.push_str(json);
            }
            Node::Verbatim(json) => self.out.push_str(json),
            Node::UnquotedId if is_literal(self.id) => self.out.push_str(self.id),
            Node::Id | Node::UnquotedId => self.string(self.id),
            Node::Field => {
                let values = std::mem::take(self.values_of(field)?);
                self.whole_field(&values, self.remembered.is_literal(field))?;
            }
        }
        Some(())
    }

    fn whole_field(&mut self, values: &[&Value], unquoted: bool) -> Option<()> {
        let (first, rest) = values.split_last()?;
        if rest.is_empty() {
            self.value(first, unquoted);
            return Some(());
        }
        self.out.push('[');
        self.value(first, unquoted);
        for value in rest.iter().rev() {
            self.out.push(',');
            self.value(value, unquoted);
        }
        self.out.push(']');
        Some(())
    }

    fn values_of(&mut self, field: &str) -> Option<&mut Vec<&'a Value>> {
        Some(self.slots.take_from(field)?.1)
    }

    fn value(&mut self, value: &Value, unquoted: bool) {
        // Writing to a string cannot fail.
        let _ = match (value, value.as_str().unwrap_or_default()) {
            (Value::Number(number), _) => write!(self.out, "{number}"),
            (Value::Bool(truth), _) => write!(self.out, "{truth}"),
            (Value::Date(date), _) => write!(self.out, "\"{date}\""),
            (Value::Bytes(bytes), _) => write!(self.out, "{{\"bytes\":{bytes:?}}}"),
            (_, text) if unquoted && is_literal(text) => write!(self.out, "{text}"),
            (_, text) => return self.string(text),
        };
    }

    fn string(&mut self, text: &str) {
        self.out += &serde_json::to_string(text).unwrap_or_default();
    }
}

fn is_literal(text: &str) -> bool {
    let is_numeric = text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte));
    matches!(text, "true" | "false")
        || is_numeric && serde_json::from_str::<IgnoredAny>(text).is_ok()
}
