//! Numbers as tables write them. `1,234` has two readings, so the user says which.

use std::borrow::Cow;

use super::message::{Spelling, quoted};
use crate::document::Number;
use crate::error::Error;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5 or 1 234.5
    Point,
    /// 1.234,5 or 1 234,5
    Comma,
}

/// What R, pandas, spreadsheets and people write where there is no value.
pub(super) fn is_missing(text: &str) -> bool {
    let marks = [
        "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "—",
    ];
    (marks.iter()).any(|mark| mark.eq_ignore_ascii_case(text.trim()))
}

pub(super) fn parse(text: &str, decimal: Option<Decimal>) -> Option<Number> {
    let mut text = Cow::from(text.trim());
    if !text.is_ascii() {
        text = text.chars().map(narrow).collect();
    }
    let (mark, grouping) = match decimal {
        None => return text.parse().ok(),
        Some(Decimal::Point) => ('.', ','),
        Some(Decimal::Comma) => (',', '.'),
    };
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let groups: Vec<_> = (whole.split(|c: char| c == grouping || c.is_whitespace())).collect();
    // Anything else, such as 12.5 under a decimal comma, is in the other convention.
    let in_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let plain = groups.concat() + &fraction.replace(mark, ".");
    plain.parse().ok().filter(|_| in_thousands)
}

/// The ASCII for a minus sign or a full-width character.
fn narrow(c: char) -> char {
    match c {
        '\u{2212}' => '-',
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ => c,
    }
}

/// Says which decimal marks would read `text`, if any would.
pub(super) fn refusal(field: &str, text: &str, spelling: Spelling) -> Error {
    let option = spelling.of("decimal");
    let readings = [(Decimal::Point, "point"), (Decimal::Comma, "comma")].map(|(decimal, name)| {
        let number = parse(text, Some(decimal))?;
        Some(format!("with {option} {name}, it is read as {number}"))
    });
    let text = quoted(text);
    let error = Error::invalid(format!("the number field \"{field}\" holds {text}"));
    match readings {
        [None, None] => error.and("write numbers as -1234.5, with no unit, or leave them empty"),
        _ => readings.into_iter().flatten().fold(error, Error::and),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_one_convention_or_refused() {
        for (text, wanted) in [
            (" \u{2212}12 ", [Some(-12.0); 3]),
            ("１２．５", [Some(12.5), Some(12.5), None]),
            ("12,5", [None, None, Some(12.5)]),
            ("1.234", [Some(1.234), Some(1.234), Some(1234.0)]),
            ("1,234", [None, Some(1234.0), Some(1.234)]),
            ("1\u{a0}234,5", [None, None, Some(1234.5)]),
            ("1,234.5", [None, Some(1234.5), None]),
            ("$5", [None; 3]),
            ("(5)", [None; 3]),
        ] {
            let conventions = [None, Some(Decimal::Point), Some(Decimal::Comma)];
            let read = conventions.map(|decimal| parse(text, decimal).map(Number::as_f64));
            assert_eq!(read, wanted, "{text}");
        }
    }
}
