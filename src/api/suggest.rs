//! What a reader offers to a search box: "did you mean", and completions.

use super::Reader;
use crate::error::Result;
use crate::query::Query;
use crate::search::{SearchOptions, Suggester};

impl Reader {
    /// `text` with each word that no document has corrected, spelt as the documents spell it. `None`
    /// if there is nothing to correct. It forgives as many typos as [`Query::with_typos`], and of the
    /// nearest words it takes the commonest. The operators and filters of the query syntax stay as
    /// they are.
    ///
    /// ```
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// writer.put(lexmap::Document::new("a").text("body", "Spare batteries for the iPhone"))?;
    /// writer.commit()?;
    ///
    /// let reader = index.reader()?;
    /// assert_eq!(reader.suggest("iphnoe baterries")?.as_deref(), Some("iPhone batteries"));
    /// assert_eq!(reader.suggest("iphone battery")?, None);
    /// assert_eq!(reader.complete("spare bat", 5)?, ["spare batteries"]);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) for a text past the limit of a query.
    pub fn suggest(&self, text: &str) -> Result<Option<String>> {
        self.suggest_matching(text, Query::everything(), &SearchOptions::new())
    }

    /// As [`suggest`](Self::suggest), from the documents that match `filter` alone, and under the
    /// deadline and cancel flag of `options`.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn suggest_matching(
        &self,
        text: &str,
        filter: impl Into<Query>,
        options: &SearchOptions,
    ) -> Result<Option<String>> {
        let options = options.for_best(1);
        self.suggester(&filter.into(), &options).suggest(text)
    }

    /// Up to `limit` ways to finish the last word of `text`, each as the whole text, the commonest
    /// first. Each word is spelt as the documents spell it, and some document has it together with the
    /// words before it. There are none if a space or punctuation ends the text.
    ///
    /// # Errors
    /// As [`suggest`](Self::suggest).
    pub fn complete(&self, text: &str, limit: usize) -> Result<Vec<String>> {
        self.complete_matching(
            text,
            Query::everything(),
            &SearchOptions::new().limit(limit),
        )
    }

    /// As [`complete`](Self::complete), from the documents that match `filter` alone, and under the
    /// limit, deadline and cancel flag of `options`.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn complete_matching(
        &self,
        text: &str,
        filter: impl Into<Query>,
        options: &SearchOptions,
    ) -> Result<Vec<String>> {
        let options = options.for_best(options.limit);
        self.suggester(&filter.into(), &options)
            .complete(text, options.limit)
    }

    fn suggester<'a>(&'a self, filter: &'a Query, options: &'a SearchOptions) -> Suggester<'a> {
        Suggester {
            corpus: &self.0.corpus,
            analyzer: &self.0.analyzer,
            filter,
            options,
        }
    }
}
