//! The words that a user may have meant, for suggestions and for lists of completions.

use std::cmp::Reverse;
use std::ops::Range;

use fst::Automaton;
use fst::automaton::Str;

use super::expand::{Expansion, Reach, usual_edits};
use super::levenshtein::{Levenshtein, MAX_CHARS};
use super::lexer::{Lexeme, Lexer};
use super::plan::Vocabulary;
use crate::analysis::Analyzer;
use crate::document::FieldKind;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mending {
    Complete,
    Correct,
}

/// A word of the index.
pub(crate) struct Candidate {
    /// As the documents write it.
    pub word: String,
    /// Edits from the typed word; 0 for a completion.
    pub distance: u8,
    /// At least the number of live documents that write it so.
    pub count: u64,
}

/// Keeps the `room` nearest candidates and, of those that are as near, the commonest.
pub(crate) fn keep_best(candidates: &mut Vec<Candidate>, room: usize) {
    candidates.sort_unstable_by(|a, b| {
        (a.distance, Reverse(a.count), &a.word).cmp(&(b.distance, Reverse(b.count), &b.word))
    });
    candidates.truncate(room);
}

/// Up to `room` words that complete or correct `typed`, best first.
///
/// An analyzer that stems and lists no words leaves only stems to go by. `spell` gives some of the
/// ways in which the documents write one.
pub(crate) fn candidates(
    analyzer: &Analyzer,
    vocabulary: &impl Vocabulary,
    (typed, mending): (&str, Mending),
    room: usize,
    mut spell: impl FnMut(&str) -> Result<Vec<String>>,
) -> Result<Vec<Candidate>> {
    let expansion = Expansion::new(analyzer, vocabulary, typed);
    let edits = usual_edits(analyzer, typed);
    if mending == Mending::Correct && (edits == 0 || expansion.typed.chars().count() > MAX_CHARS) {
        return Ok(Vec::new());
    }
    let near = (mending == Mending::Correct).then(|| Levenshtein::new(&expansion.typed, edits));
    let mut found = Vec::new();
    let mut offer = |unaccented: &str, word: String, count| {
        let distance = match &near {
            Some(near) => {
                Some(near.distance(unaccented)).filter(|&distance| u32::from(distance) <= edits)
            }
            None => unaccented.starts_with(&expansion.typed).then_some(0),
        };
        found.extend(distance.map(|distance| Candidate {
            word,
            distance,
            count,
        }));
        if found.len() > room.saturating_mul(2) {
            keep_best(&mut found, room);
        }
    };
    if analyzer.lists_words() || !analyzer.stems() {
        match &near {
            Some(near) => walk(analyzer, vocabulary, near, &mut offer)?,
            None => walk(
                analyzer,
                vocabulary,
                &Str::new(&expansion.typed).starts_with(),
                &mut offer,
            )?,
        }
    } else {
        let mut stems = vec![analyzer.term_of(typed)];
        match mending {
            Mending::Complete => stems.extend(expansion.completions(room)?),
            Mending::Correct => {
                let corrections = expansion.corrections(
                    Reach {
                        completions: 0,
                        edits,
                    },
                    &[],
                )?;
                stems.extend(corrections.into_iter().map(|(_, stem)| stem));
            }
        }
        for stem in stems {
            let df = vocabulary.live_df(&stem)?;
            for word in spell(&stem)? {
                offer(&analyzer.unaccented(&analyzer.fold(&word)), word, df);
            }
        }
    }
    keep_best(&mut found, room);
    Ok(found)
}

fn walk(
    analyzer: &Analyzer,
    vocabulary: &impl Vocabulary,
    automaton: &impl Automaton,
    offer: &mut impl FnMut(&str, String, u64),
) -> Result<()> {
    if !analyzer.lists_words() {
        return vocabulary.matching(automaton, &mut |term, df| {
            offer(term, term.to_owned(), df);
            0
        });
    }
    vocabulary.words(automaton, &mut |entry| {
        offer(entry.word(), entry.spelling(), entry.usage.count);
        Ok(())
    })
}

/// The parts of `text` that the query syntax does not search as words, in order: operators, the names
/// of fields, the values of filters, and words that already allow other spellings.
pub(crate) fn operators(
    text: &str,
    field_kind: impl Fn(&str) -> Option<FieldKind>,
) -> Vec<Range<usize>> {
    let mut lexer = Lexer::new(text);
    let mut ranges = Vec::new();
    // How many parentheses are open in a filter's value, if the lexer is in one.
    let mut in_filter: Option<usize> = None;
    while let Ok((start, lexeme)) = lexer.next() {
        let is_operator = match &lexeme {
            Lexeme::End => break,
            Lexeme::And | Lexeme::Or | Lexeme::Not | Lexeme::Caret(_) => true,
            Lexeme::Field(name) => field_kind(name).is_some(),
            Lexeme::Word(_) => text[lexer.offset()..].starts_with(['*', '~']),
            _ => false,
        };
        if is_operator || in_filter.is_some() {
            ranges.push(start..lexer.offset());
        }
        in_filter = match (lexeme, in_filter) {
            (Lexeme::Field(name), None) => {
                field_kind(&name).filter(|kind| !kind.is_text()).map(|_| 0)
            }
            (Lexeme::Open, Some(open)) => Some(open + 1),
            (Lexeme::Close, Some(open)) => (open > 1).then(|| open - 1),
            (_, open) => open.filter(|&open| open > 0),
        };
    }
    ranges
}
