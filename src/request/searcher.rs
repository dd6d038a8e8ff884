//! A request, resolved against one snapshot and ready for any text.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::fields::Fields;
use super::response::{self, Details, Response, Shown};
use super::{Filter, Request};
use crate::api::{PreparedQuery, Reader, TfIdf};
use crate::document::FieldKind;
use crate::document::shape::is_at_or_below;
use crate::error::{Error, ErrorKind, Result};
use crate::highlight::SnippetOptions;
use crate::hits::{Hit, Results};
use crate::query::{Query, Synonyms};
use crate::records::JsonView;
use crate::search::{Nearest, Search, SearchOptions};

/// A [`Request`] whose filters, synonyms and options have been read once, to search with any
/// number of texts. The request's own text plays no part.
pub struct Searcher {
    reader: Reader,
    request: Request,
    options: SearchOptions,
    tfidf: Option<TfIdf>,
    synonyms: Option<Synonyms>,
    filter: Option<Query>,
    /// The stored fields to give, in the index's spelling, unless it is all of them.
    fields: Option<Vec<String>>,
    /// None if no hit needs its stored document as JSON.
    view: Option<Arc<JsonView>>,
}

/// A search that has been planned.
struct Started<'a> {
    start: Instant,
    options: Cow<'a, SearchOptions>,
    suggestion: Option<String>,
    completions: Option<Vec<String>>,
    query: Query,
    prepared: PreparedQuery,
}

impl Searcher {
    /// Resolves the request's names against the fields of `reader`.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a malformed item, a field that the
    /// index lacks or has as another kind, or keys that do not go together;
    /// [`NotStored`](crate::ErrorKind::NotStored) for `source` in an index with no documents.
    pub fn new(reader: &Reader, request: &Request) -> Result<Self> {
        if request.source && !reader.stores_documents() {
            let message = "the index stores no documents, so it has no records to give";
            return Err(Error::new(ErrorKind::NotStored, message));
        }
        let gives_fields = request
            .fields
            .as_ref()
            .is_none_or(|names| !names.is_empty());
        let needs_view = !request.count && (gives_fields || request.source);
        let has_synonyms = !request.synonyms.is_empty();
        let filter = Filter::all(request.filters());
        Ok(Self {
            options: request.options(reader)?,
            tfidf: request
                .weighting()?
                .map(|weighting| reader.tfidf(weighting))
                .transpose()?,
            synonyms: has_synonyms.then(|| Synonyms::parse(&request.synonyms.join("\n"))),
            filter: (!filter.is_empty())
                .then(|| filter.query_in(reader, &request.zone()))
                .transpose()?,
            fields: request
                .fields
                .as_ref()
                .map(|names| stored_fields(reader, names))
                .transpose()?,
            view: needs_view
                .then(|| JsonView::new(reader).map(Arc::new))
                .transpose()?,
            reader: reader.clone(),
            request: request.clone(),
        })
    }

    /// Changes the options in a way that no key can, such as by a cancel flag or shared statistics.
    #[must_use]
    pub fn with_options(mut self, change: impl FnOnce(SearchOptions) -> SearchOptions) -> Self {
        self.options = change(self.options);
        self
    }

    /// The query for `text`, with the request's filters and boosts, and the vector side if there is one.
    /// With no text, it matches every document that the filters keep.
    fn query(
        &self,
        text: Option<&str>,
        vector: Option<&[f32]>,
    ) -> Result<(Query, Option<Nearest>)> {
        let (request, mut filter) = (&self.request, self.filter.clone());
        let words = |text| {
            Ok(self
                .synonyms
                .iter()
                .fold(request.words(text)?, Query::synonyms))
        };
        let Some(nearest) = request.nearest(&self.reader, vector, &mut filter)? else {
            let query = text.map_or_else(|| Ok(Query::everything()), words)?;
            return Ok((
                request.boosted(filter.into_iter().fold(query, Query::filter), &self.reader)?,
                None,
            ));
        };
        let nearest = match text.filter(|text| !text.trim().is_empty()) {
            Some(_) if request.syntax => {
                return Err(Error::invalid(
                    "a hybrid search takes no `syntax`, whose conditions and exclusions would not hold \
                     for the documents that the vector finds; give those as a filter",
                ));
            }
            Some(text) => nearest.with_words(request.boosted(words(text)?, &self.reader)?),
            None if request.boosted(Query::everything(), &self.reader)? != Query::everything() => {
                return Err(Error::invalid(
                    "a boost changes the score of the words, and this search has only a vector",
                ));
            }
            None => nearest,
        };
        Ok((filter.unwrap_or_else(Query::everything), Some(nearest)))
    }

