//! A writer for an index that may not exist yet, and that is to exist only if it commits.

use std::path::Path;
use std::sync::Arc;

use super::Writer;
use crate::api::{Index, Settings, WriterOptions};
use crate::commit::manifest::Manifest;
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
        let open = || Publisher::open(Arc::clone(&storage), false);
        let (mut publisher, lock) = match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                match Publisher::create(Arc::clone(&storage), provisional.clone()) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => open(),
                    created => created,
                }
            }
            opened => opened,
        }?;
        let is_new = publisher.current().manifest.is_provisional;
        if is_new {
            let published = publisher.publish(provisional, Vec::new());
            published.inspect_err(|_| publisher.remove_if_provisional())?;
        }
        let mut writer = Self::new(publisher, lock, options, &settings.analyzer)?;
        writer.is_new = is_new;
        Ok(writer)
    }

    /// Whether [`open_or_create`](Self::open_or_create) created the index for this writer.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The index that this writer changes.
    pub fn index(&self) -> Index {
        let settings = Settings::new()
            .analyzer(self.analyzer.clone())
            .store_documents(self.manifest.stores_documents);
        Index::new(Arc::clone(&self.workspace.storage), settings)
    }
}
