//! The merges of one handle, which run on a thread of their own and outlast its writers.
//!
//! A background merge takes segments of the last commit, and publishes its output itself, as a
//! commit with the same documents. It needs the write lock only for that: it borrows that of the
//! handle's writer if one is open, and otherwise waits its turn. The thread lives only while merges
//! are due, and one handle merges an index at a time.
//!
//! Small segments would pile up behind a long merge. So at each *checkpoint*, between two writes of
//! its file, a merge stands aside for one that is much smaller, which runs on the same thread.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::MergeOptions;
use crate::cancel::Cancellation;
use crate::commit::lock::{self, Patience, Waiter};
use crate::commit::names::FileKind;
use crate::commit::publish::Publisher;
use crate::commit::workspace::Workspace;
use crate::error::{Error, ErrorKind, Result};
use crate::merge::finished::FinishedMerge;
use crate::merge::policy::Load;
use crate::merge::{self, Merger, Progress};
use crate::pool::lock;
use crate::segment::LiveSegment;
use crate::storage::Lock;

/// A merge stands aside only for one that is this many times smaller, so few are ever under way.
const PREEMPTION_RATIO: u64 = 4;
/// Merges have fallen behind once more segments than this wait for one. The policy leaves about a
/// third as many, and each costs every search and every commit a lookup.
const MAX_WAITING_SEGMENTS: usize = 32;
/// The thread starts after this long, since a caller that waits for it by then has threads to lend.
const START_DELAY: Duration = Duration::from_millis(3);
/// A finished merge waits for the write lock this many times as long as it took, and then gives up.
const WAIT_RATIO: u32 = 4;
/// The least that it waits while a caller is waiting for it. Otherwise it waits as a writer does.
const MIN_WAIT: Duration = Duration::from_millis(250);
/// The thread merges small segments once this many have gathered,
const GATHERED_SEGMENTS: usize = 20;
/// or once there has been no commit for this long. After that, it ends.
const IDLE: Duration = Duration::from_millis(20);

pub(super) fn has_gathered(segments: &[LiveSegment]) -> bool {
    super::count_small(segments) >= GATHERED_SEGMENTS
}

type MergeLock = Arc<dyn Lock>;

/// What a handle's writers share with its merge thread.
pub(crate) struct State {
    pub publisher: Publisher,
    /// Those of the next commit: the last commit's, perhaps with more changes, and new ones. No two
    /// of their live documents have the same id. Empty while no writer is open.
    pub segments: Vec<LiveSegment>,
    /// Whether a writer is open, and so the write lock is held.
    pub(super) has_writer: bool,
    /// Those that the handle's writers have made.
    pub(super) commits: u64,
    /// The ids of the inputs of the merges under way.
    pub(super) merging: HashSet<u128>,
    /// Of a background merge, until it has been reported. No merge starts meanwhile.
    failure: Option<Error>,
    /// Present while the thread runs.
    run: Option<Run>,
    /// The number of threads that have been started, and the last of them.
    runs: u64,
    thread: Option<JoinHandle<()>>,
    #[cfg(any(test, fuzzing))]
    pub(super) turns: super::stepping::Turns,
}

struct Run {
    /// Those of the last writer that made a merge due.
    options: MergeOptions,
    /// Smaller merges are left to the commits, unless it `takes_small`.
    min_bytes: u64,
    takes_small: bool,
    /// Whether another handle had the merge lock when a merge was last due.
    is_excluded: bool,
    /// The number of commits at which the handle was last found idle.
    idle_at: Option<u64>,
    /// Once a caller is waiting: the ids of the segments that it waits for. Others are not merged,
    /// or other writers could keep it waiting for ever.
    awaited: Option<HashSet<u128>>,
}

pub(super) struct Shared {
    pub state: Mutex<State>,
    /// Signals that fewer segments wait, that the thread has ended, or that a caller waits for it.
    pub changed: Condvar,
    /// Whether the state has a run, for those that do not lock it.
    is_running: AtomicBool,
    is_cancelled: AtomicBool,
    workspace: Arc<Workspace>,
}

