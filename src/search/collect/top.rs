//! Keeps the k best documents: by falling score, and then by the bytes of their ids.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Collector, Divisible};
use crate::codec::short::Head;
use crate::codec::simd::LANES;
use crate::error::Result;
use crate::hits::Hit;
use crate::scoring::Score;
use crate::search::scorer::NO_MIN_SCORE;
use crate::search::{Corpus, DocAddress, SegmentOrd};
use crate::segment::{DocId, column};

/// Ties beyond twice k and this many are settled by their ids. Until then no id is read.
const SPARE_TIES: usize = 256;

#[derive(Clone, Copy)]
struct Entry {
    /// Falls as the score rises.
    key: u32,
    address: DocAddress,
}

/// Orders floats as integers, in reverse. It is its own inverse.
fn flip(bits: u32) -> u32 {
    bits ^ (!((bits as i32 >> 31) as u32) >> 1)
}

impl Entry {
    fn new(address: DocAddress, score: Score) -> Self {
        // Adding 0 turns −0 into 0, which it ties with.
        let key = flip((score + 0.0).to_bits());
        Self { key, address }
    }

    fn score(self) -> Score {
        Score::from_bits(flip(self.key))
    }
}

/// An id's bytes, whose head settles most comparisons.
type Id<'a> = (Head, &'a [u8]);

/// One of the best documents.
#[derive(Clone, Copy)]
pub(crate) struct Ranked<'a> {
    pub address: DocAddress,
    pub id: &'a str,
    pub score: Score,
}

/// Gathers more than k entries, and cuts them back now and then, which is cheaper than a heap.
pub(crate) struct TopK<'a> {
    corpus: &'a Corpus,
    k: usize,
    entries: Vec<Entry>,
    /// The number of entries at which to cut.
    room: usize,
    /// No document below this is among the best k. One at it may be, by its id.
    min_score: Score,
    /// The key of the highest such score, among the threads that share the search.
    shared_min: Option<Arc<AtomicU32>>,
    segment: SegmentOrd,
}

impl<'a> TopK<'a> {
    pub fn new(corpus: &'a Corpus, k: usize) -> Self {
        Self {
            corpus,
            k,
            entries: Vec::with_capacity(k.min(2048) * 3 / 2 + LANES),
            room: k,
            min_score: if k == 0 {
                Score::INFINITY
            } else {
                NO_MIN_SCORE
            },
            shared_min: None,
            segment: SegmentOrd::default(),
        }
    }

    /// The minimum competitive score.
    pub fn threshold(&self) -> Score {
        self.min_score
    }

    #[inline]
    pub fn offer(&mut self, address: DocAddress, score: Score) -> Result<()> {
        if score >= self.min_score {
            self.entries.push(Entry::new(address, score));
            self.cut_if_full()?;
        }
        Ok(())
    }

    /// As [`collect`](Collector::collect), from a driver that does not prune.
    pub fn collect_competitive(&mut self, docs: &[DocId], scores: &[Score]) -> Result<()> {
        let segment = self.segment;
        let mut scored = docs.iter().zip(scores);
        scored.try_for_each(|(&doc, &score)| self.offer(DocAddress { segment, doc }, score))
    }

    /// Gives the other threads its minimum score, and takes theirs if that is higher.
    #[inline]
    fn share_min_score(&mut self) {
        if let Some(shared) = &self.shared_min {
            let own = flip(self.min_score.to_bits());
            let best = shared.fetch_min(own, Relaxed).min(own);
            self.min_score = Score::from_bits(flip(best));
        }
    }

    #[inline]
    fn cut_if_full(&mut self) -> Result<()> {
        if self.entries.len() >= self.room {
            self.cut()?;
        }
        Ok(())
    }

