//! Why a command stopped, and how that is told.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::output::{Safe, Style};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// A message with optional lines of advice. Both are escaped when printed, so they may quote
/// users' text as it is.
#[derive(Debug)]
pub struct Failure {
    cause: Cause,
    message: String,
    hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The arguments make no sense together.
    Usage,
    /// A record or query is at fault, so the message should say where it came from.
    Input,
    /// Whoever read the output has gone.
    ClosedPipe,
    Other,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::of(Cause::Other, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::of(Cause::Usage, message)
    }

    pub fn input(message: impl Display) -> Self {
        Self::of(Cause::Input, message)
    }

    pub fn file(path: &Path, error: impl Display) -> Self {
        Self::new(format!("{}: {error}", path.display()))
    }

    fn of(cause: Cause, message: impl Display) -> Self {
        Self {
            cause,
            message: message.to_string(),
            hints: Vec::new(),
        }
    }

    pub fn cause(&self) -> Cause {
        self.cause
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    /// Adds a line that says what to do next.
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Says where faulty input came from. Other failures, such as a full disk, stay as they are.
    pub fn at(mut self, place: impl Display) -> Self {
        if self.cause == Cause::Input {
            self.message = format!("{place}: {}", self.message);
        }
        self
    }

    /// Prints the failure, and gives the exit status that goes with it.
    pub fn report(&self) -> ExitCode {
        if self.cause == Cause::ClosedPipe {
            return ExitCode::SUCCESS;
        }
        let label = Style::stderr().error("error:");
        let mut text = format!("{label} {}\n", Safe(&self.message));
        for hint in &self.hints {
            text += &format!("  {}\n", Safe(hint));
        }
        // With standard error gone, only the status is left to tell.
        let _ = io::stderr().write_all(text.as_bytes());
        ExitCode::from(if self.cause == Cause::Usage { 2 } else { 1 })
    }
}

/// The failure for a flag that goes against what the index was made with.
pub fn contradiction(flag: String, kept: String) -> Failure {
    Failure::new(format!("{flag} contradicts the index, which has {kept}"))
        .hint("leave the flag out, or index into a new folder")
}

/// An error's message, followed by those of its sources.
pub fn chain(error: &dyn std::error::Error) -> String {
    let links = std::iter::successors(Some(error), |error| error.source());
    let messages: Vec<_> = links.map(ToString::to_string).collect();
    messages.join(": ")
}

impl From<lexmap::Error> for Failure {
    fn from(error: lexmap::Error) -> Self {
        use lexmap::ErrorKind::{
            Cancelled, Conflict, Damaged, InvalidInput, LimitExceeded, Syntax, UnknownId,
        };
        let message = chain(&error);
        match error.kind() {
            InvalidInput | LimitExceeded | Conflict | Syntax | Cancelled | UnknownId => {
                Self::input(message)
            }
            Damaged => Self::new(message)
                .hint("`lexmap salvage INDEX DEST` copies what is readable into a new index"),
            _ => Self::new(message),
        }
    }
}

/// A bare `?` on an I/O error is for writes to the output. Reads name their file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::of(Cause::ClosedPipe, error),
            _ => Self::new(format!("cannot write the output: {error}")),
        }
    }
}
