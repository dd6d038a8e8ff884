//! Decides when and where merges run: small ones in the commit, and the rest on a thread of the
//! writer's own.
//!
//! A background merge takes segments of the last commit, and publishes its output itself, as a
//! commit with the same documents. The thread lives only while merges are due.
//!
//! Small segments would pile up behind a long merge. So at each *checkpoint*, between two writes of
//! its file, a merge stands aside for one that is much smaller, which runs on the same thread.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::finished::FinishedMerge;
use super::{Merger, Progress};
use crate::commit::manifest::Manifest;
use crate::commit::publish::Publisher;
use crate::commit::workspace::Workspace;
use crate::error::{Error, ErrorKind, Result};
use crate::pool::lock;
use crate::segment::LiveSegment;

/// A merge of up to this many bytes takes about as long as the syncs that publishing it apart would
/// cost, so the commit does it.
const SMALL_MERGE_BYTES: u64 = 128 << 10;
/// A merge stands aside only for one that is this many times smaller, so few are ever under way.
const PREEMPTION_RATIO: u64 = 4;
/// Merges have fallen behind once more segments than this wait for one. The policy leaves about a
/// third as many, and each costs every search and every commit a lookup.
const MAX_WAITING_SEGMENTS: usize = 32;

/// Where the merges that are due run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MergeMode {
    Never,
    InCommit,
    Background,
}

/// What a writer shares with its merge thread.
pub(crate) struct State {
    pub publisher: Publisher,
    /// Those of the next commit: the last commit's, perhaps with more deletions, and new ones. No
    /// two of their live documents have the same id.
    pub segments: Vec<LiveSegment>,
    /// The ids of the inputs of the merges under way.
    merging: HashSet<u128>,
    /// Of a background merge, until it has been reported. No merge starts meanwhile.
    failure: Option<Error>,
    #[cfg(any(test, fuzzing))]
    turns: stepping::Turns,
}

struct Shared {
    state: Mutex<State>,
    /// Signals that fewer segments wait, or that the thread has ended.
    changed: Condvar,
    /// Changes only while `state` is locked.
    is_running: AtomicBool,
    is_cancelled: AtomicBool,
    workspace: Arc<Workspace>,
    threads: usize,
    progress: Arc<Progress>,
}

pub(crate) struct Scheduler {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    mode: MergeMode,
    small_merge_bytes: u64,
}

impl State {
    /// Those of `segments` that no merge has taken, and those that one has.
    fn split(&self, segments: &[LiveSegment]) -> (Vec<LiveSegment>, Vec<LiveSegment>) {
        let is_waiting = |segment: &LiveSegment| !self.merging.contains(&segment.stamp().id);
        segments.iter().cloned().partition(is_waiting)
    }

    /// The segments of the last commit that no merge has taken.
    fn waiting(&self) -> Vec<LiveSegment> {
        self.split(&self.publisher.current().segments).0
    }

    fn is_behind(&self) -> bool {
        self.waiting().len() > MAX_WAITING_SEGMENTS
    }

    /// The inputs of the next background merge, if one of up to `max_bytes` is due.
    fn due(&self, max_bytes: u64) -> Option<Vec<LiveSegment>> {
        if self.failure.is_some() {
            return None;
        }
        super::take_due(&mut self.waiting(), max_bytes)
    }

    /// Publishes a merge, and brings it into the writer's transaction too.
    fn finish(&mut self, workspace: &Workspace, merge: &FinishedMerge) -> Result<()> {
        let current = self.publisher.current();
        let manifest = current.manifest.clone();
        let committed = merge.apply(&current.segments)?;
        let uncommitted = merge.apply(&self.segments)?;
        (self.publisher).publish_from(workspace, manifest, committed)?;
        self.segments = uncommitted;
        Ok(())
    }
}

impl Scheduler {
    /// `threads` is all that the writer may use.
    pub fn new(
        publisher: Publisher,
        mode: MergeMode,
        threads: usize,
        progress: Arc<Progress>,
    ) -> Self {
        let workspace = Arc::clone(&publisher.workspace);
        let state = State {
            segments: publisher.current().segments.clone(),
            publisher,
            merging: HashSet::new(),
            failure: None,
            #[cfg(any(test, fuzzing))]
            turns: stepping::Turns::default(),
        };
        let shared = Shared {
            state: Mutex::new(state),
            changed: Condvar::new(),
            is_running: AtomicBool::new(false),
            is_cancelled: AtomicBool::new(false),
            workspace,
            threads,
            progress,
        };
        Self {
            shared: Arc::new(shared),
            thread: None,
            mode,
            small_merge_bytes: SMALL_MERGE_BYTES,
        }
    }

