//! Text to terms.
//!
//! A text is cut into pieces, and each piece's bytes alone decide its term. Indexes store those
//! terms, so any change to either step needs a new [`VERSION`], with the old one kept beside it.

mod class;
mod forms;
mod language;
mod normalize;
mod split;
mod stop;
mod token;

use std::fmt;
use std::sync::Arc;

pub(crate) use class::is_unspaced;
pub(crate) use normalize::HEAD_BYTES;
pub(crate) use split::{Piece, Splitter};
pub use token::Token;

use crate::error::{Error, ErrorKind, Result};
use language::{ENGLISH, LANGUAGES, Language};
use normalize::TERM_BYTES;
use stop::StopLists;

const VERSION: u32 = 1;

/// Turns text into terms. An index keeps the analyzer that it was created with, and applies it to
/// documents and queries alike. Making or cloning one costs next to nothing.
///
/// ```
/// let analyzer = lexmap::Analyzer::standard();
/// let tokens: Vec<_> = analyzer.tokens("Cafés, ёлки, 北京").collect();
/// let terms: Vec<_> = tokens.iter().map(|token| token.term()).collect();
/// assert_eq!(terms, ["cafe", "елк", "北", "北京", "京"]);
/// ```
#[derive(Clone)]
pub struct Analyzer(Arc<Inner>);

struct Inner {
    kind: Kind,
    language: Option<&'static Language>,
    /// Sorted, with no repeats. `None` stands for the built-in lists.
    stop_words: Option<Vec<String>>,
    stop: StopLists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Standard,
    Simple,
    Whitespace,
}

/// An analyzer as the manifest records it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AnalyzerSpec {
    pub name: String,
    pub version: u32,
    pub language: Option<String>,
    pub stop_words: Option<Vec<String>>,
}

impl Analyzer {
    /// The default. It ignores case, accents and width, and then goes by script: Latin words are
    /// stemmed as English and Cyrillic ones as Russian, and Chinese, Japanese, Korean and Thai give
    /// single characters and overlapping pairs. Plain queries leave out stop words.
    pub fn standard() -> Self {
        Self::new(Kind::Standard, None, None)
    }

    /// Lower-cased runs of letters and digits, with no stemming and no stop words.
    pub fn simple() -> Self {
        Self::new(Kind::Simple, None, None)
    }

    /// Whatever lies between white space, unchanged: for text that the caller has already cut up.
    pub fn whitespace() -> Self {
        Self::new(Kind::Whitespace, None, None)
    }

    fn new(kind: Kind, language: Option<&'static Language>, stop: Option<Vec<String>>) -> Self {
        Self(Arc::new(Inner {
            kind,
            language,
            stop_words: stop,
            stop: StopLists::default(),
        }))
    }

    /// Uses a language's stemmer and stop words for the words in its script; other scripts stay as
    /// they were. `code` is such as `de`, `pt-BR` or `french`. Chinese, Japanese, Korean and Thai
    /// need no setting, and their codes change nothing.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the language is unknown, with a list of the known ones, or if
    /// this is not the standard analyzer.
    pub fn with_language(self, code: &str) -> Result<Self> {
        if self.0.kind != Kind::Standard {
            let name = self.name();
            return Err(Error::invalid(format!(
                "the {name} analyzer does not stem, so it takes no language; use the standard one"
            )));
        }
        let name = code.trim().split(['-', '_']).next().unwrap_or(code);
        let name = name.to_ascii_lowercase();
        if let "zh" | "chinese" | "ja" | "japanese" | "ko" | "korean" | "th" | "thai" = &*name {
            return Ok(self);
        }
        let language = Language::find(&name).ok_or_else(|| {
            let known: Vec<_> = LANGUAGES.iter().map(|language| language.code).collect();
            let known = known.join(", ");
            Error::invalid(format!(
                "there is no stemmer for the language {code:?}; choose from {known}"
            ))
        })?;
        let stop_words = self.0.stop_words.clone();
        Ok(Self::new(Kind::Standard, Some(language), stop_words))
    }

    /// Replaces all the built-in stop words; an empty list turns them off. Stop words are indexed
    /// like any others, and left out only of plain queries and of keywords.
    #[must_use]
    pub fn with_stop_words(self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let trimmed = |word: &str| word.trim_start_matches('\u{feff}').trim().to_owned();
        let mut words: Vec<_> = words.into_iter().map(|w| trimmed(w.as_ref())).collect();
        words.retain(|word| !word.is_empty());
        words.sort_unstable();
        words.dedup();
        Self::new(self.0.kind, self.0.language, Some(words))
    }

