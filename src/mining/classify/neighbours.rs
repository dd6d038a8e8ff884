//! The k nearest labelled documents vote, each with its cosine.

use super::prediction::{Prediction, argmax};
use crate::error::{Error, Result};
use crate::mining::labels::Labels;
use crate::mining::{Space, Subject};

impl Space<'_> {
    pub fn vote(&self, subject: Subject, field: &str, k: usize) -> Result<Prediction> {
        if k == 0 {
            return Err(Error::invalid("a vote needs at least one neighbour"));
        }
        self.with_labels(field, |space, labels| space.vote_on(labels, subject, k))
    }

    fn vote_on(&self, labels: &Labels, subject: Subject, k: usize) -> Result<Prediction> {
        let mut votes = vec![0.0; labels.classes.len()];
        for found in self.nearest(subject, k, |doc| labels.class_of(doc).is_some())? {
            if let Some(class) = labels.class_of(self.doc_at(found.address)) {
                votes[class] += f64::from(found.score);
            }
        }
        let total: f64 = votes.iter().sum();
        let (best, score) = if total > 0.0 {
            let best = argmax(&votes);
            (best, (votes[best] / total) as f32)
        } else {
            let sizes = labels.classes.iter().map(|(_, size)| *size as f64);
            (argmax(&sizes.collect::<Vec<_>>()), 0.0)
        };
        let label = labels.classes[best].0.clone();
        Ok(Prediction { label, score })
    }
}
