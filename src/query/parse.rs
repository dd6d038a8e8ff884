//! The query syntax, by recursive descent.
//!
//! ```text
//! list    = or*
//! or      = and ("OR" and)*
//! and     = signed ("AND" signed)*
//! signed  = ("+" | "-" | "NOT")* [field ":"] operand ["^" number]
//! operand = word ["~" [edits]] | words and "*" with no space | quoted ["~" slop] | "(" list ")" | "*"
//! ```

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use super::Query;
use super::expand::MAX_EDITS;
use super::lexer::{Lexeme, Lexer};
use super::planner::{MAX_BOOST, too_deep};
use super::tree::{Form, Join, Kind, Role};
use crate::error::{Error, Result};
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Query> {
    limits::check(text.len(), limits::QUERY_BYTES, "bytes in a query")?;
    let mut parser = Parser {
        text,
        lexer: Lexer::new(text),
        next: Lexeme::End,
        at: 0,
        end: 0,
        depth: 0,
    };
    parser.advance()?;
    let query = parser.list()?;
    match parser.next {
        Lexeme::Close => Err(Error::syntax(
            parser.at,
            "this parenthesis was never opened",
        )),
        _ if query.is_too_deep() => Err(too_deep()),
        _ => Ok(query),
    }
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    next: Lexeme<'a>,
    /// Where `next` starts.
    at: usize,
    /// Where the lexeme before `next` ends.
    end: usize,
    /// Open parentheses.
    depth: usize,
}

