//! The options that give a record's fields their roles.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::message::Spelling;
use super::number::Decimal;
use crate::document::TimeZone;

/// Which field of a record is its id, and how the others are indexed.
///
/// By default the id is `id` or `_id`, every other string is searched, and numbers and Booleans
/// are only stored. Names match a record's in any letter case. The index remembers the id's field
/// and each field's kind, so a later [`Mapper`](super::Mapper) needs none of them again.
///
/// It deserializes from an object whose keys are the names of these methods.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Mapping {
    pub(super) id: Option<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) text: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) keyword: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) number: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) date: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) unstored: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) vector: Vec<String>,
    #[serde(deserialize_with = "super::names")]
    pub(super) substring: Vec<String>,
    pub(super) decimal: Option<Decimal>,
    pub(super) date_format: Option<String>,
    pub(super) split: BTreeMap<String, char>,
    pub(crate) time_zone: Option<TimeZone>,
    #[serde(skip)]
    pub(super) spelling: Spelling,
}

impl Mapping {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The id's field. A number there is read as its text.
    pub fn id(mut self, field: impl Into<String>) -> Self {
        self.id = Some(field.into());
        self
    }

    /// The only fields that are searched. One that is also a [keyword](Self::keyword) is both.
    pub fn text(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.text.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Fields that are matched whole. Numbers and Booleans are matched as their text.
    pub fn keyword(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.keyword.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Fields of numbers. `N/A`, `NaN` and the like count as no value, with a warning.
    pub fn number(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.number.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Fields of days and times, in ISO 8601 or the [format](Self::date_format) given.
    pub fn date(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.date.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Fields that are searched but not stored.
    pub fn unstored(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.unstored.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Fields that each hold a list of numbers to search by. Each is `FIELD`, or `FIELD:cosine`,
    /// `FIELD:dot` or `FIELD:l2` to name its [metric](crate::Metric).
    pub fn vector(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.vector.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Text or keyword fields that get an [index of substrings](crate::Writer::index_substrings).
    pub fn substring(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.substring.extend(fields.into_iter().map(Into::into));
        self
    }

    /// The decimal mark of numbers that are given as strings, which may then group their thousands.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// Another spelling of dates, in the notation of `strptime`, such as `%d.%m.%Y %H:%M`. ISO 8601
    /// is still read, and so is the day alone where the format ends in a time.
    pub fn date_format(mut self, format: impl Into<String>) -> Self {
        self.date_format = Some(format.into());
        self
    }

    /// Reads each string of `field` as a list, with `separator` between its items. The space around
    /// an item is dropped, and so is an empty one.
    pub fn split(mut self, field: impl Into<String>, separator: char) -> Self {
        self.split.insert(field.into(), separator);
        self
    }

    /// Only what it says of how values are written, and no field's kind.
    pub(crate) fn formats(&self) -> Self {
        let (split, spelling) = (self.split.clone(), self.spelling);
        Self {
            split,
            spelling,
            ..Self::new().with_formats_of(self)
        }
    }

    /// Takes the formats of dates and numbers from `other`, where it has none of its own.
    pub(crate) fn with_formats_of(mut self, other: &Self) -> Self {
        self.decimal = self.decimal.or(other.decimal);
        self.date_format = self.date_format.or_else(|| other.date_format.clone());
        self.time_zone = self.time_zone.or_else(|| other.time_zone.clone());
        self
    }

    /// The zone of the days and times that have no offset: UTC by default.
    pub fn time_zone(mut self, zone: TimeZone) -> Self {
        self.time_zone = Some(zone);
        self
    }

    /// Makes errors and warnings name these options as a command's flags, such as `--date-format`.
    pub fn named_as_flags(mut self) -> Self {
        self.spelling = Spelling::Flags;
        self
    }
}
