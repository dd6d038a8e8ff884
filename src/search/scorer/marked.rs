//! Matches the documents of a bitmap in memory.

use super::{BoxedScorer, Scorer};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{LANES, Mask, Simd};
use crate::error::Result;
use crate::query::plan::Spelling;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::sections::words::{self, Listing};

pub(super) struct Marked {
    simd: Simd,
    docs: Vec<Word>,
    count: u32,
}

impl Marked {
    pub fn new(simd: Simd, docs: Vec<Word>) -> Self {
        let count = simd.count_ones(&docs) as u32;
        Self { simd, docs, count }
    }

    /// `None` if it has no document.
    pub fn boxed<'a>(self) -> Option<BoxedScorer<'a>> {
        (self.count > 0).then(|| Box::new(self) as BoxedScorer)
    }
}

/// The documents that have one of `spellings`. An unproven one counts wherever its term is.
pub(super) fn with_spellings(context: &SegmentContext, spellings: &[Spelling]) -> Result<Marked> {
    let segment = context.segment;
    let terms = segment.terms()?;
    let mut docs = bitmap::zeroed(segment.documents());
    for Spelling { key, term } in spellings {
        context.meter.spend(LANES)?;
        let listing = key
            .as_ref()
            .map_or(Ok(Some(Listing::ALL)), |key| words::find(segment, key))?;
        let (Some(mut listing), Some(offset)) = (listing, terms.get(term.as_bytes())?) else {
            continue;
        };
        if listing.unproven(segment)? > 0 {
            listing = Listing::ALL;
        }
        listing.for_each_batch(segment, &segment.list_at(offset)?, |some| {
            bitmap::insert_ascending(&mut docs, some, 0);
            context.meter.spend(LANES * 2).map(|()| true)
        })?;
    }
    Ok(Marked::new(context.simd, docs))
}

impl Scorer for Marked {
    fn cost(&self) -> u32 {
        self.count
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn known_count(&self) -> Option<u32> {
        Some(self.count)
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        Ok(self.simd.test_bits(&self.docs, docs))
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        let words = self.docs.get(start as usize / 64..).unwrap_or_default();
        self.simd.combine(window, words, |marked, own| marked | own);
        Ok(())
    }
}
