//! Makes an index mirror a folder.
//!
//! Each file's document has a *stamp*, a hash of the file's state and of how it was read. A run
//! lists the folder, reads the files whose stamps the index lacks, and removes the documents whose
//! files have gone, all in one commit. It removes nothing that it did not put, nor anything that it
//! merely cannot see.

mod convert;
mod file;
pub(crate) mod gzip;
mod listing;
mod mirror;
pub(crate) mod names;
mod options;
mod plan;
mod readers;
pub(crate) mod report;
mod stamp;
pub(crate) mod walk;

use std::path::{Path, PathBuf};

use crate::api::{Index, Reader, Settings, Writer};
use crate::document::Document;
use crate::error::Result;
use mirror::Mirror;
pub use options::SyncOptions;
pub use report::SyncReport;
use stamp::{Format, STAMP};

impl Index {
    /// Makes the index mirror `folder`, in one commit, with a document for each file. It reads only
    /// the files that have changed, and takes the writer's lock only if some have. The manual's
    /// `docs/sync.md` has the fields and the formats.
    ///
    /// ```
    /// # let notes = tempfile::tempdir()?;
    /// std::fs::write(notes.path().join("boiler.md"), "Call the **plumber**")?;
    /// let index = lexmap::Index::in_memory()?;
    /// assert_eq!(index.sync(&notes, &lexmap::SyncOptions::new())?.added(), 1);
    /// assert_eq!(index.reader()?.search("plumbers", 1)?[0].id(), "boiler.md");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Conflict`](crate::ErrorKind::Conflict), unless [forced](SyncOptions::force), if the index
    /// has documents from elsewhere or the folder has lost all its files;
    /// [`Io`](crate::ErrorKind::Io) if the folder cannot be listed;
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a bad option; and those of a writer. A
    /// file that cannot be read is only a warning in the report.
    pub fn sync(&self, folder: impl AsRef<Path>, options: &SyncOptions) -> Result<SyncReport> {
        let mirror = Mirror::new(folder.as_ref(), self.path(), options)?;
        mirror.run(Some(self.reader()?), || {
            self.writer_with(options.writer.clone())
        })
    }

    /// As [`sync`](Self::sync), for the index at `path`. If there is none, a run that succeeds
    /// creates one with `settings`.
    ///
    /// # Errors
    /// As [`sync`](Self::sync) and [`Writer::open_or_create`].
    pub fn sync_or_create(
        path: impl AsRef<Path>,
        settings: Settings,
        folder: impl AsRef<Path>,
        options: &SyncOptions,
    ) -> Result<SyncReport> {
        let mirror = Mirror::new(folder.as_ref(), path.as_ref(), options)?;
        let reader = Self::open(&path).and_then(|index| index.reader());
        mirror.run(reader.ok(), || {
            Writer::open_or_create(&path, settings, options.writer.clone())
        })
    }
}

/// The file of a document that `sync` made, and whether each line of its text is that line there.
pub fn synced_file(reader: &Reader, document: &Document) -> Option<(PathBuf, bool)> {
    let folder = Path::new(str::from_utf8(reader.metadata(mirror::FOLDER_KEY)?).ok()?);
    let format = Format::of_stamp(document.get_str(STAMP)?)?;
    Some((folder.join(document.id()), format.keeps_lines()))
}
