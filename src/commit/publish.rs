//! The one path by which an index changes: a record in the log if it can be, or else a checkpoint.

mod checkpoint;
mod clean_up;

pub(crate) use clean_up::EmptiedFolder;

use std::sync::{Arc, Weak};
use std::time::Instant;

use super::delta::{self, Delta};
use super::lock::{Patience, Waiter, WriteLock};
use super::log::{self, Log};
use super::manifest::{Manifest, SegmentFiles};
use super::open;
use super::outline::Place;
use super::snapshot::Snapshot;
use super::workspace::{Checkpoint, Workspace};
use crate::cancel::Cancellation;
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::storage::{Lock, Storage};

/// A larger delta, such as that of a mass deletion, would slow every opening of the index.
const MAX_DELTA_BYTES: usize = log::MAX_SEGMENT_BYTES / 3;

/// Holds the last commit that it knows of, and makes the next. It outlasts the write lock, so that a
/// handle's next writer need only [`resume`](Self::resume). Unless a method says otherwise, it needs
/// that lock, and a `resume` since it was taken.
pub(crate) struct Publisher {
    /// That of the writer's transaction.
    pub workspace: Arc<Workspace>,
    current: Snapshot,
    /// Whether it has itself made the manifest durable. One that it finds may have been left by a
    /// process that died before its last sync.
    has_published: bool,
    /// Whether the index's creation is known to have finished.
    saw_creation: bool,
    made_folder: bool,
    /// When it last looked for garbage. `None` if there may well be some.
    swept_at: Option<Instant>,
    merge_lock: Option<Weak<dyn Lock>>,
}

impl Publisher {
    /// Takes a vacant folder, which becomes an index with the first [`publish`](Self::publish).
    pub fn create(
        storage: &Arc<dyn Storage>,
        manifest: Manifest,
        waiter: &mut Waiter,
    ) -> Result<(Self, WriteLock)> {
        let (lock, had_folder) = loop {
            // First to leave no lock file in a stranger's folder, and again in case of a race.
            let had_folder = open::check_vacant(&**storage)?;
            let created = storage.create_root();
            created.map_err(|error| Error::io(storage.root(), "create the folder", error))?;
            match waiter.wait(|| open::check_vacant(&**storage).map(drop)) {
                Err(error) if error.kind() == ErrorKind::NotFound && !waiter.is_overdue() => {}
                taken => break (taken?, had_folder),
            }
        };
        open::check_vacant(&**storage)?;
        let mut publisher = Self::new(storage, Snapshot::empty(manifest), true);
        publisher.made_folder = !had_folder;
        publisher.swept_at = Some(Instant::now());
        Ok((publisher, lock))
    }

    /// Opens the last commit. `saw_creation` says that the index's creation is known to have finished.
    pub fn open(storage: &Arc<dyn Storage>, saw_creation: bool) -> Result<Self> {
        let current = Snapshot::load(&**storage, None)?;
        current.check_writable(storage.root())?;
        Ok(Self::new(storage, current, saw_creation))
    }

    fn new(storage: &Arc<dyn Storage>, current: Snapshot, saw_creation: bool) -> Self {
        Self {
            workspace: Arc::new(Workspace::new(Arc::clone(storage))),
            current,
            has_published: false,
            saw_creation,
            made_folder: false,
            swept_at: None,
            merge_lock: None,
        }
    }

    /// Makes a new index of the segments that `fill` writes. Until it is whole the folder holds no
    /// manifest, so no part of it can be taken for all of it.
    pub fn build(
        storage: Arc<dyn Storage>,
        mut manifest: Manifest,
        fill: impl FnOnce(&Arc<Workspace>, &mut Manifest) -> Result<Vec<LiveSegment>>,
    ) -> Result<()> {
        manifest.is_provisional = false;
        let patience = Patience::default();
        let waiter = &mut Waiter::new(&storage, &patience);
        let (mut publisher, _lock) = Self::create(&storage, manifest.clone(), waiter)?;
        let workspace = Arc::clone(&publisher.workspace);
        fill(&workspace, &mut manifest)
            .and_then(|segments| publisher.checkpoint(&workspace, manifest, segments, None))
            .inspect_err(|_| publisher.abandon(&workspace))
    }