enum Clause {
    /// A word that no operator has touched so far.
    Bare(Range<usize>),
    Other(Role, Query),
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Lexeme<'a>> {
        self.end = self.lexer.offset();
        let (at, next) = self.lexer.next()?;
        self.at = at;
        Ok(mem::replace(&mut self.next, next))
    }

    fn touches_previous(&self) -> bool {
        self.at == self.end
    }

    /// Neighbouring bare words stay one text, in which a synonym may be several words.
    fn list(&mut self) -> Result<Query> {
        let mut clauses = Vec::new();
        let mut bare: Option<Range<usize>> = None;
        while !matches!(self.next, Lexeme::End | Lexeme::Close) {
            match self.joined(Join::Or)? {
                Clause::Bare(word) => bare.get_or_insert(word.clone()).end = word.end,
                Clause::Other(role, query) => {
                    clauses.extend(bare.take().map(|words| self.words(words, Form::Bare)));
                    clauses.push((role, query));
                }
            }
        }
        clauses.extend(bare.map(|words| self.words(words, Form::Bare)));
        if clauses.len() == 1
            && let Some((_, only)) = clauses.pop_if(|(role, _)| *role != Role::MustNot)
        {
            return Ok(only);
        }
        Ok(Query::new(Kind::Group(Join::List, clauses)))
    }

    fn words(&self, range: Range<usize>, form: Form) -> (Role, Query) {
        let last = range.end == self.text.len();
        (Role::Should, Query::words(&self.text[range], form, last))
    }

    fn operand_of(&self, clause: Clause) -> (Role, Query) {
        match clause {
            Clause::Bare(word) => self.words(word, Form::Operand),
            Clause::Other(role, query) => (role, query),
        }
    }

    /// An `or` or an `and`.
    fn joined(&mut self, join: Join) -> Result<Clause> {
        let (operator, part): (_, fn(&mut Self) -> Result<Clause>) = match join {
            Join::Or => (Lexeme::Or, |parser| parser.joined(Join::And)),
            _ => (Lexeme::And, Self::signed),
        };
        let first = part(self)?;
        if self.next != operator {
            return Ok(first);
        }
        let mut clauses = vec![self.operand_of(first)];
        while self.next == operator {
            self.pass_operator()?;
            let clause = part(self)?;
            clauses.push(self.operand_of(clause));
        }
        let group = Query::new(Kind::Group(join, clauses));
        Ok(Clause::Other(Role::Should, group))
    }

    /// Takes an operator, which must have something to work on.
    fn pass_operator(&mut self) -> Result<Lexeme<'a>> {
        let start = self.at;
        let operator = self.advance()?;
        if let Lexeme::End | Lexeme::Close | Lexeme::And | Lexeme::Or = self.next {
            let written = &self.text[start..self.end];
            let message = format!("a word, a phrase or a group must follow {written:?}");
            return Err(Error::syntax(start, message));
        }
        Ok(operator)
    }

    fn signed(&mut self) -> Result<Clause> {
        let start = self.at;
        let mut role = Role::Should;
        while let Lexeme::Plus | Lexeme::Minus | Lexeme::Not = self.next {
            if role != Role::Should && self.touches_previous() {
                let message = "two signs in a row; put the word in quotes to search for it";
                return Err(Error::syntax(self.at, message));
            }
            let negates = self.pass_operator()? != Lexeme::Plus;
            let excludes = negates != (role == Role::MustNot);
            role = if excludes { Role::MustNot } else { Role::Must };
        }
        let field_at = self.at;
        let mut field = None;
        if matches!(self.next, Lexeme::Field(_))
            && let Lexeme::Field(name) = self.pass_operator()?
        {
            field = Some(name.into_owned());
        }
        let at = self.at;
        let mut query = match self.advance()? {
            Lexeme::Word(Cow::Borrowed(_)) if at == start && !self.has_suffix() => {
                return Ok(Clause::Bare(at..self.end));
            }
            first => self.operand(at, first)?,
        };
        if let Some(name) = field {
            query = query.in_field(name, Some(field_at));
        }
        if let Lexeme::Caret(number) = self.next
            && self.touches_previous()
        {
            let factor = number
                .parse()
                .ok()
                .filter(|n| (0.0..=MAX_BOOST).contains(n));
            let message = "^ takes a number from 0 to 1e9, as in word^2.5";
            query = query.boost(factor.ok_or_else(|| Error::syntax(self.at, message))?);
            self.advance()?;
        }
        if self.has_suffix() {
            return Err(misplaced(self.at, &self.next));
        }
        Ok(Clause::Other(role, query))
    }

    fn has_suffix(&self) -> bool {
        matches!(
            self.next,
            Lexeme::Star | Lexeme::Tilde(_) | Lexeme::Caret(_)
        ) && self.touches_previous()
    }

    /// `first`, at the offset `at`, has been taken.
    fn operand(&mut self, at: usize, first: Lexeme<'a>) -> Result<Query> {
        let suffix = self.has_suffix().then_some(&self.next);
        let last = self.end == self.text.len();
        let written = &self.text[at..self.end];
        let phrase = |slop| {
            let mut stars = written.match_indices('*');
            if stars.any(|(at, _)| !written[..at].ends_with('\\')) {
                Form::WildPhrase { slop }
            } else {
                Form::Phrase { slop }
            }
        };
        let (text, form) = match (first, suffix) {
            (Lexeme::Word(word), Some(Lexeme::Star)) => return self.wildcard(word.into_owned()),
            (Lexeme::Star, _)
                if self.touches_previous() && matches!(self.next, Lexeme::Word(_)) =>
            {
                return self.wildcard("*".to_owned());
            }
            (Lexeme::Word(word), Some(Lexeme::Tilde(""))) => (word, Form::Fuzzy { edits: None }),
            (Lexeme::Word(word), Some(Lexeme::Tilde(number))) => {
                let edits = number.parse().ok().filter(|&edits| edits <= MAX_EDITS);
                let message = "~ after a word takes 0, 1 or 2 edits, as in word~1";
                let edits = Some(edits.ok_or_else(|| Error::syntax(self.at, message))?);
                (word, Form::Fuzzy { edits })
            }
            (Lexeme::Word(word), _) => return Ok(Query::words(word, Form::Operand, last)),
            (Lexeme::Quoted(text), Some(Lexeme::Tilde(number))) => {
                let message = "~ after a phrase takes a whole number, as in \"two words\"~3";
                let slop = (number.parse()).map_err(|_| Error::syntax(self.at, message))?;
                (text, phrase(slop))
            }
            (Lexeme::Quoted(text), _) => {
                return Ok(Query::words(text, phrase(0), false));
            }
            (Lexeme::Open, _) => return self.group(at),
            (Lexeme::Star, _) if !self.word_touches() && !self.text[..at].ends_with(':') => {
                return Ok(Query::everything());
            }
            (other, _) => return Err(misplaced(at, &other)),
        };
        self.advance()?;
        Ok(Query::words(text, form, false))
    }

    /// Takes the stars and the words that follow `pattern` with no space.
    fn wildcard(&mut self, mut pattern: String) -> Result<Query> {
        let start = pattern.len();
        while self.touches_previous() {
            match &self.next {
                Lexeme::Star => pattern.push('*'),
                Lexeme::Word(word) => pattern.push_str(word),
                Lexeme::Field(_) => {
                    let star = self.text[..self.end].rfind('*').unwrap_or(self.at);
                    return Err(misplaced(star, &Lexeme::Star));
                }
                _ => break,
            }
            self.advance()?;
        }
        Ok(match pattern.split_at(start) {
            (word, "*") => Query::prefix(word),
            _ => Query::wildcard(pattern),
        })
    }

    fn word_touches(&self) -> bool {
        self.touches_previous() && matches!(self.next, Lexeme::Word(_) | Lexeme::Field(_))
    }

    fn group(&mut self, open: usize) -> Result<Query> {
        if self.depth == limits::QUERY_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let query = self.list()?;
        self.depth -= 1;
        match self.advance()? {
            Lexeme::Close => Ok(query),
            _ => Err(Error::syntax(open, "this parenthesis is never closed")),
        }
    }
}

fn misplaced(at: usize, lexeme: &Lexeme) -> Error {
    let message = match lexeme {
        Lexeme::Star => "* can only be part of a word; write \\* for the character itself",
        Lexeme::Tilde(_) => "~ can only end a word or phrase; write \\~ for the character itself",
        Lexeme::Caret(_) => "^ can only end a clause, once; write \\^ for the character itself",
        Lexeme::And | Lexeme::Or => "a word, a phrase or a group must come before this operator",
        _ => "a word, a phrase or a group must stand here",
    };
    Error::syntax(at, message)
}
