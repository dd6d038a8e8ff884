//! Collectors: what a search does with its matches. The drivers know nothing else about them.

mod aggregate;
pub(super) mod cursor;
mod exact_sum;
mod histogram;
mod sorted;
mod summaries;
mod top;

pub(super) use aggregate::Aggregates;
pub(super) use sorted::{Entry, Sorted};
pub(crate) use top::{Ranked, TopK};
#[cfg(feature = "serde")]
pub(super) use {exact_sum::ExactSum, summaries::check_buckets};

use super::scorer::NO_MIN_SCORE;
use super::{Corpus, SegmentOrd};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::{DocId, LiveSegment};

/// Is given each live match once, a segment at a time, in no promised order within the segment.
pub(super) trait Collector {
    fn begin_segment(&mut self, _segment: SegmentOrd) -> Result<()> {
        Ok(())
    }

    /// Takes up to 128 ascending documents. `scores` is empty if the driver computes none.
    fn collect(&mut self, docs: &[DocId], scores: &[Score]) -> Result<()>;

    /// Is told that every document of the segment is a live match. Gives false if it needs them
    /// listed all the same.
    fn collect_all(&mut self, _documents: u32) -> Result<bool> {
        Ok(false)
    }

    fn end_segment(&mut self) -> Result<()> {
        Ok(())
    }

    /// The minimum competitive score: the driver may leave out any match below it. It never falls.
    fn min_score(&self) -> Score {
        NO_MIN_SCORE
    }

    /// Raises [`min_score`](Self::min_score) as far as it can, before a decision that depends on it.
    fn tighten(&mut self) -> Result<()> {
        Ok(())
    }

    /// Where to add the number of matches, if it needs nothing else of them.
    fn counter(&mut self) -> Option<&mut u64> {
        None
    }
}

/// A collector whose work threads can share.
pub(super) trait Divisible: Collector + Send + Sized {
    /// An empty one, to be given some of the matches and then [absorbed](Self::absorb).
    fn divide(&mut self) -> Result<Self>;

    fn absorb(&mut self, share: Self) -> Result<()>;

    /// What a match costs it, in postings read.
    fn work_per_match(&self) -> u64 {
        0
    }
}

/// Gives every match to the aggregates, and those that may compete to the top k.
pub(super) struct Both<'a>(pub TopK<'a>, pub Aggregates<'a>);

impl Collector for Both<'_> {
    fn begin_segment(&mut self, segment: SegmentOrd) -> Result<()> {
        self.0.begin_segment(segment)?;
        self.1.begin_segment(segment)
    }

    fn collect(&mut self, docs: &[DocId], scores: &[Score]) -> Result<()> {
        self.0.collect_competitive(docs, scores)?;
        self.1.collect(docs, scores)
    }

    fn end_segment(&mut self) -> Result<()> {
        self.1.end_segment()
    }
}

impl Divisible for Both<'_> {
    fn divide(&mut self) -> Result<Self> {
        Ok(Self(self.0.divide()?, self.1.divide()?))
    }

    fn absorb(&mut self, share: Self) -> Result<()> {
        self.0.absorb(share.0)?;
        self.1.absorb(share.1)
    }
}

pub(super) struct Count(pub u64);

impl Divisible for Count {
    fn divide(&mut self) -> Result<Self> {
        Ok(Self(0))
    }

    fn absorb(&mut self, share: Self) -> Result<()> {
        self.0 += share.0;
        Ok(())
    }
}

impl Collector for Count {
    fn collect(&mut self, docs: &[DocId], _: &[Score]) -> Result<()> {
        self.0 += docs.len() as u64;
        Ok(())
    }

    fn counter(&mut self) -> Option<&mut u64> {
        Some(&mut self.0)
    }
}

/// Gathers all the matches of a segment, and then visits them.
pub(super) struct EachSegment<'a, F> {
    corpus: &'a Corpus,
    segment: SegmentOrd,
    docs: Vec<DocId>,
    visit: F,
}

impl<'a, F> EachSegment<'a, F> {
    pub fn new(corpus: &'a Corpus, visit: F) -> Self {
        Self {
            corpus,
            segment: SegmentOrd::default(),
            docs: Vec::new(),
            visit,
        }
    }
}

impl<F: FnMut(&LiveSegment, &[DocId]) -> Result<()>> Collector for EachSegment<'_, F> {
    fn begin_segment(&mut self, segment: SegmentOrd) -> Result<()> {
        self.segment = segment;
        self.docs.clear();
        Ok(())
    }

    fn collect(&mut self, docs: &[DocId], _: &[Score]) -> Result<()> {
        self.docs.extend_from_slice(docs);
        Ok(())
    }

    fn end_segment(&mut self) -> Result<()> {
        if self.docs.is_empty() {
            return Ok(());
        }
        (self.visit)(self.corpus.segment(self.segment), &self.docs)
    }
}
