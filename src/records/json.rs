//! A JSON value that borrows from its document.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// A document as JSON, from a [`JsonView`](super::JsonView). Serialize it with `serde_json`, or walk
/// it to build another language's objects with no text in between.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    /// As the record spelt it.
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    /// Written as a list of numbers.
    Bytes(&'a [u8]),
    /// Written as a list of numbers.
    Floats(&'a [f32]),
    List(Vec<Json<'a>>),
    /// Its members keep their order.
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// The number or the Boolean that `text` spells, or else `text` as a string.
    pub(super) fn unquoted(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        let is_numeric = text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte));
        match &*text {
            "true" | "false" => Self::Bool(text == "true"),
            _ if is_numeric && serde_json::from_str::<IgnoredAny>(&text).is_ok() => {
                Self::Number(text)
            }
            _ => Self::String(text),
        }
    }

    /// The value whose JSON is `json`, which is a string, a number or a Boolean.
    pub(super) fn scalar(json: String) -> Self {
        serde_json::from_str::<String>(&json)
            .map_or_else(|_| Self::unquoted(json), |text| Self::String(text.into()))
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(truth) => truth.serialize(serializer),
            Self::Number(text) => {
                let spelt: &RawValue = serde_json::from_str(text).map_err(S::Error::custom)?;
                spelt.serialize(serializer)
            }
            Self::String(text) => text.serialize(serializer),
            Self::Bytes(bytes) => bytes.serialize(serializer),
            Self::Floats(floats) => floats.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}
