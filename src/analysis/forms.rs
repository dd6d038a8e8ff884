//! The terms that an unfinished or mistyped word may have had.
//!
//! An index holds stems only. "runni" and "runnign" are far from "run", but "running" is near both,
//! so each is mended in every likely way and the stemmer says what the results would be stored as.

use super::Analyzer;
use super::cjk::is_cjk;
use super::language::{ENGLISH, RUSSIAN};

const ENGLISH_ENDINGS: &str = "s es ies ed ied eed ing ying ly edly ingly y ally fully ously ively \
    ently antly ably ibly lessly al tional ational ation ations ition ization izer ize ator ate icate \
    ative alism alize ality ance ancy ence ency ant ent ement ment er ic ical icity able ible \
    bility ability ibility ism ist ity ous ousness ive iveness ivity ion ful fulness ness iness";

const RUSSIAN_ENDINGS: &str = "а е и й о у ы ь ю я ам ах ев ей ем ею ие ии ий им их ию ия ов ое ой ом \
    ою ую ые ый ым ых ье ьи ью ья ая ее юю ям ях яя ами его ему ией ием ими иям иях ого ому ыми ями \
    иями ся сь ть ти ет ит ут ют ят ат ил ыл ен ла ли ло на но ны ете ите йте ешь ишь ила или ило ить \
    ыла ыли ыло ыть ена ено ены уй ует уют ейте уйте вши вшись ивши ывши ившись вший ивший ывший щий \
    ющий ующий нный енный емый ейший ейше ость ости остью";

impl Analyzer {
    /// Terms of the words that start with `folded` although their terms do not, in byte order.
    /// `None` for a stemmed language whose endings are not known here.
    pub(crate) fn completed_terms(&self, folded: &str) -> Option<Vec<String>> {
        let endings = match self.stemmer_of(folded) {
            None => "",
            Some(language) if language.is(&ENGLISH) => ENGLISH_ENDINGS,
            Some(language) if language.is(&RUSSIAN) => RUSSIAN_ENDINGS,
            Some(_) => return None,
        };
        let typed = self.unaccented(folded);
        let rests = endings.split_whitespace().flat_map(|ending| {
            let cuts = ending.char_indices().map(|(at, _)| ending.split_at(at));
            cuts.filter_map(|(begun, rest)| typed.ends_with(begun).then_some(rest))
        });
        let mut terms = self.terms_of(rests.map(|rest| [&typed, rest].concat()));
        terms.retain(|term| !term.starts_with(&typed));
        Some(terms)
    }

    /// Terms of the words one edit from `folded`, in byte order. Empty if it is not stemmed.
    pub(crate) fn corrected_terms(&self, folded: &str) -> Vec<String> {
        let letters: Vec<char> = folded.chars().collect();
        // A slip in the last letter must not hide the language.
        let start = &folded[..folded.ceil_char_boundary(1)];
        if self.stemmer_of(start).is_none() {
            return Vec::new();
        }
        let mut alphabet = letters.clone();
        for usual in ['a'..='z', 'а'..='я'] {
            if letters.iter().any(|letter| usual.contains(letter)) {
                alphabet.retain(|letter| !usual.contains(letter));
                alphabet.extend(usual);
            }
        }
        let mut words = Vec::new();
        for at in 0..=letters.len() {
            let (before, after) = letters.split_at(at);
            let mut edit = |put: &[char], taken: usize| {
                let rest = after.get(taken..);
                words.extend(rest.map(|rest| before.iter().chain(put).chain(rest).collect()));
            };
            edit(&[], 1);
            if let [first, second, ..] = *after {
                edit(&[second, first], 2);
            }
            for &letter in &alphabet {
                edit(&[letter], 0);
                edit(&[letter], 1);
            }
        }
        self.terms_of(words.into_iter())
    }

    /// Whether a writer could have meant `term` by `typed`. One CJK character is a whole word, and
    /// no slip for a letter.
    pub(crate) fn may_correct(&self, typed: &str, term: &str) -> bool {
        !is_cjk(term) || is_cjk(typed)
    }

    fn terms_of(&self, words: impl Iterator<Item = String>) -> Vec<String> {
        let mut terms: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        terms.iter_mut().for_each(|word| self.finish_term(word));
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}
