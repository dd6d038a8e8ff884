//! A commit as a new manifest, which takes over all that the log held.

use super::Publisher;
use crate::commit::garbage;
use crate::commit::log::Log;
use crate::commit::manifest::{Manifest, SegmentFiles};
use crate::commit::names::{self, FileKind};
use crate::commit::open;
use crate::commit::outline::{Origin, Place};
use crate::commit::snapshot::Snapshot;
use crate::commit::workspace::Workspace;
use crate::error::{Error, Result};
use crate::segment::LiveSegment;
use crate::segment::file::Stamp;

impl Publisher {
    /// Each step is durable before the next one depends on it. `log_bytes` is the length of the new
    /// log, if there is to be one.
    pub(super) fn checkpoint(
        &mut self,
        workspace: &Workspace,
        manifest: Manifest,
        segments: Vec<LiveSegment>,
        log_bytes: Option<usize>,
    ) -> Result<()> {
        // A segment keeps its name as it leaves the log, so another writer may have made its file.
        self.check_fence()?;
        let mut next = Snapshot::empty(manifest);
        next.manifest.generation = self.current.manifest.generation.wrapping_add(1);
        for segment in segments {
            let (files, segment) = self.write_files(workspace, segment)?;
            next.push(files, Place::Files, segment);
        }
        next.log = (log_bytes.map(|bytes| Log::create(workspace, bytes))).transpose()?;
        next.manifest.log = next.log.as_ref().map(Log::file);
        let log_file = (next.log.as_ref().map(|log| log.open_file(workspace))).transpose()?;
        let bytes = next.manifest.encode()?;

        let wanted = next.file_names();
        workspace.sync(|name| wanted.contains(name))?;
        next.origin = self.replace_manifest(workspace, &bytes)?;
        if let Some((log, mut file)) = next.log.as_ref().zip(log_file) {
            log.write_mark(workspace, &mut *file)?;
        }

        let previous = std::mem::replace(&mut self.current, next);
        (self.has_published, self.swept_at) = (true, None);
        self.clean_up(workspace, previous.files().map(|(name, _)| name).collect());
        Ok(())
    }

    /// Makes sure that the current commit is durable, by publishing it again.
    pub(super) fn publish_again(&mut self) -> Result<()> {
        let workspace = self.workspace.sibling(Default::default(), None);
        let published = if self.current.log.is_some() {
            let Snapshot {
                manifest, segments, ..
            } = self.current.clone();
            self.checkpoint(&workspace, manifest, segments, None)
        } else {
            // The same bytes, since only a commit may move the index to a newer format.
            open::read_manifest_bytes(&*workspace.storage)
                .and_then(|bytes| self.replace_manifest(&workspace, &bytes))
                .map(|origin| self.current.origin = origin)
        };
        self.abandon(&workspace);
        published
    }

    /// Writes whatever of the segment and its changes has no file yet.
    fn write_files(
        &self,
        workspace: &Workspace,
        mut segment: LiveSegment,
    ) -> Result<(SegmentFiles, LiveSegment)> {
        let needs_file = match self.current.entry_of(&segment) {
            Some((files, Place::Files, old)) if segment.is_unchanged_since(old) => {
                return Ok((files, segment));
            }
            Some((_, place, _)) => place == Place::Log,
            None => workspace.holds(&segment),
        };
        let stamp = segment.stamp();
        if needs_file {
            let name = FileKind::Segment.name(stamp.id);
            // A checkpoint that was cut short may have left this name, which no commit then had.
            let _ = garbage::remove_one(&*workspace.storage, &name);
            workspace.write_bytes(name, segment.pages().verify_all()?)?;
            segment = segment.in_file(open::open_segment(&*workspace.storage, stamp)?);
        }
        let changes = segment.changes_file(names::random_id());
        let deletions = changes.map(|(bytes, stamp)| -> Result<Stamp> {
            workspace.write_bytes(FileKind::Deletions.name(stamp.id), &bytes)?;
            Ok(stamp)
        });
        let files = SegmentFiles {
            segment: stamp,
            deletions: deletions.transpose()?,
            live: segment.live_documents(),
        };
        Ok((files, segment))
    }

    fn replace_manifest(&self, workspace: &Workspace, bytes: &[u8]) -> Result<Origin> {
        let storage = &*workspace.storage;
        let root = storage.root();
        let name = FileKind::Staged.name(names::random_id());
        let path = root.join(&name);
        workspace.reserve(&name);
        let mut staged =
            (storage.stage(&name)).map_err(|error| Error::io(&path, "create", error))?;
        (staged.write_all(bytes)).map_err(|error| Error::io(&path, "write", error))?;
        workspace.poison_on_error(staged.sync(), &path, "sync")?;

        self.check_fence()?;
        let renamed = staged.rename(names::MANIFEST);
        workspace.poison_on_error(renamed, &root.join(names::MANIFEST), "replace")?;
        workspace.sync_folder()?;
        if !self.has_published {
            workspace.poison_on_error(storage.sync_parent(), root, "sync the folder's parent")?;
        }
        Ok(Origin::of(storage, bytes))
    }
}
