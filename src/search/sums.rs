//! Adds up the scores of whole lists for a window of documents: term-at-a-time evaluation.
//!
//! Under a long query most documents hold enough words to pass a test of bounds. Reading each of the
//! weightier words' lists once then takes less time than looking every candidate up in all of them.

use super::batch::Batch;
use super::scorer::{NO_MIN_SCORE, Part, WINDOW};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Simd};
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

const DOCUMENTS: usize = WINDOW * 64;

pub(super) struct Sums {
    start: DocId,
    scores: Vec<Score>,
    batch: Batch,
}

impl Sums {
    pub fn new() -> Self {
        Self {
            start: 0,
            scores: Vec::new(),
            batch: Batch::new(),
        }
    }

    /// Starts again, on the window of `words` words from `start`.
    pub fn reset(&mut self, start: DocId, words: usize) {
        self.start = start;
        self.scores.clear();
        self.scores.resize(DOCUMENTS.min(words * 64), 0.0);
    }

    /// Adds the part's score to each of its matches. It can lead.
    pub fn add(&mut self, part: &mut Part) -> Result<()> {
        let Self {
            start,
            scores,
            batch,
        } = self;
        let mut range = *start..*start + scores.len() as u32;
        while let Some(lead) = part.scorer.lead().filter(|_| !range.is_empty()) {
            batch.len = lead.next(&mut range, NO_MIN_SCORE, &mut batch.docs)?;
            if batch.len == 0 {
                continue;
            }
            batch.start();
            part.scorer.score(batch, NO_MIN_SCORE)?;
            for (doc, score) in batch.docs().iter().zip(&batch.scores) {
                if let Some(sum) = scores.get_mut(doc.wrapping_sub(*start) as usize) {
                    *sum += score;
                }
            }
        }
        Ok(())
    }

    /// Clears the bits of the documents whose sums are below `min_score`.
    pub fn keep(&self, simd: Simd, window: &mut [Word], min_score: Score) {
        for (words, scores) in window.chunks_mut(LANES / 64).zip(self.scores.chunks(LANES)) {
            let kept: simd::Mask = simd.at_least(scores, min_score);
            for (word, half) in words.iter_mut().zip([kept as u64, (kept >> 64) as u64]) {
                *word &= half;
            }
        }
    }

    /// Gives each document of the batch its sum so far.
    pub fn load(&self, batch: &mut Batch) {
        for (doc, score) in batch.docs[..batch.len].iter().zip(&mut batch.scores) {
            *score = self.scores[(doc - self.start) as usize];
        }
    }
}
