//! A request, resolved against one snapshot and ready for any text.

use std::fmt;
use std::time::{Duration, Instant};

use super::condition::Condition;
use super::options::split_number;
use super::response::{Details, Response, Stored};
use super::{Request, fields};
use crate::api::{PreparedQuery, Reader, TfIdf};
use crate::document::Document;
use crate::document::shape::is_at_or_below;
use crate::error::{Error, ErrorKind, Result};
use crate::hits::Hit;
use crate::query::{Query, Synonyms};
use crate::records::JsonView;
use crate::search::SearchOptions;

/// A [`Request`] whose filters, synonyms and options have been read once, to search with any
/// number of texts. The request's own text plays no part.
pub struct Searcher {
    reader: Reader,
    request: Request,
    options: SearchOptions,
    tfidf: Option<TfIdf>,
    synonyms: Option<Synonyms>,
    filters: Vec<Query>,
    /// Conditions with constant scores.
    boosts: Vec<Query>,
    /// Fields and their weights.
    field_boosts: Vec<(String, f32)>,
    /// The stored fields to give, in the index's spelling, unless it is all of them.
    fields: Option<Vec<String>>,
    /// None if no hit needs its stored document as JSON.
    view: Option<JsonView>,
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
        Ok(Self {
            options: request.options(reader)?,
            tfidf: request
                .weighting()?
                .map(|weighting| reader.tfidf(weighting))
                .transpose()?,
            synonyms: has_synonyms.then(|| Synonyms::parse(&request.synonyms.join("\n"))),
            filters: filters(reader, request)?,
            boosts: request
                .boost
                .iter()
                .map(|item| boost(reader, item))
                .collect::<Result<_>>()?,
            field_boosts: request
                .boost_by
                .iter()
                .map(|item| field_boost(reader, item))
                .collect::<Result<_>>()?,
            fields: request
                .fields
                .as_ref()
                .map(|names| stored_fields(reader, names))
                .transpose()?,
            view: needs_view.then(|| JsonView::new(reader)).transpose()?,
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

    /// The options that the request's keys give, without its timeout.
    pub fn options(&self) -> &SearchOptions {
        &self.options
    }

    /// The query for `text`, with the request's filters and boosts. With no text, it matches every
    /// document that the filters keep.
    ///
    /// # Errors
    /// As [`Query::parse`], if the request asks for the syntax.
    pub fn query(&self, text: Option<&str>) -> Result<Query> {
        let mut query = text.map_or_else(|| Ok(Query::everything()), |text| self.words(text))?;
        query = self.filters.iter().fold(query, Query::filter);
        query = self.boosts.iter().fold(query, Query::should);
        for (field, weight) in &self.field_boosts {
            query = query.boost_by(field, *weight);
        }
        Ok(query)
    }

    fn words(&self, text: &str) -> Result<Query> {
        let mut query = if self.request.syntax {
            Query::parse(text)?
        } else {
            Query::text(text)
        };
        if self.request.all {
            query = query.all_words();
        }
        if self.request.prefix {
            query = query.as_you_type();
        }
        if self.request.fuzzy {
            query = query.with_typos();
        }
        if let Some(synonyms) = &self.synonyms {
            query = query.synonyms(synonyms);
        }
        Ok(query)
    }

    /// Answers the request with `text` as its words. The hits, counts, snippets and explanations
    /// share one plan and one deadline.
    ///
    /// # Errors
    /// As [`query`](Self::query) and [`Reader::results`].
    pub fn search(&self, text: Option<&str>) -> Result<Response> {
        let start = Instant::now();
        let timed = self.request.timeout.map(|milliseconds| {
            (self.options.clone()).deadline(start + Duration::from_millis(milliseconds.into()))
        });
        let options = timed.as_ref().unwrap_or(&self.options);
        let gives_suggestion = self.request.suggest || self.request.correct;
        let suggestion = match text {
            Some(text) if gives_suggestion => self.suggestion(text, options)?,
            _ => None,
        };
        let complete = || self.completions(text.unwrap_or_default(), options);
        let completions = self.request.complete.then(complete).transpose()?;
        let corrected = suggestion.as_deref().filter(|_| self.request.correct);
        let query = self.query(corrected.or(text))?;
        let ranks_by_tfidf = self.tfidf.as_ref().filter(|_| !self.request.count);
        let prepared = if self.request.count || ranks_by_tfidf.is_some() {
            self.reader
                .prepare(&query, &options.clone().limit(0).offset(0))?
        } else {
            self.reader.prepare(&query, options)?
        };
        let mut results = prepared.results()?;
        if let Some(tfidf) = ranks_by_tfidf {
            results.hits = tfidf.search(&query, options)?;
        }
        let mut response = Response {
            results,
            took: start.elapsed(),
            details: Vec::new(),
            suggestion,
            completions,
            gives_suggestion,
            gives_hits: !self.request.count,
            gives_snippets: !self.request.no_snippet,
            gives_cursor: !self.request.sort.is_empty() || self.request.group.is_some(),
        };
        if self.view.is_some() || !self.request.no_snippet || self.request.explain {
            let details = response.hits().iter().map(|hit| {
                options.check_cancelled()?;
                self.details(&prepared, hit)
            });
            response.details = details.collect::<Result<_>>()?;
        }
        Ok(response)
    }

    /// Suggestions must not give away the words of documents that the filters exclude.
    fn filter(&self) -> Query {
        self.filters.iter().fold(Query::everything(), Query::filter)
    }

    fn completions(&self, text: &str, options: &SearchOptions) -> Result<Vec<String>> {
        self.reader.complete_matching(text, self.filter(), options)
    }

    /// Under `prefix`, a last word that can be finished is not misspelt.
    fn suggestion(&self, text: &str, options: &SearchOptions) -> Result<Option<String>> {
        let mut end = text.len();
        if self.request.prefix {
            let last = text.trim_end_matches(|c: char| !c.is_whitespace()).len();
            let completions = self.completions(&text[last..], &options.clone().limit(1))?;
            if !completions.is_empty() {
                end = last;
            }
        }
        let (finished, unfinished) = text.split_at(end);
        let suggestion = self
            .reader
            .suggest_matching(finished, self.filter(), options)?;
        Ok(suggestion.map(|suggestion| suggestion + unfinished))
    }

    fn details(&self, prepared: &PreparedQuery, hit: &Hit) -> Result<Details> {
        let mut details = Details::default();
        if self.request.explain {
            details.explanation = prepared.explain_hit(hit)?;
        }
        if self.view.is_none() && self.request.no_snippet {
            return Ok(details);
        }
        let document = self.reader.document(hit)?;
        let mut document = document.unwrap_or_else(|| Document::new(hit.id()));
        if !self.request.no_snippet {
            details.snippet = prepared.snippet(&document)?;
        }
        if let Some(view) = &self.view {
            let source = self.request.source.then(|| view.source(&document));
            if let Some(names) = &self.fields {
                document.retain(|name| names.iter().any(|wanted| is_at_or_below(name, wanted)));
            }
            let gives_fields = self.fields.as_ref().is_none_or(|names| !names.is_empty());
            let fields = gives_fields.then(|| view.fields(&document));
            details.stored = Some(Stored {
                document,
                fields,
                source,
            });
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

/// Each is a clause of its own, so that a facet can leave out those on its field.
fn filters(reader: &Reader, request: &Request) -> Result<Vec<Query>> {
    let mut filters = request.filter.clauses(reader)?;
    if !request.filter_any.is_empty() {
        filters.push(Query::any(request.filter_any.clauses(reader)?));
    }
    let has = |name: &String| Query::has(fields::spelling(reader, name));
    filters.extend(request.has.iter().map(has));
    let lacks = |name| Query::everything().must_not(has(name));
    filters.extend(request.lacks.iter().map(lacks));
    Ok(filters)
}

fn boost(reader: &Reader, item: &str) -> Result<Query> {
    let (condition, amount) = split_number(item, '^', "boost", "CONDITION^N")?;
    let condition = condition.parse::<Condition>()?.query(reader)?;
    Ok(condition.constant_score(amount as f32))
}

fn field_boost(reader: &Reader, item: &str) -> Result<(String, f32)> {
    let (name, weight) = if item.contains('=') {
        split_number(item, '=', "boost", "FIELD=WEIGHT")?
    } else {
        (item, 1.0)
    };
    Ok((
        fields::spelling(reader, name.trim()).to_owned(),
        weight as f32,
    ))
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
        let found = fields::require(reader, name, |_| true, "stored")?;
        Ok(found.map_or(&**name, |(name, _)| name).to_owned())
    });
    spelt.collect()
}
