//! One entry of a ranking.

use std::fmt;

use super::DocAddress;
use crate::codec::short::{Head, ShortAscii};

/// A document's id with its score. Higher scores are better.
#[derive(Clone)]
pub struct Hit {
    id: Id,
    score: f32,
    /// Where the search found it. Equal hits may differ in this.
    pub(crate) address: Option<DocAddress>,
}

impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.score == other.score
    }
}

impl fmt::Debug for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hit")
            .field("id", &self.id())
            .field("score", &self.score)
            .finish()
    }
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

impl Hit {
    /// A hit of the caller's own, such as one from a vector search that is to be fused.
    pub fn new(id: impl Into<String>, score: f32) -> Self {
        let id = id.into();
        match Head::of(id.as_bytes(), id.len()).to_ascii(id.len()) {
            Some(short) => Self::with_short_id(short, score),
            None => Self {
                id: Id::Long(id.into()),
                score,
                address: None,
            },
        }
    }

    #[inline]
    pub(crate) fn with_short_id(id: ShortAscii, score: f32) -> Self {
        Self {
            id: Id::Short(id),
            score,
            address: None,
        }
    }

    #[inline]
    pub(crate) fn at(mut self, address: DocAddress) -> Self {
        self.address = Some(address);
        self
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
