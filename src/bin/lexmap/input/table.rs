//! CSV and TSV records: finds the delimiter and the header, and holds each row to the header.
//!
//! A row that does not fit is an error, since padding or cutting it would move or lose text.

use std::borrow::Cow;

use lexmap::Record;

use super::rows::{CELLS, Cut, cut};
use super::text::Text;
use super::{InputArgs, delimiter, same_name};
use crate::failure::{Failure, Result};
use crate::output::{count, quoted};

/// The lines that are looked at for the delimiter, and among which a title can be.
const SAMPLE_LINES: usize = 20;

/// Calls `each` with every row under the header. `usual` is the delimiter that the file's name
/// implies. It gives the header, if the file has one. After a failure, `text` stands at the row at fault.
pub fn read(
    text: &mut Text,
    usual: u8,
    args: &InputArgs,
    each: &mut dyn FnMut(Record) -> Result,
) -> Result<Option<Header>> {
    for _ in 0..args.skip_lines {
        let length = first_lines(text, 1)?.first().map_or(0, String::len);
        if length == 0 {
            break;
        }
        text.consume(length);
    }
    let delimiter = delimiter(text, usual, args.delimiter)?;
    let given = !args.columns.is_empty();
    let mut header = given.then(|| Header::new(&args.columns, None));
    while !(text.window().is_empty() && text.ended()) {
        let (mut values, mut length) = match cut(text.window(), delimiter, text.ended()) {
            Cut::Row(values, length) => (values, length),
            Cut::Unfinished => {
                text.more()?;
                continue;
            }
            Cut::TooWide => {
                return Err(Failure::input(format!(
                    "the row is over the limit of {CELLS} cells"
                )));
            }
            Cut::BadQuote => {
                return Err(
                    Failure::input("a quote that opens a cell does not close it")
                        .hint("inside a quoted cell, write each quote twice: \"a \"\"b\"\" c\""),
                );
            }
        };
        if let (Some(header), b'\t') = (&header, delimiter)
            && let Some(line) = header.row_before_stray_quote(&text.window()[..length])
        {
            values = line.split('\t').map(|cell| cell.trim().into()).collect();
            length = line.len();
        }
        match &header {
            _ if values.iter().all(|value| is_blank(value)) => {}
            None => header = Some(Header::found(&values, text.line())?),
            Some(header) if header.is_repeated_by(&values) => {}
            Some(header) => each(header.record(values, text.line())?)?,
        }
        text.consume(length);
    }
    Ok(header.filter(|_| !given))
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty() || text == "\x1a"
}

/// Up to `n` whole lines with their ends, which stay unconsumed.
fn first_lines(text: &mut Text, n: usize) -> Result<Vec<String>> {
    loop {
        let end = if text.window().contains('\n') {
            '\n'
        } else {
            '\r'
        };
        let lines: Vec<_> = text.window().split_inclusive(end).take(n + 1).collect();
        if lines.len() > n || text.ended() {
            return Ok(lines.into_iter().take(n).map(str::to_owned).collect());
        }
        if let Err(reason) = text.more() {
            // Bad bytes further on are reported with their own row.
            let whole = text
                .window()
                .split_inclusive(end)
                .filter(|l| l.ends_with(end));
            let lines: Vec<_> = whole.map(str::to_owned).collect();
            return if lines.is_empty() {
                Err(reason.into())
            } else {
                Ok(lines)
            };
        }
    }
}

/// The delimiter given by flag, or by a spreadsheet's `sep=;` line, or used in the header.
fn delimiter(text: &mut Text, usual: u8, given: Option<u8>) -> Result<u8> {
    let mut lines = first_lines(text, SAMPLE_LINES)?;
    if let Some(line) = lines.first()
        && let [b's', b'e', b'p', b'=', named] = line.trim_end_matches(['\r', '\n']).as_bytes()
    {
        text.consume(line.len());
        return Ok(given.unwrap_or(*named));
    }
    lines.retain(|line| !is_blank(line));
    given.map_or_else(|| delimiter::detect(&lines, usual), Ok)
}

pub struct Header {
    /// In lower case, and empty for a column with no name.
    names: Vec<String>,
    /// None where `--columns` gave the names.
    line: Option<u64>,
}