    /// No background merge starts or finishes while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.shared.state)
    }

    /// Merges in the caller's time, within the writer's transaction.
    pub fn merger(&self) -> Merger<'_> {
        Merger {
            workspace: &self.shared.workspace,
            threads: self.shared.threads,
            progress: &*self.shared.progress,
        }
    }

    /// The writer's threads that no background merge is using, counting the caller's.
    pub fn free_threads(&self) -> usize {
        if self.shared.is_running.load(SeqCst) {
            self.shared.threads.div_ceil(2)
        } else {
            self.shared.threads
        }
    }

    /// Publishes the transaction's segments under `manifest`, and sees to the merges that are due.
    pub fn commit(&mut self, manifest: Manifest) -> Result<()> {
        let shared = Arc::clone(&self.shared);
        let mut state = shared.wait_while(State::is_behind);
        if self.mode != MergeMode::Never {
            // To be behind still, there must be no thread: earlier ones failed, or were killed.
            let max_bytes = match self.mode {
                MergeMode::Background if !state.is_behind() => self.small_merge_bytes,
                _ => u64::MAX,
            };
            let (waiting, mut segments) = state.split(&state.segments);
            segments.extend(self.merger().merge_due(waiting, max_bytes)?);
            state.segments = segments;
        }
        let segments = state.segments.clone();
        state.publisher.publish(manifest, segments)?;
        if self.mode == MergeMode::Background
            && !shared.is_running.load(SeqCst)
            && state.due(u64::MAX).is_some()
        {
            self.start_thread();
        }
        Ok(())
    }

    /// The state is locked. If no thread can start, later commits try again and at last merge.
    fn start_thread(&mut self) {
        self.join();
        let shared = Arc::clone(&self.shared);
        let builder = thread::Builder::new().name("lexmap merge".into());
        self.thread = builder.spawn(move || shared.run()).ok();
        self.shared.is_running.store(self.thread.is_some(), SeqCst);
    }

    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            // A merge that panicked has been recorded as a failure.
            let _ = thread.join();
        }
    }

    /// Returns once the background merges have ended, and their thread too.
    pub fn wait(&mut self) {
        drop(self.shared.wait_while(|_| true));
        self.join();
    }

    /// As [`wait`](Self::wait), but they give up at their next checkpoint.
    pub fn cancel(&mut self) {
        self.shared.is_cancelled.store(true, SeqCst);
        self.wait();
        self.shared.is_cancelled.store(false, SeqCst);
    }

    /// Reports, once, that a background merge has failed.
    pub fn take_failure(&self) -> Result<()> {
        self.state().failure.take().map_or(Ok(()), Err)
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        if self.shared.workspace.is_inherited() {
            // The thread is not in this process, and may have left the state half changed.
            std::mem::forget((self.thread.take(), Arc::clone(&self.shared)));
        } else {
            self.cancel();
        }
    }
}

impl Shared {
    /// Locks the state once `condition` is false, or the merge thread has ended.
    fn wait_while(&self, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        while self.is_running.load(SeqCst) && condition(&state) {
            #[cfg(any(test, fuzzing))]
            self.grant_turn(&mut state);
            state = (self.changed.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
        state
    }

    /// The merge thread.
    fn run(self: &Arc<Self>) {
        loop {
            #[cfg(any(test, fuzzing))]
            self.await_turn();
            let state = lock(&self.state);
            match state.due(u64::MAX) {
                Some(inputs) if self.check_wanted().is_ok() => {
                    self.merge(state, &inputs, &*self.progress);
                }
                _ => {
                    self.is_running.store(false, SeqCst);
                    self.changed.notify_all();
                    return;
                }
            }
        }
    }

    /// Takes `inputs`, merges them with the state unlocked, and publishes the output or records the
    /// failure.
    fn merge(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, State>,
        inputs: &[LiveSegment],
        progress: &Progress,
    ) {
        let ids = || inputs.iter().map(|input| input.stamp().id);
        state.merging.extend(ids());
        drop(state);
        self.changed.notify_all();

        let shared = Arc::clone(self);
        let max_bytes = super::live_bytes(inputs) / PREEMPTION_RATIO;
        let checkpoint = Box::new(move || shared.checkpoint(max_bytes));
        let workspace = self.workspace.for_background(checkpoint);
        let merger = Merger {
            workspace: &workspace,
            threads: (self.threads / 2).max(1),
            progress,
        };
        let merge_and_publish = AssertUnwindSafe(|| {
            let output = merger.merge(inputs)?;
            // Before the lock is taken, so that no commit waits for it.
            workspace.sync_files(|_| true)?;
            #[cfg(any(test, fuzzing))]
            self.await_turn();
            let mut state = lock(&self.state);
            self.check_wanted()?;
            state.finish(&workspace, &FinishedMerge { inputs, output })
        });
        // The progress callback is the application's, and a commit may be waiting for this thread.
        let result = panic::catch_unwind(merge_and_publish)
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::WriterStopped, "a thread panicked")));

        let mut state = lock(&self.state);
        for id in ids() {
            state.merging.remove(&id);
        }
        if let Err(error) = result {
            state.publisher.abandon(&workspace);
            if error.kind() != ErrorKind::Cancelled {
                let error = error.and("a background merge failed, and no commit is lost");
                state.failure.get_or_insert(error);
            }
        }
    }

    /// Runs one merge of up to `max_bytes` if it is due: only one, so that the caller's advances.
    fn checkpoint(self: &Arc<Self>, max_bytes: u64) -> Result<()> {
        #[cfg(any(test, fuzzing))]
        self.await_turn();
        self.check_wanted()?;
        let state = lock(&self.state);
        if let Some(inputs) = state.due(max_bytes) {
            self.merge(state, &inputs, &|_, _| {});
        }
        self.check_wanted()
    }

    /// Fails if merges are to give up. Whatever poisoned the writer is reported where it happened.
    fn check_wanted(&self) -> Result<()> {
        if self.is_cancelled.load(SeqCst) || self.workspace.is_poisoned() {
            return Err(Error::new(ErrorKind::Cancelled, "the merge was stopped"));
        }
        self.workspace.check_cancelled()
    }
}

#[cfg(any(test, fuzzing))]
mod stepping;