    /// `standard`, `simple` or `whitespace`.
    pub fn name(&self) -> &str {
        match self.0.kind {
            Kind::Standard => "standard",
            Kind::Simple => "simple",
            Kind::Whitespace => "whitespace",
        }
    }

    /// The two-letter code of the language chosen with [`with_language`](Self::with_language).
    pub fn language(&self) -> Option<&str> {
        self.0.language.map(|language| language.code)
    }

    /// The list given to [`with_stop_words`](Self::with_stop_words), in byte order, or `None` for
    /// the built-in ones.
    pub fn stop_words(&self) -> Option<&[String]> {
        self.0.stop_words.as_deref()
    }

    pub(crate) fn is_standard(&self) -> bool {
        self.0.kind == Kind::Standard
    }

    pub(crate) fn spec(&self) -> AnalyzerSpec {
        AnalyzerSpec {
            name: self.name().to_owned(),
            version: VERSION,
            language: self.language().map(str::to_owned),
            stop_words: self.0.stop_words.clone(),
        }
    }

    pub(crate) fn from_spec(spec: &AnalyzerSpec) -> Result<Self> {
        let unknown = |what: String| {
            let message = format!("this release of lexmap does not have {what}; use a newer one");
            Error::new(ErrorKind::Unsupported, message)
        };
        let AnalyzerSpec { name, version, .. } = spec;
        let kind = match &**name {
            "standard" => Kind::Standard,
            "simple" => Kind::Simple,
            "whitespace" => Kind::Whitespace,
            _ => return Err(unknown(format!("the analyzer {name:?}"))),
        };
        if *version != VERSION {
            return Err(unknown(format!("version {version} of the {name} analyzer")));
        }
        let language = spec.language.as_deref().map(|code| {
            (Language::find(code).filter(|_| kind == Kind::Standard))
                .ok_or_else(|| unknown(format!("the language {code:?} for the {name} analyzer")))
        });
        let stop_words = spec.stop_words.clone();
        Ok(Self::new(kind, language.transpose()?, stop_words))
    }

    pub(crate) fn split<'a>(&self, text: &'a str) -> Splitter<'a> {
        Splitter::new(self.0.kind, text)
    }

    /// Replaces `out` with the term of one piece: never empty, and at most [`TERM_BYTES`] long.
    pub(crate) fn term(&self, raw: &str, out: &mut String) {
        self.fold_into(raw, out);
        self.finish_term(out);
    }

    /// A word normalised but not stemmed, and so still readable.
    pub(crate) fn fold(&self, raw_word: &str) -> String {
        let mut folded = String::new();
        self.fold_into(raw_word, &mut folded);
        folded
    }

    fn fold_into(&self, raw: &str, out: &mut String) {
        out.clear();
        match self.0.kind {
            Kind::Standard => normalize::fold(raw, self.language() == Some("tr"), out),
            Kind::Simple => normalize::lower(raw, out),
            Kind::Whitespace => {}
        }
        if out.is_empty() {
            out.push_str(raw);
        }
    }

    /// Turns a folded word into its term.
    pub(crate) fn finish_term(&self, word: &mut String) {
        if self.0.kind == Kind::Standard {
            if let Some(language) = self.stemmer_of(word) {
                // Accents are foreign to the English stemmer, and the others depend on them.
                if language.is(&ENGLISH) {
                    normalize::strip_accents(word);
                }
                language.stem(word);
            }
            normalize::strip_accents(word);
        }
        normalize::shorten(word);
    }

    /// A word with a digit is a code or a hash, whose last letters are no ending.
    fn stemmer_of(&self, folded: &str) -> Option<&'static Language> {
        let is_code = folded.len() > TERM_BYTES || folded.bytes().any(|b| b.is_ascii_digit());
        Language::of(folded, self.0.language).filter(|_| self.0.kind == Kind::Standard && !is_code)
    }
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::standard()
    }
}

impl PartialEq for Analyzer {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        Arc::ptr_eq(a, b)
            || (a.kind, a.language, &a.stop_words) == (b.kind, b.language, &b.stop_words)
    }
}

impl Eq for Analyzer {}

impl fmt::Debug for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analyzer")
            .field("name", &self.name())
            .field("language", &self.language())
            .field("stop_words", &self.0.stop_words)
            .finish()
    }
}
