//! What a run did, and what it could not do.

use serde::Serialize;

use crate::records::message::count;

const EXAMPLES: usize = 3;

/// What [`Index::sync`](crate::Index::sync) did. It serializes as an object with the four counts,
/// and with `warnings` if there are any.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SyncReport {
    pub(super) added: u64,
    pub(super) updated: u64,
    pub(super) removed: u64,
    pub(super) unchanged: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) warnings: Vec<String>,
}

impl SyncReport {
    /// The files that had no document.
    pub fn added(&self) -> u64 {
        self.added
    }

    /// The files whose documents changed.
    pub fn updated(&self) -> u64 {
        self.updated
    }

    /// The documents that were deleted.
    pub fn removed(&self) -> u64 {
        self.removed
    }

    /// The files whose documents stayed as they were.
    pub fn unchanged(&self) -> u64 {
        self.unchanged
    }

    /// Removes and gives the messages about files that were not read whole, each with its cause.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}

/// How often something happened, with its first few cases.
#[derive(Default)]
pub struct Tally {
    total: u64,
    examples: Vec<String>,
}

impl Tally {
    /// Counts a case.
    pub fn add(&mut self, example: String) {
        self.total += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(example);
        }
    }

    /// One line, for examples that are only names.
    pub fn list(&self, verb: &str, noun: &str, after: &str) -> Vec<String> {
        let more = if self.total > EXAMPLES as u64 {
            ", …"
        } else {
            ""
        };
        let (files, names) = (count(self.total, noun), self.examples.join(", "));
        Vec::from_iter((self.total > 0).then(|| format!("{verb} {files}{after}: {names}{more}")))
    }

    /// A line for each example, since each has its reason.
    pub fn lines(&self, verb: &str, noun: &str) -> Vec<String> {
        let total = (self.total > 1).then(|| format!("{} in all", count(self.total, noun)));
        let lines = self.examples.iter().chain(&total);
        lines.map(|line| format!("{verb} {line}")).collect()
    }
}
