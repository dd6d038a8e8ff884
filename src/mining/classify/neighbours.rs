//! The k nearest labelled documents vote, each with its cosine.

use super::{Prediction, winner};
use crate::error::{Error, Result};
use crate::mining::{Space, Subject};

impl Space<'_> {
    pub fn vote(&self, subject: Subject, field: &str, k: usize) -> Result<Prediction> {
        if k == 0 {
            return Err(Error::invalid("a vote needs at least one neighbour"));
        }
        let labels = self.labels(field)?;
        let mut votes = vec![0.0; labels.classes.len()];
        for found in self.nearest(subject, k, |doc| labels.class_of(doc).is_some())? {
            if let Some(class) = labels.class_of(found.doc) {
                votes[class] += f64::from(found.score);
            }
        }
        let (best, total) = (winner(&votes), votes.iter().sum::<f64>());
        let (best, score) = match total > 0.0 {
            true => (best, (votes[best] / total) as f32),
            false => {
                let sizes: Vec<_> = labels
                    .classes
                    .iter()
                    .map(|(_, size)| *size as f64)
                    .collect();
                (winner(&sizes), 0.0)
            }
        };
        let label = labels.classes[best].0.clone();
        Ok(Prediction { label, score })
    }
}
