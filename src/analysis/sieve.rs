//! Rules out, by their first letters, the tokens that cannot have any of some terms.
//!
//! Folding and stemming a word cost fifty times as much as finding it, and nearly all the words of a
//! text have none of a query's terms. A sieve never stops a token that has one. What it knows of the
//! stemmers is pinned with them, and whatever it is unsure of passes.

use std::borrow::Cow;

use super::cjk;
use super::language::{ENGLISH, Language, RUSSIAN};
use super::stream::RawToken;
use super::tokenizer::{Span, Tokenizer};
use super::{Analyzer, Kind};
use crate::cancel::Meter;
use crate::error::Result;

/// The stemmers that never touch the first letter of a word in ASCII.
const KEEP_FIRST_LETTER: [&str; 9] = ["da", "de", "es", "fi", "fr", "it", "no", "pt", "sv"];

/// The starts of the Russian terms that have forms with another first letter, such as «люди» and «шла».
const SUPPLETIVE: [(&str, char); 4] = [("челов", 'л'), ("ребен", 'д'), ("год", 'л'), ("идт", 'ш')];

/// A text is tokenized this many bytes at a time, so that a cancelled call stops soon even where it
/// meets no token. A longer run with no space or comma is cut as if it had one.
const PIECE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 1 << 18 };

/// What a token costs, in a [`Meter`]'s units, if it passes.
const PASSED_WORK: usize = 32;

/// The bits that tell one ASCII letter from another, whatever its case.
const LETTER: u8 = 31;

/// See the module.
pub(crate) struct Sieve {
    /// For a word's first two letters, a bit for each third. A letter that it lacks is 0.
    ascii: [u32; 1 << 10],
    /// A bit for each first letter from а to я.
    cyrillic: u32,
    /// The Han characters that a token may start with, in order. `None` for any.
    han: Option<Vec<char>>,
}

impl Sieve {
    /// Stops nothing.
    pub fn open() -> Self {
        Self {
            ascii: [u32::MAX; _],
            cyrillic: u32::MAX,
            han: None,
        }
    }

    /// Lets through at least the tokens that have one of `terms`.
    pub fn new<'t>(analyzer: &Analyzer, terms: impl IntoIterator<Item = &'t str>) -> Self {
        let stemmer = |word| analyzer.stemmer_of(word);
        let (latin, cyrillic) = (stemmer("a"), stemmer("я"));
        let is_russian = |language: &Language| language.is(&RUSSIAN);
        let mut sieve = Self {
            ascii: [0; _],
            cyrillic: if cyrillic.is_none_or(is_russian) {
                0
            } else {
                u32::MAX
            },
            han: None,
        };
        let mut han = Vec::new();
        for term in terms {
            sieve.allow_ascii(kept_start(term.as_bytes(), latin));
            let other = SUPPLETIVE.iter().find(|(start, _)| term.starts_with(start));
            for first in term.chars().take(1).chain(other.map(|other| other.1)) {
                match first {
                    'А'..='я' => sieve.cyrillic |= cyrillic_bit(first),
                    '\u{3400}'.. => han.push(first),
                    _ => {}
                }
            }
        }
        han.sort_unstable();
        han.dedup();
        if !han.is_empty() {
            han.extend(Vec::from_iter(cjk::traditional_forms(&han)));
            han.sort_unstable();
        }
        sieve.han = Some(han);
        sieve
    }

    /// Lets through the words in ASCII that start with `start`.
    fn allow_ascii(&mut self, start: &[u8]) {
        let row =
            |first: u8, second: u8| usize::from(first & LETTER) << 5 | usize::from(second & LETTER);
        match *start {
            [] => self.ascii.fill(u32::MAX),
            [first] => self.ascii[row(first, 0)..=row(first, LETTER)].fill(u32::MAX),
            [first, second] => self.ascii[row(first, second)] = u32::MAX,
            [first, second, third, ..] => self.ascii[row(first, second)] |= 1 << (third & LETTER),
        }
    }

    /// `start` is a word's first bytes, the first lowest, with zeros past its end.
    #[inline(always)]
    fn allows_ascii(&self, start: u32) -> bool {
        let [first, second, third, _] = start.to_le_bytes().map(|byte| usize::from(byte & LETTER));
        self.ascii[first << 5 | second] >> third & 1 == 1
    }

    /// Whether the token of `len` bytes at the start of `rest` may have one of the terms.
    #[inline(always)]
    fn passes(&self, rest: &[u8], len: usize) -> bool {
        const EACH: u128 = u128::MAX / 0xff;
        if let Some(bytes) = rest.first_chunk().filter(|_| len < size_of::<u128>()) {
            let (bytes, inside) = (u128::from_le_bytes(*bytes), (1 << (8 * len)) - 1);
            // The first is a letter of either case, and the others are in lower case.
            if ((bytes | 0x20) ^ (0x60 * EACH)) & (0xe0 * EACH) & inside == 0 {
                return self.allows_ascii((bytes & inside) as u32);
            }
        }
        self.passes_plainly(&rest[..len])
    }

    fn passes_plainly(&self, token: &[u8]) -> bool {
        if token.iter().all(u8::is_ascii_alphanumeric) {
            let has_parts = token.iter().skip(1).any(u8::is_ascii_uppercase)
                && token.iter().any(u8::is_ascii_lowercase);
            let start = std::array::from_fn(|at| token.get(at).copied().unwrap_or(0));
            return has_parts || self.allows_ascii(u32::from_le_bytes(start));
        }
        let is_han = |c| matches!(c, '\u{4e00}'..='\u{9fff}');
        let mut letters = str::from_utf8(token).unwrap_or_default().chars();
        match letters.next() {
            Some(first @ 'А'..='я') if letters.all(|c| matches!(c, 'а'..='я')) => {
                self.cyrillic & cyrillic_bit(first) != 0
            }
            Some(first) if is_han(first) && letters.all(is_han) => {
                (self.han.as_ref()).is_none_or(|han| han.binary_search(&first).is_ok())
            }
            _ => true,
        }
    }
}

