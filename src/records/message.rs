//! The parts of messages about records and requests.

use std::fmt::Display;

/// How a message names an option: as a key, `date_format`, or as a flag, `--date-format`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Spelling {
    #[default]
    Keys,
    Flags,
}

impl Spelling {
    pub fn of(self, key: impl Display) -> String {
        match self {
            Self::Keys => format!("`{key}`"),
            Self::Flags => format!("--{key}").replace('_', "-"),
        }
    }
}

/// The first few names.
pub fn some_of(names: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter().map(|name| name.to_string());
    let shown = Vec::from_iter(names.by_ref().take(SHOWN)).join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The start of a value, in quotes.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let start: String = text.chars().take(SHOWN).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("\"{start}{more}\"")
}

/// "1 document", "12,000 documents".
pub fn count(n: u64, noun: &str) -> String {
    let mut digits = n.to_string();
    for comma in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(comma, ',');
    }
    format!("{digits} {noun}{}", if n == 1 { "" } else { "s" })
}
