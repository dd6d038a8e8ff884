//! The one path by which an index changes.

use std::io::ErrorKind as IoKind;
use std::sync::Arc;

use super::garbage;
use super::manifest::{HEAD_BYTES, Manifest, SegmentFiles};
use super::names::{self, FileKind};
use super::snapshot::{self, Snapshot};
use super::workspace::Workspace;
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::segment::file::Stamp;
use crate::storage::Storage;

/// The right to change an index. It must outlive the [`Publisher`] that came with it.
pub(crate) type WriteLock = Box<dyn Send + Sync>;

/// Holds the last commit, and makes the next.
pub(crate) struct Publisher {
    /// That of the writer's transaction.
    pub workspace: Arc<Workspace>,
    current: Snapshot,
    /// Whether this publisher has itself made a commit durable. What it finds on opening may have
    /// been left by a process that died before its last sync.
    has_published: bool,
    /// How the manifest on disk starts, unless someone else has replaced it.
    head: Vec<u8>,
    made_folder: bool,
}

fn lock(storage: &dyn Storage) -> Result<WriteLock> {
    storage
        .lock(names::LOCK)
        .map_err(|error| match error.kind() {
            // A writer that gives up a provisional index removes its folder.
            IoKind::WouldBlock | IoKind::NotFound => {
                let message = "another writer has the index locked; try again when it has finished";
                Error::new(ErrorKind::Locked, message).at(storage.root())
            }
            _ => Error::io(&storage.root().join(names::LOCK), "lock", error),
        })
}

impl Publisher {
    /// Takes a vacant folder, which becomes an index with the first [`publish`](Self::publish).
    pub fn create(storage: Arc<dyn Storage>, manifest: Manifest) -> Result<(Self, WriteLock)> {
        // Once to leave no lock file in a stranger's folder, and again in case of a race.
        let had_folder = snapshot::check_vacant(&*storage)?;
        storage
            .create_root()
            .map_err(|error| Error::io(storage.root(), "create the folder", error))?;
        let lock = lock(&*storage)?;
        snapshot::check_vacant(&*storage)?;
        let empty = Snapshot {
            manifest: Manifest {
                segments: Vec::new(),
                ..manifest
            },
            segments: Vec::new(),
        };
        let mut publisher = Self::new(storage, empty);
        publisher.made_folder = !had_folder;
        Ok((publisher, lock))
    }

    /// Locks an index, and removes what an earlier writer left behind. `saw_creation` says that the
    /// index's creation is known to have finished.
    pub fn open(storage: Arc<dyn Storage>, saw_creation: bool) -> Result<(Self, WriteLock)> {
        // Leaves no lock file in a folder that is not an index.
        snapshot::read_manifest(&*storage)?;
        let lock = lock(&*storage)?;
        let current = Snapshot::load(&*storage, None)?;
        current.check_writable(storage.root())?;
        let mut publisher = Self::new(Arc::clone(&storage), current);
        publisher.head = snapshot::read_head(&*storage)?;

        // If an unfinished file filled the disk, nothing can be published until it is gone.
        let mut unfinished = publisher.garbage()?;
        unfinished.retain(|name| garbage::is_unfinished(&*storage, name));
        garbage::remove(&*storage, &unfinished);

        // The rest may belong to the commit before, which is the durable one for all that is known.
        if !publisher.garbage()?.is_empty() {
            publisher.publish_again()?;
            publisher.collect_garbage();
        } else if publisher.current.segments.is_empty() && !saw_creation {
            // Its creator may have died before its last sync. A power cut could then keep a new
            // segment and no manifest, which is damage.
            publisher.publish_again()?;
        }
        Ok((publisher, lock))
    }

