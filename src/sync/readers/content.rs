//! What every reader gives.

use std::borrow::Cow;

#[derive(Debug, Default, PartialEq)]
pub struct Content {
    pub title: Option<String>,
    pub tags: Vec<String>,
    /// None for a binary file.
    pub text: Option<String>,
    /// What was wrong with a file that could still be read.
    pub flaws: Vec<String>,
}

impl Content {
    pub fn of_text(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::default()
        }
    }

    /// A blank title is none.
    pub fn titled(mut self, title: &str) -> Self {
        self.title = Some(one_line(title)).filter(|title| !title.is_empty());
        self
    }

    pub fn flawed(mut self, flaw: impl Into<String>) -> Self {
        self.flaws.push(flaw.into());
        self
    }
}

/// The text with one space between its words.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The text with plain line ends, and without the colours that a log may have: their escapes end in
/// a letter, which would join the next word. Among line feeds a lone CR, as of a progress bar, ends no line.
pub fn plain(mut text: Cow<str>) -> Cow<str> {
    if text.contains('\r') {
        let ending = if text.contains('\n') { "\r\n" } else { "\r" };
        text = text.replace(ending, "\n").into();
    }
    let Some((first, rest)) = text.split_once("\x1b[") else {
        return text;
    };
    let rest = rest.split("\x1b[").map(|part| {
        let ending = part.trim_start_matches(|c| ('0'..='?').contains(&c));
        (ending.strip_prefix(|c: char| c.is_ascii_alphabetic())).unwrap_or(part)
    });
    String::from_iter([first].into_iter().chain(rest)).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lone_cr_ends_a_line_only_in_a_file_with_no_line_feed() {
        assert_eq!(super::plain("a\rb".into()), "a\nb");
        assert_eq!(super::plain("9%\r99%\r\nb".into()), "9%\r99%\nb");
    }
}
