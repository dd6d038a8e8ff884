//! The answer to each operation, as JSON.

use std::collections::BTreeMap;
use std::error::Error as _;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::api::Stats;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::records::JsonView;
use crate::request::Response;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Answer {
    Search(Box<Response>),
    Get {
        documents: Stored,
    },
    Put {
        committed: usize,
        ids: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        deleted: Option<u64>,
        warnings: Vec<String>,
    },
    Update {
        updated: u64,
    },
    Alter {
        altered: u64,
    },
    Delete {
        deleted: u64,
    },
    Batch {
        answers: Vec<Option<Answer>>,
    },
    Stats(Stats),
    #[cfg(feature = "sync")]
    Sync(crate::sync::SyncReport),
    Check {
        ok: bool,
    },
    Version {
        protocol: u32,
        version: &'static str,
    },
    Keywords {
        keywords: Vec<Weighted>,
    },
    Summary {
        sentences: Vec<String>,
    },
    Vector {
        weights: BTreeMap<String, f32>,
    },
    Verdict {
        label: String,
        score: f32,
    },
    Failure {
        error: Error,
    },
}

#[derive(Serialize)]
pub(super) struct Weighted {
    pub word: String,
    pub weight: f32,
}

/// A list with each document, or `null` for an unknown id.
pub(super) struct Stored {
    pub documents: Vec<Option<Document>>,
    pub view: JsonView,
    pub is_source: bool,
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.documents.iter().map(|document| {
            (document.as_ref()).map(|document| self.view.entry(document, self.is_source))
        }))
    }
}

impl Serialize for Error {
    /// As the `error` of an answer: its `kind`, its `message` with any source's, and any `offset`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let message = self
            .source()
            .map_or_else(|| self.to_string(), |source| format!("{self}: {source}"));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", self.kind().name())?;
        map.serialize_entry("message", &message)?;
        self.offset()
            .map_or(Ok(()), |offset| map.serialize_entry("offset", &offset))?;
        map.end()
    }
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self::Failure { error }
    }
}

/// An answer behind the caller's own id.
#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    answer: Answer,
}

impl Envelope<'_> {
    pub fn line(id: Option<&RawValue>, answer: Result<Answer>) -> String {
        let write = |answer| serde_json::to_string(&Envelope { id, answer });
        let line = write(answer.unwrap_or_else(Answer::from));
        let line = line.or_else(|error| write(Error::invalid(error.to_string()).into()));
        let line = line.unwrap_or_default();
        // JSON has line ends only between its tokens, and only the caller's id can bring any.
        let breaks = ['\n', '\r', '\t'];
        if id.is_some_and(|id| id.get().contains(breaks)) {
            return line.replace(breaks, " ");
        }
        line
    }
}