    /// Moves on to the last commit. It needs no lock.
    pub fn catch_up(&mut self) -> Result<()> {
        let storage = &*self.workspace.storage;
        if self.current.is_current(storage)? {
            return Ok(());
        }
        let has_same_manifest = self.current.origin.is_current(storage)?;
        let latest = Snapshot::load(storage, Some(&self.current))?;
        latest.check_writable(storage.root())?;
        if !has_same_manifest || latest.origin.head != self.current.origin.head {
            (self.has_published, self.saw_creation, self.swept_at) = (false, false, None);
        }
        self.current = latest;
        Ok(())
    }

    /// Takes in what other writers have done, and removes what they left behind.
    pub fn resume(&mut self) -> Result<()> {
        self.catch_up()?;
        self.recover()
    }

    /// Gives a new writer a workspace.
    pub fn begin(&mut self, cancellation: Cancellation) {
        self.workspace = Arc::new(self.workspace.sibling(cancellation, None));
        self.make_room();
    }

    /// One for a background merge of `inputs`. What was in the log goes back there if it is small.
    pub fn workspace_for(
        &self,
        inputs: &[LiveSegment],
        cancellation: Cancellation,
        checkpoint: Checkpoint,
    ) -> Workspace {
        let workspace = self.workspace.sibling(cancellation, Some(checkpoint));
        let is_in_log = |input| matches!(self.current.entry_of(input), Some((_, Place::Log, _)));
        if inputs.iter().any(is_in_log) {
            workspace.hold_up_to(log::MAX_SEGMENT_BYTES);
        }
        workspace
    }

    /// Lets the writer's next segments stay in memory, if the log can take them.
    fn make_room(&self) {
        let room = (self.open_log()).map_or(0, |_| log::MAX_SEGMENT_BYTES);
        self.workspace.hold_up_to(room);
    }

    pub fn current(&self) -> &Snapshot {
        &self.current
    }

    /// Whether the next small commit will be a record.
    pub fn is_logging(&self) -> bool {
        self.open_log().is_some()
    }

    /// The log, if a record may be added to it.
    fn open_log(&self) -> Option<&Log> {
        self.current.log.as_ref().filter(|log| log.is_durable())
    }

    fn is_durable(&self) -> bool {
        (self.current.log.as_ref()).map_or(self.has_published, Log::is_durable)
    }

    /// Commits the writer's transaction. See [`publish_from`](Self::publish_from).
    pub fn publish(&mut self, manifest: Manifest, segments: Vec<LiveSegment>) -> Result<()> {
        let old = &self.current.manifest;
        if !old.is_provisional && !delta::is_continued(old, &manifest) {
            return self.publish_afresh(manifest, segments);
        }
        // An index that is loaded once and then only read never gets a log.
        let starts_log = !old.segments.is_empty() && self.workspace.storage.is_on_disk();
        self.publish_from(&Arc::clone(&self.workspace), manifest, segments, starts_log)?;
        self.make_room();
        Ok(())
    }

