//! Writes the files that a commit will name, and keeps them from garbage collection until then.
//!
//! A writer's transaction has one workspace, which any of its threads may use, and each background
//! merge has another. A transaction's first few small segments stay in memory, for the log.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::garbage::FilesInUse;
use super::names::{self, FileKind};
use super::open;
use crate::cancel::Cancellation;
use crate::error::{Error, ErrorKind, Result};
use crate::pool::lock;
use crate::segment::Segment;
use crate::segment::file::{FileWriter, SharedFile};
use crate::storage::{NewFile, Process, Storage};

/// A file is synced through the descriptor that wrote it, so that no error goes unseen. The sync
/// waits for the commit, since a merge may make it needless, but only this many files do: that
/// leaves room under a limit of 64 descriptors.
const MAX_UNSYNCED: usize = 24;
/// A segment that is to last goes to the disk in steps of this size, so that its sync has little
/// left to wait for. On a journalling file system other commits' syncs would wait for that too.
const WRITEBACK_BYTES: usize = 2 << 20;

/// Is called before each write of a background merge, which an error ends.
pub(crate) type Checkpoint = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// What all the workspaces of one publisher share.
struct Shared {
    in_use: FilesInUse,
    is_poisoned: AtomicBool,
    owner: Process,
}

pub(crate) struct Workspace {
    pub storage: Arc<dyn Storage>,
    shared: Arc<Shared>,
    /// The files made since the last [`release`](Self::release).
    made: Mutex<Vec<String>>,
    unsynced: Mutex<VecDeque<(String, Box<dyn NewFile>)>>,
    /// Whether a file has been made since the folder was last synced.
    has_new_names: AtomicBool,
    /// The ids of the segments that it holds in memory, and the bytes that more of them may take.
    held: Mutex<Vec<u128>>,
    room: AtomicUsize,
    cancellation: Cancellation,
    checkpoint: Option<Checkpoint>,
}

