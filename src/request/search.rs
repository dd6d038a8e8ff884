//! A search's keys. `options.rs` says what each does.

use serde::{Deserialize, Deserializer, Serialize};

use super::json::{Level, Members, read_with};
use super::{Filter, Response, Searcher, filter, pairs, vector};
use crate::api::Reader;
use crate::document::TimeZone;
use crate::error::{Error, Result};
use crate::hits::Step;
use crate::records::{names, optional_names};

/// One whole search, as data. Its keys are the long flags of `lexmap search`, with `_` for `-`.
///
/// Any key may be left out, and an unknown one is an error. A list of one may be given as its item,
/// and a list of `FIELD=VALUE` as an object. Field names match in any letter case.
///
/// ```
/// # let index = lexmap::Index::in_memory()?;
/// # let mut writer = index.writer()?;
/// # writer.put(lexmap::Document::new("a").text("name", "Brass lamp").keyword("tag", "home"))?;
/// # writer.commit()?;
/// let json = r#"{"text": "lamps", "filter": {"tag": "home"}, "weight": {"name": 2}}"#;
/// let request: lexmap::Request = serde_json::from_str(json)?;
/// let response = request.run(&index.reader()?)?;
/// assert_eq!(response.hits()[0].id(), "a");
/// assert_eq!(serde_json::to_value(&response)?["hits"][0]["fields"]["tag"], "home");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// The words to look for. With none, every document matches. A blank text matches nothing,
    /// unless the request filters, sorts or counts by a field, and then it is the same as none.
    pub text: Option<String>,
    /// Every word must match.
    pub all: bool,
    /// At least so many of the words must match, or such a share of them as `75%`.
    #[serde(deserialize_with = "text_or_number")]
    pub min_match: Option<String>,
    /// The text has [operators](crate::Query::parse).
    pub syntax: bool,
    /// The last word may be unfinished.
    pub prefix: bool,
    /// Words may have typos.
    pub fuzzy: bool,
    /// The lines of a [file of synonyms](crate::Synonyms::parse), such as `sofa, couch`.
    #[serde(deserialize_with = "names")]
    pub synonyms: Vec<String>,
    /// Gives the text with its unknown words corrected, from the documents that the filters keep.
    pub suggest: bool,
    /// Gives that suggestion, and searches for it in place of the text.
    pub correct: bool,
    /// Gives up to `k` ways to finish the last word, from the documents that the filters keep.
    pub complete: bool,
    /// Widens the query with the telling words of its best hits.
    pub feedback: bool,

    /// A vector to rank by, after its field if the index has several. With a text, the search is
    /// [hybrid](crate::Nearest::with_words). In JSON it is the list, or `{FIELD: list}`.
    #[serde(
        deserialize_with = "vector::read_floats",
        serialize_with = "vector::write"
    )]
    pub vector: Option<(Option<String>, Vec<f32>)>,
    /// As `vector`, with the id of a document whose vector it is. That document is left out.
    #[serde(deserialize_with = "vector::read_id", serialize_with = "vector::write")]
    pub like: Option<(Option<String>, String)>,
    /// The vector's share of a hybrid score: a half by default.
    pub vector_weight: Option<f32>,
    /// Leaves out the documents that are less similar than this.
    pub min_similarity: Option<f32>,

    /// Conditions that must all hold.
    pub filter: Option<Filter>,
    /// Another filter. In JSON it is a list of filters of which one must hold, so an empty list
    /// matches nothing.
    #[serde(
        deserialize_with = "filter::alternatives",
        skip_serializing_if = "Option::is_none"
    )]
    pub filter_any: Option<Filter>,
    /// Keyword, number or date fields in which a document must have a value.
    #[serde(deserialize_with = "names")]
    pub has: Vec<String>,
    /// Such fields in which it must have none.
    #[serde(deserialize_with = "names")]
    pub lacks: Vec<String>,
    /// The zone of the days and times that have no offset, and of histograms: UTC by default.
    pub time_zone: Option<TimeZone>,

    /// The most hits to give: 10 by default. The key `limit` means the same.
    #[serde(alias = "limit")]
    pub k: Option<usize>,
    /// The number of better hits to pass over.
    pub offset: usize,
    /// Each is `FIELD`, `FIELD:desc` or `_score`, and `id` is a field. Ties go by the next, and at last by id.
    #[serde(deserialize_with = "names")]
    pub sort: Vec<String>,
    /// The locale in whose dictionary's order keywords are sorted, such as `de` or `und`.
    pub collate: Option<String>,
    /// The `next` of the page before, from the same request.
    pub after: Option<String>,
    /// Gives only the best hit for each value of this field.
    pub group: Option<String>,

    /// Gives the exact number of matches in place of hits.
    pub count: bool,
    /// Gives the exact number of matches beside the hits.
    pub total: bool,
    /// Fields whose commonest values among the matches to count.
    #[serde(deserialize_with = "names")]
    pub facet: Vec<String>,
    /// As `facet`, but each ignores the filters on its own field, as a sidebar of choices needs.
    #[serde(deserialize_with = "names")]
    pub facet_unfiltered: Vec<String>,
    /// The most values in each facet: 10 by default.
    pub facet_limit: Option<usize>,
    /// Fields, each with the width of the intervals in which to count the matches.
    #[serde(deserialize_with = "pairs::of_fields")]
    pub histogram: Vec<(String, Step)>,
    /// A field whose commonest values to count in each interval of the histograms.
    pub histogram_by: Option<String>,
    /// Number or date fields whose count, least, greatest and sum to give.
    #[serde(deserialize_with = "names")]
    pub stats: Vec<String>,

    /// The stored fields to give with each hit: all by default, and none for an empty list.
    #[serde(deserialize_with = "optional_names")]
    pub fields: Option<Vec<String>>,
    /// Gives each hit's record too, as it was given.
    pub source: bool,
    /// Gives each hit's vectors too, among its fields and in its record.
    pub vectors: bool,
    /// Leaves out the snippets.
    pub no_snippet: bool,
    /// Gives up to this many snippets of each hit too, in the order of its text.
    pub snippets: Option<usize>,
    /// The most characters in a snippet: 160 by default.
    pub snippet_length: Option<usize>,
    /// Gives each score's parts.
    pub explain: bool,
    /// The milliseconds after which the request fails, its snippets included.
    pub timeout: Option<u32>,
    /// The most cores for one heavy search, or 0 for all. The default is 1.
    pub threads: Option<usize>,

    /// Text fields with their weights, for BM25F.
    #[serde(deserialize_with = "pairs::of_fields")]
    pub weight: Vec<(String, f64)>,
    /// Filters, each with what it adds to the score of the matches that meet it.
    #[serde(deserialize_with = "pairs::of_filters")]
    pub boost: Vec<(Filter, f32)>,
    /// Number fields, each with a weight W that adds W·ln(1 + value) to the score.
    #[serde(deserialize_with = "pairs::of_weighted_fields")]
    pub boost_by: Vec<(String, f32)>,
    /// A date field with a half-life, such as `12h` or `30d`, by which older documents' scores fade.
    #[serde(deserialize_with = "pairs::of_fields")]
    pub decay: Vec<(String, String)>,
    /// The present, for `decay`, in ISO 8601.
    pub now: Option<String>,
    /// BM25's k1: 1.2 by default.
    pub k1: Option<f64>,
    /// BM25's b: 0.75 by default.
    pub b: Option<f64>,
    /// The form of idf. BM25 takes `positive`, its default, or `robertson`.
    pub idf: Option<String>,

    /// `bm25`, the default, or `tfidf`, which alone takes the keys below. See
    /// [`Weighting`](crate::Weighting).
    pub scorer: Option<String>,
    /// The form of a term's count.
    pub tf: Option<String>,
    /// What a document's weights are divided by.
    pub norm: Option<String>,
    /// The slope of the pivoted norm.
    pub slope: Option<f64>,
    /// The base of logarithms: e by default.
    pub log_base: Option<f64>,
    /// Leaves out the terms that are in fewer documents.
    pub min_df: Option<u64>,
    /// Leaves out the terms that are in more than this share of the documents.
    pub max_df: Option<f64>,
    /// Of the other terms, keeps this many that occur most often.
    pub max_features: Option<usize>,
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    read_with(deserializer, |json| {
        let refusal = || Error::invalid(format!("{json} is neither a number nor a string"));
        Level::of(json)?.into_text().ok_or_else(refusal)
    })
}

