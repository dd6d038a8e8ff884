//! Turns a field's values into chunks of lists, by a counting sort of each chunk's trigrams.

use zerocopy::IntoBytes;

use super::{Chunk, PADDING};
use crate::codec::simd;
use crate::error::Result;
use crate::segment::file::SharedFile;
use crate::segment::postings::{ListWriter, PostingsChunk};
use crate::segment::summary::Summary;
use crate::segment::{DocId, dictionary};

/// A chunk ends with the document that brings its text to this many bytes.
const CHUNK_BYTES: usize = if cfg!(test) { 2 << 10 } else { 8 << 20 };
/// A table gives the document of one in each 2 to the power of this many bytes.
const STRIDE_BITS: u32 = 6;
/// About so many occurrences are turned into postings at a time.
const STRETCH: usize = 2048;
/// The sort asks for the cache line that it will write this many bytes later.
const AHEAD: usize = 32;

/// What writing the section takes, for values of so many bytes.
pub(crate) fn sorting_memory(bytes: usize) -> usize {
    bytes.min(CHUNK_BYTES) * (1 + size_of::<u32>())
}

pub(super) fn push_padded(text: &mut Vec<u8>, value: &[u8]) {
    text.extend_from_slice(value);
    text.extend([PADDING; 2]);
}

/// Takes the values of each document in turn, and writes a chunk whenever it has enough.
pub(super) struct ChunkText<'c, 'f> {
    field: u32,
    file: &'c SharedFile<'f>,
    chunks: &'c mut Vec<Chunk>,
    first_doc: DocId,
    text: Vec<u8>,
    /// Where each document starts in `text`, and then where the last one ends.
    starts: Vec<u32>,
    /// Of each trigram in `text`, by trigram and then ascending.
    addresses: Vec<u32>,
}

/// `fill` gives every document of the segment.
pub(super) fn write_field(
    field: u32,
    file: &SharedFile,
    chunks: &mut Vec<Chunk>,
    fill: impl FnOnce(&mut ChunkText) -> Result<()>,
) -> Result<()> {
    let mut text = ChunkText {
        field,
        file,
        chunks,
        first_doc: 0,
        text: Vec::new(),
        starts: vec![0],
        addresses: Vec::new(),
    };
    fill(&mut text)?;
    text.write()
}

/// A number for each trigram. Only the first two bytes that occur have a row, since few do.
struct Table {
    /// For each two bytes, the start of their row. The first row is for none.
    rows: Vec<u32>,
    numbers: Vec<u32>,
}

impl Table {
    fn counting(text: &[u8]) -> Self {
        let (mut rows, mut numbers) = (vec![0; 1 << 16], vec![0; 256]);
        for trigram in text.windows(3) {
            let row = &mut rows[usize::from(trigram[0]) << 8 | usize::from(trigram[1])];
            if *row == 0 {
                *row = numbers.len() as u32;
                numbers.resize(numbers.len() + 256, 0);
            }
            numbers[*row as usize + usize::from(trigram[2])] += 1;
        }
        Self { rows, numbers }
    }

    #[inline(always)]
    fn at(&mut self, trigram: &[u8]) -> &mut u32 {
        let row = self.rows[usize::from(trigram[0]) << 8 | usize::from(trigram[1])];
        &mut self.numbers[row as usize + usize::from(trigram[2])]
    }

    /// Turns each count into the start of its range. Gives the trigrams in order, with their ends.
    fn accumulate(&mut self) -> Vec<([u8; 3], u32)> {
        let (mut ends, mut total) = (Vec::new(), 0);
        for (pair, &row) in (0..=u16::MAX).zip(&self.rows).filter(|(_, row)| **row > 0) {
            let [first, second] = pair.to_be_bytes();
            let counts = (0..=u8::MAX).zip(&mut self.numbers[row as usize..]);
            for (third, count) in counts.filter(|(_, count)| **count > 0) {
                total += std::mem::replace(count, total);
                ends.push(([first, second, third], total));
            }
        }
        ends
    }
}

