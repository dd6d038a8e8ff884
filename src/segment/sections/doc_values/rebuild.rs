//! Makes columns from the attributes of a segment that has none, for a merge to read.
//!
//! Sorting takes memory, so it goes a stretch of documents at a time.

use std::io::{self, Write};

use tempfile::TempDir;

use super::flush::Unsorted;
use super::{TAG, ValueColumn};
use crate::error::{Error, Result};
use crate::segment::file::{FileWriter, PagedFile};
use crate::segment::{DocId, Segment};
use crate::storage::{Bytes, Folder, Storage};

/// A stretch ends at this many pairs, whose sorting takes some 16 MiB.
const STRETCH_PAIRS: usize = if cfg!(test) { 100 } else { 1 << 18 };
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

pub(super) fn rebuild(segment: &Segment, heap_left: &mut usize) -> Result<Vec<Rebuilt>> {
    let mut stretches = Vec::new();
    let mut doc = 0;
    while doc < segment.documents() {
        let first_doc = doc;
        let mut columns = Unsorted::new(segment.summary().fields.len());
        let mut pairs = 0;
        while doc < segment.documents() && pairs < STRETCH_PAIRS {
            segment.attributes(doc, |field, value| {
                pairs += usize::from(columns.push(field, doc - first_doc, value));
            })?;
            doc += 1;
        }
        if pairs == 0 {
            break;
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
