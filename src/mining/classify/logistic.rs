//! Logistic regression, whose loss is `ln(1 + e^−margin)`.

use super::descent::Point;

fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-value))
}

/// The best multiplier is `C · sigmoid(−m)`, where `m` is the margin that it leads to. Newton's
/// method finds that `m`, within bounds that close in on it.
pub(super) fn step(point: Point) -> f64 {
    let reach = point.cost * point.squares;
    let without = point.margin - point.multiplier * point.squares;
    let (mut low, mut high, mut margin) = (without, without + reach, point.margin);
    for _ in 0..100 {
        let share = sigmoid(-margin);
        let excess = margin - without - reach * share;
        if excess.abs() < 1e-6 {
            return point.cost * share;
        }
        *(if excess > 0.0 { &mut high } else { &mut low }) = margin;
        let next = margin - excess / (1.0 + reach * share * (1.0 - share));
        let is_safe = low < next && next < high && (next - margin).abs() <= 0.9 * (high - low);
        margin = if is_safe { next } else { low.midpoint(high) };
    }
    point.cost * sigmoid(-margin)
}

/// The probability that one class's model gives it, as a share of those that all the classes' give.
pub(super) fn probability(scores: &[f64], class: usize) -> f64 {
    let each = |score: f64| sigmoid(score).max(f64::MIN_POSITIVE);
    each(scores[class]) / scores.iter().map(|&score| each(score)).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_meets_its_condition_at_any_scale() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let cost = 10_f64.powf(random.f64() * 8.0 - 4.0);
            let point = Point {
                multiplier: cost * random.f64() * f64::from(random.bool()),
                margin: random.f64() * 60.0 - 30.0,
                squares: 10_f64.powf(random.f64() * 3.0),
                cost,
            };
            let best = step(point);
            let margin = point.margin + (best - point.multiplier) * point.squares;
            assert!((best / cost - sigmoid(-margin)).abs() < 1e-5);
        }
    }
}
