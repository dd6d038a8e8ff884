//! One entry of a ranking.

use std::fmt;

use crate::codec::short::{Head, ShortAscii};

/// A document's id with its score. Higher scores are better.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    id: Id,
    score: f32,
}

/// Always short if it can be. A page of a thousand hits then takes one allocation.
#[derive(Clone, PartialEq)]
enum Id {
    Short(ShortAscii),
    Long(Box<str>),
}

impl Id {
    #[inline]
    fn as_str(&self) -> &str {
        match self {
            Self::Short(short) => short.as_str(),
            Self::Long(long) => long,
        }
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Hit {
    /// A hit of the caller's own, such as one from a vector search that is to be fused.
    pub fn new(id: impl Into<String>, score: f32) -> Self {
        let id = id.into();
        match Head::of(id.as_bytes(), id.len()).to_ascii(id.len()) {
            Some(short) => Self::with_short_id(short, score),
            None => Self {
                id: Id::Long(id.into()),
                score,
            },
        }
    }

    #[inline]
    pub(crate) fn with_short_id(id: ShortAscii, score: f32) -> Self {
        let id = Id::Short(id);
        Self { id, score }
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        self.id.as_str()
    }

    /// The document's score.
    pub fn score(&self) -> f32 {
        self.score
    }
}
