//! Terms with their places in the text.

use std::ops::Range;

use super::{Analyzer, Piece, Splitter};

/// A term, and where the text has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    term: String,
    piece: Piece,
    position: u32,
}

impl Token {
    /// What the index stores: never empty, and at most 255 bytes.
    pub fn term(&self) -> &str {
        &self.term
    }

    /// The bytes of the original text that gave the term.
    pub fn range(&self) -> Range<usize> {
        self.piece.range()
    }

    /// The number of words before this one. In Chinese and the like each character counts as a
    /// word, and a pair of characters has the position of its first.
    pub fn position(&self) -> u32 {
        self.position
    }

    pub(crate) fn is_pair(&self) -> bool {
        self.piece.pair
    }
}

/// Each piece of a text, with its position.
pub(crate) struct Pieces<'a> {
    splitter: Splitter<'a>,
    batch: Vec<Piece>,
    taken: usize,
    words: u32,
}

impl Iterator for Pieces<'_> {
    type Item = (u32, Piece);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.taken == self.batch.len() {
            self.splitter.fill(&mut self.batch);
            self.taken = 0;
        }
        let piece = *self.batch.get(self.taken)?;
        self.taken += 1;
        self.words += u32::from(!piece.pair);
        Some((self.words - 1, piece))
    }
}

impl Analyzer {
    /// The tokens of `text` as an index stores them, stop words included.
    ///
    /// The work is done as the iterator advances, in time linear in the text. Text past 4 GiB,
    /// far more than a document may hold, is not read.
    pub fn tokens(&self, text: &str) -> impl Iterator<Item = Token> {
        self.pieces(text).map(move |(position, piece)| {
            let mut term = String::new();
            self.term(&text[piece.range()], &mut term);
            Token {
                term,
                piece,
                position,
            }
        })
    }

    pub(crate) fn pieces<'a>(&self, text: &'a str) -> Pieces<'a> {
        Pieces {
            splitter: self.split(text),
            batch: Vec::new(),
            taken: 0,
            words: 0,
        }
    }
}
