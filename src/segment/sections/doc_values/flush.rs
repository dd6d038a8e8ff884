//! Sorts the pairs of documents that are in memory, and writes their columns.

use super::write::{self, Pairs};
use super::{DocValue, Header, Ordinal};
use crate::codec::varint::Input;
use crate::error::Result;
use crate::segment::file::{FileWriter, SharedFile};
use crate::segment::sections::Flush;
use crate::segment::{DocId, records};

pub(super) fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    let mut columns = Unsorted::new(input.summary.fields.len());
    for doc in 0..input.summary.documents {
        let mut attributes = Input((input.attributes)(doc));
        while let Some((field, value)) = records::decode_attribute(&mut attributes) {
            columns.push(field, doc, value);
        }
    }
    columns.write(input.summary.documents, &mut file.lock())
}

/// Each field's pairs, by document.
pub(super) struct Unsorted<'a>(Vec<Vec<(DocId, DocValue<'a>)>>);

impl<'a> Unsorted<'a> {
    pub fn new(fields: usize) -> Self {
        Self(vec![Vec::new(); fields])
    }

    /// Documents come in ascending order. Gives false for what is no attribute of a known field.
    pub fn push(&mut self, field: u32, doc: DocId, value: records::ValueRef<'a>) -> bool {
        let found = self.0.get_mut(field as usize).zip(DocValue::of(value));
        found
            .map(|(pairs, value)| pairs.push((doc, value)))
            .is_some()
    }

    pub fn write(self, documents: u32, file: &mut FileWriter) -> Result<()> {
        let headers = self.0.into_iter().map(|pairs| match pairs.len() {
            0 => Ok(Header::default()),
            _ => write::write_column(&Sorted::new(pairs), documents, file),
        });
        write::write_headers(&headers.collect::<Result<Vec<_>>>()?, file)
    }
}

struct Sorted<'a> {
    /// Each with its number of pairs.
    values: Vec<(DocValue<'a>, u32)>,
    by_ordinal: Vec<DocId>,
    by_doc: Vec<(DocId, Ordinal)>,
}

impl<'a> Sorted<'a> {
    fn new(pairs: Vec<(DocId, DocValue<'a>)>) -> Self {
        let prefixes = pairs.iter().map(|(_, value)| value.sort_prefix());
        let mut order: Vec<(u64, u32)> = prefixes.zip(0..).collect();
        order.sort_unstable();
        let value = |&(_, index): &(u64, u32)| pairs[index as usize].1;
        let mut sorted = Self {
            values: Vec::new(),
            by_ordinal: Vec::with_capacity(pairs.len()),
            by_doc: vec![(0, 0); pairs.len()],
        };
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_by_key(value);
            for equal in tied.chunk_by(|a, b| value(a) == value(b)) {
                for &(_, index) in equal {
                    let doc = pairs[index as usize].0;
                    sorted.by_ordinal.push(doc);
                    sorted.by_doc[index as usize] = (doc, sorted.values.len() as Ordinal);
                }
                sorted.values.push((value(&equal[0]), equal.len() as u32));
            }
        }
        for of_one_doc in sorted.by_doc.chunk_by_mut(|a, b| a.0 == b.0) {
            of_one_doc.sort_unstable();
        }
        sorted
    }
}

impl Pairs for Sorted<'_> {
    fn for_each_value(&self, mut visit: impl FnMut(DocValue, u64) -> Result<()>) -> Result<()> {
        (self.values.iter()).try_for_each(|&(value, count)| visit(value, count.into()))
    }

    fn for_each_by_ordinal(&self, visit: impl FnMut(DocId) -> Result<()>) -> Result<()> {
        self.by_ordinal.iter().copied().try_for_each(visit)
    }

    fn for_each_by_doc(&self, mut visit: impl FnMut(DocId, Ordinal) -> Result<()>) -> Result<()> {
        (self.by_doc.iter()).try_for_each(|&(doc, ordinal)| visit(doc, ordinal))
    }
}
