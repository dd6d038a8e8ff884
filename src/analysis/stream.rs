//! The token stream: every use of a text's tokens starts here.
//!
//! A token has a *spelling*, which alone decides its terms, and a range of the text. The two agree
//! for the built-in tokenizers. An application's own may spell a token in any way.

use std::borrow::Cow;
use std::ops::Range;
use std::vec;

use super::Analyzer;
use super::tokenizer::{BATCH, Span, Tokenizer};

/// A text's tokens, in batches.
pub(crate) struct TokenStream<'a> {
    text: &'a str,
    source: Source<'a>,
}

enum Source<'a> {
    BuiltIn(Tokenizer<'a>),
    Custom {
        tokens: vec::IntoIter<(String, Range<usize>)>,
        /// Of the last batch, end to end.
        spellings: String,
    },
}

impl TokenStream<'_> {
    /// Replaces `spans` with the next tokens, and gives the string in which they are spelt. `None`
    /// if there are no more.
    #[inline]
    pub fn fill(&mut self, spans: &mut Vec<Span>) -> Option<&str> {
        match &mut self.source {
            Source::BuiltIn(tokenizer) => tokenizer.fill(spans).then_some(self.text),
            Source::Custom { tokens, spellings } => {
                spans.clear();
                spellings.clear();
                for (spelling, _) in tokens.take(BATCH) {
                    let start = spellings.len();
                    spellings.push_str(&spelling);
                    spans.push(Span::new(start, spellings.len(), false));
                }
                (!spans.is_empty()).then_some(spellings)
            }
        }
    }
}

/// A token whose terms have not been worked out.
pub(crate) struct RawToken<'a> {
    pub spelling: Cow<'a, str>,
    /// The bytes of the text that gave it.
    pub range: Range<usize>,
    pub position: u32,
    pub is_bigram: bool,
}

impl RawToken<'_> {
    /// The bytes of the text that gave a `part` of its spelling.
    pub fn range_of(&self, part: &Range<usize>) -> Range<usize> {
        match self.spelling {
            Cow::Borrowed(_) => self.range.start + part.start..self.range.start + part.end,
            Cow::Owned(_) => self.range.clone(),
        }
    }
}

/// A text's tokens, one at a time.
pub(crate) struct RawTokens<'a> {
    stream: TokenStream<'a>,
    batch: Vec<Span>,
    taken: usize,
    positions: u32,
}

impl<'a> Iterator for RawTokens<'a> {
    type Item = RawToken<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (spelling, range, is_bigram) = match &mut self.stream.source {
            Source::BuiltIn(tokenizer) => {
                if self.taken == self.batch.len() {
                    tokenizer.fill(&mut self.batch);
                    self.taken = 0;
                }
                let span = *self.batch.get(self.taken)?;
                self.taken += 1;
                let spelling = Cow::Borrowed(&self.stream.text[span.range()]);
                (spelling, span.range(), span.is_bigram)
            }
            Source::Custom { tokens, .. } => {
                let (spelling, range) = tokens.next()?;
                (Cow::Owned(spelling), range, false)
            }
        };
        self.positions += u32::from(!is_bigram);
        Some(RawToken {
            spelling,
            range,
            position: self.positions - 1,
            is_bigram,
        })
    }
}

/// A term, and where the text has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    term: String,
    range: Range<usize>,
    position: u32,
}

impl Token {
    /// What the index stores: never empty, and at most 255 bytes.
    pub fn term(&self) -> &str {
        &self.term
    }

    /// The bytes of the original text that gave the term.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The number of words before this one. In Chinese and the like each character counts as a
    /// word, and a pair of characters has the position of its first. The parts of a name such as
    /// `HttpServer` have the position of the whole.
    pub fn position(&self) -> u32 {
        self.position
    }
}

impl Analyzer {
    /// The tokens of `text` as an index stores them, stop words included.
    ///
    /// The work is done as the iterator advances, in time linear in the text. Text past 4 GiB,
    /// far more than a document may hold, is not read.
    pub fn tokens(&self, text: &str) -> impl Iterator<Item = Token> {
        self.raw_tokens(text).flat_map(move |raw| {
            let own = Token {
                term: self.term_of(&raw.spelling),
                range: raw.range.clone(),
                position: raw.position,
            };
            let extra = self.extra_terms(&raw.spelling, &own.term).into_iter();
            [own].into_iter().chain(extra.map(move |extra| Token {
                range: raw.range_of(&extra.range),
                term: extra.term,
                position: raw.position,
            }))
        })
    }

    pub(crate) fn raw_tokens<'a>(&self, text: &'a str) -> RawTokens<'a> {
        RawTokens {
            stream: self.stream(text),
            batch: Vec::new(),
            taken: 0,
            positions: 0,
        }
    }

    pub(crate) fn stream<'a>(&self, text: &'a str) -> TokenStream<'a> {
        let source = match &self.0.custom {
            Some(custom) => Source::Custom {
                tokens: custom.tokens(text).into_iter(),
                spellings: String::new(),
            },
            None => Source::BuiltIn(Tokenizer::new(self.0.kind, self.version(), text)),
        };
        TokenStream { text, source }
    }
}
