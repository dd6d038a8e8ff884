//! The one path by which an index changes.

use std::collections::HashSet;
use std::io::ErrorKind as IoKind;
use std::sync::Arc;

use super::manifest::{HEAD_BYTES, Manifest, SegmentFiles};
use super::names::{self, FileKind};
use super::snapshot::{self, Snapshot};
use super::workspace::Workspace;
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::segment::file::Stamp;
use crate::storage::Storage;

/// Holds the writer's lock, and the last commit.
pub(crate) struct Publisher {
    pub workspace: Arc<Workspace>,
    current: Snapshot,
    /// Whether this publisher has itself made a commit durable. What it finds on opening may have
    /// been left by a process that died before its last sync.
    has_published: bool,
    /// How the manifest on disk starts, unless someone else has replaced it.
    head: Vec<u8>,
    _lock: Box<dyn Send + Sync>,
}

/// Empty if there is no manifest.
fn read_head(storage: &dyn Storage) -> Result<Vec<u8>> {
    match storage.read(names::MANIFEST, HEAD_BYTES as u64) {
        Err(error) if error.kind() == IoKind::NotFound => Ok(Vec::new()),
        read => {
            read.map_err(|error| Error::io(&storage.root().join(names::MANIFEST), "read", error))
        }
    }
}

fn lock(storage: &dyn Storage) -> Result<Box<dyn Send + Sync>> {
    storage
        .lock(names::LOCK)
        .map_err(|error| match error.kind() {
            IoKind::WouldBlock => {
                let message = "another writer has the index locked; try again when it has finished";
                Error::new(ErrorKind::Locked, message).at(storage.root())
            }
            _ => Error::io(&storage.root().join(names::LOCK), "lock", error),
        })
}

impl Publisher {
    /// Takes a vacant folder, which becomes an index with the first [`publish`](Self::publish).
    fn create(storage: Arc<dyn Storage>, manifest: Manifest) -> Result<Self> {
        // Once to leave no lock file in a stranger's folder, and again in case of a race.
        snapshot::check_vacant(&*storage)?;
        storage
            .create_root()
            .map_err(|error| Error::io(storage.root(), "create the folder", error))?;
        let lock = lock(&*storage)?;
        snapshot::check_vacant(&*storage)?;
        let manifest = Manifest {
            segments: Vec::new(),
            ..manifest
        };
        Ok(Self::new(
            storage,
            Snapshot {
                manifest,
                segments: Vec::new(),
            },
            lock,
        ))
    }

    /// Locks an index, and removes what an earlier writer left behind. `saw_creation` says that the
    /// index's creation is known to have finished.
    pub fn open(storage: Arc<dyn Storage>, saw_creation: bool) -> Result<Self> {
        let lock = lock(&*storage)?;
        let current = Snapshot::load(&*storage, None)?;
        current.check_writable(storage.root())?;
        let mut publisher = Self::new(storage, current, lock);
        publisher.head = read_head(&*publisher.workspace.storage)?;
        publisher.remove_unfinished()?;
        // The rest may belong to the commit before, which is the durable one for all that is known.
        if !publisher.leftovers()?.is_empty() {
            let Snapshot { manifest, segments } = publisher.current.clone();
            publisher.publish(manifest, segments)?;
        } else if publisher.current.segments.is_empty() && !saw_creation {
            // Its creator may have died before its last sync. A power cut could then keep a new
            // segment and no manifest, which is damage.
            let saved = publisher.make_durable(&publisher.current);
            saved.inspect_err(|_| publisher.clean_up())?;
        }
        Ok(publisher)
    }

    fn new(storage: Arc<dyn Storage>, current: Snapshot, lock: Box<dyn Send + Sync>) -> Self {
        let workspace = Arc::new(Workspace::new(storage));
        Self {
            workspace,
            current,
            has_published: false,
            head: Vec::new(),
            _lock: lock,
        }
    }

    /// Makes a new index of the segments that `fill` writes. Until it is whole the folder holds no
    /// manifest, so no part of it can be taken for all of it.
    pub fn build(
        storage: Arc<dyn Storage>,
        mut manifest: Manifest,
        fill: impl FnOnce(&Arc<Workspace>, &mut Manifest) -> Result<Vec<LiveSegment>>,
    ) -> Result<()> {
        let mut publisher = Self::create(storage, manifest.clone())?;
        fill(&publisher.workspace, &mut manifest)
            .and_then(|segments| publisher.publish(manifest, segments))
            .inspect_err(|_| publisher.clean_up())
    }

    pub fn current(&self) -> &Snapshot {
        &self.current
    }

