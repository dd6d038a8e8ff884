//! Clauses that must, should and must not match.

use std::ops::Range;

use super::{Boxed, Clause, NO_FLOOR, WINDOW, among};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, Mask};
use crate::error::Result;
use crate::search::batch::Batch;
use crate::search::scorer::Scorer;
use crate::search::weigh::Tree;

pub(in crate::search) struct Boolean<'a> {
    pub scorer: &'a Scorer<'a>,
    /// Those that score, in the order of adding, and then the filters.
    pub parts: Vec<Part<'a>>,
    /// How many of `parts` score.
    pub scored: usize,
    pub excluded: Vec<Boxed<'a>>,
    /// Whether one of the parts that score must match, although none of them is required.
    pub needs_any: bool,
    /// The places of `parts`, by rising cost.
    pub by_cost: Vec<usize>,
}

pub(in crate::search) struct Part<'a> {
    pub clause: Boxed<'a>,
    pub required: bool,
    pub cost: u32,
    pub bound: f32,
    /// The sum of the bounds of this part and those after it.
    pub bound_from_here: f32,
}

type Test = fn(&mut Boxed, &[u32]) -> Result<Mask>;

impl<'a> Boolean<'a> {
    pub fn open(scorer: &'a Scorer<'a>, tree: &'a Tree) -> Result<Option<Self>> {
        let mut parts = Vec::with_capacity(tree.scored.len() + tree.filters.len());
        let nodes = tree
            .scored
            .iter()
            .map(|(node, required)| (node, *required, true));
        let mut scored = 0;
        for (node, required, scores) in
            nodes.chain(tree.filters.iter().map(|node| (node, true, false)))
        {
            match super::open(scorer, node)? {
                Some(clause) => {
                    let (cost, bound) = (clause.cost(), if scores { clause.bound() } else { 0.0 });
                    parts.push(Part {
                        clause,
                        required,
                        cost,
                        bound,
                        bound_from_here: bound,
                    });
                    scored += usize::from(scores);
                }
                None if required => return Ok(None),
                None => {}
            }
        }
        if tree.needs_any && scored == 0 {
            return Ok(None);
        }
        for at in (1..parts.len()).rev() {
            parts[at - 1].bound_from_here += parts[at].bound_from_here;
        }
        let needs_any = tree.needs_any && scored > 1;
        parts[0].required |= tree.needs_any && scored == 1;
        let mut by_cost: Vec<usize> = (0..parts.len()).collect();
        by_cost.sort_by_key(|&at| parts[at].cost);
        let excluded = tree
            .excluded
            .iter()
            .filter_map(|node| super::open(scorer, node).transpose());
        Ok(Some(Self {
            scorer,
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
    pub fn focus(&mut self, first: usize, range: Range<u32>) {
        let mut sum = 0.0;
        for part in self.parts[first..self.scored].iter_mut().rev() {
            part.bound = part.clause.bound_in(range.clone());
            sum += part.bound;
            part.bound_from_here = sum;
        }
    }

    /// The place of the required part that matches least.
    pub fn cheapest_required(&self) -> Option<usize> {
        self.by_cost
            .iter()
            .copied()
            .find(|&at| self.parts[at].required)
    }

    /// The lanes of `lanes` that one of the parts at `places` matches.
    pub fn any_matches(&mut self, places: Range<usize>, docs: &[u32], lanes: Mask) -> Result<Mask> {
        let clauses = self.parts[places].iter_mut().map(|part| &mut part.clause);
        any(clauses, docs, lanes, |clause, docs| clause.matches(docs))
    }

    /// The lanes of `lanes` that no clause excludes.
    pub fn not_excluded(&mut self, docs: &[u32], lanes: Mask) -> Result<Mask> {
        Ok(lanes
            & !any(self.excluded.iter_mut(), docs, lanes, |clause, docs| {
                clause.matches(docs)
            })?)
    }

    /// Clears the bits of the documents that are plainly excluded.
    pub fn unmark_excluded(&mut self, start: u32, window: &mut [Word]) -> Result<()> {
        for clause in self.excluded.iter_mut().filter(|clause| clause.is_exact()) {
            let marks = &mut [Word::ZERO; WINDOW][..window.len()];
            clause.mark(start, marks, NO_FLOOR)?;
            self.scorer
                .simd
                .combine(window, marks, |kept, marked| kept & !marked);
        }
        Ok(())
    }

    /// The lanes of `lanes` that pass `test` in each required part that `wanted` picks by its place.
    pub fn all_pass(
        &mut self,
        docs: &[u32],
        mut lanes: Mask,
        wanted: impl Fn(usize, &Part) -> bool,
        test: Test,
    ) -> Result<Mask> {
        for &at in &self.by_cost {
            let part = &mut self.parts[at];
            if part.required && wanted(at, part) {
                lanes = among(docs, lanes, |docs| test(&mut part.clause, docs))?;
            }
        }
        Ok(lanes)
    }

    /// The lanes that every required part may match. The part at `listed_by` is known to.
    pub fn may_match_required(&mut self, docs: &[u32], listed_by: Option<usize>) -> Result<Mask> {
        let all = simd::first_lanes(docs.len());
        self.all_pass(
            docs,
            all,
            |at, _| Some(at) != listed_by,
            |clause, docs| clause.may_match(docs),
        )
    }

    /// The matches among `lanes`, which every required part may match.
    pub fn confirm(&mut self, docs: &[u32], mut lanes: Mask) -> Result<Mask> {
        if self.needs_any {
            lanes = self.any_matches(0..self.scored, docs, lanes)?;
        }
        lanes = self.not_excluded(docs, lanes)?;
        self.all_pass(
            docs,
            lanes,
            |_, part| !part.clause.is_exact(),
            |clause, docs| clause.matches(docs),
        )
    }
}

/// The lanes of `lanes` that pass `test` in one of `clauses`.
fn any<'c, 'a: 'c>(
    clauses: impl Iterator<Item = &'c mut Boxed<'a>>,
    docs: &[u32],
    lanes: Mask,
    test: Test,
) -> Result<Mask> {
    let mut left = lanes;
    for clause in clauses {
        if left == 0 {
            break;
        }
        left &= !among(docs, left, |docs| test(clause, docs))?;
    }
    Ok(lanes & !left)
}

impl Clause for Boolean<'_> {
    fn cost(&self) -> u32 {
        let sum = self.parts[..self.scored]
            .iter()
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

    fn bound(&self) -> f32 {
        // The scores are added in another order than these bounds.
        self.bound_from(0) * (1.0 + self.parts.len() as f32 * f32::EPSILON)
    }

    fn is_exact(&self) -> bool {
        let deciding = self
            .parts
            .iter()
            .filter(|part| part.required || self.needs_any);
        deciding
            .map(|part| &part.clause)
            .chain(&self.excluded)
            .all(|clause| clause.is_exact())
    }

    fn may_match(&mut self, docs: &[u32]) -> Result<Mask> {
        let quickly: Test = |clause, docs| clause.may_match(docs);
        let mut lanes = self.may_match_required(docs, None)?;
        if self.needs_any {
            lanes = any(
                self.parts[..self.scored]
                    .iter_mut()
                    .map(|part| &mut part.clause),
                docs,
                lanes,
                quickly,
            )?;
        }
        Ok(lanes
            & !any(
                self.excluded.iter_mut().filter(|clause| clause.is_exact()),
                docs,
                lanes,
                quickly,
            )?)
    }

    fn matches(&mut self, docs: &[u32]) -> Result<Mask> {
        let lanes = self.may_match_required(docs, None)?;
        self.confirm(docs, lanes)
    }

    fn score(&mut self, batch: &mut Batch, _floor: f32) -> Result<Mask> {
        let lanes = self.matches(batch.docs())?;
        let mut own = Batch::new();
        simd::for_each_lane(lanes, |lane| own.extend(&[batch.docs[lane]]));
        for part in self.parts[..self.scored].iter_mut().filter(|_| lanes != 0) {
            part.clause.score(&mut own, NO_FLOOR)?;
        }
        let mut scores = own.scores.iter();
        simd::for_each_lane(lanes, |lane| {
            batch.scores[lane] += scores.next().unwrap_or(&0.0)
        });
        Ok(lanes)
    }

    fn mark(&mut self, start: u32, window: &mut [Word], _floor: f32) -> Result<()> {
        let own = &mut [Word::ZERO; WINDOW][..window.len()];
        let mut is_begun = self.needs_any;
        for part in self.parts[..self.scored].iter_mut().filter(|_| is_begun) {
            part.clause.mark(start, own, NO_FLOOR)?;
        }
        for part in self.parts.iter_mut().filter(|part| part.required) {
            match std::mem::replace(&mut is_begun, true) {
                true => part.clause.intersect(self.scorer, start, own, NO_FLOOR)?,
                false => part.clause.mark(start, own, NO_FLOOR)?,
            }
        }
        self.unmark_excluded(start, own)?;
        self.scorer
            .simd
            .combine(window, own, |marked, own| marked | own);
        Ok(())
    }
}
