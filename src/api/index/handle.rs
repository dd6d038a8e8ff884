//! What the clones of an index's handle and its writers share, so that a small commit is cheap.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::latest::Latest;
use crate::commit::lock::WriteLock;
use crate::commit::publish::Publisher;
use crate::error::Result;
use crate::merge::{MergeOptions, Merges, Scheduler};
use crate::pool::{self, lock};
use crate::storage::{Process, Storage};

#[derive(Default)]
pub(in crate::api) struct Handle {
    pub(super) latest: Latest,
    writing: Writing,
    /// 0 until it is known. Finding it out takes a tenth of a small commit.
    cores: AtomicUsize,
}

/// The last commit that one process's writers know of, and their merges.
struct Writing {
    owner: Process,
    merges: Mutex<Option<Arc<Merges>>>,
    /// That of a forked child, which must not touch its parent's mutex.
    of_child: OnceLock<Box<Self>>,
}

impl Default for Writing {
    fn default() -> Self {
        Self {
            owner: Process::current(),
            merges: Mutex::default(),
            of_child: OnceLock::new(),
        }
    }
}

impl Handle {
    fn merges(&self) -> &Mutex<Option<Arc<Merges>>> {
        let mut writing = &self.writing;
        while !writing.owner.is_current() {
            writing = writing.of_child.get_or_init(Box::default);
        }
        &writing.merges
    }

    /// As [`pool::thread_count`].
    pub fn thread_count(&self, wanted: usize) -> usize {
        if wanted > 0 {
            return wanted;
        }
        if self.cores.load(Relaxed) == 0 {
            self.cores.store(pool::thread_count(0), Relaxed);
        }
        self.cores.load(Relaxed)
    }

    pub fn has_written(&self) -> bool {
        lock(self.merges()).is_some()
    }

    /// Keeps a publisher that has the write lock.
    pub fn adopt(&self, publisher: Publisher) {
        *lock(self.merges()) = Some(Arc::new(Merges::new(publisher)));
    }

    /// Starts a writer's turn. See [`Publisher::open`] for `saw_creation`.
    pub fn begin(
        &self,
        storage: &Arc<dyn Storage>,
        saw_creation: bool,
        write_lock: WriteLock,
        options: MergeOptions,
    ) -> Result<Scheduler> {
        let known = lock(self.merges()).clone();
        let merges = match known {
            Some(merges) if merges.can_serve_a_writer() => merges,
            earlier => {
                earlier.iter().for_each(|earlier| earlier.cancel());
                let merges = Arc::new(Merges::new(Publisher::open(storage, saw_creation)?));
                earlier.iter().for_each(|earlier| merges.succeed(earlier));
                *lock(self.merges()) = Some(Arc::clone(&merges));
                merges
            }
        };
        Scheduler::begin(merges, write_lock, options)
    }

    pub fn wait_for_merges(&self) -> Result<()> {
        let merges = lock(self.merges()).clone();
        finish(merges)
    }

    pub fn close(&self) -> Result<()> {
        let outcome = self.wait_for_merges();
        let merges = lock(self.merges()).take();
        self.latest.clear();
        outcome.and(finish(merges))
    }
}

fn finish(merges: Option<Arc<Merges>>) -> Result<()> {
    merges.map_or(Ok(()), |merges| {
        merges.wait();
        merges.take_failure()
    })
}
