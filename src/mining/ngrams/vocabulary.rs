//! Numbers terms in the order in which they are first seen.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use foldhash::fast::RandomState;

use crate::error::Result;
use crate::limits;

/// A short term's bytes, then zeros, and its length in the last byte. It is compared and hashed as
/// two integers, with no pointer to follow.
type ShortKey = [u8; 16];
const MAX_SHORT: usize = size_of::<ShortKey>() - 1;

/// After a text, this lets its last terms be loaded as the others are.
pub(super) const PADDING: ShortKey = [0; 16];

#[derive(Default)]
pub(super) struct Vocabulary {
    /// Two words and not a `u128`, whose alignment would make each entry a third larger.
    short: HashMap<(u64, u64), u32, RandomState>,
    long: HashMap<Box<[u8]>, u32, RandomState>,
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    /// Appends the number of each run of `units` of `text`, the shorter runs first.
    pub fn add_ngrams(
        &mut self,
        text: &[u8],
        units: &[Range<usize>],
        sizes: &RangeInclusive<usize>,
        terms: &mut Vec<u32>,
    ) -> Result<()> {
        for size in *sizes.start()..=units.len().min(*sizes.end()) {
            let possible = self.len() + units.len();
            limits::check(possible, i32::MAX as usize, "different n-grams")?;
            let number = |run: &[Range<usize>]| self.number(text, run[0].start..run[size - 1].end);
            terms.extend(units.windows(size).map(number));
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, text: &[u8], term: Range<usize>) -> u32 {
        let next = self.len() as u32;
        if term.len() <= MAX_SHORT {
            return *self.short.entry(short_key(text, term)).or_insert(next);
        }
        let term = &text[term];
        self.long.get(term).copied().unwrap_or_else(|| {
            self.long.insert(term.into(), next);
            next
        })
    }

    /// Visits the `wanted` terms with their numbers, in the order of their bytes.
    pub fn for_each_sorted(self, wanted: impl Fn(u32) -> bool, mut visit: impl FnMut(&[u8], u32)) {
        let short = self.short.into_iter().filter(|(_, term)| wanted(*term));
        // Read as big-endian, keys sort as their terms do.
        let mut short: Vec<_> = short
            .map(|((low, high), term)| ((low.swap_bytes(), high.swap_bytes()), term))
            .collect();
        short.sort_unstable();
        let mut long: Vec<_> = self
            .long
            .into_iter()
            .filter(|(_, term)| wanted(*term))
            .collect();
        long.sort_unstable();

        let mut long = long.into_iter().peekable();
        for ((first, second), term) in short {
            let key: ShortKey = (u128::from(first) << 64 | u128::from(second)).to_be_bytes();
            let bytes = &key[..usize::from(key[MAX_SHORT])];
            while let Some((before, term)) = long.next_if(|(long, _)| **long < *bytes) {
                visit(&before, term);
            }
            visit(bytes, term);
        }
        long.for_each(|(bytes, term)| visit(&bytes, term));
    }
}

#[inline]
fn short_key(text: &[u8], term: Range<usize>) -> (u64, u64) {
    let len = term.len();
    let loaded = text[term.start..]
        .first_chunk()
        .copied()
        .unwrap_or_else(|| {
            let mut key = PADDING;
            key[..len].copy_from_slice(&text[term]);
            key
        });
    let bytes = u128::from_le_bytes(loaded) & ((1 << (8 * len)) - 1);
    let key = bytes | (len as u128) << (8 * MAX_SHORT);
    (key as u64, (key >> 64) as u64)
}
