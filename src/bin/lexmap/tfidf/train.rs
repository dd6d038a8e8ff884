//! `lexmap train`.

use std::io::Write;
use std::path::PathBuf;

use lexmap::{Classifier, Training, TrainingMethod};

use super::open::{SpaceArgs, label_field};
use super::weighting::within;
use super::words::listed;
use crate::failure::{Failure, Result};
use crate::output::{Out, Safe, Style, count, json_line, object, warn};

/// Train a classifier on the labelled documents, and write a model that needs no index
///
/// It measures accuracy on a part that it holds out, and then trains on all the documents.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap index mail.lexmap sorted.jsonl --keyword label
  lexmap train mail.lexmap spam.model --label label --method svm")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// The file to write; it replaces an earlier model, and nothing else
    model: PathBuf,
    /// The keyword field that holds each document's class
    #[arg(long, value_name = "FIELD")]
    label: String,
    /// The kind of classifier
    #[arg(long, default_value = "nb")]
    method: Method,
    /// The smoothing of nb [default: 0.1]
    #[arg(long, value_parser = within(1e-6..=1e6), allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// The C of svm and logistic; more fits the documents more closely [default: 1]
    #[arg(long, value_name = "C", value_parser = within(1e-6..=1e6), allow_negative_numbers = true)]
    cost: Option<f64>,
    /// The share of each class to measure accuracy on, up to 0.9 [default: 0.2]
    #[arg(long, value_name = "FRACTION", value_parser = within(0.0..=0.9), allow_negative_numbers = true)]
    held_out: Option<f64>,
    /// Fixes the held-out part and the order of training
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    space: SpaceArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// Multinomial naive Bayes
    Nb,
    /// A linear support vector machine
    Svm,
    /// Logistic regression
    Logistic,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        match self.method {
            Method::Nb if self.cost.is_some() => {
                return Err(Failure::usage("--cost goes with --method svm or logistic"));
            }
            Method::Svm | Method::Logistic if self.alpha.is_some() => {
                return Err(Failure::usage("--alpha goes with --method nb"));
            }
            _ => {}
        }
        let (reader, tfidf) = self.space.open(&self.index, "Training")?;
        let model = tfidf.train(&self.training(label_field(&reader, &self.label)?))?;
        model.save(&self.model)?;
        let documents: u64 = model.labels().map(|(_, documents)| documents).sum();
        let unlabelled = reader.stats().documents().saturating_sub(documents);
        if unlabelled > 0 {
            warn(format!(
                "left out {} with no label",
                count(unlabelled, "document")
            ));
        }
        if !json {
            return readable_report(out, &model, documents);
        }
        let classes = model.labels().map(|(label, documents)| {
            object! { label: label, documents: documents, words: model.words(label) }
        });
        let report = object! {
            documents: documents,
            held_out: model.held_out(),
            accuracy: model.accuracy(),
            classes: Vec::from_iter(classes),
        };
        Ok(json_line(out, &report)?)
    }

    fn training(&self, field: &str) -> Training {
        let mut training = Training::new(field)
            .seed(self.seed)
            .method(match self.method {
                Method::Nb => TrainingMethod::NaiveBayes,
                Method::Svm => TrainingMethod::Svm,
                Method::Logistic => TrainingMethod::Logistic,
            });
        if let Some(alpha) = self.alpha {
            training = training.alpha(alpha);
        }
        if let Some(cost) = self.cost {
            training = training.cost(cost);
        }
        if let Some(share) = self.held_out {
            training = training.held_out(share);
        }
        training
    }
}

fn readable_report(out: &mut Out, model: &Classifier, documents: u64) -> Result {
    write!(out, "Trained on {}. ", count(documents, "document"))?;
    match model.accuracy() {
        Some(accuracy) => writeln!(
            out,
            "Accuracy on {} held out: {:.1}%.",
            count(model.held_out(), "document"),
            accuracy * 100.0
        )?,
        None => writeln!(
            out,
            "None were held out, so there is no measure of accuracy."
        )?,
    }
    let style = Style::stdout();
    for (label, documents) in model.labels() {
        let (size, words) = (count(documents, "document"), listed(model.words(label)));
        writeln!(out, "{}, {size}: {}", style.name(Safe(label)), Safe(&words))?;
    }
    Ok(())
}
