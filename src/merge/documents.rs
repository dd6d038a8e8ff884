//! Merges the sections that hold something for each document.

use super::ranges::merge_in_ranges;
use crate::error::Result;
use crate::segment::column::ColumnWriter;
use crate::segment::dictionary::DictionaryWriter;
use crate::segment::file::{FileWriter, SharedFile, Tag};
use crate::segment::source::Source;
use crate::segment::stored::{BlockPacker, StoredWriter};
use crate::segment::{lengths, records, tags, union};

pub(super) fn merge_documents(sources: &[Source], file: &mut FileWriter) -> Result<()> {
    merge_stored(sources, file)?;
    merge_column(sources, tags::ATTRIBUTES, file, |source, doc, out| {
        source.segment.attributes(doc, |field, value| {
            records::encode_attribute(source.fields[field as usize], value, out);
        })
    })?;
    let mut extents = Vec::new();
    merge_column(sources, tags::LAYOUTS, file, |source, doc, out| {
        source
            .segment
            .layout(doc, source.lengths.get(doc)?, &mut extents)?;
        extents
            .iter_mut()
            .for_each(|extent| extent.field = source.fields[extent.field as usize]);
        records::encode_layout(&extents, out);
        Ok(())
    })?;
    merge_column(sources, tags::IDS, file, |source, doc, out| {
        source
            .segment
            .id(doc)
            .map(|id| out.extend_from_slice(id.as_bytes()))
    })?;
    let longest = live_lengths(sources)?.max().unwrap_or(0);
    lengths::write_lengths(file, longest, live_lengths(sources)?)
}

fn live_lengths<'a>(sources: &'a [Source]) -> Result<impl Iterator<Item = u32> + 'a> {
    let each = sources.iter().map(|source| {
        let numbered = source.lengths.all()?.zip(0..);
        Ok(numbered
            .filter(|&(_, doc)| source.segment.is_live(doc))
            .map(|(length, _)| length))
    });
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten())
}

fn merge_column(
    sources: &[Source],
    tag: Tag,
    file: &mut FileWriter,
    mut encode: impl FnMut(&Source, u32, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let (mut column, mut record) = (ColumnWriter::default(), Vec::new());
    for source in sources {
        for doc in source.segment.live_docs() {
            record.clear();
            encode(source, doc, &mut record)?;
            column.push(file, &record)?;
        }
    }
    column.finish(file, tag)
}

pub(super) fn merge_id_dictionaries(
    sources: &[Source],
    threads: usize,
    file: &SharedFile,
) -> Result<()> {
    let dictionaries = sources.iter().map(|source| source.segment.id_dictionary());
    let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
    merge_in_ranges(&dictionaries, threads, file, tags::ID_DICTIONARY, |range| {
        let mut merged = DictionaryWriter::new(file);
        union::for_each_in(&dictionaries, range, |id, holders| {
            for holder in holders {
                let source = &sources[holder.source];
                let doc = source.segment.doc_at(holder.value)?;
                if source.segment.is_live(doc) {
                    return merged.insert(id, source.renumber(doc).into());
                }
            }
            Ok(())
        })?;
        merged.finish()
    })
}

/// Copies the full blocks that lose nothing, and packs the other records again.
fn merge_stored(sources: &[Source], file: &mut FileWriter) -> Result<()> {
    let (mut merged, mut packer) = (StoredWriter::default(), BlockPacker::default());
    for Source { segment, .. } in sources {
        let (mut stored, mut next) = (segment.stored(), 0);
        while stored.exists() && next < segment.documents() {
            let (docs, block) = stored.block_of(next)?;
            if block.is_full() && docs.start == next && docs.clone().all(|doc| segment.is_live(doc))
            {
                packer
                    .take()
                    .map_or(Ok(()), |before| merged.push(file, &before))?;
                merged.push(file, &block)?;
            } else {
                for doc in (next..docs.end).filter(|&doc| segment.is_live(doc)) {
                    packer
                        .push(stored.record(doc)?)
                        .map_or(Ok(()), |full| merged.push(file, &full))?;
                }
            }
            next = docs.end;
        }
    }
    packer
        .take()
        .map_or(Ok(()), |last| merged.push(file, &last))?;
    merged.finish(file)
}
