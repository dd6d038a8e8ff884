//! Vectors: their exact similarity, and small codes that bound it.
//!
//! Sums are taken in 64-bit floats, in a fixed order, so every CPU gives the same bits.

mod bound;
mod code;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use zerocopy::little_endian::F32;

pub(crate) use bound::{Probe, Tile};
pub(crate) use code::{Centre, row_bytes};

use super::simd::Simd;

/// How the vectors of a field are compared. A greater similarity is a nearer vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The cosine of their angle, from −1 to 1.
    #[default]
    Cosine,
    /// Their dot product.
    Dot,
    /// Minus their squared Euclidean distance.
    L2,
}

impl Metric {
    pub(crate) const ALL: [Self; 3] = [Self::Cosine, Self::Dot, Self::L2];

    /// `cosine`, `dot` or `l2`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::Dot => "dot",
            Self::L2 => "l2",
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A query's vector.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    metric: Metric,
    vector: Arc<[f32]>,
    norm: f64,
}

impl Target {
    /// Its values are finite.
    pub fn new(metric: Metric, vector: Arc<[f32]>) -> Self {
        let [square] = sums(&vector, &vector, |value, _| {
            [f64::from(value) * f64::from(value)]
        });
        Self {
            metric,
            vector,
            norm: square.sqrt(),
        }
    }

    /// The score of a vector of the same dimension.
    pub fn similarity(&self, other: &[F32], simd: Simd) -> f32 {
        let own = &*self.vector;
        let similarity = simd.run(
            #[inline(always)]
            || match self.metric {
                Metric::Dot => sums(own, other, |a, b| [f64::from(a) * f64::from(b.get())])[0],
                Metric::L2 => -sums(own, other, |a, b| {
                    [square(f64::from(a) - f64::from(b.get()))]
                })[0],
                Metric::Cosine => {
                    let [dot, length] = sums(own, other, |a, b| {
                        [f64::from(a) * f64::from(b.get()), square(b.get().into())]
                    });
                    dot / (self.norm * length.sqrt()).max(f64::MIN_POSITIVE)
                }
            },
        );
        // Adding 0 turns −0 into 0. A forged file's NaN becomes the least score.
        if similarity.is_nan() {
            f32::MIN
        } else {
            (similarity as f32 + 0.0).clamp(f32::MIN, f32::MAX)
        }
    }
}

#[inline(always)]
fn square(value: f64) -> f64 {
    value * value
}

/// The sums of `N` terms over the pairs of `a` and `b`, which have one length.
#[inline(always)]
fn sums<const N: usize, A: Copy, B: Copy>(
    a: &[A],
    b: &[B],
    terms: impl Fn(A, B) -> [f64; N],
) -> [f64; N] {
    /// Enough to keep a CPU's adders busy. It fixes the order of the sum, and so every score's bits.
    const PARTS: usize = 16;
    let mut parts = [[0.0; PARTS]; N];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<PARTS>(), b.as_chunks::<PARTS>());
    for (a, b) in a.iter().zip(b) {
        for lane in 0..PARTS {
            for (part, term) in parts.iter_mut().zip(terms(a[lane], b[lane])) {
                part[lane] += term;
            }
        }
    }
    let mut totals = [0.0; N];
    for (total, part) in totals.iter_mut().zip(&parts) {
        *total = part.iter().sum();
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        (totals.iter_mut().zip(terms(a, b))).for_each(|(total, term)| *total += term);
    }
    totals
}
