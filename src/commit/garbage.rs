//! Garbage collection: finds and removes the files that no commit names and nobody is using.

use std::collections::HashSet;
use std::io::ErrorKind as IoKind;
use std::sync::Mutex;

use super::names::{self, FileKind};
use super::open;
use crate::error::{Error, ErrorKind, Result};
use crate::pool::lock;
use crate::storage::Storage;

/// The files that a transaction or a running merge has made for a commit that is still to come.
///
/// A name is added before its file exists, and is released only once a commit names the file or
/// its maker has given it up.
#[derive(Default)]
pub(super) struct FilesInUse(Mutex<HashSet<String>>);

impl FilesInUse {
    pub fn add(&self, name: &str) {
        lock(&self.0).insert(name.to_owned());
    }

    pub fn release(&self, names: &[String]) {
        let mut in_use = lock(&self.0);
        for name in names {
            in_use.remove(name);
        }
    }
}

/// The names of lexmap's making that are neither `committed` nor in use.
pub(super) fn find(
    storage: &dyn Storage,
    committed: &HashSet<String>,
    in_use: &FilesInUse,
) -> Result<Vec<String>> {
    // The listing comes first, so that each listed file's name has already been added.
    let mut names = names::list(storage)?;
    let in_use = lock(&in_use.0);
    names.retain(|name| !committed.contains(name) && !in_use.contains(name));
    Ok(names)
}

/// Says whether all of them went. One that will not, as a mapped file on Windows will not, is found
/// again the next time.
pub(super) fn remove(storage: &dyn Storage, garbage: &[String]) -> bool {
    let removed = garbage
        .iter()
        .filter(|name| remove_one(storage, name).is_ok());
    removed.count() == garbage.len()
}

/// Succeeds if the file is gone.
pub(super) fn remove_one(storage: &dyn Storage, name: &str) -> Result<()> {
    match storage.remove(name) {
        Err(error) if error.kind() != IoKind::NotFound => {
            Err(Error::io(&storage.root().join(name), "remove", error))
        }
        _ => Ok(()),
    }
}

/// Whether the file was never finished, and so was in no commit.
pub(super) fn is_unfinished(storage: &dyn Storage, name: &str) -> bool {
    match FileKind::parse(name) {
        Some((FileKind::Staged, _)) => true,
        Some((FileKind::Segment, id)) => {
            open::map_segment(storage, id).is_err_and(|error| error.kind() == ErrorKind::Damaged)
        }
        _ => false,
    }
}
