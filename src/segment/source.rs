//! One input of a merge, and the new numbers of its documents and fields.

use super::lengths::Lengths;
use super::{DocId, LiveSegment};
use crate::codec::bitmap::Directory;
use crate::error::Result;

pub(crate) struct Source<'a> {
    pub segment: &'a LiveSegment,
    pub lengths: Lengths<'a>,
    /// The new number of each field.
    pub fields: Vec<u32>,
    /// The new number of its first live document.
    pub first_doc: DocId,
    deleted_ranks: Directory,
}

impl<'a> Source<'a> {
    pub fn new(segment: &'a LiveSegment, first_doc: DocId, fields: Vec<u32>) -> Result<Self> {
        // A page verified long ago may since have been read from the disk again, and what is copied
        // gets a fresh checksum.
        segment.pages().forget_verified();
        Ok(Self {
            segment,
            lengths: segment.lengths()?.verified()?,
            fields,
            first_doc,
            deleted_ranks: Directory::of(segment.deleted()),
        })
    }

    /// The new number of a live document.
    #[inline(always)]
    pub fn renumber(&self, doc: DocId) -> DocId {
        self.first_doc + doc - self.deleted_ranks.over(self.segment.deleted()).rank(doc)
    }
}
