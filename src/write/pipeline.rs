//! Shares inverting and flushing between the calling thread and the writer's own.
//!
//! Puts gather into batches. There is one buffer for each thread, but any thread may use any of
//! them. The workers flush first, and the caller inverts first, so that it is soon back to feeding
//! them. With one thread the caller does it all, by the same steps.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::buffer::Buffer;
use super::flush::flush;
use super::log::Log;
use super::resolve::Fresh;
use crate::analysis::Analyzer;
use crate::commit::workspace::Workspace;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};

const BATCH_BYTES: usize = 128 << 10;
/// What a document and each of its values take in memory, beyond their bytes.
const OVERHEAD: usize = 96;
/// Less memory than this for a thread would only make more segments to merge.
const MIN_SHARE: usize = 16 << 20;

#[derive(Default)]
struct Batch {
    /// Each with its epoch.
    documents: Vec<(u64, Document)>,
    bytes: usize,
}

enum Job {
    Invert(Batch, Buffer),
    Flush(Buffer),
}

#[derive(Default)]
struct State {
    batches: VecDeque<Batch>,
    queued_bytes: usize,
    open: Vec<Buffer>,
    full: Vec<Buffer>,
    /// From buffers that were flushed.
    logs: Vec<Log>,
    /// The buffers that jobs hold.
    busy: usize,
    flushed: Vec<Fresh>,
    failure: Option<Error>,
    /// No more batches will come, so whatever is open gets flushed.
    draining: bool,
    abandoned: bool,
}

struct Shared {
    workspace: Arc<Workspace>,
    analyzer: Analyzer,
    store: bool,
    threads: usize,
    /// Each buffer's part of the budget.
    share: usize,
    state: Mutex<State>,
    changed: Condvar,
}

pub(crate) struct Pipeline {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
    /// No worker starts if that would make more threads than this, counting the caller's.
    max_threads: usize,
    batch: Batch,
    epoch: u64,
}

impl Pipeline {
    pub fn new(
        workspace: Arc<Workspace>,
        analyzer: Analyzer,
        store: bool,
        threads: usize,
        memory: usize,
    ) -> Self {
        let threads = threads.min(memory / MIN_SHARE).max(1);
        let (share, state, changed) = (memory / threads, Mutex::default(), Condvar::new());
        let shared = Shared {
            workspace,
            analyzer,
            store,
            threads,
            share,
            state,
            changed,
        };
        Self {
            shared: Arc::new(shared),
            workers: Vec::new(),
            max_threads: threads,
            batch: Batch::default(),
            epoch: 0,
        }
    }

    /// Begins an epoch, which is later than that of every put so far.
    pub fn next_epoch(&mut self) -> u64 {
        self.epoch += 1;
        self.epoch
    }

    /// Leaves the writer's other threads to a merge, for now.
    pub fn limit_threads(&mut self, threads: usize) {
        self.max_threads = threads.min(self.shared.threads);
    }

    pub fn put(&mut self, document: Document) -> Result<()> {
        self.batch.bytes += document.size() + (document.fields().len() + 1) * OVERHEAD;
        self.batch.documents.push((self.epoch, document));
        if self.batch.bytes < BATCH_BYTES.min(self.shared.share / 4) {
            return Ok(());
        }
        while self.workers.len() + 1 < self.max_threads {
            let shared = Arc::clone(&self.shared);
            let worker = thread::Builder::new()
                .name("lexmap writer".into())
                .spawn(move || shared.work());
            let root = self.shared.workspace.storage.root();
            self.workers
                .push(worker.map_err(|error| Error::io(root, "start a thread", error))?);
        }
        self.queue_batch();
        let backlog = self.workers.len() * 4 * BATCH_BYTES;
        let mut state = self
            .shared
            .help_while(false, |state| state.queued_bytes > backlog);
        state.failure.take().map_or(Ok(()), Err)
    }

    fn queue_batch(&mut self) {
        self.next_epoch();
        let batch = std::mem::take(&mut self.batch);
        if !batch.documents.is_empty() {
            let mut state = self.shared.lock();
            state.queued_bytes += batch.bytes;
            state.batches.push_back(batch);
            self.shared.changed.notify_one();
        }
    }

