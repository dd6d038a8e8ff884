//! Cuts one row of a CSV or TSV file into cells.
//!
//! The `csv` crate accepts any quoting and has no strict mode, so one stray quote makes it take the
//! rows after it as a single cell, with no error. Here a quote that does not close properly is
//! either plain text or an error.

use std::borrow::Cow;

/// More than an index has fields, and than a spreadsheet pads its rows to.
pub const CELLS: usize = 20_000;

pub enum Cut<'a> {
    /// The trimmed cells, and the bytes that the row takes with its line end.
    Row(Vec<Cow<'a, str>>, usize),
    /// The row may go on past the end of the text.
    Unfinished,
    BadQuote,
    TooWide,
}

/// Cuts the row that `text` starts with. `complete` says that no more text follows.
pub fn cut(text: &str, delimiter: u8, complete: bool) -> Cut<'_> {
    let ends_cell = |b: u8| b == delimiter || b == b'\n' || b == b'\r';
    let bytes = text.as_bytes();
    let past_spaces = |at: usize| at + bytes[at..].iter().take_while(|&&b| b == b' ').count();
    let plain_end = |at: usize| at + bytes[at..].iter().take_while(|&&b| !ends_cell(b)).count();
    let (mut cells, mut at) = (Vec::new(), 0);
    loop {
        at = past_spaces(at);
        let mut end = plain_end(at);
        let mut cell = Cow::from(text[at..end].trim());
        if bytes.get(at) == Some(&b'"') {
            match closing_quote(text, at + 1).map(|close| (close, past_spaces(close + 1))) {
                Some((close, next)) if bytes.get(next).is_none_or(|&b| ends_cell(b)) => {
                    (cell, end) = (unquote(&text[at + 1..close]), next);
                }
                None if !complete => return Cut::Unfinished,
                // Many programs write tab-separated text with no quoting at all.
                _ if delimiter == b'\t' => {}
                // As in `"Stop" she said`, where taking the quotes as text loses nothing.
                Some((close, _)) if close < end => {}
                _ => return Cut::BadQuote,
            }
        }
        if cells.len() == CELLS {
            return Cut::TooWide;
        }
        cells.push(cell);
        match &bytes[end..] {
            [] | [b'\r'] if !complete => return Cut::Unfinished,
            [] => return Cut::Row(cells, end),
            [b'\r', b'\n', ..] => return Cut::Row(cells, end + 2),
            [b'\r' | b'\n', ..] => return Cut::Row(cells, end + 1),
            _ => at = end + 1,
        }
    }
}

fn closing_quote(text: &str, mut at: usize) -> Option<usize> {
    loop {
        at += text[at..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}

fn unquote(inner: &str) -> Cow<'_, str> {
    let inner = inner.trim();
    if inner.contains('"') {
        return inner.replace("\"\"", "\"").into();
    }
    inner.into()
}
