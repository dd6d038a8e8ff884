//! Counts where a phrase, or a word in one field, occurs in each document of a batch.
//!
//! The work goes one word at a time over the whole batch, rarest word first, so that the cache
//! misses of its documents overlap and a common word is read only where the others fit.

use std::ops::Range;

use super::{Picked, WINDOW, among, intersect};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask, Run, Simd};
use crate::error::Result;
use crate::query::plan::Phrase;
use crate::query::sloppy::SloppyPhrase;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::postings::{Positions, Postings};
use crate::segment::records::{Extent, VALUE_GAP};

/// A phrase of more terms is not looked for in documents too short to hold it.
const LONG_PHRASE: usize = 16;
/// One huge document may have a word a hundred million times.
const POSITIONS_PER_CHECK: u32 = 1 << 12;

pub(super) struct Occurrences<'a> {
    context: &'a SegmentContext<'a>,
    phrase: &'a Phrase,
    /// Rarest first.
    terms: Vec<Term<'a>>,
    /// The only field that counts.
    field: Option<u32>,
    /// Whether each occurrence must be looked up in its document's layout.
    needs_layout: bool,
    /// The lane and first position of each occurrence that is still possible, ascending.
    found: Vec<(u32, u32)>,
    extents: Vec<Extent>,
}

struct Term<'a> {
    postings: Postings<'a>,
    positions: Positions,
    /// Its place among the phrase's terms.
    place: usize,
    offset: u32,
    /// How many times more an exact phrase has it. Counted only for the two rarest.
    repeats: u32,
    /// By lane, in the batch last located.
    ranks: Lanes<u32>,
}

/// Given the most occurrences that each of some lanes can have, picks those worth counting.
pub(super) type Hopeful<'f> = &'f mut dyn FnMut(&Lanes<u32>) -> Mask;

impl Term<'_> {
    /// Which of `lanes` the term is in. Keeps their ranks.
    fn locate(&mut self, docs: &[DocId], lanes: Mask) -> Result<Mask> {
        if self.postings.list.bitmap.is_some() || lanes.count_ones() as usize == docs.len() {
            return self.postings.ranks(docs, lanes, &mut self.ranks);
        }
        let (picked, mut ranks, mut held) = (Picked::new(docs, lanes), [0; LANES], 0);
        simd::for_each_lane(
            self.postings.ranks(picked.docs(), Mask::MAX, &mut ranks)?,
            |at| {
                self.ranks[picked.lane(at)] = ranks[at];
                held |= 1 << picked.lane(at);
            },
        );
        Ok(held)
    }

    /// The positions in each of `lanes`, which were located, on their way into the cache.
    fn runs(&mut self, simd: Simd, lanes: Mask, runs: &mut Lanes<Run>) -> Result<()> {
        self.positions
            .runs(&self.postings.list, simd, &self.ranks, lanes, runs)
    }
}

impl<'a> Occurrences<'a> {
    /// `first_term` is the number of the phrase's first term in the plan.
    pub fn open(
        context: &'a SegmentContext<'a>,
        phrase: &'a Phrase,
        first_term: usize,
        field: Option<u32>,
    ) -> Result<Option<Self>> {
        let offset_of = |place| Ok(context.weight.offset(first_term + place, context.ordinal));
        Self::open_with(context, phrase, offset_of, field)
    }

    /// `offset_of` finds the list of the term at a place in the phrase.
    pub fn open_with(
        context: &'a SegmentContext<'a>,
        phrase: &'a Phrase,
        offset_of: impl Fn(usize) -> Result<Option<u64>>,
        field: Option<u32>,
    ) -> Result<Option<Self>> {
        context.meter.spend(phrase.terms.len() * LANES)?;
        let mut lists = Vec::with_capacity(phrase.terms.len());
        for place in 0..phrase.terms.len() {
            match offset_of(place)? {
                Some(offset) => lists.push((context.segment.list_at(offset)?, place)),
                None => return Ok(None),
            }
        }
        lists.sort_by_key(|(list, _)| list.df);
        let mut terms = Vec::with_capacity(lists.len());
        for (list, place) in lists {
            let (postings, offset) = (Postings::new(list, context.simd)?, phrase.terms[place].0);
            let mut repeats = 0;
            if phrase.slop == 0 && terms.len() < 2 {
                let same = (phrase.terms.iter()).filter(|(_, term)| *term == phrase.terms[place].1);
                let steps = same.clone().zip(same.skip(1));
                repeats = steps.filter(|(a, b)| a.0 < b.0).count() as u32;
            }
            terms.push(Term {
                repeats,
                postings,
                positions: Positions::default(),
                place,
                offset,
                ranks: [0; LANES],
            });
        }
        let may_span_values = phrase
            .terms
            .windows(2)
            .any(|pair| pair[1].0 - pair[0].0 > VALUE_GAP);
        let needs_layout = may_span_values || field.is_some() || context.weights.is_some();
        Ok(Some(Self {
            context,
            phrase,
            terms,
            field,
            needs_layout,
            found: Vec::new(),
            extents: Vec::new(),
        }))
    }

