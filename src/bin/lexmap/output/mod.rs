//! What the commands print with. Users' text goes out only through [`Safe`], [`json_line`], [`SafeJson`] or [`Trec`].

mod escape;
mod fields;
mod json;
mod paragraph;
pub mod progress;
mod staged;
mod style;

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

pub use escape::{Safe, SafeJson, SafeLine, Trec};
pub use fields::{Shown, readable_fields};
pub use json::json_line;
pub(crate) use json::object;
pub use lexmap::shared::{count, quoted, some_of};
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
