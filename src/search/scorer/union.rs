//! Adds up the frequencies of many lists, as the completions or corrections of a word need.
//!
//! Looking each batch up in each list costs their product. So the short lists are merged when the
//! union is opened, and once lookups in a span of documents have cost as much as reading all the long
//! lists there would, those are read into an array. That is never over twice the better choice.

use super::WINDOW;
use super::lists::Factored;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::search::context::SegmentContext;
use crate::segment::DocId;
use crate::segment::postings::BLOCK;

/// The documents of a span. Its array fits the second-level cache beside those of other words.
const SPAN: u32 = WINDOW as u32 * 64;
/// Costs in about a nanosecond: turning to a list, and reading one posting into the array. Looking
/// one document up in a list costs 1.
const LIST_COST: u64 = 24;
const POSTING_COST: u64 = 3;

pub(super) struct Union<'a> {
    context: &'a SegmentContext<'a>,
    /// The short lists' documents, ascending, and the sum of their frequencies in each.
    docs: Vec<DocId>,
    sums: Vec<f32>,
    long: Vec<Factored<'a>>,
    long_postings: u64,
    /// The span last asked about, and what looking documents up in it has cost.
    span: u32,
    spent: u64,
    /// The long lists' sums in `span`, or empty.
    array: Vec<f32>,
}

impl<'a> Union<'a> {
    /// The factors are such that the sums are exact, and above 0 just for the matches.
    pub fn new(context: &'a SegmentContext<'a>, mut lists: Vec<Factored<'a>>) -> Result<Self> {
        let mut merged = Vec::new();
        let is_short = |list: &mut Factored| list.postings.list.df as usize <= BLOCK;
        for mut list in lists.extract_if(.., is_short) {
            for_each_posting(&mut list, 0..DocId::MAX, |doc, frequency| {
                merged.push((doc, frequency))
            })?;
        }
        merged.sort_unstable_by_key(|&(doc, _)| doc);
        let same_docs = merged.chunk_by(|a, b| a.0 == b.0);
        let sums =
            same_docs.map(|same| (same[0].0, same.iter().map(|&(_, part)| part).sum::<f32>()));
        let (docs, sums) = sums.unzip();
        Ok(Self {
            context,
            docs,
            sums,
            long_postings: lists
                .iter()
                .map(|list| u64::from(list.postings.list.df))
                .sum(),
            long: lists,
            span: 0,
            spent: 0,
            array: Vec::new(),
        })
    }

    pub fn cost(&self) -> u32 {
        let postings = self.long_postings + self.docs.len() as u64;
        postings.try_into().unwrap_or(u32::MAX)
    }

    pub fn mark(&mut self, start: DocId, window: &mut [Word]) -> Result<()> {
        let end = start + window.len() as u32 * 64;
        let [first, after] =
            [start, end].map(|bound| self.docs.partition_point(|&doc| doc < bound));
        bitmap::insert_ascending(window, &self.docs[first..after], start);
        self.long.iter_mut().try_for_each(|list| {
            self.context.meter.spend(window.len())?;
            list.postings.mark(start, window, u8::MAX)
        })
    }

    /// Adds each document's sum to its lane of `frequencies`, and gives the lanes that have any.
    pub fn count(&mut self, docs: &[DocId], frequencies: &mut Lanes<f32>) -> Result<Mask> {
        let (Some(&first), Some(&last)) = (docs.first(), docs.last()) else {
            return Ok(0);
        };
        let mut sums = [0.0; LANES];
        if self.should_read(first / SPAN, last / SPAN, docs.len()) {
            for (sum, &doc) in sums.iter_mut().zip(docs) {
                if doc / SPAN != self.span || self.array.is_empty() {
                    self.read(doc / SPAN)?;
                }
                *sum = self.array[(doc % SPAN) as usize];
            }
        } else {
            let mut counts = [0; LANES];
            for list in &mut self.long {
                self.context.meter.spend(docs.len())?;
                let lanes = list.postings.frequencies(docs, &mut counts)?;
                simd::for_each_lane(lanes, |lane| {
                    sums[lane] += list.factor * simd::to_f32(counts[lane])
                });
            }
        }
        let mut at = 0;
        for (sum, &doc) in sums.iter_mut().zip(docs).filter(|_| !self.docs.is_empty()) {
            at += gallop(&self.docs[at..], doc);
            if self.docs.get(at) == Some(&doc) {
                *sum += self.sums[at];
            }
        }
        let simd = self.context.simd;
        simd.update(
            frequencies,
            docs.len(),
            #[inline(always)]
            |lane, frequency| frequency + sums[lane],
        );
        Ok(simd.at_least(&sums[..docs.len()], f32::MIN_POSITIVE))
    }

    /// Whether to read the spans from `first` to `last` into the array, for a batch of `len` there.
    fn should_read(&mut self, first: u32, last: u32, len: usize) -> bool {
        if first != self.span {
            self.span = first;
            self.spent = 0;
            self.array.clear();
        }
        let lists = self.long.len() as u64;
        let documents = u64::from(self.context.segment.documents());
        let postings = self.long_postings * u64::from(SPAN) / documents.max(SPAN.into());
        // Clearing the array costs a nanosecond for each cache line.
        let one_span = lists * LIST_COST + postings * POSTING_COST + u64::from(SPAN) / 16;
        let unread = u64::from(last - first) + u64::from(self.array.is_empty());
        self.spent += lists * (LIST_COST + len as u64);
        self.spent >= unread * one_span
    }

    fn read(&mut self, span: u32) -> Result<()> {
        self.span = span;
        self.spent = 0;
        self.array.clear();
        self.array.resize(SPAN as usize, 0.0);
        for list in &mut self.long {
            self.context.meter.spend(WINDOW)?;
            for_each_posting(list, span * SPAN..(span + 1) * SPAN, |doc, frequency| {
                self.array[(doc % SPAN) as usize] += frequency;
            })?;
        }
        Ok(())
    }
}

/// Visits each document of the list in `range`, with its frequency times the list's factor.
#[inline(always)]
fn for_each_posting(
    list: &mut Factored,
    mut range: std::ops::Range<DocId>,
    mut visit: impl FnMut(DocId, f32),
) -> Result<()> {
    let [mut docs, mut counts] = [[0; LANES]; 2];
    while !range.is_empty() {
        let len = list
            .postings
            .next_into(&mut range, Some(u8::MAX), &mut docs)?;
        if len > 0 {
            list.postings.frequencies(&docs[..len], &mut counts)?;
        }
        for (&doc, &count) in docs[..len].iter().zip(&counts) {
            visit(doc, list.factor * simd::to_f32(count));
        }
    }
    Ok(())
}

/// The number of `docs` before `doc`, in time that grows with the logarithm of that number.
#[inline]
fn gallop(docs: &[DocId], doc: DocId) -> usize {
    let mut end = 1;
    while docs.get(end - 1).is_some_and(|&other| other < doc) {
        end *= 2;
    }
    let start = end / 2;
    start + docs[start..end.min(docs.len())].partition_point(|&other| other < doc)
}
