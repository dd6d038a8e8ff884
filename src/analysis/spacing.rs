//! The other ways in which people space and group a number: `12,500`, `64 GB`, `v3.12`.
//!
//! Documents keep the tokens that they were written with, so a query looks for each way.

use std::ops::Range;

use super::Analyzer;
use super::query::{Importance, QueryWord, is_dash};

/// A word with more runs of letters and of digits is a hash, which no one spaces.
const MAX_RUNS: usize = 3;
/// A longer number is an identifier, which no one groups in threes.
const MAX_GROUPED_DIGITS: usize = 15;

/// Terms in a row that stand for some neighbouring words of a query.
pub(crate) struct Respelling {
    pub words: Range<usize>,
    pub terms: Vec<String>,
}

fn is_number(term: &str) -> bool {
    term.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_letters(word: &QueryWord) -> bool {
    !word.is_cjk && word.spelling.chars().all(char::is_alphabetic)
}

fn is_space(text: &str) -> bool {
    matches!(text, " " | "\u{a0}" | "\u{2009}" | "\u{202f}")
}

fn is_group_mark(text: &str) -> bool {
    is_space(text) || matches!(text, "," | "." | "'" | "’" | "_")
}

/// The digits that a word starts with, and the rest.
fn split_unit(word: &str) -> (&str, &str) {
    word.split_at(word.bytes().take_while(u8::is_ascii_digit).count())
}

/// The amount with a unit that `words` start with, if its digits come in one more than `groups`: its
/// number of words, its digits and the unit's spelling. `joint` gives what follows a word.
fn measure<'a>(
    words: &'a [QueryWord],
    groups: usize,
    joint: impl Fn(usize) -> Option<&'a str>,
) -> Option<(usize, String, &'a str)> {
    let mut digits = String::new();
    for (at, word) in words[..=groups].iter().enumerate() {
        let (group, unit) = split_unit(&word.spelling);
        digits += group;
        if !unit.is_empty() {
            return unit
                .chars()
                .all(char::is_alphabetic)
                .then_some((at + 1, digits, unit));
        }
    }
    let unit = words.get(groups + 1).filter(|unit| is_letters(unit))?;
    is_space(joint(groups)?).then_some((groups + 2, digits, &*unit.spelling))
}

impl Analyzer {
    /// An amount of four digits or more, whole and in threes, with its unit closed up and apart.
    fn measures(&self, digits: &str, unit: &str) -> Vec<Vec<String>> {
        let mut forms = Vec::new();
        if let Some(groups) = self.pieces(digits) {
            for mut terms in [groups, vec![digits.to_owned()]] {
                forms.push([&terms[..], &[self.term_of(unit)]].concat());
                let last = terms.pop().unwrap_or_default();
                terms.push(self.term_of(&(last + unit)));
                forms.push(terms);
            }
        }
        forms
    }

