//! One entry of a ranking.

/// A document's id with its score. Higher scores are better.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    id: String,
    score: f32,
}

impl Hit {
    /// A hit of the caller's own, such as one from a vector search that is to be fused.
    pub fn new(id: impl Into<String>, score: f32) -> Self {
        Self {
            id: id.into(),
            score,
        }
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The document's score.
    pub fn score(&self) -> f32 {
        self.score
    }
}
