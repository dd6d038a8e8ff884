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

pub fn with_plain_line_ends(text: Cow<str>) -> Cow<str> {
    if text.contains('\r') {
        return text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text
}
