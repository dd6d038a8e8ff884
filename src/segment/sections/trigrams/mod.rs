//! Where each three bytes in a row occur in the values of some fields: an index of substrings.
//!
//! A list has positions, so it proves a literal without the text. A field's documents are cut into
//! *chunks*, each with a dictionary and lists of its own. That bounds the writer's memory, and a merge
//! simply writes the section again from the live documents.

mod find;
mod write;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use self::write::sorting_memory;

use self::write::{ChunkText, write_field};
use super::{Flush, Kind, Merge, Merging, Section, Writers};
use crate::codec::simd::{LANES, Simd};
use crate::document::FieldKind;
use crate::document::shape::same_name;
use crate::error::{Error, Result};
use crate::segment::dictionary::Dictionary;
use crate::segment::file::{IfUnknown, Pages, SharedFile, Span, Tag};
use crate::segment::postings::List;
use crate::segment::summary::Field;
use crate::segment::{DocId, Segment, records, union};

const TAG: Tag = *b"TRIG";
/// No UTF-8 has it. Two follow each value, so that each of its bytes starts a trigram, and no literal
/// runs on into the next.
const PADDING: u8 = 0xff;

pub(super) const SECTION: Section = Section {
    tag: TAG,
    // Only the writer knows which fields are to have it.
    kind: Kind::Accelerator {
        is_worthwhile: |_| false,
    },
    writers: Some(Writers {
        flush,
        merge: Merging::Whole(merge),
    }),
    check,
};

/// The chunks go by field, and those of a field cover the segment's documents in order.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Chunk {
    field: U32,
    first_doc: U32,
    documents: U32,
    /// Of its dictionary, from a trigram to a list whose documents count from `first_doc`.
    table_at: U64,
    table_len: U64,
}

/// Is given each value of one field in one document.
pub(crate) type ValueVisitor<'a> = dyn FnMut(&[u8]) + 'a;

/// One field's part of the section.
pub(crate) struct Trigrams<'a> {
    pages: Pages<'a>,
    chunks: &'a [Chunk],
}

/// Whether a field is among those `named`, and its values are kept for a merge to read.
pub(crate) fn is_wanted(field: &Field, named: &[String], stores: bool) -> bool {
    (field.kind.is_keyword() || field.kind == FieldKind::Text && stores)
        && named.iter().any(|name| same_name(name, &field.name))
}

fn malformed(pages: Pages) -> Error {
    pages.damaged("its index of substrings is malformed")
}

impl Segment {
    fn trigram_chunks(&self) -> Result<&[Chunk]> {
        let Some(span) = self.optional_section(TAG)? else {
            return Ok(&[]);
        };
        let bytes = self.pages().get(span.at, span.len)?;
        <[Chunk]>::ref_from_bytes(bytes).map_err(|_| malformed(self.pages()))
    }

    /// `None` if the section does not cover the field.
    pub fn trigrams(&self, field: u32) -> Result<Option<Trigrams<'_>>> {
        let mut fields = self.trigram_chunks()?.chunk_by(|a, b| a.field == b.field);
        let Some(chunks) = fields.find(|chunks| chunks[0].field.get() == field) else {
            return Ok(None);
        };
        let end = chunks.iter().try_fold(0_u32, |next, chunk| {
            next.checked_add(chunk.documents.get())
                .filter(|_| chunk.first_doc.get() == next)
        });
        let pages = self.pages();
        if end != Some(self.documents()) {
            return Err(malformed(pages));
        }
        Ok(Some(Trigrams { pages, chunks }))
    }

    /// The names of the fields that the section covers.
    pub fn substring_fields(&self) -> Result<Vec<String>> {
        let fields = self.trigram_chunks()?.chunk_by(|a, b| a.field == b.field);
        let name = |chunks: &[Chunk]| {
            let field = self.summary().fields.get(chunks[0].field.get() as usize);
            field
                .map(|field| field.name.clone())
                .ok_or_else(|| malformed(self.pages()))
        };
        fields.map(name).collect()
    }
}

impl<'a> Trigrams<'a> {
    fn dictionary(&self, chunk: &Chunk) -> Result<Dictionary<'a>> {
        let (at, len) = (chunk.table_at.get(), chunk.table_len.get());
        Dictionary::open(self.pages, Span { at, len })
    }

    fn list(&self, chunk: &Chunk, offset: u64) -> Result<List<'a>> {
        List::open(self.pages, offset, chunk.documents.get())
    }
}

