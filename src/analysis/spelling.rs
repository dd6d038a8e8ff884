//! Words as they are written, for the dictionary that completions and corrections come from.

use std::borrow::Cow;

use icu_casemap::CaseMapper;

use super::Analyzer;
use super::cjk::is_cjk;
use super::class::{is_invisible, is_letter};
use super::normalize::{NON_JOINER, TERM_BYTES};

impl Analyzer {
    /// Whether its segments have a dictionary of their words. The analyzers that do not stem need
    /// none, since their terms are words.
    pub(crate) fn lists_words(&self) -> bool {
        self.version() >= 2
    }

    /// Calls `visit` with a token's word, as [`unaccented`](Self::unaccented) gives it, and with the
    /// way that it is written. Numbers, CJK characters and overlong words are not listed.
    pub(crate) fn listed_word(
        &self,
        spelling: &str,
        word: &mut String,
        visit: impl FnOnce(&str, &str),
    ) {
        if spelling.len() > TERM_BYTES || is_cjk(spelling) || !spelling.contains(is_letter) {
            return;
        }
        self.fold_into(spelling, word);
        self.strip_accents(word);
        let written = &spelling[self.core(spelling)];
        let is_noise = |c| is_invisible(c) && c != NON_JOINER;
        let written = if written.is_ascii() || !written.contains(is_noise) {
            Cow::Borrowed(written)
        } else {
            Cow::Owned(written.replace(is_noise, ""))
        };
        // The dictionary finds a spelling's term by analysing it again.
        if written.len() == spelling.len() || self.fold(&written) == self.fold(spelling) {
            visit(word, &written);
        }
    }
}

fn with_capital(word: &str) -> impl Iterator<Item = char> {
    let mut letters = word.chars();
    let first = letters
        .next()
        .map(|first| CaseMapper::new().simple_uppercase(first));
    first.into_iter().chain(letters)
}

pub(crate) fn capitalized(word: &str) -> String {
    with_capital(word).collect()
}

pub(crate) fn is_capitalized(word: &str, spelling: &str) -> bool {
    with_capital(word).eq(spelling.chars())
}
