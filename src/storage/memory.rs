//! [`Storage`] on the heap, for an index that need not outlive its process.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use super::{Bytes, NewFile, StagedFile, Storage};
use crate::pool::lock;

type Files = Arc<Mutex<HashMap<String, Arc<File>>>>;

#[derive(Default)]
pub(crate) struct Memory {
    files: Files,
    is_locked: Arc<AtomicBool>,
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
        let removed = lock(&self.files).remove(name);
        removed.map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn lock(&self, _name: &str) -> io::Result<Box<dyn Send + Sync>> {
        if self.is_locked.swap(true, SeqCst) {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(Box::new(Lock(Arc::clone(&self.is_locked))))
    }
}

struct Lock(Arc<AtomicBool>);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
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
