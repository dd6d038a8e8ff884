//! The driver that scores only the matches that may compete: MaxScore (Turtle and Flood, 1995) with
//! block-max bounds (Ding and Suel, 2011), on batches of documents.
//!
//! A segment is searched in *passes*. The first takes the documents of the weightiest clause, which
//! is the rarest as a rule, and so raises the minimum competitive score at once. Each later pass
//! leaves out the documents of the clauses before it, so its candidates can earn less, and soon none
//! can compete. A clause is *essential* to a pass if no candidate can compete without it. Once the
//! clauses left are common ones, a last pass sweeps them together, a window at a time.
//!
//! A word's expansions take many lists and earn little, so they are *waived* as long as possible:
//! every candidate is granted their bound, and they are looked up only for those that still compete.

use super::batch::Batch;
use super::collect::{Collector, Divisible};
use super::scorer::{BooleanScorer, NO_MIN_SCORE, WINDOW, intersect};
use super::slices;
use super::sums::Sums;
use super::sweep::{Tally, Window};
use super::weight::Weight;
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

/// Each pass must test its survivors against the clauses before it, so there are this many at most.
const MAX_PASSES: usize = 12;
/// The words in a sweep's first window. The windows grow as the minimum score settles.
const FIRST_WINDOW: usize = 8;
/// Marking this many documents of one clause's window takes as long as following one posting, since
/// a vector instruction handles as many bits.
const DOCUMENTS_PER_POSTING: u32 = 256;
/// A list in one document of this many is a bitmap, so its postings cost a sweep nothing more.
const DENSE_ONE_IN: u32 = 32;
/// A sweep only sets a bit for a posting, which takes a quarter of the time of scoring it.
const MARKS_PER_POSTING: u32 = 4;
/// A clause in over a quarter of the documents drops too few candidates to be worth a test of its own.
const COMMON_ONE_IN: u32 = 4;
/// With fewer parts, their bounds leave too few candidates for term-at-a-time sums to pay.
const MIN_SUMMED_PARTS: usize = 8;

/// No match that scores below `floor` is wanted.
pub(super) fn collect(weight: &Weight, floor: Score, collector: &mut impl Divisible) -> Result<()> {
    slices::drive(weight, collector, |root, collector| {
        collect_segment(root, floor, collector)
    })
}

pub(super) fn collect_segment(
    root: BooleanScorer,
    floor: Score,
    collector: &mut impl Collector,
) -> Result<()> {
    MaxScore::new(root, floor, collector).run()
}

struct MaxScore<'a, 'c, C> {
    root: BooleanScorer<'a>,
    collector: &'c mut C,
    floor: Score,
    has_expansions: bool,
    /// For each part, whether the window in hand is marked without its expansions. Empty if none has any.
    waived: Vec<bool>,
    /// More than the rounding of any sum of the scores or their bounds.
    slack: f32,
    /// The pass is over the documents that match no part before this one.
    first: usize,
    /// The part that lists the pass's candidates, unless it sweeps.
    lead: Option<usize>,
    /// The parts from `first` up to this one are added up in `sums`, for the window in hand.
    summed: usize,
    sums: Option<Box<Sums>>,
    batch: Batch,
}

impl<'a, 'c, C: Collector> MaxScore<'a, 'c, C> {
    fn new(root: BooleanScorer<'a>, floor: Score, collector: &'c mut C) -> Self {
        let magnitude = root.bound_from(0) + root.context.weight.most_negative;
        let slack = magnitude * (root.parts.len() + 4) as f32 * 2.0 * f32::EPSILON;
        Self {
            has_expansions: root.parts.iter().any(|part| part.expansion_bound > 0.0),
            waived: Vec::new(),
            root,
            collector,
            floor,
            slack,
            first: 0,
            lead: None,
            summed: 0,
            sums: None,
            batch: Batch::new(),
        }
    }

    /// What a bound must reach.
    fn min_score(&self) -> Score {
        self.min_collected().max(self.floor) - self.slack
    }

    /// What a score must reach before it fades. A negative one rises as it does.
    fn min_collected(&self) -> Score {
        match self.collector.min_score() {
            least if least <= 0.0 && self.root.context.fading.is_some() => NO_MIN_SCORE,
            least => least,
        }
    }

    /// What the part at `at` must earn for a document of this pass to rank.
    fn min_score_of(&self, at: usize) -> Score {
        if at >= self.root.scored {
            return NO_MIN_SCORE;
        }
        self.min_score() - (self.root.bound_from(self.first) - self.root.parts[at].bound)
    }

