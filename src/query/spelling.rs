//! The words that a user may have meant, for suggestions and for lists of completions.

use std::ops::Range;

use fst::Automaton;
use fst::automaton::Str;

use super::expand::{Expansion, Reach, usual_edits};
use super::levenshtein::{Levenshtein, MAX_CHARS};
use super::lexer::{Lexeme, Lexer};
use super::plan::{Rest, Vocabulary};
use crate::analysis::Analyzer;
use crate::document::FieldKind;
use crate::error::Result;
use crate::segment::sections::words::Entry;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mending {
    Complete,
    Correct,
}

/// A typed word, and what counts as completing or correcting it.
pub(crate) struct Typed<'a, V> {
    vocabulary: &'a V,
    expansion: Expansion<'a, V>,
    edits: u32,
    /// `None` for a completion.
    near: Option<Levenshtein>,
}

impl<'a, V: Vocabulary> Typed<'a, V> {
    /// `None` if the word is too short or too long to correct.
    pub fn new(
        analyzer: &'a Analyzer,
        vocabulary: &'a V,
        word: &str,
        mending: Mending,
    ) -> Option<Self> {
        let expansion = Expansion::new(analyzer, vocabulary, word);
        let edits = usual_edits(analyzer, word);
        let near = match mending {
            Mending::Complete => None,
            Mending::Correct if edits == 0 || expansion.typed.chars().count() > MAX_CHARS => {
                return None;
            }
            Mending::Correct => Some(Levenshtein::new(&expansion.typed, edits)),
        };
        Some(Self {
            vocabulary,
            expansion,
            edits,
            near,
        })
    }

    /// The edits to a word that is folded and has no accents, or 0 for a completion. `None` if it is
    /// neither.
    pub fn distance(&self, word: &str) -> Option<u8> {
        match &self.near {
            Some(near) => Some(near.distance(word)).filter(|&edits| u32::from(edits) <= self.edits),
            None => word.starts_with(&self.expansion.typed).then_some(0),
        }
    }

    /// Visits the listed words that mend it, live or not.
    pub fn words(&self, visit: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
        match &self.near {
            Some(near) => self.vocabulary.words(near, visit),
            None => (self.vocabulary).words(&Str::new(&self.expansion.typed).starts_with(), visit),
        }
    }

    /// Visits the live terms that mend it, each with its df: for an analyzer whose terms are words.
    pub fn terms(&self, mut visit: impl FnMut(&str, u64)) -> Result<()> {
        let visit = &mut |term: &str, df| {
            visit(term, df);
            0
        };
        match &self.near {
            Some(near) => self.vocabulary.matching(near, visit),
            None => {
                (self.vocabulary).matching(&Str::new(&self.expansion.typed).starts_with(), visit)
            }
        }
    }

    /// About `room` stems whose words may mend it: for an analyzer that stems and lists no words.
    pub fn stems(&self, room: usize) -> Result<Vec<String>> {
        let mut stems = vec![self.expansion.own.clone()];
        let rest = &mut Rest::default();
        if self.near.is_none() {
            stems.extend(self.expansion.completions(room, rest)?);
        } else {
            let reach = Reach {
                completions: 0,
                edits: self.edits,
            };
            let corrections = self.expansion.corrections(reach, &[], rest)?;
            stems.extend(corrections.into_iter().map(|(_, stem)| stem));
        }
        Ok(stems)
    }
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
            Lexeme::Word(_) => {
                text[lexer.offset()..].starts_with(['*', '~']) || text[..start].ends_with('*')
            }
            Lexeme::Quoted(phrase) => phrase.contains('*'),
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
