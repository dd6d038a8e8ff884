//! `lexmap similar` and `duplicates`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use lexmap::{Reader, Subject, TfIdf};
use serde::Serialize;

use super::open::{SpaceArgs, SubjectArgs};
use super::vectors::for_each_vector;
use crate::commands::filter::FilterArgs;
use crate::failure::Result;
use crate::input;
use crate::output::{Out, Safe, Style, json_line, object, paragraph, warn};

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

#[derive(Serialize)]
struct Neighbour<'a> {
    id: &'a str,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    terms: Option<Vec<Shared>>,
}

#[derive(Serialize)]
struct Shared {
    term: String,
    score: f32,
}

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
            let took_us = start.elapsed().as_nanos() as f64 / 1e3;
            let mut hits = Vec::from_iter(hits.iter().map(|hit| Neighbour {
                id: hit.id(),
                score: hit.score(),
                terms: None,
            }));
            if self.explain {
                explain(&reader, &tfidf, subject, &mut hits)?;
            }
            Ok(match (json, in_batch) {
                (true, Some(id)) => {
                    json_line(out, &object! { id: id, took_us: took_us, hits: hits })
                }
                (true, None) => json_line(out, &object! { hits: hits }),
                (false, _) => readable_hits(out, in_batch, &hits),
            }?)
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

fn explain(reader: &Reader, tfidf: &TfIdf, subject: Subject, hits: &mut [Neighbour]) -> Result {
    let own = tfidf.vector(subject)?;
    let ids = Vec::from_iter(hits.iter().map(|hit| hit.id));
    let mut hits = hits.iter_mut();
    for_each_vector(reader, tfidf, &ids, |_, vector| {
        let terms = vector.shared_terms(&own).into_iter().take(TERMS);
        let terms = terms.map(|(term, score)| Shared {
            term: term.into(),
            score,
        });
        hits.next().expect("each hit has a vector").terms = Some(terms.collect());
        Ok(())
    })
}

fn readable_hits(out: &mut Out, subject: Option<&str>, hits: &[Neighbour]) -> io::Result<()> {
    let style = Style::stdout();
    if let Some(id) = subject {
        writeln!(out, "{}", style.strong(Safe(id)))?;
    }
    for (n, hit) in hits.iter().enumerate() {
        let score = style.faint(format!("{:.3}", hit.score));
        writeln!(out, "{:>2}. {}  {score}", n + 1, style.name(Safe(hit.id)))?;
        if let Some(terms) = &hit.terms {
            let terms = terms
                .iter()
                .map(|Shared { term, score }| format!("{term}={score:.3}"));
            paragraph(out, style, 4, &Vec::from_iter(terms).join(" "), &[])?;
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
    /// Print each group that such pairs connect, the largest first, and not the pairs
    #[arg(long)]
    groups: bool,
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
        let is_empty = if self.groups {
            let groups = tfidf.duplicate_groups(self.threshold)?;
            for ids in &groups {
                if json {
                    json_line(out, &object! { ids: ids })?;
                } else {
                    let ids = Vec::from_iter(ids.iter().map(|id| Safe(id).to_string()));
                    writeln!(out, "{}", ids.join("\t"))?;
                }
            }
            groups.is_empty()
        } else {
            let pairs = tfidf.duplicates(self.threshold)?;
            let is_empty = pairs.len() == 0;
            for ([a, b], score) in pairs.map(|pair| (pair.ids(), pair.score())) {
                if json {
                    json_line(out, &object! { a: a, b: b, score: score })?;
                } else {
                    writeln!(out, "{score:.3}\t{}\t{}", Safe(a), Safe(b))?;
                }
            }
            is_empty
        };
        if is_empty && !json {
            let message = format!("No pair reaches {}.", self.threshold);
            writeln!(out, "{}", Style::stdout().faint(message))?;
        }
        Ok(())
    }
}