    /// Whether every document that ranks in this pass matches the part at `at`.
    fn is_essential(&self, at: usize) -> bool {
        at >= self.first && (self.root.parts[at].required || self.min_score_of(at) > 0.0)
    }

    fn is_waived(&self, at: usize) -> bool {
        self.waived.get(at) == Some(&true)
    }

    /// Whether a window keeps only the documents that the part at `at` marks.
    fn is_intersected(&self, at: usize) -> bool {
        self.is_essential(at) && !self.is_waived(at)
    }

    /// Waives the costliest expansions, as many as cannot make a document compete without another
    /// clause. Gives the sum of their bounds.
    fn waive(&mut self) -> Score {
        let mut granted = 0.0;
        self.waived.resize(self.root.parts.len(), false);
        for &at in self.root.by_cost.iter().rev() {
            let bound = self.root.parts[at].expansion_bound;
            // A part that must earn more than its expansions can is marked without them anyway.
            let is_wanted = at >= self.first && bound > 0.0 && self.min_score_of(at) <= bound;
            self.waived[at] = is_wanted && granted + bound < self.min_score();
            if self.waived[at] {
                granted += bound;
            }
        }
        granted
    }

    /// Whether a document can match without any of the parts before this pass.
    fn may_find_more(&self) -> bool {
        let left = self.root.parts.get(self.first..self.root.scored);
        !self.root.needs_any || left.is_some_and(|left| left.iter().any(|part| !part.is_bonus))
    }

    fn run(&mut self) -> Result<()> {
        while self.root.bound_from(self.first) >= self.min_score() && self.may_find_more() {
            let next = (self.first < self.root.scored).then_some(self.first);
            let cost = |at: usize| self.root.parts[at].cost;
            let essential = self
                .root
                .by_cost
                .iter()
                .copied()
                .find(|&at| self.is_essential(at));
            // A part that every candidate needs lists them all, so its pass is the last.
            let last = essential.filter(|&essential| {
                next.is_none_or(|next| self.is_essential(next) || cost(essential) <= cost(next))
            });
            let Some(lead) = last.or(next) else {
                break;
            };
            if !self.should_lead(lead, last.is_some()) {
                return self.sweep();
            }
            self.follow(lead)?;
            if last.is_some() {
                break;
            }
            self.collector.tighten()?;
            self.first += 1;
        }
        Ok(())
    }

    /// Whether following the part at `at` is quicker than a sweep.
    fn should_lead(&mut self, at: usize, is_last: bool) -> bool {
        let documents = self.root.context.segment.documents();
        let left = &self.root.parts[self.first..];
        let is_alone = left.len() == 1 && left[0].scorer.is_exact();
        // A sweep's cost, in postings of a lead: each part's windows, and a sparse part's postings.
        let marks = |cost: u32| cost.min(documents / DENSE_ONE_IN) / MARKS_PER_POSTING;
        let sweep: u64 = left
            .iter()
            .map(|part| u64::from(documents / DOCUMENTS_PER_POSTING + marks(part.cost)))
            .sum();
        let may_lead = left
            .iter()
            .take_while(|part| part.bound_from_here >= self.min_score());
        let leads: u64 = may_lead.map(|part| u64::from(part.cost)).sum();
        // A short pass pays for itself by the minimum score that it gives a sweep.
        let is_short = u64::from(self.root.parts[at].cost) < sweep * 2;
        let is_quicker = is_last || self.first < MAX_PASSES && (leads < sweep || is_short);
        let lead = self.root.parts[at].scorer.lead();
        lead.is_some_and(|lead| is_alone || !lead.is_dense() && is_quicker)
    }

    /// A pass over the documents that the part at `at` lists.
    fn follow(&mut self, at: usize) -> Result<()> {
        self.lead = Some(at);
        let mut range = self.root.context.docs.clone();
        let mut docs = [0; LANES];
        while !range.is_empty() && self.root.bound_from(self.first) >= self.min_score() {
            self.root.context.meter.spend(LANES)?;
            let min_score = self.min_score_of(at);
            let Some(lead) = self.root.parts[at].scorer.lead() else {
                break;
            };
            let len = lead.next(&mut range, min_score, &mut docs)?;
            let len = self.narrow(&mut docs, len)?;
            self.enqueue(&docs[..len])?;
        }
        self.flush()
    }

