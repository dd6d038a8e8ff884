//! Documents, their fields and their values.

mod number;

use std::fmt;

pub use number::Number;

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
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    id: String,
    fields: Vec<(String, Value)>,
}

/// One value of a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Text that is analysed and searched.
    Text(String),
    /// A string that filters match exactly.
    Keyword(String),
    /// A number that filters match by range.
    Number(Number),
    /// A string that is only stored.
    Stored(String),
    /// Bytes that are only stored.
    Bytes(Vec<u8>),
}

/// How an index treats a field's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// Analysed and searched.
    Text,
    /// Matched exactly by filters; no part of any score.
    Keyword,
    /// Matched by range filters; no part of any score.
    Number,
    /// Only stored, as strings or bytes.
    Stored,
}

impl Document {
    /// A document with no fields. Ids are compared byte for byte and never analysed.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            fields: Vec::new(),
        }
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
        self.fields.push((field.into(), value));
        self
    }

    /// Removes every value of `field`. To change a stored document, get it, replace the field in
    /// this way and put it again.
    #[must_use]
    pub fn without(mut self, field: &str) -> Self {
        self.fields.retain(|(name, _)| name != field);
        self
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Every field name and value, in the order they were added.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(name, value)| (&**name, value))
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
        self.fields().filter_map(|(name, value)| match value {
            Value::Text(text) => Some((name, &**text)),
            _ => None,
        })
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
        limits::check(self.size(), limits::DOCUMENT_BYTES, "bytes in a document")?;
        for (name, value) in self.fields() {
            validate_field_name(name)?;
            match value {
                Value::Keyword(keyword) => {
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

impl Value {
    /// The kind of field that holds such a value.
    pub fn kind(&self) -> FieldKind {
        match self {
            Self::Text(_) => FieldKind::Text,
            Self::Keyword(_) => FieldKind::Keyword,
            Self::Number(_) => FieldKind::Number,
            Self::Stored(_) | Self::Bytes(_) => FieldKind::Stored,
        }
    }

    /// The string of a text, keyword or stored value.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Keyword(text) | Self::Stored(text) => Some(text),
            Self::Number(_) | Self::Bytes(_) => None,
        }
    }

    /// The number of a number value.
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The bytes of a bytes value.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Keyword(text) | Self::Stored(text) => text.len(),
            Self::Number(_) => size_of::<u64>(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

impl FieldKind {
    /// The byte that stands for the kind in every file.
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Text => 0,
            Self::Keyword => 1,
            Self::Number => 2,
            Self::Stored => 3,
        }
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        let kinds = [Self::Text, Self::Keyword, Self::Number, Self::Stored];
        kinds.into_iter().find(|kind| kind.code() == code)
    }
}

impl fmt::Display for FieldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Text => "text",
            Self::Keyword => "keyword",
            Self::Number => "number",
            Self::Stored => "stored",
        })
    }
}
