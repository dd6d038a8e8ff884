//! Reads one field's column in place.

use std::ops::{Bound, Range};

use super::{DocValue, Header, NUMBER_BYTES, Ordinal, TAG, doc_width, form};
use crate::codec::bits;
use crate::codec::simd::{LANES, Lanes, Simd};
use crate::codec::varint::Input;
use crate::error::{Error, Result};
use crate::segment::column::Column;
use crate::segment::file::{Pages, Span};
use crate::segment::lengths::Lengths;
use crate::segment::records::ValueRef;
use crate::segment::{DocId, Segment};

/// A column with at least one pair. Deleted documents are in it.
#[derive(Clone, Copy)]
pub(crate) struct ValueColumn<'a> {
    pages: Pages<'a>,
    header: Header,
    documents: u32,
    /// Each document's ordinal plus 1, or 0.
    slots: Option<Lengths<'a>>,
}

impl Segment {
    /// The column of a field. Where there is none, any values that it has are in the attributes.
    pub fn doc_values(&self, field: u32) -> Result<Option<ValueColumn<'_>>> {
        match self.optional_section(TAG)? {
            Some(headers) => ValueColumn::open(self.pages(), headers, field, self.documents()),
            None => Ok(None),
        }
    }
}

impl<'a> ValueColumn<'a> {
    pub(super) fn open(
        pages: Pages<'a>,
        headers: Span,
        field: u32,
        documents: u32,
    ) -> Result<Option<Self>> {
        let header: Header = pages.record(headers, field.into())?;
        let pairs = header.pairs.get();
        if pairs == 0 {
            return Ok(None);
        }
        // Each pair takes a bit or more, which ties every loop and allocation to the file's size.
        let file_bits = pages.unverified().len() as u64 * 8;
        let is_sound = pairs <= file_bits
            && (1..=pairs).contains(&header.distinct.get().into())
            && u32::from(header.value_width) <= bits::MAX_WIDTH;
        if !is_sound {
            return Err(malformed(pages));
        }
        let slots = Span {
            at: header.by_doc_at.get(),
            len: u64::from(documents) << header.slot_shift(),
        };
        let slots = (header.has_slots == 1).then(|| Lengths::open(pages, slots, documents));
        Ok(Some(Self {
            pages,
            header,
            documents,
            slots: slots.transpose()?,
        }))
    }

    pub(super) fn malformed(&self) -> Error {
        malformed(self.pages)
    }

    pub fn distinct(&self) -> u32 {
        self.header.distinct.get()
    }

    pub fn is_single_valued(&self) -> bool {
        self.header.is_single_valued == 1
    }

