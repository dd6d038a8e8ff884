//! TF-IDF over the live documents: vectors, keywords, neighbours, clusters and classifiers.
//!
//! No result may depend on segments, document numbers or threads. So a sum over a document's terms
//! goes in an order that the terms fix, a sum or a draw over documents goes in the order of their
//! ids, and a thread never takes a share of one sum. `docs/tfidf.md` gives the formulas.

mod cache;
mod classify;
mod cluster;
mod columns;
mod duplicates;
mod factor;
mod groups;
mod job;
mod labels;
mod matrix;
mod ngrams;
mod norms;
mod random;
mod rows;
mod search;
mod similar;
mod space;
mod terms;
mod vector;
mod weighting;
mod words;

pub use crate::scoring::IdfForm;
pub(crate) use cache::{Cache, Statistics};
pub use classify::{Classifier, Prediction, Training, TrainingMethod};
pub use cluster::Cluster;
pub use duplicates::Duplicate;
pub(crate) use job::Job;
pub use matrix::Matrix;
pub use ngrams::{NgramCounter, NgramCounts};
pub(crate) use space::Space;
pub use space::Subject;
pub use vector::Vector;
pub use weighting::{Norm, TfForm, Weighting};
pub use words::Keyword;
