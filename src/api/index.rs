//! Creating and opening an index.

mod handle;
mod latest;

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

pub(super) use self::handle::Handle;
use super::{Reader, Settings, Writer, WriterOptions};
use crate::analysis::Analyzer;
use crate::commit::lock::Waiter;
use crate::commit::open;
use crate::commit::publish::Publisher;
use crate::error::{ErrorKind, Result};
use crate::storage::{Folder, Memory, Storage};

/// An index: a folder that only lexmap writes to. The handle holds no lock, and is cheap to clone.
///
/// Keep one handle for as long as the index is in use. Its writers then start at once, and it merges
/// in the background between them. Dropping the last of its clones and writers waits for those merges.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.lexmap");
/// let index = lexmap::Index::create(&path)?;
/// let mut writer = index.writer()?;
/// writer.put(lexmap::Document::new("n1").text("body", "The cat likes milk"))?;
/// writer.commit()?;
///
/// let hits = lexmap::Index::open(&path)?.reader()?.search("cats", 10)?;
/// assert_eq!(hits[0].id(), "n1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Index {
    pub(super) storage: Arc<dyn Storage>,
    settings: Settings,
    /// Whether this handle created the index, rather than opened it.
    is_creator: bool,
    pub(super) handle: Arc<Handle>,
}

