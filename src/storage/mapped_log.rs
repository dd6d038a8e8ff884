//! The map of a file that another process may be writing to.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use memmap2::{MmapOptions, MmapRaw};

use super::{Bytes, MappedLog};

/// No reference is ever made to bytes that may still change.
pub(super) struct SharedMap(Arc<MmapRaw>);

impl SharedMap {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self(Arc::new(MmapOptions::new().map_raw_read_only(file)?)))
    }
}

impl MappedLog for SharedMap {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn copy(&self, at: usize, buffer: &mut [u8]) -> bool {
        if at.saturating_add(buffer.len()) > self.len() {
            return false;
        }
        // The fences keep each copy apart from the last, and in order, as a sequence lock's do.
        fence(Ordering::Acquire);
        // SAFETY: the range lies within the map, and the buffer is no part of that. Only the kernel
        // writes to these pages, and any mixture of bytes is a value, which a checksum then judges.
        unsafe {
            (self.0.as_ptr().add(at)).copy_to_nonoverlapping(buffer.as_mut_ptr(), buffer.len())
        };
        fence(Ordering::Acquire);
        true
    }

    fn finished(&self, range: Range<usize>) -> Option<Box<dyn Bytes>> {
        let is_within = range.start <= range.end && range.end <= self.len();
        let map = Arc::clone(&self.0);
        is_within.then(|| Box::new(Finished { map, range }) as _)
    }
}

struct Finished {
    map: Arc<MmapRaw>,
    range: Range<usize>,
}

impl Bytes for Finished {
    #[inline]
    fn bytes(&self) -> &[u8] {
        // SAFETY: the range lies within the map, which this keeps alive. It is part of a whole record,
        // which lexmap never writes over. That nothing else does is a documented condition.
        unsafe {
            std::slice::from_raw_parts(self.map.as_ptr().add(self.range.start), self.range.len())
        }
    }
}
