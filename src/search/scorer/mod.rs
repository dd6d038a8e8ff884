//! Scorers: the one contract by which every clause of a query is run in a segment.
//!
//! Documents come in ascending order, at most 128 at a time, and may be deleted ones. Matching is in
//! two phases, as in Lucene: a quick approximation, and a confirmation that may read positions. A
//! scorer may pass over any document that falls short of the minimum competitive score it is given.

mod at_least;
mod boolean;
mod boost;
mod condition;
mod group;
mod listed;
mod lists;
mod marked;
mod occurrences;
mod ordinals;
mod pattern;
mod rest;
mod term;
mod union;
mod updated;
mod weighted;

use std::ops::Range;

pub(super) use boolean::{BooleanScorer, Part};
pub(super) use group::{GroupScorer, held_members};

use super::batch::Batch;
use super::context::SegmentContext;
use super::weight::Node;
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

/// The minimum score that every document reaches.
pub(super) const NO_MIN_SCORE: Score = Score::NEG_INFINITY;

pub(super) trait Scorer {
    /// About how many documents it matches; more, if finding out takes more work than that.
    fn cost(&self) -> u32;

    /// No score is higher, and this is not negative.
    fn bound(&self) -> Score;

    /// The same for the documents in `range`.
    fn bound_in(&mut self, _range: Range<DocId>) -> Score {
        self.bound()
    }

    /// The most that a document earns by a word's expansions alone, or 0 if there are none. They are
    /// slow to look up, so a driver may grant every document this much until few are left.
    fn expansion_bound(&self) -> Score {
        0.0
    }

    /// Whether [`approximate`](Self::approximate) and [`mark`](Self::mark) give only matches.
    fn is_exact(&self) -> bool;

    /// Whether it is plain that every document of the segment matches.
    fn matches_all(&self) -> bool {
        false
    }

    /// How many documents it matches, deleted ones included, if that takes no reading.
    fn known_count(&self) -> Option<u32> {
        None
    }

    /// All the matches among `docs`, and perhaps others: what is quick to tell.
    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask>;

    /// Exactly the matches among `docs`.
    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.approximate(docs)
    }

    /// Adds its score to each lane that it matches, and gives those lanes. It may leave out a lane
    /// whose sum would be below `min_score`.
    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        self.matches(batch.docs())
    }

    /// As [`score`](Self::score), but a lane that only expansions could match is taken to match, with
    /// the [`expansion_bound`](Self::expansion_bound).
    fn overestimate(&mut self, batch: &mut Batch, min_score: Score) -> Result<Mask> {
        self.score(batch, min_score)
    }

    /// Sets the bit of each match that scores `min_score` or more, and perhaps of other documents. Bit 0
    /// of `window`, which has at most [`WINDOW`] words, is `start`, a multiple of 64.
    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()>;

    /// Clears the bits of `window` that [`mark`](Self::mark) would not set.
    fn intersect(
        &mut self,
        context: &SegmentContext,
        start: DocId,
        window: &mut [Word],
        min_score: Score,
    ) -> Result<()> {
        intersect(context, window, |marks| self.mark(start, marks, min_score))
    }

    /// A way to list candidates one block after another, if it has one.
    fn lead(&mut self) -> Option<&mut dyn Lead> {
        None
    }
}

pub(super) trait Lead {
    /// Whether marking windows takes less time than listing every candidate.
    fn is_dense(&mut self) -> bool;

    /// Lists the next of the documents in `range` that [`Scorer::mark`] would mark, perhaps none,
    /// and moves the start of `range` past them. Gives their number.
    fn next(
        &mut self,
        range: &mut Range<DocId>,
        min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize>;
}

/// The most words in a window. Several fit the first-level cache together.
pub(super) const WINDOW: usize = 256;

pub(super) type BoxedScorer<'a> = Box<dyn Scorer + 'a>;

/// `None` if it is plain that nothing in the segment matches.
pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    node: &'a Node,
) -> Result<Option<BoxedScorer<'a>>> {
    context.meter.spend(LANES)?;
    match node {
        Node::Words(words) => group::open(context, words),
        Node::Condition(plan) => condition::open(context, plan),
        Node::AtLeast(least, nodes) => at_least::open(context, *least, nodes),
        Node::Constant(node, score) => {
            Ok(open(context, node)?.map(|inner| boost::constant(inner, *score)))
        }
        Node::ValueScore(field, weight) => boost::by_value(context, field, *weight).map(Some),
        Node::Tree(tree) => {
            Ok(BooleanScorer::open(context, tree)?.map(|boolean| Box::new(boolean) as BoxedScorer))
        }
    }
}

/// Clears the bits of `window` that `mark` does not set.
pub(super) fn intersect(
    context: &SegmentContext,
    window: &mut [Word],
    mark: impl FnOnce(&mut [Word]) -> Result<()>,
) -> Result<()> {
    let marks = &mut [Word::ZERO; WINDOW][..window.len()];
    mark(marks)?;
    context
        .simd
        .combine(window, marks, |kept, marked| kept & marked);
    Ok(())
}

/// Which of the lanes in `among` pass `test`, which is given their documents alone.
#[inline]
pub(super) fn among(
    docs: &[DocId],
    among: Mask,
    test: impl FnOnce(&[u32]) -> Result<Mask>,
) -> Result<Mask> {
    if among == 0 {
        return Ok(0);
    }
    if among.count_ones() as usize == docs.len() {
        return test(docs);
    }
    let (picked, mut passed) = (Picked::new(docs, among), 0);
    simd::for_each_lane(test(picked.docs())?, |at| passed |= 1 << picked.lane(at));
    Ok(passed)
}

/// Some lanes of a batch, moved together.
pub(super) struct Picked {
    docs: Lanes<u32>,
    lanes: Lanes<u8>,
    len: usize,
}

impl Picked {
    #[inline]
    pub fn new(docs: &[DocId], mask: Mask) -> Self {
        let mut picked = Self {
            docs: [0; _],
            lanes: [0; _],
            len: 0,
        };
        let mut len = 0;
        simd::for_each_lane(mask, |lane| {
            (picked.docs[len % LANES], picked.lanes[len % LANES]) = (docs[lane], lane as u8);
            len += 1;
        });
        picked.len = len;
        picked
    }

    pub fn docs(&self) -> &[u32] {
        &self.docs[..self.len]
    }

    /// The lane that the document at `at` came from.
    #[inline(always)]
    pub fn lane(&self, at: usize) -> usize {
        usize::from(self.lanes[at]) % LANES
    }
}
