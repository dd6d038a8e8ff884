//! When a file may be removed, and the merge lock, which keeps a running merge's files from that.
//!
//! A publisher knows the files that it has made or retired, and removes them as soon as it can. Any
//! other that no commit names is a *stray*. It goes only once the last commit is known to be durable,
//! and only if no other process is merging.

use std::io::{self, ErrorKind as IoKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Publisher;
use crate::commit::workspace::Workspace;
use crate::commit::{garbage, names};
use crate::error::{Error, Result};
use crate::storage::{Lock, Storage};

/// Listing the folder costs a good part of a small commit, so a busy handle does so this seldom.
const SWEEP_INTERVAL: Duration = if cfg!(any(test, fuzzing)) {
    Duration::ZERO
} else {
    Duration::from_millis(100)
};

impl Publisher {
    /// Removes what an earlier writer left behind.
    pub(super) fn recover(&mut self) -> Result<()> {
        if self
            .swept_at
            .is_some_and(|at| at.elapsed() < SWEEP_INTERVAL)
        {
            return Ok(());
        }
        let storage = Arc::clone(&self.workspace.storage);
        // If an unfinished file filled the disk, nothing can be published until it is gone.
        let (unfinished, finished): (Vec<_>, Vec<_>) =
            (self.strays()?.into_iter()).partition(|name| garbage::is_unfinished(&*storage, name));
        let mut is_clean = garbage::remove(&*storage, &unfinished);

        // The rest may belong to the commit before, which is the durable one for all that is known.
        // And if the creator died before its last sync, a power cut could keep a new segment and no
        // manifest, which is damage.
        let may_be_uncreated = self.current.segments.is_empty() && !self.saw_creation;
        if (!finished.is_empty() || may_be_uncreated) && !self.is_durable() {
            self.publish_again()?;
            self.saw_creation = true;
            is_clean &= garbage::remove(&*storage, &self.strays()?);
        } else {
            is_clean &= garbage::remove(&*storage, &finished);
        }
        self.swept_at = is_clean.then(Instant::now);
        Ok(())
    }

    /// After a commit that is durable, removes those of `retired` and of the workspace's files that
    /// it does not name. A failure is left for the next time.
    pub(super) fn clean_up(&mut self, workspace: &Workspace, mut retired: Vec<String>) {
        retired.extend(workspace.release());
        if !retired.is_empty() {
            let committed = self.current.file_names();
            retired.retain(|name| !committed.contains(name));
            self.remove(&retired);
        }
        if self.swept_at.is_none()
            && let Ok(strays) = self.strays()
            && (strays.is_empty() || self.check_fence().is_ok())
        {
            self.swept_at = Some(Instant::now());
            self.remove(&strays);
        }
    }

    /// Removes what was written through `workspace` and not published. It needs no lock.
    pub fn abandon(&mut self, workspace: &Workspace) {
        let made = workspace.release();
        self.remove(&made);
        if std::ptr::eq(workspace, &*self.workspace) {
            self.make_room();
        }
    }

    fn remove(&mut self, names: &[String]) {
        if !self.workspace.is_poisoned() && !garbage::remove(&*self.workspace.storage, names) {
            self.swept_at = None;
        }
    }

    fn garbage(&self) -> Result<Vec<String>> {
        let in_use = self.workspace.files_in_use();
        garbage::find(&*self.workspace.storage, &self.current.file_names(), in_use)
    }

    /// The garbage, unless some of it may be a running merge's. That merge sweeps when it ends.
    fn strays(&self) -> Result<Vec<String>> {
        let garbage = self.garbage()?;
        if garbage.is_empty() || self.own_merge_lock().is_some() {
            return Ok(garbage);
        }
        // A merge that has ended since the listing has not been published, for want of the write lock.
        match self.workspace.storage.lock(names::MERGE_LOCK, false) {
            Err(error) if error.kind() == IoKind::WouldBlock => Ok(Vec::new()),
            Err(error) if error.kind() != IoKind::NotFound => Err(self.merge_lock_error(error)),
            _ => Ok(garbage),
        }
    }

    /// Makes the next commit look for strays.
    pub fn sweep_soon(&mut self) {
        self.swept_at = None;
    }

    /// After [`publish_afresh`](Self::publish_afresh), makes sure that the folder holds no other file
    /// of lexmap's than the commit's own, and that a power cut will bring none back.
    pub fn check_swept(&mut self) -> Result<()> {
        let swept = self.excluding_merges(|publisher| {
            let storage = &*publisher.workspace.storage;
            (publisher.garbage()?.iter())
                .try_for_each(|name| garbage::remove_one(storage, name))?;
            publisher.workspace.sync_folder()
        });
        swept.map_err(|error| {
            error.and("the commit is made, but old files may be left; purge again")
        })
    }

    fn merge_lock_error(&self, error: io::Error) -> Error {
        let path = self.workspace.storage.root().join(names::MERGE_LOCK);
        Error::io(&path, "lock", error)
    }

    fn own_merge_lock(&self) -> Option<Arc<dyn Lock>> {
        let lock = self.merge_lock.as_ref()?.upgrade()?;
        lock.is_valid().then_some(lock)
    }

    /// The right to merge, unless another handle has it. A merge may be published only while this is
    /// still valid, and must take its inputs from a commit that it has caught up with since. It
    /// needs no write lock.
    pub fn claim_merges(&mut self) -> Result<Option<Arc<dyn Lock>>> {
        match self.own_merge_lock() {
            Some(lock) => Ok(Some(lock)),
            None => self.take_merge_lock(),
        }
    }

    fn take_merge_lock(&mut self) -> Result<Option<Arc<dyn Lock>>> {
        let lock = match self.workspace.storage.lock(names::MERGE_LOCK, true) {
            Ok(lock) => Arc::from(lock),
            Err(error) if error.kind() == IoKind::WouldBlock => return Ok(None),
            Err(error) => return Err(self.merge_lock_error(error)),
        };
        self.merge_lock = Some(Arc::downgrade(&lock));
        Ok(Some(lock))
    }

    /// Voids any running merge, by removing the file of its lock, and lets none start during `work`.
    pub(super) fn excluding_merges(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let storage = Arc::clone(&self.workspace.storage);
        let _lock = loop {
            match self.take_merge_lock()? {
                Some(lock) => break lock,
                None => garbage::remove_one(&*storage, names::MERGE_LOCK)?,
            }
        };
        let outcome = work(self);
        if !self.workspace.is_poisoned() {
            let _ = storage.remove(names::MERGE_LOCK);
        }
        outcome
    }

    /// Removes an index that is still provisional, and gives its folder if this publisher made it. At a
    /// failure it stops, and what is left is still an empty index.
    pub fn remove_if_provisional(&self) -> Option<EmptiedFolder> {
        let storage = &*self.workspace.storage;
        // A segment that outlasted the manifest, even by way of a power cut, would be damage.
        let is_removed = self.current.manifest.is_provisional
            && !self.workspace.is_poisoned()
            && self.check_fence().is_ok()
            && names::list(storage).is_ok_and(|names| garbage::remove(storage, &names))
            && storage.sync_root().is_ok()
            && storage.remove(names::MANIFEST).is_ok()
            && garbage::remove(storage, &names::COORDINATION.map(String::from));
        (is_removed && self.made_folder).then(|| EmptiedFolder(Arc::clone(&self.workspace.storage)))
    }
}

/// Removes the folder when it is dropped. Drop the lock first: Windows may keep its file until then.
pub(crate) struct EmptiedFolder(Arc<dyn Storage>);

impl Drop for EmptiedFolder {
    fn drop(&mut self) {
        let _ = self.0.remove_root();
    }
}
