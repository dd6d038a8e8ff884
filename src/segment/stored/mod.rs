//! Stored documents, compressed so that reading one decodes little else.
//!
//! The records of a few consecutive documents make a *frame* of some hundred bytes, in LZ4. So short
//! a text has few repeats of its own, and finds the others in a *dictionary*: samples of the *batch*
//! of records that were packed together. Consecutive frames make a *block*, which the section's table
//! locates.
//!
//! A dictionary holds text of its batch, so a merge keeps it only with every document of that batch.

mod pack;
mod read;
#[cfg(test)]
mod tests;
mod write;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use pack::{Batch, Packer};
pub(crate) use read::Stored;
pub(crate) use write::{StoredMerger, StoredWriter};

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct BlockEntry {
    at: U64,
    len: U32,
    first_doc: U32,
    documents: U32,
    dictionary_len: U32,
    dictionary_at: U64,
}

/// A block of format 1: one LZ4 text with no dictionary, in which each record follows its length.
#[derive(FromBytes, KnownLayout, Unaligned)]
#[repr(C)]
struct ReleasedEntry {
    at: U64,
    len: U32,
    raw_len: U32,
    first_doc: U32,
    documents: U32,
}
