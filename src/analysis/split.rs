//! Cuts text into pieces, each of which becomes one term.
//!
//! [`Splitter::step`] defines the pieces. [`Splitter::ascii_blocks`] finds the same ones faster,
//! where a word and both its neighbours are ASCII.

use std::ops::Range;

use super::Kind;
use super::class::{Class, class};
use crate::codec::ascii::{self, BLOCK};

/// A batch is full at this many pieces. It fits the first-level cache.
const BATCH: usize = 256;

/// A word, a character of an unspaced script, or a pair of such characters.
///
/// Each piece but a pair takes the next position. A pair comes straight after its first character
/// and shares its position, and its second character is the piece after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub start: u32,
    pub end: u32,
    pub pair: bool,
}

impl Piece {
    fn new(start: usize, end: usize, pair: bool) -> Self {
        let (start, end) = (start as u32, end as u32);
        Self { start, end, pair }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Splitter<'a> {
    kind: Kind,
    text: &'a str,
    /// On a character boundary, and never inside a word.
    at: usize,
    /// The text may have a terminal's colour codes, which only single steps can pass over.
    has_escapes: bool,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(kind: Kind, text: &'a str) -> Self {
        let text = &text[..text.floor_char_boundary(u32::MAX as usize)];
        Self {
            kind,
            text,
            at: 0,
            has_escapes: kind == Kind::Standard && text.contains('\x1b'),
        }
    }

    /// Replaces `out` with the next pieces. Returns false if there are none left. A batch never
    /// ends between a character and the pair that starts with it.
    pub fn fill(&mut self, out: &mut Vec<Piece>) -> bool {
        out.clear();
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() && out.len() < BATCH {
            // A lone space between two foreign words is not worth a block.
            if !self.has_escapes && bytes[self.at..].iter().take(2).all(u8::is_ascii) {
                match self.kind {
                    Kind::Whitespace => self.ascii_blocks::<true>(out),
                    Kind::Standard | Kind::Simple => self.ascii_blocks::<false>(out),
                }
            }
            self.step(out);
        }
        !out.is_empty()
    }

    /// Takes words until the batch is full, or the next one fills a block or may not be ASCII.
    fn ascii_blocks<const BY_WHITESPACE: bool>(&mut self, out: &mut Vec<Piece>) {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        while at < bytes.len() && out.len() < BATCH {
            let rest = &bytes[at..];
            let classes = if let Some(block) = rest.first_chunk() {
                ascii::classify(block)
            } else {
                let mut block = [b' '; BLOCK];
                block[..rest.len()].copy_from_slice(rest);
                ascii::classify(&block)
            };
            let inside = match BY_WHITESPACE {
                true => !classes.whitespace,
                false => classes.alphanumeric,
            };
            let before_non_ascii = !classes.non_ascii & classes.non_ascii.wrapping_sub(1);
            let mut starts = inside & !(inside << 1) & before_non_ascii;
            let mut ends = !inside & (inside << 1) & before_non_ascii;
            // An exact count lets `extend` check the capacity once.
            out.extend((0..ends.count_ones()).map(|_| {
                let (start, end) = (starts.trailing_zeros(), ends.trailing_zeros());
                starts &= starts.wrapping_sub(1);
                ends &= ends.wrapping_sub(1);
                Piece::new(at + start as usize, at + end as usize, false)
            }));
            // A start that is left over belongs to a word whose end is not yet known.
            let taken = (starts | classes.non_ascii).trailing_zeros() as usize;
            at += taken;
            if classes.non_ascii != 0 || taken == 0 {
                break;
            }
        }
        self.at = at.min(bytes.len());
    }

    /// Takes one separator, or one piece with the pair that it starts.
    fn step(&mut self, out: &mut Vec<Piece>) {
        let start = self.at;
        let Some(first) = self.text[start..].chars().next() else {
            return;
        };
        self.at += first.len_utf8();
        let starts = self.class(first);
        self.at = match starts {
            Class::Separator if self.has_escapes => return self.pass_colour_code(start),
            Class::Separator | Class::Attached => return,
            Class::Letter => self.skip(self.at, |c| matches!(c, Class::Letter | Class::Attached)),
            Class::Unspaced | Class::Emoji => self.skip(self.at, |c| c == Class::Attached),
        };
        out.push(Piece::new(start, self.at, false));
        if starts == Class::Unspaced
            && let Some(end) = self.end_of_pair()
        {
            out.push(Piece::new(start, end, true));
        }
    }

    /// A log has `ESC[31mERROR`, whose `31m` is no part of the word. `K` clears the line, and
    /// compilers and `grep` put one after each colour.
    fn pass_colour_code(&mut self, start: usize) {
        let is_parameter = |c: char| c.is_ascii_digit() || c == ';' || c == ':';
        let code = self.text[start..].strip_prefix("\x1b[");
        let last = code.map(|code| code.trim_start_matches(is_parameter));
        if let Some(rest) = last.and_then(|last| last.strip_prefix(['m', 'K'])) {
            self.at = self.text.len() - rest.len();
        }
    }

    /// Lines of unspaced text wrap in the middle of words, so a pair crosses one line break.
    fn end_of_pair(&self) -> Option<usize> {
        let mut rest = &self.text[self.at..];
        if let Some(line) = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")) {
            rest = line.trim_start_matches([' ', '\t']);
        }
        let second = rest.chars().next()?;
        let after = self.text.len() - rest.len() + second.len_utf8();
        (class(second) == Class::Unspaced).then(|| self.skip(after, |c| c == Class::Attached))
    }

