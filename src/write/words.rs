//! Numbers the words of a buffer as they are written, so that each is analysed only on first sight.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;

use zerocopy::IntoBytes;

use super::log::{Log, SAME_POSITION};
use super::region::Region;
use super::spellings::Spellings;
use super::strings::Strings;
use crate::analysis::{Analyzer, MAX_EXTRA_TERMS, Span};
use crate::codec::simd;

/// Above its number, a known word has the count of its extra terms, which take the next numbers. A
/// buffer's memory holds far fewer words than the number's bits can count.
const EXTRA_SHIFT: u32 = 27;
const NUMBER: u32 = (1 << EXTRA_SHIFT) - 1;
const _: () = assert!(MAX_EXTRA_TERMS < (SAME_POSITION >> EXTRA_SHIFT) as usize);

/// A word of up to 12 bytes, padded with bytes that UTF-8 never has, and then inverted.
type Key = (u64, u32);
const KEY_BYTES: usize = 12;
/// The key in a vacant slot, and of every longer word. No word is empty.
const NO_KEY: Key = (0, 0);
/// A key and its word's number.
type Slot = [u32; 4];
/// Longer words are seldom repeated, and not worth remembering.
const MAX_REMEMBERED_BYTES: usize = 256;

pub(super) struct Words {
    analyzer: Analyzer,
    /// Random, since the text may be hostile.
    seed: (u64, u64),
    /// Open addressing. The commonest words come first, and so lie where their hashes point.
    slots: Region,
    long: HashMap<Box<str>, u32, foldhash::fast::RandomState>,
    long_bytes: usize,
    /// Each word's term. Several words may have the same one.
    pub terms: Strings,
    pub spellings: Spellings,
    term: String,
    hashed: Vec<(Key, u32)>,
}

const KEY_MASKS: [Key; KEY_BYTES + 2] = {
    let mut masks = [NO_KEY; KEY_BYTES + 2];
    let mut len = 1;
    while len <= KEY_BYTES {
        let mask = (1_u128 << (8 * len)) - 1;
        masks[len] = (mask as u64, (mask >> 64) as u32);
        len += 1;
    }
    masks
};

#[inline(always)]
fn key_of(text: &[u8], span: Span) -> Key {
    let rest = &text[span.start as usize..];
    let len = (span.end - span.start) as usize;
    let bytes = u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
    let mask = KEY_MASKS[len.min(KEY_BYTES + 1)];
    (!bytes as u64 & mask.0, (!bytes >> 64) as u32 & mask.1)
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 16] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

#[inline(always)]
fn key_in(slot: &Slot) -> Key {
    (u64::from(slot[0]) | u64::from(slot[1]) << 32, slot[2])
}

