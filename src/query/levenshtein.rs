//! The automaton of the words within a few edits of one, after Schulz and Mihov (2002).

use fst::Automaton;
use levenshtein_automata::{DFA, LevenshteinAutomatonBuilder};

use crate::once::Once;

/// A longer word is no word that someone has mistyped.
pub(super) const MAX_CHARS: usize = 64;

/// Constant tables for one edit and for two, which take too long to work out for each query.
fn builder(edits: u32) -> &'static LevenshteinAutomatonBuilder {
    static BUILDERS: [Once<LevenshteinAutomatonBuilder>; 2] = [Once::new(), Once::new()];
    let is_two = edits > 1;
    BUILDERS[usize::from(is_two)]
        .get_or_init(|| LevenshteinAutomatonBuilder::new(1 + u8::from(is_two), true))
}

/// An edit adds, drops or changes a character, or swaps two neighbours.
pub(super) struct Levenshtein(DFA);

impl Levenshtein {
    /// `edits` is 1 or 2.
    pub fn new(word: &str, edits: u32) -> Self {
        Self(builder(edits).build_dfa(word))
    }

    /// Accepts whatever starts within `edits` of `word`.
    pub fn prefix(word: &str, edits: u32) -> Self {
        Self(builder(edits).build_prefix_dfa(word))
    }

    /// One more than the edits allowed, if `word` is not accepted.
    pub fn distance(&self, word: &str) -> u8 {
        self.0.eval(word).to_u8()
    }
}

impl Automaton for Levenshtein {
    type State = u32;

    fn start(&self) -> u32 {
        self.0.start()
    }

    fn is_match(&self, state: &u32) -> bool {
        self.0.is_match(state)
    }

    fn can_match(&self, state: &u32) -> bool {
        self.0.can_match(state)
    }

    fn accept(&self, state: &u32, byte: u8) -> u32 {
        self.0.accept(state, byte)
    }
}
