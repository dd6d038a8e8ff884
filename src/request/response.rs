//! The answer to a request, and its JSON.

use std::sync::Arc;
use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::api::{PreparedQuery, Reader, Stats};
use crate::document::{Document, TimeZone};
use crate::error::Result;
use crate::highlight::{Snippet, SnippetOptions};
use crate::hits::{Bucket, FieldStats, Hit, Results, Sides, Step};
use crate::query::Query;
use crate::records::JsonView;
use crate::search::{Explanation, ScorePart, SearchOptions};

/// The answer to a [`Request`](super::Request): its results, and each hit's document and snippet.
///
/// With `serde_json` it serializes as the command prints it: `took_us` and `hits`, and then
/// `total`, `facets`, `histograms`, `stats`, `next`, `suggestion` and `completions` where the
/// request asked for them.
#[derive(Clone, Debug)]
pub struct Response {
    pub(super) query: PreparedQuery,
    /// With the number of each hit's `snippets`, if the request gave one.
    pub(super) snippet_options: (Option<usize>, SnippetOptions),
    pub(super) results: Results,
    /// One for each hit, or none at all.
    pub(super) details: Vec<Details>,
    pub(super) took: Duration,
    pub(super) suggestion: Option<String>,
    /// None unless the request asked for them.
    pub(super) completions: Option<Vec<String>>,
    pub(super) shown: Shown,
}

/// What the request asked to have in the JSON.
#[derive(Clone, Debug, Default)]
pub(super) struct Shown {
    /// Of the dates at which intervals start.
    pub zone: TimeZone,
    pub suggestion: bool,
    pub hits: bool,
    pub snippets: bool,
    pub cursor: bool,
    pub fields: bool,
    pub vectors: bool,
    pub utf16: bool,
    /// None if no hit needs its stored document as JSON.
    pub view: Option<Arc<JsonView>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    /// With only the fields that the request asked for.
    pub document: Option<Document>,
    /// With all its fields, if the request asked for its record.
    pub whole: Option<Document>,
    pub snippet: Option<Snippet>,
    pub snippets: Option<Vec<Snippet>>,
    pub explanation: Option<Explanation>,
}

pub(super) fn read(reader: &Reader, hit: &Hit, with_vectors: bool) -> Result<Document> {
    let document = if with_vectors {
        reader.whole_document(hit)
    } else {
        reader.document(hit)
    };
    Ok(document?.unwrap_or_else(|| Document::new(hit.id())))
}

impl Response {
    /// Reads a hit's document now, with its vectors if the request asked for them.
    ///
    /// # Errors
    /// [`Damaged`](crate::ErrorKind::Damaged).
    pub fn read(&self, hit: &Hit) -> Result<Document> {
        read(self.query.reader(), hit, self.shown.vectors)
    }

    /// Makes the best snippet of a hit's document now, or `all` that the request asked for.
    ///
    /// # Errors
    /// As [`PreparedQuery::snippets`].
    pub fn make_snippets(&self, document: &Document, all: bool) -> Result<Vec<Snippet>> {
        let (count, options) = &self.snippet_options;
        self.query
            .snippets(document, count.filter(|_| all).unwrap_or(1), options)
    }

    /// Makes the offsets in its JSON count UTF-16 code units.
    pub(crate) fn count_in_utf16(&mut self, utf16: bool) {
        self.shown.utf16 = utf16;
    }

    /// Hits that no query found, such as the [similar](crate::TfIdf::similar) documents in `reader`.
    ///
    /// # Errors
    /// As [`Reader::prepare`].
    pub fn of_hits(reader: &Reader, hits: Vec<Hit>) -> Result<Self> {
        Ok(Self {
            query: reader.prepare(Query::everything(), &SearchOptions::new())?,
            results: Results {
                hits,
                ..Results::default()
            },
            snippet_options: Default::default(),
            details: Vec::new(),
            took: Duration::ZERO,
            suggestion: None,
            completions: None,
            shown: Shown {
                hits: true,
                ..Shown::default()
            },
        })
    }

    /// The query that was run, with any correction and without its deadline. With its
    /// [reader](PreparedQuery::reader), it gives the documents and snippets that the request left out.
    pub fn query(&self) -> &PreparedQuery {
        &self.query
    }

