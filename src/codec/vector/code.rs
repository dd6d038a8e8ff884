//! A vector's *row*: four bits for each dimension, and the facts that bound what those leave out.
//!
//! The *offset* r of a vector is its difference from the segment's centre. The codes u stand for the
//! offset `step · (u − 7.5)`, and the *error* is the length of what r differs from that by.

use zerocopy::little_endian::F32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{square, sums};
use crate::codec::simd::{CodeChunk, Simd};

pub(super) const CHUNK_DIMENSIONS: usize = 64;
/// The code that would stand for no offset.
pub(super) const MIDDLE: f32 = 7.5;
/// Within these lengths, no product in a bound overflows a 32-bit float.
pub(super) const SAFE_LENGTHS: std::ops::RangeInclusive<f64> = 1e-15..=1e15;
/// The step, in standard deviations, at which 16 levels fit a normal distribution best (Max, 1960).
const NORMAL_STEP: f64 = 0.3352;

/// What follows a row's codes.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Facts {
    pub step: F32,
    /// Infinite, with the others 0 or 1, for a vector of a length that is not safe.
    pub error: F32,
    /// The length of the offset.
    pub offset: F32,
    /// The part of the offset that lies along the centre.
    pub along: F32,
    /// One over the vector's own length.
    pub inverse_length: F32,
}

pub(crate) fn row_bytes(dimension: usize) -> usize {
    dimension.div_ceil(CHUNK_DIMENSIONS) * size_of::<CodeChunk>() + size_of::<Facts>()
}

/// Any point will do, and one near the mean makes the bounds tight.
pub(crate) struct Centre<'a> {
    pub(super) point: &'a [F32],
    pub(super) length: f64,
    simd: Simd,
}

impl<'a> Centre<'a> {
    pub fn new(point: &'a [F32], simd: Simd) -> Self {
        let [length] = sums(point, point, |value, _| [square(value.get().into())]);
        Self {
            point,
            length: length.sqrt(),
            simd,
        }
    }

    /// Appends the row of a vector of the centre's dimension.
    pub fn encode(&self, vector: &[F32], out: &mut Vec<u8>) {
        self.simd.run(
            #[inline(always)]
            || {
                let offset = self.offset(vector);
                let step = best_step(&offset);
                let mut codes = Vec::from_iter(offset.iter().map(|&value| code(value, 1.0 / step)));
                let facts = self.facts(vector, &offset, step, &codes);
                codes.resize(codes.len().next_multiple_of(CHUNK_DIMENSIONS), 0);
                for chunk in codes.as_chunks::<CHUNK_DIMENSIONS>().0 {
                    let packed: CodeChunk =
                        std::array::from_fn(|at| chunk[at] | chunk[32 + at] << 4);
                    out.extend_from_slice(&packed);
                }
                out.extend_from_slice(facts.as_bytes());
            },
        );
    }

    /// Whether the facts of `row` are true of its codes and `vector`.
    pub fn describes(&self, row: &[u8], vector: &[F32]) -> bool {
        let Ok((packed, stored)) = Facts::ref_from_suffix(row) else {
            return false;
        };
        let code =
            |at: usize| packed[at / CHUNK_DIMENSIONS * 32 + at % 32] >> (at / 32 % 2 * 4) & 15;
        let codes = Vec::from_iter((0..vector.len()).map(code));
        let facts = self.facts(vector, &self.offset(vector), stored.step.get(), &codes);
        facts.as_bytes() == stored.as_bytes()
    }

    #[inline(always)]
    fn offset(&self, vector: &[F32]) -> Vec<f64> {
        let pairs = vector.iter().zip(self.point);
        pairs
            .map(|(own, centre)| f64::from(own.get()) - f64::from(centre.get()))
            .collect()
    }

    #[inline(always)]
    fn facts(&self, vector: &[F32], offset: &[f64], step: f32, codes: &[u8]) -> Facts {
        let [length] = sums(vector, vector, |value, _| [square(value.get().into())]);
        let [distance, along] = sums(offset, self.point, |value, centre| {
            [square(value), value * f64::from(centre.get())]
        });
        let (length, distance) = (length.sqrt(), distance.sqrt());
        let is_safe = SAFE_LENGTHS.contains(&length) && distance <= *SAFE_LENGTHS.end();
        let values = if is_safe && (0.0..=*SAFE_LENGTHS.end() as f32).contains(&step) {
            let [error] = sums(offset, codes, |value, code| {
                [square(value - decoded(code, step))]
            });
            let along = along / self.length.max(f64::MIN_POSITIVE);
            [step.into(), error.sqrt(), distance, along, 1.0 / length]
        } else {
            [0.0, f64::INFINITY, 0.0, 0.0, 1.0]
        };
        zerocopy::transmute!(values.map(|value| F32::new(value as f32)))
    }
}

#[inline(always)]
fn code(value: f64, per_step: f32) -> u8 {
    // A float this large has no fraction, so adding it rounds to the low bits. A NaN becomes 0.
    const ROUNDER: f32 = (1 << 23) as f32;
    #[allow(clippy::manual_clamp)]
    let level = (value as f32 * per_step + MIDDLE).max(0.0).min(15.0);
    (level + ROUNDER).to_bits() as u8
}

#[inline(always)]
fn decoded(code: u8, step: f32) -> f64 {
    f64::from(step) * f64::from(f32::from(code) - MIDDLE)
}

/// The best of three steps: one for a normal distribution, one that clips nothing, and one between.
#[inline(always)]
fn best_step(offset: &[f64]) -> f32 {
    let [squares] = sums(offset, offset, |value, _| [square(value)]);
    let normal = NORMAL_STEP * (squares / offset.len() as f64).sqrt();
    // The bits of floats that are not negative have the floats' order.
    let widest = offset.iter().fold(0, |widest, &value| {
        (value as f32).abs().to_bits().max(widest)
    });
    let whole = f64::from(f32::from_bits(widest) / MIDDLE);
    let mut best = (f64::INFINITY, 0.0);
    for step in [normal, (normal * whole).sqrt(), whole].map(|step| step as f32) {
        let per_step = 1.0 / step;
        let [error] = sums(offset, offset, |value, _| {
            [square(value - decoded(code(value, per_step), step))]
        });
        if error < best.0 {
            best = (error, step);
        }
    }
    best.1
}