    pub fn rarest(&self) -> &Postings<'a> {
        &self.terms[0].postings
    }

    /// An impact that holds for it: it occurs no more often than any of its terms.
    pub fn impact(&self) -> u8 {
        self.terms
            .iter()
            .map(|term| term.postings.list.impact)
            .max()
            .unwrap_or(0)
    }

    /// Whether it occurs wherever its terms do.
    pub fn is_exact(&self) -> bool {
        self.terms.len() == 1 && self.field.is_none()
    }

    /// Which of `docs` hold the terms from the `first` rarest on.
    pub fn hold_terms(&mut self, first: usize, docs: &[DocId]) -> Result<Mask> {
        let mut lanes = simd::first_lanes(docs.len());
        for term in &mut self.terms[first..] {
            self.context.meter.spend(docs.len())?;
            lanes = match term.postings.list.bitmap {
                Some(_) if lanes.count_ones() > 16 => lanes & term.postings.contains(docs)?,
                _ => among(docs, lanes, |docs| term.postings.contains(docs))?,
            };
        }
        Ok(lanes)
    }

    /// The next documents that hold every term, in blocks whose impact is at most `impact`.
    pub fn next(
        &mut self,
        range: &mut Range<DocId>,
        impact: Option<u8>,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let len = self.terms[0].postings.next_into(range, impact, out)?;
        let lanes = self.hold_terms(1, &out[..len])?;
        self.context.simd.compress(out, lanes);
        Ok(lanes.count_ones() as usize)
    }

    /// Marks the documents that hold every term, in blocks whose impact is at most `impact`.
    pub fn mark(&mut self, start: DocId, window: &mut [Word], impact: u8) -> Result<()> {
        self.context.meter.spend(window.len())?;
        let (rarest, others) = self.terms.split_at_mut(1);
        if others.is_empty() {
            return rarest[0].postings.mark(start, window, impact);
        }
        let own = &mut [Word::ZERO; WINDOW][..window.len()];
        rarest[0].postings.mark(start, own, impact)?;
        for term in others {
            self.context.meter.spend(window.len())?;
            intersect(self.context, own, |marks| {
                term.postings.mark(start, marks, impact)
            })?;
        }
        self.context
            .simd
            .combine(window, own, |marked, own| marked | own);
        Ok(())
    }

    /// Adds each document's number of occurrences, under the fields' weights, to its lane of
    /// `frequencies`, and gives the lanes that have any.
    pub fn count(
        &mut self,
        docs: &[DocId],
        mut hopeful: Option<Hopeful>,
        frequencies: &mut Lanes<f32>,
    ) -> Result<Mask> {
        let mut lanes = simd::first_lanes(docs.len());
        let is_near = self.phrase.slop > 0 && self.terms.len() > 1;
        let is_plain = self.terms.len() == 1 && !self.needs_layout;
        let (simd, mut most) = (self.context.simd, [0; LANES]);
        if is_near && self.terms.len() > LONG_PHRASE {
            for (lane, &doc) in docs.iter().enumerate() {
                // Two of a sloppy phrase's terms at most, a character and a bigram, share a position.
                lanes &= !(Mask::from((self.context.length(doc)? as usize) < self.terms.len() / 2)
                    << lane);
            }
        }
        for term in self
            .terms
            .iter_mut()
            .take(if is_near { usize::MAX } else { 2 })
        {
            self.context.meter.spend(docs.len())?;
            lanes = term.locate(docs, lanes)?;
            if lanes == 0 {
                return Ok(0);
            }
            if hopeful.is_some() || is_plain || term.repeats > 0 {
                term.postings
                    .list
                    .frequencies_at(simd, &term.ranks, lanes, &mut most);
            }
            if term.repeats > 0 {
                // The last occurrence of the phrase needs its repeats too.
                simd::for_each_lane(lanes, |lane| {
                    most[lane] = most[lane].saturating_sub(term.repeats);
                    lanes &= !(Mask::from(most[lane] == 0) << lane);
                });
            }
            lanes &= hopeful.as_mut().map_or(lanes, |hopeful| hopeful(&most));
        }
        if is_plain {
            simd::for_each_lane(lanes, |lane| frequencies[lane] += most[lane] as f32);
            return Ok(lanes);
        }
        if is_near {
            return self.count_near(docs, lanes, frequencies);
        }
        self.find_exact(docs, lanes)?;
        let (span, mut matched) = (self.phrase.terms[self.terms.len() - 1].0, 0);
        for run in self.found.chunk_by(|a, b| a.0 == b.0) {
            let (lane, mut frequency) = (run[0].0 as usize % LANES, run.len() as f32);
            self.context.meter.spend(run.len())?;
            if self.needs_layout {
                load_layout(self.context, docs[lane], &mut self.extents)?;
                frequency = 0.0;
                for &(_, start) in run {
                    self.context.meter.spend(1)?;
                    let value = value_at(self.context, &self.extents, self.field, start);
                    let within = value.filter(|(value, _)| value.end - start > span);
                    frequency += within.map_or(0.0, |(_, weight)| weight);
                }
            }
            frequencies[lane] += frequency;
            matched |= Mask::from(frequency > 0.0) << lane;
        }
        Ok(matched)
    }

    /// Fills `found` with the places where every term is at its offset. The two rarest terms have
    /// been located in `lanes`.
    fn find_exact(&mut self, docs: &[DocId], mut lanes: Mask) -> Result<()> {
        let (simd, bytes) = (self.context.simd, self.terms[0].postings.list.bytes());
        let (mut rarest, mut runs) = ([Run::default(); LANES], [Run::default(); LANES]);
        for (term, runs) in self.terms.iter_mut().zip([&mut rarest, &mut runs]) {
            term.runs(simd, lanes, runs)?;
        }
        self.found.clear();
        let offset = self.terms[0].offset;
        simd.run(
            #[inline(always)]
            || -> Result<()> {
                while lanes != 0 {
                    let lane = lanes.trailing_zeros();
                    lanes &= lanes - 1;
                    let run = rarest[lane as usize % LANES];
                    for at in 0..run.count {
                        if at % POSITIONS_PER_CHECK == POSITIONS_PER_CHECK - 1 {
                            self.context.weight.options.check_cancelled()?;
                        }
                        // A start before the document's wraps to far past its end.
                        let start = run.get(bytes, at).wrapping_sub(offset);
                        self.found.push((lane, start));
                    }
                }
                Ok(())
            },
        )?;
        for (at, term) in self.terms.iter_mut().enumerate().skip(1) {
            if at > 1 {
                lanes = term.locate(
                    docs,
                    self.found
                        .iter()
                        .fold(0, |lanes, &(lane, _)| lanes | 1 << lane),
                )?;
                self.found.retain(|&(lane, _)| lanes >> lane & 1 == 1);
                term.runs(simd, lanes, &mut runs)?;
            }
            let mut kept = 0;
            for first in (0..self.found.len()).step_by(LANES) {
                self.context.meter.spend(LANES)?;
                let some = &self.found[first..self.found.len().min(first + LANES)];
                simd::for_each_lane(simd.runs_contain(bytes, &runs, some, term.offset), |at| {
                    self.found[kept] = self.found[first + at];
                    kept += 1;
                });
            }
            self.found.truncate(kept);
            if kept == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Counts the first word's occurrences that have the others near, up to the frequency of the
    /// document's rarest term. Every term has been located in `lanes`.
    fn count_near(
        &mut self,
        docs: &[DocId],
        lanes: Mask,
        frequencies: &mut Lanes<f32>,
    ) -> Result<Mask> {
        let simd = self.context.simd;
        let bytes = self.terms[0].postings.list.bytes();
        let meter = &self.context.meter;
        let mut phrase = SloppyPhrase::new(&self.phrase.terms, self.phrase.slop, meter);
        let mut runs = vec![Run::default(); self.phrase.terms.len()];
        let mut matched = 0;
        for lane in (0..docs.len()).filter(|lane| lanes >> lane & 1 == 1) {
            self.context.meter.spend(runs.len())?;
            for term in &mut self.terms {
                runs[term.place] =
                    term.positions
                        .run(&term.postings.list, simd, term.ranks[lane])?;
            }
            load_layout(self.context, docs[lane], &mut self.extents)?;
            let first = runs[0];
            let mut left = runs.iter().map(|run| run.count).min().unwrap_or(0);
            let mut frequency = 0.0;
            for anchor in (0..first.count).map(|at| first.get(bytes, at)) {
                meter.spend(1)?;
                if left == 0 {
                    break;
                }
                if let Some((value, weight)) =
                    value_at(self.context, &self.extents, self.field, anchor)
                    && phrase.matches_at(anchor, &value, |slot, from| {
                        first_from(bytes, runs[slot], from)
                    })?
                {
                    frequency += weight;
                    left -= 1;
                }
            }
            frequencies[lane] += frequency;
            matched |= Mask::from(frequency > 0.0) << lane;
        }
        Ok(matched)
    }
}

/// The first position of `run` that is not before `from`.
fn first_from(bytes: &[u8], run: Run, from: i64) -> Option<u32> {
    let mut low = 0;
    let mut high = run.count;
    while low < high {
        let middle = low + (high - low) / 2;
        if i64::from(run.get(bytes, middle)) < from {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    (low < run.count).then(|| run.get(bytes, low))
}

fn load_layout(context: &SegmentContext, doc: DocId, extents: &mut Vec<Extent>) -> Result<()> {
    context.segment.layout(doc, context.length(doc)?, extents)
}

/// The positions and the weight of the value that holds `position`, if it is of the `only` field.
fn value_at(
    context: &SegmentContext,
    extents: &[Extent],
    only: Option<u32>,
    position: u32,
) -> Option<(Range<u32>, f32)> {
    let extent = extents[..extents.partition_point(|extent| extent.start <= position)].last()?;
    let value = extent.start..extent.start + extent.len;
    let weight = context
        .weights
        .as_ref()
        .map_or(1.0, |weights| weights.each[extent.field as usize]);
    (value.contains(&position) && only.is_none_or(|field| field == extent.field))
        .then_some((value, weight))
}
