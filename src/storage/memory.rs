//! [`Storage`] on the heap, for an index that need not outlive its process.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::{Bytes, Lock, NewFile, Notice, StagedFile, Storage};
use crate::pool::lock;

type Files = Arc<Mutex<HashMap<String, Arc<File>>>>;

#[derive(Default)]
pub(crate) struct Memory {
    files: Files,
    locks: Locks,
}

/// No file is read before it is whole, so the first read moves its bytes to where readers share
/// them without a lock.
#[derive(Default)]
struct File {
    growing: Mutex<Vec<u8>>,
    whole: OnceLock<Box<[u8]>>,
}

impl Bytes for Arc<File> {
    #[inline]
    fn bytes(&self) -> &[u8] {
        let take = || std::mem::take(&mut *lock(&self.growing)).into();
        self.whole.get_or_init(take)
    }
}

impl Memory {
    fn find(&self, name: &str) -> io::Result<Arc<File>> {
        let found = lock(&self.files).get(name).cloned();
        Ok(found.ok_or(ErrorKind::NotFound)?)
    }

    fn unnamed_file(&self) -> Handle {
        Handle {
            files: Arc::clone(&self.files),
            file: Arc::default(),
        }
    }
}

impl Storage for Memory {
    fn root(&self) -> &Path {
        Path::new(":memory:")
    }

    fn is_on_disk(&self) -> bool {
        false
    }

    fn create_root(&self) -> io::Result<()> {
        Ok(())
    }

    fn remove_root(&self) -> io::Result<()> {
        Ok(())
    }

    fn sync_parent(&self) -> io::Result<()> {
        Ok(())
    }

    fn sync_root(&self) -> io::Result<()> {
        Ok(())
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(lock(&self.files).keys().cloned().collect())
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn NewFile>> {
        let handle = self.unnamed_file();
        handle.link(name);
        Ok(Box::new(handle))
    }

    fn stage(&self, _name: &str) -> io::Result<Box<dyn StagedFile>> {
        Ok(Box::new(self.unnamed_file()))
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.find(name)?;
        let len = limit.min(file.bytes().len() as u64);
        Ok(file.bytes()[..len as usize].to_vec())
    }

    fn map(&self, name: &str) -> io::Result<Box<dyn Bytes>> {
        Ok(Box::new(self.find(name)?))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let removed = lock(&self.files).remove(name).is_some() || self.locks.void(name);
        removed.then_some(()).ok_or(ErrorKind::NotFound.into())
    }

    fn lock(&self, name: &str, _creates: bool) -> io::Result<Box<dyn Lock>> {
        self.locks.take(name)
    }

    fn notice(&self, _name: &str) -> Notice {
        *lock(&self.locks.notice)
    }

    fn post(&self, _name: &str, notice: Notice) {
        *lock(&self.locks.notice) = notice;
    }
}

/// Locks and a notice for the threads of one process.
#[derive(Default)]
pub(super) struct Locks {
    held: Mutex<HashMap<String, Weak<()>>>,
    pub notice: Mutex<Notice>,
}

impl Locks {
    pub fn take(&self, name: &str) -> io::Result<Box<dyn Lock>> {
        let mut held = lock(&self.held);
        let holder = held.entry(name.to_owned()).or_default();
        if holder.strong_count() > 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let token = Arc::new(());
        *holder = Arc::downgrade(&token);
        Ok(Box::new(Token(token)))
    }

    /// Does what removing a lock's file would, and says whether there was one.
    pub fn void(&self, name: &str) -> bool {
        lock(&self.held).remove(name).is_some()
    }
}

struct Token(Arc<()>);

impl Lock for Token {
    fn is_valid(&self) -> bool {
        Arc::weak_count(&self.0) > 0
    }
}

struct Handle {
    files: Files,
    file: Arc<File>,
}

impl Handle {
    fn link(&self, name: &str) {
        lock(&self.files).insert(name.to_owned(), Arc::clone(&self.file));
    }
}

impl Write for Handle {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut growing = lock(&self.file.growing);
        growing.try_reserve(bytes.len())?;
        growing.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Handle {
    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl StagedFile for Handle {
    fn rename(self: Box<Self>, name: &str) -> io::Result<()> {
        self.link(name);
        Ok(())
    }
}
