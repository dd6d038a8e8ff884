//! A query that has been planned once, for all the calls that one page of results takes.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use super::Reader;
use crate::document::Document;
use crate::error::Result;
use crate::highlight::{Highlighter, Snippet, SnippetOptions};
use crate::hits::{Hit, Results};
use crate::limits;
use crate::search::{CorpusStatistics, Explanation, Plans, Search, SearchOptions};

/// A query and its options on one snapshot, from [`Reader::prepare`]. Each method does what the
/// reader's of that name does, without analysing and expanding the query again, and all of them heed
/// the options' deadline and cancel flag.
///
/// ```
/// use lexmap::{Document, Query, SearchOptions};
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// # let mut writer = index.writer()?;
/// # writer.put(Document::new("a").text("body", "A wireless telegraph"))?;
/// # writer.commit()?;
/// let reader = index.reader()?;
/// let query = reader.prepare(Query::text("telegraf").with_typos(), &SearchOptions::new())?;
/// for hit in query.search()? {
///     let document = reader.document(&hit)?.unwrap();
///     let snippet = query.snippet(&document)?.unwrap();
///     assert_eq!(snippet.to_html(), "A wireless <mark>telegraph</mark>");
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct PreparedQuery {
    reader: Reader,
    plans: Plans,
    options: SearchOptions,
    /// For each part of the plans, from its first snippet on.
    highlighters: Arc<[OnceLock<Box<Highlighter>>]>,
}

impl PreparedQuery {
    pub(super) fn new(reader: Reader, plans: Plans, options: SearchOptions) -> Self {
        Self {
            highlighters: plans.parts.iter().map(|_| OnceLock::new()).collect(),
            reader,
            plans,
            options,
        }
    }

    /// The snapshot that it searches.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Lets queries that differ only in their vectors and words share one pass over the codes.
    #[cfg(feature = "serde")]
    pub(crate) fn scan_together(queries: &[&Self]) -> Result<()> {
        crate::search::prepare_together(&Vec::from_iter(queries.iter().map(|query| query.run())))
    }

    /// The same, for the documents and snippets that are read after its search has ended.
    #[cfg(feature = "serde")]
    pub(crate) fn without_deadline(mut self) -> Self {
        self.options.cancellation.deadline = None;
        self
    }

    /// See [`Reader::search_with`].
    pub fn search(&self) -> Result<Vec<Hit>> {
        self.run().top()
    }

    /// See [`Reader::results`].
    pub fn results(&self) -> Result<Results> {
        self.run().results()
    }

    /// See [`Reader::count_with`].
    pub fn count(&self) -> Result<u64> {
        self.run().count()
    }

    /// See [`Reader::score_ids`].
    pub fn score_ids(
        &self,
        ids: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Option<f32>>> {
        self.run().score_ids(ids.into_iter())
    }

    /// See [`Reader::explain`].
    pub fn explain(&self, id: &str) -> Result<Option<Explanation>> {
        self.run().explain(id)
    }

    /// As [`explain`](Self::explain), for the very document that matched.
    #[cfg(feature = "serde")]
    pub(crate) fn explain_hit(&self, hit: &Hit) -> Result<Option<Explanation>> {
        let address = self.reader.0.corpus.address_of(hit)?;
        address.map_or(Ok(None), |address| self.run().explain_at(address))
    }

    /// See [`Reader::snippet`].
    pub fn snippet(&self, document: &Document) -> Result<Option<Snippet>> {
        self.snippet_with(document, &SnippetOptions::new())
    }

    /// See [`Reader::snippet_with`].
    pub fn snippet_with(
        &self,
        document: &Document,
        options: &SnippetOptions,
    ) -> Result<Option<Snippet>> {
        (self.highlighter(document)?).snippet(document, options, &self.options.cancellation)
    }

    /// The best passages of the document, up to `count` of them, in the order of the text. They do not
    /// overlap, and each has a match, unless the document has none.
    pub fn snippets(
        &self,
        document: &Document,
        count: usize,
        options: &SnippetOptions,
    ) -> Result<Vec<Snippet>> {
        limits::check(count, limits::SNIPPETS, "snippets of a document")?;
        (self.highlighter(document)?).snippets(document, count, options, &self.options.cancellation)
    }

    fn highlighter(&self, document: &Document) -> Result<&Highlighter> {
        self.options.check_cancelled()?;
        let part = self
            .plans
            .part_of_id(&self.reader.0.corpus, document.id())?;
        let (planned, kept) = (&self.plans.parts[part], &self.highlighters[part]);
        let cancellation = &self.options.cancellation;
        if let Some(highlighter) = kept.get() {
            return Ok(highlighter);
        }
        let new = Highlighter::new(&planned.plan, &planned.analyzer, cancellation)?;
        Ok(kept.get_or_init(|| Box::new(new)))
    }

    /// This index's share of the statistics that the query's scores depend on.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the query has prefixes, typos or feedback.
    /// Those depend on all the documents' words, so [pool](Reader::pool) the shards for them, or take
    /// a `Survey`.
    pub fn corpus_statistics(&self) -> Result<CorpusStatistics> {
        self.run().statistics()
    }

    pub(crate) fn run(&self) -> Search<'_> {
        Search {
            corpus: &self.reader.0.corpus,
            plans: &self.plans,
            options: &self.options,
        }
    }
}

// Only its caches change, and they take only finished values.
impl UnwindSafe for PreparedQuery {}
impl RefUnwindSafe for PreparedQuery {}

impl fmt::Debug for PreparedQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedQuery")
            .field("reader", &self.reader)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
