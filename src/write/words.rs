//! Numbers the words of a buffer as they are written, so that each is analysed only on first sight.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use super::strings::Strings;
use crate::analysis::{Analyzer, Piece};
use crate::codec::simd;

/// Marks a logged word that shares the position of the one before it.
pub(super) const PAIR: u32 = 1 << 31;

/// A word of up to 15 bytes, padded with zeros, under its length in the top byte.
type Key = u128;
/// The key of every longer word. No word is empty.
const LONG: Key = 0;
const VACANT: u32 = u32::MAX;
/// Longer words are seldom repeated, and not worth remembering.
const LONGEST_REMEMBERED: usize = 256;

pub(super) struct Words {
    analyzer: Analyzer,
    /// Random, since the text may be hostile.
    seed: (u64, u64),
    /// Open addressing into `keys`. The commonest words come first there, and so stay in cache.
    slots: Vec<u32>,
    keys: Vec<Key>,
    long: HashMap<Box<str>, u32>,
    long_bytes: usize,
    /// Each word's term. Several words may have the same one.
    pub terms: Strings,
    term: String,
    hashed: Vec<(Key, usize)>,
}

const KEY_MASKS: [Key; 17] = {
    let (mut masks, mut len) = ([0; 17], 1);
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

#[inline(always)]
fn key_of(text: &[u8], piece: &Piece) -> Key {
    let (rest, len) = (
        &text[piece.start as usize..],
        (piece.end - piece.start) as usize,
    );
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    let tag = if len < 16 { len as Key } else { 0 };
    Key::from_le_bytes(bytes) & KEY_MASKS[len.min(16)] | tag << 120
}

#[inline(always)]
fn hash(seed: (u64, u64), key: Key) -> usize {
    let product = u128::from(key as u64 ^ seed.0) * u128::from((key >> 64) as u64 ^ seed.1);
    ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize
}

impl Words {
    pub fn new(analyzer: Analyzer) -> Self {
        let random = RandomState::new();
        Self {
            analyzer,
            seed: (random.hash_one(0), random.hash_one(1)),
            slots: vec![VACANT; 1024],
            keys: Vec::new(),
            long: HashMap::new(),
            long_bytes: 0,
            terms: Strings::default(),
            term: String::new(),
            hashed: Vec::new(),
        }
    }

    pub fn memory(&self) -> usize {
        let long = self.long.capacity() * 32 + self.long_bytes;
        size_of_val(&*self.slots) + size_of_val(&*self.keys) + long + self.terms.memory()
    }

    /// Appends the number of each piece of `text` to `log`. Gives how many take a position.
    pub fn log(&mut self, text: &str, pieces: &[Piece], log: &mut Vec<u32>) -> u32 {
        if (self.keys.len() + pieces.len()) * 5 > self.slots.len() * 2 {
            self.grow(pieces.len());
        }
        let (mask, seed, mut hashed) = (
            self.slots.len() - 1,
            self.seed,
            std::mem::take(&mut self.hashed),
        );
        hashed.clear();
        hashed.extend(pieces.iter().map(|piece| {
            let key = key_of(text.as_bytes(), piece);
            let slot = hash(seed, key) & mask;
            simd::prefetch(zerocopy::IntoBytes::as_bytes(&*self.slots), slot * 4);
            (key, slot)
        }));
        let mut pairs = 0;
        log.extend(pieces.iter().zip(&hashed).map(|(piece, &(key, slot))| {
            let mut word = self.slots[slot];
            if self.keys.get(word as usize) != Some(&key) {
                word = self.find_or_add(&text[piece.start as usize..piece.end as usize], key, slot);
            }
            pairs += u32::from(piece.pair);
            word | (u32::from(piece.pair) * PAIR)
        }));
        self.hashed = hashed;
        pieces.len() as u32 - pairs
    }

    #[inline(never)]
    fn find_or_add(&mut self, raw: &str, key: Key, mut slot: usize) -> u32 {
        let next = self.keys.len() as u32;
        if key != LONG {
            while self.slots[slot] != VACANT {
                if self.keys[self.slots[slot] as usize] == key {
                    return self.slots[slot];
                }
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = next;
        } else if let Some(&word) = self.long.get(raw) {
            return word;
        } else if raw.len() <= LONGEST_REMEMBERED {
            self.long.insert(raw.into(), next);
            self.long_bytes += raw.len() + 16;
        }
        self.keys.push(key);
        self.analyzer.term(raw, &mut self.term);
        self.terms.push(self.term.as_bytes());
        next
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        let len = ((self.keys.len() + more) * 3).next_power_of_two();
        self.slots.clear();
        self.slots.resize(len, VACANT);
        for (word, &key) in (0..).zip(&self.keys).filter(|(_, key)| **key != LONG) {
            let mut slot = hash(self.seed, key) & (len - 1);
            while self.slots[slot] != VACANT {
                slot = (slot + 1) & (len - 1);
            }
            self.slots[slot] = word;
        }
    }
}
