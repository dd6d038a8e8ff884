//! [`Storage`] on the real file system.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use tempfile::NamedTempFile;

use super::locks::FileLock;
use super::mapped_log::SharedMap;
use super::{Bytes, ExistingFile, Lock, MappedLog, NewFile, Notice, StagedFile, Storage};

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

    fn canonical_root(&self) -> Option<PathBuf> {
        self.path.canonicalize().ok()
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
        let entries = patiently(|| fs::read_dir(&self.path))?;
        let names = entries.map(|entry| Ok(entry?.file_name()));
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

    fn map_log(&self, name: &str) -> io::Result<Box<dyn MappedLog>> {
        let file = File::open(self.path.join(name))?;
        Ok(Box::new(SharedMap::of(&file)?))
    }

    fn overwrite(&self, name: &str) -> io::Result<Box<dyn ExistingFile>> {
        Ok(Box::new(open_to_write(&self.path.join(name), false)?))
    }

    #[cfg(unix)]
    fn pin(&self, name: &str) -> Option<Box<dyn super::Pin>> {
        let path = self.path.join(name);
        let file = File::open(&path).ok()?;
        Some(Box::new(Pinned {
            identity: identity(file.metadata().ok()?),
            _map: (memmap2::MmapOptions::new().len(1).map_raw_read_only(&file)).ok()?,
            path,
        }))
    }

    fn lock(&self, name: &str, creates: bool) -> io::Result<Box<dyn Lock>> {
        let path = self.path.join(name);
        let file = open_to_write(&path, creates)?;
        Ok(Box::new(FileLock::take(file, path)?))
    }

    fn notice(&self, name: &str) -> Notice {
        let mut notice = Notice::default();
        let file = File::open(self.path.join(name));
        let read = file.and_then(|mut file| file.read_exact(&mut notice));
        read.map_or(Notice::default(), |()| notice)
    }

    fn post(&self, name: &str, notice: Notice) {
        let file = open_to_write(&self.path.join(name), notice != Notice::default());
        let _ = file.and_then(|mut file| file.write_all(&notice));
    }
}

fn open_to_write(path: &Path, creates: bool) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(creates).truncate(false);
    options.open(path)
}

impl ExistingFile for File {
    #[cfg(unix)]
    fn write_at(&mut self, at: usize, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(self, bytes, at as u64)
    }

    #[cfg(not(unix))]
    fn write_at(&mut self, at: usize, bytes: &[u8]) -> io::Result<()> {
        io::Seek::seek(self, io::SeekFrom::Start(at as u64))?;
        self.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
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

/// Windows may refuse to replace a file that a reader or a virus scanner has open, or to list a folder
/// that another writer is removing. That lasts a moment.
fn patiently<T>(operation: impl Fn() -> io::Result<T>) -> io::Result<T> {
    const SHARING_VIOLATION: Option<i32> = Some(32);
    let may_pass = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == SHARING_VIOLATION
    };
    let retries = if cfg!(windows) { 2000 } else { 0 };
    for _ in 0..retries {
        match operation() {
            Err(error) if may_pass(&error) => {
                std::thread::sleep(std::time::Duration::from_millis(1))
            }
            result => return result,
        }
    }
    operation()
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
        self.0.as_file().sync_data()
    }
}

impl StagedFile for Staged {
    /// Not by tempfile's `persist`, which on Windows fails while a reader has the target open.
    fn rename(mut self: Box<Self>, name: &str) -> io::Result<()> {
        patiently(|| fs::rename(self.0.path(), self.0.path().with_file_name(name)))?;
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

/// The map keeps the file's number from being used again, and holds no descriptor.
#[cfg(unix)]
struct Pinned {
    _map: memmap2::MmapRaw,
    path: PathBuf,
    identity: Identity,
}

/// The length and the time tell a file that was copied over the pinned one.
#[cfg(unix)]
type Identity = (u64, u64, u64, i64, i64);

#[cfg(unix)]
fn identity(file: fs::Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (file.mtime(), file.mtime_nsec());
    (file.dev(), file.ino(), file.len(), seconds, nanoseconds)
}

#[cfg(unix)]
impl super::Pin for Pinned {
    fn is_current(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| identity(file) == self.identity)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_that_cannot_sync_a_folder_is_no_failure() {
        let refusal = File::open("/proc").unwrap().sync_all().unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
        sync_directory(Path::new("/proc")).unwrap();
    }
}
