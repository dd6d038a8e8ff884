//! Collects a buffer's words as they are written, for the segment's words dictionary.

use super::strings::Strings;
use crate::analysis::Analyzer;
use crate::codec::simd;
use crate::error::Result;
use crate::segment::sections::words::{self, EntryVisitor, Usage};

/// So many words are asked of memory before any is read.
const AHEAD: usize = 256;

/// Stays empty if the analyzer lists no words.
#[derive(Default)]
pub(super) struct Spellings {
    /// By the words' numbers. A word that is not listed has an empty key.
    keys: Strings,
    word: String,
}

impl Spellings {
    /// Takes the spelling of the next word, or `None` for a term that is no word of its own.
    pub fn push(&mut self, analyzer: &Analyzer, spelling: Option<&str>) {
        if !analyzer.lists_words() {
            return;
        }
        self.keys.push_with(|key| {
            if let Some(spelling) = spelling {
                analyzer.listed_word(spelling, &mut self.word, |word, written| {
                    words::encode_key(word, written, key)
                });
            }
        });
    }

    /// What it holds, and what sorting it will take.
    pub fn memory(&self) -> usize {
        self.keys.memory() + self.keys.sorting_memory()
    }

    /// `terms` and `counts` go by the words' numbers too.
    pub fn for_each(
        &self,
        terms: &Strings,
        counts: &[u32],
        visit: &mut EntryVisitor,
    ) -> Result<()> {
        // The words lie scattered, and the misses overlap only in a loop of their own.
        let sorted = self.keys.sorted();
        let mut groups = sorted.groups().filter(|(key, _)| !key.is_empty());
        let mut entries = Vec::new();
        loop {
            entries.extend(groups.by_ref().take(AHEAD).map(|(key, numbers)| {
                let term = terms.get(numbers[0]);
                simd::prefetch(key, 0);
                simd::prefetch(term, 0);
                let count = numbers
                    .iter()
                    .map(|&number| u64::from(counts[number as usize]));
                (key, term, count.sum())
            }));
            if entries.is_empty() {
                return Ok(());
            }
            for (key, term, count) in entries.drain(..) {
                visit(key, Usage::new(key, term, count))?;
            }
        }
    }
}
