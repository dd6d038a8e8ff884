//! What the commands print with. Users' text goes out only through [`Safe`], [`Json`], [`SafeJson`] or [`Trec`].

mod escape;
mod fields;
mod paragraph;
pub mod progress;
mod staged;
mod style;

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

pub use escape::{Json, JsonFloat, Safe, SafeJson, Trec};
pub use fields::{Shown, comma, readable_fields};
pub use paragraph::{paragraph, width};
pub use staged::StagedFile;
pub use style::Style;

/// Buffered standard output. `main` makes it, lends it to the command and flushes it.
pub type Out = BufWriter<StdoutLock<'static>>;

pub fn stdout() -> Out {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Prints an escaped warning to standard error.
pub fn warn(message: impl Display) {
    let label = Style::stderr().highlight("warning:");
    // A warning that cannot be shown is no reason to fail.
    let _ = writeln!(io::stderr(), "{label} {}", Safe(&message.to_string()));
}

/// "1 document", "12,000 documents".
pub fn count(n: u64, noun: &str) -> String {
    let plural = if n == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(n))
}

/// The first few names, for a message.
pub fn some_of<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|n| n.to_string()).collect();
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The start of a value, in quotes, for a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