impl Request {
    /// A search for `text`, with every other key at its default.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::default()
        }
    }

    /// Reads a JSON object, and refuses keys that do not go together.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput), which names the key at fault.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        let request: Self = Members::parse(json.as_ref())?.rest()?;
        request.weighting()?;
        Ok(request)
    }

    /// Answers the request. To run it with many texts, or with a cancel flag, use a [`Searcher`].
    ///
    /// # Errors
    /// As [`Searcher::new`] and [`Searcher::search`].
    pub fn run(&self, reader: &Reader) -> Result<Response> {
        Searcher::new(reader, self)?.search(self.query_text())
    }

    /// The text to search for, or `None` if the request is for all documents that its filters keep.
    pub fn query_text(&self) -> Option<&str> {
        let text = self.text.as_deref()?;
        let is_listing =
            self.filters().any(|filter| !filter.is_empty()) || self.aggregates() || self.orders();
        (!is_listing || !text.trim().is_empty()).then_some(text)
    }

    pub(super) fn zone(&self) -> TimeZone {
        self.time_zone.clone().unwrap_or_default()
    }

    /// The filters that a match must meet.
    pub(crate) fn filters(&self) -> impl Iterator<Item = Filter> {
        Filter::of_keys([&self.filter, &self.filter_any], &self.has, &self.lacks)
    }

    /// Whether it counts the matches by a field.
    fn aggregates(&self) -> bool {
        let lists = [&self.facet, &self.facet_unfiltered, &self.stats];
        !self.histogram.is_empty() || lists.iter().any(|list| !list.is_empty())
    }

    /// Whether anything but the words decides the order of the hits.
    pub(super) fn orders(&self) -> bool {
        let is_plain = self.sort.is_empty() && self.boost.is_empty() && self.boost_by.is_empty();
        !is_plain || self.after.is_some() || self.group.is_some()
    }
}
