//! Finds readable words for the terms that set a group of documents apart.

use std::collections::HashMap;

use super::{Keyword, WordCounts, keep_best};
use crate::error::Result;
use crate::mining::Space;
use crate::mining::columns::Columns;
use crate::mining::rows::Entry;

const WORDS: usize = 10;
/// More terms than words are tried, since a bigram may be in no word, or share one.
const TERMS: usize = 40;
/// A term's spelling comes from at least this many of the documents that hold it, if there are any.
const SAMPLES: u8 = 3;

impl Space<'_> {
    /// The words for the heaviest columns of `weights` that any of `members` holds: documents with
    /// their rows, of which the first are read.
    pub(in crate::mining) fn describe<'r>(
        &self,
        columns: &Columns,
        weights: impl Iterator<Item = (u32, f32)>,
        members: impl Iterator<Item = (u32, &'r [Entry])>,
    ) -> Result<Vec<Keyword>> {
        let term = |column: u32| columns.terms.get(column as usize);
        let mut ranked: Vec<_> = weights.filter(|(_, weight)| *weight > 0.0).collect();
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let is_word = |term| self.analyzer.is_wordlike(term) && !self.analyzer.is_stop_term(term);
        let ranked = ranked
            .into_iter()
            .filter(|&(column, _)| is_word(term(column)));
        let mut wanted: Vec<_> = ranked
            .take(TERMS)
            .map(|(column, weight)| (column, weight, 0))
            .collect();

        let mut words = WordCounts::new(self);
        let mut has_text = false;
        for (doc, row) in members {
            let mut is_needed = false;
            for (column, _, samples) in wanted.iter_mut().filter(|wanted| wanted.2 < SAMPLES) {
                if row
                    .binary_search_by_key(column, |entry| entry.column)
                    .is_ok()
                {
                    *samples += 1;
                    is_needed = true;
                }
            }
            if is_needed && let Some(document) = self.stored(doc)? {
                document
                    .texts()
                    .for_each(|(_, text)| words.read(text, drop));
                has_text = true;
            }
        }
        let held = wanted.iter().filter(|(_, _, samples)| *samples > 0);
        let held: HashMap<_, _> = held
            .map(|&(column, weight, _)| (term(column), weight))
            .collect();
        let mut keywords = Vec::new();
        for word in words.finish() {
            // A word of several bigrams tells no more than the least telling of them.
            let weights = word
                .terms
                .iter()
                .map(|term| held.get(&**term).copied().unwrap_or(0.0));
            let weight = weights.fold(f32::INFINITY, f32::min);
            let word = word.spelling;
            keywords.extend((weight > 0.0).then_some(Keyword { word, weight }));
        }
        if !has_text {
            keywords.extend(held.iter().map(|(&term, &weight)| Keyword {
                word: term.to_owned(),
                weight,
            }));
        }
        keep_best(&mut keywords, WORDS);
        Ok(keywords)
    }
}
