//! JSON records: objects one after another, on lines of their own or not, or inside an array.

use super::flatten::{flatten, reason};
use super::record::Record;
use super::text::Text;
use crate::failure::{Failure, Result};
use crate::output::quoted;

/// Calls `each` with every record. After a failure, `text` stands at the record at fault.
pub fn read(text: &mut Text, each: &mut dyn FnMut(Record) -> Result) -> Result {
    let (mut in_array, mut row) = (false, 0);
    while let Some(next) = skip_separators(text)? {
        match next {
            '{' => {
                row += 1;
                object(text, row, each)?;
            }
            '[' | ']' if in_array == (next == ']') => {
                in_array = !in_array;
                text.consume(1);
            }
            _ => {
                let found = quoted(text.window().lines().next().unwrap_or_default());
                return Err(
                    Failure::input(format!("expected a JSON object, found {found}"))
                        .hint("a record looks like {\"id\": \"a\", \"text\": \"…\"}")
                        .hint("--format names any other format"),
                );
            }
        }
    }
    match in_array {
        true => Err(Failure::input("the file ends before its array is closed")),
        false => Ok(()),
    }
}

/// Passes white space, commas and the byte-order marks that joining files leaves between records.
fn skip_separators(text: &mut Text) -> Result<Option<char>> {
    loop {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}' | '\x1a');
        let rest = text.window().trim_start_matches(is_separator);
        let next = rest.chars().next();
        text.consume(text.window().len() - rest.len());
        if next.is_some() || text.ended() {
            return Ok(next);
        }
        text.more()?;
    }
}

fn object(text: &mut Text, row: u64, each: &mut dyn FnMut(Record) -> Result) -> Result {
    loop {
        let error = match flatten(text.window()) {
            Ok((cells, length)) => {
                let row = Some(row);
                each(Record { cells, row })?;
                text.consume(length);
                return Ok(());
            }
            Err(error) => error,
        };
        // A window that ends inside a number gives a syntax error, not an early end.
        let in_number = error.is_syntax() && reason(&error) == "invalid number";
        let cut = error.is_eof() || in_number && text.window().ends_with(['-', '+', '.', 'e', 'E']);
        if !cut || text.ended() {
            return Err(describe(&error, text));
        }
        text.more()?;
    }
}

fn describe(error: &serde_json::Error, text: &Text) -> Failure {
    let reason = reason(error);
    if error.is_data() {
        return Failure::input(reason);
    }
    if error.is_eof() {
        return Failure::input("the file ends inside this JSON record");
    }
    let below = error.line().saturating_sub(1);
    let line = text.window().lines().nth(below).unwrap_or_default();
    let around = line.floor_char_boundary(error.column().saturating_sub(20))
        ..line.ceil_char_boundary(error.column() + 20);
    let place = match below {
        0 => String::new(),
        _ => format!(
            " in the record that starts here, seen on line {}",
            text.line() + below as u64
        ),
    };
    Failure::input(format!("bad JSON{place}: {reason}"))
        .hint(format!("near: {}", line[around].trim()))
}

#[cfg(test)]
mod tests {
    use super::super::text::tests::trickled;
    use super::*;

    /// Each record as `name=value` pairs, or the line and message of the fault.
    fn parse(json: &str) -> Result<Vec<String>, String> {
        let run = |step| {
            let (mut text, mut records) = (trickled(json.as_bytes(), step), Vec::new());
            let outcome = read(&mut text, &mut |record| {
                let cells = record.cells.iter();
                let pairs: Vec<_> = cells.map(|c| format!("{}={}", c.name, c.value)).collect();
                records.push(pairs.join(" "));
                Ok(())
            });
            outcome.map_err(|fault| format!("{}: {}", text.line(), fault.message()))?;
            Ok(records)
        };
        let whole = run(usize::MAX);
        for step in 1..8 {
            assert_eq!(run(step).ok(), whole.clone().ok(), "{step} bytes a read");
        }
        whole
    }

    #[test]
    fn nesting_gives_dotted_names_and_lists_repeat_them() {
        let json = r#"{"z":{"b":[1,[2]],"c\u00e9":[{"d":"x\ny"},{"d":true}]},"a":null,"e":[]}"#;
        let flat = "z.b=1 z.b=2 z.cé.d=x\ny z.cé.d=true a= e=";
        assert_eq!(parse(json).unwrap(), [flat]);
    }

    #[test]
    fn numbers_keep_their_exact_text() {
        let json = r#"{"a":12345678901234567890123,"b":-1.50e+3,"c":1E999}"#;
        let flat = "a=12345678901234567890123 b=-1.50e+3 c=1E999";
        assert_eq!(parse(json).unwrap(), [flat]);
    }

    #[test]
    fn lines_arrays_and_indented_objects_are_the_same_records() {
        for json in [
            "{\"a\":1}\n{\"a\":2}",
            "\u{feff}{\"a\":1}\r\n\r\n\u{feff}{\"a\":2}\r\n",
            "[{\"a\":1},{\"a\":2}]",
            "[\n {\n  \"a\": 1\n },\n {\"a\":2},\n]\n",
            "[{\"a\":1}]\n[]\n[{\"a\":2}]",
        ] {
            assert_eq!(parse(json).unwrap(), ["a=1", "a=2"], "{json}");
        }
    }

    #[test]
    fn a_fault_is_placed_at_the_start_of_its_record() {
        for (json, start) in [
            ("{}\n\n{\"a\":\n", "3: the file ends inside"),
            ("{}\n{\"a\":\n{}\n{}\n", "2: bad JSON in the record"),
            ("{}\n{\"a\":1.}\n", "2: bad JSON: invalid number"),
            ("[{},\n3]", "2: expected a JSON object"),
            ("[{},\n{}", "2: the file ends before"),
            ("{\"a\":\"\\ud83d\"}", "1: a string has half"),
        ] {
            let fault = parse(json).unwrap_err();
            assert!(fault.starts_with(start), "{json}: {fault}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nested = |n| format!("{{\"a\":{}1{}}}", "[".repeat(n), "]".repeat(n));
        assert_eq!(parse(&nested(63)).unwrap(), ["a=1"]);
        assert!(parse(&nested(64)).unwrap_err().contains("64 levels"));
    }
}
