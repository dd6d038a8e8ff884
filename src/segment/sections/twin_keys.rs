//! The documents whose records may have one field under two keys, such as `pH` and `ph`.
//!
//! An update replaces only the member that it names, so such a field keeps some of its values, and
//! only the stored record can say which. The section lets every other document be updated unread.

use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::{Flush, Kind, Merge, Merging, Section, Writers};
use crate::document::shape;
use crate::error::Result;
use crate::segment::file::{IfUnknown, SharedFile, Tag};
use crate::segment::{DocId, LiveSegment, Segment};

const TAG: Tag = *b"TWIN";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Accelerator {
        is_worthwhile: |segment| segment.stored().exists(),
    },
    writers: Some(Writers {
        flush,
        merge: Merging::Whole(merge),
    }),
    check,
};

fn write(docs: impl IntoIterator<Item = DocId>, file: &SharedFile) -> Result<()> {
    let docs = Vec::from_iter(docs.into_iter().map(U32::new));
    let mut file = file.lock();
    let span = file.write(docs.as_bytes())?;
    file.end_section(TAG, IfUnknown::Drop, span.at);
    Ok(())
}

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    (input.twin_keys).map_or(Ok(()), |docs| write(docs.iter().copied(), file))
}

fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut docs = Vec::new();
    for source in input.sources {
        let (segment, mut stored) = (source.segment, source.segment.stored());
        if !stored.exists() {
            return Ok(());
        }
        let listed = listed(segment)?;
        for doc in segment.live_docs() {
            let has_twins = match listed.filter(|_| source.is_copied(doc)) {
                Some(listed) => contains(listed, doc),
                None => shape::has_twin_keys(source.document(&mut stored, doc)?.shape()),
            };
            docs.extend(has_twins.then(|| source.renumber(doc)));
        }
    }
    write(docs, file)
}

fn check(segment: &Segment) -> Result<()> {
    let (mut stored, mut docs) = (segment.stored(), Vec::new());
    for doc in 0..segment.documents() {
        if shape::has_twin_keys(segment.written_document(&mut stored, doc)?.shape()) {
            docs.push(U32::new(doc));
        }
    }
    let fault = "its list of records with twin keys differs from the records";
    let agree = listed(segment)? == Some(&docs);
    agree
        .then_some(())
        .ok_or_else(|| segment.pages().damaged(fault))
}

fn listed(segment: &Segment) -> Result<Option<&[U32]>> {
    let span = segment.optional_section(TAG)?;
    let read = span.map(|span| {
        segment
            .pages()
            .array(span.at, span.len / size_of::<U32>() as u64)
    });
    read.transpose()
}

fn contains(listed: &[U32], doc: DocId) -> bool {
    listed.binary_search(&doc.into()).is_ok()
}

impl LiveSegment {
    /// False if it is plain, without reading the record, that it has each field under one key.
    pub fn may_have_twin_keys(&self, doc: DocId) -> Result<bool> {
        let is_listed = match listed(self)? {
            Some(listed) => contains(listed, doc),
            None => self.stored().exists(),
        };
        Ok(is_listed || self.patch(doc).is_some_and(|patch| patch.has_twin_keys()))
    }
}