impl Workspace {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        let shared = Shared {
            in_use: FilesInUse::default(),
            is_poisoned: AtomicBool::new(false),
            owner: Process::current(),
        };
        Self::sharing(storage, Arc::new(shared))
    }

    fn sharing(storage: Arc<dyn Storage>, shared: Arc<Shared>) -> Self {
        Self {
            storage,
            shared,
            made: Mutex::default(),
            unsynced: Mutex::default(),
            has_new_names: AtomicBool::new(false),
            held: Mutex::default(),
            room: AtomicUsize::new(0),
            cancellation: Cancellation::default(),
            checkpoint: None,
        }
    }

    /// Another workspace of the same publisher, whose files are kept and released apart from these.
    /// `cancellation` stops the writing of any segment.
    pub fn sibling(&self, cancellation: Cancellation, checkpoint: Option<Checkpoint>) -> Self {
        Self {
            cancellation,
            checkpoint,
            ..Self::sharing(Arc::clone(&self.storage), Arc::clone(&self.shared))
        }
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }

    /// Lets new segments of up to `bytes` in all stay in memory.
    pub(super) fn hold_up_to(&self, bytes: usize) {
        self.room.store(bytes, SeqCst);
    }

    /// Whether it made the segment, and gave it no file.
    pub fn holds(&self, segment: &Segment) -> bool {
        lock(&self.held).contains(&segment.stamp().id)
    }

    /// Takes charge of a file that is about to be made.
    pub(super) fn reserve(&self, name: &str) {
        self.shared.in_use.add(name);
        lock(&self.made).push(name.to_owned());
    }

    fn create(&self, name: &str, path: &Path) -> Result<Box<dyn NewFile>> {
        self.reserve(name);
        self.has_new_names.store(true, SeqCst);
        (self.storage.create(name)).map_err(|error| Error::io(path, "create", error))
    }

    /// Keeps a file that is whole open until its sync.
    fn finish(&self, name: String, file: Box<dyn NewFile>) -> Result<()> {
        let mut unsynced = lock(&self.unsynced);
        unsynced.push_back((name, file));
        if unsynced.len() > MAX_UNSYNCED
            && let Some((name, oldest)) = unsynced.pop_front()
        {
            drop(unsynced);
            self.sync_file(&name, oldest)?;
        }
        Ok(())
    }

    /// Makes the file `name` by `fill`, which is given it and its path.
    pub(super) fn write_file(
        &self,
        name: String,
        fill: impl FnOnce(&mut dyn NewFile, &Path) -> Result<()>,
    ) -> Result<()> {
        let path = self.storage.root().join(&name);
        let mut file = self.create(&name, &path)?;
        fill(&mut *file, &path)?;
        self.finish(name, file)
    }

    pub fn write_bytes(&self, name: String, bytes: &[u8]) -> Result<()> {
        self.write_file(name, |file, path| {
            file.write_all(bytes)
                .map_err(|error| Error::io(path, "write", error))
        })
    }

    /// Makes a segment by `fill`, and opens it.
    pub fn write_segment(&self, fill: impl FnOnce(&SharedFile) -> Result<()>) -> Result<Segment> {
        self.write_segment_as(false, fill)
    }

    /// As [`write_segment`](Self::write_segment). If it `is_temporary`, a merge will soon replace it.
    pub fn write_segment_as(
        &self,
        is_temporary: bool,
        fill: impl FnOnce(&SharedFile) -> Result<()>,
    ) -> Result<Segment> {
        let id = names::random_id();
        let name = FileKind::Segment.name(id);
        let path = self.storage.root().join(&name);
        let mut paced = PacedFile {
            workspace: self,
            name: &name,
            path: &path,
            held: Vec::new(),
            file: None,
            is_temporary,
            new_bytes: 0,
            stopped_by: None,
        };
        let mut writer = SharedFile::new(FileWriter::new(&mut paced, &path, id));
        writer.is_temporary = is_temporary;
        let written = fill(&writer).and_then(|()| writer.finish());
        let stamp = paced.stopped_by.map_or(written, Err)?;
        let PacedFile { held, file, .. } = paced;
        if let Some(file) = file {
            self.finish(name, file)?;
            return open::open_segment(&*self.storage, stamp);
        }
        lock(&self.held).push(id);
        self.hold_up_to(self.room.load(SeqCst).saturating_sub(held.len()));
        Segment::open(Box::new(held), path)
    }

    pub(super) fn has_files(&self) -> bool {
        !lock(&self.made).is_empty()
    }

    /// Makes the new files that are `wanted` durable, names and all, and closes them all.
    pub fn sync(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let files = std::mem::take(&mut *lock(&self.unsynced));
        let mut files = files.into_iter().filter(|(name, _)| wanted(name));
        files.try_for_each(|(name, file)| self.sync_file(&name, file))?;
        let is_any_wanted = lock(&self.made).iter().any(|name| wanted(name));
        if is_any_wanted && self.has_new_names.swap(false, SeqCst) {
            self.sync_folder()?;
        }
        Ok(())
    }

    pub(super) fn sync_folder(&self) -> Result<()> {
        self.poison_on_error(
            self.storage.sync_root(),
            self.storage.root(),
            "sync the folder",
        )
    }

    /// Closes its files and gives their names. Those that no commit names are then garbage.
    pub(super) fn release(&self) -> Vec<String> {
        lock(&self.unsynced).clear();
        lock(&self.held).clear();
        let made = std::mem::take(&mut *lock(&self.made));
        self.shared.in_use.release(&made);
        made
    }

    /// Of all the publisher's workspaces.
    pub(super) fn files_in_use(&self) -> &FilesInUse {
        &self.shared.in_use
    }

    fn sync_file(&self, name: &str, mut file: Box<dyn NewFile>) -> Result<()> {
        self.poison_on_error(file.sync(), &self.storage.root().join(name), "sync")
    }

    /// Passes on the result of a step whose failure leaves unknown what is on the disk.
    pub(super) fn poison_on_error(
        &self,
        result: io::Result<()>,
        path: &Path,
        action: &str,
    ) -> Result<()> {
        result.map_err(|error| {
            self.poison();
            Error::io(path, action, error)
        })
    }

    pub(super) fn poison(&self) {
        self.shared.is_poisoned.store(true, SeqCst);
    }

    /// Whether it is unknown what the last commit on disk is. Nothing may then be published or
    /// removed.
    pub fn is_poisoned(&self) -> bool {
        self.shared.is_poisoned.load(SeqCst)
    }

    pub fn check_not_poisoned(&self) -> Result<()> {
        if !self.is_poisoned() {
            return Ok(());
        }
        let message =
            "this writer no longer knows what is on the disk; drop it, and open a new one";
        Err(Error::new(ErrorKind::WriterStopped, message).at(self.storage.root()))
    }

    /// Whether this is a forked child of the writer's process. The child must then touch no file,
    /// join no thread, and take no mutex, which a thread that it lacks may hold.
    pub fn is_inherited(&self) -> bool {
        !self.shared.owner.is_current()
    }
}

/// A segment file that can be stopped between its writes, and in the background gives way there.
/// It is made only once the workspace has no room to hold its bytes.
struct PacedFile<'a> {
    workspace: &'a Workspace,
    name: &'a str,
    path: &'a Path,
    held: Vec<u8>,
    file: Option<Box<dyn NewFile>>,
    is_temporary: bool,
    /// Written since the disk was last told to start.
    new_bytes: usize,
    /// The true cause, which a write can report only as an I/O error.
    stopped_by: Option<Error>,
}

impl PacedFile<'_> {
    fn prepare(&mut self, more: usize) -> Result<()> {
        let workspace = self.workspace;
        workspace.check_cancelled()?;
        (workspace.checkpoint.as_ref()).map_or(Ok(()), |checkpoint| checkpoint())?;
        if self.file.is_none() && self.held.len() + more > workspace.room.load(SeqCst) {
            self.file = Some(workspace.create(self.name, self.path)?);
        }
        Ok(())
    }
}

impl Write for PacedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.prepare(bytes.len()) {
            self.stopped_by = Some(error);
            return Err(io::ErrorKind::Other.into());
        }
        let Some(file) = &mut self.file else {
            return self.held.write(bytes);
        };
        file.write_all(&std::mem::take(&mut self.held))?;
        let written = file.write(bytes)?;
        self.new_bytes += written;
        if self.new_bytes >= WRITEBACK_BYTES && !self.is_temporary {
            self.new_bytes = 0;
            file.start_writeback();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