    /// Makes `segments`, with the fields and metadata of `manifest`, the durable state of the
    /// index. Each segment is one of the current commit, with no fewer deletions, or was written
    /// through the workspace.
    pub fn publish(&mut self, mut manifest: Manifest, segments: Vec<LiveSegment>) -> Result<()> {
        manifest.segments = segments
            .iter()
            .map(|segment| self.files_of(segment))
            .collect::<Result<_>>()?;
        manifest.generation = self.current.manifest.generation;
        if manifest != self.current.manifest || !self.has_published {
            manifest.generation = manifest.generation.wrapping_add(1);
            let next = Snapshot { manifest, segments };
            self.head = self.make_durable(&next)?;
            (self.current, self.has_published) = (next, true);
        }
        self.clean_up();
        Ok(())
    }

    /// Writes the segment's deletions if they are new.
    fn files_of(&self, segment: &LiveSegment) -> Result<SegmentFiles> {
        let live = segment.live_documents();
        let unchanged =
            |files: &&SegmentFiles| files.segment == segment.stamp() && files.live == live;
        if let Some(files) = self.current.manifest.segments.iter().find(unchanged) {
            return Ok(*files);
        }
        let deletions = segment.deletions().map(|deletions| -> Result<Stamp> {
            let (bytes, stamp) = deletions.encode(names::random_id(), segment);
            self.workspace
                .write_bytes(FileKind::Deletions.name(stamp.id), &bytes)?;
            Ok(stamp)
        });
        Ok(SegmentFiles {
            segment: segment.stamp(),
            deletions: deletions.transpose()?,
            live,
        })
    }

    /// The lock is void once someone removes its file or replaces the folder. Going on would then
    /// overwrite another writer's commits, and remove their files as leftovers.
    fn check_unchallenged(&self) -> Result<()> {
        let storage = &*self.workspace.storage;
        if read_head(storage)? == self.head {
            return Ok(());
        }
        self.workspace.doubt();
        let message = "something else changed the index while this writer had it open; \
                       was its lock file removed, or its folder replaced?";
        Err(Error::new(ErrorKind::WriterStopped, message).at(storage.root()))
    }

    /// Each step is durable before the next one depends on it. Gives the new manifest's head.
    fn make_durable(&self, next: &Snapshot) -> Result<Vec<u8>> {
        let (workspace, storage) = (&self.workspace, &self.workspace.storage);
        let (root, bytes) = (storage.root(), next.manifest.encode()?);

        let wanted = names_in(next);
        workspace.sync_files(|name| wanted.contains(name))?;
        if !wanted.is_subset(&names_in(&self.current)) {
            workspace.decisive(storage.sync_root(), root, "sync the folder")?;
        }

        let name = FileKind::Staged.name(names::random_id());
        let path = root.join(&name);
        let mut staged = storage
            .stage(&name)
            .map_err(|error| Error::io(&path, "create", error))?;
        staged
            .write_all(&bytes)
            .map_err(|error| Error::io(&path, "write", error))?;
        workspace.decisive(staged.sync(), &path, "sync")?;

        self.check_unchallenged()?;
        workspace.decisive(
            staged.rename(names::MANIFEST),
            &root.join(names::MANIFEST),
            "replace",
        )?;
        workspace.decisive(storage.sync_root(), root, "sync the folder")?;
        if !self.has_published {
            workspace.decisive(storage.sync_parent(), root, "sync the folder's parent")?;
        }
        Ok(bytes[..HEAD_BYTES].to_vec())
    }

    /// Removes every file that the current commit does not name. One that will not go, as a mapped
    /// file on Windows will not, is tried again the next time.
    pub fn clean_up(&self) {
        self.workspace.close_files();
        let leftovers = self.leftovers().unwrap_or_default();
        if !leftovers.is_empty()
            && !self.workspace.is_in_doubt()
            && self.check_unchallenged().is_ok()
        {
            for name in leftovers {
                let _ = self.workspace.storage.remove(&name);
            }
        }
    }

    /// Removes the leftovers that were never finished, and so were in no commit. If one of them
    /// filled the disk, there is no room to publish anything until it is gone.
    fn remove_unfinished(&self) -> Result<()> {
        let storage = &*self.workspace.storage;
        for name in self.leftovers()? {
            let is_unfinished = match FileKind::parse(&name) {
                Some((FileKind::Staged, _)) => true,
                Some((FileKind::Segment, id)) => snapshot::map_segment(storage, id)
                    .is_err_and(|error| error.kind() == ErrorKind::Damaged),
                _ => false,
            };
            if is_unfinished {
                let _ = storage.remove(&name);
            }
        }
        Ok(())
    }

    fn leftovers(&self) -> Result<Vec<String>> {
        let (mut names, wanted) = (
            names::list(&*self.workspace.storage)?,
            names_in(&self.current),
        );
        names.retain(|name| !wanted.contains(name));
        Ok(names)
    }
}

fn names_in(snapshot: &Snapshot) -> HashSet<String> {
    snapshot.files().map(|(name, _)| name).collect()
}
