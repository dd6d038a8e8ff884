//! A writer for an index that may not exist yet, and that is to exist only if it commits.

use std::path::Path;
use std::sync::Arc;

use super::Writer;
use crate::api::{Index, Settings, WriterOptions};
use crate::commit::lock::{Waiter, WriteLock};
use crate::commit::manifest::Manifest;
use crate::commit::open;
use crate::commit::publish::Publisher;
use crate::error::{ErrorKind, Result};
use crate::storage::{Folder, Storage};

impl Writer {
    /// Opens the writer of the index at `path`, or creates an index with `settings` if there is
    /// none. An index that exists keeps its own settings.
    ///
    /// A new index is provisional until its first commit. Dropping the writer before then removes
    /// it, and the folder too if this call made it. If the process is killed instead, an empty
    /// index stays behind, which the next call of this function treats as if it were not there. The
    /// lock is held throughout, so no other writer's commit is ever removed.
    ///
    /// ```
    /// use lexmap::{Document, Settings, Writer, WriterOptions};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.lexmap");
    /// let mut writer = Writer::open_or_create(&path, Settings::new(), WriterOptions::new())?;
    /// writer.put(Document::new("n1").text("body", "Never committed"))?;
    /// drop(writer);
    /// assert!(!path.exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`Index::open_or_create_with`] and [`Index::writer_with`].
    pub fn open_or_create(
        path: impl AsRef<Path>,
        settings: Settings,
        options: WriterOptions,
    ) -> Result<Self> {
        Self::open_or_create_in(Arc::new(Folder::new(path.as_ref())), settings, options)
    }

    pub(crate) fn open_or_create_in(
        storage: Arc<dyn Storage>,
        settings: Settings,
        options: WriterOptions,
    ) -> Result<Self> {
        let provisional = Manifest {
            is_provisional: true,
            ..settings.manifest()
        };
        let (mut publisher, lock) = take(&storage, &provisional, &options)?;
        publisher.resume()?;
        let is_new = publisher.current().manifest.is_provisional;
        if is_new {
            let published = publisher.publish(provisional, Vec::new());
            published.inspect_err(|_| drop(publisher.remove_if_provisional()))?;
        }
        let index = Index::new(storage, settings);
        index.handle.adopt(publisher);
        let mut writer = Self::new(&index, lock, false, options)?;
        writer.is_new = is_new;
        Ok(writer)
    }

    /// Whether [`open_or_create`](Self::open_or_create) created the index for this writer.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The handle that this writer came from, which goes on merging after the writer is dropped.
    pub fn index(&self) -> Index {
        let settings = Settings::new()
            .analyzer(self.analyzer.clone())
            .store_documents(self.manifest.stores_documents);
        let mut index = Index::new(Arc::clone(&self.workspace.storage), settings);
        index.handle = Arc::clone(&self.handle);
        index
    }
}

/// Waits for the lock of the index, or of the vacant folder. Other writers may create the index
/// meanwhile, and give it up again.
fn take(
    storage: &Arc<dyn Storage>,
    provisional: &Manifest,
    options: &WriterOptions,
) -> Result<(Publisher, WriteLock)> {
    let patience = options.patience();
    let mut waiter = Waiter::new(storage, &patience);
    let mut is_first = true;
    loop {
        // Leaves no lock file in a folder that is not an index.
        let opened = open::read_manifest(&**storage)
            .and_then(|_| waiter.wait(|| Ok(())))
            .and_then(|lock| Ok((Publisher::open(storage, false)?, lock)));
        match opened {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            opened => return opened,
        }
        match Publisher::create(storage, provisional.clone(), &mut waiter) {
            // That is for ever if the manifest is a link that leads nowhere.
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists
                    && (is_first || !waiter.is_overdue()) =>
            {
                is_first = false;
                waiter.pause()?;
            }
            created => return created,
        }
    }
}