    /// The page, in order.
    pub fn hits(&self) -> &[Hit] {
        self.results.hits()
    }

    /// The hits with the total, the facets, the histograms, the statistics and the cursor.
    pub fn results(&self) -> &Results {
        &self.results
    }

    /// The stored fields that the request asked for, of the hit at `index` of the page.
    pub fn document(&self, index: usize) -> Option<&Document> {
        self.details.get(index)?.document.as_ref()
    }

    /// The snippet of the hit at `index` of the page, if it has text to show.
    pub fn snippet(&self, index: usize) -> Option<&Snippet> {
        self.details.get(index)?.snippet.as_ref()
    }

    /// Its several snippets, if the request asked for them.
    pub fn snippets(&self, index: usize) -> Option<&[Snippet]> {
        self.details.get(index)?.snippets.as_deref()
    }

    /// The parts of the score of the hit at `index` of the page, if the request asked for them.
    pub fn explanation(&self, index: usize) -> Option<&Explanation> {
        self.details.get(index)?.explanation.as_ref()
    }

    /// The text with its unknown words corrected, if the request asked and there is a correction.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }

    /// The text with each way to finish its last word, if the request asked for them.
    pub fn completions(&self) -> &[String] {
        self.completions.as_deref().unwrap_or_default()
    }

    /// The time from the text to the results, without that for documents and snippets.
    pub fn took(&self) -> Duration {
        self.took
    }
}

impl Serialize for Response {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let results = &self.results;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("took_us", &(self.took.as_nanos() as f64 / 1000.0))?;
        if self.shown.hits {
            let hits = self.hits().iter().enumerate().map(|(index, hit)| Detailed {
                hit,
                sides: results.sides().get(index),
                details: self.details.get(index),
                shown: &self.shown,
            });
            map.serialize_entry("hits", &Vec::from_iter(hits))?;
        }
        if let Some(total) = results.total() {
            map.serialize_entry("total", &total)?;
        }
        by_field(&mut map, "facets", results.facets(), |buckets| {
            Buckets("value", buckets, None)
        })?;
        by_field(&mut map, "histograms", results.histograms(), |buckets| {
            Buckets("from", buckets, Some(&self.shown.zone))
        })?;
        by_field(&mut map, "stats", results.stats(), |stats| stats)?;
        if self.shown.cursor {
            map.serialize_entry("next", &results.next())?;
        }
        if self.shown.suggestion {
            map.serialize_entry("suggestion", &self.suggestion)?;
        }
        if let Some(completions) = &self.completions {
            map.serialize_entry("completions", completions)?;
        }
        map.end()
    }
}

/// Adds an object with a member for each field, unless there are none.
fn by_field<'a, M: SerializeMap, T, V: Serialize>(
    map: &mut M,
    key: &str,
    fields: impl Iterator<Item = (&'a str, T)>,
    json: impl Fn(T) -> V,
) -> Result<(), M::Error> {
    let members = Vec::from_iter(fields.map(|(field, value)| (field, json(value))));
    if members.is_empty() {
        return Ok(());
    }
    map.serialize_entry(key, &Object(members))
}

/// An object whose members keep their order.
struct Object<'a, V>(Vec<(&'a str, V)>);

impl<V: Serialize> Serialize for Object<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// The key for a bucket's value, the buckets, and the zone to write their dates in.
struct Buckets<'a>(&'static str, &'a [Bucket], Option<&'a TimeZone>);

impl Serialize for Buckets<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|bucket| ShownBucket(self, bucket)))
    }
}

struct ShownBucket<'a>(&'a Buckets<'a>, &'a Bucket);

impl Serialize for ShownBucket<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(&Buckets(key, _, zone), bucket) = *self;
        let mut map = serializer.serialize_map(None)?;
        match zone.zip(bucket.value().as_date()) {
            Some((zone, date)) => map.serialize_entry(key, &zone.format(date))?,
            None => map.serialize_entry(key, bucket.value())?,
        }
        map.serialize_entry("count", &bucket.count())?;
        if let Some(facet) = bucket.facet() {
            map.serialize_entry("facet", &Buckets("value", facet, None))?;
        }
        map.end()
    }
}

