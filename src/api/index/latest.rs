//! The one reader that an index's handles share, which follows its commits.

use std::sync::{Arc, RwLock};

use super::Index;
use crate::api::Reader;
use crate::commit::snapshot;
use crate::error::Result;

/// A reader, and the head of a manifest that is no later than the reader's.
///
/// Nothing waits for this lock, which only saves work. No search then waits for another's refresh,
/// and a forked child cannot hang on it.
#[derive(Default)]
pub(super) struct Latest(RwLock<Option<(Vec<u8>, Reader)>>);

impl Index {
    /// A snapshot of the last commit, whichever process made it, for a service to call on each
    /// request.
    ///
    /// This handle and its clones share one reader, and so its caches. A call reads the first bytes
    /// of the manifest, and opens files only if there has been a commit. From the first call on, the
    /// handles keep the files of the last snapshot given in use.
    ///
    /// ```
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// assert_eq!(index.latest()?.count("milk")?, 0);
    /// writer.put(lexmap::Document::new("n1").text("body", "The cat likes milk"))?;
    /// writer.commit()?;
    /// assert_eq!(index.latest()?.count("milk")?, 1);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn latest(&self) -> Result<Reader> {
        let head = snapshot::read_head(&*self.storage)?;
        let known = self
            .latest
            .0
            .try_read()
            .ok()
            .and_then(|known| known.clone());
        let reader = match known {
            Some((known_head, reader)) if known_head == head => return Ok(reader),
            Some((_, mut reader)) => reader.refresh().map(|_| reader)?,
            None => Reader::open(Arc::clone(&self.storage), self.analyzer())?,
        };
        let entry = (head, reader.clone());
        // Unmapping the files of the last one takes time, so it is dropped outside the lock.
        let replaced = self
            .latest
            .0
            .try_write()
            .map(|mut known| known.replace(entry));
        drop(replaced);
        Ok(reader)
    }
}
