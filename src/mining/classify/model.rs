//! A trained linear classifier.

use std::fmt;

use super::linear::Hyperplane;
use super::prediction::{Prediction, argmax};
use super::training::TrainingMethod;
use super::{bayes, logistic};
use crate::analysis::Analyzer;
use crate::document::Document;
use crate::mining::terms::Terms;
use crate::mining::vector::Counts;
use crate::mining::weighting::Weighting;
use crate::mining::words::Keyword;

/// A trained model, from [`TfIdf::train`](crate::TfIdf::train). It carries its own analyzer, terms
/// and idfs, so it needs no index, and later commits do not change it.
///
/// It takes about 24 bytes for each term, and 4 more for each term in each class.
///
/// ```
/// use lexmap::{Classifier, Document, Training, Weighting};
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// let mut writer = index.writer()?;
/// writer.put(Document::new("a").text("body", "Claim a free prize").keyword("label", "spam"))?;
/// writer.put(Document::new("b").text("body", "Lunch on Monday").keyword("label", "ham"))?;
/// writer.commit()?;
///
/// let model = index.reader()?.tfidf(Weighting::new())?.train(&Training::new("label"))?;
/// let copy = Classifier::from_bytes(&model.to_bytes())?;
/// assert_eq!(copy.classify("Free prizes!").label(), "spam");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Classifier {
    pub(super) analyzer: Analyzer,
    /// Only its form of tf, norm, slope and base matter here.
    pub(super) weighting: Weighting,
    pub(super) pivot: f64,
    pub(super) method: TrainingMethod,
    pub(super) label_field: String,
    pub(super) text_fields: Vec<String>,
    /// Two or more, in the order of their labels.
    pub(super) classes: Vec<Class>,
    /// The held-out documents, and how many of them got their own label.
    pub(super) tested: u64,
    pub(super) correct: u64,
    pub(super) terms: Terms,
    pub(super) idfs: Vec<f64>,
    pub(super) planes: Vec<Hyperplane>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Class {
    pub(super) label: String,
    pub(super) documents: u64,
    pub(super) words: Vec<Keyword>,
}

impl Classifier {
    /// The likeliest class of `text`, in time linear in its length and in the classes. Words that
    /// the model does not know count for nothing, and a tie goes to the first label.
    pub fn classify(&self, text: &str) -> Prediction {
        self.predict(&Counts::of(&self.analyzer, [text]))
    }

    /// As [`classify`](Self::classify), for all the text fields of `document` but the label's.
    pub fn classify_document(&self, document: &Document) -> Prediction {
        let label = Some(&*self.label_field);
        self.predict(&Counts::of_document(&self.analyzer, document, label))
    }

    fn predict(&self, counts: &Counts) -> Prediction {
        let known = |term| {
            Ok(self
                .terms
                .find(term)
                .map(|column| (column, self.idfs[column])))
        };
        let (vector, _) = counts
            .weigh(&self.weighting, self.pivot, known)
            .unwrap_or_default();
        let vector = vector
            .iter()
            .map(|&(column, weight)| (column, weight as f32));
        let scores: Vec<_> = self
            .planes
            .iter()
            .map(|plane| plane.score(vector.clone()))
            .collect();
        let best = argmax(&scores);
        let score = match self.method {
            TrainingMethod::NaiveBayes => bayes::probability(&scores, best),
            TrainingMethod::Svm => scores[best],
            TrainingMethod::Logistic => logistic::probability(&scores, best),
        };
        Prediction {
            label: self.classes[best].label.clone(),
            score: score as f32,
        }
    }

    /// How it was trained.
    pub fn method(&self) -> TrainingMethod {
        self.method
    }

    /// The keyword field that held the labels.
    pub fn label_field(&self) -> &str {
        &self.label_field
    }

    /// The text fields of the index that it was trained on, by name.
    pub fn text_fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.text_fields.iter().map(String::as_str)
    }

    /// Each label, in the order of their bytes, with the number of documents that had it.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.classes
            .iter()
            .map(|class| (&*class.label, class.documents))
    }

    /// Up to ten words that speak most for `label`, each with its weight in that class less its mean
    /// weight in the others. An unknown label has none.
    pub fn words(&self, label: &str) -> &[Keyword] {
        let class = self.classes.iter().find(|class| class.label == label);
        class.map_or(&[], |class| &class.words)
    }

    /// The number of documents that [`accuracy`](Self::accuracy) was measured on.
    pub fn held_out(&self) -> u64 {
        self.tested
    }

    /// The share of the held-out documents that a model trained without them labelled rightly, or
    /// `None` if none were held out. This model was then trained on all the documents.
    pub fn accuracy(&self) -> Option<f64> {
        (self.tested > 0).then(|| self.correct as f64 / self.tested as f64)
    }
}

impl fmt::Debug for Classifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Classifier")
            .field("method", &self.method)
            .field("labels", &self.labels().collect::<Vec<_>>())
            .field("terms", &self.terms.len())
            .finish_non_exhaustive()
    }
}
