//! A field's values, and the kinds of field that hold them.

use std::fmt;
use std::time::SystemTime;

use super::{Date, Number};
use crate::codec::vector::Metric;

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
    /// An instant that filters match by range.
    Date(Date),
    /// A value of a keyword field, which filters match as `true` or `false`.
    Bool(bool),
    /// A string that is both searched as text and matched whole as a keyword.
    TextKeyword(String),
    /// Text that is searched, and left out of the stored document.
    UnstoredText(String),
    /// An embedding, which a [`Nearest`](crate::Nearest) search ranks by.
    Vector(Vec<f32>),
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
    /// Instants, matched by range filters; no part of any score.
    Date,
    /// Both analysed and searched, and matched exactly by filters.
    TextKeyword,
    /// Analysed and searched, but not stored.
    UnstoredText,
    /// At most one vector for each document. Declare it with [`FieldKind::vector`].
    #[non_exhaustive]
    Vector {
        /// `None` only in the kind of a value, which suits a field of any metric.
        metric: Option<Metric>,
        /// `None` until the field's first value fixes it.
        dimension: Option<u16>,
    },
}

impl Value {
    /// The kind of field that holds such a value.
    pub fn kind(&self) -> FieldKind {
        match self {
            Self::Text(_) => FieldKind::Text,
            Self::Keyword(_) | Self::Bool(_) => FieldKind::Keyword,
            Self::Number(_) => FieldKind::Number,
            Self::Stored(_) | Self::Bytes(_) => FieldKind::Stored,
            Self::Date(_) => FieldKind::Date,
            Self::TextKeyword(_) => FieldKind::TextKeyword,
            Self::UnstoredText(_) => FieldKind::UnstoredText,
            Self::Vector(vector) => FieldKind::Vector {
                metric: None,
                dimension: vector.len().try_into().ok(),
            },
        }
    }

    /// The string of a text, keyword or stored value.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text)
            | Self::Keyword(text)
            | Self::Stored(text)
            | Self::TextKeyword(text)
            | Self::UnstoredText(text) => Some(text),
            Self::Number(_) | Self::Bytes(_) | Self::Date(_) | Self::Bool(_) | Self::Vector(_) => {
                None
            }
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

    /// The instant of a date value.
    pub fn as_date(&self) -> Option<Date> {
        match self {
            Self::Date(date) => Some(*date),
            _ => None,
        }
    }

    /// The truth of a Boolean value.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(truth) => Some(*truth),
            _ => None,
        }
    }

    /// The floats of a vector value.
    pub fn as_vector(&self) -> Option<&[f32]> {
        match self {
            Self::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// The text that the analyzer reads.
    pub(crate) fn searched_text(&self) -> Option<&str> {
        self.as_str().filter(|_| self.kind().is_text())
    }

    /// The keyword that filters match.
    pub(crate) fn filtered_keyword(&self) -> Option<&str> {
        match self {
            Self::Keyword(keyword) | Self::TextKeyword(keyword) => Some(keyword),
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            _ => None,
        }
    }

    /// The bytes that count towards the limit on a document.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Vector(vector) => size_of_val(&**vector),
            _ => self.as_str().map_or(size_of::<u64>(), str::len),
        }
    }
}

macro_rules! from_number {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(number: $type) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}
from_number!(i8, i16, i32, i64, u8, u16, u32, u64, usize, f32, f64);

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<Date> for Value {
    fn from(date: Date) -> Self {
        Self::Date(date)
    }
}

impl From<SystemTime> for Value {
    fn from(time: SystemTime) -> Self {
        Self::Date(time.into())
    }
}

impl FieldKind {
    /// Whether the field's values are analysed and searched.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::TextKeyword | Self::UnstoredText)
    }

    /// Whether filters match the field's values whole.
    pub fn is_keyword(self) -> bool {
        matches!(self, Self::Keyword | Self::TextKeyword)
    }

    /// Whether the field's values are numbers in a segment, as dates are.
    pub(crate) fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Date)
    }

    /// Whether a field of this kind may have values of the kind `other`. A field that was only stored
    /// becomes text with its first text, and its earlier values stay as they are.
    pub(crate) fn admits(self, other: Self) -> bool {
        self.joined(other) == Some(self)
    }

    /// The kind of a field that is said to be of both kinds, if there is one.
    pub(crate) fn joined(self, other: Self) -> Option<Self> {
        fn agreed<T: PartialEq + Copy>(a: Option<T>, b: Option<T>) -> Option<Option<T>> {
            (a.or(b) == b.or(a)).then(|| a.or(b))
        }
        match (self, other) {
            (Self::Text, Self::Stored) | (Self::Stored, Self::Text) => Some(Self::Text),
            (
                Self::Vector { metric, dimension },
                Self::Vector {
                    metric: theirs,
                    dimension: size,
                },
            ) => Some(Self::Vector {
                metric: agreed(metric, theirs)?,
                dimension: agreed(dimension, size)?,
            }),
            _ => (self == other).then_some(self),
        }
    }

    /// The number that stands for the kind in every file. That of a vector has its dimension above
    /// the low four bits, and any other fits a byte.
    pub(crate) fn code(self) -> u32 {
        match self {
            Self::Text => 0,
            Self::Keyword => 1,
            Self::Number => 2,
            Self::Stored => 3,
            Self::Date => 4,
            Self::TextKeyword => 5,
            Self::UnstoredText => 6,
            Self::Vector { metric, dimension } => {
                8 + metric.map_or(0, |metric| 1 + metric as u32)
                    + 16 * u32::from(dimension.unwrap_or(0))
            }
        }
    }

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Some(match code {
            0 => Self::Text,
            1 => Self::Keyword,
            2 => Self::Number,
            3 => Self::Stored,
            4 => Self::Date,
            5 => Self::TextKeyword,
            6 => Self::UnstoredText,
            _ if (8..12).contains(&(code % 16))
                && code as usize / 16 <= crate::limits::DIMENSION =>
            {
                Self::Vector {
                    metric: (code as usize % 4).checked_sub(1).map(|at| Metric::ALL[at]),
                    dimension: Some((code / 16) as u16).filter(|&dimension| dimension > 0),
                }
            }
            _ => return None,
        })
    }
}

impl fmt::Display for FieldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Text => "text",
            Self::Keyword => "keyword",
            Self::Number => "number",
            Self::Stored => "stored",
            Self::Date => "date",
            Self::TextKeyword => "text and keyword",
            Self::UnstoredText => "unstored text",
            Self::Vector { metric: None, .. } => "vector",
            Self::Vector {
                metric: Some(metric),
                ..
            } => return f.pad(&format!("{metric} vector")),
        })
    }
}