impl ChunkText<'_, '_> {
    pub fn push_value(&mut self, value: &[u8]) {
        push_padded(&mut self.text, value);
    }

    pub fn end_document(&mut self) -> Result<()> {
        self.starts.push(self.text.len() as u32);
        if self.text.len() + self.starts.len() >= CHUNK_BYTES {
            self.write()?;
        }
        Ok(())
    }

    fn sort(&mut self) -> Vec<([u8; 3], u32)> {
        let mut table = Table::counting(&self.text);
        let ends = table.accumulate();
        self.addresses
            .resize(self.addresses.len().max(self.text.len()), 0);
        for (address, trigram) in self.text.windows(3).enumerate() {
            if let Some(later) = self.text.get(address + AHEAD..address + AHEAD + 3) {
                simd::prefetch(
                    self.addresses.as_bytes(),
                    *table.at(later) as usize * size_of::<u32>(),
                );
            }
            let next = table.at(trigram);
            self.addresses[*next as usize] = address as u32;
            *next += 1;
        }
        ends
    }

    fn write(&mut self) -> Result<()> {
        let documents = self.starts.len() as u32 - 1;
        if documents == 0 {
            return Ok(());
        }
        let ends = self.sort();
        let mut owners = Vec::new();
        for (doc, &end) in (0..).zip(&self.starts[1..]) {
            owners.resize(end.div_ceil(1 << STRIDE_BITS) as usize, doc);
        }
        let mut lists = ListWriter::new(&Summary::new(documents, Vec::new()), self.file);
        let mut postings = Postings::default();
        let mut start = 0;
        for (trigram, end) in ends
            .into_iter()
            .filter(|(trigram, _)| trigram[0] != PADDING)
        {
            let addresses =
                &self.addresses[std::mem::replace(&mut start, end as usize)..end as usize];
            // Some occurrences share a document.
            lists.begin(addresses.len() as u64 * 2 / 3);
            for &address in addresses {
                let mut doc = owners[(address >> STRIDE_BITS) as usize];
                doc += u32::from(self.starts[doc as usize + 1] <= address);
                while self.starts[doc as usize + 1] <= address {
                    doc += 1;
                }
                postings.push(doc, address - self.starts[doc as usize], &mut lists)?;
            }
            postings.write(&mut lists)?;
            lists.end(&trigram)?;
        }
        let table = dictionary::encode_table(lists.finish()?);
        let table = self.file.lock().write(&table)?;
        self.chunks.push(Chunk {
            field: self.field.into(),
            first_doc: self.first_doc.into(),
            documents: documents.into(),
            table_at: table.at.into(),
            table_len: table.len.into(),
        });
        self.first_doc += documents;
        self.text.clear();
        self.starts.truncate(1);
        Ok(())
    }
}

/// Those of the list in hand that are not written yet.
#[derive(Default)]
struct Postings {
    docs: Vec<DocId>,
    frequencies: Vec<u32>,
    positions: Vec<u32>,
}

impl Postings {
    #[inline(always)]
    fn push(&mut self, doc: DocId, position: u32, lists: &mut ListWriter) -> Result<()> {
        match self.frequencies.last_mut() {
            Some(frequency) if self.docs.last() == Some(&doc) => *frequency += 1,
            _ => {
                if self.positions.len() >= STRETCH {
                    self.write(lists)?;
                }
                self.docs.push(doc);
                self.frequencies.push(1);
            }
        }
        self.positions.push(position);
        Ok(())
    }

    fn write(&mut self, lists: &mut ListWriter) -> Result<()> {
        lists.extend(PostingsChunk {
            docs: &self.docs,
            frequencies: &self.frequencies,
            // Nothing is scored, so any lengths do for the bounds.
            lengths: &self.frequencies,
            positions: &self.positions,
        })?;
        self.docs.clear();
        self.frequencies.clear();
        self.positions.clear();
        Ok(())
    }
}
