//! The exact top k, without scoring most of the matches.
//!
//! A segment is searched in *passes*. The first takes the documents of the weightiest clause, which
//! is the rarest as a rule, and so raises the threshold at once. Each later pass leaves out the
//! documents of the clauses before it, so its candidates can earn less, and soon they cannot rank.
//! Once the clauses left are common ones, a last pass sweeps them together, a window at a time.

use super::batch::Batch;
use super::clause::{Boolean, Clause, NO_FLOOR, WINDOW};
use super::scorer::Scorer;
use super::sweep::{Tally, Window};
use super::top::Top;
use super::weigh::Weighed;
use super::{Corpus, SearchOptions};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes};
use crate::error::Result;
use crate::hits::Hit;
use crate::query::plan::Plan;

/// Each pass must test its survivors against the clauses before it, so there are this many at most.
const MAX_PASSES: usize = 12;
/// The words in a sweep's first window. The windows grow as the threshold settles.
const FIRST_WINDOW: usize = 8;

pub(crate) fn search(corpus: &Corpus, plan: &Plan, options: &SearchOptions) -> Result<Vec<Hit>> {
    let query = Weighed::new(corpus, plan, options)?;
    if options.limit == 0 {
        return Ok(Vec::new());
    }
    let mut top = Top::new(corpus, options.limit.saturating_add(options.offset));
    for place in 0..corpus.segments.len() {
        let scorer = Scorer::new(&query, place)?;
        if let Some(root) = Boolean::open(&scorer, &query.root)? {
            scorer.expect(root.cost())?;
            Ranker::new(root, &mut top).run()?;
        }
    }
    top.into_hits(options.offset)
}

struct Ranker<'a, 't, 'c> {
    root: Boolean<'a>,
    top: &'t mut Top<'c>,
    /// More than the rounding of any sum of the scores or their bounds.
    slack: f32,
    /// The pass is over the documents that match no part before this one.
    first: usize,
    /// The part that lists the pass's candidates, unless it sweeps.
    lead: Option<usize>,
    batch: Batch,
}

impl<'a, 't, 'c> Ranker<'a, 't, 'c> {
    fn new(root: Boolean<'a>, top: &'t mut Top<'c>) -> Self {
        let magnitude = root.bound_from(0) + root.scorer.query.most_negative;
        let slack = magnitude * (root.parts.len() + 4) as f32 * 2.0 * f32::EPSILON;
        Self {
            root,
            top,
            slack,
            first: 0,
            lead: None,
            batch: Batch::new(),
        }
    }

    /// What a bound must reach.
    fn floor(&self) -> f32 {
        self.top.threshold - self.slack
    }

    /// What the part at `at` must earn for a document of this pass to rank.
    fn floor_of(&self, at: usize) -> f32 {
        match at < self.root.scored {
            true => self.floor() - (self.root.bound_from(self.first) - self.root.parts[at].bound),
            false => NO_FLOOR,
        }
    }

    /// Whether every document that ranks in this pass matches the part at `at`.
    fn is_needed(&self, at: usize) -> bool {
        at >= self.first && (self.root.parts[at].required || self.floor_of(at) > 0.0)
    }

    fn run(&mut self) -> Result<()> {
        while self.root.bound_from(self.first) >= self.floor() {
            let next = (self.first < self.root.scored).then_some(self.first);
            let cost = |at: usize| self.root.parts[at].cost;
            let needed = self
                .root
                .by_cost
                .iter()
                .copied()
                .find(|&at| self.is_needed(at));
            // A part that every candidate needs lists them all, so its pass is the last.
            let last = needed.filter(|&needed| {
                next.is_none_or(|next| self.is_needed(next) || cost(needed) <= cost(next))
            });
            let Some(lead) = last
                .or(next)
                .filter(|_| next.is_some() || !self.root.needs_any)
            else {
                break;
            };
            if !self.should_lead(lead, last.is_some()) {
                return self.sweep();
            }
            self.follow(lead)?;
            if last.is_some() {
                break;
            }
            self.top.cut()?;
            self.first += 1;
        }
        Ok(())
    }

