//! Cuts the query syntax into lexemes.

use std::borrow::Cow;

use crate::analysis::is_gershayim;
use crate::error::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) enum Lexeme<'a> {
    /// Owned only if it had an escape.
    Word(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    /// A name with its colon.
    Field(Cow<'a, str>),
    Plus,
    Minus,
    And,
    Or,
    Not,
    Open,
    Close,
    Star,
    /// With whatever stands where its number should.
    Tilde(&'a str),
    Caret(&'a str),
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The last lexeme was a field, so a sign, a colon or `AND` is part of its value.
    in_value: bool,
}

/// Word processors and input methods put these for `"`.
fn is_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„' | '«' | '»' | '＂')
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn ends_word(c: char) -> bool {
    matches!(c, '(' | ')' | '（' | '）' | '*' | '~' | '^') || is_space(c) || is_quote(c)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            in_value: false,
        }
    }

    /// The offset just past the last lexeme.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The next lexeme, with its offset.
    pub fn next(&mut self) -> Result<(usize, Lexeme<'a>)> {
        let rest = self.text[self.at..].trim_start_matches(is_space);
        let start = self.text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            return Ok((start, Lexeme::End));
        };
        self.at = start + first.len_utf8();
        let rest = &self.text[self.at..];
        let is_sign =
            || !self.in_value && rest.starts_with(|c| !is_space(c) && !matches!(c, ')' | '）'));
        let lexeme = match first {
            '(' | '（' => Lexeme::Open,
            ')' | '）' => Lexeme::Close,
            '*' => Lexeme::Star,
            '+' if is_sign() => Lexeme::Plus,
            '-' if is_sign() => Lexeme::Minus,
            '~' => Lexeme::Tilde(self.number()),
            '^' => Lexeme::Caret(self.number()),
            _ if is_quote(first) => self.quoted(start, first)?,
            _ => self.word(start)?,
        };
        self.in_value = matches!(lexeme, Lexeme::Field(_));
        Ok((start, lexeme))
    }

    fn number(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let number = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        self.at += number.len();
        number
    }

    fn quoted(&mut self, start: usize, open: char) -> Result<Lexeme<'a>> {
        // Guillemets pair up, so that either kind of quote can stand inside the other.
        let is_angled = |c| matches!(c, '«' | '»');
        let closes = |c, _: &str| is_quote(c) && is_angled(c) == is_angled(open);
        let text = self.take_until(closes)?;
        let Some(close) = self.text[self.at..].chars().next() else {
            return Err(Error::syntax(start, "this quotation mark is never closed"));
        };
        self.at += close.len_utf8();
        if self.take_colon() {
            return Ok(Lexeme::Field(text));
        }
        Ok(Lexeme::Quoted(text))
    }

    fn word(&mut self, start: usize) -> Result<Lexeme<'a>> {
        self.at = start;
        // None of 12:30, std::fs and https://example.org names a field.
        let mut may_name = !self.in_value
            && self.text[start..].starts_with(|c: char| !c.is_ascii_digit() && c != ':');
        let word = self.take_until(|c, after| {
            may_name &= c != ':' || !after.starts_with([':', '/']);
            ends_word(c) || (c == ':' && may_name)
        })?;
        if self.take_colon() {
            return Ok(Lexeme::Field(word));
        }
        Ok(match &self.text[start..self.at] {
            _ if self.in_value => Lexeme::Word(word),
            "AND" | "&&" => Lexeme::And,
            "OR" | "||" => Lexeme::Or,
            "NOT" => Lexeme::Not,
            _ => Lexeme::Word(word),
        })
    }

    fn take_colon(&mut self) -> bool {
        let found = !self.in_value && self.text[self.at..].starts_with(':');
        self.at += usize::from(found);
        found
    }

    /// Reads up to the first unescaped character that `stops`, given what follows that character.
    fn take_until(&mut self, mut stops: impl FnMut(char, &str) -> bool) -> Result<Cow<'a, str>> {
        let start = self.at;
        let mut unescaped: Option<String> = None;
        let mut rest = self.text[start..].chars();
        while let Some(mut c) = rest.next() {
            if c == '\\' {
                let message = "nothing follows this backslash; write \\\\ for the character itself";
                c = rest.next().ok_or_else(|| Error::syntax(self.at, message))?;
                unescaped.get_or_insert_with(|| self.text[start..self.at].to_owned());
            } else if !is_gershayim(&self.text[..self.at], c, rest.as_str())
                && stops(c, rest.as_str())
            {
                break;
            }
            if let Some(text) = &mut unescaped {
                text.push(c);
            }
            self.at = self.text.len() - rest.as_str().len();
        }
        Ok(unescaped.map_or(Cow::Borrowed(&self.text[start..self.at]), Cow::Owned))
    }
}