    /// Keeps the best k and their ties, and brings the minimum score up to date.
    fn cut(&mut self) -> Result<()> {
        if self.entries.len() < self.k || self.k == 0 {
            return Ok(());
        }
        let (_, &mut last, _) = (self.entries).select_nth_unstable_by_key(self.k - 1, |e| e.key);
        let mut len = self.k;
        for at in self.k..self.entries.len() {
            self.entries[len] = self.entries[at];
            len += usize::from(self.entries[at].key == last.key);
        }
        self.entries.truncate(len);
        if len > self.k.saturating_mul(2).saturating_add(SPARE_TIES) {
            let mut named = self.named()?;
            named.select_nth_unstable_by_key(self.k - 1, |&(entry, id)| (entry.key, id));
            self.entries.clear();
            (self.entries).extend(named[..self.k].iter().map(|&(entry, _)| entry));
        }
        self.min_score = self.min_score.max(last.score());
        self.share_min_score();
        // Growing by a third between cuts keeps their cost constant for each entry.
        self.room = self.entries.len() + self.entries.len() / 3 + 1;
        Ok(())
    }

    fn named(&self) -> Result<Vec<(Entry, Id<'a>)>> {
        let mut named = Vec::with_capacity(self.entries.len());
        column::for_each_padded(
            &self.entries,
            |Entry { address, .. }| (self.corpus.segment(address.segment).ids(), address.doc),
            |&entry, padded, len| named.push((entry, (Head::of(padded, len), &padded[..len]))),
        )?;
        Ok(named)
    }

    fn sorted(&mut self) -> Result<Vec<(Entry, Id<'a>)>> {
        self.cut()?;
        self.entries.sort_unstable_by_key(|entry| entry.key);
        let mut named = self.named()?;
        for tied in named.chunk_by_mut(|a, b| a.0.key == b.0.key) {
            tied.sort_unstable_by_key(|&(_, id)| id);
        }
        named.truncate(self.k);
        Ok(named)
    }

    /// The best k, in order.
    pub fn finish(mut self) -> Result<Vec<Ranked<'a>>> {
        let ranked = self.sorted()?.into_iter().map(|(entry, _)| {
            Ok(Ranked {
                address: entry.address,
                id: self.corpus.id(entry.address)?,
                score: entry.score(),
            })
        });
        ranked.collect()
    }

    /// The best k, less the first `offset` of them.
    pub fn into_hits(mut self, offset: usize) -> Result<Vec<Hit>> {
        let sorted = self.sorted()?;
        let page = sorted.get(offset..).unwrap_or_default();
        let mut hits = Vec::with_capacity(page.len());
        for &(entry, (head, id)) in page {
            let hit = match head.to_ascii(id.len()) {
                Some(short) => Hit::with_short_id(short, entry.score()),
                None => Hit::new(self.corpus.id(entry.address)?, entry.score()),
            };
            hits.push(hit.at(entry.address));
        }
        Ok(hits)
    }
}

impl Divisible for TopK<'_> {
    fn divide(&mut self) -> Result<Self> {
        let own = flip(self.min_score.to_bits());
        let shared = self.shared_min.get_or_insert_with(|| Arc::new(own.into()));
        Ok(Self {
            shared_min: Some(Arc::clone(shared)),
            ..Self::new(self.corpus, self.k)
        })
    }

    fn absorb(&mut self, mut share: Self) -> Result<()> {
        self.entries.append(&mut share.entries);
        self.cut()
    }
}

impl Collector for TopK<'_> {
    fn begin_segment(&mut self, segment: SegmentOrd) -> Result<()> {
        self.segment = segment;
        self.share_min_score();
        Ok(())
    }

    #[inline]
    fn collect(&mut self, docs: &[DocId], scores: &[Score]) -> Result<()> {
        let segment = self.segment;
        let entry = |(&doc, &score)| Entry::new(DocAddress { segment, doc }, score);
        self.entries.extend(docs.iter().zip(scores).map(entry));
        self.cut_if_full()
    }

    #[inline]
    fn min_score(&self) -> Score {
        self.min_score
    }

    fn tighten(&mut self) -> Result<()> {
        self.cut()
    }
}
