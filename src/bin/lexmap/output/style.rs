//! Colour, where a terminal wants it.

use std::env;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal};

/// Paints text for one stream. The text must be escaped already.
#[derive(Clone, Copy)]
pub struct Style {
    colour: bool,
}

impl Style {
    pub fn stdout() -> Self {
        Self::of(&io::stdout())
    }

    pub fn stderr() -> Self {
        Self::of(&io::stderr())
    }

    fn of(stream: &impl IsTerminal) -> Self {
        let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_none_or(|term| term == "dumb");
        Self {
            colour: stream.is_terminal() && !refused,
        }
    }

    pub fn strong(self, text: impl Display) -> impl Display {
        self.paint("1", text)
    }

    pub fn faint(self, text: impl Display) -> impl Display {
        self.paint("2", text)
    }

    pub fn name(self, text: impl Display) -> impl Display {
        self.paint("1;36", text)
    }

    pub fn highlight(self, text: impl Display) -> impl Display {
        self.paint("1;33", text)
    }

    pub fn error(self, text: impl Display) -> impl Display {
        self.paint("1;31", text)
    }

    fn paint(self, code: &'static str, text: impl Display) -> impl Display {
        fmt::from_fn(move |f| {
            if self.colour {
                write!(f, "\x1b[{code}m{text}\x1b[0m")
            } else {
                write!(f, "{text}")
            }
        })
    }
}
