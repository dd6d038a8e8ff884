//! Verifies what a search takes for granted of the vectors.

use std::collections::HashSet;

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
        let mut is_sound = names.insert(name);
        is_sound &= vectors
            .centre
            .unwrap_or_default()
            .iter()
            .all(|value| value.get().is_finite());
        for doc in 0..segment.documents().next_multiple_of(BLOCK) {
            let Some(floats) = vectors.get(doc)? else {
                continue;
            };
            is_sound &=
                doc < segment.documents() && floats.iter().all(|value| value.get().is_finite());
            if let Some(centre) = &centre {
                vectors.for_each_row(&[doc], |_, row| {
                    is_sound &= centre.describes(row, floats);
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