    /// Drops the candidates that lack an essential part, which is quicker to tell than any score.
    fn narrow(&mut self, docs: &mut Lanes<u32>, mut len: usize) -> Result<usize> {
        for order in 0..self.root.by_cost.len() {
            let at = self.root.by_cost[order];
            // Scoring would drop the few that lack a common part.
            let part = &self.root.parts[at];
            let is_rare = part.cost < self.root.context.segment.documents() / COMMON_ONE_IN;
            let is_telling = at >= self.root.scored || is_rare && part.expansion_bound == 0.0;
            if len > 0 && Some(at) != self.lead && is_telling && self.is_essential(at) {
                let lanes = self.root.parts[at].scorer.approximate(&docs[..len])?;
                self.root.context.simd.compress(docs, lanes);
                len = lanes.count_ones() as usize;
            }
        }
        Ok(len)
    }

    /// A pass over all the documents that are left.
    fn sweep(&mut self) -> Result<()> {
        self.lead = None;
        let context = self.root.context;
        let mut window = Window::new(context);
        let mut docs = [0; LANES];
        let mut words = FIRST_WINDOW;
        let mut tally = None;
        let bound = self.root.bound_from(self.first);
        while bound >= self.min_score()
            && window.advance(context, words, |start, window| {
                self.mark(start, window, &mut tally)?;
                self.sum(start, window)
            })?
        {
            while let Some(docs) = window.next(context.simd, &mut docs) {
                self.enqueue(docs)?;
            }
            self.flush()?;
            words = WINDOW.min(words * 2);
        }
        Ok(())
    }

    /// Marks the documents that hold the essential parts, and enough of the others to rank.
    fn mark(
        &mut self,
        start: DocId,
        window: &mut [Word],
        tally: &mut Option<Box<Tally>>,
    ) -> Result<()> {
        let context = self.root.context;
        let parts = self.first..self.root.parts.len();
        self.root
            .focus(self.first, start..start + window.len() as u32 * 64);
        if self.root.bound_from(self.first) < self.min_score() {
            return Ok(());
        }
        let granted = if self.has_expansions {
            self.waive()
        } else {
            0.0
        };
        let essential = parts.clone().filter(|&at| self.is_intersected(at));
        let (count, bound) = essential.fold((0, granted), |(count, bound), at| {
            (count + 1, bound + self.root.parts[at].bound)
        });
        let lacking = self.min_score() - bound;
        if lacking > 0.0 {
            let tally = tally.get_or_insert_with(|| Box::new(Tally::new()));
            tally.reset(lacking);
            let mut full = [Word::ZERO; WINDOW];
            for at in parts.clone() {
                if self.is_intersected(at) {
                    continue;
                }
                let is_waived = self.is_waived(at);
                let part = &mut self.root.parts[at];
                let (min_score, bound) = if is_waived {
                    (
                        part.expansion_bound.next_up(),
                        part.bound - part.expansion_bound,
                    )
                } else {
                    (NO_MIN_SCORE, part.bound)
                };
                if bound > 0.0 {
                    context.meter.spend(window.len())?;
                    let mut marks = [Word::ZERO; WINDOW];
                    (part.scorer).mark(start, &mut marks[..window.len()], min_score)?;
                    tally.add(context.simd, &marks, bound, &mut full, window.len());
                }
            }
            window.copy_from_slice(&full[..window.len()]);
        } else if count == 0
            || self.root.needs_any
                && !(self.first..self.root.scored).any(|at| self.is_essential(at))
        {
            self.root.mark_alternatives(self.first, start, window)?;
        } else {
            window.fill(Word::MAX_VALUE);
        }
        for at in parts {
            if self.is_intersected(at) {
                context.meter.spend(window.len())?;
                let min_score = self.min_score_of(at);
                self.root.parts[at]
                    .scorer
                    .intersect(context, start, window, min_score)?;
            }
        }
        if self.root.has_bonus && self.root.needs_any {
            intersect(context, window, |marks| {
                self.root.mark_alternatives(self.first, start, marks)
            })?;
        }
        self.root.unmark_excluded(start, window)
    }

