//! Writes blocks and their table, for a flush and for a merge.

use std::collections::HashMap;

use zerocopy::IntoBytes;

use super::{Batch, BlockEntry, Packer, Stored};
use crate::error::Result;
use crate::segment::file::{FileWriter, SharedFile, Span};
use crate::segment::{DocId, tags};

/// A smaller batch is packed again by a merge, which gives it a better dictionary.
const MIN_COPIED_BYTES: u64 = if cfg!(test) { 4 << 10 } else { 256 << 10 };
/// The same for a block with no dictionary. Only large records make one of this size.
const MIN_COPIED_ALONE: u64 = 24 << 10;

#[derive(Default)]
pub(crate) struct StoredWriter {
    /// Each with its run.
    blocks: Vec<(u32, BlockEntry)>,
}

impl StoredWriter {
    pub fn push(&mut self, file: &mut FileWriter, batch: &Batch) -> Result<()> {
        let dictionary = file.write(&batch.dictionary)?;
        for block in &batch.blocks {
            let span = file.write(&block.bytes)?;
            self.enter(block.run, block.documents, span, dictionary);
        }
        Ok(())
    }

    fn enter(&mut self, run: u32, documents: u32, block: Span, dictionary: Span) {
        let entry = BlockEntry {
            at: block.at.into(),
            len: (block.len as u32).into(),
            first_doc: 0.into(),
            documents: documents.into(),
            dictionary_len: (dictionary.len as u32).into(),
            dictionary_at: dictionary.at.into(),
        };
        self.blocks.push((run, entry));
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<()> {
        self.blocks.sort_by_key(|&(run, _)| run);
        let mut next = 0;
        let table = Vec::from_iter(self.blocks.into_iter().map(|(_, mut entry)| {
            entry.first_doc.set(next);
            next += entry.documents.get();
            entry
        }));
        file.section(tags::STORED, &[table.as_bytes()])
    }
}

/// Takes a merge's documents in order. It locks the file only to append.
pub(crate) struct StoredMerger<'f, 'a> {
    file: &'f SharedFile<'a>,
    writer: StoredWriter,
    packer: Packer,
    /// A copied block has a run of its own, between those of the records around it.
    run: u32,
}

impl<'f, 'a> StoredMerger<'f, 'a> {
    pub fn new(file: &'f SharedFile<'a>) -> Self {
        Self {
            file,
            writer: StoredWriter::default(),
            packer: Packer::default(),
            run: 0,
        }
    }

    /// Copies the batches of `source` in which every document `is_unchanged`. Each other document
    /// goes to `repack`, which [pushes](Self::push) its record unless it is deleted.
    pub fn append(
        &mut self,
        mut source: Stored,
        is_unchanged: impl Fn(DocId) -> bool,
        mut repack: impl FnMut(&mut Self, &mut Stored, DocId) -> Result<()>,
    ) -> Result<()> {
        // By dictionary: the bytes of its blocks, unless one has changed.
        let mut batches = HashMap::new();
        for index in 0..source.blocks() {
            let block = source.block(index)?;
            let bytes = batches.entry(block.batch()).or_insert(Some(0));
            let is_whole = block.released_len.is_none() && block.docs.clone().all(&is_unchanged);
            *bytes = bytes.filter(|_| is_whole).map(|sum| sum + block.bytes.len);
        }
        let (mut dictionaries, mut next) = (HashMap::new(), 0);
        for index in 0..source.blocks() {
            let block = source.block(index)?;
            if std::mem::replace(&mut next, block.docs.end) != block.docs.start {
                return Err(source.missing());
            }
            let least = match block.dictionary.len {
                0 => MIN_COPIED_ALONE,
                _ => MIN_COPIED_BYTES,
            };
            if batches[&block.batch()] < Some(least) {
                for doc in block.docs {
                    repack(self, &mut source, doc)?;
                }
                continue;
            }
            let copy = |span: Span| {
                let bytes = source.pages.get(span.at, span.len)?;
                self.file.lock().write(bytes)
            };
            let dictionary = match dictionaries.get(&block.batch()) {
                Some(&copied) => copied,
                None => copy(block.dictionary)?,
            };
            dictionaries.insert(block.batch(), dictionary);
            let (documents, span) = (block.docs.len() as u32, copy(block.bytes)?);
            self.writer.enter(self.run + 1, documents, span, dictionary);
            self.run += 2;
        }
        if source.exists() && next != source.documents {
            return Err(source.missing());
        }
        Ok(())
    }

    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        match self.packer.push(self.run, record) {
            Some(batch) => self.writer.push(&mut self.file.lock(), &batch),
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let last = self.packer.take();
        let file = &mut self.file.lock();
        self.writer.push(file, &last)?;
        self.writer.finish(file)
    }
}
