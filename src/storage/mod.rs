//! The one seam between lexmap and the file system, which tests replace by a simulated disk.
//!
//! Each method is one system call's worth of work and syncs nothing unless that is its job. The
//! order that makes a commit durable is all in `commit`.
#![allow(unsafe_code)]

mod folder;
mod memory;
mod process;
#[cfg(any(test, fuzzing))]
pub(crate) mod simulated;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

pub(crate) use folder::Folder;
pub(crate) use memory::Memory;
pub(crate) use process::Process;

/// A flat folder of files.
pub(crate) trait Storage: Send + Sync {
    /// Where the folder is, for messages.
    fn root(&self) -> &Path;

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

    /// Takes the lock on the file `name` until the result is dropped or the process ends. Fails
    /// with `WouldBlock` if it is held. Its holder may remove the file.
    fn lock(&self, name: &str) -> io::Result<Box<dyn Send + Sync>>;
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
