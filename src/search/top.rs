//! Keeps the k best documents: by falling score, and then by the bytes of their ids.

use super::Corpus;
use super::batch::Batch;
use super::clause::NO_FLOOR;
use crate::codec::simd::{self, Mask};
use crate::error::Result;
use crate::hits::Hit;

#[derive(Clone, Copy)]
struct Entry {
    /// Falls as the score rises.
    key: u32,
    segment: u32,
    doc: u32,
}

/// Orders floats as integers, in reverse. It is its own inverse.
fn flip(bits: u32) -> u32 {
    bits ^ (!((bits as i32 >> 31) as u32) >> 1)
}

impl Entry {
    fn score(self) -> f32 {
        f32::from_bits(flip(self.key))
    }
}

/// Gathers more than k entries, and cuts them back now and then, which is cheaper than a heap.
pub(crate) struct Top<'a> {
    corpus: &'a Corpus,
    k: usize,
    entries: Vec<Entry>,
    /// The number of entries at which to cut.
    room: usize,
    /// No document below this is among the best k. One at it may be, by its id.
    pub threshold: f32,
}

impl<'a> Top<'a> {
    /// `k` is at least 1.
    pub fn new(corpus: &'a Corpus, k: usize) -> Self {
        Self {
            corpus,
            k,
            entries: Vec::with_capacity(k.min(2048) * 3 / 2 + simd::LANES),
            room: k,
            threshold: NO_FLOOR,
        }
    }

    pub(super) fn offer(&mut self, segment: usize, batch: &Batch, lanes: Mask) -> Result<()> {
        simd::for_each_lane(lanes, |lane| {
            self.entries.push(Entry {
                key: flip(batch.scores[lane].to_bits()),
                segment: segment as u32,
                doc: batch.docs[lane],
            });
        });
        if self.entries.len() >= self.room {
            self.cut()?;
        }
        Ok(())
    }

    /// Brings the threshold up to date.
    pub fn cut(&mut self) -> Result<()> {
        if self.entries.len() < self.k {
            return Ok(());
        }
        let last = *self
            .entries
            .select_nth_unstable_by_key(self.k - 1, |entry| entry.key)
            .1;
        let mut len = self.k;
        for at in self.k..self.entries.len() {
            self.entries[len] = self.entries[at];
            len += usize::from(self.entries[at].key == last.key);
        }
        self.entries.truncate(len);
        // Ties are settled only if they pile up, since that reads ids.
        if len > self.k.saturating_mul(2).saturating_add(256) {
            let mut named = self.named()?;
            named.select_nth_unstable_by_key(self.k - 1, |&(entry, id)| (entry.key, id));
            self.entries = named[..self.k].iter().map(|&(entry, _)| entry).collect();
        }
        self.threshold = last.score();
        self.room = self.entries.len() + self.entries.len() / 3 + 1;
        Ok(())
    }

    fn named(&self) -> Result<Vec<(Entry, &'a str)>> {
        let segment = |entry: &Entry| &self.corpus.segments[entry.segment as usize];
        let mut named = Vec::with_capacity(self.entries.len());
        for some in self.entries.chunks(32) {
            some.iter()
                .for_each(|entry| segment(entry).ids().prefetch(entry.doc));
            for entry in some {
                named.push((*entry, segment(entry).id(entry.doc)?));
            }
        }
        Ok(named)
    }

    /// The best k, less the first `offset` of them.
    pub fn into_hits(mut self, offset: usize) -> Result<Vec<Hit>> {
        self.cut()?;
        self.entries.sort_unstable_by_key(|entry| entry.key);
        let mut named = self.named()?;
        for tied in named.chunk_by_mut(|a, b| a.0.key == b.0.key) {
            tied.sort_unstable_by_key(|&(_, id)| id);
        }
        Ok(named
            .iter()
            .take(self.k)
            .skip(offset)
            .map(|(entry, id)| Hit::new(*id, entry.score()))
            .collect())
    }
}
