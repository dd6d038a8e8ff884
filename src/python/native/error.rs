//! Turns the library's errors into the exceptions of `lexmap.errors`.

use std::error::Error as _;
use std::io;

use lexmap::ErrorKind;
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Failure>;

/// Either side's error, so that `?` takes both. It needs no GIL until it is raised.
pub enum Failure {
    Library(lexmap::Error),
    Python(PyErr),
}

impl Failure {
    /// Input that the binding itself refuses.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Python(exception(ErrorKind::InvalidInput, message.into(), None))
    }
}

fn exception(kind: ErrorKind, message: String, errno: Option<i32>) -> PyErr {
    Python::attach(|py| {
        let make = || {
            let arguments = (format!("{kind:?}"), message, errno);
            py.import("lexmap.errors")?
                .call_method1("_exception", arguments)
        };
        make().map_or_else(|failure| failure, PyErr::from_value)
    })
}

impl From<lexmap::Error> for Failure {
    fn from(error: lexmap::Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Library(error) => error,
            Failure::Python(error) => return error,
        };
        match error
            .source()
            .and_then(|source| source.downcast_ref::<io::Error>())
        {
            Some(cause) => exception(
                error.kind(),
                format!("{error}: {cause}"),
                cause.raw_os_error(),
            ),
            None => exception(error.kind(), error.to_string(), None),
        }
    }
}
