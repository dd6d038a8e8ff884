//! A reader's queries.

use super::{PreparedQuery, Reader};
use crate::document::Document;
use crate::error::Result;
use crate::highlight::{Snippet, SnippetOptions};
use crate::hits::{Hit, Results};
use crate::query::Query;
use crate::search::{self, Explanation, Search, SearchOptions};

impl Reader {
    /// The `limit` best documents by BM25, best first; equal scores go by the bytes of their ids. A
    /// string is taken as plain text, of which any word may match. See
    /// [`search_with`](Self::search_with).
    pub fn search(&self, query: impl Into<Query>, limit: usize) -> Result<Vec<Hit>> {
        self.search_with(query, &SearchOptions::new().limit(limit))
    }

    /// One page of the best documents. The result is exactly that of scoring every match, though
    /// most are skipped, and depends on nothing but the live documents. It runs on the calling
    /// thread, in memory that grows with the query and the page alone.
    ///
    /// ```
    /// use lexmap::{Document, Query, SearchOptions};
    /// # let folder = tempfile::tempdir()?;
    /// # let index = lexmap::Index::create(folder.path())?;
    /// let mut writer = index.writer()?;
    /// writer.put(Document::new("a").text("title", "Milk").number("year", 2026))?;
    /// writer.put(Document::new("b").text("title", "Milk").number("year", 1999))?;
    /// writer.commit()?;
    ///
    /// let query = Query::text("milk").filter(Query::range("year", 2020..));
    /// let hits = index.reader()?.search_with(query, &SearchOptions::new().weight("title", 2.0))?;
    /// assert_eq!((hits.len(), hits[0].id()), (1, "a"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for an option out of range, or a field that
    /// the index lacks or has as another kind ([`Syntax`](crate::ErrorKind::Syntax), if the query was
    /// parsed); [`LimitExceeded`](crate::ErrorKind::LimitExceeded) for a query past the limits;
    /// [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn search_with(
        &self,
        query: impl Into<Query>,
        options: &SearchOptions,
    ) -> Result<Vec<Hit>> {
        self.run(query, options, |search| search.top())
    }

    /// A page of hits as [`search_with`](Self::search_with) gives it, with the total, facets,
    /// histograms and statistics that `options` ask for, and the cursor of the next page. Those take
    /// one pass over all the matches, and memory in step with the distinct values that they have.
    ///
    /// ```
    /// use lexmap::{Document, SearchOptions};
    /// # let folder = tempfile::tempdir()?;
    /// # let index = lexmap::Index::create(folder.path())?;
    /// let mut writer = index.writer()?;
    /// for (id, price) in [("a", 40), ("b", 5)] {
    ///     writer.put(Document::new(id).text("name", "Lamp").keyword("tag", "home").number("price", price))?;
    /// }
    /// writer.commit()?;
    ///
    /// let options = SearchOptions::new().limit(1).sort("price").facet("tag").total(true);
    /// let results = index.reader()?.results("lamps", &options)?;
    /// assert_eq!((results.hits()[0].id(), results.total()), ("b", Some(2)));
    /// assert_eq!(results.facet("tag").unwrap()[0].count(), 2);
    ///
    /// let next = index.reader()?.results("lamps", &options.after(results.next().unwrap()))?;
    /// assert_eq!((next.hits()[0].id(), next.next()), ("a", None));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with). A cursor from another query or order is
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput), and a histogram with too many buckets
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded).
    pub fn results(&self, query: impl Into<Query>, options: &SearchOptions) -> Result<Results> {
        self.run(query, options, |search| search.results())
    }

    /// The exact number of live documents that match. See [`count_with`](Self::count_with).
    pub fn count(&self, query: impl Into<Query>) -> Result<u64> {
        self.count_with(query, &SearchOptions::new())
    }

    /// The exact number of live documents that match, under the deadline and cancel flag of
    /// `options`. Words are counted 64 documents at a time, and a phrase reads each candidate.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn count_with(&self, query: impl Into<Query>, options: &SearchOptions) -> Result<u64> {
        self.run(query, options, |search| search.count())
    }

    /// The score that a search would give each of `ids`, in their order, or `None` for one that does
    /// not match or is not in the index. It costs a few lookups for each id, and ignores the page.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn score_ids(
        &self,
        query: impl Into<Query>,
        ids: impl IntoIterator<Item = impl AsRef<str>>,
        options: &SearchOptions,
    ) -> Result<Vec<Option<f32>>> {
        self.run(query, options, |search| search.score_ids(ids.into_iter()))
    }

    /// The parts of a document's score, or `None` if it does not match. It costs about as much as a
    /// search for rare words.
    ///
    /// # Errors
    /// [`UnknownId`](crate::ErrorKind::UnknownId), and as [`search_with`](Self::search_with).
    pub fn explain(
        &self,
        query: impl Into<Query>,
        id: &str,
        options: &SearchOptions,
    ) -> Result<Option<Explanation>> {
        self.run(query, options, |search| search.explain(id))
    }

    /// The best passage of up to 160 characters. See [`snippet_with`](Self::snippet_with).
    pub fn snippet(&self, query: impl Into<Query>, document: &Document) -> Result<Option<Snippet>> {
        self.snippet_with(query, document, &SnippetOptions::new())
    }

    /// The passage that best shows why `document` matches, or the start of its first text if no word
    /// does. `None` if it has no text in the fields that `options` allow. The document need not come
    /// from the index. It is analysed again, in time linear in its length, and the query's prefixes
    /// and typos are looked up again; [`prepare`](Self::prepare) the query to do that only once.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn snippet_with(
        &self,
        query: impl Into<Query>,
        document: &Document,
        options: &SnippetOptions,
    ) -> Result<Option<Snippet>> {
        self.prepare(query, &SearchOptions::new())?
            .snippet_with(document, options)
    }

    /// Analyses a query and expands its prefixes and typos once, for a search and the snippets and
    /// explanations of its hits to share, under one deadline.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with).
    pub fn prepare(
        &self,
        query: impl Into<Query>,
        options: &SearchOptions,
    ) -> Result<PreparedQuery> {
        let plans = search::plan(&self.0.corpus, &self.0.analyzer, &query.into(), options)?;
        Ok(PreparedQuery::new(self.clone(), plans, options.clone()))
    }

    /// The live documents that hold `term`, which is as the index stores it: one of
    /// [`Analyzer::tokens`](crate::Analyzer::tokens). It takes a lookup in each segment.
    pub fn df(&self, term: &str) -> Result<u64> {
        self.0.corpus.live_df(term)
    }

    /// As a call on a prepared query, without the copies that one keeps.
    fn run<T>(
        &self,
        query: impl Into<Query>,
        options: &SearchOptions,
        call: impl FnOnce(Search) -> Result<T>,
    ) -> Result<T> {
        let corpus = &self.0.corpus;
        let plans = &search::plan(corpus, &self.0.analyzer, &query.into(), options)?;
        call(Search {
            corpus,
            plans,
            options,
        })
    }
}
