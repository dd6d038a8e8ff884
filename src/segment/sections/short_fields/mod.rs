//! Postings and lengths of their own for short text fields, such as titles.
//!
//! A term's list covers all text fields, so telling one field's occurrences from another's takes
//! each document's positions and layout. For the fields that it *covers*, this section has each
//! document's length there, and a list of each *common* term's frequencies there. A search can then
//! weigh such a field, or keep to it, without positions. A rare term's are read as before.
//!
//! Lists for the many rare terms would take a second dictionary as large as the first, to save
//! reading one block's positions.
//!
//! It repeats what the positions say, so a release that does not know it may drop it.

mod check;
mod derive;
mod write;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Kind, Merging, Section, Writers};
use crate::error::Result;
use crate::segment::Segment;
use crate::segment::dictionary::Dictionary;
use crate::segment::file::{Span, Tag};
use crate::segment::lengths::Lengths;
use crate::segment::postings::RARE_POSTINGS;
use crate::segment::summary::Summary;

const TAG: Tag = *b"SHRT";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Accelerator { is_worthwhile },
    writers: Some(Writers {
        flush: write::flush,
        merge: Merging::Whole(write::merge),
    }),
    check: check::check,
};

fn is_worthwhile(segment: &Segment) -> bool {
    !to_cover(segment.summary()).is_empty()
}

/// The covered fields have at most one token in this many together, which bounds the cost in room.
const TOKENS_ONE_IN: u64 = 4;
/// Each takes a byte or two for every document.
const MAX_FIELDS: usize = 8;

/// Is given a term, and a document for each of its occurrences in one field, ascending.
pub(crate) type TermVisitor<'v> = dyn FnMut(&[u8], &[u32]) -> Result<()> + 'v;

/// The fields that a new segment covers, ascending: the shortest, if it has any common term.
fn to_cover(summary: &Summary) -> Vec<u32> {
    let tokens = summary.fields.iter().map(|field| field.tokens);
    let mut left = tokens.clone().sum::<u64>() / TOKENS_ONE_IN;
    let mut by_size: Vec<(u64, u32)> = tokens.zip(0..).filter(|&(tokens, _)| tokens > 0).collect();
    by_size.sort_unstable();
    let mut fields = Vec::new();
    for (tokens, field) in by_size.into_iter().take(MAX_FIELDS) {
        if tokens <= left && summary.documents > RARE_POSTINGS {
            left -= tokens;
            fields.push(field);
        }
    }
    fields.sort_unstable();
    fields
}

/// The section is this, the covered fields, and then a dictionary's table.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    /// The greatest length of a whole document.
    longest: U32,
    fields: U32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Covered {
    field: U32,
    lengths_at: U64,
    lengths_len: U64,
}

fn key(field: u32, term: &[u8]) -> Vec<u8> {
    [&(field as u16).to_be_bytes(), term].concat()
}

#[derive(Clone, Copy)]
pub(crate) struct ShortFields<'a> {
    segment: &'a Segment,
    /// The greatest length of a whole document.
    pub longest: u32,
    covered: &'a [Covered],
    lists: Dictionary<'a>,
}

impl Segment {
    pub fn short_fields(&self) -> Result<Option<ShortFields<'_>>> {
        let Some(section) = self.optional_section(TAG)? else {
            return Ok(None);
        };
        let pages = self.pages();
        let header: Header = pages.record(section, 0)?;
        let at = section.at + size_of::<Header>() as u64;
        let covered: &[Covered] = pages.array(at, header.fields.get().into())?;
        let at = at + size_of_val(covered) as u64;
        let len = (section.at + section.len).saturating_sub(at);
        Ok(Some(ShortFields {
            segment: self,
            longest: header.longest.get(),
            covered,
            lists: Dictionary::open(pages, Span { at, len })?,
        }))
    }
}

impl<'a> ShortFields<'a> {
    pub fn covers(&self, field: u32) -> bool {
        self.covered.iter().any(|covered| covered.field == field)
    }

    /// Each document's tokens in a field, if that is covered.
    pub fn lengths(&self, field: u32) -> Result<Option<Lengths<'a>>> {
        let covered = self.covered.iter().find(|covered| covered.field == field);
        let open = |covered: &Covered| {
            let span = Span {
                at: covered.lengths_at.get(),
                len: covered.lengths_len.get(),
            };
            Lengths::open(self.segment.pages(), span, self.segment.documents())
        };
        covered.map(open).transpose()
    }

    /// The offset of a common term's list in a covered field, or `None` if it never occurs there. The
    /// list's positions are all 0.
    pub fn list(&self, field: u32, term: &[u8]) -> Result<Option<u64>> {
        self.lists.get(&key(field, term))
    }
}