    fn skip(&self, from: usize, over: impl Fn(Class) -> bool) -> usize {
        let found = self.text[from..].find(|c| !over(self.class(c)));
        found.map_or(self.text.len(), |offset| from + offset)
    }

    #[inline]
    fn class(&self, c: char) -> Class {
        match self.kind {
            Kind::Standard => class(c),
            Kind::Simple => match class(c) {
                Class::Unspaced => Class::Letter,
                Class::Emoji => Class::Separator,
                other => other,
            },
            Kind::Whitespace if c.is_whitespace() => Class::Separator,
            Kind::Whitespace => Class::Letter,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        let odd: Vec<char> =
            "éя中文ｶﾞก\u{e34}😀’\u{301}\u{ad}\u{a0}\u{3000}_'\r\n\t\x0b\x1c\0@[`{/:"
                .chars()
                .collect();
        let (odd_in, space_in) = (1 << random.u32(0..9), 2 << random.u32(0..7));
        let character = |_| match (random.u32(..odd_in), random.u32(..space_in)) {
            (0, _) => odd[random.usize(..odd.len())],
            (_, 0) => ' ',
            _ => random.alphanumeric(),
        };
        (0..odd_in * space_in % 2999).map(character).collect()
    }

    #[test]
    fn blocks_find_the_same_pieces_as_single_steps() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let text = random_text(&mut random);
            let text = &text[..text.floor_char_boundary(random.usize(..=text.len()))];
            for kind in [Kind::Standard, Kind::Simple, Kind::Whitespace] {
                let (mut plain, mut wanted) = (Splitter::new(kind, text), Vec::new());
                while plain.at < text.len() {
                    plain.step(&mut wanted);
                }
                let (mut fast, mut got) = (Splitter::new(kind, text), Vec::new());
                let mut batch = Vec::new();
                while fast.fill(&mut batch) {
                    assert!(batch.len() < BATCH + BLOCK && !batch[0].pair);
                    got.extend_from_slice(&batch);
                }
                assert_eq!(got, wanted, "{kind:?} {text:?}");
                if kind == Kind::Whitespace {
                    let words = got.iter().map(|piece| &text[piece.range()]);
                    assert!(words.eq(text.split_whitespace()));
                }
            }
        }
    }
}
