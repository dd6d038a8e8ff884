//! Up to 128 candidates, side by side with their scores so far.

use super::context::SegmentContext;
use crate::codec::simd::{self, LANES, Lanes, Mask, Simd};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

#[repr(C, align(64))]
pub(super) struct Batch {
    pub docs: Lanes<u32>,
    pub scores: Lanes<f32>,
    /// Valid after [`load_norms`](Self::load_norms).
    pub norms: Lanes<f32>,
    pub len: usize,
    has_norms: bool,
}

impl Batch {
    pub fn new() -> Self {
        Self {
            docs: [0; LANES],
            scores: [0.0; LANES],
            norms: [0.0; LANES],
            len: 0,
            has_norms: false,
        }
    }

    /// Ascending.
    #[inline(always)]
    pub fn docs(&self) -> &[u32] {
        &self.docs[..self.len]
    }

    #[inline(always)]
    pub fn all(&self) -> Mask {
        simd::first_lanes(self.len)
    }

    /// Adds documents that follow those in the batch, and for which it has room.
    #[inline(always)]
    pub fn extend(&mut self, docs: &[DocId]) {
        self.docs[self.len..self.len + docs.len()].copy_from_slice(docs);
        self.len += docs.len();
    }

    /// Call this once the documents are in, before the first clause scores them.
    #[inline(always)]
    pub fn start(&mut self) {
        (self.scores, self.has_norms) = ([0.0; LANES], false);
    }

    #[inline(always)]
    pub fn load_norms(&mut self, context: &SegmentContext) -> Result<()> {
        if !self.has_norms {
            context.norms(&self.docs[..self.len], &mut self.norms)?;
            self.has_norms = true;
        }
        Ok(())
    }

    /// Starts with [`SegmentContext::least_norms`], if those are worth a pass of their own.
    #[inline(always)]
    pub fn start_with_least_norms(&mut self, context: &SegmentContext) -> Result<bool> {
        let has_norms = context.least_norms(&self.docs[..self.len], &mut self.norms)?;
        if has_norms {
            (self.scores, self.has_norms) = ([0.0; LANES], true);
        }
        Ok(has_norms)
    }

    /// The lanes whose score is `min_score` or more.
    #[inline(always)]
    pub fn at_least(&self, simd: Simd, min_score: Score) -> Mask {
        simd.at_least(&self.scores[..self.len], min_score)
    }

    /// Drops the lanes that are not in `mask`.
    #[inline(always)]
    pub fn keep(&mut self, simd: Simd, mask: Mask) {
        let mask = mask & self.all();
        if mask == self.all() {
            return;
        }
        self.len = mask.count_ones() as usize;
        simd.compress(&mut self.docs, mask);
        simd.compress(zerocopy::transmute_mut!(&mut self.scores), mask);
        if self.has_norms {
            simd.compress(zerocopy::transmute_mut!(&mut self.norms), mask);
        }
    }
}
