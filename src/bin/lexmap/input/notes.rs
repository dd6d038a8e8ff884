//! What reading left out or reinterpreted, kept until the progress bar is gone.

use crate::output::{count, warn};

const EXAMPLES: usize = 3;

/// How often something happened, with its first few cases.
#[derive(Default)]
pub struct Tally {
    total: u64,
    examples: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, example: String) {
        self.total += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(example);
        }
    }

    /// One line, for examples that are only names.
    fn list(&self, verb: &str, noun: &str, after: &str) {
        let more = if self.total > EXAMPLES as u64 {
            ", …"
        } else {
            ""
        };
        if self.total > 0 {
            let (files, names) = (count(self.total, noun), self.examples.join(", "));
            warn(format!("{verb} {files}{after}: {names}{more}"));
        }
    }

    /// A line for each example, since each has its reason.
    fn report(&self, verb: &str, noun: &str) {
        for example in &self.examples {
            warn(format!("{verb} {example}"));
        }
        if self.total > 1 {
            warn(format!("{verb} {} in all", count(self.total, noun)));
        }
    }
}

#[derive(Default)]
pub struct Notes {
    pub binary: Tally,
    pub name_only: Tally,
    pub empty: Tally,
    pub unreadable: Tally,
    pub as_text: Tally,
    pub headers: Tally,
    pub other: Vec<String>,
}

impl Notes {
    /// Prints the notes as warnings.
    pub fn report(&self) {
        self.binary.list("skipped", "binary file", "");
        self.name_only
            .list("indexed", "binary file", " by name alone");
        self.empty.list("skipped", "file", " with no records");
        self.unreadable.report("skipped", "unreadable file");
        self.as_text.report("read as plain text", "file");
        self.headers.report("took", "such header");
        self.other.iter().for_each(warn);
    }
}
