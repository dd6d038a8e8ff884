//! What reading left out or reinterpreted, kept until the progress bar is gone.

use lexmap::shared::Tally;

use crate::output::warn;

#[derive(Default)]
pub struct Notes {
    pub binary: Tally,
    pub empty: Tally,
    pub unreadable: Tally,
    pub as_text: Tally,
    pub headers: Tally,
    pub other: Vec<String>,
}

impl Notes {
    /// Prints the notes as warnings.
    pub fn report(&self) {
        let tallies = [
            self.binary.list("skipped", "binary file", ""),
            self.empty.list("skipped", "file", " with no records"),
            self.unreadable.lines("skipped", "unreadable file"),
            self.as_text.lines("read as plain text", "file"),
            self.headers.lines("took", "such header"),
        ];
        tallies.iter().flatten().chain(&self.other).for_each(warn);
    }
}
