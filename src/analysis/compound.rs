//! Words with an inner structure, as version 2 sees them: `O'Hara's`, `l'élève`, `HttpServer`.

use std::ops::Range;

use super::class::{is_apostrophe, is_letter, is_lower_case, is_upper_case};

/// A word of more parts is no name but something like Base64, and stays whole.
pub(super) const MAX_PARTS: usize = 14;

/// English endings after an apostrophe. Joined up, they would make "we'll" a well.
const CLITICS: [&str; 6] = ["s", "d", "m", "ll", "re", "ve"];

/// The articles and the like that French, Italian, Catalan and Irish join to the next word.
const ELIDED: &str = "b c d j l m n s t v qu jusqu lorsqu puisqu quoiqu un all dall dell nell sull \
    coll quest quell anch senz";

/// The part of a token that is the word itself, without a footnote mark or what an apostrophe
/// attaches to it. It is never empty.
pub(super) fn core(token: &str, language: Option<&str>) -> Range<usize> {
    if token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return 0..token.len();
    }
    let mut word = without_footnote_mark(token);
    let mut start = 0;
    match (language, word.split_once(is_apostrophe)) {
        // Turkish puts one between a name and its endings.
        (Some("tr"), Some((name, _))) if name.chars().nth(1).is_some() => word = name,
        (Some("fr" | "it" | "ca" | "ga"), Some((article, rest)))
            if ELIDED
                .split(' ')
                .any(|elided| article.eq_ignore_ascii_case(elided)) =>
        {
            start = word.len() - rest.len();
            word = rest;
        }
        _ => {}
    }
    while let Some((host, last)) = word.rsplit_once(is_apostrophe)
        && CLITICS
            .iter()
            .any(|clitic| last.eq_ignore_ascii_case(clitic))
    {
        word = host;
    }
    start..start + word.len()
}

/// After one or two letters a raised digit is a power, as in m² and cm³.
fn without_footnote_mark(token: &str) -> &str {
    let word = token.trim_end_matches(|c| matches!(c, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹'));
    let last_letters = word.chars().rev().take_while(|&c| is_letter(c)).take(3);
    if word.is_empty() || matches!(last_letters.count(), 1 | 2) {
        return token;
    }
    word
}

/// The parts of a word that are worth finding it by.
#[derive(Default)]
pub(super) struct Parts {
    pub ranges: Vec<Range<usize>>,
    /// Whether they can stand for the word. The `Phone` of `iPhone` cannot, and the `élève` of
    /// `l'élève` can.
    pub are_whole: bool,
}

/// Cuts the [`core`] of a word at its apostrophes, and where its case changes.
pub(super) fn parts(word: &str) -> Parts {
    let is_plain = |c: char| !is_upper_case(c) && !is_apostrophe(c);
    let is_negation =
        || word.ends_with(['t', 'T']) && word[..word.len() - 1].ends_with(is_apostrophe);
    if word.chars().skip(1).all(is_plain) || is_negation() {
        return Parts::default();
    }
    let mut parts = Parts {
        ranges: Vec::new(),
        are_whole: true,
    };
    // Outside the Latin script an apostrophe is a letter of the word: пам'ять.
    let is_latin = word.starts_with(|c| c < '\u{370}');
    let mut start = 0;
    for stretch in word.split_inclusive(|c| is_latin && is_apostrophe(c)) {
        let letters = stretch.strip_suffix(is_apostrophe).unwrap_or(stretch);
        // Anything shorter beside an apostrophe is an article or an ending.
        if letters.chars().nth(2).is_some() {
            cut_at_capitals(letters, start, &mut parts);
        }
        start += stretch.len();
    }
    parts.ranges.retain(|range| range.len() < word.len());
    if parts.ranges.len() > MAX_PARTS {
        return Parts::default();
    }
    parts
}

fn cut_at_capitals(word: &str, offset: usize, parts: &mut Parts) {
    let mut start = 0;
    let mut previous = ' ';
    for (at, c) in word.char_indices().chain([(word.len(), ' ')]) {
        if at == word.len() || at > 0 && is_upper_case(c) && starts_part(previous, &word[at..]) {
            if word[start..at].chars().nth(1).is_some() {
                parts.ranges.push(offset + start..offset + at);
            } else {
                parts.are_whole = false;
            }
            start = at;
        }
        previous = c;
    }
}

/// `rest` starts with a capital. `HTTPServer` has two parts, and `URLs` and `IPv6` have one.
fn starts_part(previous: char, rest: &str) -> bool {
    let lower_case = rest.chars().skip(1).take(2).filter(|&c| is_lower_case(c));
    is_lower_case(previous) || lower_case.count() == 2
}