struct Detailed<'a> {
    hit: &'a Hit,
    sides: Option<&'a Sides>,
    details: Option<&'a Details>,
    shown: &'a Shown,
}

impl Serialize for Detailed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", self.hit.id())?;
        map.serialize_entry("score", &self.hit.score())?;
        if let Some(sides) = self.sides {
            map.serialize_entry(
                "scores",
                &Object(vec![
                    ("text", Some(sides.text())),
                    ("vector", sides.vector()),
                ]),
            )?;
        }
        let Some(details) = self.details else {
            return map.end();
        };
        if let Some(view) = &self.shown.view {
            if let Some(document) = details.document.as_ref().filter(|_| self.shown.fields) {
                map.serialize_entry("fields", &view.fields(document))?;
            }
            if let Some(document) = &details.whole {
                map.serialize_entry("source", &view.source(document))?;
            }
        }
        if self.shown.snippets {
            let counted = |snippet| Counted(snippet, self.shown.utf16);
            map.serialize_entry("snippet", &details.snippet.as_ref().map(counted))?;
            if let Some(snippets) = &details.snippets {
                map.serialize_entry("snippets", &Vec::from_iter(snippets.iter().map(counted)))?;
            }
        }
        if let Some(explanation) = &details.explanation {
            map.serialize_entry("explain", explanation.parts())?;
        }
        map.end()
    }
}

impl Serialize for Snippet {
    /// The `ranges` are pairs of byte offsets into the `text`, which is at `start` in its value.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Counted(self, false).serialize(serializer)
    }
}

/// A snippet, and whether its offsets are to count UTF-16 code units.
struct Counted<'a>(&'a Snippet, bool);

impl Serialize for Counted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(snippet, utf16) = *self;
        let (text, mut counted) = (snippet.text(), (0, 0));
        // The offsets ascend, so each is counted on from the last.
        let mut units = |end: usize| {
            counted = (
                end,
                counted.1
                    + text
                        .get(counted.0..end)
                        .map_or(0, |part| part.encode_utf16().count()),
            );
            counted.1
        };
        let ranges = snippet
            .ranges()
            .iter()
            .map(|range| [range.start, range.end]);
        let ranges = ranges.map(|range| if utf16 { range.map(&mut units) } else { range });
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("field", snippet.field())?;
        if snippet.value() > 0 {
            map.serialize_entry("value", &snippet.value())?;
        }
        map.serialize_entry("text", text)?;
        map.serialize_entry("ranges", &Vec::from_iter(ranges))?;
        map.serialize_entry(
            "start",
            &if utf16 {
                snippet.start_in_utf16()
            } else {
                snippet.start()
            },
        )?;
        map.end()
    }
}

impl Serialize for ScorePart {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(8))?;
        map.serialize_entry("label", self.label())?;
        map.serialize_entry("score", &self.score())?;
        map.serialize_entry("idf", &self.idf())?;
        map.serialize_entry("frequency", &self.frequency())?;
        map.serialize_entry("df", &self.df())?;
        map.serialize_entry("length", &self.length())?;
        map.serialize_entry("average_length", &self.average_length())?;
        map.serialize_entry("boost", &self.boost())?;
        map.end()
    }
}

impl Serialize for FieldStats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("count", &self.count())?;
        map.serialize_entry("min", &self.min())?;
        map.serialize_entry("max", &self.max())?;
        map.serialize_entry("sum", &self.sum())?;
        map.end()
    }
}

impl Serialize for Step {
    /// As the text that it parses from.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(width) => width.serialize(serializer),
            period => serializer.serialize_str(&format!("{period:?}").to_lowercase()),
        }
    }
}

impl Serialize for Stats {
    /// The `metadata` has each value as text.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let texts = self
            .metadata()
            .map(|(key, value)| (key, String::from_utf8_lossy(value)));
        let mut map = serializer.serialize_map(Some(6))?;
        map.serialize_entry("documents", &self.documents())?;
        map.serialize_entry("deleted", &self.deleted())?;
        map.serialize_entry("segments", &self.segments())?;
        map.serialize_entry("tokens", &self.tokens())?;
        map.serialize_entry("bytes", &self.bytes())?;
        map.serialize_entry("metadata", &Object(texts.collect()))?;
        map.end()
    }
}