    /// Makes `segments`, with the fields and metadata of `manifest`, the durable state of the
    /// index. Each segment is one of the current commit, with no fewer changes, or was written
    /// through `workspace`, whose other files become garbage.
    pub fn publish_from(
        &mut self,
        workspace: &Workspace,
        manifest: Manifest,
        segments: Vec<LiveSegment>,
        starts_log: bool,
    ) -> Result<()> {
        workspace.check_not_poisoned()?;
        let old = &self.current;
        let (delta, held) = Delta::between(
            (&old.manifest, &old.segments),
            (&manifest, &segments),
            |segment| workspace.holds(segment),
        );
        if delta.is_empty() && self.is_durable() && !old.manifest.is_provisional {
            self.clean_up(workspace, Vec::new());
            return Ok(());
        }
        let new_log = (starts_log && !delta.is_empty()).then_some(log::MIN_BYTES);
        let mut log_bytes = old.log.as_ref().map(Log::len).or(new_log);
        let encoded = delta
            .encode()
            .filter(|bytes| bytes.len() <= MAX_DELTA_BYTES);
        if let Some((log, encoded)) = self.open_log().zip(encoded) {
            let held = held.iter().map(|segment| segment.pages().unverified());
            if let Some(record) = log.encode(&encoded, &Vec::from_iter(held)) {
                let next = self.after_record(workspace, manifest, segments);
                return self.append(
                    workspace,
                    log.clone(),
                    &record,
                    next,
                    !delta.removed.is_empty(),
                );
            }
            log_bytes = Some(2 * log.len());
        }
        let log_bytes = log_bytes.map(|bytes| bytes.clamp(log::MIN_BYTES, log::MAX_BYTES));
        self.checkpoint(workspace, manifest, segments, log_bytes)
    }

    /// As [`publish`](Self::publish), for a commit that must leave nothing of the earlier ones. It
    /// ends the log, and no merge that any process has begun will be published.
    pub fn publish_afresh(&mut self, manifest: Manifest, segments: Vec<LiveSegment>) -> Result<()> {
        let workspace = Arc::clone(&self.workspace);
        workspace.check_not_poisoned()?;
        self.check_fence()?;
        self.excluding_merges(|publisher| {
            publisher.checkpoint(&workspace, manifest, segments, None)
        })?;
        self.make_room();
        Ok(())
    }

    /// What a reader will make of the next record, but for its place in the log.
    fn after_record(
        &self,
        workspace: &Workspace,
        manifest: Manifest,
        segments: Vec<LiveSegment>,
    ) -> Snapshot {
        let mut next = Snapshot::empty(manifest);
        next.manifest.generation = self.current.manifest.generation.wrapping_add(1);
        next.manifest.log = self.current.manifest.log;
        next.origin = self.current.origin.clone();
        for segment in segments {
            let (deletions, place) = match self.current.entry_of(&segment) {
                Some((files, Place::Files, old)) if !segment.is_unchanged_since(old) => {
                    (files.deletions, Place::FilesAndLog)
                }
                Some((files, place, _)) => (files.deletions, place),
                None if workspace.holds(&segment) => (None, Place::Log),
                None if segment.is_as_written() => (None, Place::Files),
                None => (None, Place::FilesAndLog),
            };
            let files = SegmentFiles {
                segment: segment.stamp(),
                deletions,
                live: segment.live_documents(),
            };
            next.push(files, place, segment);
        }
        next
    }

    fn append(
        &mut self,
        workspace: &Workspace,
        log: Log,
        record: &[u8],
        mut next: Snapshot,
        removes_segments: bool,
    ) -> Result<()> {
        if workspace.has_files() {
            let wanted = next.file_names();
            workspace.sync(|name| wanted.contains(name))?;
        }
        self.check_fence()?;
        next.log = Some(log.append(workspace, record)?);
        let previous = std::mem::replace(&mut self.current, next);
        let retired = removes_segments.then(|| previous.files().map(|(name, _)| name).collect());
        self.clean_up(workspace, retired.unwrap_or_default());
        Ok(())
    }

    /// Fencing. The lock is void once someone removes its file or replaces the folder. Going on
    /// would then overwrite another writer's commits, and remove their files as garbage.
    fn check_fence(&self) -> Result<()> {
        let storage = &*self.workspace.storage;
        if self.current.is_current(storage)? {
            return Ok(());
        }
        self.workspace.poison();
        let message = "something else changed the index while this writer had it open; \
                       was its lock file removed, or its folder replaced?";
        Err(Error::new(ErrorKind::WriterStopped, message).at(storage.root()))
    }
}
