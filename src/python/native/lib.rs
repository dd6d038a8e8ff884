//! `lexmap._native`: the library's public API, for the Python package beside it to wrap.
//!
//! It converts values, releases the GIL and watches for Ctrl-C. Defaults, docstrings and result
//! types are in Python, and `lexmap/_native.pyi` declares what this module exports.
#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod error;
mod ngrams;
mod sparse;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::ngrams::NgramCounter;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
