//! Verifies what a search takes for granted of the vectors.

use std::collections::HashSet;

use zerocopy::little_endian::F32;

use super::BLOCK;
use crate::codec::simd::Simd;
use crate::codec::vector::Centre;
use crate::error::Result;
use crate::segment::Segment;

pub(super) fn check(segment: &Segment) -> Result<()> {
    let mut names = HashSet::new();
    segment.for_each_vector_field(|name, vectors| {
        let centre = vectors
            .centre
            .map(|point| Centre::new(point, Simd::detect()));
        let mut is_sound = names.insert(name) && vectors.centre.is_none_or(is_finite);
        for first in (0..segment.documents()).step_by(BLOCK as usize) {
            let docs = Vec::from_iter((first..first + BLOCK).filter(|&doc| vectors.has(doc)));
            for &doc in &docs {
                is_sound &= doc < segment.documents() && vectors.get(doc)?.is_some_and(is_finite);
            }
            if let Some(centre) = centre.as_ref().filter(|_| is_sound) {
                vectors.for_each_row(&docs, |doc, row| {
                    is_sound &=
                        (vectors.get(doc)?).is_some_and(|floats| centre.describes(row, floats));
                    Ok(())
                })?;
            }
        }
        if is_sound {
            return Ok(());
        }
        Err(segment
            .pages()
            .damaged("its vectors differ from their codes"))
    })
}

fn is_finite(floats: &[F32]) -> bool {
    floats.iter().all(|value| value.get().is_finite())
}
