//! Users' text, made harmless for each kind of output.

use std::fmt::{self, Display, Formatter};

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(
    f: &mut Formatter<'_>,
    mut text: &str,
    special: impl Fn(char) -> bool,
    replace: impl Fn(&mut Formatter<'_>, char) -> fmt::Result,
) -> fmt::Result {
    while let Some((at, c)) = text.char_indices().find(|&(_, c)| special(c)) {
        f.write_str(&text[..at])?;
        replace(f, c)?;
        text = &text[at + c.len_utf8()..];
    }
    f.write_str(text)
}

/// Text for a terminal, on one line: control characters show as `\n` or `\u{1b}`.
pub struct Safe<'a>(pub &'a str);

impl Display for Safe<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        escape(f, self.0, is_active, |f, c| c.escape_default().fmt(f))
    }
}

/// As [`Safe`], for a line of a file: it keeps its tabs, its form feeds and a final carriage return.
pub struct SafeLine<'a>(pub &'a str);

impl Display for SafeLine<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let line = self.0.strip_suffix('\r').unwrap_or(self.0);
        let special = |c| is_active(c) && !matches!(c, '\t' | '\u{c}');
        escape(f, line, special, |f, c| c.escape_default().fmt(f))?;
        f.write_str(&self.0[line.len()..])
    }
}

/// Compact JSON, with more escapes than JSON demands, since it is printed to terminals too. All such
/// characters are inside its strings.
pub struct SafeJson<'a>(pub &'a str);

impl Display for SafeJson<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        escape(f, self.0, is_active, |f, c| {
            write!(f, "\\u{:04x}", u32::from(c))
        })
    }
}

/// One column of a TREC run. The format has no quoting, so white space and control characters are
/// percent-encoded; any other id stays as the judgments spell it.
pub struct Trec<'a>(pub &'a str);

impl Display for Trec<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let special = |c: char| c.is_whitespace() || is_active(c);
        escape(f, self.0, special, |f, c| {
            let mut bytes = [0; 4];
            (c.encode_utf8(&mut bytes).bytes()).try_for_each(|byte| write!(f, "%{byte:02X}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}\x7f\u{202e}\n\"é\\ 猫";

    #[test]
    fn control_characters_are_spelled_out() {
        let shown = r#"a\u{1b}[2J\u{9b}\u{7f}\u{202e}\n"é\ 猫"#;
        assert_eq!(Safe(HOSTILE).to_string(), shown);
    }

    #[test]
    fn json_strings_round_trip_and_hold_nothing_active() {
        let every: String = ('\0'..'\u{3000}').chain(['😀']).collect();
        let json = SafeJson(&serde_json::to_string(&every).unwrap()).to_string();
        assert!(!json.contains(is_active));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), every);
    }

    #[test]
    fn a_trec_column_holds_no_white_space() {
        assert_eq!(Trec("a b\t\u{a0}é%").to_string(), "a%20b%09%C2%A0é%");
    }
}
