//! The sentences that tell most of a text.
//!
//! A sentence scores the sum of its distinct words' weights, over the square root of its length. Once
//! one is chosen its words weigh half, so that the next says something else.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::{WordCounts, sentences};
use crate::error::Result;
use crate::mining::{Space, Subject};

/// A shorter sentence counts as this many words, or a lone rare word would win.
const MIN_LENGTH: usize = 8;

struct Sentence<'t> {
    text: &'t str,
    words: Vec<usize>,
    length: usize,
}

impl Sentence<'_> {
    /// Scores are not negative, so their bits have their order.
    fn score(&self, weights: &[f64]) -> u64 {
        let sum = self
            .words
            .iter()
            .fold(0.0, |sum, &word| sum + weights[word]);
        (sum / (self.length.max(MIN_LENGTH) as f64).sqrt()).to_bits()
    }
}

impl Space<'_> {
    pub fn summarize(&self, subject: Subject, k: usize) -> Result<Vec<String>> {
        let document = self.text(subject, "summaries")?;
        // A value with no full stop, such as a title, adds to the weights but is no sentence.
        let has_prose = document.texts().any(|(_, text)| sentences::is_prose(text));
        let mut words = WordCounts::new(self);
        let mut all = Vec::new();
        let mut seen = HashSet::new();
        for (_, value) in document.texts() {
            let is_eligible = !has_prose || sentences::is_prose(value);
            // A sentence that comes again, as boilerplate does, adds no weight to its words.
            for text in sentences::split(value)
                .into_iter()
                .filter(|&text| seen.insert((text, is_eligible)))
            {
                let mut found = Vec::new();
                words.read(text, |word| found.push(word));
                if is_eligible {
                    let length = found.len();
                    let mut words: Vec<_> = found.into_iter().flatten().collect();
                    words.sort_unstable();
                    words.dedup();
                    all.push(Sentence {
                        text,
                        words,
                        length,
                    });
                }
            }
        }
        let mut weights = Vec::new();
        for word in words.finish() {
            weights.push(self.unscaled_weight(&word)?.unwrap_or(0.0).max(0.0));
        }
        let chosen = choose(&all, &mut weights, k).into_iter();
        Ok(chosen.map(|place| all[place].text.to_owned()).collect())
    }
}

/// The places of the k best, ascending. Scores only fall, so one that is still as it was queued wins.
fn choose(sentences: &[Sentence], weights: &mut [f64], k: usize) -> Vec<usize> {
    let scored = sentences
        .iter()
        .enumerate()
        .map(|(at, sentence)| (sentence.score(weights), Reverse(at)));
    let mut queue: BinaryHeap<_> = scored.collect();
    let mut chosen = Vec::new();
    while chosen.len() < k
        && let Some((queued, Reverse(at))) = queue.pop()
    {
        let score = sentences[at].score(weights);
        if score == queued || k >= sentences.len() {
            sentences[at]
                .words
                .iter()
                .for_each(|&word| weights[word] /= 2.0);
            chosen.push(at);
        } else {
            queue.push((score, Reverse(at)));
        }
    }
    chosen.sort_unstable();
    chosen
}