/// Dropping it finishes the merges that are due.
pub(crate) struct Merges(pub(super) Arc<Shared>);

fn id(segment: &LiveSegment) -> u128 {
    segment.stamp().id
}

fn stopped() -> Error {
    Error::new(ErrorKind::Cancelled, "the merge was stopped")
}

impl State {
    /// Those of `segments` that no merge has taken, and those that one has.
    pub(super) fn split(&self, segments: &[LiveSegment]) -> (Vec<LiveSegment>, Vec<LiveSegment>) {
        let is_waiting = |segment: &LiveSegment| !self.merging.contains(&id(segment));
        segments.iter().cloned().partition(is_waiting)
    }

    /// The segments of the last commit that no merge has taken.
    pub(super) fn waiting(&self) -> Vec<LiveSegment> {
        self.split(&self.publisher.current().segments).0
    }

    pub(super) fn is_behind(&self) -> bool {
        self.publisher.current().segments.len() > MAX_WAITING_SEGMENTS
            && self.waiting().len() > MAX_WAITING_SEGMENTS
    }

    /// To wait for another handle's merge would keep that from the write lock, which it needs.
    pub(super) fn holds_up_commits(&self) -> bool {
        self.is_behind() && self.run.as_ref().is_some_and(|run| !run.is_excluded)
    }

    fn awaited(&self) -> Option<&HashSet<u128>> {
        self.run.as_ref()?.awaited.as_ref()
    }

    /// Takes in other writers' commits. While a writer is open, there are none.
    fn catch_up(&mut self) -> Result<()> {
        if self.has_writer {
            return Ok(());
        }
        self.publisher.catch_up()
    }

    /// The inputs of the next merge, and the right to make it.
    fn next_merge(&mut self) -> Result<Option<(Vec<LiveSegment>, MergeLock)>> {
        if self.due().is_none() {
            return Ok(None);
        }
        let claim = self.publisher.claim_merges()?;
        (self.run.iter_mut()).for_each(|run| run.is_excluded = claim.is_none());
        let Some(claim) = claim else {
            return Ok(None);
        };
        self.catch_up()?;
        Ok(self.due().map(|inputs| (inputs, claim)))
    }

    fn due(&self) -> Option<Vec<LiveSegment>> {
        let run = self.run.as_ref().filter(|_| self.failure.is_none())?;
        let mut waiting = self.waiting();
        waiting.retain(|segment| self.awaited().is_none_or(|ids| ids.contains(&id(segment))));
        let takes_small = run.takes_small && (has_gathered(&waiting) || !self.expects_commits());
        let due = merge::take_due(&mut waiting, u64::MAX, self.load());
        due.filter(|inputs| takes_small || merge::live_bytes(inputs) > run.min_bytes)
    }

    pub(super) fn load(&self) -> Load {
        if self.expects_commits() && !self.is_behind() {
            Load::Busy
        } else {
            Load::Idle
        }
    }

    /// Whether the thread is to stay, and leave small segments to gather.
    fn expects_commits(&self) -> bool {
        let expects = |run: &Run| {
            run.takes_small && run.awaited.is_none() && run.idle_at != Some(self.commits)
        };
        self.failure.is_none() && self.run.as_ref().is_some_and(expects)
    }

    /// Publishes a merge, and brings it into the writer's transaction too.
    fn finish(&mut self, workspace: &Workspace, merge: &FinishedMerge) -> Result<()> {
        let current = self.publisher.current();
        let manifest = current.manifest.clone();
        let committed = merge.apply(&current.segments)?;
        let uncommitted = (self.has_writer.then(|| merge.apply(&self.segments))).transpose()?;
        if !workspace.holds(&merge.output) {
            // Other handles have spared every stray file for this merge's sake.
            self.publisher.sweep_soon();
        }
        (self.publisher).publish_from(workspace, manifest, committed, false)?;
        self.segments = uncommitted.unwrap_or_default();
        if let Some(awaited) = self.run.as_mut().and_then(|run| run.awaited.as_mut()) {
            awaited.insert(id(&merge.output));
        }
        Ok(())
    }

