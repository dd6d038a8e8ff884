//! The one reader that an index's handles share, which follows its commits.

use std::sync::{Arc, RwLock};

use super::Index;
use crate::api::Reader;
use crate::error::Result;

/// Nothing waits for this lock, which only saves work. No search then waits for another's refresh,
/// and a forked child cannot hang on it.
#[derive(Default)]
pub(super) struct Latest(RwLock<Option<Reader>>);

impl Latest {
    fn replace(&self, reader: Option<Reader>) {
        // Unmapping the files of the last one takes time, so it is dropped outside the lock.
        let replaced = (self.0.try_write()).map(|mut known| std::mem::replace(&mut *known, reader));
        drop(replaced);
    }

    pub fn clear(&self) {
        self.replace(None);
    }
}

impl Index {
    /// A snapshot of the last commit, whichever process made it, for a service to call on each
    /// request.
    ///
    /// This handle and its clones share one reader, and so its caches. A call takes one system call
    /// on Unix, and reads only the commits made since the last. From the first call on, the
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
        let latest = &self.handle.latest;
        let known = latest.0.try_read().ok().and_then(|known| known.clone());
        let reader = match known {
            Some(reader) => match reader.successor()? {
                Some(successor) => successor,
                None => return Ok(reader),
            },
            None => Reader::open(Arc::clone(&self.storage), self.analyzer())?,
        };
        latest.replace(Some(reader.clone()));
        Ok(reader)
    }
}
