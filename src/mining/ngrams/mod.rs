//! Counts the n-grams of texts that are in no index, by the rules of scikit-learn's vectorizers.

mod split;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::HashSet;
use std::fmt;
use std::ops::{Range, RangeBounds, RangeInclusive};

use foldhash::fast::RandomState;

use self::split::TokenClass;
use self::vocabulary::Vocabulary;
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Copy, Debug)]
enum Unit {
    Word,
    Character,
    CharacterInWord,
}

/// Builds a matrix of counts, with a row for each text and a column for each n-gram. It needs no
/// index, and splits text as scikit-learn's `CountVectorizer` does once the text is lower-cased.
///
/// Text is UTF-8, in which a lone surrogate counts as a character, as it does in Python. The counter
/// holds 8 bytes for each different n-gram of each text, and about 60 for each different n-gram.
///
/// ```
/// let mut counter = lexmap::NgramCounter::words(1..=2)?;
/// counter.add("red fox, red hen")?;
/// counter.add("a red fox")?;
/// let counts = counter.finish(2..);
/// assert!(counts.terms().eq(["fox", "red", "red fox"].map(str::as_bytes)));
/// assert_eq!(counts.row_starts(), [0, 3, 6]);
/// # Ok::<(), lexmap::Error>(())
/// ```
pub struct NgramCounter {
    unit: Unit,
    sizes: RangeInclusive<usize>,
    token_class: TokenClass,
    min_token_chars: usize,
    stop_words: HashSet<Vec<u8>, RandomState>,
    vocabulary: Vocabulary,
    /// Its columns are the terms' numbers until [`finish`](Self::finish).
    matrix: NgramCounts,
    scratch: Scratch,
}

/// Buffers that each text reuses.
#[derive(Default)]
struct Scratch {
    /// The text as its n-grams are spelt, where that differs from the text as given.
    spelling: Vec<u8>,
    /// The tokens or characters that n-grams are made of.
    units: Vec<Range<usize>>,
    /// The term of each n-gram of the text.
    terms: Vec<u32>,
}

/// What an [`NgramCounter`] counted, in compressed sparse rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NgramCounts {
    term_bytes: Vec<u8>,
    term_starts: Vec<usize>,
    row_starts: Vec<u64>,
    columns: Vec<u32>,
    counts: Vec<u32>,
}

impl NgramCounter {
    /// Counts runs of tokens, of each size in `sizes`, joined by spaces. By default a token is two
    /// or more letters, digits or underscores.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `sizes` is empty or starts at 0.
    pub fn words(sizes: RangeInclusive<usize>) -> Result<Self> {
        Self::new(Unit::Word, sizes)
    }

    /// Counts runs of characters. Two or more white-space characters in a row count as one space.
    ///
    /// # Errors
    /// As [`words`](Self::words).
    pub fn characters(sizes: RangeInclusive<usize>) -> Result<Self> {
        Self::new(Unit::Character, sizes)
    }

    /// Counts runs of characters within each stretch of text between white space, to which it adds
    /// a space at each end. A stretch that is too short for any run counts once, whole.
    ///
    /// # Errors
    /// As [`words`](Self::words).
    pub fn characters_in_words(sizes: RangeInclusive<usize>) -> Result<Self> {
        Self::new(Unit::CharacterInWord, sizes)
    }

    fn new(unit: Unit, sizes: RangeInclusive<usize>) -> Result<Self> {
        if sizes.is_empty() || *sizes.start() == 0 {
            let message = format!("n-grams need a range of sizes from 1 up, not {sizes:?}");
            return Err(Error::invalid(message));
        }
        Ok(Self {
            unit,
            sizes,
            token_class: TokenClass::alphanumeric(),
            min_token_chars: 2,
            stop_words: HashSet::default(),
            vocabulary: Vocabulary::default(),
            matrix: NgramCounts {
                term_bytes: Vec::new(),
                term_starts: vec![0],
                row_starts: vec![0],
                columns: Vec::new(),
                counts: Vec::new(),
            },
            scratch: Scratch::default(),
        })
    }

    /// For [`words`](Self::words): a token is a whole run of at least `min_chars` characters whose
    /// code points are in `class`.
    #[must_use]
    pub fn tokens(mut self, class: impl IntoIterator<Item = Range<u32>>, min_chars: usize) -> Self {
        self.token_class = TokenClass::of(class);
        self.min_token_chars = min_chars;
        self
    }

    /// For [`words`](Self::words): drops these tokens before it makes n-grams.
    #[must_use]
    pub fn stop_words(mut self, words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.stop_words = words.into_iter().map(|word| word.as_ref().into()).collect();
        self
    }