fn cyrillic_bit(letter: char) -> u32 {
    1 << (u32::from(letter) % 32)
}

/// The start of `term` that every word in ASCII with that term has too.
fn kept_start<'t>(term: &'t [u8], stemmer: Option<&Language>) -> &'t [u8] {
    let kept = match stemmer {
        None => term.len(),
        // It writes no other letters, and two at most: "skies", "hoping", "dying", "possibility".
        Some(language) if language.is(&ENGLISH) => {
            let last = term.iter().skip(1).rev().take(2);
            term.len() - last.take_while(|letter| b"eily".contains(letter)).count()
        }
        Some(language) => usize::from(KEEP_FIRST_LETTER.contains(&language.code)),
    };
    term.get(..kept).unwrap_or_default()
}

impl Analyzer {
    /// Visits the tokens of `text` that pass `sieve`. `spans` is scratch space.
    pub(crate) fn sift<'a>(
        &self,
        text: &'a str,
        sieve: &Sieve,
        spans: &mut Vec<Span>,
        meter: &Meter,
        mut visit: impl FnMut(RawToken<'a>) -> Result<()>,
    ) -> Result<()> {
        if self.0.kind == Kind::Custom {
            let mut tokens = self.raw_tokens(text);
            return tokens
                .try_for_each(|token| meter.spend(PASSED_WORK).and_then(|()| visit(token)));
        }
        let (mut start, mut positions) = (0, 0_u32);
        while start < text.len() {
            let rest = &text[start..];
            let piece = first_piece(rest, self.0.kind);
            let mut tokenizer = Tokenizer::new(self.0.kind, self.version(), piece);
            while tokenizer.fill(spans) {
                for span in &*spans {
                    positions = positions.wrapping_add(u32::from(!span.is_bigram));
                    let range = span.range();
                    if sieve.passes(&rest.as_bytes()[range.start..], range.len()) {
                        meter.spend(PASSED_WORK + range.len())?;
                        visit(RawToken {
                            range: start + range.start..start + range.end,
                            spelling: Cow::Borrowed(&rest[range]),
                            position: positions.wrapping_sub(1),
                            is_bigram: span.is_bigram,
                        })?;
                    }
                }
            }
            meter.spend(piece.len())?;
            start += piece.len();
        }
        Ok(())
    }
}

/// A start of `text` that has the same tokens alone as it has there.
fn first_piece(text: &str, kind: Kind) -> &str {
    if text.len() <= PIECE_BYTES {
        return text;
    }
    let most = &text[..text.floor_char_boundary(PIECE_BYTES)];
    // A bigram crosses a line break and the spaces after it.
    let is_edge = |&(at, c): &(usize, char)| {
        let last = most.as_bytes()[..at].last();
        match c {
            ' ' => last.is_some_and(|last| !last.is_ascii_whitespace()),
            '\n' | '\t' => last.is_some_and(u8::is_ascii_graphic),
            ',' | '，' | '、' | '。' => last.is_some() && kind != Kind::Whitespace,
            _ => false,
        }
    };
    let edge = most.char_indices().rev().find(is_edge);
    edge.map_or(most, |(at, _)| &most[..at])
}

#[cfg(test)]
mod tests;
