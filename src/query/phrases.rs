//! The phrases that a query's words stand for.

use super::plan::Phrase;
use crate::analysis::QueryWord;

/// The phrase of one or more words. Bigrams stand for the characters in them: their lists are
/// shorter, and they keep the phrase from matching across punctuation.
pub(super) fn phrase(words: &[QueryWord], slop: u32) -> Phrase {
    let mut terms = Vec::with_capacity(words.len());
    let mut offset = 0;
    for run in words.chunk_by(|word, _| word.bigram.is_some()) {
        // With slop, a longer run is likely to be several words that may lie apart.
        if run.len() == 1 || (slop > 0 && run.len() > 2) {
            terms.extend((offset..).zip(run.iter().map(|word| word.term.clone())));
        } else {
            terms.extend((offset..).zip(bigrams(run).cloned()));
        }
        offset += run.len() as u32;
    }
    let slop = if terms.len() > 1 { slop } else { 0 };
    Phrase { terms, slop }
}

/// The bigrams that lie wholly inside `run`.
pub(super) fn bigrams<'w>(run: &'w [QueryWord]) -> impl Iterator<Item = &'w String> {
    run.windows(2).filter_map(|two| two[0].bigram.as_ref())
}

/// Every way in which a document may have one word, its own term first.
pub(super) fn forms(word: &QueryWord) -> Vec<Phrase> {
    let terms = [&word.term].into_iter().chain(&word.variants);
    let mut forms: Vec<_> = terms.cloned().map(Phrase::term).collect();
    if !word.parts.is_empty() {
        // Inside a longer name the parts share a position, and written apart they follow each other.
        let mut inside: Vec<_> = word.parts.iter().map(|part| (0, part.clone())).collect();
        inside.sort_unstable();
        inside.dedup();
        let apart = (0..).zip(word.parts.iter().cloned()).collect();
        forms.extend([inside, apart].map(|terms| Phrase { terms, slop: 0 }));
    }
    forms
}
