//! Finds and decodes a document's record.

use std::cmp::Ordering;
use std::ops::Range;

use super::{BlockEntry, ReleasedEntry};
use crate::codec::lz4;
use crate::codec::varint::Input;
use crate::error::{Error, Result};
use crate::segment::DocId;
use crate::segment::file::{Pages, Span};

/// No block's list of frames is longer, with its own length.
const LIST_BYTES: u64 = 512;

/// A block that is not yet read.
#[derive(Clone, Default)]
pub(super) struct Block {
    pub docs: Range<DocId>,
    pub bytes: Span,
    pub dictionary: Span,
    /// The length of its text, if it is of format 1.
    pub released_len: Option<u32>,
}

impl Block {
    /// Equal for the blocks that share a dictionary.
    pub fn batch(&self) -> (u64, u64) {
        match self.dictionary {
            Span { len: 0, .. } => (self.bytes.at, 0),
            Span { at, len } => (at, len),
        }
    }
}

/// Reads records, and keeps those last decoded.
pub(crate) struct Stored<'a> {
    pub(super) pages: Pages<'a>,
    table: Span,
    is_released: bool,
    pub(super) documents: u32,
    block: Block,
    text: Vec<u8>,
    first_doc: DocId,
    /// The parts of `text` that the documents from `first_doc` on have.
    records: Vec<Range<usize>>,
}

impl<'a> Stored<'a> {
    pub(in crate::segment) fn new(
        pages: Pages<'a>,
        table: Span,
        is_released: bool,
        documents: u32,
    ) -> Self {
        Self {
            pages,
            table,
            is_released,
            documents,
            block: Block::default(),
            text: Vec::new(),
            first_doc: 0,
            records: Vec::new(),
        }
    }

    /// False for the segments of an index that stores no documents.
    pub fn exists(&self) -> bool {
        self.table.len > 0
    }

    /// Whether its documents are kept as format 1 has them, which is slower to read.
    pub fn is_outdated(&self) -> bool {
        self.is_released && self.exists()
    }

    pub fn blocks(&self) -> u64 {
        if self.is_released {
            return self.table.len / size_of::<ReleasedEntry>() as u64;
        }
        self.table.len / size_of::<BlockEntry>() as u64
    }

    pub(super) fn missing(&self) -> Error {
        self.pages.damaged("a stored document is missing")
    }

    fn malformed(&self) -> Error {
        self.pages.damaged("a stored block is malformed")
    }

    /// Its documents may be any numbers.
    #[inline(always)]
    fn entry(&self, index: u64) -> Result<Block> {
        let docs = |first: u32, count: u32| first..first.saturating_add(count);
        let span = |at: u64, len: u32| Span {
            at,
            len: len.into(),
        };
        if self.is_released {
            let entry: ReleasedEntry = self.pages.record(self.table, index)?;
            return Ok(Block {
                docs: docs(entry.first_doc.get(), entry.documents.get()),
                bytes: span(entry.at.get(), entry.len.get()),
                dictionary: Span::default(),
                released_len: Some(entry.raw_len.get()),
            });
        }
        let entry: BlockEntry = self.pages.record(self.table, index)?;
        Ok(Block {
            docs: docs(entry.first_doc.get(), entry.documents.get()),
            bytes: span(entry.at.get(), entry.len.get()),
            dictionary: span(entry.dictionary_at.get(), entry.dictionary_len.get()),
            released_len: None,
        })
    }

    pub(super) fn block(&self, index: u64) -> Result<Block> {
        let block = self.entry(index)?;
        if block.docs.is_empty() || block.docs.end > self.documents {
            return Err(self.pages.damaged("a stored block names no document"));
        }
        Ok(block)
    }

    fn block_of(&self, doc: DocId) -> Result<Block> {
        let (mut low, mut len) = (0, self.blocks());
        while len > 1 {
            let middle = low + len / 2;
            let is_reached = self.entry(middle)?.docs.start <= doc;
            low = std::hint::select_unpredictable(is_reached, middle, low);
            len -= len / 2;
        }
        let found = Some(self.block(low)?).filter(|block| block.docs.contains(&doc));
        found.ok_or_else(|| self.missing())
    }

