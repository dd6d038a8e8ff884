//! Opens the last commit, without any lock, while a writer may be making the next.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::log::{FIRST_RECORD, Log};
use super::manifest::{Manifest, SegmentFiles};
use super::names::{self, FileKind};
use super::open;
use super::outline::{Base, Entry, Origin, Outline, Place};
use crate::error::{Error, Result};
use crate::segment::LiveSegment;
use crate::segment::file::IfUnknown;
use crate::storage::Storage;

/// One commit, open. Its files stay readable after a later commit removes them.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// As the log has brought it up to date.
    pub manifest: Manifest,
    /// One for each of the manifest's, in its order.
    pub segments: Vec<LiveSegment>,
    /// Likewise.
    pub(super) places: Vec<Place>,
    /// After this commit's record.
    pub(super) log: Option<Log>,
    pub(super) origin: Origin,
}

impl Snapshot {
    /// Of an index that is still to be made.
    pub(super) fn empty(manifest: Manifest) -> Self {
        Self {
            manifest: Manifest {
                segments: Vec::new(),
                log: None,
                ..manifest
            },
            segments: Vec::new(),
            places: Vec::new(),
            log: None,
            origin: Origin::default(),
        }
    }

    /// Opens the latest commit, sharing whatever `earlier` has open already.
    pub fn load(storage: &dyn Storage, earlier: Option<&Self>) -> Result<Self> {
        let in_files = earlier.into_iter().flat_map(Self::entries);
        let mut known = Vec::from_iter(in_files.filter(|(_, place, _)| *place != Place::Log).map(
            |(files, place, segment)| Known {
                files,
                is_exact: place == Place::Files,
                segment: segment.clone(),
            },
        ));
        let mut failed_at = None;
        loop {
            let mut outline = match earlier {
                Some(earlier) if earlier.origin.is_current(storage)? => earlier.outline(),
                _ => Outline::read(storage)?,
            };
            let followed = outline.follow_log(storage);
            let version = Some(outline.version());
            match followed.and_then(|()| Self::open(storage, outline, &mut known)) {
                Err(_) if version != failed_at => failed_at = version,
                // A failure is the index's own only if no commit has been made meanwhile.
                outcome => return outcome,
            }
        }
    }

    /// Whether there has been no commit since. On Unix it takes one system call.
    pub fn is_current(&self, storage: &dyn Storage) -> Result<bool> {
        let is_at_end = |log: &Log| matches!(log.peek(), Ok(None));
        Ok(self.origin.is_current(storage)? && self.log.as_ref().is_none_or(is_at_end))
    }

    fn outline(&self) -> Outline {
        let entry = |(files, place, segment): (_, _, &LiveSegment)| Entry {
            files,
            place,
            base: Base::Open(segment.clone()),
            changes: Vec::new(),
        };
        let mut manifest = self.manifest.clone();
        manifest.segments.clear();
        Outline {
            manifest,
            entries: self.entries().map(entry).collect(),
            log: self.log.clone(),
            origin: self.origin.clone(),
        }
    }

    fn open(storage: &dyn Storage, outline: Outline, known: &mut Vec<Known>) -> Result<Self> {
        let mut snapshot = Self {
            manifest: outline.manifest,
            segments: Vec::with_capacity(outline.entries.len()),
            places: Vec::with_capacity(outline.entries.len()),
            log: outline.log,
            origin: outline.origin,
        };
        for entry in &outline.entries {
            let base = match (&entry.base, &snapshot.log) {
                (Base::Open(segment), _) => segment.clone(),
                (Base::Log(range), Some(log)) => {
                    log.segment(range.clone(), entry.files.segment)?.into()
                }
                _ => reopen(storage, entry.files, known)?,
            };
            let segment =
                base.with_changes(&Vec::from_iter(entry.changes.iter().map(Vec::as_slice)));
            let live = entry.files.live;
            let Some(segment) =
                segment.filter(|segment| segment.live_documents() == live && live > 0)
            else {
                let log = (snapshot.log.as_ref()).filter(|_| entry.place != Place::Files);
                let manifest = storage.root().join(names::MANIFEST);
                let what = "it miscounts a segment's documents";
                return Err(Error::damaged(log.map_or(&manifest, Log::path), what));
            };
            snapshot.push(entry.files, entry.place, segment);
        }
        Ok(snapshot)
    }

