//! Clauses that must, should and must not match.

use std::ops::Range;

use super::{BoxedScorer, NO_MIN_SCORE, Scorer, WINDOW, among};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::search::batch::Batch;
use crate::search::context::SegmentContext;
use crate::search::weight::{Occur, Tree};
use crate::segment::DocId;

pub(in crate::search) struct BooleanScorer<'a> {
    pub context: &'a SegmentContext<'a>,
    /// Those that score, in the order of adding, and then the filters.
    pub parts: Vec<Part<'a>>,
    /// How many of `parts` score.
    pub scored: usize,
    pub excluded: Vec<BoxedScorer<'a>>,
    /// Whether one of the parts that score, other than a bonus, must match, although none is required.
    pub needs_any: bool,
    pub has_bonus: bool,
    /// The indexes of `parts`, by rising cost.
    pub by_cost: Vec<usize>,
}

pub(in crate::search) struct Part<'a> {
    pub scorer: BoxedScorer<'a>,
    pub required: bool,
    /// Whether it only adds to the scores of documents that match without it.
    pub is_bonus: bool,
    pub cost: u32,
    pub bound: f32,
    /// The sum of the bounds of this part and those after it.
    pub bound_from_here: f32,
    /// [`Scorer::expansion_bound`], if the part scores.
    pub expansion_bound: Score,
}

type Test = fn(&mut BoxedScorer, &[u32]) -> Result<Mask>;

impl<'a> BooleanScorer<'a> {
    pub fn open(context: &'a SegmentContext<'a>, tree: &'a Tree) -> Result<Option<Self>> {
        let mut parts = Vec::with_capacity(tree.scored.len() + tree.filters.len());
        let nodes = tree.scored.iter().map(|(node, occur)| (node, *occur, true));
        let filters = tree
            .filters
            .iter()
            .map(|node| (node, Occur::Required, false));
        let mut scored = 0;
        for (node, occur, scores) in nodes.chain(filters) {
            let Some(scorer) = super::open(context, node)? else {
                if occur == Occur::Required {
                    return Ok(None);
                }
                continue;
            };
            let bound = if scores { scorer.bound() } else { 0.0 };
            parts.push(Part {
                cost: scorer.cost(),
                expansion_bound: scorer.expansion_bound().min(bound),
                scorer,
                required: occur == Occur::Required,
                is_bonus: occur == Occur::Bonus,
                bound,
                bound_from_here: bound,
            });
            scored += usize::from(scores);
        }
        let mut needs_any = tree.needs_any;
        if needs_any {
            let mut alternatives = parts[..scored].iter_mut().filter(|part| !part.is_bonus);
            let Some(first) = alternatives.next() else {
                return Ok(None);
            };
            needs_any = alternatives.next().is_some();
            first.required = !needs_any;
        }
        for at in (1..parts.len()).rev() {
            parts[at - 1].bound_from_here += parts[at].bound_from_here;
        }
        let mut by_cost: Vec<usize> = (0..parts.len()).collect();
        by_cost.sort_by_key(|&at| parts[at].cost);
        let excluded = tree
            .excluded
            .iter()
            .filter_map(|node| super::open(context, node).transpose());
        Ok(Some(Self {
            context,
            has_bonus: parts.iter().any(|part| part.is_bonus),
            parts,
            scored,
            excluded: excluded.collect::<Result<_>>()?,
            needs_any,
            by_cost,
        }))
    }

    /// The sum of the bounds of the parts from `first` on.
    pub fn bound_from(&self, first: usize) -> f32 {
        self.parts
            .get(first)
            .map_or(0.0, |part| part.bound_from_here)
    }

    /// Makes the bounds of the parts from `first` on those for the documents in `range` alone.
    pub fn focus(&mut self, first: usize, range: Range<DocId>) {
        let mut sum = 0.0;
        for part in self.parts[first..self.scored].iter_mut().rev() {
            part.bound = part.scorer.bound_in(range.clone());
            sum += part.bound;
            part.bound_from_here = sum;
        }
    }

