//! Writes columns, in a few passes over their pairs and with no more than a block in memory.

use zerocopy::IntoBytes;

use super::{DocValue, Header, Ordinal, SLOTS_ONE_IN, TAG, doc_width, form};
use crate::codec::bits;
use crate::error::Result;
use crate::limits;
use crate::segment::DocId;
use crate::segment::column::ColumnWriter;
use crate::segment::file::{FileWriter, IfUnknown};
use crate::segment::records::ValueRef;

/// One field's pairs, which can be gone through again and again.
pub(super) trait Pairs {
    /// Each distinct value, ascending, with its number of pairs.
    fn for_each_value(&self, visit: impl FnMut(DocValue, u64) -> Result<()>) -> Result<()>;

    /// Each pair's document, by ordinal and then ascending.
    fn for_each_by_ordinal(&self, visit: impl FnMut(DocId) -> Result<()>) -> Result<()>;

    /// Each pair, by document and then by ordinal.
    fn for_each_by_doc(&self, visit: impl FnMut(DocId, Ordinal) -> Result<()>) -> Result<()>;
}

/// Ends the section. A segment with no pair has none.
pub(super) fn write_headers(headers: &[Header], file: &mut FileWriter) -> Result<()> {
    if headers.iter().any(|header| header.pairs.get() > 0) {
        let start = file.write(headers.as_bytes())?.at;
        file.end_section(TAG, IfUnknown::Drop, start);
    }
    Ok(())
}

pub(super) fn write_column(
    pairs: &impl Pairs,
    documents: u32,
    file: &mut FileWriter,
) -> Result<Header> {
    let mut header = survey(pairs, documents)?;
    if header.pairs.get() == 0 {
        return Ok(Header::default());
    }
    header.values_at = write_values(pairs, &header, file)?.into();

    let mut starts = Packer::new(header.pair_width(), file);
    let mut start = 0;
    starts.push(start)?;
    pairs.for_each_value(|_, count| {
        start += count;
        starts.push(start)
    })?;
    header.starts_at = starts.finish()?.into();

    let mut docs = Packer::new(doc_width(documents), file);
    pairs.for_each_by_ordinal(|doc| docs.push(doc.into()))?;
    header.docs_at = docs.finish()?.into();

    if header.has_slots == 1 {
        header.by_doc_at = write_slots(pairs, &header, documents, file)?.into();
    } else {
        write_buckets(pairs, &mut header, documents, file)?;
    }
    Ok(header)
}

/// A header with the counts and forms, and no offsets yet.
fn survey(pairs: &impl Pairs, documents: u32) -> Result<Header> {
    let mut header = Header::default();
    let mut distinct = 0;
    header.form = form::INTEGERS;
    pairs.for_each_value(|value, count| {
        let integer = value.as_number().and_then(|number| number.as_i64());
        if distinct == 0 {
            header.base = integer.unwrap_or(0).into();
        }
        let width = integer.map(|integer| bits::width(integer.abs_diff(header.base.get())));
        match (value, width) {
            (DocValue::Keyword(_), _) => header.form = form::KEYWORDS,
            (_, Some(width @ ..=bits::MAX_WIDTH)) => header.value_width = width as u8,
            _ => header.form = form::NUMBERS,
        }
        header.pairs += count;
        distinct += 1;
        Ok(())
    })?;
    let what = "distinct values of a field in a segment";
    limits::check(distinct, Ordinal::MAX as usize - 1, what)?;
    header.distinct = (distinct as u32).into();

    let mut is_single_valued = true;
    let mut previous = None;
    pairs.for_each_by_doc(|doc, _| {
        is_single_valued &= previous.replace(doc) != Some(doc);
        Ok(())
    })?;
    let is_common = header.pairs.get() * SLOTS_ONE_IN >= documents.into();
    header.is_single_valued = is_single_valued.into();
    header.has_slots = (is_single_valued && is_common).into();
    Ok(header)
}

