//! Looks up several keys in several dictionaries at once.
//!
//! A lookup is a chain of cache misses, one for each byte of its key. Taking a step of every chain
//! in turn lets the misses overlap.

use super::dictionary::Dictionary;
use super::dictionary::transducer::{Cursor, Fst, Malformed};
use crate::codec::simd;
use crate::error::Result;

/// About as many misses as a core can have under way.
const AT_ONCE: usize = 24;
const CACHE_LINE: usize = 64;
/// So much of a list is asked of the disk before its length is known.
const LIST_FRONT: u64 = 64 << 10;

struct Lookup<'a> {
    dictionary: &'a Dictionary<'a>,
    fst: Fst<'a>,
    cursor: Cursor,
    rest: &'a [u8],
    /// Where its value goes.
    index: usize,
}

impl Lookup<'_> {
    /// Gives false once it has ended.
    #[inline]
    fn step(&mut self, values: &mut [Option<u64>]) -> Result<bool, Malformed> {
        let Some(&byte) = self.rest.split_off_first() else {
            values[self.index] = self.fst.value(self.cursor)?;
            if let Some(offset) = values[self.index] {
                // Enough for a short list, or for the header of a long one.
                let pages = self.dictionary.pages();
                pages.prefetch(offset, LIST_FRONT);
                for line in 1..3 {
                    let at = (offset as usize).wrapping_add(line * CACHE_LINE);
                    simd::prefetch(pages.unverified(), at);
                }
            }
            return Ok(false);
        };
        let Some(next) = self.fst.step(self.cursor, byte)? else {
            return Ok(false);
        };
        self.cursor = next;
        // A node is read backwards from its address.
        simd::prefetch(self.fst.bytes(), next.address);
        simd::prefetch(self.fst.bytes(), next.address.wrapping_sub(CACHE_LINE));
        Ok(true)
    }
}

/// For each key, its value in each dictionary. The values are offsets, whose bytes start loading.
pub(crate) fn get_all(dictionaries: &[Dictionary], keys: &[&str]) -> Result<Vec<Option<u64>>> {
    let mut values = vec![None; keys.len() * dictionaries.len()];
    let mut lookups = Vec::with_capacity(values.len().min(AT_ONCE));
    let pairs = keys.iter().flat_map(|key| {
        dictionaries
            .iter()
            .map(|dictionary| (key.as_bytes(), dictionary))
    });
    for (index, (rest, dictionary)) in pairs.enumerate() {
        if let Some(fst) = dictionary.part_for(rest)? {
            lookups.push(Lookup {
                dictionary,
                fst,
                cursor: fst.start(),
                rest,
                index,
            });
        }
        while !lookups.is_empty() && (lookups.len() == AT_ONCE || index + 1 == values.len()) {
            step_each(&mut lookups, &mut values)?;
        }
    }
    Ok(values)
}

/// Takes one step of each lookup, and drops those that have ended.
#[inline]
fn step_each(lookups: &mut Vec<Lookup>, values: &mut [Option<u64>]) -> Result<()> {
    let mut at = 0;
    while let Some(lookup) = lookups.get_mut(at) {
        match lookup.step(values) {
            Ok(true) => at += 1,
            Ok(false) => drop(lookups.swap_remove(at)),
            Err(Malformed) => return Err(lookup.dictionary.malformed()),
        }
    }
    Ok(())
}
