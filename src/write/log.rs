//! A buffer's tokens in the order of the text, and the sort that inverts them.
//!
//! A list for each term would miss the cache at every token. So tokens go to one flat log, and a
//! counting sort at the flush brings each term's together.

use std::io;
use std::ops::Range;

use zerocopy::IntoBytes;

use super::region::Region;
use crate::codec::simd;

/// Marks a logged word that shares the position of the one before it.
pub(super) const SAME_POSITION: u32 = 1 << 31;

/// The sort asks for the cache lines of this many tokens before it writes any of them.
const AHEAD: usize = 48;

/// The tokens of a sorted log, by the words' numbers.
pub(super) struct Counts {
    /// A term's tokens are counted under its first word, which stands for it once the log is sorted.
    pub of_term: Vec<u32>,
}

/// Keeps its memory from one buffer to the next, since fresh pages cost as much as filling them.
#[derive(Default)]
pub(super) struct Log {
    words: Region,
    len: usize,
    /// The most that `len` has been in this region.
    touched: usize,
    addresses: Region,
}

impl Log {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes of its tokens, and those that sorting them takes.
    pub fn memory(&self) -> usize {
        2 * self.len * size_of::<u32>()
    }

    /// Lengthens it by `more` entries, for the caller to fill. It is unlikely to outgrow `budget`.
    #[inline]
    pub fn extend(&mut self, more: usize, budget: usize) -> io::Result<&mut [u32]> {
        let start = self.len;
        let end = start + more;
        if end > self.words.len() {
            // Untouched pages cost nothing, so it grows eightfold to be copied seldom.
            let room = (end * 8).max(256).min(budget / 8).max(end + end / 8);
            self.words = Region::new(room, &self.words[..start])?;
            self.touched = 0;
        }
        self.len = end;
        Ok(&mut self.words[start..end])
    }

    /// Its last `len` entries.
    pub fn last(&mut self, len: usize) -> &mut [u32] {
        &mut self.words[self.len - len..self.len]
    }

    /// The words of some of its tokens.
    pub fn words(&self, tokens: Range<u32>) -> impl Iterator<Item = u32> {
        let entries = &self.words[tokens.start as usize..tokens.end as usize];
        entries.iter().map(|entry| entry & !SAME_POSITION)
    }

    pub fn clear(&mut self) {
        self.touched = self.touched.max(std::mem::take(&mut self.len));
    }

    /// Gives back what it has kept from earlier buffers, if that is over `bytes`.
    pub fn keep_within(&mut self, bytes: usize) -> io::Result<()> {
        if (self.touched.max(self.len) + self.addresses.len()) * size_of::<u32>() > bytes {
            self.addresses = Region::default();
        }
        if self.touched > self.len && self.touched * 2 * size_of::<u32>() > bytes {
            self.words = Region::new(self.words.len(), &self.words[..self.len])?;
            self.touched = 0;
        }
        Ok(())
    }

    /// Every token's address, by term and then ascending, once it is [sorted](Self::sort).
    pub fn addresses(&self) -> &[u32] {
        &self.addresses[..self.len]
    }

    /// Its entries, and as many of scratch, which [`sort`](Self::sort) then fills with the addresses.
    pub fn with_scratch(&mut self) -> io::Result<(&mut [u32], &mut [u32])> {
        if self.addresses.len() < self.len {
            self.addresses = Region::default();
            self.addresses = Region::new(self.len + self.len / 32, &[])?;
        }
        Ok((&mut self.words[..self.len], &mut self.addresses[..self.len]))
    }

    /// Puts the tokens' addresses in order, and gives the end of each term's, and the counts.
    /// `values` cut the log into text values, each with its first address, by rising address.
    pub fn sort(
        &mut self,
        term_of_word: &[u32],
        values: &[(Range<usize>, u32)],
    ) -> io::Result<(Vec<u32>, Counts)> {
        let (log, addresses) = self.with_scratch()?;
        // By word, in which order the common ones share cache lines.
        let mut cursors = vec![0_u32; term_of_word.len()];
        let mut first_words = vec![u32::MAX; term_of_word.len()];
        let shared = term_of_word.iter().zip(0..).map(|(&term, word)| {
            first_words[term as usize] = first_words[term as usize].min(word);
            first_words[term as usize]
        });
        let shared: Vec<u32> = shared.collect();
        let mut counts = vec![0_u32; shared.len()];
        if shared.iter().copied().eq(0..shared.len() as u32) {
            log.iter()
                .for_each(|entry| counts[(entry & !SAME_POSITION) as usize] += 1);
        } else {
            for entry in log.iter_mut() {
                let word = (*entry & !SAME_POSITION) as usize;
                counts[word] += 1;
                *entry = *entry & SAME_POSITION | shared[word];
            }
        }
        for (&first_word, count) in shared.iter().zip(&counts) {
            cursors[first_word as usize] += count;
        }
        let counts = Counts {
            of_term: cursors.clone(),
        };
        first_words.retain(|&word| word != u32::MAX);
        let mut total = 0;
        for &word in &first_words {
            total += std::mem::replace(&mut cursors[word as usize], total);
        }
        for (at, (tokens, first_address)) in values.iter().enumerate() {
            let next = values.get(at + 1).map_or(0..0, |(next, _)| next.clone());
            next.step_by(16)
                .take(16)
                .for_each(|at| simd::prefetch(log.as_bytes(), at * 4));
            scatter(
                &log[tokens.clone()],
                *first_address,
                &mut cursors,
                addresses,
            );
        }
        first_words
            .iter_mut()
            .for_each(|word| *word = cursors[*word as usize]);
        Ok((first_words, counts))
    }
}

#[inline]
fn scatter(tokens: &[u32], first_address: u32, cursors: &mut [u32], addresses: &mut [u32]) {
    let mut address = first_address.wrapping_sub(1);
    for some in tokens.chunks(AHEAD) {
        for entry in some {
            let cursor = cursors[(entry & !SAME_POSITION) as usize];
            simd::prefetch(addresses.as_bytes(), cursor as usize * 4);
        }
        for entry in some {
            address = address.wrapping_add(u32::from(entry & SAME_POSITION == 0));
            let cursor = &mut cursors[(entry & !SAME_POSITION) as usize];
            addresses[*cursor as usize] = address;
            *cursor += 1;
        }
    }
}
