//! A persistent, embedded full-text index.
#![deny(unsafe_code)]
#![deny(missing_docs)]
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
mod api;
mod codec;
mod commit;
mod document;
mod error;
mod limits;
mod merge;
mod mining;
mod present;
mod query;
mod repair;
mod scoring;
mod search;
mod segment;
mod storage;
#[cfg(any(test, fuzzing))]
mod trials;
mod write;

pub use analysis::{Analyzer, Token};
pub use api::{Index, Reader, Settings, Stats, TfIdf, Writer, WriterOptions};
pub use document::{Document, FieldKind, Number, Value};
pub use error::{Error, ErrorKind, Result};
pub use mining::{
    Classifier, Cluster, Duplicate, IdfForm, Keyword, Matrix, Method, Norm, Prediction, Subject,
    TfForm, Training, Vector, Weighting,
};
pub use present::{Fusion, Hit, Snippet};
pub use query::{Query, Synonyms};
pub use repair::Salvage;
pub use scoring::Idf;
pub use search::{Explanation, ScorePart, SearchOptions};
#[cfg(fuzzing)]
pub use trials::fuzzing;

#[cfg(doctest)]
#[doc = include_str!("../docs/analysis.md")]
struct AnalysisDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/queries.md")]
struct QueriesDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/hybrid.md")]
struct HybridDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/tfidf.md")]
struct TfIdfDoc;