    pub(super) fn push(&mut self, files: SegmentFiles, place: Place, segment: LiveSegment) {
        self.manifest.segments.push(files);
        self.places.push(place);
        self.segments.push(segment);
    }

    /// Refuses a commit with parts that this release would lose by rewriting it.
    pub fn check_writable(&self, root: &Path) -> Result<()> {
        check_writable(&self.manifest, &self.segments, root)
    }

    pub fn entries(&self) -> impl Iterator<Item = (SegmentFiles, Place, &LiveSegment)> {
        let listed = self.manifest.segments.iter().zip(&self.places);
        (listed.zip(&self.segments)).map(|((files, place), segment)| (*files, *place, segment))
    }

    /// The entry of the segment that has the same file as `segment`.
    pub(super) fn entry_of(
        &self,
        segment: &LiveSegment,
    ) -> Option<(SegmentFiles, Place, &LiveSegment)> {
        (self.entries()).find(|(files, ..)| files.segment == segment.stamp())
    }

    /// The file that has the latest of a segment's deletions and updates, if it has any.
    pub fn changes_path(&self, segment: &LiveSegment, root: &Path) -> Option<PathBuf> {
        match self.entry_of(segment)? {
            (files, Place::Files, _) => {
                Some(root.join(FileKind::Deletions.name(files.deletions?.id)))
            }
            _ if segment.is_as_written() => None,
            _ => Some(self.log.as_ref()?.path().to_owned()),
        }
    }

    pub fn file_names(&self) -> HashSet<String> {
        self.files().map(|(name, _)| name).collect()
    }

    /// The name of each file but the manifest, and its length or that of its records.
    pub fn files(&self) -> impl Iterator<Item = (String, u64)> {
        let in_files = self.entries().filter(|(_, place, _)| *place != Place::Log);
        let of_segments = in_files.flat_map(|(files, ..)| {
            let kinds = [
                (FileKind::Segment, Some(files.segment)),
                (FileKind::Deletions, files.deletions),
            ];
            (kinds.into_iter()).filter_map(|(kind, stamp)| Some((kind.name(stamp?.id), stamp?.len)))
        });
        let used = |log: &Log| (log.end() - FIRST_RECORD) as u64;
        let log = (self.log.as_ref()).map(|log| (FileKind::Log.name(log.file().id), used(log)));
        of_segments.chain(log)
    }
}

pub(crate) fn check_writable(
    manifest: &Manifest,
    segments: &[LiveSegment],
    root: &Path,
) -> Result<()> {
    if manifest.unknown_extensions != IfUnknown::Drop {
        return Err(Error::too_new(&root.join(names::MANIFEST), "change"));
    }
    (segments.iter()).try_for_each(|segment| segment.check_writable())
}

/// A segment file that is open already.
struct Known {
    files: SegmentFiles,
    /// Whether `segment` has the changes of `files`, and no others.
    is_exact: bool,
    segment: LiveSegment,
}

/// Opens `files`, or as much of them as is not `known`, and adds them to that.
fn reopen(
    storage: &dyn Storage,
    files: SegmentFiles,
    known: &mut Vec<Known>,
) -> Result<LiveSegment> {
    let bare = match known
        .iter()
        .rfind(|known| known.files.segment == files.segment)
    {
        Some(known) if known.is_exact && known.files.deletions == files.deletions => {
            return Ok(known.segment.clone());
        }
        Some(known) => known.segment.bare(),
        None => open::open_segment(storage, files.segment)?.into(),
    };
    let segment = match files.deletions {
        Some(stamp) => open::open_deletions(storage, stamp, &bare)?,
        None => bare,
    };
    known.push(Known {
        files,
        is_exact: true,
        segment: segment.clone(),
    });
    Ok(segment)
}
