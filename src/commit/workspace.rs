//! Writes the files that a commit will name, and keeps them from garbage collection until then.
//!
//! A writer's transaction has one workspace, which any of its threads may use, and each background
//! merge has another.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use super::garbage::FilesInUse;
use super::names::{self, FileKind};
use super::snapshot;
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

/// What all the workspaces of one writer share.
struct Shared {
    in_use: FilesInUse,
    is_poisoned: AtomicBool,
    owner: Process,
    cancellation: OnceLock<Cancellation>,
}

pub(crate) struct Workspace {
    pub storage: Arc<dyn Storage>,
    shared: Arc<Shared>,
    /// The files made since the last [`release`](Self::release).
    made: Mutex<Vec<String>>,
    unsynced: Mutex<VecDeque<(String, Box<dyn NewFile>)>>,
    checkpoint: Option<Checkpoint>,
}

impl Workspace {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        let shared = Shared {
            in_use: FilesInUse::default(),
            is_poisoned: AtomicBool::new(false),
            owner: Process::current(),
            cancellation: OnceLock::new(),
        };
        Self {
            storage,
            shared: Arc::new(shared),
            made: Mutex::default(),
            unsynced: Mutex::default(),
            checkpoint: None,
        }
    }

    /// Another workspace of the same writer, whose files are kept and released apart from these.
    pub fn for_background(&self, checkpoint: Checkpoint) -> Self {
        Self {
            storage: Arc::clone(&self.storage),
            shared: Arc::clone(&self.shared),
            made: Mutex::default(),
            unsynced: Mutex::default(),
            checkpoint: Some(checkpoint),
        }
    }

    /// Lets the application stop the writing of any segment. Only the first call counts.
    pub fn cancel_by(&self, cancellation: Cancellation) {
        self.shared.cancellation.get_or_init(|| cancellation);
    }

    pub fn check_cancelled(&self) -> Result<()> {
        (self.shared.cancellation.get()).map_or(Ok(()), Cancellation::check)
    }

    /// Makes the file `name` by `fill`, which is given it and its path.
    fn write_file<T>(
        &self,
        name: String,
        fill: impl FnOnce(&mut dyn NewFile, &Path) -> Result<T>,
    ) -> Result<T> {
        self.shared.in_use.add(&name);
        lock(&self.made).push(name.clone());
        let path = self.storage.root().join(&name);
        let mut file = self
            .storage
            .create(&name)
            .map_err(|error| Error::io(&path, "create", error))?;
        let made = fill(&mut *file, &path)?;
        let mut unsynced = lock(&self.unsynced);
        unsynced.push_back((name, file));
        if unsynced.len() > MAX_UNSYNCED
            && let Some((name, oldest)) = unsynced.pop_front()
        {
            drop(unsynced);
            self.sync(&name, oldest)?;
        }
        Ok(made)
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
        let stamp = self.write_file(FileKind::Segment.name(id), |file, path| {
            let mut paced = PacedFile {
                file,
                workspace: self,
                is_temporary,
                new_bytes: 0,
                stopped_by: None,
            };
            let mut writer = SharedFile::new(FileWriter::new(&mut paced, path, id));
            writer.is_temporary = is_temporary;
            let written = fill(&writer).and_then(|()| writer.finish());
            paced.stopped_by.map_or(written, Err)
        })?;
        snapshot::open_segment(&*self.storage, stamp)
    }

    /// Syncs the new files that are `wanted`, and closes them all.
    pub fn sync_files(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let files = std::mem::take(&mut *lock(&self.unsynced));
        let mut files = files.into_iter().filter(|(name, _)| wanted(name));
        files.try_for_each(|(name, file)| self.sync(&name, file))
    }

    /// Closes its files, and lets those that no commit names become garbage.
    pub(super) fn release(&self) {
        lock(&self.unsynced).clear();
        let made = std::mem::take(&mut *lock(&self.made));
        self.shared.in_use.release(&made);
    }

    /// Of all the writer's workspaces.
    pub(super) fn files_in_use(&self) -> &FilesInUse {
        &self.shared.in_use
    }

    fn sync(&self, name: &str, mut file: Box<dyn NewFile>) -> Result<()> {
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
struct PacedFile<'a> {
    file: &'a mut dyn NewFile,
    workspace: &'a Workspace,
    is_temporary: bool,
    /// Written since the disk was last told to start.
    new_bytes: usize,
    /// The true cause, which a write can report only as an I/O error.
    stopped_by: Option<Error>,
}

impl PacedFile<'_> {
    fn may_continue(&self) -> Result<()> {
        self.workspace.check_cancelled()?;
        (self.workspace.checkpoint.as_ref()).map_or(Ok(()), |checkpoint| checkpoint())
    }
}

impl Write for PacedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.may_continue() {
            self.stopped_by = Some(error);
            return Err(io::ErrorKind::Other.into());
        }
        let written = self.file.write(bytes)?;
        self.new_bytes += written;
        if self.new_bytes >= WRITEBACK_BYTES && !self.is_temporary {
            self.new_bytes = 0;
            self.file.start_writeback();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
