//! Adding up a query's terms over their lists, for a search and for neighbours alike.

use super::Space;
use super::columns::Block;
use crate::error::Result;
use crate::segment::DocId;
use crate::segment::postings::Postings;

/// The sums of this many documents take 64 KiB, and so stay in the processor's nearest caches.
pub(super) const WINDOW: u32 = 8192;
/// Covers the rounding of the bounds, and of scores to `f32`.
pub(super) const ROUNDING_SLACK: f64 = 1.0 - 1e-6;

/// A term of a query, and what a document's damped count of it is multiplied by.
pub(super) struct Factor {
    pub factor: f64,
    /// Of its list in each segment.
    pub offsets: Vec<Option<u64>>,
}

impl<'a> Space<'a> {
    /// The term's list in the segment at `ordinal`, if it has one.
    pub(super) fn open(&self, ordinal: usize, term: &Factor) -> Result<Option<Postings<'a>>> {
        let segment = &self.corpus.segments[ordinal];
        let open = |offset| Postings::new(segment.list_at(offset)?, self.corpus.simd);
        term.offsets[ordinal].map(open).transpose()
    }

    /// Adds one list's part to the sums of the documents from `start` on.
    #[inline]
    pub(super) fn accumulate(
        &self,
        block: &mut Block,
        postings: &mut Postings,
        hidden: &[(DocId, u32)],
        factor: f64,
        start: DocId,
        sums: &mut [f64],
    ) -> Result<()> {
        let damping = &self.statistics.damping;
        block.read(
            postings,
            hidden,
            start..start + sums.len() as u32,
            |docs, counts| {
                for (&doc, &count) in docs.iter().zip(counts) {
                    sums[(doc - start) as usize] += factor * damping.of(count);
                }
            },
        )
    }
}
