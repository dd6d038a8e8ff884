//! Documents, their fields and their values.

mod date;
mod edit;
mod number;
mod patch;
pub(crate) mod shape;
mod value;
mod vector;
mod zone;

use std::fmt;
use std::ops::Range;

pub use date::Date;
pub use number::Number;
pub use value::{FieldKind, Value};
pub(crate) use vector::check_vector;
pub(crate) use zone::Period;
pub use zone::TimeZone;

use crate::error::{Error, Result};
use crate::limits;

/// An id and any number of named values. A name may repeat.
///
/// There is no schema: a field's first use in an index fixes its [`FieldKind`].
///
/// ```
/// let note = lexmap::Document::new("n1")
///     .text("title", "Shopping")
///     .keyword("tag", "home")
///     .keyword("tag", "urgent")
///     .number("year", 2026);
/// assert_eq!(note.get_str("title"), Some("Shopping"));
/// assert_eq!(note.get_all("tag").count(), 2);
///
/// let filed = note.without("tag").keyword("tag", "done");
/// assert_eq!(filed.get_str("tag"), Some("done"));
/// ```
#[derive(Clone)]
pub struct Document {
    id: String,
    /// The fields' names, end to end. The values of a list share one.
    names: String,
    fields: Vec<Field>,
    /// The encoded [`shape`] of its record, or nothing if the fields alone give the record.
    shape: Vec<u8>,
}

#[derive(Clone)]
struct Field {
    /// A part of [`Document::names`].
    name: Range<usize>,
    value: Value,
}

impl Document {
    /// A document with no fields. Ids are compared byte for byte and never analysed.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            names: String::new(),
            fields: Vec::new(),
            shape: Vec::new(),
        }
    }

    /// A document whose id is the text of an integer, a UUID or the like. To get the integer back,
    /// parse [`id`](Self::id) or a hit's id.
    pub fn from_id(id: impl fmt::Display) -> Self {
        Self::new(id.to_string())
    }

    /// Adds searchable text.
    #[must_use]
    pub fn text(self, field: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(field, Value::Text(text.into()))
    }

    /// Adds a string for exact filters and labels.
    #[must_use]
    pub fn keyword(self, field: impl Into<String>, keyword: impl Into<String>) -> Self {
        self.with(field, Value::Keyword(keyword.into()))
    }

    /// Adds a number for range filters. A float must be finite, or `put` refuses the document.
    #[must_use]
    pub fn number(self, field: impl Into<String>, number: impl Into<Number>) -> Self {
        self.with(field, Value::Number(number.into()))
    }

    /// Adds a [`Date`] or a `SystemTime`, for range filters.
    #[must_use]
    pub fn date(self, field: impl Into<String>, date: impl Into<Date>) -> Self {
        self.with(field, Value::Date(date.into()))
    }

    /// Adds a Boolean to a keyword field. Filters match it as `true` or `false`.
    #[must_use]
    pub fn boolean(self, field: impl Into<String>, truth: bool) -> Self {
        self.with(field, Value::Bool(truth))
    }

    /// Adds a string that is both searched as text and matched whole, such as a product's name.
    #[must_use]
    pub fn text_keyword(self, field: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(field, Value::TextKeyword(text.into()))
    }

    /// Adds text that is searched but not stored. The document comes back without it, so it gives
    /// no snippets, and an update must give it again.
    #[must_use]
    pub fn unstored_text(self, field: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(field, Value::UnstoredText(text.into()))
    }

    /// Adds a string that is stored but not searched.
    #[must_use]
    pub fn stored(self, field: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(field, Value::Stored(text.into()))
    }

    /// Adds bytes that are stored but not searched.
    #[must_use]
    pub fn bytes(self, field: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(field, Value::Bytes(bytes.into()))
    }

    /// Adds a value of any kind.
    #[must_use]
    pub fn with(mut self, field: impl Into<String>, value: Value) -> Self {
        let field = field.into();
        self.reshape(&field, Some(shape::Node::Field));
        self.push(&field, value);
        self
    }

    /// Adds a value, and leaves the shape as it is.
    pub(crate) fn push(&mut self, field: &str, value: Value) {
        if !self.names.ends_with(field) {
            self.names.push_str(field);
        }
        let name = self.names.len() - field.len()..self.names.len();
        self.fields.push(Field { name, value });
    }

    /// Makes room for `values` more values, whose names take `name_bytes`.
    #[cfg(feature = "serde")]
    pub(crate) fn reserve(&mut self, values: usize, name_bytes: usize) {
        self.fields.reserve_exact(values);
        self.names.reserve_exact(name_bytes);
    }

    /// The encoded shape of its record, which is empty if the fields alone give the record.
    pub(crate) fn shape(&self) -> &[u8] {
        &self.shape
    }

    pub(crate) fn set_shape(&mut self, shape: Vec<u8>) {
        self.shape = shape;
    }

    pub(crate) fn with_id(mut self, id: &str) -> Self {
        id.clone_into(&mut self.id);
        self
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Every field name and value, in the order they were added.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        let fields = self.fields.iter();
        fields.map(|field| (&self.names[field.name.clone()], &field.value))
    }

    /// The first value of `field`. Takes time in step with the number of values.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.get_all(field).next()
    }

    /// The first value of `field`, if it is a text, a keyword or a stored string.
    pub fn get_str(&self, field: &str) -> Option<&str> {
        self.get(field)?.as_str()
    }

    /// Every value of `field`, in the order they were added.
    pub fn get_all<'a>(&'a self, field: &str) -> impl Iterator<Item = &'a Value> {
        let found = self.fields().filter(move |(name, _)| *name == field);
        found.map(|(_, value)| value)
    }

    /// The names and values of the searchable fields.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields()
            .filter_map(|(name, value)| Some((name, value.searched_text()?)))
    }

    /// The bytes that count towards the limit on a document.
    pub(crate) fn size(&self) -> usize {
        let fields = self.fields().map(|(name, value)| name.len() + value.size());
        self.id.len() + fields.sum::<usize>()
    }

    /// Checks everything about the document that does not depend on an index.
    pub(crate) fn validate(&self) -> Result<()> {
        if self.id.is_empty() {
            return Err(Error::invalid("a document's id cannot be empty"));
        }
        limits::check(self.id.len(), limits::ID_BYTES, "bytes in an id")?;
        self.validate_fields()
    }

    /// As [`validate`](Self::validate), whatever the id.
    pub(crate) fn validate_fields(&self) -> Result<()> {
        limits::check(self.size(), limits::DOCUMENT_BYTES, "bytes in a document")?;
        for (name, value) in self.fields() {
            validate_field_name(name)?;
            match value {
                Value::Keyword(keyword) | Value::TextKeyword(keyword) => {
                    limits::check(keyword.len(), limits::KEYWORD_BYTES, "bytes in a keyword")?;
                }
                Value::Number(number) if !number.as_f64().is_finite() => {
                    let message = format!("the field {name:?} holds {number}, which is not finite");
                    return Err(Error::invalid(message));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

pub(crate) fn validate_field_name(name: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::invalid("a field's name cannot be empty"));
    }
    limits::check(
        name.len(),
        limits::FIELD_NAME_BYTES,
        "bytes in a field name",
    )
}

impl PartialEq for Document {
    /// Compares the ids and the fields, and not the shapes of the records that they came from.
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.fields().eq(other.fields())
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("id", &self.id)
            .field("fields", &Vec::from_iter(self.fields()))
            .finish()
    }
}
