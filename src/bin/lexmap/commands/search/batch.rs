//! `lexmap search --queries`: a file of queries, which all share the command's flags.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use indicatif::ProgressBar;
use lexmap::{Record, Request, Searcher};

use super::Args;
use super::print::Printer;
use crate::commands::filter::FilterArgs;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Out, count, some_of, warn};

impl Args {
    pub(super) fn batch(
        &self,
        path: &Path,
        searcher: &Searcher,
        printer: &Printer,
        out: &mut Out,
    ) -> Result {
        let mut input = Input::records(path, &self.input)?;
        input.expect_columns(["query"]);
        // A program that feeds a pipe may wait for each answer before it asks again.
        let is_piped = input.bytes().is_none();
        let mut unreported = option_names();
        let mut blank = 0;
        let notes = input.read(&ProgressBar::hidden(), &mut |origin, record| {
            let id = match record.id(None)? {
                Some((_, id)) => id.to_owned(),
                None => origin.row.unwrap_or_default().to_string(),
            };
            check_options(&record, &id, &mut unreported)?;
            let text = query_text(&record)?;
            blank += u64::from(text.trim().is_empty());
            printer.print(out, &id, &super::search(searcher, Some(text))?)?;
            if is_piped {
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

/// The keys of a request other than its text, and what people write for them.
fn option_names() -> BTreeSet<String> {
    let keys = serde_json::to_value(Request::default()).unwrap_or_default();
    let keys = keys
        .as_object()
        .into_iter()
        .flat_map(|keys| keys.keys().cloned());
    let others = ["limit", "top_k", "facets"].map(str::to_owned);
    keys.filter(|key| key != "text").chain(others).collect()
}

/// Refuses a filter, since its query would find what it is meant to hide. Of any other option it warns
/// once, and at once, since the input may never end.
fn check_options(record: &Record, id: &str, unreported: &mut BTreeSet<String>) -> Result {
    const HINT: &str =
        "a batch takes its options from the flags, and `lexmap serve` takes them with each request";
    for name in record.names() {
        let key = name.split('.').next().unwrap_or(name);
        let option = key.to_lowercase().replace('-', "_");
        if option == "filters" || FilterArgs::NAMES.contains(&&*option) {
            return Err(Failure::input(format!("the query has its own \"{key}\"")).hint(HINT));
        }
        if unreported.remove(&option) {
            warn(format!(
                "\"{key}\" is ignored, in the query {id} and any later one: {HINT}"
            ));
        }
    }
    Ok(())
}

fn query_text<'a>(record: &'a Record) -> Result<&'a str> {
    let Some(name) = record.find(&["text", "query"]) else {
        let names = some_of(record.names());
        let fault = format!("the query has no \"text\"; it has {names}");
        let hint =
            "in a table, --skip-lines passes over a title, and --columns stands in for a header";
        return Err(Failure::input(fault).hint(hint));
    };
    let mut texts = record.values().filter(|(own, _)| *own == name);
    match (texts.next(), texts.next()) {
        (first, None) => Ok(first.map_or("", |(_, text)| text)),
        _ => Err(Failure::input("the query's \"text\" has several values")),
    }
}
