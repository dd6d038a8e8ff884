//! `lexmap search`: one query, or a batch.

mod args;
mod print;
mod searcher;

use std::io::Write;
use std::path::Path;

use indicatif::ProgressBar;
use lexmap::Record;

pub use args::Args;

use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Out, count, some_of, warn};
use print::Printer;
use searcher::Searcher;

impl Args {
    pub fn run(&self, out: &mut Out, json: bool) -> Result {
        if json && self.trec {
            return Err(Failure::usage("give --json or --trec, not both"));
        }
        let searcher = Searcher::open(self)?;
        let printer = Printer::new(&searcher, json)?;
        let Some(path) = &self.queries else {
            let answer = searcher.answer(&self.query.join(" "))?;
            if !json && searcher.reader.stats().documents() == 0 {
                warn("the index has no documents");
            }
            return printer.print(out, "q1", &answer);
        };
        self.batch(path, &searcher, &printer, out)
    }

    fn batch(&self, path: &Path, searcher: &Searcher, printer: &Printer, out: &mut Out) -> Result {
        let mut input = Input::records(path, &self.input)?;
        input.expect_columns(["query"]);
        // A program that feeds a pipe may wait for each answer before it asks again.
        let piped = input.bytes().is_none();
        let mut blank = 0;
        let notes = input.read(&ProgressBar::hidden(), &mut |origin, record| {
            let id = match record.id(None)? {
                Some((_, id)) => id.to_owned(),
                None => origin.row.unwrap_or_default().to_string(),
            };
            let text = query_text(&record)?;
            blank += u64::from(text.trim().is_empty());
            printer.print(out, &id, &searcher.answer(text)?)?;
            if piped {
                out.flush()?;
            }
            Ok(())
        })?;
        notes.report();
        if blank > 0 {
            warn(format!("{} had an empty query", count(blank, "record")));
        }
        Ok(())
    }
}

fn query_text<'a>(record: &'a Record) -> Result<&'a str> {
    let Some(name) = record.find(&["text", "query"]) else {
        let names = some_of(record.names());
        return Err(Failure::input(format!(
            "the query has no \"text\"; it has {names}"
        )).hint("in a table, --skip-lines passes over a title, and --columns stands in for a header"));
    };
    let mut texts = record.values().filter(|(own, _)| *own == name);
    match (texts.next(), texts.next()) {
        (first, None) => Ok(first.map_or("", |(_, text)| text)),
        _ => Err(Failure::input("the query's \"text\" has several values")),
    }
}