    /// Whether following the part at `at` is quicker than a sweep.
    fn should_lead(&mut self, at: usize, is_last: bool) -> bool {
        let (documents, left) = (
            self.root.scorer.segment.documents(),
            &self.root.parts[self.first..],
        );
        let is_alone = left.len() == 1 && left[0].clause.is_exact();
        // A sweep's cost, in postings of a lead: each part's windows, and a sparse part's postings.
        let sweep: u64 = left
            .iter()
            .map(|part| u64::from(documents / 256 + part.cost.min(documents / 32) / 4))
            .sum();
        let may_lead = left
            .iter()
            .take_while(|part| part.bound_from_here >= self.floor());
        let leads: u64 = may_lead.map(|part| u64::from(part.cost)).sum();
        // A short pass pays for itself by the threshold that it gives a sweep.
        let is_short = u64::from(self.root.parts[at].cost) < sweep * 2;
        let is_quicker = is_last || self.first < MAX_PASSES && (leads < sweep || is_short);
        let lead = self.root.parts[at].clause.lead();
        lead.is_some_and(|lead| is_alone || !lead.is_dense() && is_quicker)
    }

    /// A pass over the documents that the part at `at` lists.
    fn follow(&mut self, at: usize) -> Result<()> {
        self.lead = Some(at);
        let (mut range, mut docs) = (0..self.root.scorer.segment.documents(), [0; LANES]);
        while !range.is_empty() && self.root.bound_from(self.first) >= self.floor() {
            self.root.scorer.query.options.check_cancelled()?;
            let floor = self.floor_of(at);
            let Some(lead) = self.root.parts[at].clause.lead() else {
                break;
            };
            let len = lead.next(&mut range, floor, &mut docs)?;
            let len = self.narrow(&mut docs, len)?;
            self.enqueue(&docs[..len])?;
        }
        self.flush()
    }

    /// Drops the candidates that lack a needed part, which is quicker to tell than any score.
    fn narrow(&mut self, docs: &mut Lanes<u32>, mut len: usize) -> Result<usize> {
        for order in 0..self.root.by_cost.len() {
            let at = self.root.by_cost[order];
            // Scoring would drop the few that lack a common part.
            let is_telling = at >= self.root.scored
                || self.root.parts[at].cost < self.root.scorer.segment.documents() / 4;
            if len > 0 && Some(at) != self.lead && is_telling && self.is_needed(at) {
                let lanes = self.root.parts[at].clause.may_match(&docs[..len])?;
                self.root.scorer.simd.compress(docs, lanes);
                len = lanes.count_ones() as usize;
            }
        }
        Ok(len)
    }

    /// A pass over all the documents that are left.
    fn sweep(&mut self) -> Result<()> {
        self.lead = None;
        let (scorer, mut window, mut docs) = (self.root.scorer, Window::new(), [0; LANES]);
        let (mut words, mut tally, bound) = (FIRST_WINDOW, None, self.root.bound_from(self.first));
        while bound >= self.floor()
            && window.advance(scorer, words, |start, window| {
                self.mark(start, window, &mut tally)
            })?
        {
            while let Some(docs) = window.next(scorer.simd, &mut docs) {
                self.enqueue(docs)?;
            }
            self.flush()?;
            words = WINDOW.min(words * 2);
        }
        Ok(())
    }

