//! Batch operations on a list's documents.
//!
//! Each takes documents in ascending order. A call may start anywhere, but is quickest just after
//! where the last one ended.

use std::ops::Range;

use super::{BLOCK, List};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, Lanes, Mask, Simd};
use crate::error::Result;
use crate::segment::DocId;

/// A list, and the block of it that was last decoded.
pub(crate) struct Postings<'a> {
    docs: Lanes<u32>,
    pub list: List<'a>,
    simd: Simd,
    block: usize,
    /// 0 until a block is decoded.
    len: usize,
    /// The lane of `docs` from which [`next_docs`](Self::next_docs) last gave documents.
    given_from: usize,
}

impl<'a> Postings<'a> {
    pub fn new(list: List<'a>, simd: Simd) -> Result<Self> {
        let mut postings = Self {
            docs: [0; BLOCK],
            list,
            simd,
            block: 0,
            len: 0,
            given_from: 0,
        };
        if list.lasts.is_empty() {
            postings.load(0)?;
        }
        Ok(postings)
    }

    #[inline(always)]
    fn load(&mut self, block: usize) -> Result<()> {
        if block != self.block || self.len == 0 {
            self.len = 0;
            self.len = self.list.docs(self.simd, block, &mut self.docs)?;
            self.block = block;
        }
        Ok(())
    }

    #[inline(always)]
    fn last_loaded(&self) -> u32 {
        self.docs[self.len.wrapping_sub(1) % BLOCK]
    }

    /// The first block that ends at or after `doc`, searching outwards from `near`.
    #[inline(always)]
    fn block_of(&self, doc: DocId, near: usize) -> Option<usize> {
        let lasts = self.list.lasts;
        if lasts.is_empty() {
            return (doc <= self.last_loaded()).then_some(0);
        }
        let is_behind = lasts
            .get(near.wrapping_sub(1))
            .is_some_and(|last| last.get() >= doc);
        let mut block = if is_behind { 0 } else { near };
        if let Some(eight) = lasts[block..].first_chunk::<8>() {
            block += eight.iter().filter(|last| last.get() < doc).count();
        }
        if lasts.get(block)?.get() < doc {
            block += lasts[block..].partition_point(|last| last.get() < doc);
        }
        lasts
            .get(block)
            .filter(|last| last.get() >= doc)
            .map(|_| block)
    }

    /// The next documents in `range` from one block, skipping blocks whose bound's impact is above
    /// `max_impact`. Moves the start of `range` past them, to its end if there are none.
    #[inline(always)]
    pub fn next_docs(&mut self, range: &mut Range<DocId>, max_impact: u8) -> Result<&[u32]> {
        let (from, until) = (range.start, range.end);
        range.start = until;
        let Some(mut block) = self.block_of(from, self.block) else {
            return Ok(&[]);
        };
        while self.list.block_impact(block) > max_impact {
            if self
                .list
                .lasts
                .get(block)
                .is_none_or(|last| last.get() >= until)
                || block + 1 == self.list.blocks()
            {
                return Ok(&[]);
            }
            block += 1;
        }
        self.load(block)?;
        let (docs, last) = (&self.docs[..self.len], self.last_loaded());
        if last < from {
            return Err(super::list::malformed(self.list.pages));
        }
        let start = if docs[0] >= from {
            0
        } else {
            docs.partition_point(|&doc| doc < from)
        };
        let end = if last < until {
            docs.len()
        } else {
            docs.partition_point(|&doc| doc < until)
        };
        range.start = until.min(last + 1);
        self.given_from = start;
        Ok(&docs[start..end.max(start)])
    }

    /// As [`next_docs`](Self::next_docs), copied to `out`. With no impact, no block is wanted.
    #[inline]
    pub fn next_into(
        &mut self,
        range: &mut Range<DocId>,
        max_impact: Option<u8>,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let Some(impact) = max_impact else {
            range.start = range.end;
            return Ok(0);
        };
        self.simd.run(
            #[inline(always)]
            || {
                self.list.prefetch_docs(self.block + 3);
                let len = self.next_docs(range, impact)?.len();
                match self.given_from {
                    0 => *out = self.docs,
                    first => out[..len].copy_from_slice(&self.docs[first..first + len]),
                }
                Ok(len)
            },
        )
    }

    /// The best bound among the blocks that may hold documents in `range`, which is not empty.
    pub fn best_impact(&self, range: Range<DocId>) -> Option<u8> {
        let block_of = |doc: DocId| match &self.list.bitmap {
            Some(bitmap) if doc < self.list.documents => Some(bitmap.rank(doc) as usize / BLOCK),
            _ => self.block_of(doc, self.block),
        };
        let (first, impacts) = (block_of(range.start)?, self.list.impacts);
        let end = block_of(range.end - 1).map_or(impacts.len(), |last| impacts.len().min(last + 1));
        let lowest = impacts
            .get(first..end)
            .and_then(|impacts| impacts.iter().copied().min());
        Some(lowest.unwrap_or(self.list.impact))
    }

