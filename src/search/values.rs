//! One field's values in one segment, from its column or else from the attributes.

use crate::codec::simd::Simd;
use crate::error::Result;
use crate::segment::sections::doc_values::{DocValue, ValueColumn};
use crate::segment::{DocId, Segment};

#[derive(Clone, Copy)]
pub(super) struct FieldValues<'a> {
    segment: &'a Segment,
    simd: Simd,
    /// `None` if the segment lacks the field.
    field: Option<u32>,
    pub column: Option<ValueColumn<'a>>,
}

impl<'a> FieldValues<'a> {
    pub fn open(segment: &'a Segment, name: &str, simd: Simd) -> Result<Self> {
        let field = segment.summary().field_number(name);
        let column = field.map_or(Ok(None), |field| segment.doc_values(field))?;
        Ok(Self {
            segment,
            simd,
            field,
            column,
        })
    }

    /// Whether it is plain that no document has a value.
    pub fn is_empty(&self) -> bool {
        self.field.is_none()
    }

    /// Visits each value of up to 128 ascending `docs`, with its document's lane, a lane at a time.
    pub fn for_each(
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
        for (lane, &doc) in docs.iter().enumerate().filter(|_| !self.is_empty()) {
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
        let mut extreme = None;
        self.for_each(&[doc], |_, value| {
            if extreme.is_none_or(|kept| (value > kept) == is_greatest) {
                extreme = Some(value);
            }
        })?;
        Ok(extreme)
    }
}
