//! Shares inverting and flushing between the calling thread and the writer's own.
//!
//! Puts gather into batches. There is one buffer for each thread, but any thread may use any of
//! them: a batch is *added* to an open buffer, a full buffer is *sorted*, and a sorted one is
//! *flushed*. The workers take the latest of these steps that there is, and the caller the earliest.
//!
//! While the caller is at a step, nobody gets new documents. So it leaves the flushes, which are
//! long, to the workers. With one thread the caller does it all, by the same steps, but adds each
//! document as it comes: it is then still in the cache, and the next one reuses its memory.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::buffer::Buffer;
use super::deletes::FlushedSegment;
use super::flush::SortedBuffer;
use super::log::Log;
use super::sequence::SequenceNumber;
use super::substrings::Substrings;
use crate::analysis::Analyzer;
use crate::commit::workspace::Workspace;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::pool;

/// A millisecond or two of work: enough to dwarf the handover, and still in the cache after it.
const BATCH_BYTES: usize = 128 << 10;
/// The caller helps once this many batches wait for each worker, which keeps them fed meanwhile.
const BACKLOG_BATCHES: usize = 4;
/// What a document and each of its values take in memory, beyond their bytes.
const OVERHEAD: usize = 96;
/// Less memory than this for a thread would only make more segments to merge.
const MIN_SHARE: usize = 16 << 20;

#[derive(Default)]
struct Batch {
    documents: Vec<(SequenceNumber, Document)>,
    bytes: usize,
}

enum Job {
    Add(Batch, Buffer),
    Sort(Buffer),
    Flush(SortedBuffer),
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The caller, which has more documents to bring.
    Feeder,
    /// A worker, or the caller once it has no more.
    Worker,
}

