//! One input of a merge, and the new numbers of its documents and fields.

use crate::codec::bitmap::Directory;
use crate::error::Result;
use crate::segment::LiveSegment;
use crate::segment::lengths::Lengths;

pub(super) struct Source<'a> {
    pub segment: &'a LiveSegment,
    pub lengths: Lengths<'a>,
    /// The new number of each field.
    pub fields: Vec<u32>,
    /// The new number of its first live document.
    pub first_doc: u32,
    deleted_ranks: Directory,
}

impl<'a> Source<'a> {
    pub fn new(segment: &'a LiveSegment, first_doc: u32, fields: Vec<u32>) -> Result<Self> {
        // A page verified long ago may since have been read from the disk again, and what is copied
        // gets a fresh checksum.
        segment.pages().forget_verified();
        let (lengths, deleted_ranks) = (
            segment.lengths()?.verified()?,
            Directory::of(segment.deleted()),
        );
        Ok(Self {
            segment,
            lengths,
            fields,
            first_doc,
            deleted_ranks,
        })
    }

    /// The new number of a live document.
    #[inline(always)]
    pub fn renumber(&self, doc: u32) -> u32 {
        self.first_doc + doc - self.deleted_ranks.over(self.segment.deleted()).rank(doc)
    }
}
