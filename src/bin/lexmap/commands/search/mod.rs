//! `lexmap search`: one query, or a batch.

mod args;
mod batch;
mod print;
mod readable;
mod request;

use lexmap::{Response, Searcher};

pub use args::Args;

use crate::commands::open;
use crate::failure::{Failure, Result};
use crate::output::{Out, Safe, warn, width};
use print::Printer;

impl Args {
    pub fn run(&self, out: &mut Out, json: bool) -> Result {
        if json && self.trec {
            return Err(Failure::usage("give --json or --trec, not both"));
        }
        let reader = open::pool(&self.index, &self.with)?;
        let request = self.request()?;
        let searcher = Searcher::new(&reader, &request)?;
        let printer = Printer::new(self, &reader, json);
        if let Some(path) = &self.queries {
            return self.batch(path, &searcher, &printer, out);
        }
        let response = search(&searcher, request.query_text())?;
        if !json && reader.stats().documents() == 0 {
            warn("the index has no documents");
        }
        printer.print(out, "q1", &response)
    }
}

fn search(searcher: &Searcher, text: Option<&str>) -> Result<Response> {
    let response = searcher.search(text);
    response.map_err(|error| point_at(text.unwrap_or_default(), error))
}

/// Adds the text around a syntax error, with a caret under its place.
fn point_at(text: &str, error: lexmap::Error) -> Failure {
    const CONTEXT: usize = 36;
    let Some((before, after)) = error.offset().and_then(|at| text.split_at_checked(at)) else {
        return error.into();
    };
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
    let after = &after[..after.floor_char_boundary(CONTEXT)];
    let indent = Safe(before).to_string().chars().map(width).sum();
    Failure::from(error)
        .hint(format!("{before}{after}"))
        .hint(format!("{:indent$}^", ""))
}
