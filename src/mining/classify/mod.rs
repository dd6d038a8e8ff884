//! Classifiers: linear models trained from a keyword field, and a vote of the nearest neighbours.

mod bayes;
mod descent;
mod examples;
mod file;
mod labels;
mod linear;
mod logistic;
mod model;
mod neighbours;
mod prediction;
mod svm;
mod train;
mod training;

pub use model::Classifier;
pub use prediction::Prediction;
pub use training::{Training, TrainingMethod};
