//! [`Storage`] in memory, on which any operation can fail and the power can be cut.

pub(crate) mod allocations;
mod image;

use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use image::Image;

use super::memory::Locks;
use super::{Bytes, ExistingFile, Lock, MappedLog, NewFile, Notice, StagedFile, Storage};
use crate::pool::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operation {
    CreateRoot,
    SyncParent,
    SyncRoot,
    List,
    Create,
    Write,
    Overwrite,
    Sync,
    Rename,
    Read,
    Map,
    Remove,
    Lock,
}

#[cfg(test)]
impl Operation {
    pub fn is_sync(self) -> bool {
        matches!(self, Self::SyncParent | Self::SyncRoot | Self::Sync)
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::List | Self::Read | Self::Map)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The operation fails, and does nothing.
    Refuse(ErrorKind),
    /// The operation is done, and reports a failure all the same.
    Disown,
    /// The operation reports success, and does nothing. Only for syncs.
    Skip,
}

/// Is shown each operation, with the file's name and the disk before it, and may make it go wrong.
type Watcher = dyn FnMut(Operation, &str, &Image) -> Option<Fault> + Send;

#[derive(Default)]
struct State {
    image: Image,
    locks: Locks,
    watcher: Option<Box<Watcher>>,
}

/// Clones are the same disk.
#[derive(Clone, Default)]
pub(crate) struct Disk(Arc<Mutex<State>>);

impl From<Image> for Disk {
    /// The disk as the next process finds it: no lock is held, and what was unsynced still is.
    fn from(image: Image) -> Self {
        Self(Arc::new(Mutex::new(State {
            image,
            ..State::default()
        })))
    }
}

impl Disk {
    pub fn image(&self) -> Image {
        self.state().image.clone()
    }

    pub fn storage(&self) -> Arc<dyn Storage> {
        Arc::new(self.clone())
    }