    fn plan(
        &self,
        query: &Query,
        nearest: Option<Nearest>,
        options: &SearchOptions,
    ) -> Result<PreparedQuery> {
        match nearest {
            Some(nearest) => self
                .reader
                .prepare(query, &options.clone().nearest(nearest)),
            None => self.reader.prepare(query, options),
        }
    }

    /// The options, with a deadline that counts from `start`.
    fn options(&self, start: Instant) -> Cow<'_, SearchOptions> {
        let Some(milliseconds) = self.request.timeout else {
            return Cow::Borrowed(&self.options);
        };
        let deadline = start + Duration::from_millis(milliseconds.into());
        Cow::Owned(self.options.clone().deadline(deadline))
    }

    /// The query for `text`, for its BM25 scores and their parts. Its timeout starts now.
    ///
    /// # Errors
    /// As [`search`](Self::search), and [`InvalidInput`](crate::ErrorKind::InvalidInput) if the
    /// request has another scorer.
    pub fn prepare(&self, text: Option<&str>) -> Result<PreparedQuery> {
        if self.tfidf.is_some() {
            return Err(Error::invalid(
                "only a search takes another scorer than bm25",
            ));
        }
        let (query, nearest) = self.query(text, None)?;
        self.plan(&query, nearest, &self.options(Instant::now()))
    }

    /// Answers the request with `text` as its words. The hits, counts, snippets and explanations
    /// share one plan and one deadline.
    ///
    /// # Errors
    /// As [`Query::parse`], if the request asks for the syntax, and as [`Reader::results`].
    pub fn search(&self, text: Option<&str>) -> Result<Response> {
        self.answer(self.start(text, None)?)
    }

    /// Answers the request for each text with its vector, in place of the request's own floats. They
    /// share each pass over the index's codes, which makes a few dozen at a time much the quickest.
    ///
    /// # Errors
    /// As [`search`](Self::search). The timeout of each starts now.
    pub fn search_together(&self, searches: &[(Option<&str>, &[f32])]) -> Result<Vec<Response>> {
        let started = searches
            .iter()
            .map(|&(text, vector)| self.start(text, Some(vector)));
        let started = started.collect::<Result<Vec<_>>>()?;
        if !self.request.count {
            PreparedQuery::scan_together(&Vec::from_iter(
                started.iter().map(|search| &search.prepared),
            ))?;
        }
        started
            .into_iter()
            .map(|search| self.answer(search))
            .collect()
    }

    fn start(&self, text: Option<&str>, vector: Option<&[f32]>) -> Result<Started<'_>> {
        let start = Instant::now();
        let options = self.options(start);
        let suggestion = match text {
            Some(text) if self.request.suggest || self.request.correct => {
                self.suggestion(text, &options)?
            }
            _ => None,
        };
        let complete = || self.completions(text.unwrap_or_default(), &options);
        let completions = self.request.complete.then(complete).transpose()?;
        let corrected = suggestion.as_deref().filter(|_| self.request.correct);
        let (query, nearest) = self.query(corrected.or(text), vector)?;
        let prepared = if self.request.count || self.tfidf.is_some() {
            self.plan(&query, nearest, &(*options).clone().limit(0).offset(0))?
        } else {
            self.plan(&query, nearest, &options)?
        };
        Ok(Started {
            start,
            options,
            suggestion,
            completions,
            query,
            prepared,
        })
    }

    /// As [`search`](Self::search), with the results that `run` gives, and with what else it gives.
    pub(super) fn search_by<T>(
        &self,
        text: Option<&str>,
        run: impl FnOnce(Search) -> Result<(Results, T)>,
    ) -> Result<(Response, T)> {
        let search = self.start(text, None)?;
        let (results, more) = run(search.prepared.run())?;
        Ok((self.respond(search, results)?, more))
    }

    fn answer(&self, search: Started) -> Result<Response> {
        let mut results = search.prepared.results()?;
        if let Some(tfidf) = self.tfidf.as_ref().filter(|_| !self.request.count) {
            results.hits = tfidf.search(&search.query, &search.options)?;
        }
        self.respond(search, results)
    }

    fn respond(&self, search: Started, results: Results) -> Result<Response> {
        let Started {
            start,
            options,
            suggestion,
            completions,
            prepared,
            ..
        } = search;
        let took = start.elapsed();
        let mut details = Vec::new();
        if self.view.is_some() || !self.request.no_snippet || self.request.explain {
            for hit in results.hits() {
                options.check_cancelled()?;
                details.push(self.details(&prepared, hit)?);
            }
        }
        Ok(Response {
            query: prepared.without_deadline(),
            snippet_options: self.snippet_options(),
            results,
            took,
            details,
            suggestion,
            completions,
            shown: Shown {
                zone: self.request.zone(),
                suggestion: self.request.suggest || self.request.correct,
                vectors: self.gives_vectors(),
                utf16: false,
                hits: !self.request.count,
                snippets: !self.request.no_snippet,
                cursor: !self.request.sort.is_empty() || self.request.group.is_some(),
                fields: self.fields.as_ref().is_none_or(|names| !names.is_empty()),
                view: self.view.clone(),
            },
        })
    }

    /// Suggestions must not give away the words of documents that the filters exclude, be they keys or
    /// clauses of `text`.
    fn filter(&self, text: &str) -> Result<Query> {
        let filter = self.filter.clone().unwrap_or_else(Query::everything);
        if !self.request.syntax {
            return Ok(filter);
        }
        let is_filtered = |name: &str| {
            self.reader
                .field_kind(name)
                .is_some_and(|kind| !kind.is_text())
        };
        let written = Query::parse(text)?.written_conditions(&is_filtered);
        Ok(filter.filter(written.time_zone(&self.request.zone())))
    }

    fn completions(&self, text: &str, options: &SearchOptions) -> Result<Vec<String>> {
        self.reader
            .complete_matching(text, self.filter(text)?, options)
    }

    /// Under `prefix`, a last word that can be finished is not misspelt.
    fn suggestion(&self, text: &str, options: &SearchOptions) -> Result<Option<String>> {
        let (filter, mut end) = (self.filter(text)?, text.len());
        if self.request.prefix {
            let last = text.trim_end_matches(|c: char| !c.is_whitespace()).len();
            let completions =
                self.reader
                    .complete_matching(&text[last..], &filter, &options.clone().limit(1))?;
            if !completions.is_empty() {
                end = last;
            }
        }
        let (finished, unfinished) = text.split_at(end);
        let suggestion = self.reader.suggest_matching(finished, filter, options)?;
        Ok(suggestion.map(|suggestion| suggestion + unfinished))
    }

    fn snippet_options(&self) -> (Option<usize>, SnippetOptions) {
        let length = self.request.snippet_length.into_iter();
        (
            self.request.snippets,
            length.fold(SnippetOptions::new(), SnippetOptions::max_chars),
        )
    }

    fn gives_vectors(&self) -> bool {
        let is_vector = |name: &String| {
            self.reader
                .field_kind(name)
                .is_some_and(FieldKind::is_vector)
        };
        self.request.vectors || self.fields.iter().flatten().any(is_vector)
    }

    fn details(&self, prepared: &PreparedQuery, hit: &Hit) -> Result<Details> {
        let mut details = Details::default();
        if self.request.explain {
            details.explanation = prepared.explain_hit(hit)?;
        }
        if self.view.is_none() && self.request.no_snippet {
            return Ok(details);
        }
        let mut document = response::read(&self.reader, hit, self.gives_vectors())?;
        if !self.request.no_snippet {
            let (count, options) = self.snippet_options();
            details.snippet = prepared.snippet_with(&document, &options)?;
            details.snippets = count
                .map(|count| prepared.snippets(&document, count, &options))
                .transpose()?;
        }
        if self.view.is_some() {
            details.whole = self.request.source.then(|| document.clone());
            if let Some(names) = &self.fields {
                document.retain(|name| names.iter().any(|wanted| is_at_or_below(name, wanted)));
            }
            details.document = Some(document);
        }
        Ok(details)
    }
}

impl fmt::Debug for Searcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Searcher")
            .field("reader", &self.reader)
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}

/// An object's name stands for the fields inside it. Every hit has its id anyway.
fn stored_fields(reader: &Reader, names: &[String]) -> Result<Vec<String>> {
    let spelt = names.iter().map(|name| {
        if name == "id"
            || reader
                .fields()
                .any(|(field, _)| is_at_or_below(field, name))
        {
            return Ok(name.clone());
        }
        let found = reader.require(name, |_| true, "stored")?;
        Ok(found.map_or(&**name, |(name, _)| name).to_owned())
    });
    spelt.collect()
}
