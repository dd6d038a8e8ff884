//! The operating system's locks on files.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Lock, Process};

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
        use std::fs;
        use std::os::unix::fs::MetadataExt;
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        Ok(fs::metadata(path).ok().map(identity) == Some(identity(file.metadata()?)))
    }
    #[cfg(not(unix))]
    {
        use same_file::Handle;
        Ok(Handle::from_path(path).ok() == Some(Handle::from_file(file.try_clone()?)?))
    }
}

pub(super) struct FileLock {
    file: File,
    path: PathBuf,
    owner: Process,
}

impl FileLock {
    pub fn take(file: File, path: PathBuf) -> io::Result<Self> {
        set_lock(&file, true)?;
        let owner = Process::current();
        let lock = Self { file, path, owner };
        // Its last holder may have removed it since it was opened, and it then excludes nobody.
        if !is_at(&lock.file, &lock.path)? {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(lock)
    }
}

impl Lock for FileLock {
    fn is_valid(&self) -> bool {
        is_at(&self.file, &self.path).unwrap_or(false)
    }
}

impl Drop for FileLock {
    /// A child process shares the lock with its parent. So the parent must do more than close the
    /// file, and the child must do no more.
    fn drop(&mut self) {
        if self.owner.is_current() {
            let _ = set_lock(&self.file, false);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::storage::{Folder, Storage};

    #[test]
    fn a_lock_file_that_was_replaced_after_it_was_opened_gives_no_lock() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let opened = File::create(&path).unwrap();
        fs::remove_file(&path).unwrap();
        let held = Folder::new(folder.path()).lock("lock", true).unwrap();
        let refusal = FileLock::take(opened, path.clone()).err().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::WouldBlock);

        assert!(held.is_valid());
        fs::remove_file(&path).unwrap();
        assert!(!held.is_valid());
    }
}