    /// Turns to a block by its place, whatever the state of the others, and gives its documents.
    pub fn load_block(&mut self, index: u64) -> Result<Range<DocId>> {
        self.block = self.block(index)?;
        self.records.clear();
        Ok(self.block.docs.clone())
    }

    pub fn record(&mut self, doc: DocId) -> Result<&[u8]> {
        if doc.wrapping_sub(self.first_doc) as usize >= self.records.len() {
            // A first read is likely the only one, and a second the start of many.
            let is_alone = self.block.docs.is_empty();
            if !self.block.docs.contains(&doc) {
                self.block = self.block_of(doc)?;
            }
            self.records.clear();
            (self.decode(doc, is_alone)).inspect_err(|_| self.records.clear())?;
        }
        Ok(&self.text[self.records[(doc - self.first_doc) as usize].clone()])
    }

    /// Decodes the frame that has `doc`, or if that `is_alone`, only up to its end.
    fn decode(&mut self, doc: DocId, is_alone: bool) -> Result<()> {
        let (pages, Span { at, len }) = (self.pages, self.block.bytes);
        if let Some(text_len) = self.block.released_len {
            let decoded = self.decode_released(pages.get(at, len)?, text_len as usize);
            return decoded.ok_or_else(|| self.malformed());
        }
        pages.prefetch(at, len);
        let found = self.frame_of(doc, pages.get(at, len.min(LIST_BYTES))?);
        let (docs, frame) = found.ok_or_else(|| self.malformed())?;
        let Span { at, len } = self.block.dictionary;
        let (dictionary, frame) = (pages.get(at, len)?, pages.get(frame.at, frame.len)?);
        let last = if is_alone { doc } else { docs.end - 1 };
        let decoded = self.decode_frame(frame, dictionary, docs, last);
        decoded.ok_or_else(|| self.malformed())
    }

    /// The documents and the bytes of the frame that has `doc`. `start` is that of the block.
    fn frame_of(&self, doc: DocId, start: &[u8]) -> Option<(Range<DocId>, Span)> {
        let mut input = Input(start);
        let mut list = Input(input.bytes()?);
        let (mut first, mut at) = (self.block.docs.start, (start.len() - input.0.len()) as u64);
        loop {
            let (end, len) = (first.checked_add(list.u32()?)?, u64::from(list.u32()?));
            if doc < end {
                // The last frame ends the block, whose length a merge takes on trust.
                let is_inside = match end.cmp(&self.block.docs.end) {
                    Ordering::Less => at + len < self.block.bytes.len,
                    Ordering::Equal => at + len == self.block.bytes.len,
                    Ordering::Greater => false,
                };
                let at = self.block.bytes.at + at;
                return is_inside.then_some((first..end, Span { at, len }));
            }
            (first, at) = (end, at + len);
        }
    }

    fn decode_frame(
        &mut self,
        frame: &[u8],
        dictionary: &[u8],
        docs: Range<DocId>,
        last: DocId,
    ) -> Option<()> {
        let (mut input, mut end) = (Input(frame), 0_usize);
        self.first_doc = docs.start;
        for doc in docs {
            let len = input.u32()? as usize;
            if doc <= last {
                self.records.push(end..end.checked_add(len)?);
                end += len;
            }
        }
        lz4::decompress(input.0, dictionary, end, &mut self.text)
    }

    fn decode_released(&mut self, block: &[u8], len: usize) -> Option<()> {
        lz4::decompress(block, &[], len, &mut self.text)?;
        let mut input = Input(&self.text);
        self.first_doc = self.block.docs.start;
        for _ in self.block.docs.clone() {
            let size = input.bytes()?.len();
            let end = len - input.0.len();
            self.records.push(end - size..end);
        }
        input.is_empty().then_some(())
    }
}