    /// Flushes all that was put, and gives the segments made since the last call.
    pub fn drain(&mut self) -> Result<Vec<Fresh>> {
        self.queue_batch();
        self.shared.lock().draining = true;
        self.shared.changed.notify_all();
        self.shared.work();
        let state = self.stop_workers();
        match state.failure {
            Some(failure) => Err(failure),
            None => Ok(state.flushed),
        }
    }

    /// Forgets all that was put. Once this returns, no thread is writing a file.
    pub fn abandon(&mut self) {
        self.batch = Batch::default();
        self.stop_workers();
    }

    fn stop_workers(&mut self) -> State {
        self.shared.lock().abandoned = true;
        self.shared.changed.notify_all();
        for worker in self.workers.drain(..) {
            // A job that panicked has been recorded as a failure.
            let _ = worker.join();
        }
        std::mem::take(&mut self.shared.lock())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if self.shared.workspace.is_inherited() {
            // The workers are not in this process, and may have left the state half changed.
            std::mem::forget((std::mem::take(&mut self.workers), Arc::clone(&self.shared)));
        } else {
            self.stop_workers();
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does jobs until everything is flushed.
    fn work(&self) {
        let has_work = |state: &State| {
            state.busy + state.batches.len() + state.open.len() + state.full.len() > 0
        };
        drop(self.help_while(true, |state| !state.draining || has_work(state)));
    }

    fn help_while(
        &self,
        flush_first: bool,
        wanted: impl Fn(&State) -> bool,
    ) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        while wanted(&state) && !state.abandoned {
            let Some(job) = self.next_job(&mut state, flush_first) else {
                state = self
                    .changed
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            state.busy += 1;
            drop(state);
            let _guard = FailOnPanic(self);
            state = self.run(job);
            state.busy -= 1;
            self.changed.notify_all();
        }
        state
    }

    fn next_job(&self, state: &mut State, flush_first: bool) -> Option<Job> {
        let has_buffer = !state.open.is_empty() || state.busy + state.full.len() < self.threads;
        if has_buffer
            && (!flush_first || state.full.is_empty())
            && let Some(batch) = state.batches.pop_front()
        {
            state.queued_bytes -= batch.bytes;
            let new = || {
                Buffer::new(
                    self.analyzer.clone(),
                    self.store,
                    self.share,
                    state.logs.pop().unwrap_or_default(),
                )
            };
            return Some(Job::Invert(batch, state.open.pop().unwrap_or_else(new)));
        }
        state
            .full
            .pop()
            .or_else(|| state.open.pop_if(|_| state.draining))
            .map(Job::Flush)
    }

    fn run(&self, job: Job) -> MutexGuard<'_, State> {
        match job {
            Job::Invert(batch, mut buffer) => {
                let added = buffer.add_all(&batch.documents);
                drop(batch);
                let mut state = self.lock();
                match added {
                    Ok(()) if buffer.is_full() => state.full.push(buffer),
                    Ok(()) => state.open.push(buffer),
                    Err(reason) => state.fail(super::no_memory(reason)),
                }
                state
            }
            Job::Flush(buffer) => {
                let flushed = flush(buffer, &self.workspace);
                let mut state = self.lock();
                match flushed {
                    Ok((fresh, log)) => {
                        state.flushed.push(fresh);
                        state.logs.push(log);
                    }
                    Err(failure) => state.fail(failure),
                }
                state
            }
        }
    }
}

impl State {
    fn fail(&mut self, failure: Error) {
        self.failure.get_or_insert(failure);
        self.abandoned = true;
    }
}

/// Keeps a bug in one thread from hanging the others, or from losing documents unnoticed.
struct FailOnPanic<'a>(&'a Shared);

impl Drop for FailOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.lock().fail(Error::new(
                ErrorKind::WriterStopped,
                "a writer thread panicked",
            ));
            self.0.changed.notify_all();
        }
    }
}
