//! Makes columns from the attributes of a segment whose own are missing or out of date, for a merge
//! to read. They have only the live documents, and the merged segment's fields.
//!
//! Sorting takes memory, so it goes a stretch of documents at a time.

use std::io::{self, Write};

use tempfile::TempDir;

use super::flush::Unsorted;
use super::{TAG, ValueColumn};
use crate::codec::varint::Input;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::segment::file::{FileWriter, PagedFile};
use crate::segment::source::{NewAttributes, Source};
use crate::segment::summary::Summary;
use crate::segment::{DocId, records};
use crate::storage::{Bytes, Folder, Storage};

/// A stretch ends once its attributes take this many bytes. Sorting them then takes some 16 MiB.
const STRETCH_BYTES: usize = if cfg!(test) { 1000 } else { 2 << 20 };
/// Past this, a merge's rebuilt columns go to temporary files.
pub(super) const HEAP_BYTES: usize = if cfg!(test) { 2000 } else { 32 << 20 };

/// The columns of one stretch, in a container of their own.
pub(super) struct Rebuilt {
    pub first_doc: DocId,
    documents: u32,
    file: PagedFile,
    /// Dropped after the map, as Windows demands.
    _folder: Option<TempDir>,
}

impl Rebuilt {
    pub fn column(&self, field: u32) -> Result<Option<ValueColumn<'_>>> {
        let headers = self.file.section(TAG)?;
        ValueColumn::open(self.file.pages(), headers, field, self.documents)
    }
}

/// Leaves out the fields that are not `wanted`.
pub(super) fn rebuild(
    source: &Source,
    merged: &Summary,
    wanted: fn(FieldKind) -> bool,
    heap_left: &mut usize,
) -> Result<Vec<Rebuilt>> {
    let segment = source.segment;
    let mut attributes = NewAttributes::new(source, merged);
    let (mut stretches, mut encoded, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    let mut doc = 0;
    while doc < segment.documents() {
        let first_doc = doc;
        encoded.clear();
        ends.clear();
        while doc < segment.documents() && encoded.len() + ends.len() < STRETCH_BYTES {
            if segment.is_live(doc) {
                attributes.encode(doc, &mut encoded)?;
            }
            ends.push(encoded.len());
            doc += 1;
        }
        let mut columns = Unsorted::new(merged.fields.len());
        let (mut start, mut has_pairs) = (0, false);
        for (doc, &end) in (0..).zip(&ends) {
            let mut input = Input(&encoded[std::mem::replace(&mut start, end)..end]);
            while let Some((field, value)) = records::decode_attribute(&mut input) {
                if (merged.fields.get(field as usize)).is_some_and(|field| wanted(field.kind)) {
                    has_pairs |= columns.push(field, doc, value);
                }
            }
        }
        if !has_pairs {
            continue;
        }
        let mut bytes = Vec::new();
        let mut writer = FileWriter::new(&mut bytes, segment.path(), 0);
        columns.write(doc - first_doc, &mut writer)?;
        writer.finish()?;
        let (bytes, folder) = keep(bytes, heap_left)
            .map_err(|error| Error::io(&std::env::temp_dir(), "write a temporary file", error))?;
        stretches.push(Rebuilt {
            first_doc,
            documents: doc - first_doc,
            file: PagedFile::open(bytes, segment.path().to_owned())?,
            _folder: folder,
        });
    }
    Ok(stretches)
}

fn keep(bytes: Vec<u8>, heap_left: &mut usize) -> io::Result<(Box<dyn Bytes>, Option<TempDir>)> {
    if let Some(left) = heap_left.checked_sub(bytes.len()) {
        *heap_left = left;
        return Ok((Box::new(bytes), None));
    }
    let folder = tempfile::tempdir()?;
    let storage = Folder::new(folder.path());
    storage.create("columns")?.write_all(&bytes)?;
    Ok((storage.map("columns")?, Some(folder)))
}
