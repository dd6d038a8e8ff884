//! Writes a buffer as a segment.

use super::buffer::Buffer;
use super::epochs::Epochs;
use super::invert::write_terms;
use super::log::Log;
use super::order::Order;
use super::resolve::Fresh;
use super::strings::Strings;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::column::ColumnWriter;
use crate::segment::dictionary::{self, DictionaryWriter};
use crate::segment::file::{FileWriter, SharedFile, Tag};
use crate::segment::postings::{ListWriter, Stretch};
use crate::segment::sections::{self, Flush};
use crate::segment::stored::{BlockPacker, StoredWriter};
use crate::segment::summary::Summary;
use crate::segment::{LiveSegment, lengths, tags};

/// `buffer` holds at least one document. Gives back its log, emptied.
pub(super) fn flush(mut buffer: Buffer, workspace: &Workspace) -> Result<(Fresh, Log)> {
    let summary = Summary::new(
        buffer.entries.len() as u32,
        std::mem::take(&mut buffer.fields),
    );
    let (order, mut replaced) = (Order::of(&buffer), Vec::new());
    let word_counts = buffer.word_counts();
    let segment = workspace.write_segment(|shared| {
        write_terms(&mut buffer, &order, &summary, shared)?;
        write_keywords(&buffer, &order, &summary, shared)?;
        replaced = write_id_dictionary(&buffer.ids, &order, shared)?;
        let input = Flush {
            summary: &summary,
            attributes: &|doc| buffer.attributes.get(order.entries[doc as usize]),
            stores_extended_values: buffer.stores_extended_values,
            analyzer: &buffer.analyzer,
            words: &|visit| {
                (buffer.words.spellings).for_each(&buffer.words.terms, &word_counts, visit)
            },
        };
        sections::flush(&input, shared)?;
        let file = &mut shared.lock();
        write_stored(&mut buffer, file)?;
        write_column(&buffer.attributes, &order, tags::ATTRIBUTES, file)?;
        write_column(&buffer.layouts, &order, tags::LAYOUTS, file)?;
        write_column(&buffer.ids, &order, tags::IDS, file)?;
        let longest = order.lengths.iter().copied().max().unwrap_or(0);
        lengths::write_lengths(file, longest, order.lengths.iter().copied())?;
        file.section(tags::SUMMARY, &[&summary.encode()])
    })?;
    let epoch = |&entry: &u32| buffer.entries[entry as usize].epoch;
    let epochs = Epochs::new(order.entries.iter().map(epoch));
    let fresh = Fresh::new(LiveSegment::from(segment).without(&replaced)?, epochs);
    buffer.log.clear();
    Ok((fresh, buffer.log))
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
fn write_id_dictionary(ids: &Strings, order: &Order, file: &SharedFile) -> Result<Vec<u32>> {
    let (mut writer, mut replaced) = (DictionaryWriter::new(file), Vec::new());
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
    let (mut stored, mut rest) = (StoredWriter::default(), BlockPacker::default());
    for shelf in buffer.shelves.take().unwrap_or_default() {
        let before = if shelf.blocks.is_empty() {
            None
        } else {
            rest.take()
        };
        for block in before
            .into_iter()
            .chain(shelf.blocks)
            .chain(rest.append(&shelf.packer))
        {
            stored.push(file, &block)?;
        }
    }
    rest.take()
        .map_or(Ok(()), |last| stored.push(file, &last))?;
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
        let mut docs: Vec<u32> = uses
            .iter()
            .map(|&at| order.docs[buffer.keyword_entries[at as usize] as usize])
            .collect();
        docs.sort_unstable();
        docs.dedup();
        lists.begin(docs.len() as u64);
        for doc in docs {
            let lengths = &[order.lengths[doc as usize]];
            lists.extend(Stretch {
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
