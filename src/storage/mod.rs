//! The one seam between lexmap and the file system, which tests replace by a simulated disk.
//!
//! Each method is one system call's worth of work and syncs nothing unless that is its job. The
//! order that makes a commit durable is all in `commit`.
#![allow(unsafe_code)]

mod folder;
mod locks;
mod mapped_log;
mod memory;
mod process;
#[cfg(any(test, fuzzing))]
pub(crate) mod simulated;

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use folder::Folder;
pub(crate) use memory::Memory;
pub(crate) use process::Process;

/// A flat folder of files.
pub(crate) trait Storage: Send + Sync {
    /// Where the folder is, for messages.
    fn root(&self) -> &Path;

    /// The same for every way to reach the folder. `None` if this value is the only way.
    fn canonical_root(&self) -> Option<PathBuf> {
        None
    }

    /// False if a sync costs nothing, so that a log would save nothing.
    fn is_on_disk(&self) -> bool {
        true
    }

    /// Makes the folder if it is missing.
    fn create_root(&self) -> io::Result<()>;

    /// Removes the folder if it is empty.
    fn remove_root(&self) -> io::Result<()>;

    /// Makes the folder's own name durable.
    fn sync_parent(&self) -> io::Result<()>;

    /// Makes the creations, renames and removals in the folder durable.
    fn sync_root(&self) -> io::Result<()>;

    /// The names in the folder.
    fn list(&self) -> io::Result<Vec<String>>;

    /// Makes a file that must not exist yet.
    fn create(&self, name: &str) -> io::Result<Box<dyn NewFile>>;

    /// Makes a file under the temporary `name`, to be renamed over another. Dropping it before
    /// that tries to remove it.
    fn stage(&self, name: &str) -> io::Result<Box<dyn StagedFile>>;

    /// Reads a file, or its first `limit` bytes.
    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>>;

    /// Maps a file that will never change. On Unix the map holds no file descriptor.
    fn map(&self, name: &str) -> io::Result<Box<dyn Bytes>>;

    fn remove(&self, name: &str) -> io::Result<()>;

    /// Maps a file whose length never changes, though [`overwrite`](Self::overwrite) changes its bytes.
    fn map_log(&self, _name: &str) -> io::Result<Box<dyn MappedLog>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Opens a file to write within it.
    fn overwrite(&self, _name: &str) -> io::Result<Box<dyn ExistingFile>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// A quicker way than reading the file to learn that it has not been replaced, if there is one.
    fn pin(&self, _name: &str) -> Option<Box<dyn Pin>> {
        None
    }

    /// Takes the lock on the file `name` until the result is dropped or the process ends. Fails
    /// with `WouldBlock` if it is held, and with `NotFound` if the file is missing, unless it
    /// `creates` it.
    fn lock(&self, name: &str, creates: bool) -> io::Result<Box<dyn Lock>>;

    /// What [`post`](Self::post) last put in the file `name`, or zeros.
    fn notice(&self, name: &str) -> Notice;

    /// Leaves a hint for other writers. It is never synced, and may be lost or torn.
    fn post(&self, name: &str, notice: Notice);
}

pub(crate) type Notice = [u8; 16];

pub(crate) trait Lock: Send + Sync {
    /// False once its file has been removed, after which it excludes nobody.
    fn is_valid(&self) -> bool;
}

pub(crate) trait Pin: Send + Sync {
    /// Whether the name still leads to the file that was pinned.
    fn is_current(&self) -> bool;
}

/// A file that a writer in any process may be changing.
pub(crate) trait MappedLog: Send + Sync {
    fn len(&self) -> usize;

    /// Fills `buffer` with the bytes from `at` on. They may be a mixture of old and new. False if
    /// the file ends before that.
    #[must_use]
    fn copy(&self, at: usize, buffer: &mut [u8]) -> bool;

    /// A part that no writer will change again.
    fn finished(&self, range: Range<usize>) -> Option<Box<dyn Bytes>>;
}

pub(crate) trait ExistingFile {
    fn write_at(&mut self, at: usize, bytes: &[u8]) -> io::Result<()>;

    /// Makes all the file's bytes durable, except any that an earlier, failed sync gave up.
    fn sync(&mut self) -> io::Result<()>;
}

/// A file being written front to back.
pub(crate) trait NewFile: Write + Send + Sync {
    /// Makes the bytes written so far durable.
    fn sync(&mut self) -> io::Result<()>;

    /// A hint that the bytes written so far will be synced, so the disk may as well start on them.
    fn start_writeback(&mut self) {}
}

pub(crate) trait StagedFile: NewFile {
    /// Atomically gives the file its final name, replacing any file that has it.
    fn rename(self: Box<Self>, name: &str) -> io::Result<()>;
}

/// The contents of an immutable file.
pub(crate) trait Bytes: Send + Sync {
    fn bytes(&self) -> &[u8];

    /// A hint that all of `range` is about to be read.
    fn will_need(&self, _range: Range<usize>) {}
}

impl Bytes for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }
}
