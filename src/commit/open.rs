//! Opens one file of an index, and says what is wrong if it cannot.

use std::io::{self, ErrorKind as IoKind};
use std::path::Path;

use super::manifest::{self, Manifest};
use super::names::{self, FileKind};
use crate::error::{Error, ErrorKind, Result};
use crate::segment::file::Stamp;
use crate::segment::{LiveSegment, Segment};
use crate::storage::Storage;

pub(super) fn no_index(root: &Path) -> Error {
    Error::new(ErrorKind::NotFound, "there is no index here").at(root)
}

/// A file that a commit names cannot be opened.
pub(super) fn unreadable(path: &Path, action: &str, error: io::Error) -> Error {
    match error.kind() {
        IoKind::NotFound => Error::damaged(path, "it is missing"),
        _ => Error::io(path, action, error),
    }
}

pub(super) fn not_as_committed(path: &Path) -> Error {
    Error::damaged(path, "it is not the file that was committed")
}

/// Opens whatever segment has the name that `id` gives.
pub(crate) fn map_segment(storage: &dyn Storage, id: u128) -> Result<Segment> {
    let name = FileKind::Segment.name(id);
    let path = storage.root().join(&name);
    let bytes = storage.map(&name);
    Segment::open(
        bytes.map_err(|error| unreadable(&path, "map", error))?,
        path,
    )
}

pub(crate) fn open_segment(storage: &dyn Storage, stamp: Stamp) -> Result<Segment> {
    let segment = map_segment(storage, stamp.id)?;
    if segment.stamp() != stamp {
        return Err(not_as_committed(segment.path()));
    }
    Ok(segment)
}

/// `segment` with the deletions and updates in whatever file has the name that `id` gives, of which
/// no more than `limit` bytes are read.
pub(crate) fn read_deletions(
    storage: &dyn Storage,
    id: u128,
    limit: u64,
    segment: &LiveSegment,
) -> Result<(LiveSegment, Stamp)> {
    let name = FileKind::Deletions.name(id);
    let path = storage.root().join(&name);
    let bytes = storage.read(&name, limit);
    let bytes = bytes.map_err(|error| unreadable(&path, "read", error))?;
    (segment.with_changes_file(&bytes, id)).map_err(|what| Error::damaged(&path, what))
}

pub(crate) fn open_deletions(
    storage: &dyn Storage,
    stamp: Stamp,
    segment: &LiveSegment,
) -> Result<LiveSegment> {
    let (changed, found) = read_deletions(storage, stamp.id, stamp.len.saturating_add(1), segment)?;
    if found != stamp {
        let path = storage.root().join(FileKind::Deletions.name(stamp.id));
        return Err(not_as_committed(&path));
    }
    Ok(changed)
}

/// Enough of the manifest to tell it from any other. Empty if there is none.
pub(crate) fn read_head(storage: &dyn Storage) -> Result<Vec<u8>> {
    match storage.read(names::MANIFEST, manifest::HEAD_BYTES as u64) {
        Ok(head) => Ok(head),
        Err(error) if error.kind() == IoKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(Error::io(
            &storage.root().join(names::MANIFEST),
            "read",
            error,
        )),
    }
}

pub(crate) fn read_manifest(storage: &dyn Storage) -> Result<Manifest> {
    let path = storage.root().join(names::MANIFEST);
    Manifest::decode(&read_manifest_bytes(storage)?, &path)
}

pub(super) fn read_manifest_bytes(storage: &dyn Storage) -> Result<Vec<u8>> {
    let path = storage.root().join(names::MANIFEST);
    match storage.read(names::MANIFEST, 2 * manifest::MAX_BYTES as u64) {
        Ok(bytes) => Ok(bytes),
        Err(error) if matches!(error.kind(), IoKind::NotFound | IoKind::NotADirectory) => {
            match check_vacant(storage) {
                // It was created just now, and so was not there when asked for.
                Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                _ => Err(no_index(storage.root())),
            }
        }
        Err(error) => Err(Error::io(&path, "read", error)),
    }
}

/// Succeeds if an index may be created: the folder is missing, empty, or holds only what an
/// interrupted creation leaves. Says whether the folder exists.
pub(crate) fn check_vacant(storage: &dyn Storage) -> Result<bool> {
    let refuse = |kind, message: &str| Err(Error::new(kind, message).at(storage.root()));
    let mut names = match storage.list() {
        Ok(names) => names,
        Err(error) if error.kind() == IoKind::NotFound => return Ok(false),
        Err(error) if error.kind() == IoKind::NotADirectory => {
            return refuse(
                ErrorKind::NotAnIndex,
                "this is a file, not an index; an index is a folder",
            );
        }
        Err(error) => return Err(Error::io(storage.root(), "list the folder", error)),
    };
    names.retain(|name| {
        !names::COORDINATION.contains(&&**name)
            && !matches!(FileKind::parse(name), Some((FileKind::Staged, _)))
    });
    if names.iter().any(|name| name == names::MANIFEST) {
        refuse(ErrorKind::AlreadyExists, "there is already an index here")
    } else if names.iter().any(|name| FileKind::parse(name).is_some()) {
        Err(Error::damaged(
            &storage.root().join(names::MANIFEST),
            "it is missing",
        ))
    } else if !names.is_empty() {
        refuse(
            ErrorKind::NotAnIndex,
            "this folder is not an index, and holds other files",
        )
    } else {
        Ok(true)
    }
}