    /// Adds up the first parts for the whole window, as long as a part has fewer postings there than
    /// there are candidates to look up in it, and drops the candidates that fall behind.
    fn sum(&mut self, start: DocId, window: &mut [Word]) -> Result<()> {
        self.summed = self.first;
        if self.has_expansions || self.root.scored - self.first < MIN_SUMMED_PARTS {
            return Ok(());
        }
        let context = self.root.context;
        let share = window.len() as f32 * 64.0 / context.segment.documents() as f32;
        let mut candidates = context.simd.count_ones(window) as f32;
        while self.summed < self.root.scored {
            let part = &mut self.root.parts[self.summed];
            let is_cheaper = part.cost as f32 * share < candidates;
            if !is_cheaper || part.required || part.scorer.lead().is_none() {
                break;
            }
            let sums = self.sums.get_or_insert_with(|| Box::new(Sums::new()));
            if self.summed == self.first {
                sums.reset(start, window.len());
            }
            context.meter.spend(window.len() * 8)?;
            sums.add(part)?;
            self.summed += 1;
            let min_score = self.min_score() - self.root.bound_from(self.summed);
            if let Some(sums) = self.sums.as_ref().filter(|_| min_score > 0.0) {
                sums.keep(context.simd, window, min_score);
                candidates = context.simd.count_ones(window) as f32;
            }
        }
        Ok(())
    }

    #[inline]
    fn enqueue(&mut self, docs: &[DocId]) -> Result<()> {
        if self.batch.len + docs.len() > LANES {
            self.flush()?;
        }
        self.batch.extend(docs);
        // Waiting for more would put off the minimum score that they may raise.
        if self.batch.len > LANES * 3 / 4
            || self.min_score() == NO_MIN_SCORE && self.batch.len > LANES / 4
        {
            self.flush()?;
        }
        Ok(())
    }

    /// Scores the batch, and collects the candidates that rank.
    fn flush(&mut self) -> Result<()> {
        if self.min_score() > 0.0 {
            if self.batch.start_with_least_norms(self.root.context)? {
                self.add_up(self.has_expansions)?;
            }
            if self.has_expansions {
                self.batch.start();
                self.add_up(true)?;
            }
        }
        self.batch.start();
        self.add_up(false)?;
        if self.batch.len > 0 {
            self.collect()?;
            self.batch.len = 0;
        }
        Ok(())
    }

    /// Scores a batch that has been started, one part after another, dropping the candidates that fall behind.
    fn add_up(&mut self, waives_expansions: bool) -> Result<()> {
        let simd = self.root.context.simd;
        simd.run(
            #[inline(always)]
            || {
                if let Some(sums) = self.sums.as_ref().filter(|_| self.summed > self.first) {
                    sums.load(&mut self.batch);
                }
                for at in self.first.max(self.summed)..self.root.scored {
                    if self.batch.len == 0 {
                        break;
                    }
                    let min_score = self.min_score() - self.root.bound_from(at + 1);
                    self.root.context.meter.spend(LANES)?;
                    let part = &mut self.root.parts[at];
                    let matched = if waives_expansions {
                        part.scorer.overestimate(&mut self.batch, min_score)?
                    } else {
                        part.scorer.score(&mut self.batch, min_score)?
                    };
                    let kept = if part.required || self.lead == Some(at) {
                        matched
                    } else {
                        simd::Mask::MAX
                    };
                    self.batch
                        .keep(simd, kept & self.batch.at_least(simd, min_score));
                }
                Ok(())
            },
        )
    }

    /// Applies the conditions that no score has applied to the few candidates that rank.
    fn collect(&mut self) -> Result<()> {
        let min_score = self.min_collected();
        let Self { root, batch, .. } = self;
        let context = root.context;
        let docs = batch.docs();
        let scored = root.scored;
        let mut lanes = batch.at_least(context.simd, min_score);
        if lanes == 0 {
            return Ok(());
        }
        if !context.segment.deleted().is_empty() {
            lanes &= !context.simd.test_bits(context.segment.deleted(), docs);
        }
        lanes &= !root.any_matches(0..self.first, docs, lanes)?;
        let is_proven = |lead: usize| lead < scored && !root.parts[lead].is_bonus;
        if root.needs_any && !self.lead.is_some_and(is_proven) {
            // Without a bonus, only a match earns a score.
            let mut unproven = lanes;
            if !root.has_bonus {
                unproven &= !batch.at_least(context.simd, f32::MIN_POSITIVE);
            }
            lanes &=
                !unproven | root.any_alternative_matches(self.first..scored, docs, unproven)?;
        }
        lanes = root.not_excluded(docs, lanes)?;
        lanes = root.all_pass(
            docs,
            lanes,
            |at, part| at >= scored && !part.scorer.is_exact(),
            |scorer, docs| scorer.matches(docs),
        )?;
        batch.keep(context.simd, lanes);
        if context.fading.is_some() {
            context.fade(&batch.docs[..batch.len], &mut batch.scores[..batch.len])?;
            batch.keep(
                context.simd,
                batch.at_least(context.simd, self.collector.min_score()),
            );
        }
        self.collector
            .collect(batch.docs(), &batch.scores[..batch.len])
    }
}
