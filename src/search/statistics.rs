//! The numbers that a score takes from the whole collection.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

/// What BM25 needs to know of the live documents to score one query: their number, their lengths,
/// and how many hold each of its terms.
///
/// Those of several indexes add up to those of one index with all their documents. So shards in
/// different processes score alike if each is given the sum, through
/// [`SearchOptions::corpus_statistics`](crate::SearchOptions::corpus_statistics). Within one process,
/// [`Reader::pool`](crate::Reader::pool) does this for you. Under the `serde` feature they can be
/// serialized, for a process of the same release to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CorpusStatistics {
    pub(super) documents: u64,
    /// By text field.
    pub(super) tokens: BTreeMap<String, u64>,
    /// By term.
    pub(super) dfs: BTreeMap<String, u64>,
}

impl CorpusStatistics {
    /// The live documents.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// The live documents that hold `term`, if it is one of the query's terms as the index stores them.
    pub fn df(&self, term: &str) -> Option<u64> {
        self.dfs.get(term).copied()
    }

    pub(super) fn total_tokens(&self) -> u64 {
        (self.tokens.values()).fold(0, |sum, &tokens| sum.saturating_add(tokens))
    }

    /// The mean length of a document, where a token counts as its field's weight or else as 1.
    /// `total_tokens` is that of `self`, which a corpus adds up only once.
    pub(super) fn average_length(&self, total_tokens: u64, weights: &BTreeMap<String, f64>) -> f64 {
        let mut plain = total_tokens;
        let mut weighted = 0.0;
        for (field, weight) in weights {
            let tokens = self.tokens.get(field).copied().unwrap_or(0);
            plain = plain.saturating_sub(tokens);
            weighted += weight * tokens as f64;
        }
        (plain as f64 + weighted) / self.documents.max(1) as f64
    }

    /// Sums the statistics of parts that were analysed differently. A part never looks for a term
    /// that only another's analyzer gives, so the term is taken to be as common there as it is
    /// where it was looked for.
    pub(super) fn across_analyzers(parts: &[Self]) -> Self {
        let mut sum: Self = parts.iter().sum();
        for (term, df) in &mut sum.dfs {
            let asked = parts.iter().filter(|part| part.dfs.contains_key(term));
            let asked: u64 = asked.map(|part| part.documents).sum();
            *df = (u128::from(*df) * u128::from(sum.documents) / u128::from(asked.max(1))) as u64;
        }
        sum
    }
}

pub(super) fn add_count(counts: &mut BTreeMap<String, u64>, key: &str, more: u64) {
    match counts.get_mut(key) {
        Some(count) => *count = count.saturating_add(more),
        None => _ = counts.insert(key.to_owned(), more),
    }
}

impl AddAssign<&Self> for CorpusStatistics {
    fn add_assign(&mut self, other: &Self) {
        self.documents = self.documents.saturating_add(other.documents);
        for (field, &tokens) in &other.tokens {
            add_count(&mut self.tokens, field, tokens);
        }
        for (term, &df) in &other.dfs {
            add_count(&mut self.dfs, term, df);
        }
    }
}

impl<'a> Sum<&'a Self> for CorpusStatistics {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
