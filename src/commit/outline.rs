//! What a commit is made of, worked out from the manifest and the log before any segment is opened.
//! Most segments that the log has held have been merged away by its end, and are never looked at.

use std::ops::Range;
use std::sync::Arc;

use super::delta::Delta;
use super::log::{Log, Record};
use super::manifest::{HEAD_BYTES, Manifest, SegmentFiles};
use super::{names, open};
use crate::error::{Error, Result};
use crate::segment::LiveSegment;
use crate::storage::{Pin, Storage};

/// Tells one manifest file from any other.
#[derive(Clone, Default)]
pub(super) struct Origin {
    /// Empty for no manifest at all.
    pub head: Vec<u8>,
    pin: Option<Arc<dyn Pin>>,
}

impl Origin {
    /// For the writer that has just published `bytes`.
    pub fn of(storage: &dyn Storage, bytes: &[u8]) -> Self {
        Self::new(storage.pin(names::MANIFEST), bytes)
    }

    fn new(pin: Option<Box<dyn Pin>>, bytes: &[u8]) -> Self {
        Self {
            head: bytes.iter().copied().take(HEAD_BYTES).collect(),
            pin: pin.map(Arc::from),
        }
    }

    pub fn is_current(&self, storage: &dyn Storage) -> Result<bool> {
        match &self.pin {
            Some(pin) => Ok(pin.is_current()),
            None => Ok(open::read_head(storage)? == self.head),
        }
    }
}

/// Where a segment and its changes are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// In its files.
    Files,
    /// In its files, but for later changes, which are in the log.
    FilesAndLog,
    Log,
}

pub(crate) struct Entry {
    /// The number of live documents is that after the `changes`.
    pub files: SegmentFiles,
    pub place: Place,
    pub base: Base,
    pub changes: Vec<Vec<u8>>,
}

/// What the changes of an [`Entry`] apply to.
pub(crate) enum Base {
    Files,
    Log(Range<usize>),
    Open(LiveSegment),
}

impl Entry {
    fn new(files: SegmentFiles, in_log: Option<Range<usize>>) -> Self {
        let (place, base) = match in_log {
            Some(range) => (Place::Log, Base::Log(range)),
            None => (Place::Files, Base::Files),
        };
        Self {
            files,
            place,
            base,
            changes: Vec::new(),
        }
    }
}

pub(crate) struct Outline {
    /// Its own list of segments is empty.
    pub manifest: Manifest,
    pub entries: Vec<Entry>,
    /// After the records that have been applied.
    pub log: Option<Log>,
    pub(super) origin: Origin,
}

impl Outline {
    /// Of the manifest alone.
    pub fn read(storage: &dyn Storage) -> Result<Self> {
        // If the manifest is replaced between these two, the pin only says so too soon.
        let pin = storage.pin(names::MANIFEST);
        let bytes = open::read_manifest_bytes(storage)?;
        let mut manifest = Manifest::decode(&bytes, &storage.root().join(names::MANIFEST))?;
        let listed = manifest.segments.drain(..);
        Ok(Self {
            entries: listed.map(|files| Entry::new(files, None)).collect(),
            manifest,
            log: None,
            origin: Origin::new(pin, &bytes),
        })
    }

    /// Applies the rest of the log. After a failure, it has applied the records before the fault.
    pub fn follow_log(&mut self, storage: &dyn Storage) -> Result<()> {
        let mut log = match (&self.log, self.manifest.log) {
            (Some(log), _) => log.clone(),
            (None, Some(file)) => self.log.insert(Log::open(storage, file)?).clone(),
            (None, None) => return Ok(()),
        };
        while let Some(record) = log.peek()? {
            if self.apply(&record).is_none() {
                let what = format!("the commit at byte {} is malformed", log.end());
                return Err(Error::damaged(log.path(), what));
            }
            log.pass(&record);
            self.log = Some(log.clone());
        }
        Ok(())
    }

    /// Differs after any commit.
    pub fn version(&self) -> (Vec<u8>, Option<usize>) {
        (self.origin.head.clone(), self.log.as_ref().map(Log::end))
    }

    fn position(&self, id: u128) -> Option<usize> {
        (self.entries.iter()).position(|entry| entry.files.segment.id == id)
    }

    fn apply(&mut self, record: &Record) -> Option<()> {
        let mut delta = Delta::decode(&record.delta)?;
        delta.apply_to(&mut self.manifest)?;
        for &id in &delta.removed {
            self.entries.remove(self.position(id)?);
        }
        for added in delta.added(record.segments.clone())? {
            if self.position(added.stamp.id).is_some() {
                return None;
            }
            let files = SegmentFiles {
                segment: added.stamp,
                deletions: None,
                live: added.documents,
            };
            self.entries.push(Entry::new(files, added.in_log));
        }
        for change in delta.changed {
            let position = self.position(change.segment)?;
            let entry = &mut self.entries[position];
            entry.files.live = change.live;
            entry.changes.push(change.bytes);
            if entry.place == Place::Files {
                entry.place = Place::FilesAndLog;
            }
        }
        Some(())
    }
}
