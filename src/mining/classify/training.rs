//! The choices that a caller makes for training.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::mining::weighting::{named, within};

/// A kind of linear classifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrainingMethod {
    /// Multinomial naive Bayes. It takes one pass, and needs weights that are not negative.
    #[default]
    NaiveBayes,
    /// A linear support vector machine with the squared hinge loss, each class against the rest.
    Svm,
    /// Logistic regression with an L2 penalty, each class against the rest.
    Logistic,
}

/// Reads `nb`, `svm` or `logistic`.
impl FromStr for TrainingMethod {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let methods = [
            ("nb", Self::NaiveBayes),
            ("svm", Self::Svm),
            ("logistic", Self::Logistic),
        ];
        named("the method", name, &methods)
    }
}

/// What [`TfIdf::train`](crate::TfIdf::train) learns, and how. It refuses values out of range.
///
/// ```
/// let training = lexmap::Training::new("label").method(lexmap::TrainingMethod::Svm).cost(10.0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Training {
    pub(super) field: String,
    pub(super) method: TrainingMethod,
    pub(super) alpha: f64,
    pub(super) cost: f64,
    pub(super) held_out: f64,
    pub(super) seed: u64,
}

impl Training {
    /// Naive Bayes, on the documents that have a value in the keyword field `label_field`.
    pub fn new(label_field: impl Into<String>) -> Self {
        Self {
            field: label_field.into(),
            method: TrainingMethod::default(),
            alpha: 0.1,
            cost: 1.0,
            held_out: 0.2,
            seed: 0,
        }
    }

    /// The kind of classifier.
    pub fn method(self, method: TrainingMethod) -> Self {
        Self { method, ..self }
    }

    /// What naive Bayes adds to each term's total in each class, from 10⁻⁶ to 10⁶; 0.1 by default.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// The C of the SVM and of logistic regression, from 10⁻⁶ to 10⁶; 1 by default. More fits the
    /// training documents more closely, and takes longer.
    pub fn cost(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    /// The share of each class, rounded down, on which accuracy is measured: from 0 to 0.9, and 0.2
    /// by default. It does not change the model, and 0 halves the work.
    pub fn held_out(self, share: f64) -> Self {
        Self {
            held_out: share,
            ..self
        }
    }

    /// Fixes the held-out part and the order in which documents are visited; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        within("alpha", self.alpha, 1e-6, 1e6)?;
        within("the cost", self.cost, 1e-6, 1e6)?;
        within("the held-out share", self.held_out, 0.0, 0.9)
    }
}