    pub fn watch(
        &self,
        watcher: impl FnMut(Operation, &str, &Image) -> Option<Fault> + Send + 'static,
    ) {
        self.state().watcher = Some(Box::new(watcher));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run<T>(
        &self,
        operation: Operation,
        name: &str,
        work: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> io::Result<T> {
        let state = &mut *self.state();
        match state.ask(operation, name) {
            _ if !state.image.has_root && operation != Operation::CreateRoot => {
                Err(ErrorKind::NotFound.into())
            }
            Some(Fault::Refuse(kind)) => Err(kind.into()),
            Some(Fault::Disown) if operation != Operation::Lock => {
                work(state).and(Err(ErrorKind::Other.into()))
            }
            Some(_) => Err(ErrorKind::Other.into()),
            None => work(state),
        }
    }

    /// `work` is told whether the sync succeeds.
    fn sync(
        &self,
        operation: Operation,
        name: &str,
        work: impl FnOnce(&mut Image, bool),
    ) -> io::Result<()> {
        let state = &mut *self.state();
        let fault = state.ask(operation, name);
        if fault != Some(Fault::Skip) {
            work(&mut state.image, !matches!(fault, Some(Fault::Refuse(_))));
        }
        match fault {
            None | Some(Fault::Skip) => Ok(()),
            Some(Fault::Refuse(kind)) => Err(kind.into()),
            Some(Fault::Disown) => Err(ErrorKind::Other.into()),
        }
    }

    fn open(&self, name: &str, is_staged: bool) -> io::Result<Handle> {
        let file = self.run(Operation::Create, name, |state| match state.find(name) {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => Ok(state.create(name)),
        })?;
        Ok(Handle {
            disk: self.clone(),
            name: name.to_owned(),
            file,
            is_staged,
        })
    }

    fn existing(&self, operation: Operation, name: &str) -> io::Result<Handle> {
        Ok(Handle {
            file: self.run(operation, name, |state| state.find(name))?,
            disk: self.clone(),
            name: name.to_owned(),
            is_staged: false,
        })
    }
}

impl State {
    fn ask(&mut self, operation: Operation, name: &str) -> Option<Fault> {
        self.watcher.as_mut()?(operation, name, &self.image)
    }

    fn find(&self, name: &str) -> io::Result<usize> {
        let found = self.image.names.iter().find(|(other, _)| **other == *name);
        Ok(found.ok_or(ErrorKind::NotFound)?.1)
    }

    fn create(&mut self, name: &str) -> usize {
        let file = self.image.files.len();
        self.image.files.push(image::File::default());
        self.image.change(None, Some((name, file)));
        file
    }
}

impl Storage for Disk {
    fn root(&self) -> &Path {
        Path::new("disk")
    }

    fn create_root(&self) -> io::Result<()> {
        self.run(Operation::CreateRoot, "", |state| {
            state.image.has_root = true;
            Ok(())
        })
    }

    /// An empty folder and a missing one are the same to lexmap, so it stays.
    fn remove_root(&self) -> io::Result<()> {
        Ok(())
    }

    fn sync_parent(&self) -> io::Result<()> {
        self.sync(Operation::SyncParent, "", |image, succeeds| {
            image.root_is_durable |= succeeds
        })
    }

    fn sync_root(&self) -> io::Result<()> {
        self.sync(Operation::SyncRoot, "", |image, succeeds| {
            if succeeds {
                image.sync_names()
            } else {
                image.fail_to_sync_names()
            }
        })
    }

    fn list(&self) -> io::Result<Vec<String>> {
        self.run(Operation::List, "", |state| {
            Ok(state
                .image
                .files()
                .map(|(name, _)| name.to_owned())
                .collect())
        })
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn NewFile>> {
        Ok(Box::new(self.open(name, false)?))
    }

    fn stage(&self, name: &str) -> io::Result<Box<dyn StagedFile>> {
        Ok(Box::new(self.open(name, true)?))
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        self.run(Operation::Read, name, |state| {
            let bytes = &state.image.files[state.find(name)?].bytes;
            Ok(bytes[..bytes.len().min(limit as usize)].to_vec())
        })
    }

    fn map(&self, name: &str) -> io::Result<Box<dyn Bytes>> {
        self.run(Operation::Map, name, |state| {
            Ok(Box::new(Arc::clone(&state.image.files[state.find(name)?].bytes)) as _)
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.run(Operation::Remove, name, |state| {
            state.locks.void(name);
            state
                .find(name)
                .map(|_| state.image.change(Some(name), None))
        })
    }

    fn map_log(&self, name: &str) -> io::Result<Box<dyn MappedLog>> {
        Ok(Box::new(self.existing(Operation::Map, name)?))
    }

    fn overwrite(&self, name: &str) -> io::Result<Box<dyn ExistingFile>> {
        Ok(Box::new(self.existing(Operation::Read, name)?))
    }

    fn lock(&self, name: &str, creates: bool) -> io::Result<Box<dyn Lock>> {
        let operation = if creates {
            Operation::Lock
        } else {
            Operation::Read
        };
        self.run(operation, name, |state| {
            if state.find(name).is_err() && creates {
                state.create(name);
            }
            state.find(name).and_then(|_| state.locks.take(name))
        })
    }

    fn notice(&self, _name: &str) -> Notice {
        *lock(&self.state().locks.notice)
    }

    fn post(&self, _name: &str, notice: Notice) {
        *lock(&self.state().locks.notice) = notice;
    }
}

impl Bytes for Arc<Vec<u8>> {
    fn bytes(&self) -> &[u8] {
        self
    }
}

struct Handle {
    disk: Disk,
    name: String,
    file: usize,
    is_staged: bool,
}

impl Write for Handle {
    /// Takes long writes in parts, so that a failure can come in the middle of one.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(4096)];
        self.disk.run(Operation::Write, &self.name, |state| {
            Arc::make_mut(&mut state.image.files[self.file].bytes).write(part)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Handle {
    fn sync(&mut self) -> io::Result<()> {
        self.disk
            .sync(Operation::Sync, &self.name, |image, succeeds| {
                let file = &mut image.files[self.file];
                file.sync_failed |= !succeeds;
                if !file.sync_failed {
                    file.synced = file.bytes.len();
                }
            })
    }
}

impl Handle {
    fn contents(&self) -> Arc<Vec<u8>> {
        Arc::clone(&self.disk.state().image.files[self.file].bytes)
    }
}

impl MappedLog for Handle {
    fn len(&self) -> usize {
        self.contents().len()
    }

    fn copy(&self, at: usize, buffer: &mut [u8]) -> bool {
        let contents = self.contents();
        let part = contents.get(at..at.saturating_add(buffer.len()));
        part.map(|part| buffer.copy_from_slice(part)).is_some()
    }

    fn finished(&self, range: Range<usize>) -> Option<Box<dyn Bytes>> {
        Some(Box::new(self.contents().get(range)?.to_vec()))
    }
}

impl ExistingFile for Handle {
    /// In parts, so that a kill can come in the middle.
    fn write_at(&mut self, at: usize, bytes: &[u8]) -> io::Result<()> {
        let mut parts = (at..).step_by(image::BLOCK).zip(bytes.chunks(image::BLOCK));
        parts.try_for_each(|(at, part)| {
            self.disk.run(Operation::Overwrite, &self.name, |state| {
                state.image.files[self.file].overwrite(at, part);
                Ok(())
            })
        })
    }

    fn sync(&mut self) -> io::Result<()> {
        self.disk
            .sync(Operation::Sync, &self.name, |image, succeeds| {
                image.files[self.file].sync_blocks(succeeds)
            })
    }
}

impl StagedFile for Handle {
    fn rename(mut self: Box<Self>, name: &str) -> io::Result<()> {
        self.disk.run(Operation::Rename, name, |state| {
            state
                .image
                .change(Some(&self.name), Some((name, self.file)));
            self.is_staged = false;
            Ok(())
        })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.is_staged {
            let _ = self.disk.remove(&self.name);
        }
    }
}
