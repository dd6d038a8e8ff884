//! The one contract by which every part of a query is run in a segment.
//!
//! Documents come in ascending order, at most 128 at a time, and may be deleted ones. A *floor* is
//! the least score that is still of use: a clause may pass over any document that falls short of it.

mod boolean;
mod condition;
mod near;
mod occurrences;
mod ordinals;
mod term;
mod words;

use std::ops::Range;

pub(super) use boolean::Boolean;
pub(super) use words::Words;

use super::batch::Batch;
use super::scorer::Scorer;
use super::weigh::Node;
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;

/// The floor that every document reaches.
pub(super) const NO_FLOOR: f32 = f32::NEG_INFINITY;

pub(super) trait Clause {
    /// About how many documents it matches; more, if finding out takes more work than that.
    fn cost(&self) -> u32;

    /// No score is higher, and this is not negative.
    fn bound(&self) -> f32;

    /// The same for the documents in `range`.
    fn bound_in(&mut self, _range: Range<u32>) -> f32 {
        self.bound()
    }

    /// Whether [`may_match`](Self::may_match) and [`mark`](Self::mark) give only matches.
    fn is_exact(&self) -> bool;

    /// All the matches among `docs`, and perhaps others: what is quick to tell.
    fn may_match(&mut self, docs: &[u32]) -> Result<Mask>;

    /// Exactly the matches among `docs`.
    fn matches(&mut self, docs: &[u32]) -> Result<Mask> {
        self.may_match(docs)
    }

    /// Adds its score to each lane that it matches, and gives those lanes. It may leave out a lane
    /// whose sum would be below `floor`.
    fn score(&mut self, batch: &mut Batch, _floor: f32) -> Result<Mask> {
        self.matches(batch.docs())
    }

    /// Sets the bit of each match that scores `floor` or more, and perhaps of other documents. Bit 0
    /// of `window`, which has at most [`WINDOW`] words, is `start`, a multiple of 64.
    fn mark(&mut self, start: u32, window: &mut [Word], floor: f32) -> Result<()>;

    /// Clears the bits of `window` that [`mark`](Self::mark) would not set.
    fn intersect(
        &mut self,
        scorer: &Scorer,
        start: u32,
        window: &mut [Word],
        floor: f32,
    ) -> Result<()> {
        intersect(scorer, window, |marks| self.mark(start, marks, floor))
    }

    /// A way to list candidates one block after another, if it has one.
    fn lead(&mut self) -> Option<&mut dyn Lead> {
        None
    }
}

pub(super) trait Lead {
    /// Whether marking windows takes less time than listing every candidate.
    fn is_dense(&self) -> bool;

    /// Lists the next of the documents in `range` that [`Clause::mark`] would mark, perhaps none,
    /// and moves the start of `range` past them. Gives their number.
    fn next(&mut self, range: &mut Range<u32>, floor: f32, out: &mut Lanes<u32>) -> Result<usize>;
}

/// The most words in a window. Several fit the first-level cache together.
pub(super) const WINDOW: usize = 256;

pub(super) type Boxed<'a> = Box<dyn Clause + 'a>;

/// `None` if it is plain that nothing in the segment matches.
pub(super) fn open<'a>(scorer: &'a Scorer<'a>, node: &'a Node) -> Result<Option<Boxed<'a>>> {
    match node {
        Node::Words(words) => words::open(scorer, words),
        Node::Condition(plan) => condition::open(scorer, plan),
        Node::Tree(tree) => {
            Ok(Boolean::open(scorer, tree)?.map(|boolean| Box::new(boolean) as Boxed))
        }
    }
}

/// Clears the bits of `window` that `mark` does not set.
pub(super) fn intersect(
    scorer: &Scorer,
    window: &mut [Word],
    mark: impl FnOnce(&mut [Word]) -> Result<()>,
) -> Result<()> {
    let marks = &mut [Word::ZERO; WINDOW][..window.len()];
    mark(marks)?;
    scorer
        .simd
        .combine(window, marks, |kept, marked| kept & marked);
    Ok(())
}

/// Which of the lanes in `among` pass `test`, which is given their documents alone.
#[inline]
pub(super) fn among(
    docs: &[u32],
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
    pub fn new(docs: &[u32], mask: Mask) -> Self {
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
