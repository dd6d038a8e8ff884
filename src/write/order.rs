//! Numbers a buffer's documents by their length.

use super::buffer::{Buffer, length_class};
use crate::segment::DocId;

/// The numbers that a buffer's entries get in the segment.
pub(super) struct Order {
    /// The entry that each document is.
    pub entries: Vec<u32>,
    /// The document that each entry becomes.
    pub docs: Vec<DocId>,
    /// Of each document.
    pub lengths: Vec<u32>,
}

impl Order {
    pub fn of(buffer: &Buffer) -> Self {
        let length = |&entry: &u32| buffer.entries[entry as usize].length;
        let mut entries: Vec<u32> = (0..buffer.entries.len() as u32).collect();
        entries.sort_by_key(|entry| length_class(length(entry)));
        let mut docs = vec![0; entries.len()];
        entries
            .iter()
            .zip(0..)
            .for_each(|(&entry, doc)| docs[entry as usize] = doc);
        Self {
            lengths: entries.iter().map(length).collect(),
            entries,
            docs,
        }
    }
}
