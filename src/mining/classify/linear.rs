//! One class's score, as a linear function of a vector.

#[derive(Clone, PartialEq)]
pub(super) struct Hyperplane {
    pub bias: f32,
    /// By column.
    pub weights: Vec<f32>,
}

impl Hyperplane {
    pub fn score(&self, vector: impl Iterator<Item = (usize, f32)>) -> f64 {
        let product =
            |(column, weight): (usize, f32)| f64::from(self.weights[column]) * f64::from(weight);
        vector
            .map(product)
            .fold(self.bias.into(), |sum, product| sum + product)
    }

    /// The same boundary, seen from the other class.
    pub fn negated(&self) -> Self {
        Self {
            bias: -self.bias,
            weights: self.weights.iter().map(|weight| -weight).collect(),
        }
    }
}
