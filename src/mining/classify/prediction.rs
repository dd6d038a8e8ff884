//! A classifier's answer.

/// The class that a text most likely has.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub(super) label: String,
    pub(super) score: f32,
}

impl Prediction {
    /// A value of the label field.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Higher is surer: a probability from naive Bayes and logistic regression, the margin from an
    /// SVM, and the share of the vote from neighbours.
    pub fn score(&self) -> f32 {
        self.score
    }
}

/// The index of the greatest score; of equals, the first.
pub(super) fn argmax(scores: &[f64]) -> usize {
    let better = |best, at| if scores[at] > scores[best] { at } else { best };
    (1..scores.len()).fold(0, better)
}
