//! Checking, copying and salvaging an index.

use std::path::Path;
use std::sync::Arc;

use super::Index;
use crate::analysis::Analyzer;
use crate::error::Result;
use crate::repair::{self, Salvage};
use crate::storage::Folder;

impl Index {
    /// Verifies every byte of the last commit against its checksums, and then that its parts agree
    /// with each other. It decodes the whole index once, on the calling thread, takes no lock, and
    /// works beside a writer.
    ///
    /// # Errors
    /// [`Damaged`](crate::ErrorKind::Damaged) for the first fault, whose file is
    /// [`Error::path`](crate::Error::path); and as [`open`](Self::open).
    pub fn check(&self) -> Result<()> {
        repair::check(&*self.storage)
    }

    /// Copies the last commit, durably, into a folder that is missing or empty. The copy is an
    /// index. It takes no lock, works beside a writer, and verifies each byte that it copies.
    ///
    /// The copy holds no deleted or replaced data, as if it had been [purged](crate::Writer::purge).
    /// A segment that has some costs a merge, and any other is copied as it is.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let index = lexmap::Index::create(folder.path().join("notes.lexmap"))?;
    /// # let monday = folder.path().join("monday.lexmap");
    /// index.backup(&monday)?;
    /// lexmap::Index::open(&monday)?.check()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`create`](Self::create) for `dest`, as [`open`](Self::open) for this index, and
    /// [`Io`](crate::ErrorKind::Io). A copy that failed or was interrupted never opens as part of
    /// the index: `dest` holds all of it, or no manifest.
    pub fn backup(&self, dest: impl AsRef<Path>) -> Result<()> {
        repair::backup(&*self.storage, Arc::new(Folder::new(dest.as_ref())))
    }

    /// Makes a new index at `dest` of what is still readable at `source`, which it does not change,
    /// and says what was lost. It works even where [`open`](Self::open) does not. It costs a check
    /// and a merge, and indexes the stored documents of each damaged segment again.
    ///
    /// # Errors
    /// As [`create`](Self::create) for `dest`; as [`open`](Self::open) for `source`, except that
    /// damage goes in the report; [`Io`](crate::ErrorKind::Io); and
    /// [`NotStored`](crate::ErrorKind::NotStored) if it needs [`salvage_with`](Self::salvage_with).
    pub fn salvage(source: impl AsRef<Path>, dest: impl AsRef<Path>) -> Result<Salvage> {
        let dest = Arc::new(Folder::new(dest.as_ref()));
        repair::salvage(&Folder::new(source.as_ref()), dest, None)
    }

    /// As [`salvage`](Self::salvage), for an index that was created with `analyzer`. That is needed
    /// for a [custom](Analyzer::custom) one, and where the manifest is lost and release 0.1
    /// wrote all the segments, since no other file then names the analyzer.
    ///
    /// # Errors
    /// As [`salvage`](Self::salvage).
    pub fn salvage_with(
        source: impl AsRef<Path>,
        dest: impl AsRef<Path>,
        analyzer: &Analyzer,
    ) -> Result<Salvage> {
        let dest = Arc::new(Folder::new(dest.as_ref()));
        repair::salvage(&Folder::new(source.as_ref()), dest, Some(analyzer))
    }
}
