//! Combines rankings.

use lexmap::{Fusion, Hit};
use pyo3::prelude::*;

use crate::error::Result;
use crate::pairs::{Weighted, pairs};

/// By reciprocal rank with `constant`, or by normalised score if there is none.
#[pyfunction]
pub fn fuse(
    py: Python,
    rankings: Vec<(Weighted, f32)>,
    constant: Option<u32>,
    k: usize,
) -> Result<Weighted> {
    py.detach(|| {
        let mut fusion =
            constant.map_or_else(Fusion::normalized_score, Fusion::reciprocal_rank_with);
        for (ranking, weight) in rankings {
            fusion = fusion.add(
                ranking.into_iter().map(|(id, score)| Hit::new(id, score)),
                weight,
            );
        }
        Ok(pairs(&fusion.top(k)?))
    })
}
