//! Cuts text into tokens.
//!
//! [`Tokenizer::step`] defines the tokens. [`Tokenizer::ascii_blocks`] finds the same ones faster,
//! where a word and both its neighbours are ASCII.

use std::ops::Range;

use super::Kind;
use super::class::{Class, class, is_apostrophe, is_gershayim, is_letter, is_regional_indicator};
use crate::codec::ascii::{self, BLOCK};

/// A batch is full at this many tokens. It fits the first-level cache.
pub(super) const BATCH: usize = 256;

/// The bytes of one token: a word, a CJK character, or a bigram of such characters.
///
/// Each token but a bigram takes the next position. A bigram comes straight after its first character
/// and shares its position, and its second character is the token after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    pub is_bigram: bool,
}

impl Span {
    pub(super) fn new(start: usize, end: usize, is_bigram: bool) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            is_bigram,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct Tokenizer<'a> {
    kind: Kind,
    text: &'a str,
    /// On a character boundary, and never inside a word.
    at: usize,
    /// The text may have a terminal's colour codes, which only single steps can pass over.
    has_escapes: bool,
    /// Some punctuation belongs to a word, as version 2 has it: `O'Hara`, `C++`, `.NET`.
    keeps_symbols: bool,
}

impl<'a> Tokenizer<'a> {
    pub(super) fn new(kind: Kind, version: u32, text: &'a str) -> Self {
        let text = &text[..text.floor_char_boundary(u32::MAX as usize)];
        Self {
            kind,
            text,
            at: 0,
            has_escapes: kind == Kind::Standard && ascii::contains(text, 0x1b),
            keeps_symbols: version >= 2,
        }
    }

    /// Replaces `out` with the next tokens. Returns false if there are none left. A batch never
    /// ends between a character and the bigram that starts with it.
    pub fn fill(&mut self, out: &mut Vec<Span>) -> bool {
        out.clear();
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() && out.len() < BATCH {
            // A lone space between two foreign words is not worth a block.
            if !self.has_escapes && bytes[self.at..].iter().take(2).all(u8::is_ascii) {
                match self.kind {
                    Kind::Whitespace => self.ascii_blocks::<true>(out),
                    _ => self.ascii_blocks::<false>(out),
                }
            }
            self.step(out);
        }
        !out.is_empty()
    }

    /// Takes words until the batch is full, or the next one fills a block, may not be ASCII or
    /// may have a symbol.
    fn ascii_blocks<const BY_WHITESPACE: bool>(&mut self, out: &mut Vec<Span>) {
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
            let inside = if BY_WHITESPACE {
                !classes.whitespace
            } else {
                classes.alphanumeric
            };
            let mut unusual = classes.non_ascii;
            if self.keeps_symbols {
                unusual |= first_symbol(rest, classes.symbols, inside);
            }
            let before_unusual = !unusual & unusual.wrapping_sub(1);
            let mut starts = inside & !(inside << 1) & before_unusual;
            let mut ends = !inside & (inside << 1) & before_unusual;
            // An exact count lets `extend` check the capacity once.
            out.extend((0..ends.count_ones()).map(|_| {
                let (start, end) = (starts.trailing_zeros(), ends.trailing_zeros());
                starts &= starts.wrapping_sub(1);
                ends &= ends.wrapping_sub(1);
                Span::new(at + start as usize, at + end as usize, false)
            }));
            // A start that is left over belongs to a word whose end is not yet known.
            let taken = (starts | unusual).trailing_zeros() as usize;
            at += taken;
            if unusual != 0 || taken == 0 {
                break;
            }
        }
        self.at = at.min(bytes.len());
    }

    /// Takes one separator, or one token with the bigram that it starts.
    fn step(&mut self, out: &mut Vec<Span>) {
        let start = self.at;
        let Some(first) = self.text[start..].chars().next() else {
            return;
        };
        self.at += first.len_utf8();
        let mut starts = self.class(first);
        if starts == Class::Separator && self.keeps_symbols {
            if first == '.' && self.is_dot_net(start) {
                starts = Class::Letter;
            } else if is_regional_indicator(first) {
                let second = self.text[self.at..].starts_with(is_regional_indicator);
                self.at += usize::from(second) * first.len_utf8();
                starts = Class::Emoji;
            }
        }
        self.at = match starts {
            Class::Separator if self.has_escapes => return self.pass_colour_code(start),
            Class::Separator | Class::Attached => return,
            Class::Letter => self.end_of_word(start),
            Class::Cjk | Class::Emoji => self.skip(self.at, |c| c == Class::Attached),
        };
        out.push(Span::new(start, self.at, false));
        if starts == Class::Cjk
            && let Some(end) = self.end_of_bigram()
        {
            out.push(Span::new(start, end, true));
        }
    }

    fn end_of_word(&self, start: usize) -> usize {
        let is_inside = |class| matches!(class, Class::Letter | Class::Attached);
        let mut end = self.skip(self.at, is_inside);
        if !self.keeps_symbols {
            return end;
        }
        while let Some(mark) = self.text[end..].chars().next() {
            let (before, after) = (&self.text[..end], &self.text[end + mark.len_utf8()..]);
            let joins = is_apostrophe(mark) && after.starts_with(is_letter);
            if !joins && !is_gershayim(before, mark, after) {
                break;
            }
            end = self.skip(end + mark.len_utf8(), is_inside);
        }
        end + symbol_of_name(&self.text[start..end], &self.text[end..])
    }

    /// Whether the full stop at `at` starts `.NET`, and not the end of a host's name.
    fn is_dot_net(&self, at: usize) -> bool {
        let Some(net) = self
            .text
            .get(at + 1..at + 4)
            .filter(|net| net.eq_ignore_ascii_case("net"))
        else {
            return false;
        };
        let before = &self.text[..at];
        let word_before = &before[before.trim_end_matches(|c| class(c) == Class::Letter).len()..];
        let is_platform = net == "NET"
            || word_before.is_empty() && !before.ends_with('.')
            || ["asp", "vb", "ado"]
                .iter()
                .any(|name| word_before.eq_ignore_ascii_case(name));
        is_platform && !self.text[at + 4..].starts_with(|c| class(c) == Class::Letter)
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

    /// Lines of CJK text wrap in the middle of words, so a bigram crosses one line break.
    fn end_of_bigram(&self) -> Option<usize> {
        let mut rest = &self.text[self.at..];
        if let Some(line) = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")) {
            rest = line.trim_start_matches([' ', '\t']);
        }
        let second = rest.chars().next()?;
        let after = self.text.len() - rest.len() + second.len_utf8();
        (class(second) == Class::Cjk).then(|| self.skip(after, |c| c == Class::Attached))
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
                Class::Cjk => Class::Letter,
                Class::Emoji => Class::Separator,
                other => other,
            },
            Kind::Whitespace | Kind::Custom if c.is_whitespace() => Class::Separator,
            Kind::Whitespace | Kind::Custom => Class::Letter,
        }
    }
}