    fn fail(&mut self, error: Error) {
        if error.kind() != ErrorKind::Cancelled {
            let error = error.and("a background merge failed, and no commit is lost");
            self.failure.get_or_insert(error);
        }
    }
}

impl Merges {
    pub fn new(publisher: Publisher) -> Self {
        let workspace = Arc::clone(&publisher.workspace);
        let state = State {
            publisher,
            segments: Vec::new(),
            has_writer: false,
            commits: 0,
            merging: HashSet::new(),
            failure: None,
            run: None,
            runs: 0,
            thread: None,
            #[cfg(any(test, fuzzing))]
            turns: super::stepping::Turns::default(),
        };
        Self(Arc::new(Shared {
            state: Mutex::new(state),
            changed: Condvar::new(),
            is_running: AtomicBool::new(false),
            is_cancelled: AtomicBool::new(false),
            workspace,
        }))
    }

    /// For one that has just been given the write lock. An open writer then means that the lock's
    /// file has been removed, and that writer's fence will stop it.
    pub fn can_serve_a_writer(&self) -> bool {
        !self.0.workspace.is_poisoned() && !self.state().has_writer
    }

    /// Takes over the failure that `earlier` has yet to report.
    pub fn succeed(&self, earlier: &Self) {
        self.state().failure = earlier.take_failure().err();
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    pub(super) fn is_running(&self) -> bool {
        self.0.is_running.load(SeqCst)
    }

    /// Locks the state once `condition` is false, or the merge thread has ended.
    pub(super) fn wait_while(&self, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.state();
        while state.run.is_some() && condition(&state) {
            #[cfg(any(test, fuzzing))]
            self.0.grant_turn(&mut state);
            state = (self.0.changed.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
        state
    }

    /// Sees to it that the thread runs. If none can start, later commits try again and at last merge.
    pub(super) fn start(
        &self,
        state: &mut State,
        options: &MergeOptions,
        min_bytes: u64,
        takes_small: bool,
    ) {
        let mut options = options.clone();
        // The application's poll is for the threads that work on its calls.
        options.cancellation.poll = None;
        if let Some(run) = &mut state.run {
            (run.options, run.takes_small) = (options, takes_small);
            self.0.changed.notify_all();
            return;
        }
        join(state.thread.take());
        let shared = Arc::clone(&self.0);
        let builder = thread::Builder::new().name("lexmap merge".into());
        state.thread = builder.spawn(move || shared.run()).ok();
        if state.thread.is_some() {
            state.runs += 1;
            state.run = Some(Run {
                options,
                min_bytes,
                takes_small,
                is_excluded: false,
                idle_at: None,
                awaited: None,
            });
            self.0.is_running.store(true, SeqCst);
        }
    }

    /// Returns once the merges that are now due have ended, and their thread too.
    pub fn wait(&self) {
        let mut state = self.state();
        let storage = &self.0.workspace.storage;
        if state.run.is_some() && !state.has_writer && lock::is_held_by_this_thread(storage) {
            // They could only wait for this thread's writer, which belongs to another handle.
            drop(state);
            return self.cancel();
        }
        let ids = Vec::from_iter(state.publisher.current().segments.iter().map(id));
        if let Some(run) = &mut state.run {
            run.awaited.get_or_insert_default().extend(ids);
            self.0.changed.notify_all();
        }
        let runs = state.runs;
        drop(state);
        self.join(runs);
    }

    /// As [`wait`](Self::wait), but they give up at their next checkpoint.
    pub fn cancel(&self) {
        let state = self.state();
        // The thread clears this as it ends.
        self.0.is_cancelled.store(state.run.is_some(), SeqCst);
        self.0.changed.notify_all();
        let runs = state.runs;
        drop(state);
        self.join(runs);
    }

    /// Waits for the thread that made the number of `runs` what it was, and for no later one.
    fn join(&self, runs: u64) {
        let mut state = self.wait_while(|state| state.runs == runs);
        if state.runs == runs {
            join(state.thread.take());
        }
    }

    /// Reports, once, that a background merge has failed.
    pub fn take_failure(&self) -> Result<()> {
        self.state().failure.take().map_or(Ok(()), Err)
    }
}

/// The thread has ended its run, and so needs the state no more.
fn join(thread: Option<JoinHandle<()>>) {
    // A merge that panicked has been recorded as a failure.
    let _ = thread.map(JoinHandle::join);
}

impl Drop for Merges {
    fn drop(&mut self) {
        if self.0.workspace.is_inherited() {
            // The thread is not in this process, and may have left the state half changed.
            std::mem::forget(Arc::clone(&self.0));
        } else if thread::panicking() {
            self.cancel();
        } else {
            self.wait();
        }
    }
}

/// One merge's share of its run.
#[derive(Clone)]
struct Job {
    claim: MergeLock,
    cancellation: Cancellation,
    threads: usize,
}

impl Shared {
    /// The merge thread.
    fn run(self: &Arc<Self>) {
        let is_early =
            |state: &mut State| state.awaited().is_none() && !self.is_cancelled.load(SeqCst);
        let delay = if cfg!(any(test, fuzzing)) {
            Duration::ZERO
        } else {
            START_DELAY
        };
        drop(
            self.changed
                .wait_timeout_while(lock(&self.state), delay, is_early),
        );
        let mut state = loop {
            #[cfg(any(test, fuzzing))]
            self.await_turn();
            let mut state = lock(&self.state);
            let next = self.check_running().and_then(|()| state.next_merge());
            let next = next.unwrap_or_else(|error| {
                state.fail(error);
                None
            });
            if next.is_none() && state.expects_commits() && self.check_running().is_ok() {
                self.await_commits(state);
                continue;
            }
            let Some(((inputs, claim), run)) = next.zip(state.run.as_ref()) else {
                break state;
            };
            let lent = if run.awaited.is_some() { 1 } else { 2 };
            let job = Job {
                claim,
                cancellation: run.options.cancellation.clone(),
                threads: (run.options.threads / lent).max(1),
            };
            let progress = Arc::clone(&run.options.progress);
            if !self.merge(state, &inputs, &job, &*progress) {
                break lock(&self.state);
            }
        };
        state.run = None;
        self.is_running.store(false, SeqCst);
        self.is_cancelled.store(false, SeqCst);
        self.changed.notify_all();
    }

    /// Sleeps until a commit makes a merge due, or for long enough to tell whether the handle is idle.
    fn await_commits(&self, state: MutexGuard<'_, State>) {
        let commits = state.commits;
        self.changed.notify_all();
        let woken = self.changed.wait_timeout(state, IDLE);
        let (mut state, sleep) = woken.unwrap_or_else(PoisonError::into_inner);
        if let Some(run) = state.run.as_mut().filter(|_| sleep.timed_out()) {
            run.idle_at = Some(commits);
        }
    }

    /// Takes `inputs`, merges them with the state unlocked, and publishes the output or records the
    /// failure. Says which.
    fn merge(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, State>,
        inputs: &[LiveSegment],
        job: &Job,
        progress: &Progress,
    ) -> bool {
        let (shared, own_job) = (Arc::clone(self), job.clone());
        let max_bytes = merge::live_bytes(inputs) / PREEMPTION_RATIO;
        let checkpoint = Box::new(move || shared.checkpoint(&own_job, max_bytes));
        let workspace =
            (state.publisher).workspace_for(inputs, job.cancellation.clone(), checkpoint);
        state.merging.extend(inputs.iter().map(id));
        drop(state);
        self.changed.notify_all();

        let merger = Merger {
            workspace: &workspace,
            threads: job.threads,
            progress,
        };
        let merge_and_publish = AssertUnwindSafe(|| {
            let began = Instant::now();
            let output = merger.merge(inputs)?;
            // Before any lock is taken, so that no commit waits for it.
            workspace.sync(|_| true)?;
            self.publish(
                &workspace,
                &FinishedMerge { inputs, output },
                job,
                began.elapsed(),
            )
        });
        // The progress callback is the application's, and a commit may be waiting for this thread.
        let result = panic::catch_unwind(merge_and_publish)
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::WriterStopped, "a thread panicked")));

        let mut state = lock(&self.state);
        for input in inputs {
            state.merging.remove(&id(input));
        }
        let Err(error) = result else { return true };
        state.publisher.abandon(&workspace);
        // Whoever voids a merge may remove its files too.
        if job.claim.is_valid() || workspace.is_poisoned() {
            state.fail(error);
        }
        false
    }

