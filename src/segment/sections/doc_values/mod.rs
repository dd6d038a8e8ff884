//! Doc values: a column for each keyword, number and date field.
//!
//! A column lists the field's distinct values in order, and a value's index there is its *ordinal*.
//! It then holds every pair of a document and an ordinal twice: by document, for facets and sorts,
//! and by ordinal, so that a range of values is a range of pairs. The section repeats what the
//! attributes say, so a release that does not know it may drop it.

mod check;
mod flush;
mod merge;
mod read;
mod rebuild;
#[cfg(test)]
mod tests;
mod value;
mod write;

use zerocopy::little_endian::{I64, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use merge::merge_keyword_lists;
pub(crate) use read::ValueColumn;
pub(crate) use value::DocValue;

use super::{Kind, Merging, Section, Writers};
use crate::codec::bits;
use crate::segment::Segment;
use crate::segment::file::Tag;

const TAG: Tag = *b"DOCV";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Accelerator { is_worthwhile },
    writers: Some(Writers {
        flush: flush::flush,
        merge: Merging::Whole(merge::merge),
    }),
    check: check::check,
};

fn is_worthwhile(segment: &Segment) -> bool {
    let mut kinds = segment.summary().fields.iter().map(|field| field.kind);
    kinds.any(|kind| kind.is_keyword() || kind.is_numeric())
}

/// A value's index among the distinct values of its column.
pub(crate) type Ordinal = u32;

/// The forms of [`Header::values_at`].
mod form {
    pub const KEYWORDS: u8 = 0;
    /// Packed, above [`Header::base`](super::Header::base).
    pub const INTEGERS: u8 = 1;
    /// [`NUMBER_BYTES`](super::NUMBER_BYTES) each, as in the attributes.
    pub const NUMBERS: u8 = 2;
}

/// About the memory that a flush takes for each value, to sort it.
pub(crate) const SORTING_BYTES: usize = 64;

const NUMBER_BYTES: u64 = 9;

/// A field of one value at most gets a slot for every document if one in this many has the value.
/// Sparser slots would take several times the room of the pairs.
const SLOTS_ONE_IN: u64 = 8;

/// Where one field's column lies. The section is one of these for each field of the summary.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    /// 0 if the field has no value, as a text field has not.
    pairs: U64,
    distinct: U32,
    form: u8,
    /// The bits to a packed integer.
    value_width: u8,
    /// 1 if no document has two values.
    is_single_valued: u8,
    /// 1 if [`by_doc_at`](Self::by_doc_at) has slots, and 0 if it has buckets.
    has_slots: u8,
    base: I64,
    values_at: U64,
    /// Each ordinal's first pair, and then the number of pairs.
    starts_at: U64,
    /// The pairs' documents, by ordinal and then ascending.
    docs_at: U64,
    /// Each document's ordinal plus 1, or 0; or else each bucket's first pair, and their number.
    by_doc_at: U64,
    /// For buckets: the pairs by document, each as its ordinal above the document's low bits.
    bucketed_at: U64,
}

impl Header {
    fn pair_width(&self) -> u32 {
        bits::width(self.pairs.get())
    }

    /// A slot takes `1 << slot_shift` bytes.
    fn slot_shift(&self) -> u32 {
        let bytes = bits::width(self.distinct.get().into()).div_ceil(8);
        bytes.next_power_of_two().ilog2()
    }

    /// A bucket has `1 << bucket_shift` documents, so that it holds about one pair or more.
    fn bucket_shift(&self, documents: u32) -> u32 {
        (u64::from(documents) / self.pairs.get().max(1))
            .max(1)
            .ilog2()
    }

    fn bucketed_width(&self, documents: u32) -> u32 {
        bits::width(self.distinct.get().into()) + self.bucket_shift(documents)
    }
}

fn doc_width(documents: u32) -> u32 {
    bits::width(documents.into())
}