impl Header {
    fn new(cells: &[impl AsRef<str>], line: Option<u64>) -> Self {
        let names = cells.iter().map(|cell| cell.as_ref().trim().to_lowercase());
        let mut names: Vec<_> = names.collect();
        // Data frames write their row labels under an empty first name.
        if names[0].is_empty() {
            names[0] = "column".to_owned();
        }
        while names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        Self { names, line }
    }

    fn found(cells: &[Cow<str>], line: u64) -> Result<Self> {
        let numbered = cells[0].parse::<u64>().is_ok().then_some(&cells[0]);
        match numbered.or_else(|| cells.iter().find(|cell| cell.chars().count() > 200)) {
            Some(cell) => Err(Failure::input(format!(
                "the first row must name the columns, but {} looks like data",
                quoted(cell)
            ))
            .hint("name the columns with --columns, such as --columns id,text")),
            None => Ok(Self::new(cells, Some(line))),
        }
    }

    /// Nothing in a table says that its first row is a header. Unless one of its names is among the
    /// `expected`, this tells the user how it was read.
    pub fn ambiguity_warning(&self, expected: &[String]) -> Option<String> {
        let usual = ["id", "_id", "text"].into_iter();
        let mut expected = usual.chain(expected.iter().map(String::as_str));
        if expected.any(|name| self.names.iter().any(|own| same_name(own, name))) {
            return None;
        }
        let line = self.line?;
        let names = quoted(&self.names.join(", "));
        Some(format!(
            "line {line} as the header, {names}; if it is data, name the columns with --columns, \
             and if it is a title, give --skip-lines {line}"
        ))
    }

    /// Files joined end to end repeat their header.
    fn is_repeated_by(&self, values: &[Cow<str>]) -> bool {
        let same = |(name, value): (&String, &Cow<str>)| {
            same_name(name, value.trim_start_matches('\u{feff}').trim_matches('"'))
        };
        let width = self.names.len();
        width > 1 && values.len() >= width && self.names.iter().zip(values).all(same)
    }

    /// The first line of a row that is really several whole rows between two stray quotes.
    fn row_before_stray_quote<'a>(&self, row: &'a str) -> Option<&'a str> {
        let whole = |line: &str| line.split('\t').count() == self.names.len();
        let first = row.split_inclusive('\n').next()?;
        let several = first.len() < row.len() && self.names.len() > 1;
        (several && row.lines().filter(|l| !l.is_empty()).all(whole)).then_some(first)
    }

    fn record<'a>(&'a self, values: Vec<Cow<'a, str>>, line: u64) -> Result<Record<'a>> {
        let named = |column: usize| self.names.get(column).is_some_and(|name| !name.is_empty());
        if let Some(column) = (0..values.len()).find(|&n| !named(n) && !values[n].is_empty()) {
            let value = quoted(&values[column]);
            let fault = format!("column {} holds {value} but has no name", column + 1);
            let failure = self.misfit(fault, line);
            return Err(failure.hint("quote cells that hold the delimiter, or give --delimiter"));
        }
        if values.len() < self.names.len() {
            let cells = count(values.len() as u64, "cell");
            let failure = self.misfit(format!("the row has only {cells}"), line);
            return Err(failure.hint("remove notes and totals, and quote cells with line breaks"));
        }
        let columns = self.names.iter().map(String::as_str).zip(values);
        Ok(Record::from_row(
            columns.filter(|(name, _)| !name.is_empty()),
        ))
    }

    fn misfit(&self, fault: String, row_line: u64) -> Failure {
        let columns = count(self.names.len() as u64, "column");
        let Some(line) = self.line else {
            return Failure::input(format!("{fault}; --columns names {columns}"));
        };
        let names = quoted(&self.names.join(", "));
        let failure = Failure::input(format!(
            "{fault}; the header on line {line} has {columns}: {names}"
        ));
        if row_line > SAMPLE_LINES as u64 {
            return failure;
        }
        failure.hint(format!(
            "if this row is the real header, under a title, give --skip-lines {}",
            (row_line - 1).max(1)
        ))
    }
}

#[cfg(test)]
mod tests;
