//! Turns the library's errors into the exceptions of `lexmap.errors`.

use std::error::Error as _;
use std::fmt::Display;
use std::io;

use lexmap::ErrorKind;
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Failure>;

/// Either side's error, so that `?` takes both. It needs no GIL until it is raised.
pub enum Failure {
    Lexmap {
        kind: ErrorKind,
        message: String,
        errno: Option<i32>,
    },
    Python(PyErr),
}

impl Failure {
    /// Input that the binding itself refuses.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Lexmap {
            kind: ErrorKind::InvalidInput,
            message: message.into(),
            errno: None,
        }
    }

    /// A forked child has its parent's locks as they were, and none of its threads to release them.
    pub fn unless_in(process: u32, object: &str) -> Result<()> {
        if process == std::process::id() {
            return Ok(());
        }
        Err(Self::Lexmap {
            kind: ErrorKind::WriterStopped,
            message: format!(
                "this {object} belongs to the process that this one was forked from; open a new one here"
            ),
            errno: None,
        })
    }

    /// Says which part of the input was at fault. A failure of the disk is no part's.
    pub fn within(mut self, part: impl Display) -> Self {
        if let Self::Lexmap {
            message,
            errno: None,
            ..
        } = &mut self
        {
            *message = format!("{part}: {message}");
        }
        self
    }
}

impl From<lexmap::Error> for Failure {
    fn from(error: lexmap::Error) -> Self {
        let cause = error
            .source()
            .and_then(|source| source.downcast_ref::<io::Error>());
        Self::Lexmap {
            kind: error.kind(),
            message: cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")),
            errno: cause.and_then(io::Error::raw_os_error),
        }
    }
}

/// The JSON was written here, so a position in it would mean nothing to the caller.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        Self::invalid(
            message
                .rsplit_once(" at line ")
                .map_or(&*message, |(fault, _)| fault),
        )
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Lexmap {
                kind,
                message,
                errno,
            } => Python::attach(|py| {
                let arguments = (kind.name(), message, errno);
                let errors = py.import("lexmap.errors");
                let exception =
                    errors.and_then(|errors| errors.call_method1("_exception", arguments));
                exception.map_or_else(|failure| failure, PyErr::from_value)
            }),
        }
    }
}