    /// The index of the required part that matches least.
    pub fn cheapest_required(&self) -> Option<usize> {
        self.by_cost
            .iter()
            .copied()
            .find(|&at| self.parts[at].required)
    }

    /// The lanes of `lanes` that one of the parts at `indexes` matches.
    pub fn any_matches(
        &mut self,
        indexes: Range<usize>,
        docs: &[DocId],
        lanes: Mask,
    ) -> Result<Mask> {
        let scorers = self.parts[indexes].iter_mut().map(|part| &mut part.scorer);
        any(self.context, scorers, docs, lanes, |scorer, docs| {
            scorer.matches(docs)
        })
    }

    /// As [`any_matches`](Self::any_matches), where a bonus does not count.
    pub fn any_alternative_matches(
        &mut self,
        indexes: Range<usize>,
        docs: &[DocId],
        lanes: Mask,
    ) -> Result<Mask> {
        let scorers = alternatives(&mut self.parts[indexes]);
        any(self.context, scorers, docs, lanes, |scorer, docs| {
            scorer.matches(docs)
        })
    }

    /// Marks the documents that the parts from `first` on that score, other than bonuses, may match.
    pub fn mark_alternatives(
        &mut self,
        first: usize,
        start: DocId,
        window: &mut [Word],
    ) -> Result<()> {
        alternatives(&mut self.parts[first..self.scored]).try_for_each(|scorer| {
            self.context.meter.spend(window.len())?;
            scorer.mark(start, window, NO_MIN_SCORE)
        })
    }

    /// The lanes of `lanes` that no clause excludes.
    pub fn not_excluded(&mut self, docs: &[DocId], lanes: Mask) -> Result<Mask> {
        Ok(lanes
            & !any(
                self.context,
                self.excluded.iter_mut(),
                docs,
                lanes,
                |scorer, docs| scorer.matches(docs),
            )?)
    }

    /// Clears the bits of the documents that are plainly excluded.
    pub fn unmark_excluded(&mut self, start: DocId, window: &mut [Word]) -> Result<()> {
        for scorer in self.excluded.iter_mut().filter(|scorer| scorer.is_exact()) {
            self.context.meter.spend(window.len())?;
            let marks = &mut [Word::ZERO; WINDOW][..window.len()];
            scorer.mark(start, marks, NO_MIN_SCORE)?;
            self.context
                .simd
                .combine(window, marks, |kept, marked| kept & !marked);
        }
        Ok(())
    }

    /// The lanes of `lanes` that pass `test` in each required part that `wanted` picks by its index.
    pub fn all_pass(
        &mut self,
        docs: &[DocId],
        mut lanes: Mask,
        wanted: impl Fn(usize, &Part) -> bool,
        test: Test,
    ) -> Result<Mask> {
        for &at in &self.by_cost {
            let part = &mut self.parts[at];
            if part.required && wanted(at, part) {
                self.context.meter.spend(docs.len())?;
                lanes = among(docs, lanes, |docs| test(&mut part.scorer, docs))?;
            }
        }
        Ok(lanes)
    }

    /// The lanes that every required part may match. The part at `listed_by` is known to.
    pub fn approximate_required(
        &mut self,
        docs: &[DocId],
        listed_by: Option<usize>,
    ) -> Result<Mask> {
        let all = simd::first_lanes(docs.len());
        self.all_pass(
            docs,
            all,
            |at, _| Some(at) != listed_by,
            |scorer, docs| scorer.approximate(docs),
        )
    }

    /// The matches among `lanes`, which every required part may match.
    pub fn confirm(&mut self, docs: &[DocId], mut lanes: Mask) -> Result<Mask> {
        if self.needs_any {
            lanes = self.any_alternative_matches(0..self.scored, docs, lanes)?;
        }
        lanes = self.not_excluded(docs, lanes)?;
        self.all_pass(
            docs,
            lanes,
            |_, part| !part.scorer.is_exact(),
            |scorer, docs| scorer.matches(docs),
        )
    }
}

fn alternatives<'p, 'a>(
    parts: &'p mut [Part<'a>],
) -> impl Iterator<Item = &'p mut BoxedScorer<'a>> {
    let parts = parts.iter_mut().filter(|part| !part.is_bonus);
    parts.map(|part| &mut part.scorer)
}

