//! Writes a buffer as a segment.

use std::io;

use super::buffer::Buffer;
use super::deletes::FlushedSegment;
use super::field_terms;
use super::invert::{Inverted, TermWriter};
use super::log::Log;
use super::order::Order;
use super::sequence::SequenceNumbers;
use super::strings::Strings;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::column::ColumnWriter;
use crate::segment::dictionary::{self, DictionaryWriter};
use crate::segment::file::{FileWriter, SharedFile, Tag};
use crate::segment::postings::{ListWriter, PostingsChunk};
use crate::segment::sections::{self, Flush};
use crate::segment::stored::StoredWriter;
use crate::segment::summary::Summary;
use crate::segment::{DocId, LiveSegment, lengths, tags};

/// A buffer that takes no more documents, and whose tokens are in the order of its terms.
pub(super) struct SortedBuffer {
    buffer: Buffer,
    order: Order,
    inverted: Inverted,
}

impl SortedBuffer {
    /// `buffer` holds at least one document. Fails only for want of memory.
    pub fn new(mut buffer: Buffer) -> io::Result<Self> {
        let order = Order::of(&buffer);
        let inverted = Inverted::new(&mut buffer, &order)?;
        Ok(Self {
            buffer,
            order,
            inverted,
        })
    }

    /// Gives back the log too, emptied. `spare_threads` hands over threads that have become free.
    pub fn flush(
        mut self,
        workspace: &Workspace,
        is_temporary: bool,
        spare_threads: impl Fn() -> usize,
    ) -> Result<(FlushedSegment, Log)> {
        let mut replaced = Vec::new();
        let segment = workspace.write_segment_as(is_temporary, |file| {
            replaced = write_id_dictionary(&self.buffer.ids, &self.order, file)?;
            self.write_other_sections(file, spare_threads)
        })?;
        let segment = LiveSegment::from(segment).without(&replaced)?;
        let number = |&entry: &u32| self.buffer.entries[entry as usize].sequence_number;
        let numbers = SequenceNumbers::new(self.order.entries.iter().map(number));
        self.buffer.log.clear();
        Ok((FlushedSegment::new(segment, numbers), self.buffer.log))
    }

    /// The terms come late, since they are the part that other threads may by then be free to share.
    fn write_other_sections(
        &mut self,
        file: &SharedFile,
        spare_threads: impl Fn() -> usize,
    ) -> Result<()> {
        write_stored(&mut self.buffer, &mut file.lock())?;
        let fields = std::mem::take(&mut self.buffer.fields);
        let Self { buffer, order, .. } = &*self;
        let summary = &Summary::new(buffer.entries.len() as u32, fields);
        write_keywords(buffer, order, summary, file)?;
        let twin_keys = buffer.twin_keys.as_ref().map(|entries| {
            let mut docs = Vec::from_iter(entries.iter().map(|&entry| order.docs[entry as usize]));
            docs.sort_unstable();
            docs
        });
        let input = Flush {
            summary,
            lengths: &order.lengths,
            layouts: &|doc| buffer.layouts.get(order.entries[doc as usize]),
            field_terms: &|field, visit| {
                field_terms::for_each(buffer, order, &self.inverted.counts, field, visit)
            },
            attributes: &|doc| buffer.attributes.get(order.entries[doc as usize]),
            twin_keys: twin_keys.as_deref(),
            substring_fields: &buffer.substrings.fields,
            strings: &|doc, field, visit| {
                buffer
                    .substrings
                    .for_each(order.entries[doc as usize], field, visit)
            },
            analyzer: &buffer.analyzer,
            words: &|visit| {
                (buffer.words.spellings).for_each(
                    &self.inverted.spellings,
                    &buffer.words.terms,
                    visit,
                )
            },
            vectors: &|doc, field| Some(buffer.vectors.get(&(order.entries[doc as usize], field))?),
        };
        sections::flush(&input, file)?;
        let terms = TermWriter {
            inverted: &self.inverted,
            addresses: buffer.log.addresses(),
            lengths: &order.lengths,
            summary,
            file,
        };
        terms.write(spare_threads)?;
        let file = &mut file.lock();
        write_column(&buffer.attributes, order, tags::ATTRIBUTES, file)?;
        write_column(&buffer.layouts, order, tags::LAYOUTS, file)?;
        write_column(&buffer.ids, order, tags::IDS, file)?;
        let longest = order.lengths.iter().copied().max().unwrap_or(0);
        lengths::write_lengths(file, longest, order.lengths.iter().copied())?;
        file.section(tags::SUMMARY, &[&summary.encode()])
    }
}

fn write_column(strings: &Strings, order: &Order, tag: Tag, file: &mut FileWriter) -> Result<()> {
    let mut column = ColumnWriter::default();
    order
        .entries
        .iter()
        .try_for_each(|&entry| column.push(file, strings.get(entry)))?;
    column.finish(file, tag)
}

/// Gives the documents that a later one in the buffer replaces.
fn write_id_dictionary(ids: &Strings, order: &Order, file: &SharedFile) -> Result<Vec<DocId>> {
    let mut writer = DictionaryWriter::new(file);
    let mut replaced = Vec::new();
    for (id, entries) in ids.sorted().groups() {
        let mut docs = entries.iter().map(|&entry| order.docs[entry as usize]);
        docs.next_back()
            .map_or(Ok(()), |last| writer.insert(id, last.into()))?;
        replaced.extend(docs);
    }
    dictionary::write_table(file, tags::ID_DICTIONARY, writer.finish()?)?;
    Ok(replaced)
}

fn write_stored(buffer: &mut Buffer, file: &mut FileWriter) -> Result<()> {
    let mut stored = StoredWriter::default();
    let last = buffer.packer.take().map(|mut packer| packer.take());
    for batch in buffer.packed.drain(..).chain(last) {
        stored.push(file, &batch)?;
    }
    stored.finish(file)
}

fn write_keywords(
    buffer: &Buffer,
    order: &Order,
    summary: &Summary,
    file: &SharedFile,
) -> Result<()> {
    let mut lists = ListWriter::new(summary, file);
    for (key, uses) in buffer.keywords.sorted().groups() {
        let mut docs: Vec<DocId> = uses
            .iter()
            .map(|&at| order.docs[buffer.keyword_entries[at as usize] as usize])
            .collect();
        docs.sort_unstable();
        docs.dedup();
        lists.begin(docs.len() as u64);
        for doc in docs {
            let lengths = &[order.lengths[doc as usize]];
            lists.extend(PostingsChunk {
                docs: &[doc],
                frequencies: &[1],
                lengths,
                positions: &[0],
            })?;
        }
        lists.end(key)?;
    }
    dictionary::write_table(file, tags::KEYWORDS, lists.finish()?)
}
