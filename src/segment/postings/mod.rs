//! Postings lists: for one term, its documents, and its frequency and positions in each.
//!
//! A list is cut into blocks of 128 postings. In a block, the gaps between documents, the
//! frequencies and the positions are each packed at one width, so a frequency or a position is read
//! by the posting's *rank* in the list without decoding its neighbours. A list of one block is
//! *short* and has no tables. A *dense* list keeps its documents as a ranked bitmap, not as gaps.

mod cursor;
mod list;
mod positions;
#[cfg(test)]
mod tests;
mod write;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use cursor::Postings;
pub(crate) use list::{List, df_at};
pub(crate) use positions::Positions;
pub(crate) use write::{ListWriter, PostingsChunk};

/// Postings in a full block.
pub(crate) const BLOCK: usize = crate::codec::simd::LANES;

/// A term is *common* in a segment if its list has more postings than this.
pub(crate) const RARE_POSTINGS: u32 = BLOCK as u32;

/// A full block's payload is a multiple of this many bytes.
const PAYLOAD_UNIT: u64 = BLOCK as u64 / 8;

/// The bits to a gap, a frequency and a position in one block: five bits each.
#[derive(Clone, Copy)]
struct Widths(u16);

impl Widths {
    fn new(gap: u32, frequency: u32, position: u32) -> Self {
        Self((gap | frequency << 5 | position << 10) as u16)
    }

    fn gap(self) -> u32 {
        u32::from(self.0) & 31
    }

    fn frequency(self) -> u32 {
        u32::from(self.0) >> 5 & 31
    }

    fn position(self) -> u32 {
        u32::from(self.0) >> 10 & 31
    }
}

/// Where a block's parts lie.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct BlockEntry {
    /// From the start of the list's payload, in [`PAYLOAD_UNIT`]s.
    payload: U32,
    /// The widths in the low 16 bits, under the offset from the start of the list's positions.
    widths_and_positions: U64,
}

impl BlockEntry {
    fn new(payload: u64, widths: Widths, positions: u64) -> Self {
        Self {
            payload: ((payload / PAYLOAD_UNIT) as u32).into(),
            widths_and_positions: (positions << 16 | u64::from(widths.0)).into(),
        }
    }

    fn payload(&self) -> u64 {
        u64::from(self.payload.get()) * PAYLOAD_UNIT
    }

    fn widths(&self) -> Widths {
        Widths(self.widths_and_positions.get() as u16)
    }

    fn set_positions(&mut self, positions: u64) {
        *self = Self::new(self.payload(), self.widths(), positions);
    }

    fn positions(&self) -> u64 {
        self.widths_and_positions.get() >> 16
    }
}
