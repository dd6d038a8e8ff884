//! Merges columns a field at a time, without their deleted documents.
//!
//! All that it keeps on the heap is the map from old ordinals to new, in a byte or two for each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::rebuild::{self, Rebuilt};
use super::write::{self, Pairs};
use super::{DocValue, Ordinal, TAG, ValueColumn};
use crate::codec::rising::Rising;
use crate::document::FieldKind;
use crate::error::Result;
use crate::segment::file::SharedFile;
use crate::segment::postings::ListWriter;
use crate::segment::sections::Merge;
use crate::segment::source::Source;
use crate::segment::{DocId, dictionary, records, tags};

pub(super) fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let rebuilt = rebuild_each(input, |_| true)?;
    let parts = parts_by_field(input, &rebuilt)?;
    let mut headers = Vec::with_capacity(parts.len());
    for parts in parts {
        let merged = Merged::new(parts)?;
        headers.push(write::write_column(
            &merged,
            input.summary.documents,
            &mut file.lock(),
        )?);
    }
    write::write_headers(&headers, &mut file.lock())
}

/// Writes the merged segment's keyword lists from the columns, which hold the same pairs. That is the
/// way for sources [with new values](Source::has_new_values), whose own lists are out of date.
pub(crate) fn merge_keyword_lists(input: &Merge, file: &SharedFile) -> Result<()> {
    let rebuilt = rebuild_each(input, FieldKind::is_keyword)?;
    let fields = input.summary.fields.iter();
    let mut fields = Vec::from_iter(fields.zip(parts_by_field(input, &rebuilt)?));
    fields.retain(|(field, _)| field.kind.is_keyword());
    fields.sort_by_cached_key(|(field, _)| records::keyword_key(&field.name, ""));
    let mut lists = ListWriter::new(input.summary, file);
    for (field, parts) in fields {
        let merged = Merged { parts };
        merged.for_each_old_value(|value, holders| {
            let DocValue::Keyword(keyword) = value else {
                return Ok(());
            };
            lists.begin(merged.live_pairs(holders)?);
            let mut previous = None;
            for &(part, ordinal) in holders {
                let part = &merged.parts[part];
                for pair in part.pairs_of(ordinal)? {
                    let doc = part.column.doc(pair)?;
                    if let Some(new) = part.renumber(doc).filter(|&new| Some(new) > previous) {
                        previous = Some(new);
                        let length = part.source.lengths.get(part.first_doc + doc)?;
                        lists.push_unplaced(new, 1, length)?;
                    }
                }
            }
            lists.end(&records::keyword_key(&field.name, keyword))
        })?;
    }
    dictionary::write_table(file, tags::KEYWORDS, lists.finish()?)
}

/// For each source, the columns to use in place of its own, if those will not do.
fn rebuild_each(input: &Merge, wanted: fn(FieldKind) -> bool) -> Result<Vec<Option<Vec<Rebuilt>>>> {
    let mut heap_left = rebuild::HEAP_BYTES;
    let each = input.sources.iter().map(|source| {
        let is_needed = source.has_new_values() || source.segment.optional_section(TAG)?.is_none();
        let rebuild = || rebuild::rebuild(source, input.summary, wanted, &mut heap_left);
        is_needed.then(rebuild).transpose()
    });
    each.collect()
}

fn parts_by_field<'a>(
    input: &'a Merge,
    rebuilt: &'a [Option<Vec<Rebuilt>>],
) -> Result<Vec<Vec<Part<'a>>>> {
    let mut parts: Vec<Vec<Part>> = input.summary.fields.iter().map(|_| Vec::new()).collect();
    for (source, rebuilt) in input.sources.iter().zip(rebuilt) {
        let Some(stretches) = rebuilt else {
            for (field, &merged) in (0..).zip(&source.fields) {
                let whole = source.segment.doc_values(field)?;
                if let Some((parts, column)) = parts.get_mut(merged as usize).zip(whole) {
                    parts.push(Part::new(source, column, 0));
                }
            }
            continue;
        };
        for (field, parts) in (0..).zip(&mut parts) {
            for stretch in stretches {
                let column = stretch.column(field)?;
                parts.extend(column.map(|column| Part::new(source, column, stretch.first_doc)));
            }
        }
    }
    Ok(parts)
}

/// The column of a source, or of a stretch of its documents.
struct Part<'a> {
    source: &'a Source<'a>,
    column: ValueColumn<'a>,
    /// The source's number for the column's document 0.
    first_doc: DocId,
    /// The new ordinal of each old one. A value with no live document has that of the next.
    ordinals: Rising,
}

