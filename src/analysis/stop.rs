//! Stop lists, built on first use.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::class::is_unspaced;
use super::language::Language;
use super::{Analyzer, Kind};

#[derive(Debug, Default)]
pub(super) struct StopLists {
    /// Folded but not stemmed: "does" is a stop word, and "doe" is not.
    words: OnceLock<HashSet<String>>,
    chinese: OnceLock<HashSet<&'static str>>,
    terms: OnceLock<HashSet<String>>,
}

impl Analyzer {
    /// Whether a word, as written, is too common to be a keyword. Chinese words count.
    pub(crate) fn is_stop_word(&self, raw_word: &str) -> bool {
        let folded = self.fold(raw_word);
        self.is_dropped_from_queries(&folded) || self.is_chinese_stop_word(&folded)
    }

    /// Whether `term` is the term of a stop word.
    pub(crate) fn is_stop_term(&self, term: &str) -> bool {
        let terms = self.0.stop.terms.get_or_init(|| {
            let stem = |mut word| {
                self.finish_term(&mut word);
                word
            };
            self.stop_list().iter().cloned().map(stem).collect()
        });
        terms.contains(term) || self.is_chinese_stop_word(term)
    }

    /// Whether plain queries leave out a folded word.
    ///
    /// The built-in Chinese list plays no part: it lists words, queries are cut into characters and
    /// pairs, and a character that is a stop word alone is also part of many other words.
    pub(crate) fn is_dropped_from_queries(&self, folded: &str) -> bool {
        let words = self.stop_list();
        !words.is_empty() && words.contains(folded)
    }

    fn is_chinese_stop_word(&self, word: &str) -> bool {
        let list = || built_in("zh").iter().copied().collect();
        self.0.kind == Kind::Standard
            && self.0.stop_words.is_none()
            && is_unspaced(word)
            && self.0.stop.chinese.get_or_init(list).contains(word)
    }

    fn stop_list(&self) -> &HashSet<String> {
        self.0.stop.words.get_or_init(|| {
            let mut words = HashSet::new();
            let mut add = |entry: &str| match self.0.kind {
                Kind::Whitespace => words.extend([entry.to_owned()]),
                // Text is cut at apostrophes, so "don't" can only be met as its parts.
                _ => words.extend(entry.split(['\'', '’']).map(|part| self.fold(part))),
            };
            match &self.0.stop_words {
                Some(own) => own.iter().for_each(|entry| add(entry)),
                None if self.0.kind == Kind::Standard => Language::in_force(self.0.language)
                    .flat_map(|language| built_in(language.code))
                    .for_each(|entry| add(entry.trim())),
                None => {}
            }
            words
        })
    }
}

fn built_in(code: &str) -> &'static [&'static str] {
    stop_words::lookup(code).unwrap_or_default()
}
