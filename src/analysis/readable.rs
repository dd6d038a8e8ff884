//! Words as a reader knows them, for keywords and snippets.

use super::cjk::{Segmenter, is_cjk};
use super::normalize::to_lower_case;
use super::{Analyzer, Kind};

impl Analyzer {
    /// Visits the words of `text` as it spells them. A run of CJK characters is cut into words.
    pub(crate) fn for_each_word(
        &self,
        text: &str,
        segmenter: &Segmenter,
        visit: &mut dyn FnMut(&str),
    ) {
        let mut tokens = self.raw_tokens(text).peekable();
        let mut run = Vec::new();
        while let Some(token) = tokens.next() {
            if !self.is_standard() || !is_cjk(&token.spelling) {
                visit(&token.spelling[self.core(&token.spelling)]);
                continue;
            }
            run.push(&text[token.range]);
            if tokens.next_if(|next| next.is_bigram).is_none() {
                segmenter.cut(self, &run, visit);
                run.clear();
            }
        }
    }

    /// The terms of a word from [`for_each_word`](Self::for_each_word): its own, or its bigrams.
    pub(crate) fn terms_of_word(&self, word: &str) -> Vec<String> {
        if !self.is_standard() || !is_cjk(word) {
            return vec![self.term_of(word)];
        }
        let mut tokens: Vec<_> = self.raw_tokens(word).collect();
        if tokens.len() > 1 {
            tokens.retain(|token| token.is_bigram);
        }
        tokens
            .iter()
            .map(|token| self.term_of(&token.spelling))
            .collect()
    }

    /// A word in lower case, unless the analyzer keeps case.
    pub(crate) fn shown(&self, word: &str) -> String {
        match self.0.kind {
            Kind::Whitespace | Kind::Custom => word.to_owned(),
            Kind::Standard | Kind::Simple => {
                to_lower_case(word).replace(['\u{ad}', '\u{feff}'], "")
            }
        }
    }

    /// Numbers, emoji and single CJK characters say little out of their context. The other analyzers
    /// leave such choices to their caller.
    pub(crate) fn is_wordlike(&self, word: &str) -> bool {
        let min_letters = if is_cjk(word) { 2 } else { 1 };
        let letters = word.chars().filter(|c| c.is_alphabetic());
        !self.is_standard() || letters.take(2).count() >= min_letters
    }

    /// How much a term is likely to say, from 64 to about 1,000, where no statistics are at hand.
    /// Longer words are rarer, and a bigram is about as telling as a word of four letters.
    pub(crate) fn guessed_weight(&self, term: &str) -> u64 {
        match term.chars().count() as u64 {
            _ if self.is_stop_term(term) => 64,
            1 => 256,
            _ if is_cjk(term) => 768,
            letters => 512 + 64 * letters.min(10),
        }
    }
}

/// Whether cutting text beside `c` may cut a word. CJK text may be cut anywhere.
pub(crate) fn is_inside_word(c: char) -> bool {
    c.is_alphanumeric() && !is_cjk(c.encode_utf8(&mut [0; 4]))
}
