//! Text to terms.
//!
//! A text is cut into tokens, and each token's spelling alone decides its terms. Indexes store those
//! terms, so any change to either step needs a new version of the analyzer, with the old one kept
//! beside it. Only the standard analyzer has had a second version.

mod assigned;
pub(crate) mod canonical;
mod cjk;
mod class;
mod compound;
mod custom;
mod decisive;
mod forms;
mod language;
mod normalize;
mod query;
mod readable;
mod russian;
mod sieve;
mod spacing;
mod spelling;
mod stop;
mod stream;
mod terms;
mod tokenizer;

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

pub(crate) use cjk::Segmenter;
pub(crate) use class::is_gershayim;
pub(crate) use normalize::HEAD_BYTES;
pub(crate) use query::{Importance, QueryWord, StopWords, is_compound};
pub(crate) use readable::is_inside_word;
pub(crate) use sieve::Sieve;
pub(crate) use spacing::Respelling;
pub(crate) use spelling::{capitalized, is_capitalized};
pub use stream::Token;
pub(crate) use terms::{ExtraTerm, MAX_EXTRA_TERMS};
pub(crate) use tokenizer::Span;

use crate::error::{Error, ErrorKind, Result};
use custom::Custom;
use language::{LANGUAGES, Language};
use stop::StopLists;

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

#[derive(Clone)]
struct Inner {
    kind: Kind,
    version: u32,
    /// Only for [`Kind::Custom`].
    custom: Option<Arc<Custom>>,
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
    Custom,
}

impl Kind {
    fn newest_version(self) -> u32 {
        match self {
            Self::Standard => Analyzer::NEWEST_VERSION,
            Self::Simple | Self::Whitespace | Self::Custom => 1,
        }
    }
}

/// An analyzer as the manifest records it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AnalyzerSpec {
    pub name: String,
    pub version: u32,
    pub language: Option<String>,
    pub stop_words: Option<Vec<String>>,
}

impl AnalyzerSpec {
    /// Whether the two differ in their versions at most.
    pub fn is_compatible(&self, other: &Self) -> bool {
        (&self.name, &self.language, &self.stop_words)
            == (&other.name, &other.language, &other.stop_words)
    }
}

impl Analyzer {
    /// Of any analyzer.
    pub(crate) const NEWEST_VERSION: u32 = 2;

    /// The default. It ignores case, accents and width, and then goes by script: Latin words are
    /// stemmed as English and Cyrillic ones as Russian, and Chinese, Japanese, Korean and Thai give
    /// single characters and overlapping pairs. Plain queries leave out stop words.
    pub fn standard() -> Self {
        Self::new(Kind::Standard)
    }

    /// Lower-cased runs of letters and digits, with no stemming and no stop words.
    pub fn simple() -> Self {
        Self::new(Kind::Simple)
    }

    /// Whatever lies between white space, unchanged: for text that the caller has already cut up.
    pub fn whitespace() -> Self {
        Self::new(Kind::Whitespace)
    }

    fn new(kind: Kind) -> Self {
        Self(Arc::new(Inner {
            kind,
            version: kind.newest_version(),
            custom: None,
            language: None,
            stop_words: None,
            stop: StopLists::default(),
        }))
    }

    fn changed(&self, change: impl FnOnce(&mut Inner)) -> Self {
        let mut inner = Inner::clone(&self.0);
        inner.stop = StopLists::default();
        change(&mut inner);
        Self(Arc::new(inner))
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
        Ok(self.changed(|inner| inner.language = Some(language)))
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
        self.changed(|inner| inner.stop_words = Some(words))
    }

    /// `standard`, `simple`, `whitespace`, or `custom:` and the name given to [`custom`](Self::custom).
    pub fn name(&self) -> &str {
        match self.0.kind {
            Kind::Standard => "standard",
            Kind::Simple => "simple",
            Kind::Whitespace => "whitespace",
            Kind::Custom => self.0.custom.as_ref().map_or("", |custom| &custom.name),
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

    /// The version of its rules. A new analyzer has the newest: 2 for the standard one, and 1 for
    /// the others. An index keeps the version that it was created with until it is upgraded.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// The same with the rules of another version, such as 1 for terms that must agree with those
    /// of an old index.
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`] if this analyzer has no such version.
    pub fn with_version(self, version: u32) -> Result<Self> {
        if !(1..=self.0.kind.newest_version()).contains(&version) {
            return Err(unknown(format!(
                "version {version} of the {} analyzer",
                self.name()
            )));
        }
        Ok(self.at_version(version))
    }

    /// The same with the newest rules, for [`Writer::upgrade`](crate::Writer::upgrade).
    #[must_use]
    pub fn newest(&self) -> Self {
        self.at_version(Self::NEWEST_VERSION)
    }

    /// The same with the rules of `version`, or of the nearest that it has.
    pub(crate) fn at_version(&self, version: u32) -> Self {
        let version = version.clamp(1, self.0.kind.newest_version());
        if version == self.version() {
            return self.clone();
        }
        self.changed(|inner| inner.version = version)
    }

    /// Whether its terms may be stems, and so no words.
    pub(crate) fn stems(&self) -> bool {
        self.is_standard()
    }

    fn is_standard(&self) -> bool {
        self.0.kind == Kind::Standard
    }

    pub(crate) fn spec(&self) -> AnalyzerSpec {
        AnalyzerSpec {
            name: self.name().to_owned(),
            version: self.version(),
            language: self.language().map(str::to_owned),
            stop_words: self.0.stop_words.clone(),
        }
    }

    pub(crate) fn from_spec(spec: &AnalyzerSpec) -> Result<Self> {
        let AnalyzerSpec { name, version, .. } = spec;
        custom::check_built_in(name)?;
        let kind = match &**name {
            "standard" => Kind::Standard,
            "simple" => Kind::Simple,
            "whitespace" => Kind::Whitespace,
            _ => return Err(unknown(format!("the analyzer {name:?}"))),
        };
        if !(1..=kind.newest_version()).contains(version) {
            return Err(unknown(format!("version {version} of the {name} analyzer")));
        }
        let language = spec.language.as_deref().map(|code| {
            (Language::find(code).filter(|found| found.code == code && kind == Kind::Standard))
                .ok_or_else(|| unknown(format!("the language {code:?} for the {name} analyzer")))
        });
        let language = language.transpose()?;
        Ok(Self::new(kind).changed(|inner| {
            inner.version = *version;
            inner.language = language;
            inner.stop_words = spec.stop_words.clone();
        }))
    }
}

fn unknown(what: String) -> Error {
    let message = format!("this release of lexmap does not have {what}; use a newer one");
    Error::new(ErrorKind::Unsupported, message)
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::standard()
    }
}

/// Analyzers are equal if they were set up alike, whatever their [`version`](Analyzer::version):
/// indexes with equal analyzers can be pooled and merged.
impl PartialEq for Analyzer {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        Arc::ptr_eq(a, b)
            || (self.name(), a.language, &a.stop_words) == (other.name(), b.language, &b.stop_words)
    }
}

impl Eq for Analyzer {}

// An application's tokenizer must give the same terms for a text at every call.
impl UnwindSafe for Analyzer {}
impl RefUnwindSafe for Analyzer {}

impl fmt::Debug for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analyzer")
            .field("name", &self.name())
            .field("version", &self.version())
            .field("language", &self.language())
            .field("stop_words", &self.0.stop_words)
            .finish()
    }
}
