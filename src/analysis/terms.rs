//! From a token's spelling to its terms.
//!
//! A token has one term of its own. In version 2 it may have extra ones at the same position, which
//! add nothing to a document's length: its parts, and the stem that it has without its accents.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::compound::{self, MAX_PARTS};
use super::language::{ENGLISH, Language, RUSSIAN};
use super::normalize::{self, NON_JOINER, TERM_BYTES};
use super::{Analyzer, Kind};

/// The most extra terms of a token.
pub(crate) const MAX_EXTRA_TERMS: usize = MAX_PARTS + 1;

pub(crate) struct ExtraTerm {
    pub term: String,
    /// The bytes of the token's spelling that gave it.
    pub range: Range<usize>,
}

impl Analyzer {
    /// Replaces `out` with a token's own term: never empty, and at most [`TERM_BYTES`] long.
    pub(crate) fn term(&self, spelling: &str, out: &mut String) {
        self.fold_into(spelling, out);
        self.finish_term(out);
    }

    pub(crate) fn term_of(&self, spelling: &str) -> String {
        let mut term = String::new();
        self.term(spelling, &mut term);
        term
    }

    /// The terms that a token has beside `own`, in the order of the text. No two are equal.
    pub(crate) fn extra_terms(&self, spelling: &str, own: &str) -> Vec<ExtraTerm> {
        let mut extra: Vec<ExtraTerm> = Vec::new();
        // Most words have no capital after their first letter, and no symbol or accent.
        let is_plain = |(first, rest): (&u8, &[u8])| {
            first.is_ascii_alphanumeric() && rest.iter().all(u8::is_ascii_lowercase)
        };
        if self.version() < 2 || spelling.as_bytes().split_first().is_some_and(is_plain) {
            return extra;
        }
        let mut add = |term: String, range| {
            if term != own && extra.iter().all(|other| other.term != term) {
                extra.push(ExtraTerm { term, range });
            }
        };
        if let Some(term) = self.unaccented_term(spelling) {
            add(term, 0..spelling.len());
        }
        if own == ".net" {
            add(own[1..].to_owned(), 1..spelling.len());
        }
        let core = self.core(spelling);
        for part in compound::parts(&spelling[core.clone()]).ranges {
            let range = core.start + part.start..core.start + part.end;
            add(self.term_of(&spelling[range.clone()]), range);
        }
        extra.sort_by_key(|extra| extra.range.start);
        extra
    }

    /// The term of a word that is typed without its accents, if its stemmer goes by them.
    pub(super) fn unaccented_term(&self, spelling: &str) -> Option<String> {
        let language = self.0.language?;
        if language.is(&ENGLISH) || language.is(&RUSSIAN) {
            return None;
        }
        let folded = self.fold(spelling);
        let mut bare = self.unaccented(&folded);
        if bare == folded {
            return None;
        }
        self.finish_term(&mut bare);
        Some(bare)
    }

    /// How often `texts` have each term, and their length in positions.
    pub(crate) fn count_terms<'t>(
        &self,
        texts: impl IntoIterator<Item = &'t str>,
    ) -> (BTreeMap<String, u32>, u32) {
        // Each spelling is stemmed once.
        let mut spellings = HashMap::<_, u32>::new();
        let mut length = 0_u32;
        for token in texts.into_iter().flat_map(|text| self.raw_tokens(text)) {
            length = length.saturating_add(u32::from(!token.is_bigram));
            let count = spellings.entry(token.spelling).or_default();
            *count = count.saturating_add(1);
        }
        let mut terms = BTreeMap::<String, u32>::new();
        for (spelling, count) in spellings {
            let own = self.term_of(&spelling);
            let extra = self.extra_terms(&spelling, &own);
            for term in extra.into_iter().map(|extra| extra.term).chain([own]) {
                let total = terms.entry(term).or_default();
                *total = total.saturating_add(count);
            }
        }
        (terms, length)
    }

    /// The bytes of a token's spelling that are the word itself.
    pub(crate) fn core(&self, spelling: &str) -> Range<usize> {
        if self.version() < 2 {
            return 0..spelling.len();
        }
        compound::core(spelling, self.language())
    }

    /// A word normalised but not stemmed, and so still readable.
    pub(crate) fn fold(&self, spelling: &str) -> String {
        let mut folded = String::new();
        self.fold_into(spelling, &mut folded);
        folded
    }

    pub(super) fn fold_into(&self, spelling: &str, out: &mut String) {
        out.clear();
        let is_turkic = self.language() == Some("tr");
        match self.0.kind {
            Kind::Standard if self.version() < 2 => normalize::fold(spelling, is_turkic, out),
            Kind::Standard => {
                let word = &spelling[self.core(spelling)];
                if self.language() == Some("fa") {
                    fold_persian(word, out);
                } else {
                    normalize::fold(word, is_turkic, out);
                }
                normalize::fold_variants(out);
            }
            Kind::Simple => normalize::lower(spelling, out),
            Kind::Whitespace | Kind::Custom => {}
        }
        if out.is_empty() {
            out.push_str(spelling);
        }
    }

    /// A folded word as terms spell it, with nothing cut off.
    pub(crate) fn unaccented(&self, folded: &str) -> String {
        let mut word = folded.to_owned();
        self.strip_accents(&mut word);
        word
    }

    /// A spelling as the words dictionary sorts it: folded, and without accents.
    pub(crate) fn bare(&self, spelling: &str) -> String {
        let mut word = self.fold(spelling);
        self.strip_accents(&mut word);
        word
    }

    pub(super) fn strip_accents(&self, word: &mut String) {
        if self.is_standard() {
            normalize::strip_accents(word);
        }
        if self.version() >= 2 {
            normalize::fold_arabic(word);
        }
    }

    /// Turns a folded word into its term.
    pub(crate) fn finish_term(&self, word: &mut String) {
        if let Some(language) = self.stemmer_of(word) {
            // Accents are foreign to the English stemmer, and the others depend on them.
            if language.is(&ENGLISH) {
                normalize::strip_accents(word);
            }
            language.stem(word, self.version());
        }
        self.strip_accents(word);
        normalize::shorten(word);
    }

    /// A word with a digit is a code or a hash, whose last letters are no ending.
    pub(super) fn stemmer_of(&self, folded: &str) -> Option<&'static Language> {
        if !self.is_standard()
            || folded.len() > TERM_BYTES
            || folded.bytes().any(|b| b.is_ascii_digit())
        {
            return None;
        }
        Language::of(folded, self.0.language)
    }
}

/// Keeps the non-joiners inside the word, by which the stemmer knows a prefix.
fn fold_persian(word: &str, out: &mut String) {
    for part in word.split(NON_JOINER).filter(|part| !part.is_empty()) {
        out.extend((!out.is_empty()).then_some(NON_JOINER));
        normalize::fold(part, false, out);
    }
    out.truncate(out.trim_end_matches(NON_JOINER).len());
}
