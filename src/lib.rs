//! A persistent, embedded full-text index.
#![deny(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::print_stdout,
        clippy::print_stderr,
        clippy::undocumented_unsafe_blocks
    )
)]

mod analysis;
mod codec;
mod document;
mod error;
mod limits;
mod present;
mod query;

pub use analysis::*;
pub use document::{Document, FieldKind, Number, Value};
pub use error::{Error, ErrorKind, Result};
pub use present::*;
pub use query::*;