fn end_section(file: &SharedFile, chunks: &[Chunk]) -> Result<()> {
    if !chunks.is_empty() {
        let mut file = file.lock();
        let span = file.write(chunks.as_bytes())?;
        file.end_section(TAG, IfUnknown::Drop, span.at);
    }
    Ok(())
}

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    let mut chunks = Vec::new();
    for &field in input.substring_fields {
        write_field(field, file, &mut chunks, |text| {
            (0..input.summary.documents).try_for_each(|doc| {
                (input.strings)(doc, field, &mut |value| text.push_value(value));
                text.end_document()
            })
        })?;
    }
    end_section(file, &chunks)
}

/// Covers the fields that any source covers, and those that the merge is asked to.
fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut named = input.substring_fields.to_vec();
    for source in input.sources {
        named.extend(source.segment.substring_fields()?);
    }
    let stores = (input.sources.iter()).all(|source| source.segment.stored().exists());
    let mut chunks = Vec::new();
    for (number, field) in (0..).zip(&input.summary.fields) {
        if is_wanted(field, &named, stores) {
            write_field(number, file, &mut chunks, |text| {
                push_merged(input, field, text)
            })?;
        }
    }
    end_section(file, &chunks)
}

fn push_merged(input: &Merge, field: &Field, text: &mut ChunkText) -> Result<()> {
    for source in input.sources {
        let mut stored = source.segment.stored();
        for doc in source.segment.live_docs() {
            if field.kind == FieldKind::Text && source.is_copied(doc) {
                records::for_each_stored_string(stored.record(doc)?, &field.name, |value| {
                    text.push_value(value)
                })
                .ok_or_else(|| {
                    source
                        .segment
                        .pages()
                        .damaged("a stored document is malformed")
                })?;
            } else {
                for value in source.document(&mut stored, doc)?.get_all(&field.name) {
                    let string = value.filtered_keyword().or(value.searched_text());
                    string
                        .into_iter()
                        .for_each(|string| text.push_value(string.as_bytes()));
                }
            }
            text.end_document()?;
        }
    }
    Ok(())
}

/// Compares each field's postings with its values, by a sum of hashes.
fn check(segment: &Segment) -> Result<()> {
    let hash = |doc: DocId, position: u32, trigram: &[u8]| {
        let key = trigram
            .iter()
            .fold(1, |key, &byte| key << 8 | u64::from(byte));
        let mixed =
            (u64::from(doc) << 32 | u64::from(position)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 29)
            .wrapping_mul(2 * key + 1)
            .wrapping_add(key)
    };
    let (simd, mut stored) = (Simd::detect(), segment.stored());
    let ([mut docs, mut frequencies], mut positions) = ([[0; LANES]; 2], Vec::new());
    for name in segment.substring_fields()? {
        let number = segment.summary().field_number(&name).unwrap_or_default();
        let trigrams = segment
            .trigrams(number)?
            .ok_or_else(|| malformed(segment.pages()))?;
        let mut sum = 0_u64;
        for chunk in trigrams.chunks {
            union::for_each_checked(trigrams.dictionary(chunk)?, |trigram, offset| {
                let list = trigrams.list(chunk, offset)?;
                for block in 0..list.blocks() {
                    let len = list.docs(simd, block, &mut docs)?;
                    list.frequencies_and_positions(simd, block, &mut frequencies, &mut positions)?;
                    let mut positions = positions.iter();
                    for (&doc, &frequency) in docs[..len].iter().zip(&frequencies) {
                        for &position in positions.by_ref().take(frequency as usize) {
                            sum = sum.wrapping_add(hash(
                                chunk.first_doc.get() + doc,
                                position,
                                trigram,
                            ));
                        }
                    }
                }
                Ok(())
            })?;
        }
        let mut text = Vec::new();
        for doc in 0..segment.documents() {
            text.clear();
            let mut push = |value: &[u8]| write::push_padded(&mut text, value);
            if segment.summary().fields[number as usize].kind.is_keyword() {
                segment.attributes(doc, |field, value| match value {
                    records::ValueRef::Keyword(keyword) if field == number => {
                        push(keyword.as_bytes())
                    }
                    _ => {}
                })?;
            } else {
                records::for_each_stored_string(stored.record(doc)?, &name, push)
                    .ok_or_else(|| malformed(segment.pages()))?;
            }
            for (trigram, position) in text
                .windows(3)
                .zip(0..)
                .filter(|(trigram, _)| trigram[0] != PADDING)
            {
                sum = sum.wrapping_sub(hash(doc, position, trigram));
            }
        }
        if sum != 0 {
            return Err(malformed(segment.pages()));
        }
    }
    Ok(())
}
