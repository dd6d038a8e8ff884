//! `lexmap similar` and `duplicates`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use lexmap::{Hit, Reader, Subject, TfIdf};

use super::open::{SpaceArgs, SubjectArgs};
use super::vectors::for_each_vector;
use crate::commands::filter::FilterArgs;
use crate::failure::Result;
use crate::input;
use crate::output::{Json, JsonFloat, Out, Safe, Style, comma, paragraph, warn};

/// The shared terms shown for each hit.
const TERMS: usize = 10;

/// Find the documents most like a document or a new text, by cosine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap similar blog.lexmap post-17 -k 5 --filter lang=en
  lexmap similar blog.lexmap --ids posts.txt --json
  lexmap similar essays.lexmap --file submitted.txt --explain")]
#[command(mut_arg("id", |id| id.required_unless_present("ids")))]
pub struct Similar {
    #[command(flatten)]
    subject: SubjectArgs,
    /// A file of ids, one a line, to answer in order; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "text", "file"])]
    ids: Option<PathBuf>,
    /// How many documents to print
    #[arg(short, long = "limit", value_name = "N", default_value_t = 10)]
    k: usize,
    /// Print the shared terms that add most to each cosine
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    space: SpaceArgs,
}

type Shared = Vec<(String, f32)>;

impl Similar {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let (reader, tfidf) = self.space.open(&self.subject.index, "Weighing")?;
        let filter = self.filters.query(&reader)?;
        let answer = |out: &mut Out, subject: Subject, in_batch: Option<&str>| {
            let start = Instant::now();
            let hits = match &filter {
                Some(filter) => tfidf.similar_matching(subject, filter, self.k)?,
                None => tfidf.similar(subject, self.k)?,
            };
            let took = start.elapsed().as_secs_f64() * 1e6;
            let shared = self
                .explain
                .then(|| shared(&reader, &tfidf, subject, &hits));
            let shared = shared.transpose()?.unwrap_or_default();
            match (json, in_batch) {
                (true, Some(id)) => write!(out, "{{\"id\":{},\"took_us\":{took:.2},", Json(id))?,
                (true, None) => write!(out, "{{")?,
                (false, Some(id)) => writeln!(out, "{}", Style::stdout().strong(Safe(id)))?,
                (false, None) => {}
            }
            if json {
                json_hits(out, &hits, &shared)
            } else {
                readable_hits(out, &hits, &shared)
            }
        };
        let Some(path) = &self.ids else {
            return self.subject.with(|subject| answer(out, subject, None));
        };
        let ids = input::read_to_string(path, self.subject.encoding)?;
        if ids.trim().is_empty() {
            warn("the file given to --ids has no ids");
        }
        for line in ids.lines() {
            // Space around an id is a slip, unless an id really has it.
            let id = if reader.contains(line)? {
                line
            } else {
                line.trim()
            };
            if !id.is_empty() {
                answer(out, Subject::Id(id), Some(id))?;
            }
        }
        Ok(())
    }
}

fn shared(reader: &Reader, tfidf: &TfIdf, subject: Subject, hits: &[Hit]) -> Result<Vec<Shared>> {
    let own = tfidf.vector(subject)?;
    let mut shared = Vec::new();
    let ids: Vec<_> = hits.iter().map(Hit::id).collect();
    for_each_vector(reader, tfidf, &ids, |_, vector| {
        let terms = vector.shared_terms(&own).into_iter().take(TERMS);
        shared.push(terms.map(|(term, part)| (term.to_owned(), part)).collect());
        Ok(())
    })?;
    Ok(shared)
}

/// Ends an object that is already open.
fn json_hits(out: &mut Out, hits: &[Hit], shared: &[Shared]) -> Result {
    write!(out, "\"hits\":[")?;
    for (n, hit) in hits.iter().enumerate() {
        let (id, score) = (Json(hit.id()), JsonFloat(hit.score()));
        write!(out, "{}{{\"id\":{id},\"score\":{score}", comma(n))?;
        if let Some(terms) = shared.get(n) {
            write!(out, ",\"terms\":[")?;
            for (n, (term, part)) in terms.iter().enumerate() {
                let (term, part) = (Json(term), JsonFloat(*part));
                write!(out, "{}{{\"term\":{term},\"score\":{part}}}", comma(n))?;
            }
            write!(out, "]")?;
        }
        write!(out, "}}")?;
    }
    Ok(writeln!(out, "]}}")?)
}

fn readable_hits(out: &mut Out, hits: &[Hit], shared: &[Shared]) -> Result {
    let style = Style::stdout();
    for (n, hit) in hits.iter().enumerate() {
        let score = style.faint(format!("{:.3}", hit.score()));
        writeln!(out, "{:>2}. {}  {score}", n + 1, style.name(Safe(hit.id())))?;
        if let Some(terms) = shared.get(n) {
            let terms: Vec<_> = terms
                .iter()
                .map(|(term, part)| format!("{term}={part:.3}"))
                .collect();
            paragraph(out, style, 4, &terms.join(" "), &[])?;
        }
    }
    if hits.is_empty() {
        writeln!(
            out,
            "{}",
            style.faint("No other document shares a weighted term with it.")
        )?;
    }
    Ok(())
}

/// List every pair of documents at or above a cosine, the closest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap duplicates news.lexmap
  lexmap duplicates essays.lexmap --threshold 0.7 --json")]
pub struct Duplicates {
    /// The index's folder
    index: PathBuf,
    /// The least cosine: above 0, and up to 1. Lower ones take much longer
    #[arg(long, value_name = "COSINE", default_value_t = 0.9, value_parser = threshold, allow_negative_numbers = true)]
    threshold: f32,
    #[command(flatten)]
    space: SpaceArgs,
}

fn threshold(text: &str) -> Result<f32, &'static str> {
    let cosine = text
        .trim()
        .parse()
        .ok()
        .filter(|&cosine| cosine > 0.0 && cosine <= 1.0);
    cosine.ok_or("give a number above 0 and up to 1, such as 0.9")
}

impl Duplicates {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let (_, tfidf) = self.space.open(&self.index, "Comparing")?;
        let pairs = tfidf.duplicates(self.threshold)?;
        if pairs.len() == 0 && !json {
            let message = format!("No pair reaches {}.", self.threshold);
            writeln!(out, "{}", Style::stdout().faint(message))?;
        }
        for pair in pairs {
            let ([a, b], score) = (pair.ids(), pair.score());
            match json {
                true => writeln!(
                    out,
                    "{{\"a\":{},\"b\":{},\"score\":{}}}",
                    Json(a),
                    Json(b),
                    JsonFloat(score)
                )?,
                false => writeln!(out, "{score:.3}\t{}\t{}", Safe(a), Safe(b))?,
            }
        }
        Ok(())
    }
}
