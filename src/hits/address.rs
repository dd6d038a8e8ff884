//! Where a document is. Unlike its id, that tells it from another shard's.

use crate::segment::DocId;

/// A segment's index in its corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SegmentOrd(u32);

impl SegmentOrd {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A document of a corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DocAddress {
    pub segment: SegmentOrd,
    pub doc: DocId,
}
