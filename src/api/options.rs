//! What is chosen when an index is created, and when a writer is opened.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::commit::lock::{DEFAULT_TIMEOUT, Patience};
use crate::commit::manifest::Manifest;
use crate::merge::{MergeMode, MergeOptions, Progress};

/// What an index keeps for life.
///
/// ```
/// use lexmap::{Analyzer, Settings};
/// let german = Settings::new().analyzer(Analyzer::standard().with_language("de")?);
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(super) analyzer: Analyzer,
    pub(super) store: bool,
}

impl Settings {
    /// The standard analyzer, and stored documents.
    pub fn new() -> Self {
        Self {
            analyzer: Analyzer::standard(),
            store: true,
        }
    }

    /// How documents and queries are turned into terms.
    pub fn analyzer(self, analyzer: Analyzer) -> Self {
        Self { analyzer, ..self }
    }

    /// Whether to keep a compressed copy of each document. Without it the index is smaller, and
    /// gives back only ids: no fields, no snippets, and no keywords or summary of an id.
    pub fn store_documents(self, store: bool) -> Self {
        Self { store, ..self }
    }

    /// That of a new index.
    pub(super) fn manifest(&self) -> Manifest {
        Manifest::new(self.analyzer.spec(), self.store)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

/// The resources of one writer. None of them changes any search's result.
///
/// ```
/// let modest = lexmap::WriterOptions::new().threads(1).memory(32 << 20);
/// ```
#[derive(Clone)]
#[must_use]
pub struct WriterOptions {
    pub(super) threads: usize,
    pub(super) memory: usize,
    auto_merge: bool,
    background_merges: bool,
    lock_timeout: Duration,
    pub(crate) cancellation: Cancellation,
    pub(super) progress: Arc<Progress>,
}

impl WriterOptions {
    /// All cores, 256 MiB, automatic merges in the background, and ten seconds for the lock.
    pub fn new() -> Self {
        Self {
            threads: 0,
            memory: 256 << 20,
            auto_merge: true,
            background_merges: true,
            lock_timeout: DEFAULT_TIMEOUT,
            cancellation: Cancellation::default(),
            progress: Arc::new(|_, _| {}),
        }
    }

    /// The most threads to use, counting the caller's; 0 for one to each core. The others start
    /// only once there is enough work to share, and end with the next commit or the merges that it
    /// starts. With 1 no thread ever starts, so merges run in the commit.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The bytes that documents may take in memory before they are written to a segment. It is
    /// shared by all threads. A document must fit in memory even if it exceeds this.
    pub fn memory(self, bytes: usize) -> Self {
        Self {
            memory: bytes,
            ..self
        }
    }

    /// Whether a commit leads to the merges that are due. If you turn it off, call
    /// [`Writer::merge`](crate::Writer::merge) when there is time: searches slow down as segments
    /// pile up.
    pub fn auto_merge(self, auto_merge: bool) -> Self {
        Self { auto_merge, ..self }
    }

    /// Whether the merges that are due run after the commit, on up to half of the writer's threads,
    /// or else in it. Without it a large load finishes sooner, since only its merged segment is
    /// synced, but other writers wait meanwhile. An index's first load is always merged in its commit.
    pub fn background_merges(self, background_merges: bool) -> Self {
        Self {
            background_merges,
            ..self
        }
    }

    /// How long to wait for another writer to finish; zero not to wait. Writers get their turns in
    /// the order in which they came.
    pub fn lock_timeout(self, lock_timeout: Duration) -> Self {
        Self {
            lock_timeout,
            ..self
        }
    }

    /// While `flag` is set, a call that is waiting for the lock, writing or merging soon fails with
    /// [`Cancelled`](crate::ErrorKind::Cancelled), and the writer must then be rolled back.
    /// Background merges give up, and start again after a later commit. No commit is lost.
    pub fn cancel_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancellation.flag = Some(flag);
        self
    }

    /// As [`cancel_flag`](Self::cancel_flag), for a program that hears of an interrupt only when it
    /// asks, as Python does. Each thread that works on a call asks about once a millisecond.
    /// Background merges never ask.
    pub fn cancel_when(mut self, is_cancelled: fn() -> bool) -> Self {
        self.cancellation.poll = Some(is_cancelled);
        self
    }

    /// Is called now and then during each merge, from any of its threads, with the work done and
    /// the whole.
    pub fn progress(self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self {
            progress: Arc::new(report),
            ..self
        }
    }

    pub(super) fn patience(&self) -> Patience {
        Patience {
            timeout: self.lock_timeout,
            cancellation: self.cancellation.clone(),
        }
    }

    pub(super) fn for_merges(&self) -> MergeOptions {
        MergeOptions {
            mode: self.merge_mode(),
            threads: self.threads,
            progress: Arc::clone(&self.progress),
            cancellation: self.cancellation.clone(),
        }
    }

    fn merge_mode(&self) -> MergeMode {
        if !self.auto_merge {
            MergeMode::Never
        } else if self.background_merges && self.threads != 1 {
            MergeMode::Background
        } else {
            MergeMode::InCommit
        }
    }
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for WriterOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriterOptions")
            .field("threads", &self.threads)
            .field("memory", &self.memory)
            .field("auto_merge", &self.auto_merge)
            .field("background_merges", &self.background_merges)
            .field("lock_timeout", &self.lock_timeout)
            .finish_non_exhaustive()
    }
}
