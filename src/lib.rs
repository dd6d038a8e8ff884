//! A persistent, embedded full-text index: BM25 search and TF-IDF over a folder of memory-mapped
//! files, with no server and no schema.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! let index = lexmap::Index::open_or_create("notes.lexmap")?;
//! let mut writer = index.writer()?;
//! writer.put(lexmap::Document::new("n1").text("body", "The cat likes milk"))?;
//! writer.commit()?;
//! for hit in index.reader()?.search("cats", 10)? {
//!     println!("{} {:.2}", hit.id(), hit.score());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A tour
//!
//! An [`Index`] is a folder. Its one [`Writer`] puts and deletes [`Document`]s by id, and each
//! commit is atomic and durable. A [`Reader`] is a snapshot of one commit, until it is
//! [refreshed](Reader::refresh). Readers take no lock, and any number of threads and processes may
//! search while the writer works.
//!
//! | To | Use |
//! |---|---|
//! | Match phrases, prefixes, typos and synonyms, or filter by keyword and number | [`Query`] |
//! | Page, weigh fields, tune BM25 or set a deadline | [`Reader::search_with`], [`SearchOptions`] |
//! | Count facets, sort by a field, group, or page by a cursor | [`Reader::results`], [`Results`] |
//! | Show a hit, and why it matched | [`Reader::get`], [`Reader::prepare`], [`PreparedQuery`] |
//! | Rank by embeddings, alone or with words | [`Document::vector`], [`Nearest`] |
//! | Combine hits with those of another engine | [`Fusion`], [`Reader::score_ids`] |
//! | Find keywords, similar documents, duplicates and clusters, or train a [`Classifier`] | [`Reader::tfidf`], [`TfIdf`] |
//! | Choose a language; English, Russian and Chinese need no setting | [`Settings`], [`Analyzer`] |
//! | Search or join several indexes | [`Reader::pool`], [`Writer::merge_from`] |
//! | Verify, copy or rescue an index | [`Index::check`], [`Index::backup`], [`Index::salvage`] |
//!
//! # Conventions
//!
//! - A method that ends in `_with` takes options, and its plain twin uses their defaults.
//! - Setting an option never fails. The call that uses it refuses a value that is out of range.
//! - Bad input and damaged files give an [`Error`], whose [`ErrorKind`] a program can match on. The
//!   library never prints.
//! - Every call blocks, so an async program makes it on a thread for blocking work. Every type is
//!   `Send` and `Sync`.
//!
//! # Features
//!
//! All are on by default. A library that sets `default-features = false` builds much less.
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli` | The `lexmap` command |
//! | `serde` | Structs and JSON as documents, with a `Mapper` or a `RecordWriter`, and searches as data, with a `Request` |
//! | `sync` | `Index::sync`, which mirrors a folder of text, Markdown, HTML, mail and notebooks |
//! | `chinese-keywords` | A dictionary, so that the [keywords](TfIdf::keywords) of Chinese text are words. Search needs none |
//!
//! The package's `docs` folder is the manual. `docs/examples.md` has whole programs.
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
mod cancel;
mod codec;
mod commit;
mod document;
mod error;
mod highlight;
mod hits;
mod limits;
mod merge;
mod mining;
mod once;
mod pool;
mod query;
#[cfg(feature = "serde")]
mod records;
mod repair;
#[cfg(feature = "serde")]
mod request;
mod scoring;
mod search;
mod segment;
#[cfg(feature = "serde")]
mod service;
#[cfg(any(test, fuzzing))]
mod simulation;
mod storage;
#[cfg(feature = "sync")]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod sync;
mod write;

pub use analysis::{Analyzer, Token};
pub use api::{Grep, Index, PreparedQuery, Reader, Settings, Stats, TfIdf, Writer, WriterOptions};
pub use codec::vector::Metric;
pub use document::{Date, Document, FieldKind, Number, TimeZone, Value};
pub use error::{Error, ErrorKind, Result};
pub use highlight::{Snippet, SnippetOptions};
pub use hits::{Bucket, FieldStats, Fusion, Hit, Results, Sides, Step};
pub use mining::{
    Classifier, Cluster, Duplicate, IdfForm, Keyword, Matrix, NgramCounter, NgramCounts, Norm,
    Prediction, Subject, TfForm, Training, TrainingMethod, Vector, Weighting,
};
pub use query::{Query, Synonyms};
#[cfg(feature = "serde")]
pub use records::{Decimal, Json, JsonView, Mapper, Mapping, Record};
pub use repair::Salvage;
#[cfg(feature = "serde")]
pub use request::{
    Filter, RecordWriter, Request, Response, Searcher, Selection, ShardResults, Survey,
};
pub use scoring::Bm25Idf;
pub use search::{CorpusStatistics, Explanation, Nearest, ScorePart, SearchOptions};
#[cfg(feature = "serde")]
pub use service::{PutStream, Service};
#[cfg(fuzzing)]
pub use simulation::fuzzing;
#[cfg(feature = "sync")]
pub use sync::{SyncOptions, SyncReport};

/// The small rules that the command must share with the library. They are no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod shared {
    pub use crate::document::shape::same_name;
    pub use crate::records::message::{count, quoted, some_of};
    pub use crate::sync::walk::{Found, walk};
    pub use crate::sync::{gzip::Gzip, names::extension, report::Tally, synced_file};
}

#[cfg(test)]
extern crate self as lexmap;
#[cfg(test)]
#[path = "../tests/model/main.rs"]
mod model_at_small_thresholds;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/analysis.md")]
struct AnalysisDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/examples.md")]
struct ExamplesDoc;

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/rust.md")]
struct RustDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/queries.md")]
struct QueriesDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/results.md")]
struct ResultsDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/hybrid.md")]
struct HybridDoc;

#[cfg(doctest)]
#[doc = include_str!("../docs/tfidf.md")]
struct TfIdfDoc;

/// What the last release's manual showed must go on working.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../tests/data/released/0.2/rust.md")]
struct ReleasedManual;
