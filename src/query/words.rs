//! A query's text as a list of analysed words, one for each position.

use std::mem;
use std::ops::Range;

use super::plan::Phrase;
use crate::analysis::{Analyzer, is_unspaced};

#[derive(Debug)]
pub(super) struct Word {
    pub term: String,
    pub range: Range<usize>,
    /// The term of the pair that this character makes with the next.
    pub pair: Option<String>,
    /// A character of a script that is indexed by characters and pairs.
    pub is_character: bool,
    pub is_stop: bool,
}

/// Looks for stop words only if `mark_stops`.
pub(super) fn cut(analyzer: &Analyzer, text: &str, mark_stops: bool) -> Vec<Word> {
    let mut words = Vec::<Word>::with_capacity((text.len() / 4).min(64));
    let mut after_stop_pair = false;
    for (_, piece) in analyzer.pieces(text) {
        let raw = &text[piece.range()];
        let mut term = analyzer.fold(raw);
        let is_stop = mark_stops && analyzer.is_dropped_from_queries(&term);
        analyzer.finish_term(&mut term);
        match words.last_mut() {
            Some(first) if piece.pair => {
                first.pair = Some(term);
                first.is_stop |= is_stop;
                after_stop_pair = is_stop;
            }
            _ => words.push(Word {
                term,
                range: piece.range(),
                pair: None,
                is_character: analyzer.is_standard() && is_unspaced(raw),
                is_stop: is_stop | mem::take(&mut after_stop_pair),
            }),
        }
    }
    words
}

/// The phrase of one or more words. Pairs stand for the characters in them: their lists are
/// shorter, and they keep the phrase from matching across punctuation.
pub(super) fn phrase(words: &[Word], slop: u32) -> Phrase {
    let mut terms = Vec::with_capacity(words.len());
    let mut offset = 0;
    for run in words.chunk_by(|word, _| word.pair.is_some()) {
        // With slop, a longer run is likely to be several words that may lie apart.
        if run.len() == 1 || (slop > 0 && run.len() > 2) {
            terms.extend((offset..).zip(run.iter().map(|word| word.term.clone())));
        } else {
            terms.extend((offset..).zip(pairs(run).cloned()));
        }
        offset += run.len() as u32;
    }
    let slop = if terms.len() > 1 { slop } else { 0 };
    Phrase { terms, slop }
}

/// The pairs that lie wholly inside `run`.
pub(super) fn pairs(run: &[Word]) -> impl Iterator<Item = &String> {
    run.windows(2).filter_map(|two| two[0].pair.as_ref())
}

/// The stretches of `words` that are written as one identifier or number, such as `read_to_end`,
/// `fs::write`, `INV-204`, `HR-IT` or `10.0.0.1`.
pub(super) fn codes(text: &str, words: &[Word]) -> Vec<Range<usize>> {
    let is_joined = |a: &Word, b: &Word| {
        let between = &text[a.range.end..b.range.start];
        // Word processors and input methods have dashes of their own.
        let is_dash = matches!(between, "-" | "\u{2010}" | "\u{2011}" | "–" | "−" | "－");
        let is_joint = is_dash || matches!(between, "_" | "__" | "::" | "." | "/" | ":");
        is_joint && !a.is_character && !b.is_character
    };
    let mut codes = Vec::new();
    let mut start = 0;
    for run in words.chunk_by(is_joined) {
        if let [first, .., last] = run {
            let written = &text[first.range.start..last.range.end];
            let is_capitals =
                written.contains(char::is_uppercase) && !written.contains(char::is_lowercase);
            let is_telling = |c: char| c == '_' || c.is_numeric();
            if is_capitals || written.contains(is_telling) || written.contains("::") {
                codes.push(start..start + run.len());
            }
        }
        start += run.len();
    }
    codes
}