impl<'a> Part<'a> {
    fn new(source: &'a Source<'a>, column: ValueColumn<'a>, first_doc: DocId) -> Self {
        Self {
            source,
            column,
            first_doc,
            ordinals: Rising::default(),
        }
    }

    /// The merged segment's number for a document of the column, unless it is deleted.
    #[inline]
    fn renumber(&self, doc: DocId) -> Option<DocId> {
        let doc = self.first_doc + doc;
        let is_live = self.source.segment.is_live(doc);
        is_live.then(|| self.source.renumber(doc))
    }

    fn pairs_of(&self, ordinal: Ordinal) -> Result<Range<u64>> {
        self.column.pairs_of(ordinal..ordinal + 1)
    }

    fn live_pairs_of(&self, ordinal: Ordinal) -> Result<u64> {
        let mut pairs = self.pairs_of(ordinal)?;
        if self.source.segment.deletions().is_none() {
            return Ok(pairs.end - pairs.start);
        }
        pairs.try_fold(0, |live, pair| {
            Ok(live + u64::from(self.renumber(self.column.doc(pair)?).is_some()))
        })
    }
}

/// One field's parts, in the order of their documents.
struct Merged<'a> {
    parts: Vec<Part<'a>>,
}

/// A part's index, and an ordinal there.
type Holder = (usize, Ordinal);

impl<'a> Merged<'a> {
    fn new(parts: Vec<Part<'a>>) -> Result<Self> {
        let mut merged = Self { parts };
        let mut ordinals: Vec<_> = merged.parts.iter().map(|_| Rising::default()).collect();
        let mut next = 0_u32;
        merged.for_each_old_value(|_, holders| {
            for &(part, _) in holders {
                ordinals[part].push(next);
            }
            next = next.saturating_add(u32::from(merged.live_pairs(holders)? > 0));
            Ok(())
        })?;
        for (part, ordinals) in merged.parts.iter_mut().zip(ordinals) {
            part.ordinals = ordinals;
        }
        Ok(merged)
    }

    fn live_pairs(&self, holders: &[Holder]) -> Result<u64> {
        let each = holders.iter();
        each.map(|&(part, ordinal)| self.parts[part].live_pairs_of(ordinal))
            .sum()
    }

    /// Visits each value of any part, ascending, with its holders in the order of the parts.
    fn for_each_old_value(
        &self,
        mut visit: impl FnMut(DocValue<'a>, &[Holder]) -> Result<()>,
    ) -> Result<()> {
        let mut heads = BinaryHeap::with_capacity(self.parts.len());
        for (index, part) in self.parts.iter().enumerate() {
            heads.push(Reverse((part.column.value(0)?, index, 0)));
        }
        let mut holders = Vec::new();
        while let Some(&Reverse((least, ..))) = heads.peek() {
            holders.clear();
            while let Some(mut head) = heads.peek_mut().filter(|head| head.0.0 == least) {
                let (_, index, ordinal) = head.0;
                holders.push((index, ordinal));
                let column = &self.parts[index].column;
                if ordinal + 1 == column.distinct() {
                    PeekMut::pop(head);
                    continue;
                }
                head.0 = (column.value(ordinal + 1)?, index, ordinal + 1);
                if head.0.0 <= least {
                    return Err(column.malformed());
                }
            }
            visit(least, &holders)?;
        }
        Ok(())
    }
}

impl Pairs for Merged<'_> {
    fn for_each_value(&self, mut visit: impl FnMut(DocValue, u64) -> Result<()>) -> Result<()> {
        self.for_each_old_value(|value, holders| match self.live_pairs(holders)? {
            0 => Ok(()),
            count => visit(value, count),
        })
    }

    fn for_each_by_ordinal(&self, mut visit: impl FnMut(DocId) -> Result<()>) -> Result<()> {
        self.for_each_old_value(|_, holders| {
            for &(part, ordinal) in holders {
                let part = &self.parts[part];
                for pair in part.pairs_of(ordinal)? {
                    let doc = part.renumber(part.column.doc(pair)?);
                    doc.map_or(Ok(()), &mut visit)?;
                }
            }
            Ok(())
        })
    }

    fn for_each_by_doc(&self, mut visit: impl FnMut(DocId, Ordinal) -> Result<()>) -> Result<()> {
        self.parts.iter().try_for_each(|part| {
            part.column.for_each_by_doc(|doc, ordinal| {
                let doc = part.renumber(doc);
                doc.map_or(Ok(()), |doc| visit(doc, part.ordinals.get(ordinal)))
            })
        })
    }
}
