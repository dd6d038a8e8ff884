//! TF-IDF, against values worked out on paper and against a plain model.

mod classifiers;
mod clusters;
#[cfg(feature = "cli")]
mod command;
mod fixture;
mod formulas;
mod invariance;
mod model;
mod model_file;
mod neighbours;
#[cfg(feature = "cli")]
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod words;
