//! Collects a buffer's words as they are written, for the segment's words dictionary.

use std::io;
use std::ops::Range;

use zerocopy::{Immutable, IntoBytes};

use super::log::{Log, SAME_POSITION};
use super::strings::Strings;
use crate::analysis::Analyzer;
use crate::codec::simd;
use crate::error::Result;
use crate::segment::DocId;
use crate::segment::sections::words::{self, EntryVisitor, Holding};

/// So many words are asked of memory before any is read.
const AHEAD: usize = 256;
const RANKED_AT_ONCE: usize = 48;
const NO_WORD: u32 = u32::MAX;

/// Stays empty if the analyzer lists no words.
#[derive(Default)]
pub(super) struct Spellings {
    /// By the words' numbers. A word that is not listed has an empty key.
    keys: Strings,
    word: String,
}

/// The different spellings in the order of their keys, with their documents.
#[derive(Default)]
pub(super) struct Listed {
    /// For each, its first word and its occurrences.
    words: Vec<(u32, u32)>,
    /// For each, its record, or nothing if it is its term's only spelling.
    records: Strings,
}

/// What ranking keeps for a word. The first word of a spelling, or of a term, stands for it, so
/// that the common ones share cache lines.
#[derive(Clone, Copy, Default, IntoBytes, Immutable)]
#[repr(C)]
struct Tally {
    spelling: u32,
    /// [`NO_WORD`] if the term has one spelling.
    term: u32,
    /// Of a term: its last document plus 1, and its documents so far.
    last_doc: u32,
    df: u32,
    /// Of a spelling: its last rank plus 1, and where its next rank goes.
    last_rank: u32,
    end: u32,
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

    /// What it holds, and what listing it will take.
    pub fn memory(&self) -> usize {
        self.keys.memory() + self.keys.sorting_memory() + self.keys.len() * size_of::<Tally>()
    }

    /// `log` is not sorted yet. `values` cut it into text values, by rising document.
    pub fn list(
        &self,
        term_of_word: &[u32],
        log: &mut Log,
        values: impl Iterator<Item = (DocId, Range<usize>)>,
    ) -> io::Result<Listed> {
        let mut listed = Listed::default();
        if self.keys.len() == 0 {
            return Ok(listed);
        }
        let mut spelling_of_word = Vec::from_iter(0..self.keys.len() as u32);
        for (_, words) in self
            .keys
            .sorted()
            .groups()
            .filter(|(key, _)| !key.is_empty())
        {
            words
                .iter()
                .for_each(|&word| spelling_of_word[word as usize] = words[0]);
            listed.words.push((words[0], 0));
        }
        let mut tallies = tallies(&spelling_of_word, term_of_word);
        let (tokens, ranks) = log.with_scratch()?;
        let mut counts = vec![0_u32; tallies.len()];
        tokens
            .iter()
            .for_each(|token| counts[(token & !SAME_POSITION) as usize] += 1);
        for (word, &spelling) in spelling_of_word.iter().enumerate() {
            counts[spelling as usize] += std::mem::take(&mut counts[word]);
        }
        let mut starts = spelling_of_word;
        let mut total = 0;
        for ((tally, start), count) in tallies.iter_mut().zip(&mut starts).zip(&counts) {
            (tally.end, *start) = (total, total);
            total += count * u32::from(tally.term != NO_WORD);
        }
        // Each step of ranking misses the cache, so a token's tally is asked for one value ahead.
        let (mut values, mut ready) = (values.peekable(), (0, &tokens[..0]));
        while let Some((doc, value)) = values.next() {
            let next = values.peek().map_or(0..0, |(_, next)| next.clone());
            (next.step_by(16).take(16)).for_each(|at| simd::prefetch(tokens.as_bytes(), at * 4));
            for some in tokens[value].chunks(RANKED_AT_ONCE) {
                some.iter()
                    .for_each(|token| prefetch(&tallies, token & !SAME_POSITION));
                rank(ready.0, ready.1, &mut tallies, ranks);
                ready = (doc, some);
            }
        }
        rank(ready.0, ready.1, &mut tallies, ranks);
        for at in 0..listed.words.len() {
            if let Some(&(later, _)) = listed.words.get(at + 16) {
                prefetch(&tallies, later);
                prefetch(&counts, later);
                prefetch(&starts, later);
            }
            let (word, count) = &mut listed.words[at];
            let Tally { term, end, .. } = tallies[*word as usize];
            *count = counts[*word as usize];
            listed.records.push_with(|record| {
                if term != NO_WORD {
                    let ranks = &ranks[starts[*word as usize] as usize..end as usize];
                    words::encode_record(ranks, tallies[term as usize].df, 0, record);
                }
            });
        }
        Ok(listed)
    }

    /// `terms` go by the words' numbers too.
    pub fn for_each(
        &self,
        listed: &Listed,
        terms: &Strings,
        visit: &mut EntryVisitor,
    ) -> Result<()> {
        let mut records = listed.records.iter();
        for some in listed.words.chunks(AHEAD) {
            // The words lie scattered, and the misses overlap only in a loop of their own.
            for &(word, _) in some {
                simd::prefetch(self.keys.get(word), 0);
                simd::prefetch(terms.get(word), 0);
            }
            for (&(word, count), record) in some.iter().zip(&mut records) {
                let holding = match record {
                    [] => Holding::All(count.into()),
                    _ => Holding::Record(record),
                };
                visit(self.keys.get(word), terms.get(word), holding)?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn prefetch<T: IntoBytes + Immutable>(values: &[T], index: u32) {
    simd::prefetch(
        values.as_bytes(),
        (index as usize).wrapping_mul(size_of::<T>()),
    );
}

fn tallies(spelling_of_word: &[u32], term_of_word: &[u32]) -> Vec<Tally> {
    // By term: its first word, and whether another has a different spelling.
    let mut terms = vec![(NO_WORD, false); term_of_word.len()];
    for (word, (&spelling, &term)) in (0..).zip(spelling_of_word.iter().zip(term_of_word)) {
        let (first, is_varied) = &mut terms[term as usize];
        *first = word.min(*first);
        *is_varied |= spelling != *first;
    }
    let tally = |(&spelling, &term): (&u32, &u32)| {
        let (first, is_varied) = terms[term as usize];
        Tally {
            spelling,
            term: if is_varied { first } else { NO_WORD },
            ..Tally::default()
        }
    };
    spelling_of_word
        .iter()
        .zip(term_of_word)
        .map(tally)
        .collect()
}

/// Gives each spelling among a document's `tokens` the document's rank in its term's list.
#[inline]
fn rank(doc: DocId, tokens: &[u32], tallies: &mut [Tally], ranks: &mut [u32]) {
    for token in tokens {
        let Tally { term, end, .. } = tallies[(token & !SAME_POSITION) as usize];
        prefetch(tallies, term.min(tallies.len() as u32 - 1));
        prefetch(ranks, end);
    }
    for token in tokens {
        let Tally { spelling, term, .. } = tallies[(token & !SAME_POSITION) as usize];
        let Some(term) = tallies.get_mut(term as usize) else {
            continue;
        };
        term.df += u32::from(term.last_doc != doc + 1);
        term.last_doc = doc + 1;
        let df = term.df;
        // Without a branch: a repeat is written past the end, where its own token has left room.
        let spelling = &mut tallies[spelling as usize];
        ranks[spelling.end as usize] = df - 1;
        spelling.end += u32::from(spelling.last_rank != df);
        spelling.last_rank = df;
    }
}