#[derive(Default)]
struct State {
    batches: VecDeque<Batch>,
    queued_bytes: usize,
    substring_fields: Arc<[String]>,
    open: Vec<Buffer>,
    full: Vec<Buffer>,
    sorted: Vec<SortedBuffer>,
    /// From buffers that were flushed.
    logs: Vec<Log>,
    /// The buffers that jobs hold.
    busy: usize,
    flushed: Vec<FlushedSegment>,
    /// A buffer has filled up, so there will be several segments, and a merge of them.
    has_overflowed: bool,
    /// Threads that have run out of jobs for good, whose share a flush may take.
    spare_threads: usize,
    /// The threads that wait for a change.
    sleepers: usize,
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
    /// The open buffer, if there is only one thread.
    own: Option<Box<Buffer>>,
    sequence: SequenceNumber,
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
        let shared = Shared {
            workspace,
            analyzer,
            store,
            threads,
            share: memory / threads,
            state: Mutex::default(),
            changed: Condvar::new(),
        };
        Self {
            shared: Arc::new(shared),
            workers: Vec::new(),
            max_threads: threads,
            batch: Batch::default(),
            own: None,
            sequence: 0,
        }
    }

    /// A number that is above those of all the puts so far, and that later ones will share.
    pub fn next_sequence_number(&mut self) -> SequenceNumber {
        self.sequence += 1;
        self.sequence
    }

    /// The fields that get an index of substrings. No put may be waiting.
    pub fn index_substrings(&self, fields: Vec<String>) {
        self.shared.lock().substring_fields = fields.into();
    }

    /// Leaves the writer's other threads to a merge, for now.
    pub fn limit_threads(&mut self, threads: usize) {
        self.max_threads = threads.min(self.shared.threads);
    }

    pub fn put(&mut self, document: Document) -> Result<()> {
        if self.shared.threads == 1 {
            return self.add_alone(document);
        }
        self.batch.bytes += document.size() + (document.fields().len() + 1) * OVERHEAD;
        self.batch.documents.push((self.sequence, document));
        if self.batch.bytes < BATCH_BYTES.min(self.shared.share / 4) {
            return Ok(());
        }
        let backlog = (self.max_threads - 1) * BACKLOG_BATCHES * BATCH_BYTES;
        let queued = self.queue_batch();
        if self.workers.is_empty() && queued <= backlog.min(BACKLOG_BATCHES * BATCH_BYTES) {
            // A small commit is best left to one thread, which makes one segment of it.
            return Ok(());
        }
        self.start_workers()?;
        let is_alone = self.workers.is_empty();
        let role = if is_alone { Role::Worker } else { Role::Feeder };
        let mut state = self.shared.help_while(role, |state| {
            state.queued_bytes > backlog || (is_alone && state.full.len() + state.sorted.len() > 0)
        });
        state.failure.take().map_or(Ok(()), Err)
    }

    fn add_alone(&mut self, document: Document) -> Result<()> {
        let shared = &*self.shared;
        let buffer = (self.own).get_or_insert_with(|| shared.new_buffer(&mut shared.lock()).into());
        let guard = FailOnPanic(shared);
        (buffer.add_all(&[(self.sequence, document)])).map_err(super::no_memory)?;
        drop(guard);
        let Some(full) = self.own.take_if(|buffer| buffer.is_full()) else {
            return Ok(());
        };
        self.sequence += 1;
        let mut state = shared.lock();
        state.has_overflowed = true;
        state.full.push(*full);
        drop(state);
        let mut state = shared.help_while(Role::Worker, |state| state.idle_buffers() > 0);
        state.failure.take().map_or(Ok(()), Err)
    }

    fn start_workers(&mut self) -> Result<()> {
        while self.workers.len() + 1 < self.max_threads {
            let shared = Arc::clone(&self.shared);
            let builder = thread::Builder::new().name("lexmap writer".into());
            let worker = builder.spawn(move || shared.work());
            let root = self.shared.workspace.storage.root();
            let worker = worker.map_err(|error| Error::io(root, "start a thread", error))?;
            self.workers.push(worker);
        }
        Ok(())
    }

    /// Gives the bytes that are now queued.
    fn queue_batch(&mut self) -> usize {
        self.next_sequence_number();
        let batch = std::mem::take(&mut self.batch);
        let mut state = self.shared.lock();
        state.open.extend(self.own.take().map(|buffer| *buffer));
        if !batch.documents.is_empty() {
            state.queued_bytes += batch.bytes;
            state.batches.push_back(batch);
            if state.sleepers > 0 {
                self.shared.changed.notify_one();
            }
        }
        state.queued_bytes
    }

    /// Flushes all that was put, and gives the segments made since the last call.
    pub fn drain(&mut self) -> Result<Vec<FlushedSegment>> {
        self.queue_batch();
        let mut state = self.shared.lock();
        state.draining = true;
        self.shared.wake(&state);
        drop(state);
        self.shared.work();
        let state = self.join_workers();
        state.failure.map_or(Ok(state.flushed), Err)
    }

    /// Forgets all that was put. Once this returns, no thread is writing a file.
    pub fn abandon(&mut self) {
        (self.batch, self.own) = (Batch::default(), None);
        let mut state = self.shared.lock();
        state.abandoned = true;
        self.shared.wake(&state);
        drop(state);
        self.join_workers();
    }

    fn join_workers(&mut self) -> State {
        for worker in self.workers.drain(..) {
            // A job that panicked has been recorded as a failure.
            let _ = worker.join();
        }
        let mut state = self.shared.lock();
        let ended = std::mem::take(&mut *state);
        state.substring_fields = Arc::clone(&ended.substring_fields);
        ended
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if self.shared.workspace.is_inherited() {
            // The workers are not in this process, and may have left the state half changed.
            std::mem::forget((std::mem::take(&mut self.workers), Arc::clone(&self.shared)));
        } else {
            self.abandon();
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        pool::lock(&self.state)
    }

    /// A notification is a system call even if nobody waits, and a small commit would make seven.
    fn wake(&self, state: &State) {
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Does jobs until none is left to start. Each busy thread sees its own buffer through.
    fn work(&self) {
        let wanted =
            |state: &State| !state.draining || state.batches.len() + state.idle_buffers() > 0;
        self.help_while(Role::Worker, wanted).spare_threads += 1;
    }

    fn help_while(&self, role: Role, wanted: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        while wanted(&state) && !state.abandoned {
            let Some(job) = self.next_job(&mut state, role) else {
                state.sleepers += 1;
                state = (self.changed.wait(state)).unwrap_or_else(PoisonError::into_inner);
                state.sleepers -= 1;
                continue;
            };
            state.busy += 1;
            drop(state);
            let _guard = FailOnPanic(self);
            let outcome = self.run(job);
            state = outcome.unwrap_or_else(|failure| self.fail(failure));
            state.busy -= 1;
            self.wake(&state);
        }
        state
    }

    fn next_job(&self, state: &mut State, role: Role) -> Option<Job> {
        if role == Role::Feeder {
            return self
                .next_addition(state)
                .or_else(|| state.full.pop().map(Job::Sort));
        }
        (state.sorted.pop().map(Job::Flush))
            .or_else(|| state.full.pop().map(Job::Sort))
            .or_else(|| self.next_addition(state))
            .or_else(|| state.open.pop_if(|_| state.draining).map(Job::Sort))
    }

    fn next_addition(&self, state: &mut State) -> Option<Job> {
        if state.open.is_empty() && state.busy + state.idle_buffers() == self.threads {
            return None;
        }
        let batch = state.batches.pop_front()?;
        state.queued_bytes -= batch.bytes;
        let buffer = state.open.pop().unwrap_or_else(|| self.new_buffer(state));
        Some(Job::Add(batch, buffer))
    }

    fn new_buffer(&self, state: &mut State) -> Buffer {
        let log = state.logs.pop().unwrap_or_default();
        let mut buffer = Buffer::new(self.analyzer.clone(), self.store, self.share, log);
        buffer.substrings = Substrings::new(Arc::clone(&state.substring_fields), self.store);
        buffer
    }

    /// Does the job with the state unlocked, and then records its outcome there.
    fn run(&self, job: Job) -> Result<MutexGuard<'_, State>> {
        match job {
            Job::Add(batch, mut buffer) => {
                (buffer.add_all(&batch.documents)).map_err(super::no_memory)?;
                drop(batch);
                let mut state = self.lock();
                if buffer.is_full() {
                    state.has_overflowed = true;
                    state.full.push(buffer);
                } else {
                    state.open.push(buffer);
                }
                Ok(state)
            }
            Job::Sort(buffer) => {
                let sorted = SortedBuffer::new(buffer).map_err(super::no_memory)?;
                let mut state = self.lock();
                state.sorted.push(sorted);
                Ok(state)
            }
            Job::Flush(sorted) => {
                let is_temporary = self.lock().has_overflowed;
                let spare_threads = || std::mem::take(&mut self.lock().spare_threads);
                let (flushed, log) = sorted.flush(&self.workspace, is_temporary, spare_threads)?;
                let mut state = self.lock();
                state.flushed.push(flushed);
                state.logs.push(log);
                Ok(state)
            }
        }
    }

    fn fail(&self, failure: Error) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        state.failure.get_or_insert(failure);
        state.abandoned = true;
        state
    }
}

impl State {
    /// Those that no job holds.
    fn idle_buffers(&self) -> usize {
        self.open.len() + self.full.len() + self.sorted.len()
    }
}

/// Keeps a bug in one thread from hanging the others, or from losing documents unnoticed.
struct FailOnPanic<'a>(&'a Shared);

impl Drop for FailOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            drop(self.0.fail(Error::new(
                ErrorKind::WriterStopped,
                "a writer thread panicked",
            )));
            self.0.changed.notify_all();
        }
    }
}