    /// Waits for the write lock, unless the handle's writer has it, and publishes.
    fn publish(
        &self,
        workspace: &Workspace,
        merge: &FinishedMerge,
        job: &Job,
        took: Duration,
    ) -> Result<()> {
        let (storage, patience) = (&workspace.storage, Patience::default());
        let mut waiter = Waiter::new(storage, &patience).queueing_at_once();
        loop {
            #[cfg(any(test, fuzzing))]
            self.await_turn();
            let mut state = lock(&self.state);
            self.check_wanted(job)?;
            let turn = if state.has_writer {
                None
            } else {
                waiter.try_in_turn()?
            };
            if turn.is_some() {
                // Only now can nobody void it.
                self.check_wanted(job)?;
                state.publisher.resume()?;
            }
            if turn.is_some() || state.has_writer {
                if !workspace.holds(&merge.output) {
                    // Not every system can tell that a lock's file has been replaced.
                    let name = FileKind::Segment.name(id(&merge.output));
                    let found = storage.read(&name, 0);
                    found.map_err(|error| Error::io(&storage.root().join(name), "read", error))?;
                }
                return state.finish(workspace, merge);
            }
            let limit = match state.awaited() {
                Some(_) => (took * WAIT_RATIO).clamp(MIN_WAIT, patience.timeout),
                None => (took * WAIT_RATIO).max(patience.timeout),
            };
            drop(state);
            if waiter.waited() > limit {
                return Err(stopped());
            }
            waiter.pause()?;
        }
    }

