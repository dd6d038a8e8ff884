//! Writes the files that a commit will name. Any of a writer's threads may use it.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::names::{self, FileKind};
use super::snapshot;
use crate::error::{Error, Result};
use crate::segment::Segment;
use crate::segment::file::{FileWriter, SharedFile};
use crate::storage::{NewFile, Storage};

/// A file is synced through the descriptor that wrote it, so that no error goes unseen. The sync
/// waits for the commit, since a merge may make it needless, but only this many files do.
const MAX_UNSYNCED: usize = 24;

pub(crate) struct Workspace {
    pub storage: Arc<dyn Storage>,
    unsynced: Mutex<VecDeque<(String, Box<dyn NewFile>)>>,
    in_doubt: AtomicBool,
}

impl Workspace {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        Self {
            storage,
            unsynced: Mutex::default(),
            in_doubt: AtomicBool::new(false),
        }
    }

    /// Makes the file `name` by `fill`, which is given it and its path.
    pub fn write_file<T>(
        &self,
        name: String,
        fill: impl FnOnce(&mut dyn NewFile, &Path) -> Result<T>,
    ) -> Result<T> {
        let path = self.storage.root().join(&name);
        let mut file = self
            .storage
            .create(&name)
            .map_err(|error| Error::io(&path, "create", error))?;
        let made = fill(&mut *file, &path)?;
        let mut unsynced = self.unsynced();
        unsynced.push_back((name, file));
        let oldest = (unsynced.len() > MAX_UNSYNCED).then(|| unsynced.pop_front());
        drop(unsynced);
        oldest
            .flatten()
            .map_or(Ok(()), |(name, file)| self.sync(&name, file))?;
        Ok(made)
    }

    pub fn write_bytes(&self, name: String, bytes: &[u8]) -> Result<()> {
        self.write_file(name, |file, path| {
            file.write_all(bytes)
                .map_err(|error| Error::io(path, "write", error))
        })
    }

    /// Makes a segment by `fill`, and opens it.
    pub fn write_segment(&self, fill: impl FnOnce(&SharedFile) -> Result<()>) -> Result<Segment> {
        let id = names::random_id();
        let stamp = self.write_file(FileKind::Segment.name(id), |file, path| {
            let writer = SharedFile::new(FileWriter::new(file, path, id));
            fill(&writer)?;
            writer.finish()
        })?;
        snapshot::open_segment(&*self.storage, stamp)
    }

    /// Syncs the new files that are `wanted`, and closes them all.
    pub(super) fn sync_files(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let files = std::mem::take(&mut *self.unsynced());
        let mut files = files.into_iter().filter(|(name, _)| wanted(name));
        files.try_for_each(|(name, file)| self.sync(&name, file))
    }

    pub(super) fn close_files(&self) {
        self.unsynced().clear();
    }

    fn sync(&self, name: &str, mut file: Box<dyn NewFile>) -> Result<()> {
        self.decisive(file.sync(), &self.storage.root().join(name), "sync")
    }

    /// Passes on the result of a step whose failure leaves unknown what is on the disk.
    pub(super) fn decisive(&self, result: io::Result<()>, path: &Path, action: &str) -> Result<()> {
        result.map_err(|error| {
            self.doubt();
            Error::io(path, action, error)
        })
    }

    pub(super) fn doubt(&self) {
        self.in_doubt.store(true, SeqCst);
    }

    /// Whether it is unknown what the last commit on disk is. Nothing may then be published or removed.
    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt.load(SeqCst)
    }

    fn unsynced(&self) -> MutexGuard<'_, VecDeque<(String, Box<dyn NewFile>)>> {
        self.unsynced.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
