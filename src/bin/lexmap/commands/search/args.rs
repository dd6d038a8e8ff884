//! The flags of `lexmap search`. They serialize as a request's keys, so a new option needs only its flag.

use std::path::PathBuf;

use lexmap::TimeZone;
use serde::Serialize;
use serde_json::Value;

use crate::commands::filter::FilterArgs;
use crate::input::InputArgs;
use crate::tfidf::weighting::{WeightingArgs, within};

/// The flags, besides the filters, that need no words.
const WITHOUT_WORDS: [&str; 12] = [
    "queries",
    "vector",
    "like",
    "total",
    "facet",
    "facet_unfiltered",
    "histogram",
    "stats",
    "sort",
    "group",
    "boost",
    "boost_by",
];

/// Find the documents that best match a query, or each of a batch of queries
#[derive(clap::Args, Serialize)]
#[command(after_help = "\
Examples:
  lexmap search notes.lexmap 'boiler repair'
  lexmap search notes.lexmap --syntax '+boiler -gas \"service plan\" title:invoice'
  lexmap search shop.lexmap 'wireles head' --fuzzy --prefix --filter 'price<100'
  lexmap search shop.lexmap --filter 'brand=Acme' --count
  lexmap search shop.lexmap lamp --total --facet brand --sort price:desc --fields name,price
  lexmap search papers.lexmap --queries topics.jsonl -k 1000 --trec > run.txt
  lexmap search notes.lexmap 'boiler repair' --scorer tfidf --tf sublinear
  lexmap search notes.lexmap -- '-a query that starts with a dash'")]
pub struct Args {
    /// The index's folder
    #[serde(skip)]
    pub index: PathBuf,
    /// The words to look for; with a filter, a sort, a facet or --total, leave them out to match every document
    #[arg(required_unless_present_any = FilterArgs::NAMES.into_iter().chain(WITHOUT_WORDS), allow_negative_numbers = true)]
    #[serde(skip)]
    pub query: Vec<String>,
    /// A batch to run in order: JSON Lines, CSV or TSV with id (or _id) and text; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    #[serde(skip)]
    pub queries: Option<PathBuf>,
    /// Another shard to search as one with INDEX, with their statistics pooled; repeatable
    #[arg(long, value_name = "OTHER")]
    #[serde(skip)]
    pub with: Vec<PathBuf>,
    /// Fail if a query runs for longer than this
    #[arg(long, value_name = "MILLISECONDS")]
    pub timeout: Option<u32>,
    /// Let one heavy query run on this many cores, or on all for 0 [default: 1]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,

    /// Every word must match; by default any may
    #[arg(long, help_heading = "Matching")]
    pub all: bool,
    /// At least so many of the words must match, or such a share of them as 75%
    #[arg(long, value_name = "N[%]", help_heading = "Matching")]
    pub min_match: Option<String>,
    /// The zone of days and times that have no offset, and of histograms, such as Asia/Tokyo [default: UTC]
    #[arg(long, value_name = "NAME", help_heading = "Matching")]
    pub time_zone: Option<TimeZone>,
    /// Read operators: +must -not "a phrase" "near by"~2 title:word pre* *fix fuzzy~1 boost^2, AND OR
    /// NOT and parentheses; without this, a query is plain text
    #[arg(long, help_heading = "Matching")]
    pub syntax: bool,
    /// The last word may be unfinished
    #[arg(long, help_heading = "Matching")]
    pub prefix: bool,
    /// Words may have typos
    #[arg(long, help_heading = "Matching")]
    pub fuzzy: bool,
    /// Groups of synonyms, comma-separated, one group a line
    #[arg(long, value_name = "FILE", help_heading = "Matching")]
    #[serde(skip)]
    pub synonyms: Option<PathBuf>,
    /// Search for the query with its unknown words corrected, if it has any
    #[arg(long, help_heading = "Matching")]
    pub correct: bool,
    /// Widen the query with the telling words of its best hits, and search again
    #[arg(long, help_heading = "Matching")]
    pub feedback: bool,

    /// How many hits to print
    #[arg(
        short,
        long = "limit",
        value_name = "N",
        default_value_t = 10,
        help_heading = "Output"
    )]
    pub k: usize,
    /// How many of the best hits to pass over first
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Output")]
    pub offset: usize,
    /// Print the exact number of matches in place of hits
    #[arg(long, conflicts_with_all = ["explain", "trec"], help_heading = "Output")]
    pub count: bool,
    /// Print each score's parts
    #[arg(long, conflicts_with = "trec", help_heading = "Output")]
    pub explain: bool,
    /// Also print the query with its unknown words corrected, as the documents spell them
    #[arg(long, help_heading = "Output")]
    pub suggest: bool,
    /// Also print up to -k ways to finish the query's last word
    #[arg(long, help_heading = "Output")]
    pub complete: bool,
    /// Only these stored fields with each hit
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help_heading = "Output"
    )]
    pub fields: Option<Vec<String>>,
    /// With --json, each hit's record too, as it was given
    #[arg(long, help_heading = "Output")]
    pub source: bool,
    /// Each hit's vectors too
    #[arg(long, help_heading = "Output")]
    pub vectors: bool,
    /// Leave out the snippets
    #[arg(long, help_heading = "Output")]
    pub no_snippet: bool,
    /// Up to this many snippets of each hit, in the order of its text
    #[arg(
        long,
        value_name = "N",
        conflicts_with = "no_snippet",
        help_heading = "Output"
    )]
    snippets: Option<usize>,
    /// The most characters in a snippet [default: 160]
    #[arg(long, value_name = "CHARS", help_heading = "Output")]
    snippet_length: Option<usize>,
    /// Print a TREC run
    #[arg(long, conflicts_with_all = ["sort", "CountArgs"], help_heading = "Output")]
    #[serde(skip)]
    pub trec: bool,

    #[command(flatten)]
    #[serde(skip)]
    pub filters: FilterArgs,
    #[command(flatten)]
    #[serde(flatten)]
    nearest: VectorArgs,
    #[command(flatten)]
    #[serde(flatten)]
    pub counts: CountArgs,
    #[command(flatten)]
    #[serde(flatten)]
    pub order: OrderArgs,
    #[command(flatten)]
    #[serde(flatten)]
    pub ranking: RankingArgs,
    #[command(flatten)]
    #[serde(skip)]
    pub input: InputArgs,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Vectors")]