    /// Adds a row for `text`, in time linear in the bytes of its n-grams.
    ///
    /// # Errors
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) past 2³¹ different n-grams, or as many in
    /// one text. The text then gets no row.
    pub fn add(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.scratch.terms.clear();
        match self.unit {
            Unit::Word => self.read_words(text.as_ref())?,
            Unit::Character => self.read_characters(text.as_ref())?,
            Unit::CharacterInWord => self.read_characters_in_words(text.as_ref())?,
        }
        let terms = &mut self.scratch.terms;
        limits::check(terms.len(), i32::MAX as usize, "n-grams in a text")?;
        terms.sort_unstable();
        let matrix = &mut self.matrix;
        for repeats in terms.chunk_by(|a, b| a == b) {
            matrix.columns.push(repeats[0]);
            matrix.counts.push(repeats.len() as u32);
        }
        matrix.row_starts.push(matrix.columns.len() as u64);
        Ok(())
    }

    /// The number of texts added.
    pub fn rows(&self) -> usize {
        self.matrix.row_starts.len() - 1
    }

    /// Whether any text has had an n-gram.
    pub fn has_ngrams(&self) -> bool {
        !self.matrix.columns.is_empty()
    }

    /// The matrix, with the n-grams for which the number of texts that have them is within `df`.
    pub fn finish(self, df: impl RangeBounds<u64>) -> NgramCounts {
        let mut matrix = self.matrix;
        let mut dfs = vec![0_u64; self.vocabulary.len()];
        for &term in &matrix.columns {
            dfs[term as usize] += 1;
        }
        let mut column_of = vec![None; dfs.len()];
        let is_kept = |term: u32| dfs[term as usize] > 0 && df.contains(&dfs[term as usize]);
        let mut column = 0;
        self.vocabulary.for_each_sorted(is_kept, |bytes, term| {
            matrix.term_bytes.extend_from_slice(bytes);
            matrix.term_starts.push(matrix.term_bytes.len());
            column_of[term as usize] = Some(column);
            column += 1;
        });
        matrix.renumber(&column_of);
        matrix
    }

    fn read_words(&mut self, text: &[u8]) -> Result<()> {
        let scratch = &mut self.scratch;
        scratch.units.clear();
        self.token_class.for_each_run(text, |run| {
            let token = &text[run.clone()];
            let is_stop_word = !self.stop_words.is_empty() && self.stop_words.contains(token);
            if split::has_chars(token, self.min_token_chars) && !is_stop_word {
                scratch.units.push(run);
            }
        });
        if *self.sizes.end() == 1 {
            return self.vocabulary.add_ngrams(
                text,
                &scratch.units,
                &self.sizes,
                &mut scratch.terms,
            );
        }
        scratch.spelling.clear();
        for token in &mut scratch.units {
            let start = scratch.spelling.len();
            scratch.spelling.extend_from_slice(&text[token.clone()]);
            *token = start..scratch.spelling.len();
            scratch.spelling.push(b' ');
        }
        scratch.add_ngrams(&mut self.vocabulary, &self.sizes)
    }

    fn read_characters(&mut self, text: &[u8]) -> Result<()> {
        let scratch = &mut self.scratch;
        scratch.clear_spelling();
        let mut follows_space = false;
        for (code, bytes) in split::characters(text) {
            let is_space = split::is_space(code);
            if is_space && follows_space {
                scratch.pop_character();
                scratch.push_character(b" ");
            } else {
                scratch.push_character(&text[bytes]);
            }
            follows_space = is_space;
        }
        scratch.add_ngrams(&mut self.vocabulary, &self.sizes)
    }

    fn read_characters_in_words(&mut self, text: &[u8]) -> Result<()> {
        let scratch = &mut self.scratch;
        let mut characters = split::characters(text).peekable();
        while characters.peek().is_some() {
            scratch.clear_spelling();
            scratch.push_character(b" ");
            let word = characters
                .by_ref()
                .take_while(|(code, _)| !split::is_space(*code));
            word.for_each(|(_, bytes)| scratch.push_character(&text[bytes]));
            if scratch.units.len() > 1 {
                scratch.push_character(b" ");
                let shortest = scratch.units.len().min(*self.sizes.start());
                scratch.add_ngrams(&mut self.vocabulary, &(shortest..=*self.sizes.end()))?;
            }
        }
        Ok(())
    }
}

impl Scratch {
    fn clear_spelling(&mut self) {
        self.spelling.clear();
        self.units.clear();
    }

    #[inline]
    fn push_character(&mut self, bytes: &[u8]) {
        let start = self.spelling.len();
        // A character is a byte or a few, too short for a call to `memcpy`.
        bytes.iter().for_each(|&byte| self.spelling.push(byte));
        self.units.push(start..self.spelling.len());
    }

    fn pop_character(&mut self) {
        if let Some(last) = self.units.pop() {
            self.spelling.truncate(last.start);
        }
    }

    fn add_ngrams(
        &mut self,
        vocabulary: &mut Vocabulary,
        sizes: &RangeInclusive<usize>,
    ) -> Result<()> {
        self.spelling.extend(vocabulary::PADDING);
        vocabulary.add_ngrams(&self.spelling, &self.units, sizes, &mut self.terms)
    }
}

impl NgramCounts {
    /// The n-gram of each column, in the order of their bytes.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let term = |span: &[usize]| &self.term_bytes[span[0]..span[1]];
        self.term_starts.windows(2).map(term)
    }

    /// Where each row's entries start, and then the number of entries.
    pub fn row_starts(&self) -> &[u64] {
        &self.row_starts
    }

    /// Each entry's column. Within a row they go in the order in which the texts first had their
    /// n-grams, as in scikit-learn, so that sums over a row round as they do there.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// How often each entry's text has its n-gram.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// Drops the entries that get no new column.
    fn renumber(&mut self, column_of: &[Option<u32>]) {
        let mut start = 0;
        let mut kept = 0;
        for end in &mut self.row_starts {
            for entry in start..*end as usize {
                if let Some(column) = column_of[self.columns[entry] as usize] {
                    self.columns[kept] = column;
                    self.counts[kept] = self.counts[entry];
                    kept += 1;
                }
            }
            start = std::mem::replace(end, kept as u64) as usize;
        }
        self.columns.truncate(kept);
        self.counts.truncate(kept);
    }
}

impl fmt::Debug for NgramCounter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NgramCounter")
            .field("unit", &self.unit)
            .field("sizes", &self.sizes)
            .field("rows", &self.rows())
            .finish_non_exhaustive()
    }
}
