//! `lexmap search`: one query, or a batch.

mod args;
mod print;
mod searcher;

use std::io::Write;
use std::path::Path;

use indicatif::ProgressBar;

pub use args::Args;

use crate::failure::{Failure, Result};
use crate::input::{CellKind, ID_NAMES, Input, Record};
use crate::output::{Out, count, warn};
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
        let input = Input::records(path, &self.input)?;
        // A program that feeds a pipe may wait for each answer before it asks again.
        let piped = input.bytes().is_none();
        let mut blank = 0;
        let notes = input.read(&ProgressBar::hidden(), &mut |_, record| {
            let id = match record.find(&ID_NAMES) {
                Some(place) => record.id(place)?.to_owned(),
                None => record.row.unwrap_or_default().to_string(),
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
    let Some(place) = record.find(&["text", "query"]) else {
        let names = record.names();
        return Err(Failure::input(format!(
            "the query has no \"text\"; it has {names}"
        )).hint("in a table, --skip-lines passes over a title, and --columns stands in for a header"));
    };
    let cell = &record.cells[place];
    let repeats = record.cells[place + 1..]
        .iter()
        .filter(|other| other.kind != CellKind::Empty);
    match repeats.into_iter().any(|other| other.name == cell.name) {
        true => Err(Failure::input("the query's \"text\" has several values")),
        false => Ok(&cell.value),
    }
}
