//! Stored documents, in LZ4 blocks that a merge can copy whole.

use std::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::file::{FileWriter, Pages, Span};
use super::tags;
use crate::codec::varint::{self, Input};
use crate::error::Result;
use crate::segment::DocId;

/// A block ends once its records take this many bytes.
const BLOCK_BYTES: usize = 16 << 10;
/// LZ4 cannot expand by more than this, which bounds what a forged size can allocate.
const MAX_EXPANSION: usize = 255;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct BlockEntry {
    at: U64,
    len: U32,
    raw_len: U32,
    first_doc: U32,
    documents: U32,
}

/// The compressed records of consecutive documents.
pub(crate) struct Block<B> {
    pub bytes: B,
    raw_len: u32,
    documents: u32,
}

impl<B> Block<B> {
    /// Whether packing its records again, with their neighbours, would gain little.
    pub fn is_full(&self) -> bool {
        self.raw_len as usize >= BLOCK_BYTES / 2
    }
}

/// Gathers records into blocks.
#[derive(Default)]
pub(crate) struct BlockPacker {
    raw: Vec<u8>,
    documents: u32,
}

impl BlockPacker {
    /// Gives the block that `record` fills, if it fills one.
    pub fn push(&mut self, record: &[u8]) -> Option<Block<Vec<u8>>> {
        varint::put_bytes(&mut self.raw, record);
        self.documents += 1;
        (self.raw.len() >= BLOCK_BYTES).then(|| self.take())?
    }

    /// As [`push`](Self::push), with all the records that wait in `other`.
    pub fn append(&mut self, other: &Self) -> Option<Block<Vec<u8>>> {
        self.raw.extend_from_slice(&other.raw);
        self.documents += other.documents;
        (self.raw.len() >= BLOCK_BYTES).then(|| self.take())?
    }

    /// Ends the block early.
    pub fn take(&mut self) -> Option<Block<Vec<u8>>> {
        if self.documents == 0 {
            return None;
        }
        let mut bytes = lz4_flex::block::compress(&self.raw);
        bytes.shrink_to_fit();
        let raw_len = self.raw.len() as u32;
        self.raw.clear();
        self.raw.shrink_to(4 * BLOCK_BYTES);
        let documents = std::mem::take(&mut self.documents);
        Some(Block {
            bytes,
            raw_len,
            documents,
        })
    }
}

#[derive(Default)]
pub(crate) struct StoredWriter {
    blocks: Vec<BlockEntry>,
    documents: u32,
}

impl StoredWriter {
    pub fn push(&mut self, file: &mut FileWriter, block: &Block<impl AsRef<[u8]>>) -> Result<()> {
        let span = file.write(block.bytes.as_ref())?;
        self.blocks.push(BlockEntry {
            at: span.at.into(),
            len: (span.len as u32).into(),
            raw_len: block.raw_len.into(),
            first_doc: self.documents.into(),
            documents: block.documents.into(),
        });
        self.documents += block.documents;
        Ok(())
    }

    pub fn finish(self, file: &mut FileWriter) -> Result<()> {
        file.section(tags::STORED, &[self.blocks.as_bytes()])
    }
}

/// Reads records, and keeps the block last decompressed.
pub(crate) struct Stored<'a> {
    pages: Pages<'a>,
    table: Span,
    documents: u32,
    raw: Vec<u8>,
    first_doc: u32,
    records: Vec<Range<usize>>,
}

impl<'a> Stored<'a> {
    pub(super) fn new(pages: Pages<'a>, table: Span, documents: u32) -> Self {
        Self {
            pages,
            table,
            documents,
            raw: Vec::new(),
            first_doc: 0,
            records: Vec::new(),
        }
    }

    /// False for the segments of an index that stores no documents.
    pub fn exists(&self) -> bool {
        self.table.len > 0
    }

    pub fn blocks(&self) -> u64 {
        self.table.len / size_of::<BlockEntry>() as u64
    }

    /// The block that holds `doc`, and all the documents in it.
    pub fn block_of(&self, doc: DocId) -> Result<(Range<DocId>, Block<&'a [u8]>)> {
        let (mut low, mut high) = (0, self.blocks());
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            let entry: BlockEntry = self.pages.record(self.table, middle)?;
            match entry.first_doc.get() <= doc {
                true => low = middle,
                false => high = middle,
            }
        }
        let found = Some(self.block(low)?).filter(|(docs, _)| docs.contains(&doc));
        found.ok_or_else(|| self.pages.damaged("a stored document is missing"))
    }

    fn block(&self, index: u64) -> Result<(Range<DocId>, Block<&'a [u8]>)> {
        let entry: BlockEntry = self.pages.record(self.table, index)?;
        let (first, documents) = (entry.first_doc.get(), entry.documents.get());
        let docs = first..first.saturating_add(documents);
        if docs.is_empty() || docs.end > self.documents {
            return Err(self.pages.damaged("a stored block names no document"));
        }
        let block = Block {
            bytes: self.pages.get(entry.at.get(), entry.len.get().into())?,
            raw_len: entry.raw_len.get(),
            documents,
        };
        Ok((docs, block))
    }

    /// Decompresses a block by its place, whatever the state of the others, and gives its documents.
    pub fn load_block(&mut self, index: u64) -> Result<Range<DocId>> {
        self.load(self.block(index)?)
    }

    fn load(&mut self, (docs, block): (Range<DocId>, Block<&[u8]>)) -> Result<Range<DocId>> {
        self.first_doc = docs.start;
        if self.decompress(&block).is_none() {
            self.records.clear();
            return Err(self.pages.damaged("a stored block is malformed"));
        }
        Ok(docs)
    }

    pub fn record(&mut self, doc: DocId) -> Result<&[u8]> {
        if doc.wrapping_sub(self.first_doc) as usize >= self.records.len() {
            self.load(self.block_of(doc)?)?;
        }
        Ok(&self.raw[self.records[(doc - self.first_doc) as usize].clone()])
    }

    fn decompress(&mut self, block: &Block<&[u8]>) -> Option<()> {
        let len = block.raw_len as usize;
        (len <= block.bytes.len().saturating_mul(MAX_EXPANSION))
            .then(|| self.raw.resize(len, 0))?;
        (lz4_flex::block::decompress_into(block.bytes, &mut self.raw).ok()? == len).then_some(())?;
        let mut input = Input(&self.raw);
        self.records.clear();
        for _ in 0..block.documents {
            let size = input.bytes()?.len();
            let end = len - input.0.len();
            self.records.push(end - size..end);
        }
        input.is_empty().then_some(())
    }
}
