//! One field's values in one segment, from its column or else from the attributes, and from the
//! updates for the documents that have had one.

use std::cmp::Ordering;

use crate::codec::simd::{self, Mask, Simd};
use crate::error::Result;
use crate::segment::sections::doc_values::{DocValue, ValueColumn};
use crate::segment::updates::{UpdatedField, Values};
use crate::segment::{DocId, LiveSegment};

#[derive(Clone, Copy)]
pub(super) struct FieldValues<'a> {
    segment: &'a LiveSegment,
    simd: Simd,
    /// `None` if the segment lacks the field.
    field: Option<u32>,
    /// It is out of date for the documents that `updated` has.
    pub column: Option<ValueColumn<'a>>,
    pub updated: Option<&'a UpdatedField>,
}

impl<'a> FieldValues<'a> {
    pub fn open(segment: &'a LiveSegment, name: &str, simd: Simd) -> Result<Self> {
        let field = segment.summary().field_number(name);
        let column = field.map_or(Ok(None), |field| segment.doc_values(field))?;
        Ok(Self {
            segment,
            simd,
            field,
            column,
            updated: segment.updated_field(name),
        })
    }

    /// The lanes of `docs` for which the column is out of date.
    #[inline]
    pub fn updated_lanes(&self, docs: &[DocId]) -> Mask {
        self.updated.map_or(0, |updated| updated.lanes(docs))
    }

    /// No document has a number above this, which is not negative.
    pub fn upper_bound(&self) -> Result<f64> {
        let written = match self.column {
            Some(column) => Some(column.value(column.distinct() - 1)?),
            None if self.field.is_none() => None,
            None => return Ok(f64::MAX),
        };
        let updated = self.updated.into_iter().flat_map(UpdatedField::all);
        let updated = updated.flat_map(|(_, values)| values.iter());
        let numbers = updated.chain(written).filter_map(DocValue::as_number);
        Ok(numbers.map(|number| number.as_f64()).fold(0.0, f64::max))
    }

    /// Visits each value of up to 128 ascending `docs`, with its document's lane, a lane at a time.
    pub fn for_each(
        &self,
        docs: &[DocId],
        mut visit: impl FnMut(usize, DocValue<'a>),
    ) -> Result<()> {
        let lanes = self.updated_lanes(docs);
        self.for_each_written(docs, |lane, value| {
            if lanes >> lane & 1 == 0 {
                visit(lane, value);
            }
        })?;
        if let Some(updated) = self.updated {
            simd::for_each_lane(lanes, |lane| {
                let values = updated.get(docs[lane]).into_iter().flat_map(Values::iter);
                values.for_each(|value| visit(lane, value));
            });
        }
        Ok(())
    }

    fn for_each_written(
        &self,
        docs: &[DocId],
        mut visit: impl FnMut(usize, DocValue<'a>),
    ) -> Result<()> {
        if let Some(column) = &self.column {
            let mut result = Ok(());
            column.for_each_ordinal(self.simd, docs, |lane, ordinal| {
                match column.value(ordinal) {
                    Ok(value) => visit(lane, value),
                    Err(error) => result = Err(error),
                }
            })?;
            return result;
        }
        for (lane, &doc) in docs.iter().enumerate().filter(|_| self.field.is_some()) {
            self.segment.attributes(doc, |field, value| {
                if let Some(value) = DocValue::of(value).filter(|_| Some(field) == self.field) {
                    visit(lane, value);
                }
            })?;
        }
        Ok(())
    }

    /// The document's least value, or its greatest.
    pub fn extreme(&self, doc: DocId, is_greatest: bool) -> Result<Option<DocValue<'a>>> {
        self.extreme_by(doc, is_greatest, |a, b| a.cmp(b))
    }

    pub fn extreme_by(
        &self,
        doc: DocId,
        is_greatest: bool,
        compare: impl Fn(&DocValue, &DocValue) -> Ordering,
    ) -> Result<Option<DocValue<'a>>> {
        let mut extreme = None;
        self.for_each(&[doc], |_, value| {
            if extreme.is_none_or(|kept| compare(&value, &kept).is_gt() == is_greatest) {
                extreme = Some(value);
            }
        })?;
        Ok(extreme)
    }
}
