//! The vectors of each vector field, and the codes that a search scans in their place.
//!
//! Documents come in *blocks* of 1,024. A block has a bit for each document that has a vector, and
//! those documents' floats and rows, each in one piece. A stored document keeps only its vectors' places.

mod check;
mod write;

use zerocopy::little_endian::{F32, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Kind, Merging, Section, Writers};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{AdjacentRows, LANES, Simd};
use crate::codec::vector::row_bytes;
use crate::document::{Document, Value};
use crate::error::Result;
use crate::segment::file::{Pages, Tag};
use crate::segment::{DocId, Segment};

const TAG: Tag = *b"VECS";
const BLOCK: u32 = 1024;
const BLOCK_WORDS: usize = BLOCK as usize / 64;

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Data,
    writers: Some(Writers {
        flush: write::flush,
        merge: Merging::Ahead(write::merge),
    }),
    check: check::check,
};

/// The section is one of these for each field that has a vector.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    field: U32,
    blocks_at: U64,
    /// 0 if the field has no rows.
    centre_at: U64,
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Block {
    floats_at: U64,
    rows_at: U64,
    present: [Word; BLOCK_WORDS],
}

impl Block {
    /// The place of a document's vector among the block's. `before` counts those before a word.
    #[inline(always)]
    fn rank(&self, doc: DocId, before: impl FnOnce(usize) -> u32) -> Option<u64> {
        let (word, bit) = ((doc % BLOCK / 64) as usize, doc % 64);
        let own = self.present[word].get();
        let rank = || before(word) + (own & ((1 << bit) - 1)).count_ones();
        (own >> bit & 1 == 1).then(|| rank().into())
    }
}

/// One field's vectors.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<'a> {
    pages: Pages<'a>,
    pub dimension: usize,
    blocks: &'a [Block],
    /// `None` if there are no rows.
    pub centre: Option<&'a [F32]>,
}

impl<'a> Vectors<'a> {
    #[inline]
    fn locate(&self, doc: DocId) -> Option<(&'a Block, u64)> {
        let block = self.blocks.get((doc / BLOCK) as usize)?;
        let ones = |word: &Word| word.get().count_ones();
        let before = |word| block.present[..word].iter().map(ones).sum();
        Some((block, block.rank(doc, before)?))
    }

    pub fn has(&self, doc: DocId) -> bool {
        let block = self.blocks.get((doc / BLOCK) as usize);
        block.is_some_and(|block| bitmap::contains(&block.present, doc % BLOCK))
    }

    pub fn get(&self, doc: DocId) -> Result<Option<&'a [F32]>> {
        let Some((block, rank)) = self.locate(doc) else {
            return Ok(None);
        };
        let (dimension, size) = (self.dimension as u64, size_of::<F32>() as u64);
        let at = block
            .floats_at
            .get()
            .saturating_add(rank * dimension * size);
        self.pages.prefetch(at, dimension * size);
        self.pages.array(at, dimension).map(Some)
    }

    /// Visits those of `docs` that have a vector with their rows, if the field has a centre.
    #[inline(always)]
    pub fn for_each_row(
        &self,
        docs: &[DocId],
        mut visit: impl FnMut(DocId, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        let size = row_bytes(self.dimension) as u64;
        for docs in docs.chunk_by(|a, b| a / BLOCK == b / BLOCK) {
            let Some(block) = self.blocks.get((docs[0] / BLOCK) as usize) else {
                break;
            };
            let mut before = [0; BLOCK_WORDS];
            for word in 1..BLOCK_WORDS {
                before[word] = before[word - 1] + block.present[word - 1].get().count_ones();
            }
            for &doc in docs {
                if let Some(rank) = block.rank(doc, |word| before[word]) {
                    let at = block.rows_at.get().saturating_add(rank * size);
                    visit(doc, self.pages.get(at, size)?)?;
                }
            }
        }
        Ok(())
    }

    /// Visits the documents that have a vector with their rows, up to [`LANES`] at a time, if the
    /// field has a centre.
    pub fn for_each_batch(
        &self,
        simd: Simd,
        documents: u32,
        mut visit: impl FnMut(&[DocId], AdjacentRows<'a>) -> Result<()>,
    ) -> Result<()> {
        let (size, mut docs) = (row_bytes(self.dimension), [0; LANES]);
        for (block, first) in self
            .blocks
            .iter()
            .zip((0..documents).step_by(BLOCK as usize))
        {
            let (mut at, mut from, end) = (block.rows_at.get(), 0, BLOCK.min(documents - first));
            let is_full = end == BLOCK && block.present == [Word::MAX_VALUE; BLOCK_WORDS];
            while from < end {
                let len;
                if is_full {
                    docs = std::array::from_fn(|lane| first + from + lane as u32);
                    (len, from) = (LANES, from + LANES as u32);
                } else {
                    (len, from) = simd.list_bits(&block.present, from, end, &mut docs);
                    docs[..len].iter_mut().for_each(|doc| *doc += first);
                }
                let bytes = self.pages.get(at, (len * size) as u64)?;
                at += bytes.len() as u64;
                visit(&docs[..len], AdjacentRows { bytes, size })?;
            }
        }
        Ok(())
    }
}

impl Segment {
    /// `None` if no document has a vector in the field.
    pub fn vectors(&self, field: &str) -> Result<Option<Vectors<'_>>> {
        let mut found = None;
        self.for_each_vector_field(|name, vectors| {
            found = found.or((name == field).then_some(vectors));
            Ok(())
        })?;
        Ok(found)
    }

    fn for_each_vector_field<'a>(
        &'a self,
        mut visit: impl FnMut(&'a str, Vectors<'a>) -> Result<()>,
    ) -> Result<()> {
        let Some(span) = self.optional_section(TAG)? else {
            return Ok(());
        };
        let pages = self.pages();
        for header in pages.array::<Header>(span.at, span.len / size_of::<Header>() as u64)? {
            let field = self.summary().fields.get(header.field.get() as usize);
            let found = field.and_then(|field| Some((&field.name, field.kind.dimension()?)));
            let (name, dimension) =
                found.ok_or_else(|| pages.damaged("its vectors are of no vector field"))?;
            let centre = (header.centre_at != 0)
                .then(|| pages.array(header.centre_at.get(), dimension as u64));
            let blocks = pages.array(
                header.blocks_at.get(),
                self.documents().div_ceil(BLOCK).into(),
            )?;
            visit(
                name,
                Vectors {
                    pages,
                    dimension,
                    blocks,
                    centre: centre.transpose()?,
                },
            )?;
        }
        Ok(())
    }

    /// Puts a document's vectors in the places that its stored form keeps for them, or after its
    /// other values if it `has_no_places`.
    pub fn with_vectors(
        &self,
        mut document: Document,
        doc: DocId,
        has_no_places: bool,
    ) -> Result<Document> {
        const FAULT: &str = "a stored document differs from its vectors";
        self.for_each_vector_field(|name, vectors| {
            let Some(floats) = vectors.get(doc)? else {
                return Ok(());
            };
            let vector = Value::Vector(floats.iter().map(|float| float.get()).collect());
            match document.get_mut(name) {
                Some(place @ Value::Vector(_)) => *place = vector,
                None if has_no_places => document.push(name, vector),
                _ => return Err(self.pages().damaged(FAULT)),
            }
            Ok(())
        })?;
        if document
            .fields()
            .any(|(_, value)| value.as_vector().is_some_and(<[f32]>::is_empty))
        {
            return Err(self.pages().damaged(FAULT));
        }
        Ok(document)
    }
}
