//! Multinomial naive Bayes, with weights in place of counts.

use super::examples::Examples;
use super::linear::Hyperplane;

/// The logarithms of the class's share of the examples, and of each term's share of its weight.
pub(super) fn fit(examples: &Examples, class: usize, alpha: f64) -> Hyperplane {
    let (mut totals, mut members) = (vec![0.0; examples.seen.len()], 0_u64);
    for row in examples.of_class(class) {
        members += 1;
        for entry in examples.rows.get(row) {
            totals[entry.column as usize] += f64::from(entry.weight);
        }
    }
    // A term that no example has would otherwise speak for the smallest class.
    let terms = examples.seen.iter().filter(|&&seen| seen).count();
    let whole = totals.iter().sum::<f64>() + alpha * terms as f64;
    let weight = |(total, &seen): (&f64, &bool)| {
        if seen {
            libm::log((total + alpha) / whole) as f32
        } else {
            0.0
        }
    };
    Hyperplane {
        bias: libm::log(members as f64 / examples.chosen.len() as f64) as f32,
        weights: totals.iter().zip(&examples.seen).map(weight).collect(),
    }
}

/// The probability of the class that has the greatest of `scores`.
pub(super) fn probability(scores: &[f64], best: usize) -> f64 {
    1.0 / scores
        .iter()
        .map(|score| libm::exp(score - scores[best]))
        .sum::<f64>()
}
