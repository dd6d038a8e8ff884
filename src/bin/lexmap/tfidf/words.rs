//! `lexmap keywords` and `summarize`.

use std::io::Write;

use lexmap::{ErrorKind, Keyword};

use super::open::{SpaceArgs, SubjectArgs};
use crate::failure::{Failure, Result};
use crate::output::{Out, Safe, Style, json_line, object, paragraph};

/// Print the words that tell most about a document or a new text
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap keywords blog.lexmap post-17 -k 5
  lexmap keywords blog.lexmap --file draft.md --min-df 2")]
pub struct Keywords {
    #[command(flatten)]
    subject: SubjectArgs,
    /// How many words to print
    #[arg(short, long = "limit", value_name = "N", default_value_t = 10)]
    k: usize,
    #[command(flatten)]
    space: SpaceArgs,
}

impl Keywords {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let (_, tfidf) = self.space.open(&self.subject.index, "Weighing")?;
        let keywords =
            (self.subject).with(|subject| tfidf.keywords(subject, self.k).map_err(explain))?;
        if json {
            return Ok(json_line(out, &object! { keywords: keywords })?);
        }
        let style = Style::stdout();
        for keyword in &keywords {
            let weight = style.faint(format!("{:7.3}", keyword.weight()));
            writeln!(out, "{weight}  {}", Safe(keyword.word()))?;
        }
        if keywords.is_empty() {
            writeln!(out, "{}", style.faint("No keywords."))?;
        }
        Ok(())
    }
}

/// Print the most informative sentences of a document or a new text, in their order
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap summarize blog.lexmap post-17
  lexmap summarize blog.lexmap --file report.txt -k 5")]
pub struct Summarize {
    #[command(flatten)]
    subject: SubjectArgs,
    /// How many sentences to print
    #[arg(short, long = "limit", value_name = "N", default_value_t = 3)]
    k: usize,
    #[command(flatten)]
    space: SpaceArgs,
}

impl Summarize {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let (_, tfidf) = self.space.open(&self.subject.index, "Weighing")?;
        let sentences =
            (self.subject).with(|subject| tfidf.summarize(subject, self.k).map_err(explain))?;
        if json {
            return Ok(json_line(out, &object! { sentences: sentences })?);
        }
        let style = Style::stdout();
        for sentence in &sentences {
            paragraph(out, style, 0, sentence, &[])?;
        }
        if sentences.is_empty() {
            writeln!(out, "{}", style.faint("No sentences."))?;
        }
        Ok(())
    }
}

fn explain(error: lexmap::Error) -> Failure {
    match error.kind() {
        ErrorKind::NotStored => {
            Failure::from(error).hint("use --text or --file, or index without --no-store")
        }
        _ => error.into(),
    }
}

/// The words alone, still to be escaped.
pub fn listed(keywords: &[Keyword]) -> String {
    let words: Vec<_> = keywords.iter().map(Keyword::word).collect();
    words.join(", ")
}
