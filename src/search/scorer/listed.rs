//! Matches the documents of a list in memory.

use std::ops::Range;

use super::{Lead, Scorer};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{LANES, Lanes, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

/// Ascending documents.
pub(super) struct Listed(Vec<DocId>);

impl Listed {
    pub fn new(mut docs: Vec<DocId>) -> Self {
        docs.sort_unstable();
        docs.dedup();
        Self(docs)
    }

    fn within(&self, range: Range<DocId>) -> &[u32] {
        let [start, end] =
            [range.start, range.end].map(|end| self.0.partition_point(|&doc| doc < end));
        &self.0[start..end]
    }
}

impl Scorer for Listed {
    fn cost(&self) -> u32 {
        self.0.len() as u32
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        let held = |doc| Mask::from(self.0.binary_search(doc).is_ok());
        Ok(docs.iter().rfold(0, |mask, doc| mask << 1 | held(doc)))
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        bitmap::insert_ascending(
            window,
            self.within(start..start + window.len() as u32 * 64),
            start,
        );
        Ok(())
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        Some(self)
    }
}

impl Lead for Listed {
    fn is_dense(&mut self) -> bool {
        false
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        _min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let docs = self.within(range.clone());
        let len = docs.len().min(LANES);
        out[..len].copy_from_slice(&docs[..len]);
        range.start = docs.get(len).copied().unwrap_or(range.end);
        Ok(len)
    }
}
