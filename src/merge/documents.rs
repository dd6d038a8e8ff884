//! Merges the sections that hold something for each document.
//!
//! Other tasks write to the same file meanwhile, so each of these locks it only to append.

use crate::error::Result;
use crate::segment::column::{ColumnWriter, GROUP};
use crate::segment::dictionary::{Dictionary, DictionaryWriter, KeyRange, WrittenPart};
use crate::segment::file::{FileWriter, SharedFile, Tag};
use crate::segment::sections::Merge;
use crate::segment::source::{NewAttributes, Source};
use crate::segment::stored::StoredMerger;
use crate::segment::tasks::Tasks;
use crate::segment::{DocId, lengths, records, tags, union};

/// A column's group is gathered before the file is locked, unless it is larger than this.
const MAX_GATHERED_BYTES: usize = 1 << 20;

pub(super) fn add_tasks<'a>(tasks: &mut Tasks<'a>, input: &'a Merge, file: &'a SharedFile) {
    let sources = input.sources;
    tasks.add(|| merge_stored(sources, file));
    tasks.add(|| merge_attributes(input, file));
    tasks.add(|| merge_layouts(sources, file));
    tasks.add(|| merge_ids(sources, file));
    tasks.add(|| merge_lengths(sources, file));
}

fn merge_attributes(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut current = None;
    merge_column(input.sources, tags::ATTRIBUTES, file, |source, doc, out| {
        current.take_if(|(first_doc, _)| *first_doc != source.first_doc);
        let open = || (source.first_doc, NewAttributes::new(source, input.summary));
        current.get_or_insert_with(open).1.encode(doc, out)
    })
}

fn merge_layouts(sources: &[Source], file: &SharedFile) -> Result<()> {
    let mut extents = Vec::new();
    merge_column(sources, tags::LAYOUTS, file, |source, doc, out| {
        let length = source.lengths.get(doc)?;
        source.segment.layout(doc, length, &mut extents)?;
        for extent in &mut extents {
            extent.field = source.fields[extent.field as usize];
        }
        records::encode_layout(&extents, out);
        Ok(())
    })
}

fn merge_ids(sources: &[Source], file: &SharedFile) -> Result<()> {
    merge_column(sources, tags::IDS, file, |source, doc, out| {
        out.extend_from_slice(source.segment.id(doc)?.as_bytes());
        Ok(())
    })
}

fn merge_lengths(sources: &[Source], file: &SharedFile) -> Result<()> {
    let longest = live_lengths(sources)?.max().unwrap_or(0);
    lengths::write_lengths(&mut file.lock(), longest, live_lengths(sources)?)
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

fn merge_column<'a>(
    sources: &'a [Source<'a>],
    tag: Tag,
    file: &SharedFile,
    mut encode: impl FnMut(&'a Source<'a>, DocId, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut column = ColumnWriter::default();
    let documents = sources.iter().flat_map(|source| {
        let docs = source.segment.live_docs();
        docs.map(move |doc| (source, doc))
    });
    let mut gathered = Gathered::default();
    // A group must lie in one piece, so once some of it is written the file stays locked.
    let mut locked = None;
    for (count, (source, doc)) in (1_usize..).zip(documents) {
        encode(source, doc, &mut gathered.bytes)?;
        gathered.ends.push(gathered.bytes.len());
        let ends_group = count.is_multiple_of(GROUP);
        if ends_group || gathered.bytes.len() > MAX_GATHERED_BYTES {
            gathered.write(&mut column, locked.get_or_insert_with(|| file.lock()))?;
        }
        if ends_group {
            locked = None;
        }
    }
    let file = locked.get_or_insert_with(|| file.lock());
    gathered.write(&mut column, file)?;
    column.finish(file, tag)
}

/// Some of a column's strings, end to end.
#[derive(Default)]
struct Gathered {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Gathered {
    fn write(&mut self, column: &mut ColumnWriter, file: &mut FileWriter) -> Result<()> {
        let mut start = 0;
        for end in self.ends.drain(..) {
            column.push(file, &self.bytes[start..end])?;
            start = end;
        }
        self.bytes.clear();
        Ok(())
    }
}

/// `dictionaries` are those of the sources' ids.
pub(super) fn merge_id_range(
    sources: &[Source],
    dictionaries: &[Dictionary],
    range: KeyRange,
    file: &SharedFile,
) -> Result<Vec<WrittenPart>> {
    let mut merged = DictionaryWriter::new(file);
    union::for_each_in(dictionaries, range, |id, holders| {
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
}

fn merge_stored(sources: &[Source], file: &SharedFile) -> Result<()> {
    let mut merged = StoredMerger::new(file);
    let mut changed = Vec::new();
    for source in sources {
        let is_copied = |doc| source.is_copied(doc);
        merged.append(source.segment.stored(), is_copied, |merged, stored, doc| {
            if is_copied(doc) {
                merged.push(stored.record(doc)?)?;
            } else if source.segment.is_live(doc) {
                changed.clear();
                records::encode_stored(&source.document(stored, doc)?, &mut changed);
                merged.push(&changed)?;
            }
            Ok(())
        })?;
    }
    merged.finish()
}
