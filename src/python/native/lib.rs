//! `lexmap._native`: the library's public API, for the Python package beside it to wrap.
//!
//! It converts values, releases the GIL and watches for Ctrl-C. Defaults, docstrings and result
//! types are in Python, and `lexmap/_native.pyi` declares what this module exports.
#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod classifier;
mod documents;
mod error;
mod found;
mod fusion;
mod index;
mod interrupt;
mod json;
mod ngrams;
mod pairs;
mod reader;
mod records;
mod search;
mod shards;
mod sparse;
mod tfidf;
mod vector;
mod writer;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        classifier::Classifier,
        documents::Documents,
        found::Found,
        fusion::fuse,
        index::{Index, salvage},
        ngrams::NgramCounter,
        reader::Reader,
        shards::{ShardRequest, Survey},
        tfidf::TfIdf,
        writer::Writer,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