    /// Runs one merge of up to `max_bytes` if it is due: only one, so that the caller's advances.
    fn checkpoint(self: &Arc<Self>, job: &Job, max_bytes: u64) -> Result<()> {
        #[cfg(any(test, fuzzing))]
        self.await_turn();
        self.check_wanted(job)?;
        let mut state = lock(&self.state);
        state.catch_up()?;
        let mut waiting = state.waiting();
        let takes_small = has_gathered(&waiting) || state.is_behind();
        let min_bytes = state.run.as_ref().map_or(0, |run| run.min_bytes);
        let is_worthwhile = |inputs: &Vec<_>| takes_small || merge::live_bytes(inputs) > min_bytes;
        let due = merge::take_due(&mut waiting, max_bytes, state.load()).filter(is_worthwhile);
        if let Some(inputs) = due.filter(|_| state.failure.is_none())
            && !self.merge(state, &inputs, job, &|_, _| {})
        {
            return Err(stopped());
        }
        self.check_wanted(job)
    }

    /// Fails if merges are to give up. Whatever poisoned the publisher is reported where it happened.
    fn check_running(&self) -> Result<()> {
        if self.is_cancelled.load(SeqCst) || self.workspace.is_poisoned() {
            return Err(stopped());
        }
        Ok(())
    }

    fn check_wanted(&self, job: &Job) -> Result<()> {
        self.check_running()?;
        if !job.claim.is_valid() {
            return Err(stopped());
        }
        job.cancellation.check()
    }
}