struct VectorArgs {
    /// Rank by nearness to this list of numbers, and by the words too if there are any; in an index
    /// with several vector fields, write {"FIELD": LIST}
    #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Value>())]
    vector: Option<Value>,
    /// The same, with the vector of this document, which is left out; or {"FIELD": ID}
    #[arg(long, value_name = "ID", allow_hyphen_values = true, value_parser = id_or_object)]
    like: Option<Value>,
    /// The vector's share of a hybrid score, from 0 to 1 [default: 0.5]
    #[arg(long, value_name = "W", value_parser = within(0.0..=1.0), allow_negative_numbers = true)]
    vector_weight: Option<f64>,
    /// Leave out the documents that are less similar than this
    #[arg(long, value_name = "S", value_parser = within(f64::MIN..=f64::MAX), allow_negative_numbers = true)]
    min_similarity: Option<f64>,
}

fn id_or_object(text: &str) -> Result<Value, std::convert::Infallible> {
    Ok(text
        .parse()
        .ok()
        .filter(Value::is_object)
        .unwrap_or_else(|| text.into()))
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Counts over all matches")]
pub struct CountArgs {
    /// The exact number of matches, beside the hits
    #[arg(long)]
    pub total: bool,
    /// The commonest values of a field; repeatable
    #[arg(long, value_name = "FIELD")]
    pub facet: Vec<String>,
    /// A facet that ignores the filters on its own field, so that a sidebar can offer other choices
    #[arg(long, value_name = "FIELD")]
    pub facet_unfiltered: Vec<String>,
    /// The most values in each facet [default: 10]
    #[arg(long, value_name = "N")]
    pub facet_limit: Option<usize>,
    /// The matches in each interval of a field; STEP is a number, minute, hour, day, week, month or
    /// year; repeatable
    #[arg(long, value_name = "FIELD=STEP")]
    pub histogram: Vec<String>,
    /// Also the commonest values of this field in each interval
    #[arg(long, value_name = "FIELD", requires = "histogram")]
    pub histogram_by: Option<String>,
    /// The count, least, greatest and sum of a number or date field's values; repeatable
    #[arg(long, value_name = "FIELD")]
    pub stats: Vec<String>,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Order")]
pub struct OrderArgs {
    /// Order by a field, by id or by _score, and ties by the next --sort; missing values come last
    #[arg(long, value_name = "FIELD[:desc]")]
    pub sort: Vec<String>,
    /// Sort keywords as this language's dictionary does, such as de or sv; und suits most
    #[arg(long, value_name = "LOCALE")]
    pub collate: Option<String>,
    /// The page after the one that gave this cursor as its "next"
    #[arg(
        long,
        value_name = "CURSOR",
        allow_hyphen_values = true,
        conflicts_with = "queries"
    )]
    pub after: Option<String>,
    /// Only the best hit for each value of a field
    #[arg(long, value_name = "FIELD")]
    pub group: Option<String>,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Ranking")]
pub struct RankingArgs {
    /// A text field's BM25F weight, such as title=2; repeatable
    #[arg(long, value_name = "FIELD=WEIGHT")]
    pub weight: Vec<String>,
    /// Add N to the score of the matches that meet a condition, such as 'name=git^10'; repeatable
    #[arg(long, value_name = "CONDITION^N")]
    pub boost: Vec<String>,
    /// Add W * ln(1 + a number field's value) to each score; W is 1 by default; repeatable
    #[arg(long, value_name = "FIELD[=W]")]
    pub boost_by: Vec<String>,
    /// Halve a score for each half-life of a date's age, such as sent=12h or sent=30d
    #[arg(long, value_name = "FIELD=HALF_LIFE")]
    pub decay: Option<String>,
    /// The present, for --decay [default: the clock's]
    #[arg(long, value_name = "TIME")]
    pub now: Option<String>,
    /// How slowly repeats of a word stop adding to a score, from 0 up [default: 1.2]
    #[arg(long, value_parser = k1, allow_negative_numbers = true)]
    pub k1: Option<f64>,
    /// How much a document's length counts against it, from 0 to 1 [default: 0.75]
    #[arg(long, value_parser = within(0.0..=1.0), allow_negative_numbers = true)]
    pub b: Option<f64>,
    /// The ranking; bm25 takes --idf positive (its default) or robertson, and no other weighting flag
    #[arg(long, default_value = "bm25")]
    pub scorer: Scorer,
    #[command(flatten)]
    #[serde(flatten)]
    pub weighting: WeightingArgs,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scorer {
    /// Okapi BM25, or BM25F with --weight
    Bm25,
    /// The sum of the document's TF-IDF weights of the query's terms
    Tfidf,
}

fn k1(text: &str) -> Result<f64, &'static str> {
    let k1 = text
        .trim()
        .parse()
        .ok()
        .filter(|k1| (0.0..f64::INFINITY).contains(k1));
    k1.ok_or("give a number from 0 up")
}
