//! The flags of `lexmap search`.

use std::path::PathBuf;

use crate::commands::filter::FilterArgs;
use crate::input::InputArgs;
use crate::tfidf::weighting::{WeightingArgs, within};

/// Find the documents that best match a query, or each of a batch of queries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap search notes.lexmap 'boiler repair'
  lexmap search notes.lexmap --syntax '+boiler -gas \"service plan\" title:invoice'
  lexmap search shop.lexmap 'wireles head' --fuzzy --prefix --filter 'price<100'
  lexmap search shop.lexmap --filter 'brand=Acme' --count
  lexmap search papers.lexmap --queries topics.jsonl -k 1000 --trec > run.txt
  lexmap search notes.lexmap 'boiler repair' --scorer tfidf --tf sublinear
  lexmap search notes.lexmap -- '-a query that starts with a dash'")]
pub struct Args {
    /// The index's folder
    pub index: PathBuf,
    /// The words to look for; leave them out to list the matches of a filter
    #[arg(required_unless_present_any = ["queries", "filter", "filter_any"], allow_negative_numbers = true)]
    pub query: Vec<String>,
    /// A batch to run in order: JSON Lines, CSV or TSV with id (or _id) and text; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    pub queries: Option<PathBuf>,
    /// Another shard to search as one with INDEX, with their statistics pooled; repeatable
    #[arg(long, value_name = "OTHER")]
    pub with: Vec<PathBuf>,
    /// Fail if a query runs for longer than this
    #[arg(long, value_name = "MILLISECONDS")]
    pub timeout: Option<u32>,

    /// Every word must match; by default any may
    #[arg(long, help_heading = "Matching")]
    pub all: bool,
    /// Read operators: +must -not "a phrase" "near by"~2 title:word pre* fuzzy~1 boost^2, AND OR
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
    pub synonyms: Option<PathBuf>,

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
    /// Print a TREC run
    #[arg(long, help_heading = "Output")]
    pub trec: bool,

    #[command(flatten)]
    pub filters: FilterArgs,
    #[command(flatten)]
    pub ranking: RankingArgs,
    #[command(flatten)]
    pub input: InputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Ranking")]
pub struct RankingArgs {
    /// A text field's BM25F weight, such as title=2; repeatable
    #[arg(long, value_name = "FIELD=WEIGHT", value_parser = weight)]
    pub weight: Vec<(String, f64)>,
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
    pub weighting: WeightingArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scorer {
    /// Okapi BM25, or BM25F with --weight
    Bm25,
    /// The sum of the document's TF-IDF weights of the query's terms
    Tfidf,
}

fn number(text: &str, valid: impl Fn(f64) -> bool) -> Option<f64> {
    (text.trim().parse().ok()).filter(|&number: &f64| number.is_finite() && valid(number))
}

fn k1(text: &str) -> Result<f64, &'static str> {
    number(text, |k1| k1 >= 0.0).ok_or("give a number from 0 up")
}

fn weight(text: &str) -> Result<(String, f64), &'static str> {
    let parse =
        |(field, weight): (&str, &str)| Some((field.to_owned(), number(weight, |w| w > 0.0)?));
    (text.rsplit_once('=').and_then(parse)).ok_or("write FIELD=WEIGHT, with a weight above 0")
}