impl Index {
    /// Creates an empty index with the default [`Settings`]. See [`create_with`](Self::create_with).
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_with(path, Settings::new())
    }

    /// Creates an empty index, durably, in a folder that is missing or empty. Missing parent
    /// folders are made too.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if an index is there, [`ErrorKind::NotAnIndex`] if anything
    /// else is, and [`ErrorKind::Io`].
    pub fn create_with(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        Self::create_in(Arc::new(Folder::new(path.as_ref())), settings)
    }

    /// Opens an index. It reads one small file, and needs no permission to write.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if the folder is missing or empty, [`ErrorKind::NotAnIndex`] if it
    /// holds something else, [`ErrorKind::Unsupported`] if the index needs a newer release,
    /// [`ErrorKind::Damaged`], and [`ErrorKind::Io`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_in(Arc::new(Folder::new(path.as_ref())))
    }

    /// Opens an index that may have been created with a [custom](Analyzer::custom) analyzer. Any
    /// other index keeps its own analyzer, whatever is given here.
    ///
    /// # Errors
    /// [`ErrorKind::Unsupported`] if the index needs a custom analyzer of another name, and as
    /// [`open`](Self::open).
    pub fn open_with_analyzer(path: impl AsRef<Path>, analyzer: &Analyzer) -> Result<Self> {
        Self::open_in_with(Arc::new(Folder::new(path.as_ref())), analyzer)
    }

    /// Opens an index, or creates it with the default [`Settings`]. See
    /// [`open_or_create_with`](Self::open_or_create_with).
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_or_create_with(path, Settings::new())
    }

    /// Opens an index, or creates it with `settings` if there is none. An index that exists keeps
    /// its own settings.
    ///
    /// # Errors
    /// As [`open`](Self::open), and [`ErrorKind::Locked`] if another process takes over ten
    /// seconds to create it.
    pub fn open_or_create_with(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let analyzer = settings.analyzer.clone();
        let open = || Self::open_with_analyzer(&path, &analyzer);
        match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                match Self::create_with(&path, settings) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => open(),
                    created => created,
                }
            }
            opened => opened,
        }
    }

    /// Creates an empty index in memory, with the default [`Settings`]. See
    /// [`in_memory_with`](Self::in_memory_with).
    pub fn in_memory() -> Result<Self> {
        Self::in_memory_with(Settings::new())
    }

    /// Creates an empty index that touches no file, and lasts as long as this handle, its clones,
    /// and its writer and readers. It works as any other does, and [`backup`](Self::backup) saves it
    /// to a folder. Its [`path`](Self::path) is `:memory:`.
    ///
    /// # Errors
    /// [`ErrorKind::LimitExceeded`] if the analyzer's stop words take over 64 MiB.
    pub fn in_memory_with(settings: Settings) -> Result<Self> {
        Self::create_in(Arc::new(Memory::default()), settings)
    }

    pub(super) fn new(storage: Arc<dyn Storage>, settings: Settings) -> Self {
        Self {
            storage,
            settings,
            is_creator: false,
            handle: Arc::default(),
        }
    }

    pub(crate) fn create_in(storage: Arc<dyn Storage>, settings: Settings) -> Result<Self> {
        Publisher::build(Arc::clone(&storage), settings.manifest(), |_, _| {
            Ok(Vec::new())
        })?;
        Ok(Self {
            is_creator: true,
            ..Self::new(storage, settings)
        })
    }

    pub(crate) fn open_in(storage: Arc<dyn Storage>) -> Result<Self> {
        Self::open_in_with(storage, &Analyzer::standard())
    }

    fn open_in_with(storage: Arc<dyn Storage>, supplied: &Analyzer) -> Result<Self> {
        let manifest = open::read_manifest(&*storage)?;
        let settings = Settings {
            analyzer: manifest.analyzer_from(supplied, storage.root())?,
            store: manifest.stores_documents,
        };
        Ok(Self::new(storage, settings))
    }

    /// The folder, as it was given.
    pub fn path(&self) -> &Path {
        self.storage.root()
    }

    /// The analyzer that the index had when this handle was made. Only an
    /// [upgrade](Writer::upgrade) changes it.
    pub fn analyzer(&self) -> &Analyzer {
        &self.settings.analyzer
    }

    /// Whether the index keeps its documents, or only their ids.
    pub fn stores_documents(&self) -> bool {
        self.settings.store
    }

    /// Opens the writer with the default [`WriterOptions`]. See [`writer_with`](Self::writer_with).
    pub fn writer(&self) -> Result<Writer> {
        self.writer_with(WriterOptions::new())
    }

    /// Opens the one writer, and clears away whatever a crash left behind. While another is open, in
    /// any process or thread, it waits its turn.
    ///
    /// # Errors
    /// [`ErrorKind::Locked`] after the [timeout](WriterOptions::lock_timeout), or at once if the
    /// other writer was last used by this thread; [`ErrorKind::Cancelled`]; and as
    /// [`open`](Self::open).
    pub fn writer_with(&self, options: WriterOptions) -> Result<Writer> {
        if !self.handle.has_written() {
            // Leaves no lock file in a folder that is not an index.
            open::read_manifest(&*self.storage)?;
        }
        let lock = Waiter::new(&self.storage, &options.patience()).wait(|| Ok(()))?;
        Writer::new(self, lock, self.is_creator, options)
    }

    /// Waits for the merges that this handle's commits have made due, and lends them all of the
    /// writer's threads. Other writers go on meanwhile. A merge that then cannot get the lock for
    /// long is given up, and a later commit starts it again.
    ///
    /// # Errors
    /// That of a merge which failed, if no commit has returned it. No document is lost by it.
    pub fn wait_for_merges(&self) -> Result<()> {
        self.handle.wait_for_merges()
    }

    /// [Waits for the merges](Self::wait_for_merges), and lets go of every file that this handle and
    /// its clones keep open. Readers and a writer keep their own. The handle can still be used, and
    /// then opens the files again.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let index = lexmap::Index::create(folder.path())?;
    /// let mut writer = index.writer()?;
    /// writer.put(lexmap::Document::new("n1").text("body", "The cat likes milk"))?;
    /// writer.commit()?;
    /// drop(writer); // The next writer, in any process, can start now.
    /// index.close()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_merges`](Self::wait_for_merges).
    pub fn close(&self) -> Result<()> {
        self.handle.close()
    }

    /// Opens a snapshot of the last commit. It maps each segment and reads its footer, and loads one
    /// bit for each document of a segment that has deletions.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn reader(&self) -> Result<Reader> {
        Reader::open(Arc::clone(&self.storage), self.analyzer())
    }
}

// A handle changes only by taking a finished reader or commit.
impl UnwindSafe for Index {}
impl RefUnwindSafe for Index {}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
