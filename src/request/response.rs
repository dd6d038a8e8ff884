//! The answer to a request, and its JSON.

use std::time::Duration;

use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::document::{Document, Value};
use crate::highlight::Snippet;
use crate::hits::{Bucket, FieldStats, Hit, Results};
use crate::search::{Explanation, ScorePart};

/// The answer to a [`Request`](super::Request): its results, and each hit's document and snippet.
///
/// With `serde_json` it serializes as the command prints it: `took_us` and `hits`, and then
/// `total`, `facets`, `histograms`, `stats`, `next`, `suggestion` and `completions` where the
/// request asked for them.
#[derive(Clone, Debug)]
pub struct Response {
    pub(super) results: Results,
    /// One for each hit, or none at all.
    pub(super) details: Vec<Details>,
    pub(super) took: Duration,
    pub(super) suggestion: Option<String>,
    /// None unless the request asked for them.
    pub(super) completions: Option<Vec<String>>,
    pub(super) gives_suggestion: bool,
    pub(super) gives_hits: bool,
    pub(super) gives_snippets: bool,
    pub(super) gives_cursor: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub stored: Option<Stored>,
    pub snippet: Option<Snippet>,
    pub explanation: Option<Explanation>,
}

/// A hit's document, with the JSON that the request asked for.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub document: Document,
    pub fields: Option<String>,
    pub source: Option<String>,
}

impl Response {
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
        Some(&self.details.get(index)?.stored.as_ref()?.document)
    }

    /// The snippet of the hit at `index` of the page, if it has text to show.
    pub fn snippet(&self, index: usize) -> Option<&Snippet> {
        self.details.get(index)?.snippet.as_ref()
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
        if self.gives_hits {
            let hits = self.hits().iter().enumerate().map(|(index, hit)| Detailed {
                hit,
                details: self.details.get(index),
                gives_snippet: self.gives_snippets,
            });
            map.serialize_entry("hits", &Vec::from_iter(hits))?;
        }
        if let Some(total) = results.total() {
            map.serialize_entry("total", &total)?;
        }
        by_field(&mut map, "facets", results.facets(), |buckets| {
            Buckets("value", buckets)
        })?;
        by_field(&mut map, "histograms", results.histograms(), |buckets| {
            Buckets("from", buckets)
        })?;
        by_field(&mut map, "stats", results.stats(), |stats| stats)?;
        if self.gives_cursor {
            map.serialize_entry("next", &results.next())?;
        }
        if self.gives_suggestion {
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

/// The key for a bucket's value, and the buckets.
struct Buckets<'a>(&'static str, &'a [Bucket]);

impl Serialize for Buckets<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|bucket| {
            let count = Value::from(bucket.count());
            Object(vec![(self.0, bucket.value().clone()), ("count", count)])
        }))
    }
}

struct Detailed<'a> {
    hit: &'a Hit,
    details: Option<&'a Details>,
    gives_snippet: bool,
}

impl Serialize for Detailed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", self.hit.id())?;
        map.serialize_entry("score", &self.hit.score())?;
        let Some(details) = self.details else {
            return map.end();
        };
        if let Some(stored) = &details.stored {
            for (key, json) in [("fields", &stored.fields), ("source", &stored.source)] {
                if let Some(json) = json {
                    let raw: &RawValue = serde_json::from_str(json).map_err(S::Error::custom)?;
                    map.serialize_entry(key, raw)?;
                }
            }
        }
        if self.gives_snippet {
            map.serialize_entry("snippet", &details.snippet)?;
        }
        if let Some(explanation) = &details.explanation {
            map.serialize_entry("explain", explanation.parts())?;
        }
        map.end()
    }
}

impl Serialize for Snippet {
    /// The `ranges` are pairs of byte offsets into the `text`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ranges = self.ranges().iter().map(|range| [range.start, range.end]);
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("field", self.field())?;
        map.serialize_entry("text", self.text())?;
        map.serialize_entry("ranges", &Vec::from_iter(ranges))?;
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
