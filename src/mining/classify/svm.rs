//! The linear SVM, whose loss is the squared hinge: `max(0, 1 − margin)²`.

use super::descent::Point;

/// The dual is quadratic in each multiplier, so one Newton step, held at 0 or more, is exact.
pub(super) fn step(point: Point) -> f64 {
    let softness = 0.5 / point.cost;
    let slope = point.margin - 1.0 + softness * point.multiplier;
    (point.multiplier - slope / (point.squares + softness)).max(0.0)
}
