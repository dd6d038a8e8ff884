//! Which character separates a table's cells.

use super::rows::{Cut, cut};
use crate::failure::{Failure, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// The delimiter that the header uses. `lines` are the table's first that are not blank, and
/// `usual` is the delimiter that the file's name implies.
pub fn detect(lines: &[String], usual: u8) -> Result<u8> {
    let header = lines.first().map_or_else(String::new, |line| bare(line));
    let uses = |delimiter: u8| header.bytes().filter(|&byte| byte == delimiter).count();
    let mut candidates = Vec::from_iter(DELIMITERS.into_iter().filter(|&byte| uses(byte) > 0));
    // A tab is never punctuation.
    if candidates.contains(&b'\t') {
        return Ok(b'\t');
    }
    let Some(&commonest) = candidates
        .iter()
        .max_by_key(|&&byte| (uses(byte), byte == usual))
    else {
        return Ok(of_the_rows(lines, usual));
    };
    let sample = lines.concat();
    candidates.retain(|&delimiter| rows_fit_header(&sample, delimiter));
    // A mark that always has a space after it is punctuation, as in `price, EUR`.
    let is_punctuation =
        |byte: u8| header.matches(&format!("{} ", char::from(byte))).count() == uses(byte);
    if !candidates.iter().copied().all(is_punctuation) {
        candidates.retain(|&delimiter| !is_punctuation(delimiter));
    }
    match candidates[..] {
        // The first row that does not fit is then reported.
        [] => Ok(commonest),
        [only] => Ok(only),
        [first, second, ..] => {
            let [first, second] = [first, second].map(char::from);
            let fault =
                format!("the header and the rows can be split at '{first}' or at '{second}'");
            Err(Failure::input(fault).hint(format!("say which, as with --delimiter '{first}'")))
        }
    }
}

/// A line without what is in quotes or in brackets, as `size (S|M|L)` has.
fn bare(line: &str) -> String {
    let mut bare = String::new();
    let mut openings = Vec::new();
    for c in line.split('"').step_by(2).flat_map(str::chars) {
        match c {
            '(' | '[' | '{' => openings.push(bare.len()),
            ')' | ']' | '}' => bare.truncate(openings.pop().unwrap_or(bare.len())),
            _ => bare.push(c),
        }
    }
    bare
}

/// A first line with no delimiter is a single column's name, or a title. With the delimiter of the
/// lines below it, a title gets reported.
fn of_the_rows(lines: &[String], usual: u8) -> u8 {
    let is_common = |delimiter: u8| {
        let using = lines
            .iter()
            .filter(|line| bare(line).as_bytes().contains(&delimiter));
        2 * using.count() > lines.len()
    };
    let likeliest = DELIMITERS
        .into_iter()
        .max_by_key(|&byte| (is_common(byte), byte == usual));
    likeliest.unwrap_or(usual)
}

/// Whether every whole row of `sample` has as many cells as the first.
fn rows_fit_header(mut sample: &str, delimiter: u8) -> bool {
    let mut width = None;
    while !sample.is_empty() {
        match cut(sample, delimiter, !sample.ends_with('\n')) {
            Cut::Row(cells, length) if *width.get_or_insert(cells.len()) == cells.len() => {
                sample = &sample[length..];
            }
            Cut::Unfinished => return true,
            _ => return false,
        }
    }
    true
}