    fn new(storage: Arc<dyn Storage>, current: Snapshot) -> Self {
        Self {
            workspace: Arc::new(Workspace::new(storage)),
            current,
            has_published: false,
            head: Vec::new(),
            made_folder: false,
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
        let (mut publisher, _lock) = Self::create(storage, manifest.clone())?;
        fill(&publisher.workspace, &mut manifest)
            .and_then(|segments| publisher.publish(manifest, segments))
            .inspect_err(|_| publisher.abandon(&publisher.workspace))
    }

    pub fn current(&self) -> &Snapshot {
        &self.current
    }

    /// Commits the writer's transaction. See [`publish_from`](Self::publish_from).
    pub fn publish(&mut self, manifest: Manifest, segments: Vec<LiveSegment>) -> Result<()> {
        self.publish_from(&Arc::clone(&self.workspace), manifest, segments)
    }

    /// As [`publish`](Self::publish), for a commit that must leave nothing of the earlier ones.
    pub fn publish_afresh(&mut self, manifest: Manifest, segments: Vec<LiveSegment>) -> Result<()> {
        self.publish(manifest, segments)
    }

    /// Fails if the folder holds a file of lexmap's that is no part of the last commit.
    pub fn check_swept(&self) -> Result<()> {
        let storage = &self.workspace.storage;
        self.garbage()?.iter().try_for_each(|name| {
            let removed = storage.remove(name);
            removed.map_err(|error| Error::io(&storage.root().join(name), "remove", error))
        })
    }

    /// Makes sure that the manifest on disk is durable. Its bytes, and so its version, stay.
    fn publish_again(&self) -> Result<()> {
        let bytes = snapshot::read_manifest_bytes(&*self.workspace.storage)?;
        let replaced = self.replace_manifest(&self.workspace, &bytes);
        replaced.inspect_err(|_| self.abandon(&self.workspace))
    }

    /// Makes `segments`, with the fields and metadata of `manifest`, the durable state of the
    /// index. Each segment is one of the current commit, with no fewer deletions, or was written
    /// through `workspace`, whose other files become garbage.
    pub fn publish_from(
        &mut self,
        workspace: &Workspace,
        mut manifest: Manifest,
        segments: Vec<LiveSegment>,
    ) -> Result<()> {
        workspace.check_not_poisoned()?;
        manifest.segments = segments
            .iter()
            .map(|segment| self.files_of(workspace, segment))
            .collect::<Result<_>>()?;
        manifest.generation = self.current.manifest.generation;
        if manifest != self.current.manifest || !self.has_published {
            manifest.generation = manifest.generation.wrapping_add(1);
            let next = Snapshot { manifest, segments };
            self.head = self.make_durable(workspace, &next)?;
            self.current = next;
            self.has_published = true;
        }
        workspace.release();
        self.collect_garbage();
        Ok(())
    }

    /// Writes the segment's deletions and updates if they are new.
    fn files_of(&self, workspace: &Workspace, segment: &LiveSegment) -> Result<SegmentFiles> {
        let live = segment.live_documents();
        let unchanged = |(files, earlier): &(SegmentFiles, &LiveSegment)| {
            files.segment == segment.stamp() && segment.is_unchanged_since(earlier)
        };
        if let Some((files, _)) = self.current.entries().find(unchanged) {
            return Ok(files);
        }
        let file = segment.changes_file(names::random_id());
        let deletions = file.map(|(bytes, stamp)| -> Result<Stamp> {
            workspace.write_bytes(FileKind::Deletions.name(stamp.id), &bytes)?;
            Ok(stamp)
        });
        Ok(SegmentFiles {
            segment: segment.stamp(),
            deletions: deletions.transpose()?,
            live,
        })
    }

    /// Fencing. The lock is void once someone removes its file or replaces the folder. Going on
    /// would then overwrite another writer's commits, and remove their files as garbage.
    fn check_fence(&self) -> Result<()> {
        let storage = &*self.workspace.storage;
        if snapshot::read_head(storage)? == self.head {
            return Ok(());
        }
        self.workspace.poison();
        let message = "something else changed the index while this writer had it open; \
                       was its lock file removed, or its folder replaced?";
        Err(Error::new(ErrorKind::WriterStopped, message).at(storage.root()))
    }

    /// Each step is durable before the next one depends on it. Gives the new manifest's head.
    fn make_durable(&self, workspace: &Workspace, next: &Snapshot) -> Result<Vec<u8>> {
        let storage = &workspace.storage;
        let root = storage.root();
        let bytes = next.manifest.encode()?;

        let wanted = next.file_names();
        workspace.sync_files(|name| wanted.contains(name))?;
        if !wanted.is_subset(&self.current.file_names()) {
            workspace.poison_on_error(storage.sync_root(), root, "sync the folder")?;
        }

        self.replace_manifest(workspace, &bytes)?;
        Ok(bytes[..HEAD_BYTES].to_vec())
    }

    fn replace_manifest(&self, workspace: &Workspace, bytes: &[u8]) -> Result<()> {
        let storage = &workspace.storage;
        let root = storage.root();
        let name = FileKind::Staged.name(names::random_id());
        let path = root.join(&name);
        let mut staged = storage
            .stage(&name)
            .map_err(|error| Error::io(&path, "create", error))?;
        staged
            .write_all(bytes)
            .map_err(|error| Error::io(&path, "write", error))?;
        workspace.poison_on_error(staged.sync(), &path, "sync")?;

        self.check_fence()?;
        let renamed = staged.rename(names::MANIFEST);
        workspace.poison_on_error(renamed, &root.join(names::MANIFEST), "replace")?;
        workspace.poison_on_error(storage.sync_root(), root, "sync the folder")?;
        if !self.has_published {
            workspace.poison_on_error(storage.sync_parent(), root, "sync the folder's parent")?;
        }
        Ok(())
    }

    /// Gives up what was written through `workspace` and not published.
    pub fn abandon(&self, workspace: &Workspace) {
        workspace.release();
        self.collect_garbage();
    }

    fn garbage(&self) -> Result<Vec<String>> {
        let in_use = self.workspace.files_in_use();
        garbage::find(&*self.workspace.storage, &self.current, in_use)
    }

    /// Whether the commit on disk is known to be [`current`](Self::current).
    fn may_remove(&self) -> bool {
        !self.workspace.is_poisoned() && self.check_fence().is_ok()
    }

    /// A failure is left for the next time.
    fn collect_garbage(&self) {
        let garbage = self.garbage().unwrap_or_default();
        if !garbage.is_empty() && self.may_remove() {
            garbage::remove(&*self.workspace.storage, &garbage);
        }
    }

    /// Removes an index that is still provisional, and its folder if this publisher made it. The
    /// lock must still be held. At a failure it stops, and what is left is still an empty index.
    pub fn remove_if_provisional(&self) {
        let storage = &*self.workspace.storage;
        // A segment that outlasted the manifest, even by way of a power cut, would be damage.
        let is_removed = self.current.manifest.is_provisional
            && self.may_remove()
            && names::list(storage).is_ok_and(|names| garbage::remove(storage, &names))
            && storage.sync_root().is_ok()
            && storage.remove(names::MANIFEST).is_ok()
            && storage.remove(names::LOCK).is_ok();
        if is_removed && self.made_folder {
            let _ = storage.remove_root();
        }
    }
}