    /// Whether `docs` are consecutive postings that `next_docs` just gave.
    #[inline(always)]
    fn just_gave(&self, docs: &[DocId]) -> bool {
        let given = self.docs[..self.len].get(self.given_from..self.given_from + docs.len());
        given.is_some_and(|given| given.last() == docs.last() && given == docs)
    }

    /// Which of `docs` the list holds.
    #[inline]
    pub fn contains(&mut self, docs: &[DocId]) -> Result<Mask> {
        match &self.list.bitmap {
            Some(bitmap) => Ok(self.simd.test_bits(bitmap.words, docs)),
            None => self.ranks(docs, Mask::MAX, &mut [0; BLOCK]),
        }
    }

    /// Which of the `wanted` lanes of `docs` the list holds, with the rank of each in `ranks`.
    pub fn ranks(&mut self, docs: &[DocId], wanted: Mask, ranks: &mut Lanes<u32>) -> Result<Mask> {
        self.simd.run(
            #[inline(always)]
            || {
                if let Some(bitmap) = self.list.bitmap {
                    let found = wanted & self.simd.test_bits(bitmap.words, docs);
                    simd::for_each_lane(
                        found,
                        #[inline(always)]
                        |lane| ranks[lane] = bitmap.rank(docs[lane]),
                    );
                    return Ok(found);
                }
                let (mut done, mut found) = (0, 0);
                while let Some(&doc) = docs.get(done)
                    && let Some(block) = self.block_of(doc, self.block)
                {
                    self.list.prefetch_docs(block + 2);
                    self.load(block)?;
                    let (last, base) = (self.last_loaded(), (block * BLOCK) as u32);
                    let (count, mask) =
                        self.simd
                            .find(&self.docs, last, &docs[done..], base, &mut ranks[done..]);
                    found |= mask << done;
                    done += count.max(1);
                }
                Ok(found & wanted)
            },
        )
    }

    /// Which of `docs` the list holds, with the frequency in each lane, or 0.
    #[inline(always)]
    pub fn frequencies(&mut self, docs: &[DocId], out: &mut Lanes<u32>) -> Result<Mask> {
        if self.just_gave(docs) {
            self.list.frequencies(self.simd, self.block, out);
            if self.given_from > 0 {
                out.copy_within(self.given_from.., 0);
            }
            return Ok(simd::first_lanes(docs.len()));
        }
        let mut ranks = [0; BLOCK];
        let found = self.ranks(docs, Mask::MAX, &mut ranks)?;
        *out = [0; BLOCK];
        self.list.frequencies_at(self.simd, &ranks, found, out);
        Ok(found)
    }

    /// Sets the bit of each document in `window`, whose bit 0 is `start`, a multiple of 64. It may
    /// skip the blocks whose bound's impact is above `max_impact`.
    pub fn mark(&mut self, start: u32, window: &mut [Word], max_impact: u8) -> Result<()> {
        let mut range = start..start + window.len() as u32 * 64;
        let Some(bitmap) = self.list.bitmap else {
            return self.simd.run(
                #[inline(always)]
                || {
                    while !range.is_empty() {
                        self.list.prefetch_docs(self.block + 3);
                        bitmap::insert_ascending(
                            window,
                            self.next_docs(&mut range, max_impact)?,
                            start,
                        );
                    }
                    Ok(())
                },
            );
        };
        let words = bitmap.words.get(start as usize / 64..).unwrap_or_default();
        if max_impact == u8::MAX {
            self.simd
                .combine(window, words, |marked, held| marked | held);
            return Ok(());
        }
        // Copies the words of each run of wanted blocks.
        let (len, first) = (
            window.len().min(words.len()),
            bitmap.rank(start) as usize / BLOCK,
        );
        let word_of = |doc: DocId| (doc.saturating_sub(start) as usize / 64).min(len);
        let mut blocks = self
            .list
            .lasts
            .iter()
            .zip(self.list.impacts)
            .skip(first)
            .peekable();
        let mut from = 0;
        while let Some((mut last, &impact)) = blocks.next().filter(|_| from < len) {
            if impact <= max_impact {
                while let Some((next, _)) =
                    blocks.next_if(|(_, impact)| **impact <= max_impact && last.get() < range.end)
                {
                    last = next;
                }
                let run = from..(word_of(last.get()) + 1).clamp(from, len);
                self.simd
                    .combine(&mut window[run.clone()], &words[run], |marked, held| {
                        marked | held
                    });
            }
            from = word_of(last.get());
        }
        Ok(())
    }

    /// How many of the list's documents are set in `words`.
    pub fn overlap(&mut self, words: &[Word]) -> Result<u32> {
        let mut count = 0;
        if let Some(bitmap) = &self.list.bitmap {
            let both = bitmap
                .words
                .iter()
                .zip(words)
                .map(|(a, b)| a.get() & b.get());
            return Ok(self.simd.run(
                #[inline(always)]
                || both.map(|word| u64::from(word.count_ones())).sum::<u64>() as u32,
            ));
        }
        for block in 0..self.list.blocks() {
            self.load(block)?;
            count += self
                .simd
                .test_bits(words, &self.docs[..self.len])
                .count_ones();
        }
        Ok(count)
    }
}