fn write_values(pairs: &impl Pairs, header: &Header, file: &mut FileWriter) -> Result<u64> {
    match header.form {
        form::KEYWORDS => {
            let mut keywords = ColumnWriter::default();
            pairs.for_each_value(|value, _| match value {
                DocValue::Keyword(keyword) => keywords.push(file, keyword.as_bytes()),
                // Only a forged source has both in one field.
                DocValue::Number(_) => keywords.push(file, &[]),
            })?;
            Ok(keywords.write_table(file)?.at)
        }
        form::INTEGERS => {
            let mut integers = Packer::new(header.value_width.into(), file);
            pairs.for_each_value(|value, _| {
                let integer = value.as_number().and_then(|number| number.as_i64());
                integers.push(integer.map_or(0, |integer| integer.abs_diff(header.base.get())))
            })?;
            integers.finish()
        }
        _ => {
            let at = file.position();
            pairs.for_each_value(|value, _| {
                let number = value.as_number().unwrap_or(0.into());
                file.append(|out| ValueRef::Number(number).encode(out))
            })?;
            Ok(at)
        }
    }
}

fn write_slots(
    pairs: &impl Pairs,
    header: &Header,
    documents: u32,
    file: &mut FileWriter,
) -> Result<u64> {
    let mut slots = Packer::new(8 << header.slot_shift(), file);
    pairs.for_each_by_doc(|doc, ordinal| {
        slots.pad_to(doc.into(), 0)?;
        slots.push(u64::from(ordinal) + 1)
    })?;
    slots.pad_to(documents.into(), 0)?;
    slots.finish()
}

fn write_buckets(
    pairs: &impl Pairs,
    header: &mut Header,
    documents: u32,
    file: &mut FileWriter,
) -> Result<()> {
    let shift = header.bucket_shift(documents);
    let mut starts = Packer::new(header.pair_width(), file);
    let mut start = 0;
    pairs.for_each_by_doc(|doc, _| {
        starts.pad_to(u64::from(doc >> shift) + 1, start)?;
        start += 1;
        Ok(())
    })?;
    starts.pad_to(u64::from((documents - 1) >> shift) + 2, start)?;
    header.by_doc_at = starts.finish()?.into();

    let mut bucketed = Packer::new(header.bucketed_width(documents), file);
    pairs.for_each_by_doc(|doc, ordinal| {
        bucketed.push(u64::from(ordinal) << shift | u64::from(doc % (1 << shift)))
    })?;
    header.bucketed_at = bucketed.finish()?.into();
    Ok(())
}

/// A multiple of 8, so that each block ends on a byte.
const BLOCK: usize = 1024;

/// Writes one packed array of any length.
struct Packer<'f, 'a> {
    file: &'f mut FileWriter<'a>,
    at: u64,
    width: u32,
    len: u64,
    block: Vec<u64>,
}

impl<'f, 'a> Packer<'f, 'a> {
    fn new(width: u32, file: &'f mut FileWriter<'a>) -> Self {
        Self {
            at: file.position(),
            file,
            width,
            len: 0,
            block: Vec::new(),
        }
    }

    #[inline]
    fn push(&mut self, value: u64) -> Result<()> {
        self.block.push(value);
        self.len += 1;
        if self.block.len() == BLOCK {
            self.write_block()?;
        }
        Ok(())
    }

    /// Repeats `value` until the array has `len` values.
    #[inline]
    fn pad_to(&mut self, len: u64, value: u64) -> Result<()> {
        (self.len..len).try_for_each(|_| self.push(value))
    }

    fn write_block(&mut self) -> Result<()> {
        self.file
            .append(|out| bits::pack(&self.block, self.width, out))?;
        self.block.clear();
        Ok(())
    }

    /// Gives the array's offset.
    fn finish(mut self) -> Result<u64> {
        self.write_block()?;
        Ok(self.at)
    }
}
