//! The ranking formulas, and the bounds that let a search skip what cannot rank.

mod bm25;
mod bound;
mod idf;

pub(crate) use bm25::{Bm25, Saturation};
pub(crate) use bound::{Bounds, Damping};
pub use idf::{Bm25Idf, IdfForm};
