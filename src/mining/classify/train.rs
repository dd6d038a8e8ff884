//! From the labelled documents to a model, its accuracy and its most telling words.

use super::examples::Examples;
use super::linear::Hyperplane;
use super::model::{Class, Classifier};
use super::prediction::argmax;
use super::training::{Training, TrainingMethod};
use super::{bayes, descent, logistic, svm};
use crate::error::{Error, ErrorKind, Result};
use crate::mining::columns::Columns;
use crate::mining::labels::Labels;
use crate::mining::random::Random;
use crate::mining::{Space, Weighting};

/// The most terms times classes: a gigabyte of weights.
const MAX_WEIGHTS: usize = 1 << 28;

impl Space<'_> {
    pub fn train(&self, training: &Training) -> Result<Classifier> {
        training.validate()?;
        self.with_labels(&training.field, |space, labels| {
            space.train_on(labels, training)
        })
    }

    fn train_on(&self, labels: &Labels, training: &Training) -> Result<Classifier> {
        let columns = self.some_columns()?;
        check(training, labels, &columns)?;
        let labelled = self
            .order()?
            .iter()
            .filter_map(|&doc| Some((doc, labels.class_of(doc)?)));
        let (docs, classes): (Vec<_>, Vec<_>) = labelled.unzip();
        let rows = self.rows(self.source(&columns)?, &docs)?;
        let count = labels.classes.len();
        let width = columns.terms.len();

        let held_out = hold_out(&classes, count, training);
        let mut sets = vec![Examples::new(&rows, &classes, width, &[])];
        sets.extend(
            (!held_out.is_empty()).then(|| Examples::new(&rows, &classes, width, &held_out)),
        );
        let mut planes = self.fit(&sets, count, training)?;
        let trial = planes.split_off(count);
        let is_right = |&&row: &&usize| {
            let vector = rows
                .get(row)
                .iter()
                .map(|entry| (entry.column as usize, entry.weight));
            let scores: Vec<_> = trial
                .iter()
                .map(|plane| plane.score(vector.clone()))
                .collect();
            argmax(&scores) == classes[row]
        };
        let correct = held_out.iter().filter(is_right).count() as u64;

        let classes = self.classes(labels, &planes, &sets[0], &docs, &columns)?;
        let texts = self
            .corpus
            .fields
            .iter()
            .filter(|(name, kind)| kind.is_text() && **name != training.field);
        let Weighting {
            tf,
            norm,
            slope,
            log_base,
            ..
        } = *self.weighting();
        Ok(Classifier {
            analyzer: self.analyzer.clone(),
            weighting: Weighting::new()
                .tf(tf)
                .norm(norm)
                .slope(slope)
                .log_base(log_base),
            pivot: self.pivot()?,
            method: training.method,
            label_field: training.field.clone(),
            text_fields: texts.map(|(name, _)| name.clone()).collect(),
            classes,
            tested: held_out.len() as u64,
            correct,
            terms: columns.terms,
            idfs: columns.idfs,
            planes,
        })
    }

    /// For each of `sets` in turn, a plane for each class.
    fn fit(
        &self,
        sets: &[Examples],
        classes: usize,
        training: &Training,
    ) -> Result<Vec<Hyperplane>> {
        // One of two classes against the other is the other against the one, turned round.
        let is_mirrored = classes == 2 && training.method != TrainingMethod::NaiveBayes;
        let fitted = if is_mirrored { 1 } else { classes };
        let tasks = sets
            .iter()
            .flat_map(|examples| (0..fitted).map(move |class| (examples, class)));
        let stage = self.job.stage(sets.len() * fitted * descent::MAX_PASSES);
        let planes = self
            .job
            .map(tasks, |(examples, class)| match training.method {
                TrainingMethod::Svm => descent::fit(examples, class, training, svm::step, &stage),
                TrainingMethod::Logistic => {
                    descent::fit(examples, class, training, logistic::step, &stage)
                }
                TrainingMethod::NaiveBayes => {
                    let plane = bayes::fit(examples, class, training.alpha);
                    stage.advance(descent::MAX_PASSES).map(|()| plane)
                }
            })?;
        let with_mirror = |plane: Hyperplane| {
            let mirror = is_mirrored.then(|| plane.negated());
            [plane].into_iter().chain(mirror)
        };
        Ok(planes.into_iter().flat_map(with_mirror).collect())
    }

    /// `docs` has the document of each row.
    fn classes(
        &self,
        labels: &Labels,
        planes: &[Hyperplane],
        examples: &Examples,
        docs: &[u32],
        columns: &Columns,
    ) -> Result<Vec<Class>> {
        let total = |column: usize| {
            planes
                .iter()
                .map(|plane| f64::from(plane.weights[column]))
                .sum()
        };
        let totals: Vec<f64> = (0..columns.terms.len()).map(total).collect();
        self.job.map(
            labels.classes.iter().enumerate(),
            |(class, (label, documents))| {
                let members = || {
                    examples
                        .of_class(class)
                        .map(|row| (docs[row], examples.rows.get(row)))
                };
                let mut is_held = vec![false; totals.len()];
                (members().flat_map(|(_, row)| row))
                    .for_each(|entry| is_held[entry.column as usize] = true);
                let leads = (0..totals.len())
                    .filter(|&column| is_held[column])
                    .map(|column| {
                        let own = f64::from(planes[class].weights[column]);
                        let lead = own - (totals[column] - own) / (planes.len() - 1) as f64;
                        (column as u32, (lead * columns.idfs[column].signum()) as f32)
                    });
                Ok(Class {
                    label: label.clone(),
                    documents: *documents,
                    words: self.describe(columns, leads, members())?,
                })
            },
        )
    }
}

fn check(training: &Training, labels: &Labels, columns: &Columns) -> Result<()> {
    let classes = labels.classes.len();
    let terms = columns.terms.len();
    if classes.saturating_mul(terms) > MAX_WEIGHTS {
        let message = format!(
            "{classes} classes times {terms} terms is over the limit of {MAX_WEIGHTS} weights in a \
             model; select fewer terms, or classify by neighbours"
        );
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    match columns.idfs.iter().position(|&idf| idf < 0.0) {
        Some(column) if training.method == TrainingMethod::NaiveBayes => {
            Err(Error::invalid(format!(
                "naive Bayes cannot use negative weights, and this form of idf gives one to {:?}",
                columns.terms.get(column)
            )))
        }
        _ => Ok(()),
    }
}

/// The same share of the rows of each class, ascending.
fn hold_out(classes: &[usize], count: usize, training: &Training) -> Vec<usize> {
    let mut random = Random(training.seed);
    let mut members = vec![Vec::new(); count];
    classes
        .iter()
        .enumerate()
        .for_each(|(row, &class)| members[class].push(row));
    let mut held_out = Vec::new();
    for rows in &mut members {
        random.shuffle(rows);
        held_out.extend(&rows[..(rows.len() as f64 * training.held_out) as usize]);
    }
    held_out.sort_unstable();
    held_out
}
