//! Opens what a manifest names, without any lock, while a writer may be replacing it.

use std::io::ErrorKind as IoKind;
use std::path::Path;

use super::manifest::{self, Manifest, SegmentFiles};
use super::names::{self, FileKind};
use crate::error::{Error, ErrorKind, Result};
use crate::segment::deletions::Deletions;
use crate::segment::file::{IfUnknown, Stamp};
use crate::segment::{LiveSegment, Segment};
use crate::storage::Storage;

/// One commit, open. Its files stay readable after a later commit removes them.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub manifest: Manifest,
    /// One for each of the manifest's, in its order.
    pub segments: Vec<LiveSegment>,
}

impl Snapshot {
    /// Opens the latest commit, sharing whatever `earlier` has open already.
    pub fn load(storage: &dyn Storage, earlier: Option<&Self>) -> Result<Self> {
        let mut open: Vec<_> = earlier
            .into_iter()
            .flat_map(Self::entries)
            .map(|(files, segment)| (files, segment.clone()))
            .collect();
        let mut manifest = read_manifest(storage)?;
        loop {
            let segments = manifest
                .segments
                .iter()
                .map(|&files| reopen(storage, files, &mut open));
            let missing = match segments.collect() {
                Ok(segments) => return Ok(Self { manifest, segments }),
                Err(error) if error.io_kind().is_some() => error,
                Err(error) => return Err(error),
            };
            let latest = read_manifest(storage)?;
            if latest.generation == manifest.generation {
                return Err(match (missing.io_kind(), missing.path()) {
                    (Some(IoKind::NotFound), Some(path)) => Error::damaged(path, "it is missing"),
                    _ => missing,
                });
            }
            manifest = latest;
        }
    }

    /// Refuses a commit with parts that this release would lose by rewriting it.
    pub fn check_writable(&self, root: &Path) -> Result<()> {
        if self.manifest.extensions != IfUnknown::Drop {
            return Err(Error::too_new(&root.join(names::MANIFEST), "change"));
        }
        self.segments
            .iter()
            .try_for_each(|segment| segment.check_writable())
    }

    pub fn entries(&self) -> impl Iterator<Item = (SegmentFiles, &LiveSegment)> {
        self.manifest.segments.iter().copied().zip(&self.segments)
    }

    /// The name and stamp of each segment and deletion file.
    pub fn files(&self) -> impl Iterator<Item = (String, Stamp)> {
        self.manifest.segments.iter().flat_map(|files| {
            let kinds = [
                (FileKind::Segment, Some(files.segment)),
                (FileKind::Deletions, files.deletions),
            ];
            kinds
                .into_iter()
                .filter_map(|(kind, stamp)| Some((kind.name(stamp?.id), stamp?)))
        })
    }
}

/// Opens `files`, or as much of them as is not among `open`, and adds them to it.
fn reopen(
    storage: &dyn Storage,
    files: SegmentFiles,
    open: &mut Vec<(SegmentFiles, LiveSegment)>,
) -> Result<LiveSegment> {
    let segment = match open
        .iter()
        .rfind(|(known, _)| known.segment == files.segment)
    {
        Some((known, segment)) if *known == files => return Ok(segment.clone()),
        Some((_, segment)) => segment.clone(),
        None => open_segment(storage, files.segment)?.into(),
    };
    let deletions = files
        .deletions
        .map(|stamp| open_deletions(storage, stamp, &segment));
    let segment = segment.with_deletions(deletions.transpose()?);
    open.push((files, segment.clone()));
    Ok(segment)
}

pub(crate) fn open_segment(storage: &dyn Storage, stamp: Stamp) -> Result<Segment> {
    let name = FileKind::Segment.name(stamp.id);
    let path = storage.root().join(&name);
    let bytes = storage
        .map(&name)
        .map_err(|error| Error::io(&path, "map", error))?;
    let segment = Segment::open(bytes, path)?;
    match segment.stamp() == stamp {
        true => Ok(segment),
        false => Err(Error::damaged(
            segment.path(),
            "it is not the file that was committed",
        )),
    }
}

pub(crate) fn open_deletions(
    storage: &dyn Storage,
    stamp: Stamp,
    segment: &Segment,
) -> Result<Deletions> {
    let name = FileKind::Deletions.name(stamp.id);
    let path = storage.root().join(&name);
    let bytes = storage.read(&name, Deletions::file_len(segment) + 1);
    Deletions::decode(
        &bytes.map_err(|error| Error::io(&path, "read", error))?,
        stamp,
        segment,
        &path,
    )
}

pub(crate) fn read_manifest(storage: &dyn Storage) -> Result<Manifest> {
    let path = storage.root().join(names::MANIFEST);
    match storage.read(names::MANIFEST, 2 * manifest::MOST_BYTES as u64) {
        Ok(bytes) => Manifest::decode(&bytes, &path),
        Err(error) if matches!(error.kind(), IoKind::NotFound | IoKind::NotADirectory) => {
            match check_vacant(storage) {
                // It was created just now, and so was not there when asked for.
                Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                _ => {
                    Err(Error::new(ErrorKind::NotFound, "there is no index here")
                        .at(storage.root()))
                }
            }
        }
        Err(error) => Err(Error::io(&path, "read", error)),
    }
}

/// Succeeds if an index may be created: the folder is missing, empty, or holds only what an
/// interrupted creation leaves.
pub(crate) fn check_vacant(storage: &dyn Storage) -> Result<()> {
    let refuse = |kind, message: &str| Err(Error::new(kind, message).at(storage.root()));
    let mut names = match storage.list() {
        Ok(names) => names,
        Err(error) if error.kind() == IoKind::NotFound => return Ok(()),
        Err(error) if error.kind() == IoKind::NotADirectory => {
            return refuse(
                ErrorKind::NotAnIndex,
                "this is a file, not an index; an index is a folder",
            );
        }
        Err(error) => return Err(Error::io(storage.root(), "list the folder", error)),
    };
    names.retain(|name| {
        name != names::LOCK && !matches!(FileKind::parse(name), Some((FileKind::Staged, _)))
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
        Ok(())
    }
}