    pub fn value(&self, ordinal: Ordinal) -> Result<DocValue<'a>> {
        let at = self.header.values_at.get();
        let value = match self.header.form {
            _ if ordinal >= self.distinct() => None,
            form::KEYWORDS => {
                let keyword = Column::at(self.pages, at, self.distinct()).get(ordinal)?;
                str::from_utf8(keyword).ok().map(DocValue::Keyword)
            }
            form::INTEGERS => {
                let above = self.packed(at, self.header.value_width.into(), ordinal.into())?;
                let integer = self.header.base.get().checked_add_unsigned(above);
                integer.map(|integer| DocValue::Number(integer.into()))
            }
            _ => {
                let at = at.saturating_add(u64::from(ordinal) * NUMBER_BYTES);
                let mut input = Input(self.pages.get(at, NUMBER_BYTES)?);
                ValueRef::decode(&mut input).and_then(DocValue::of)
            }
        };
        value.ok_or_else(|| malformed(self.pages))
    }

    /// The ordinals of the values within the bounds.
    pub fn ordinals_within(
        &self,
        (low, high): (Bound<DocValue>, Bound<DocValue>),
    ) -> Result<Range<Ordinal>> {
        let start = self.partition_point(|value| match low {
            Bound::Included(low) => value < low,
            Bound::Excluded(low) => value <= low,
            Bound::Unbounded => false,
        })?;
        let end = self.partition_point(|value| match high {
            Bound::Included(high) => value <= high,
            Bound::Excluded(high) => value < high,
            Bound::Unbounded => true,
        })?;
        Ok(start..end.max(start))
    }

    /// The first ordinal whose value is not `is_before`.
    pub fn partition_point(&self, is_before: impl Fn(DocValue) -> bool) -> Result<Ordinal> {
        let mut rest = 0..self.distinct();
        while !rest.is_empty() {
            let middle = rest.start + rest.len() as u32 / 2;
            if is_before(self.value(middle)?) {
                rest.start = middle + 1;
            } else {
                rest.end = middle;
            }
        }
        Ok(rest.start)
    }

    /// The pairs that have these ordinals, as indexes for [`doc`](Self::doc).
    pub fn pairs_of(&self, ordinals: Range<Ordinal>) -> Result<Range<u64>> {
        let at = self.header.starts_at.get();
        self.pair_range(at, ordinals.start.into()..ordinals.end.into())
    }

    /// The document of a pair, in the order of ordinals and then documents.
    #[inline]
    pub fn doc(&self, pair: u64) -> Result<DocId> {
        let doc = self.packed(self.header.docs_at.get(), doc_width(self.documents), pair)?;
        if doc >= self.documents.into() {
            return Err(malformed(self.pages));
        }
        Ok(doc as DocId)
    }

    /// Each document's ordinal plus 1, or 0, if the column has slots.
    pub fn slots(&self) -> Option<&Lengths<'a>> {
        self.slots.as_ref()
    }

    /// Puts each document's ordinal plus 1, or 0, in `out`, if the column has slots.
    #[inline(always)]
    pub fn gather_slots(&self, simd: Simd, docs: &[DocId], out: &mut Lanes<u32>) -> Result<bool> {
        if let Some(slots) = &self.slots {
            slots.gather(simd, docs, out)?;
        }
        Ok(self.slots.is_some())
    }

    /// Visits the lane and ordinal of each pair of up to [`LANES`] ascending `docs`. A document's
    /// ordinals ascend, and repeat as its values do. A forged file's may be out of range.
    #[inline(always)]
    pub fn for_each_ordinal(
        &self,
        simd: Simd,
        docs: &[DocId],
        mut visit: impl FnMut(usize, Ordinal),
    ) -> Result<()> {
        let mut slots = [0; LANES];
        if self.gather_slots(simd, docs, &mut slots)? {
            for (lane, &slot) in slots[..docs.len()].iter().enumerate() {
                if slot != 0 {
                    visit(lane, slot - 1);
                }
            }
            return Ok(());
        }
        let shift = self.header.bucket_shift(self.documents);
        for (lane, &doc) in docs.iter().enumerate() {
            self.for_each_in_bucket(doc >> shift, |owner, ordinal| {
                if owner == doc {
                    visit(lane, ordinal);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Visits every pair, by document and then by ordinal. All are in range.
    pub(super) fn for_each_by_doc(
        &self,
        mut visit: impl FnMut(DocId, Ordinal) -> Result<()>,
    ) -> Result<()> {
        let mut previous = (0, 0);
        let mut checked = |doc, ordinal| {
            if (doc, ordinal) < previous || doc >= self.documents || ordinal >= self.distinct() {
                return Err(malformed(self.pages));
            }
            previous = (doc, ordinal);
            visit(doc, ordinal)
        };
        if let Some(slots) = &self.slots {
            let mut filled = (0..).zip(slots.all()?).filter(|&(_, slot)| slot != 0);
            return filled.try_for_each(|(doc, slot)| checked(doc, slot - 1));
        }
        let last = (self.documents - 1) >> self.header.bucket_shift(self.documents);
        (0..=last).try_for_each(|bucket| self.for_each_in_bucket(bucket, &mut checked))
    }

    #[inline]
    fn for_each_in_bucket(
        &self,
        bucket: u32,
        mut visit: impl FnMut(DocId, Ordinal) -> Result<()>,
    ) -> Result<()> {
        let shift = self.header.bucket_shift(self.documents);
        let width = self.header.bucketed_width(self.documents);
        let index = u64::from(bucket);
        for pair in self.pair_range(self.header.by_doc_at.get(), index..index + 1)? {
            let both = self.packed(self.header.bucketed_at.get(), width, pair)?;
            let doc = bucket << shift | (both as u32 % (1 << shift));
            visit(doc, (both >> shift) as Ordinal)?;
        }
        Ok(())
    }

    /// Looks up both ends of `indexes` in an array of first pairs.
    #[inline]
    fn pair_range(&self, at: u64, indexes: Range<u64>) -> Result<Range<u64>> {
        let start = self.packed(at, self.header.pair_width(), indexes.start)?;
        let end = self.packed(at, self.header.pair_width(), indexes.end)?;
        if start > end || end > self.header.pairs.get() {
            return Err(malformed(self.pages));
        }
        Ok(start..end)
    }

    #[inline(always)]
    fn packed(&self, at: u64, width: u32, index: u64) -> Result<u64> {
        let bit = index * u64::from(width);
        let len = (bit % 8 + u64::from(width)).div_ceil(8);
        let bytes = self.pages.padded(at.saturating_add(bit / 8), len)?;
        Ok(bits::get(bytes, bit % 8, width))
    }
}

fn malformed(pages: Pages) -> Error {
    pages.damaged("a field's column is malformed")
}