/// The bit of the first symbol in a block that may be part of a word, or 0 if there is none.
#[inline]
fn first_symbol(bytes: &[u8], symbols: u64, inside: u64) -> u64 {
    // What follows the block's last byte is not in the masks.
    let before_word = inside >> 1 | 1 << (BLOCK - 1);
    let mut candidates = symbols & (inside << 1 | before_word);
    while candidates != 0 {
        let at = candidates.trailing_zeros() as usize;
        let is_plain_stop = match bytes[at..] {
            [b'.', next, ..] => !next.eq_ignore_ascii_case(&b'n'),
            _ => false,
        };
        if !is_plain_stop {
            return 1 << at;
        }
        candidates &= candidates - 1;
    }
    0
}

/// The bytes that `after` adds to a single letter to make a name such as `C++` or `F#`.
fn symbol_of_name(word: &str, after: &str) -> usize {
    let is_latin = |c: char| c.is_ascii_alphabetic() || matches!(c, 'Ａ'..='Ｚ' | 'ａ'..='ｚ');
    if word.strip_prefix(is_latin) != Some("") {
        return 0;
    }
    let mut symbols = ["++", "＋＋", "#", "＃", "♯"].into_iter();
    let symbol = symbols.find(|symbol| {
        let rest = after.strip_prefix(symbol);
        rest.is_some_and(|rest| !rest.starts_with(is_letter))
    });
    symbol.map_or(0, str::len)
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
        let text: String = (0..odd_in * space_in % 2999).map(character).collect();
        let names = [
            ".NET", " .net ", " C++", " c#", "n't", ".", ".n", "'", "+", "#",
        ];
        (text.split('Q')).fold(String::new(), |all, part| {
            all + names[random.usize(..names.len())] + part
        })
    }

    #[test]
    fn blocks_find_the_same_tokens_as_single_steps() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let text = random_text(&mut random);
            let text = &text[..text.floor_char_boundary(random.usize(..=text.len()))];
            for (kind, version) in [
                (Kind::Standard, 1),
                (Kind::Standard, 2),
                (Kind::Simple, 1),
                (Kind::Whitespace, 1),
            ] {
                let (mut plain, mut wanted) = (Tokenizer::new(kind, version, text), Vec::new());
                while plain.at < text.len() {
                    plain.step(&mut wanted);
                }
                let (mut fast, mut got) = (Tokenizer::new(kind, version, text), Vec::new());
                let mut batch = Vec::new();
                while fast.fill(&mut batch) {
                    assert!(batch.len() < BATCH + BLOCK && !batch[0].is_bigram);
                    got.extend_from_slice(&batch);
                }
                assert_eq!(got, wanted, "{kind:?} {text:?}");
                if kind == Kind::Whitespace {
                    let words = got.iter().map(|span| &text[span.range()]);
                    assert!(words.eq(text.split_whitespace()));
                }
            }
        }
    }
}
