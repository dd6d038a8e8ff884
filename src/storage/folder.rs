//! [`Storage`] on the real file system.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use tempfile::NamedTempFile;

use super::{Bytes, NewFile, Process, StagedFile, Storage};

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
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(path)?.sync_all() {
        // The file system has no such operation, as some shared and FUSE ones have not. PostgreSQL
        // goes on in this case too.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn set_lock(file: &File, is_locked: bool) -> io::Result<()> {
    use rustix::fs::FlockOperation::{NonBlockingLockExclusive, Unlock};
    let operation = if is_locked {
        NonBlockingLockExclusive
    } else {
        Unlock
    };
    Ok(rustix::fs::flock(file, operation)?)
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn set_lock(file: &File, is_locked: bool) -> io::Result<()> {
    if is_locked {
        Ok(file.try_lock()?)
    } else {
        file.unlock()
    }
}

/// Whether `path` still leads to `file`.
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        Ok(fs::metadata(path).ok().map(identity) == Some(identity(file.metadata()?)))
    }
    #[cfg(not(unix))]
    {
        // The standard library gives no file's identity here, so the fence must catch the rest.
        let _ = file;
        path.try_exists()
    }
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

    fn remove_root(&self) -> io::Result<()> {
        fs::remove_dir(&self.path)
    }

    fn sync_parent(&self) -> io::Result<()> {
        match sync_directory(&self.path.join("..")) {
            // Someone else made the folder, in a place that this user may only pass through.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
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
        // With no room to start from, a manifest would take several reads.
        let mut bytes = Vec::with_capacity(4096);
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
        let path = self.path.join(name);
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)?;
        Ok(Box::new(Lock::take(file, &path)?))
    }
}

impl NewFile for File {
    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }

    #[cfg(target_os = "linux")]
    fn start_writeback(&mut self) {
        use std::os::fd::AsRawFd;
        // SAFETY: the call takes no pointer, and the descriptor is open. It waits for no write to
        // end, so any failure of one is still reported to the sync.
        unsafe { libc::sync_file_range(self.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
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

struct Lock {
    file: File,
    owner: Process,
}

impl Lock {
    fn take(file: File, path: &Path) -> io::Result<Self> {
        set_lock(&file, true)?;
        let owner = Process::current();
        let lock = Self { file, owner };
        // Its last holder may have removed it since it was opened, and it then excludes nobody.
        if !is_at(&lock.file, path)? {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(lock)
    }
}

impl Drop for Lock {
    /// A child process shares the lock with its parent. So the parent must do more than close the
    /// file, and the child must do no more.
    fn drop(&mut self) {
        if self.owner.is_current() {
            let _ = set_lock(&self.file, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_system_that_cannot_sync_a_folder_is_no_failure() {
        let refusal = File::open("/proc").unwrap().sync_all().unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
        sync_directory(Path::new("/proc")).unwrap();
    }

    #[test]
    #[cfg(unix)]
    fn a_lock_file_that_was_replaced_after_it_was_opened_gives_no_lock() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let opened = File::create(&path).unwrap();
        fs::remove_file(&path).unwrap();
        let _held = Folder::new(folder.path()).lock("lock").unwrap();
        let refusal = Lock::take(opened, &path).err().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::WouldBlock);
    }
}
