//! The size of an index.

use std::collections::BTreeMap;

use crate::commit::snapshot::Snapshot;
use crate::search::Corpus;

/// The start of the metadata keys that lexmap keeps for itself.
pub(crate) const RESERVED_METADATA: &str = "lexmap.";

/// The size and the metadata of what a [`Reader`](crate::Reader) sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    documents: u64,
    deleted: u64,
    segments: usize,
    tokens: u64,
    bytes: u64,
    metadata: BTreeMap<String, Vec<u8>>,
}

impl Stats {
    pub(super) fn new<'a>(
        corpus: &Corpus,
        snapshots: impl DoubleEndedIterator<Item = &'a Snapshot> + Clone,
    ) -> Self {
        let metadata = snapshots
            .clone()
            .rev()
            .flat_map(|snapshot| &snapshot.manifest.metadata);
        let metadata = metadata.filter(|(key, _)| !key.starts_with(RESERVED_METADATA));
        let written: u64 = corpus
            .segments
            .iter()
            .map(|segment| u64::from(segment.documents()))
            .sum();
        Self {
            documents: corpus.documents,
            deleted: written - corpus.documents,
            segments: corpus.segments.len(),
            tokens: corpus.tokens,
            metadata: metadata
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
            bytes: snapshots
                .flat_map(Snapshot::files)
                .map(|(_, len)| len)
                .sum(),
        }
    }

    /// The live documents.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// The deleted and replaced documents that take room until a merge.
    pub fn deleted(&self) -> u64 {
        self.deleted
    }

    /// The files that a search goes through one by one.
    pub fn segments(&self) -> usize {
        self.segments
    }

    /// The words in the live documents' text fields.
    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// The bytes of the segments, their deletions and the log's records on disk.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The application's keys, each with what [`Reader::metadata`](crate::Reader::metadata) gives.
    pub fn metadata(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.metadata.iter().map(|(key, value)| (&**key, &**value))
    }
}
