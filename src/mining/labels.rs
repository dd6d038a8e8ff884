//! The class of each document, as a reader keeps it.

pub(super) const UNLABELLED: u32 = u32::MAX;

pub(super) struct Labels {
    pub field: String,
    /// Two or more labels, ascending, each with the number of its documents.
    pub classes: Vec<(String, u64)>,
    pub by_document: Vec<u32>,
}

impl Labels {
    pub fn class_of(&self, doc: u32) -> Option<usize> {
        Some(self.by_document[doc as usize])
            .filter(|&class| class != UNLABELLED)
            .map(|class| class as usize)
    }
}
