//! [`Storage`] on the real file system.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use tempfile::NamedTempFile;

use super::{Bytes, NewFile, StagedFile, Storage};

pub(crate) struct Folder {
    /// As the caller gave it.
    shown: PathBuf,
    /// Absolute, so that a change of the working directory does not move the index.
    path: PathBuf,
}

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self {
            shown: path.to_owned(),
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
        }
    }
}

/// Windows documents no way to sync a directory; see [`Staged::rename`].
fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()?;
    }
    Ok(())
}

/// Makes `path` and its missing ancestors, and makes the ancestors' names durable.
fn create_directory(path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent().filter(|parent| !parent.exists()) {
        create_directory(parent)?;
        parent.parent().map_or(Ok(()), sync_directory)?;
    }
    fs::create_dir_all(path)
}

impl Storage for Folder {
    fn root(&self) -> &Path {
        &self.shown
    }

    fn create_root(&self) -> io::Result<()> {
        create_directory(&self.path)
    }

    fn sync_parent(&self) -> io::Result<()> {
        match sync_directory(&self.path.join("..")) {
            // Someone else made the folder, in a place that this user may only pass through.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            result => result,
        }
    }

    fn sync_root(&self) -> io::Result<()> {
        sync_directory(&self.path)
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let names = fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name()));
        names
            .map(|name| name.map(|name| name.to_string_lossy().into_owned()))
            .collect()
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn NewFile>> {
        Ok(Box::new(File::create_new(self.path.join(name))?))
    }

    fn stage(&self, name: &str) -> io::Result<Box<dyn StagedFile>> {
        // Opening the file here gives it the usual permissions, and not tempfile's private ones.
        let mut builder = tempfile::Builder::new();
        let named = builder.prefix(name).rand_bytes(0);
        let file = named.make_in(&self.path, |path| File::create_new(path))?;
        Ok(Box::new(Staged(file)))
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.path.join(name))?
            .take(limit)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn map(&self, name: &str) -> io::Result<Box<dyn Bytes>> {
        let file = File::open(self.path.join(name))?;
        // SAFETY: lexmap writes a file once, under a name that is never used again, and maps it
        // only afterwards. That nothing else changes an index's files is a documented condition.
        Ok(Box::new(unsafe { Mmap::map(&file) }?))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    fn lock(&self, name: &str) -> io::Result<Box<dyn Send + Sync>> {
        let mut options = File::options();
        let file = options
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.path.join(name))?;
        file.try_lock()?;
        Ok(Box::new(Lock(file)))
    }
}

impl NewFile for File {
    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

struct Staged(NamedTempFile);

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Staged {
    fn sync(&mut self) -> io::Result<()> {
        self.0.as_file_mut().sync()
    }
}

impl StagedFile for Staged {
    /// Not by tempfile's `persist`, which on Windows fails while a reader has the target open.
    fn rename(mut self: Box<Self>, name: &str) -> io::Result<()> {
        fs::rename(self.0.path(), self.0.path().with_file_name(name))?;
        self.0.disable_cleanup(true);
        if cfg!(windows) {
            // A file's flush covers its metadata, and is all there is in place of the folder's.
            self.0.as_file().sync_all()?;
        }
        Ok(())
    }
}

impl Bytes for Mmap {
    fn bytes(&self) -> &[u8] {
        self
    }

    #[cfg(unix)]
    fn will_need(&self, range: std::ops::Range<usize>) {
        // Only a hint: if it fails, the pages are read as they are touched.
        let _ = self.advise_range(memmap2::Advice::WillNeed, range.start, range.len());
    }
}

struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough: a child that another thread is spawning shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
