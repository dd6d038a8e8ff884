//! Stop lists, built on first use.

use std::collections::HashSet;

use super::cjk::is_cjk;
use super::decisive::decisive_words;
use super::language::Language;
use super::{Analyzer, Kind};
use crate::once::Once;

#[derive(Clone, Debug, Default)]
pub(super) struct StopLists {
    /// Folded but not stemmed: "does" is a stop word, and "doe" is not.
    words: Once<HashSet<String>>,
    decisive: Once<HashSet<String>>,
    chinese: Once<HashSet<&'static str>>,
    terms: Once<HashSet<String>>,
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
    /// bigrams, and a character that is a stop word alone is also part of many other words.
    pub(super) fn is_dropped_from_queries(&self, folded: &str) -> bool {
        let words = self.stop_list();
        !words.is_empty() && words.contains(folded)
    }

    /// Whether a folded stop word is one that "all words" requires. An application that gave its own
    /// stop words has made that choice itself.
    pub(super) fn is_decisive(&self, folded: &str) -> bool {
        let words = self.0.stop.decisive.get_or_init(|| {
            let languages = Language::in_force(self.0.language);
            let entries = languages.flat_map(|each| decisive_words(each.code).split_whitespace());
            self.folded_entries(entries)
        });
        self.0.stop_words.is_none() && words.contains(folded)
    }

    fn is_chinese_stop_word(&self, word: &str) -> bool {
        let list = || built_in("zh").iter().copied().collect();
        self.0.kind == Kind::Standard
            && self.0.stop_words.is_none()
            && is_cjk(word)
            && self.0.stop.chinese.get_or_init(list).contains(word)
    }

    fn stop_list(&self) -> &HashSet<String> {
        self.0.stop.words.get_or_init(|| match &self.0.stop_words {
            Some(own) => self.folded_entries(own.iter().map(String::as_str)),
            None if self.0.kind == Kind::Standard => self.folded_entries(
                Language::in_force(self.0.language)
                    .flat_map(|language| built_in(language.code))
                    .filter(|entry| self.version() < 2 || !CUT_NEGATIONS.contains(entry))
                    .map(|entry| entry.trim()),
            ),
            None => HashSet::new(),
        })
    }

    fn folded_entries<'e>(&self, entries: impl Iterator<Item = &'e str>) -> HashSet<String> {
        let mut words = HashSet::new();
        for entry in entries {
            match self.0.kind {
                Kind::Whitespace | Kind::Custom => words.extend([entry.to_owned()]),
                _ if self.version() >= 2 => words.extend([self.fold(entry)]),
                // Text is cut at apostrophes, so "don't" can only be met as its parts.
                _ => words.extend(entry.split(['\'', '’']).map(|part| self.fold(part))),
            }
        }
        words
    }
}

/// The English list has these only because version 1 cuts "won't" in two.
const CUT_NEGATIONS: [&str; 4] = ["ain", "don", "haven", "won"];

/// The languages that have one of NLTK's lists. Another crate in the build may turn on the other
/// lists of `stop-words`, which would then fill in for the rest.
const LISTED: &str = "ar ca da de el en es eu fi fr hu id it ne nl no pt ro ru sv ta tr zh";

fn built_in(code: &str) -> &'static [&'static str] {
    if !LISTED.split(' ').any(|listed| listed == code) {
        return &[];
    }
    stop_words::lookup(code).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::language::LANGUAGES;

    #[test]
    fn each_stop_list_has_decisive_words_and_they_are_on_it() {
        for code in LISTED.split(' ').filter(|&code| code != "zh") {
            assert!(!decisive_words(code).is_empty(), "{code}");
            for word in decisive_words(code).split_whitespace() {
                let is_listed = built_in(code).iter().any(|entry| entry.trim() == word);
                assert!(is_listed, "{code}: {word}");
            }
        }
    }

    #[test]
    fn the_built_in_lists_are_pinned() {
        let codes = LANGUAGES.iter().map(|language| language.code).chain(["zh"]);
        let lists: Vec<String> = codes.map(|code| built_in(code).join(" ")).collect();
        assert_eq!(
            lists.iter().filter(|list| !list.is_empty()).count(),
            LISTED.split(' ').count()
        );
        assert_eq!(crc32fast::hash(lists.join("\n").as_bytes()), 4213191385);
    }
}
