//! Reads a term's frequencies in one field: from the positions, or from the field's own list.

use crate::codec::simd::{LANES, Simd};
use crate::error::Result;
use crate::segment::{DocId, Segment};

/// Visits each document that has the term in `field`, with its frequency there. `offset` is that of
/// the term's whole list.
pub(super) fn from_positions(
    segment: &Segment,
    offset: u64,
    field: u32,
    mut visit: impl FnMut(DocId, u32) -> Result<()>,
) -> Result<()> {
    let simd = Simd::detect();
    let list = segment.list_at(offset)?;
    let lengths = segment.lengths()?;
    let mut docs = [0; LANES];
    let mut frequencies = [0; LANES];
    let mut positions = Vec::new();
    let mut extents = Vec::new();
    for block in 0..list.blocks() {
        let len = list.docs(simd, block, &mut docs)?;
        list.frequencies_and_positions(simd, block, &mut frequencies, &mut positions)?;
        let mut rest = &positions[..];
        for (&doc, &frequency) in docs[..len].iter().zip(&frequencies) {
            let own = rest.split_off(..frequency as usize).unwrap_or_default();
            segment.layout(doc, lengths.get(doc)?, &mut extents)?;
            let before = |end: u32| own.partition_point(|&position| position < end);
            let values = extents.iter().filter(|extent| extent.field == field);
            let counts = values
                .map(|value| before(value.start + value.len).saturating_sub(before(value.start)));
            match counts.sum::<usize>() {
                0 => {}
                count => visit(doc, count as u32)?,
            }
        }
    }
    Ok(())
}

/// Visits each posting of the list at `offset`.
pub(super) fn from_list(
    segment: &Segment,
    offset: u64,
    mut visit: impl FnMut(DocId, u32) -> Result<()>,
) -> Result<()> {
    let simd = Simd::detect();
    let list = segment.list_at(offset)?;
    let mut docs = [0; LANES];
    let mut frequencies = [0; LANES];
    for block in 0..list.blocks() {
        let len = list.docs(simd, block, &mut docs)?;
        list.frequencies(simd, block, &mut frequencies);
        for (&doc, &frequency) in docs[..len].iter().zip(&frequencies) {
            visit(doc, frequency)?;
        }
    }
    Ok(())
}
