//! An upper bound on a vector's similarity, from its row alone.
//!
//! Write the vector as `c + r`, for the centre c, and the query as `β·c/|c| + v`. Then
//! `q·(c + r) = q·c + β·along + v·r`. For a distance, v is `q − c`, and
//! `−|q − c − r|² = −|v|² − |r|² + 2·v·r`, in which nothing large cancels however far c lies from 0.
//!
//! The probe rounds v to `t·w`, with weights w of a byte each, which leaves d. The codes stand for r̂,
//! which is within `error` of r. By Cauchy-Schwarz, twice,
//! `v·r ≤ t·w·r̂ + |d|·(|r| + error) + |v|·error`, and `w·r̂` comes from one product of integers.

use zerocopy::FromBytes;

use super::code::{CHUNK_DIMENSIONS, Centre, Facts, MIDDLE, SAFE_LENGTHS};
use super::{Metric, Target, square, sums};
use crate::codec::simd::{LANES, Lanes, QueryChunk, Rows, Simd};

/// The share of each term's greatest size that is added for rounding. The facts, the factors, the sum
/// and the score itself round fewer than 32 times in all, each by 2⁻²⁴ at most, which is half of this.
const SLACK: f64 = 1.0 / (1 << 18) as f64;
/// More than all that underflow can lose, given the safe lengths.
const TINY: f64 = 1e-28;

/// The facts of up to [`LANES`] rows, each in an array of its own.
pub(crate) struct Tile {
    step: Lanes<f32>,
    error: Lanes<f32>,
    offset: Lanes<f32>,
    along: Lanes<f32>,
    inverse_length: Lanes<f32>,
}

impl Tile {
    pub fn new() -> Self {
        let zeros = [0.0; LANES];
        Self {
            step: zeros,
            error: zeros,
            offset: zeros,
            along: zeros,
            inverse_length: zeros,
        }
    }

    pub fn load<'a>(&mut self, rows: impl Rows<'a>) {
        for lane in 0..rows.count().min(LANES) {
            if let Ok((_, facts)) = Facts::ref_from_suffix(rows.row(lane)) {
                self.step[lane] = facts.step.get();
                self.error[lane] = facts.error.get();
                self.offset[lane] = facts.offset.get();
                self.along[lane] = facts.along.get();
                self.inverse_length[lane] = facts.inverse_length.get();
            }
        }
    }
}

/// A target, made ready for the rows around one centre.
pub(crate) struct Probe {
    pub weights: Vec<QueryChunk>,
    /// Twice the weights' product with the codes of no offset.
    twice_middle: i32,
    is_cosine: bool,
    /// The factor of each term of the bound.
    constant: f32,
    along: f32,
    squared_offset: f32,
    product: f32,
    offset: f32,
    error: f32,
}

impl Probe {
    /// `None` if the lengths are such that no bound can be trusted.
    pub fn new(target: &Target, centre: &Centre) -> Option<Self> {
        let is_cosine = target.metric == Metric::Cosine;
        let scale = if is_cosine { 1.0 / target.norm } else { 1.0 };
        let length = target.norm * scale;
        if !(length.max(centre.length) <= *SAFE_LENGTHS.end() && scale.is_finite()) {
            return None;
        }
        let mut rest = Vec::from_iter(target.vector.iter().map(|&value| f64::from(value) * scale));
        let [at_centre] = sums(&rest, centre.point, |own, centre| {
            [own * f64::from(centre.get())]
        });
        let is_distance = target.metric == Metric::L2;
        let centres = if is_distance {
            1.0
        } else {
            at_centre / square(centre.length).max(f64::MIN_POSITIVE)
        };
        (rest.iter_mut().zip(centre.point))
            .for_each(|(own, centre)| *own -= centres * f64::from(centre.get()));

        let widest = rest
            .iter()
            .fold(0.0_f64, |widest, value| widest.max(value.abs()));
        let step = f64::from(((widest / 127.0) as f32).max(f32::MIN_POSITIVE));
        let mut weights = vec![[0; CHUNK_DIMENSIONS]; rest.len().div_ceil(CHUNK_DIMENSIONS)];
        let flat = &mut weights.as_flattened_mut()[..rest.len()];
        for (weight, value) in flat.iter_mut().zip(&rest) {
            *weight = ((value / step + 0.5_f64.copysign(*value)) as i8).max(-127);
        }
        let [whole, lost] = sums(&rest, flat, |value, weight| {
            [square(value), square(value - step * f64::from(weight))]
        });
        let (whole, lost) = (whole.sqrt(), lost.sqrt());
        let twice_middle =
            (2.0 * MIDDLE) as i32 * flat.iter().map(|&weight| i32::from(weight)).sum::<i32>();

        let (constant, along, squared_offset, factor) = if is_distance {
            (-square(whole) * (1.0 - SLACK), 0.0, SLACK - 1.0, 2.0)
        } else {
            (
                at_centre + SLACK * length * centre.length,
                centres * centre.length,
                0.0,
                1.0,
            )
        };
        let slack = SLACK * (along.abs() + 2.0 * (whole + lost)) + TINY;
        Some(Self {
            weights,
            twice_middle,
            is_cosine,
            constant: (constant + TINY) as f32,
            along: along as f32,
            squared_offset: squared_offset as f32,
            product: (factor * step / 2.0) as f32,
            offset: (factor * (lost + slack)) as f32,
            error: (factor * (whole + lost + slack)) as f32,
        })
    }

    /// For each row, a number that its similarity does not exceed. `dots` are its codes' products with
    /// the weights.
    pub fn bounds(&self, tile: &Tile, dots: &Lanes<i32>, simd: Simd) -> Lanes<f32> {
        simd.run(
            #[inline(always)]
            || {
                let mut bounds = [0.0; LANES];
                for (lane, bound) in bounds.iter_mut().enumerate() {
                    let offset = tile.offset[lane];
                    let twice_dot =
                        dots[lane].wrapping_mul(2).wrapping_sub(self.twice_middle) as f32;
                    *bound = self.constant
                        + self.along * tile.along[lane]
                        + (self.squared_offset * offset + self.offset) * offset
                        + self.product * (tile.step[lane] * twice_dot)
                        + self.error * tile.error[lane];
                }
                if self.is_cosine {
                    (bounds.iter_mut().zip(&tile.inverse_length))
                        .for_each(|(bound, inverse)| *bound *= inverse);
                }
                bounds
            },
        )
    }

    /// About what a row's similarity is, given its bound.
    pub fn estimate(&self, tile: &Tile, lane: usize, bound: f32) -> f32 {
        let margin = self.error * tile.error[lane] + self.offset * tile.offset[lane];
        bound
            - margin
                * if self.is_cosine {
                    tile.inverse_length[lane]
                } else {
                    1.0
                }
    }
}