#[inline(always)]
fn hash(seed: (u64, u64), key: Key) -> u32 {
    let product = u128::from(key.0 ^ seed.0) * u128::from(u64::from(key.1) ^ seed.1);
    ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// The slot that has `key`, or else the vacant one where it belongs.
#[inline(always)]
fn probe(slots: &[Slot], key: Key, hash: u32) -> usize {
    let mut at = hash as usize & (slots.len() - 1);
    while key_in(&slots[at]) != key && key_in(&slots[at]) != NO_KEY {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

impl Words {
    pub fn new(analyzer: Analyzer) -> Self {
        let random = RandomState::new();
        Self {
            analyzer,
            seed: (random.hash_one(0), random.hash_one(1)),
            slots: Region::default(),
            long: HashMap::default(),
            long_bytes: 0,
            terms: Strings::default(),
            spellings: Spellings::default(),
            term: String::new(),
            hashed: Vec::new(),
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.slots)
            + self.long.capacity() * 32
            + self.long_bytes
            + self.terms.memory()
            + self.spellings.memory()
    }

    /// Appends the tokens at `spans` of `text` to `log`. Gives how many take a position.
    pub fn log(
        &mut self,
        text: &str,
        spans: &[Span],
        log: &mut Log,
        budget: usize,
    ) -> io::Result<u32> {
        if (self.terms.len() + spans.len()) * 8 > self.slots.len() / 4 * 5 {
            self.grow(spans.len())?;
        }
        let entries = log.extend(spans.len(), budget)?;
        let mut region = std::mem::take(&mut self.slots);
        let mut hashed = std::mem::take(&mut self.hashed);
        let slots = region.as_chunks_mut::<4>().0;
        let seed = self.seed;
        hashed.clear();
        hashed.extend(spans.iter().map(|&span| {
            let key = key_of(text.as_bytes(), span);
            let hash = hash(seed, key);
            simd::prefetch(
                slots.as_bytes(),
                (hash as usize & (slots.len() - 1)) * size_of::<Slot>(),
            );
            (key, hash)
        }));
        let mut bigrams = 0;
        let mut extra_terms = 0;
        for ((span, &(key, hash)), entry) in spans.iter().zip(&hashed).zip(entries) {
            let slot = &mut slots[probe(slots, key, hash)];
            let word = match key_in(slot) {
                NO_KEY => self.long_or_new(&text[span.range()], key, slot),
                _ => slot[3],
            };
            bigrams += u32::from(span.is_bigram);
            extra_terms += word >> EXTRA_SHIFT;
            *entry = word | (u32::from(span.is_bigram) * SAME_POSITION);
        }
        self.slots = region;
        self.hashed = hashed;
        if extra_terms > 0 {
            log.extend(extra_terms as usize, budget)?;
            insert_extra_terms(log.last(spans.len() + extra_terms as usize), spans.len());
        }
        Ok(spans.len() as u32 - bigrams)
    }

    #[inline(never)]
    fn long_or_new(&mut self, spelling: &str, key: Key, vacant: &mut Slot) -> u32 {
        if key == NO_KEY
            && let Some(&word) = self.long.get(spelling)
        {
            return word;
        }
        let number = self.terms.len() as u32;
        self.analyzer.term(spelling, &mut self.term);
        self.terms.push(self.term.as_bytes());
        self.spellings.push(&self.analyzer, Some(spelling));
        let extra_terms = self.analyzer.extra_terms(spelling, &self.term);
        for extra in &extra_terms {
            self.terms.push(extra.term.as_bytes());
            let part = spelling
                .get(extra.range.clone())
                .filter(|part| *part != spelling);
            self.spellings.push(&self.analyzer, part);
        }
        let word = number | (extra_terms.len() as u32) << EXTRA_SHIFT;
        if key != NO_KEY {
            *vacant = [key.0 as u32, (key.0 >> 32) as u32, key.1, word];
        } else if spelling.len() <= MAX_REMEMBERED_BYTES {
            self.long.insert(spelling.into(), word);
            self.long_bytes += spelling.len() + 16;
        }
        word
    }

    /// Puts the earliest words in first, since they are the commonest.
    #[cold]
    fn grow(&mut self, more: usize) -> io::Result<()> {
        let mut grown = Region::new(((self.terms.len() + more) * 2).next_power_of_two() * 4, &[])?;
        let old = self.slots.as_chunks::<4>().0;
        let new = grown.as_chunks_mut::<4>().0;
        let early = self.terms.len() as u32 / 16;
        for is_early in [true, false] {
            for slot in old
                .iter()
                .filter(|slot| key_in(slot) != NO_KEY && (slot[3] & NUMBER < early) == is_early)
            {
                new[probe(new, key_in(slot), hash(self.seed, key_in(slot)))] = *slot;
            }
        }
        self.slots = grown;
        Ok(())
    }
}

/// Spreads the first `tokens` entries over all of `log`, each followed by its extra terms.
fn insert_extra_terms(log: &mut [u32], tokens: usize) {
    let mut end = log.len();
    for at in (0..tokens).rev() {
        if end == at + 1 {
            break;
        }
        let entry = log[at];
        for extra in (1..=(entry & !SAME_POSITION) >> EXTRA_SHIFT).rev() {
            end -= 1;
            log[end] = ((entry & NUMBER) + extra) | SAME_POSITION;
        }
        end -= 1;
        log[end] = entry & (SAME_POSITION | NUMBER);
    }
}
