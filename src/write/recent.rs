//! The documents that a writer has put or deleted and not yet flushed, so that it can read its own
//! changes without a segment for each.

use std::collections::HashMap;

use crate::document::Document;
use crate::segment::records;

/// What an entry takes beyond its bytes: its slot in the table, and two allocations.
const ENTRY_OVERHEAD: usize = 96;

#[derive(Default)]
pub(crate) struct RecentChanges {
    /// Each id's stored form, which is what a reader will get, or `None` if it is deleted.
    records: HashMap<Box<str>, Option<Box<[u8]>>, foldhash::fast::RandomState>,
    memory: usize,
    scratch: Vec<u8>,
}

impl RecentChanges {
    /// Keeps only the id unless the index `stores` documents.
    pub fn put(&mut self, document: &Document, stores: bool) {
        self.scratch.clear();
        if stores {
            records::encode_whole(document, &mut self.scratch);
        }
        self.memory += document.id().len() + self.scratch.len() + ENTRY_OVERHEAD;
        let record = self.scratch.as_slice().into();
        self.records.insert(document.id().into(), Some(record));
    }

    pub fn delete(&mut self, id: &str) {
        self.memory += id.len() + ENTRY_OVERHEAD;
        self.records.insert(id.into(), None);
    }

    /// `None` if nothing has happened to `id`, or else whether its last change was a put.
    pub fn contains(&self, id: &str) -> Option<bool> {
        self.records.get(id).map(Option::is_some)
    }

    /// The document, if the last change to `id` was a put.
    pub fn get(&self, id: &str) -> Option<Document> {
        records::decode_stored(id, self.records.get(id)?.as_ref()?)
    }

    /// No less than the bytes that it holds.
    pub fn memory(&self) -> usize {
        self.memory
    }
}