    /// Marks the documents that hold the needed parts, and enough of the others to rank.
    fn mark(
        &mut self,
        start: u32,
        window: &mut [Word],
        tally: &mut Option<Box<Tally>>,
    ) -> Result<()> {
        let (scorer, parts) = (self.root.scorer, self.first..self.root.parts.len());
        self.root
            .focus(self.first, start..start + window.len() as u32 * 64);
        if self.root.bound_from(self.first) < self.floor() {
            return Ok(());
        }
        let needed = parts.clone().filter(|&at| self.is_needed(at));
        let (count, bound) = needed.fold((0, 0.0), |(count, bound), at| {
            (count + 1, bound + self.root.parts[at].bound)
        });
        let lacking = self.floor() - bound;
        if lacking > 0.0 {
            let tally = tally.get_or_insert_with(|| Box::new(Tally::new()));
            tally.reset(lacking);
            let mut full = [Word::ZERO; WINDOW];
            for at in parts.clone() {
                if !self.is_needed(at) {
                    let (part, mut marks) = (&mut self.root.parts[at], [Word::ZERO; WINDOW]);
                    part.clause
                        .mark(start, &mut marks[..window.len()], NO_FLOOR)?;
                    tally.add(scorer.simd, &marks, part.bound, &mut full, window.len());
                }
            }
            window.copy_from_slice(&full[..window.len()]);
        } else if count == 0
            || self.root.needs_any && !(self.first..self.root.scored).any(|at| self.is_needed(at))
        {
            for part in &mut self.root.parts[self.first..self.root.scored] {
                part.clause.mark(start, window, NO_FLOOR)?;
            }
        } else {
            window.fill(Word::MAX_VALUE);
        }
        for at in parts {
            if self.is_needed(at) {
                let floor = self.floor_of(at);
                self.root.parts[at]
                    .clause
                    .intersect(scorer, start, window, floor)?;
            }
        }
        self.root.unmark_excluded(start, window)
    }

    #[inline]
    fn enqueue(&mut self, docs: &[u32]) -> Result<()> {
        if self.batch.len + docs.len() > LANES {
            self.flush()?;
        }
        self.batch.extend(docs);
        // Waiting for more would put off the threshold that they may raise.
        if self.batch.len > LANES * 3 / 4
            || self.top.threshold == NO_FLOOR && self.batch.len > LANES / 4
        {
            self.flush()?;
        }
        Ok(())
    }

    /// Scores the batch, one part after another, dropping the candidates that fall behind.
    fn flush(&mut self) -> Result<()> {
        let simd = self.root.scorer.simd;
        simd.run(
            #[inline(always)]
            || {
                self.batch.start();
                for at in self.first..self.root.scored {
                    if self.batch.len == 0 {
                        return Ok(());
                    }
                    let floor = self.floor() - self.root.bound_from(at + 1);
                    let part = &mut self.root.parts[at];
                    let matched = part.clause.score(&mut self.batch, floor)?;
                    let kept = if part.required || self.lead == Some(at) {
                        matched
                    } else {
                        simd::Mask::MAX
                    };
                    self.batch
                        .keep(simd, kept & self.batch.at_least(simd, floor));
                }
                self.collect()?;
                self.batch.len = 0;
                Ok(())
            },
        )
    }

    /// Applies the conditions that no score has applied to the few candidates that rank.
    fn collect(&mut self) -> Result<()> {
        let (scorer, root, batch) = (self.root.scorer, &mut self.root, &self.batch);
        let (docs, scored) = (batch.docs(), root.scored);
        let mut lanes = batch.at_least(scorer.simd, self.top.threshold);
        if lanes == 0 {
            return Ok(());
        }
        if !scorer.segment.deleted().is_empty() {
            lanes &= !scorer.simd.test_bits(scorer.segment.deleted(), docs);
        }
        lanes &= !root.any_matches(0..self.first, docs, lanes)?;
        if root.needs_any && self.lead.is_none_or(|lead| lead >= scored) {
            // Only a match earns a score.
            let unproven = lanes & !batch.at_least(scorer.simd, f32::MIN_POSITIVE);
            lanes &= !unproven | root.any_matches(self.first..scored, docs, unproven)?;
        }
        lanes = root.not_excluded(docs, lanes)?;
        lanes = root.all_pass(
            docs,
            lanes,
            |at, part| at >= scored && !part.clause.is_exact(),
            |clause, docs| clause.matches(docs),
        )?;
        self.top.offer(scorer.place, batch, lanes)
    }
}