/// The lanes of `lanes` that pass `test` in one of `scorers`.
fn any<'c, 'a: 'c>(
    context: &SegmentContext,
    scorers: impl Iterator<Item = &'c mut BoxedScorer<'a>>,
    docs: &[DocId],
    lanes: Mask,
    test: Test,
) -> Result<Mask> {
    let mut left = lanes;
    for scorer in scorers {
        if left == 0 {
            break;
        }
        context.meter.spend(docs.len())?;
        left &= !among(docs, left, |docs| test(scorer, docs))?;
    }
    Ok(lanes & !left)
}

impl Scorer for BooleanScorer<'_> {
    fn cost(&self) -> u32 {
        let sum = self.parts[..self.scored]
            .iter()
            .filter(|part| !part.is_bonus)
            .fold(0, |sum: u32, part| sum.saturating_add(part.cost));
        let required = self
            .cheapest_required()
            .map_or(u32::MAX, |at| self.parts[at].cost);
        if self.needs_any {
            required.min(sum)
        } else {
            required
        }
    }

    fn bound(&self) -> Score {
        // The scores are added in another order than these bounds.
        self.bound_from(0) * (1.0 + self.parts.len() as f32 * f32::EPSILON)
    }

    fn is_exact(&self) -> bool {
        let deciding = self
            .parts
            .iter()
            .filter(|part| part.required || self.needs_any && !part.is_bonus);
        deciding
            .map(|part| &part.scorer)
            .chain(&self.excluded)
            .all(|scorer| scorer.is_exact())
    }

    fn matches_all(&self) -> bool {
        let mut required = self.parts.iter().filter(|part| part.required);
        !self.needs_any
            && self.excluded.is_empty()
            && required.all(|part| part.scorer.matches_all())
    }

    fn known_count(&self) -> Option<u32> {
        let mut required = self.parts.iter().filter(|part| part.required);
        let only = required.next()?;
        let decides = required.next().is_none() && !self.needs_any && self.excluded.is_empty();
        only.scorer.known_count().filter(|_| decides)
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        let quickly: Test = |scorer, docs| scorer.approximate(docs);
        let mut lanes = self.approximate_required(docs, None)?;
        if self.needs_any {
            lanes = any(
                self.context,
                alternatives(&mut self.parts[..self.scored]),
                docs,
                lanes,
                quickly,
            )?;
        }
        Ok(lanes
            & !any(
                self.context,
                self.excluded.iter_mut().filter(|scorer| scorer.is_exact()),
                docs,
                lanes,
                quickly,
            )?)
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        let lanes = self.approximate_required(docs, None)?;
        self.confirm(docs, lanes)
    }

    fn score(&mut self, batch: &mut Batch, _min_score: Score) -> Result<Mask> {
        let lanes = self.matches(batch.docs())?;
        let mut own = Batch::new();
        simd::for_each_lane(lanes, |lane| own.extend(&[batch.docs[lane]]));
        for part in self.parts[..self.scored].iter_mut().filter(|_| lanes != 0) {
            self.context.meter.spend(own.len)?;
            part.scorer.score(&mut own, NO_MIN_SCORE)?;
        }
        let mut scores = own.scores.iter();
        simd::for_each_lane(lanes, |lane| {
            batch.scores[lane] += scores.next().unwrap_or(&0.0)
        });
        Ok(lanes)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        let own = &mut [Word::ZERO; WINDOW][..window.len()];
        let mut is_begun = self.needs_any;
        if is_begun {
            self.mark_alternatives(0, start, own)?;
        }
        for part in self.parts.iter_mut().filter(|part| part.required) {
            self.context.meter.spend(own.len())?;
            if is_begun {
                part.scorer
                    .intersect(self.context, start, own, NO_MIN_SCORE)?;
            } else {
                part.scorer.mark(start, own, NO_MIN_SCORE)?;
            }
            is_begun = true;
        }
        self.unmark_excluded(start, own)?;
        self.context
            .simd
            .combine(window, own, |marked, own| marked | own);
        Ok(())
    }
}