    /// Those of the `words` of `text`. Only the standard analyzer has any.
    pub(crate) fn respellings(&self, text: &str, words: &[QueryWord]) -> Vec<Respelling> {
        let mut found = Vec::new();
        let has_digit = |word: &QueryWord| word.term.bytes().any(|byte| byte.is_ascii_digit());
        if !self.is_standard() || !words.iter().any(has_digit) {
            return found;
        }
        let joint = |at: usize| text.get(words[at].range.end..words.get(at + 1)?.range.start);
        // The number of words from `at` on that one separator joins to the word before.
        let run = |at: usize, fits: &dyn Fn(&str) -> bool| {
            let later = (at..words.len() - 1).take(MAX_GROUPED_DIGITS);
            later
                .take_while(|&next| joint(next) == joint(at) && fits(&words[next + 1].term))
                .count()
        };
        for (at, word) in words.iter().enumerate() {
            let mut add = |len: usize, terms| {
                found.push(Respelling {
                    words: at..at + len,
                    terms,
                })
            };
            let term = &*word.term;
            let between = joint(at).unwrap_or_default();
            let is_first = at == 0 || joint(at - 1) != joint(at) || !is_number(&words[at - 1].term);
            if let Some(pieces) = self.pieces(term).filter(|_| has_digit(word)) {
                add(1, pieces);
            }
            let is_leading = is_number(term) && term.len() <= 3 && !term.starts_with('0');
            if is_leading && is_first && is_group_mark(between) {
                let len = 1 + run(at, &|group| group.len() == 3 && is_number(group));
                if len > 1 {
                    add(
                        len,
                        vec![words[at..at + len].iter().map(|word| &*word.term).collect()],
                    );
                }
            }
            let is_grouped = is_leading && is_first && is_group_mark(between);
            let groups = if is_grouped {
                run(at, &|group| split_unit(group).0.len() == 3)
            } else {
                0
            };
            if let Some((len, digits, unit)) =
                measure(&words[at..], groups, |last| joint(at + last))
            {
                let written = Vec::from_iter(words[at..at + len].iter().map(|word| &*word.term));
                let forms = self.measures(&digits, unit).into_iter();
                // Those that change only the groups, or only the space, have been or will be added.
                let is_new = |terms: &Vec<String>| {
                    terms[0] != written[0]
                        && (terms.last().map(|last| &**last) != written.last().copied())
                };
                let is_ungrouped =
                    |terms: &Vec<String>| groups == 0 && terms[0].starts_with(&digits);
                forms
                    .filter(|terms| is_new(terms) && !is_ungrouped(terms))
                    .for_each(|terms| add(len, terms));
            }
            let bare = term.strip_prefix('v').unwrap_or(term);
            if between == "." && is_first && !bare.is_empty() && is_number(bare) {
                let len = 1 + run(at, &|part| part.starts_with(|c: char| c.is_ascii_digit()));
                let first = if bare == term {
                    format!("v{term}")
                } else {
                    bare.to_owned()
                };
                let later = words[at + 1..at + len].iter().map(|word| word.term.clone());
                if len > 1 && (at == 0 || joint(at - 1) != Some(".")) {
                    add(len, [first].into_iter().chain(later).collect());
                }
            }
            if let Some(next) = words
                .get(at + 1)
                .filter(|_| is_space(between) || is_dash(between))
            {
                // A unit such as "m" or "s" may be a stop word, and the "in" of "in 2020" is no name.
                let is_name = is_letters(word) && word.importance == Importance::Required;
                if is_number(term) && is_letters(next) || is_name && is_number(&next.term) {
                    add(2, vec![self.closed_up(word, next)]);
                }
            }
        }
        found
    }

    /// The terms of a word with digits as others would space it: in threes, or apart from its letters.
    fn pieces(&self, term: &str) -> Option<Vec<String>> {
        if is_number(term) {
            let is_amount =
                (4..=MAX_GROUPED_DIGITS).contains(&term.len()) && !term.starts_with('0');
            let groups = term.as_bytes().rchunks(3).rev();
            return is_amount.then(|| {
                groups
                    .map(|group| String::from_utf8_lossy(group).into())
                    .collect()
            });
        }
        let mut runs = Vec::new();
        let mut rest = term;
        while let Some(first) = rest.chars().next().filter(|_| runs.len() < MAX_RUNS) {
            let end = rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit());
            let run;
            (run, rest) = rest.split_at(end.unwrap_or(rest.len()));
            runs.push(self.term_of(run));
        }
        rest.is_empty().then_some(runs)
    }

    /// The term of two words with nothing between them.
    pub(crate) fn closed_up(&self, first: &QueryWord, second: &QueryWord) -> String {
        self.term_of(&format!("{}{}", first.spelling, second.spelling))
    }

    /// The same, if both are of letters and only a space parts them in `text`.
    pub(crate) fn without_space(
        &self,
        text: &str,
        first: &QueryWord,
        second: &QueryWord,
    ) -> Option<String> {
        let is_spaced = text
            .get(first.range.end..second.range.start)
            .is_some_and(is_space);
        (is_spaced && is_letters(first) && is_letters(second))
            .then(|| self.closed_up(first, second))
    }

    /// The terms of each two words, of `least` letters or more, that a space in `word` would make.
    pub(crate) fn with_space(&self, word: &QueryWord, least: usize) -> Vec<[String; 2]> {
        let cuts = Vec::from_iter(word.spelling.char_indices().map(|(at, _)| at));
        let cuts = cuts
            .get(least..(cuts.len() + 1).saturating_sub(least))
            .filter(|_| is_letters(word));
        let halves = cuts
            .into_iter()
            .flatten()
            .map(|&at| word.spelling.split_at(at));
        halves
            .map(|(first, second)| [first, second].map(|half| self.term_of(half)))
            .collect()
    }
}
