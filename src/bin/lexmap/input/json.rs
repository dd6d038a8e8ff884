//! JSON records: objects one after another, on lines of their own or not, or inside an array.

use std::collections::BTreeMap;

use lexmap::Record;
use serde_json::value::RawValue;

use super::text::Text;
use crate::failure::{Failure, Result};
use crate::output::quoted;

/// Calls `each` with every record and its JSON. After a failure, `text` stands at the record at fault.
pub fn read(text: &mut Text, each: &mut dyn FnMut(Record, &str) -> Result) -> Result {
    let mut in_array = false;
    while let Some(next) = skip_separators(text)? {
        match next {
            '{' => object(text, each)?,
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
    if in_array {
        return Err(Failure::input("the file ends before its array is closed"));
    }
    Ok(())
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

fn object(text: &mut Text, each: &mut dyn FnMut(Record, &str) -> Result) -> Result {
    loop {
        match Record::from_json_prefix(text.window()).map_err(|error| describe(error, text))? {
            Some((record, length)) => {
                each(record, &text.window()[..length])?;
                text.consume(length);
                return Ok(());
            }
            None if text.ended() => {
                return Err(Failure::input("the file ends inside this JSON record"));
            }
            None => text.more()?,
        }
    }
}

fn describe(error: lexmap::Error, text: &Text) -> Failure {
    /// Bytes shown on each side of the fault.
    const CONTEXT: usize = 20;
    let Some((before, after)) = error.offset().map(|at| text.window().split_at(at)) else {
        return error.into();
    };
    let place = match before.matches('\n').count() {
        0 => String::new(),
        below => format!(
            " in the record that starts here, seen on line {}",
            text.line() + below as u64
        ),
    };
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after[..after.floor_char_boundary(CONTEXT)].lines().next();
    let near = format!("{before}{}", after.unwrap_or_default());
    Failure::input(format!("bad JSON{place}: {error}")).hint(format!("near: {}", near.trim()))
}

/// The path, as jq spells it, of the longest list of several objects in `object`, as in
/// `{"data": {"items": [{…}, {…}]}}`, and that list's length in bytes.
pub fn wrapped_list(object: &str) -> Option<(usize, String)> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    let lists = members.iter().filter_map(|(key, value)| {
        let is_word = key.starts_with(|c: char| !c.is_ascii_digit())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let step = if is_word {
            format!(".{key}")
        } else {
            format!(".{}", serde_json::Value::from(&**key)).replace('\'', "\\u0027")
        };
        if let Some((bytes, rest)) = wrapped_list(value.get()) {
            return Some((bytes, step + &rest));
        }
        let items: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
        let are_objects = items.len() > 1 && items.iter().all(|item| item.get().starts_with('{'));
        are_objects.then(|| (value.get().len(), step))
    });
    lists.max()
}

#[cfg(test)]
mod tests {
    use super::super::text::tests::trickled;
    use super::*;

    /// Each record as `name=value` pairs, or the line and message of the fault.
    fn parse(json: &str) -> Result<Vec<String>, String> {
        let run = |step| {
            let (mut text, mut records) = (trickled(json.as_bytes(), step), Vec::new());
            let outcome = read(&mut text, &mut |record, _| {
                let pairs =
                    Vec::from_iter(record.values().map(|(name, text)| format!("{name}={text}")));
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
        let flat = "z.b=1 z.b=2 z.cé.d=x\ny z.cé.d=true";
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
        assert!(parse(&nested(64)).unwrap_err().contains("the limit is 64"));
    }

    #[test]
    fn a_number_that_json_lacks_is_named() {
        for word in ["NaN", "Infinity", "-Infinity"] {
            let fault = parse(&format!("{{\"a\":[1, {word}]}}")).unwrap_err();
            assert!(fault.contains(word.trim_start_matches('-')), "{fault}");
        }
    }

    #[test]
    fn the_path_to_a_wrapped_list_stops_at_the_outermost_list() {
        for (json, wanted) in [
            (
                r#"{"features":[{"g":{"c":[1,2]}},{"g":{"c":[1,2]}}]}"#,
                Some(".features"),
            ),
            (
                r#"{"a":[{},{}],"b":{"my rows":[{"x":1},{"y":2}]}}"#,
                Some(r#".b."my rows""#),
            ),
            (r#"{"by":{"tags":["x","y"]}}"#, None),
        ] {
            assert_eq!(wrapped_list(json).map(|(_, path)| path).as_deref(), wanted);
        }
    }
}
