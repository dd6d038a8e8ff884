//! An application's own tokenizer.

use std::ops::Range;
use std::sync::Arc;

use super::{Analyzer, AnalyzerSpec, Kind, normalize};
use crate::error::{Error, ErrorKind, Result};

/// Keeps an application's names apart from those of the built-in analyzers, now and later.
const PREFIX: &str = "custom:";

/// Terms, each with the bytes of the text that gave it.
pub(super) type Tokens = Vec<(String, Range<usize>)>;

pub(super) struct Custom {
    /// With its prefix.
    pub name: String,
    tokenize: Box<dyn Fn(&str) -> Tokens + Send + Sync>,
}

impl Custom {
    /// The tokens keep the contract of [`Token`](super::Token), whatever the application gave.
    pub fn tokens(&self, text: &str) -> Tokens {
        let mut tokens = (self.tokenize)(text);
        tokens.retain(|(term, _)| !term.is_empty());
        for (term, range) in &mut tokens {
            normalize::shorten(term);
            let start = text.floor_char_boundary(range.start);
            *range = start..text.ceil_char_boundary(range.end).max(start);
        }
        tokens
    }
}

impl Analyzer {
    /// An analyzer whose terms are those that `tokenize` gives, for documents and queries alike. Each
    /// term takes the next position, and comes with the bytes that a snippet marks for it. Empty
    /// terms are passed over.
    ///
    /// An index records `name`, and opens only through
    /// [`Index::open_with_analyzer`](crate::Index::open_with_analyzer). The function must always give
    /// the same terms for a text, so put a version in the name.
    ///
    /// ```
    /// let by_commas = lexmap::Analyzer::custom("commas-1", |text| {
    ///     let mut start = 0;
    ///     let term = |part: &str| {
    ///         start += part.len() + 1;
    ///         (part.trim().to_lowercase(), start - 1 - part.len()..start - 1)
    ///     };
    ///     text.split(',').map(term).collect()
    /// });
    /// let tokens: Vec<_> = by_commas.tokens("New York, Paris").collect();
    /// assert_eq!((tokens[0].term(), tokens[0].range()), ("new york", 0..8));
    /// ```
    pub fn custom(
        name: &str,
        tokenize: impl Fn(&str) -> Vec<(String, Range<usize>)> + Send + Sync + 'static,
    ) -> Self {
        let custom = Custom {
            name: format!("{PREFIX}{name}"),
            tokenize: Box::new(tokenize),
        };
        Self::new(Kind::Custom).changed(|inner| inner.custom = Some(Arc::new(custom)))
    }

    /// The analyzer of `spec`, with this one's tokenizer if that is the one which `spec` names.
    pub(crate) fn reopen(&self, spec: &AnalyzerSpec) -> Result<Self> {
        if self.0.custom.is_none() || self.name() != spec.name {
            return Self::from_spec(spec);
        }
        Ok(self.changed(|inner| inner.stop_words = spec.stop_words.clone()))
    }
}

/// Refuses a name that only an application can give a meaning to.
pub(super) fn check_built_in(name: &str) -> Result<()> {
    let Some(own) = name.strip_prefix(PREFIX) else {
        return Ok(());
    };
    let message = format!(
        "this needs an application's own tokenizer, {own:?}; \
         a program that has it can use Index::open_with_analyzer"
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}
