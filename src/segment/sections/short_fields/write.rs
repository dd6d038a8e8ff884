//! Writes the section, from a buffer or from the sources of a merge.

use zerocopy::IntoBytes;

use super::{Covered, Header, RARE_POSTINGS, TAG, derive, key, to_cover};
use crate::error::Result;
use crate::segment::dictionary::{self, WrittenPart};
use crate::segment::file::{IfUnknown, SharedFile};
use crate::segment::lengths::LengthsWriter;
use crate::segment::postings::{self, ListWriter};
use crate::segment::records::{self, Extent};
use crate::segment::sections::{Flush, Merge};
use crate::segment::source::Source;
use crate::segment::union::{self, Holder};

/// Visits the layout of each document of the new segment, in order.
type Layouts<'a> = &'a dyn Fn(&mut dyn FnMut(&[Extent]) -> Result<()>) -> Result<()>;

pub(super) fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    let fields = to_cover(input.summary);
    if fields.is_empty() {
        return Ok(());
    }
    let mut lists = ListWriter::new(input.summary, file);
    for &field in &fields {
        (input.field_terms)(field, &mut |term, docs| {
            lists.begin(docs.len() as u64);
            for same in docs.chunk_by(|a, b| a == b) {
                let doc = same[0];
                lists.push_unplaced(doc, same.len() as u32, input.lengths[doc as usize])?;
            }
            lists.end(&key(field, term))
        })?;
    }
    let layouts: Layouts = &|visit| {
        let mut extents = Vec::new();
        for (doc, &length) in (0..).zip(input.lengths) {
            let known = input.summary.fields.len();
            records::decode_layout((input.layouts)(doc), length, known, &mut extents);
            visit(&extents)?;
        }
        Ok(())
    };
    finish(&fields, layouts, lists.finish()?, file)
}

pub(super) fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let fields = to_cover(input.summary);
    if fields.is_empty() {
        return Ok(());
    }
    let sources = input.sources;
    let mut writers: Vec<_> = fields
        .iter()
        .map(|_| ListWriter::new(input.summary, file))
        .collect();
    let terms = sources.iter().map(|source| source.segment.terms());
    union::for_each_key(&terms.collect::<Result<Vec<_>>>()?, |term, holders| {
        let mut df = 0;
        for holder in holders {
            df += u64::from(postings::df_at(
                sources[holder.source].segment.pages(),
                holder.value,
            )?);
        }
        if df > RARE_POSTINGS.into() {
            for (&field, lists) in fields.iter().zip(&mut writers) {
                merge_list(sources, term, holders, field, lists)?;
            }
        }
        Ok(())
    })?;
    let mut parts = Vec::new();
    for lists in writers {
        parts.extend(lists.finish()?);
    }
    let layouts: Layouts = &|visit| {
        let mut extents = Vec::new();
        for source in sources {
            for doc in source.segment.live_docs() {
                (source.segment).layout(doc, source.lengths.get(doc)?, &mut extents)?;
                for extent in &mut extents {
                    extent.field = source.fields[extent.field as usize];
                }
                visit(&extents)?;
            }
        }
        Ok(())
    };
    finish(&fields, layouts, parts, file)
}

/// Where a source has a term's frequencies in a field.
enum Origin {
    List(u64),
    Positions { offset: u64, field: u32 },
}

fn merge_list(
    sources: &[Source],
    term: &[u8],
    holders: &[Holder],
    merged_field: u32,
    lists: &mut ListWriter,
) -> Result<()> {
    let mut origins = Vec::with_capacity(holders.len());
    let mut expected = 0.0;
    for holder in holders {
        let source = &sources[holder.source];
        let segment = source.segment;
        let Some(field) = source
            .fields
            .iter()
            .position(|&merged| merged == merged_field)
        else {
            continue;
        };
        let tokens = segment.summary().fields.iter().map(|field| field.tokens);
        let share =
            segment.summary().fields[field].tokens as f64 / tokens.sum::<u64>().max(1) as f64;
        let field = field as u32;
        let df = postings::df_at(segment.pages(), holder.value)?;
        let own = segment
            .short_fields()?
            .filter(|own| own.covers(field) && df > RARE_POSTINGS);
        if let Some(own) = own {
            if let Some(offset) = own.list(field, term)? {
                expected += f64::from(postings::df_at(segment.pages(), offset)?);
                origins.push((source, Origin::List(offset)));
            }
        } else {
            expected += f64::from(df) * share;
            let offset = holder.value;
            origins.push((source, Origin::Positions { offset, field }));
        }
    }
    lists.begin(expected as u64);
    for (source, origin) in origins {
        let segment = source.segment;
        let copy = |doc, frequency: u32| {
            if !segment.is_live(doc) {
                return Ok(());
            }
            let length = source.lengths.get(doc)?;
            lists.push_unplaced(source.renumber(doc), frequency, length)
        };
        match origin {
            Origin::List(offset) => derive::from_list(segment, offset, copy)?,
            Origin::Positions { offset, field } => {
                derive::from_positions(segment, offset, field, copy)?
            }
        }
    }
    lists.end(&key(merged_field, term))
}

/// Writes the lengths, and then the section itself.
fn finish(
    fields: &[u32],
    layouts: Layouts,
    parts: Vec<WrittenPart>,
    file: &SharedFile,
) -> Result<()> {
    let length_in = |extents: &[Extent], field: u32| -> u32 {
        let values = extents.iter().filter(|extent| extent.field == field);
        values.map(|extent| extent.len).sum()
    };
    let mut longest = 0;
    let mut longest_in = vec![0; fields.len()];
    layouts(&mut |extents| {
        longest = longest.max(extents.iter().map(|extent| extent.len).sum());
        for (longest, &field) in longest_in.iter_mut().zip(fields) {
            *longest = length_in(extents, field).max(*longest);
        }
        Ok(())
    })?;
    let file = &mut file.lock();
    let mut covered = Vec::with_capacity(fields.len());
    for (&field, longest) in fields.iter().zip(longest_in) {
        let at = file.position();
        let lengths = LengthsWriter::new(longest);
        layouts(&mut |extents| lengths.push(file, length_in(extents, field)))?;
        covered.push(Covered {
            field: field.into(),
            lengths_at: at.into(),
            lengths_len: (file.position() - at).into(),
        });
    }
    let header = Header {
        longest: longest.into(),
        fields: (fields.len() as u32).into(),
    };
    let start = file.write(header.as_bytes())?.at;
    file.write(covered.as_bytes())?;
    file.write(&dictionary::encode_table(parts))?;
    file.end_section(TAG, IfUnknown::Drop, start);
    Ok(())
}
