//! What reading left out or reinterpreted, kept until the progress bar is gone.

use crate::output::{count, warn};

const EXAMPLES: usize = 5;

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

    fn report(&self, verb: &str, noun: &str) {
        for example in &self.examples {
            warn(format!("{verb} {example}"));
        }
        if self.total > 0 {
            warn(format!("{verb} {} in all", count(self.total, noun)));
        }
    }
}

#[derive(Default)]
pub struct Notes {
    pub binary: Tally,
    pub unreadable: Tally,
    pub as_text: Tally,
    pub other: Vec<String>,
}

impl Notes {
    /// Prints the notes as warnings.
    pub fn report(&self) {
        let Tally { total, examples } = &self.binary;
        if *total > 0 {
            let more = if *total > EXAMPLES as u64 {
                ", …"
            } else {
                ""
            };
            let (files, names) = (count(*total, "binary file"), examples.join(", "));
            warn(format!("skipped {files}: {names}{more}"));
        }
        self.unreadable.report("skipped", "unreadable file");
        self.as_text.report("read as plain text", "JSON file");
        self.other.iter().for_each(warn);
    }
}
