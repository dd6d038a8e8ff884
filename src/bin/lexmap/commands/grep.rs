//! `lexmap grep`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lexmap::{Grep, SearchOptions, TimeZone};

use super::filter::FilterArgs;
use super::open;
use crate::failure::Result;
use crate::output::{Out, Safe, SafeLine, json_line, object};

/// Print each line that matches a pattern, as ID:LINE:TEXT, by id and then by line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap grep code.lexmap -F unwrap_or_else
  lexmap grep code.lexmap -il 'fn \\w+_test' --filter ext=rs
  lexmap grep logs.lexmap 'ECONN(REFUSED|RESET)' --field message -c")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// A regular expression, in the syntax of ripgrep and the regex crate
    pattern: String,
    /// The pattern is the very characters to find
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match in any letter case
    #[arg(short, long)]
    ignore_case: bool,
    /// Print only the ids of the documents that have such a line
    #[arg(short = 'l', long, conflicts_with = "count")]
    files_with_matches: bool,
    /// Print only ID:COUNT, the number of such lines in each of those documents
    #[arg(short, long)]
    count: bool,
    /// The text or keyword field to search
    #[arg(long, value_name = "FIELD", default_value = "text")]
    field: String,
    /// The zone of the filters' days and times that have no offset [default: UTC]
    #[arg(long, value_name = "NAME")]
    time_zone: Option<TimeZone>,
    /// Fail if the search runs for longer than this
    #[arg(long, value_name = "MILLISECONDS")]
    timeout: Option<u32>,
    #[command(flatten)]
    filters: FilterArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let reader = open::reader(&self.index)?;
        let field = reader
            .find_field(&self.field)
            .map_or(&*self.field, |(name, _)| name);
        let mut grep = Grep::new(field, self.pattern)
            .fixed(self.fixed_strings)
            .ignore_case(self.ignore_case);
        if let Some(filter) = self.filters.filter()? {
            grep = grep.filter(filter.query_in(&reader, &self.time_zone.unwrap_or_default())?);
        }
        let mut options = SearchOptions::new();
        if let Some(milliseconds) = self.timeout {
            options = options.deadline(Instant::now() + Duration::from_millis(milliseconds.into()));
        }
        for found in reader.grep(&grep, &options)? {
            let (id, lines) = found?;
            match (self.files_with_matches, self.count, json) {
                (true, _, true) => json_line(out, &object! { id: id })?,
                (true, _, false) => writeln!(out, "{}", Safe(&id))?,
                (_, true, true) => json_line(out, &object! { id: id, count: lines.len() })?,
                (_, true, false) => writeln!(out, "{}:{}", Safe(&id), lines.len())?,
                (_, _, true) => {
                    for (line, text) in lines {
                        json_line(out, &object! { id: &id, line: line, text: text })?;
                    }
                }
                (_, _, false) => {
                    for (line, text) in lines {
                        writeln!(out, "{}:{line}:{}", Safe(&id), SafeLine(&text))?;
                    }
                }
            }
        }
        Ok(())
    }
}
