//! Decides when and where merges run: in the background, or if they are tiny and the index has no log,
//! in the commit.

mod background;
#[cfg(any(test, fuzzing))]
mod stepping;

use std::sync::{Arc, MutexGuard};

pub(crate) use background::{Merges, State};

use super::policy::Load;
use super::{Merger, Progress};
use crate::cancel::Cancellation;
use crate::commit::lock::WriteLock;
use crate::commit::manifest::Manifest;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::LiveSegment;

/// A merge of up to this many bytes takes about as long as the syncs of a checkpoint.
const SMALL_MERGE_BYTES: u64 = 128 << 10;
/// A record costs less than the least of merges, so this many small segments gather in the log first.
const SMALL_SEGMENTS: usize = if cfg!(test) { 3 } else { 8 };
/// A commit that could leave small segments to a thread merges them itself once there are this many.
/// Whoever has the merge lock must then be suspended.
const STRANDED_SEGMENTS: usize = 96;

fn count_small(segments: &[LiveSegment]) -> usize {
    let sizes = super::sizes(segments).into_iter();
    sizes
        .filter(|size| size.live_bytes() <= SMALL_MERGE_BYTES)
        .count()
}

/// Where the merges that are due run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MergeMode {
    Never,
    InCommit,
    Background,
}

/// What a writer allows the merges that its commits lead to.
#[derive(Clone)]
pub(crate) struct MergeOptions {
    pub mode: MergeMode,
    /// All that the writer may use.
    pub threads: usize,
    pub progress: Arc<Progress>,
    pub cancellation: Cancellation,
}

/// One writer's turn at an index.
pub(crate) struct Scheduler {
    pub workspace: Arc<Workspace>,
    options: MergeOptions,
    small_merge_bytes: u64,
    /// Before `merges`, so that the next writer need not wait while the last handle finishes those.
    pub lock: WriteLock,
    merges: Arc<Merges>,
}

impl Scheduler {
    /// Catches up with other writers, and starts a transaction.
    pub fn begin(merges: Arc<Merges>, lock: WriteLock, options: MergeOptions) -> Result<Self> {
        let mut state = merges.state();
        state.publisher.resume()?;
        state.publisher.begin(options.cancellation.clone());
        state.segments = state.publisher.current().segments.clone();
        state.has_writer = true;
        let workspace = Arc::clone(&state.publisher.workspace);
        drop(state);
        Ok(Self {
            workspace,
            options,
            small_merge_bytes: SMALL_MERGE_BYTES,
            lock,
            merges,
        })
    }

    /// No background merge starts or finishes while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.merges.state()
    }

    /// Merges in the caller's time, within the writer's transaction.
    pub fn merger(&self) -> Merger<'_> {
        Merger {
            workspace: &self.workspace,
            threads: self.options.threads,
            progress: &*self.options.progress,
        }
    }

    /// The writer's threads that no background merge is using, counting the caller's.
    pub fn free_threads(&self) -> usize {
        if self.merges.is_running() {
            self.options.threads.div_ceil(2)
        } else {
            self.options.threads
        }
    }

    /// Publishes the transaction's segments under `manifest`, and sees to the merges that are due.
    pub fn commit(&mut self, manifest: Manifest) -> Result<()> {
        let mut state = self.merges.wait_while(State::holds_up_commits);
        state.commits += 1;
        if self.options.mode != MergeMode::Never {
            self.merge_in_commit(&mut state)?;
        }
        let segments = state.segments.clone();
        state.publisher.publish(manifest, segments)?;
        state.segments = state.publisher.current().segments.clone();
        if self.options.mode == MergeMode::Background {
            let (waiting, takes_small) = (state.waiting(), self.leaves_small_to_thread(&state));
            let has_enough = if self.merges.is_running() {
                background::has_gathered(&waiting)
            } else {
                count_small(&waiting) >= SMALL_SEGMENTS
            };
            if takes_small && has_enough || self.is_large_merge_due(waiting, state.load()) {
                self.merges.start(
                    &mut state,
                    &self.options,
                    self.small_merge_bytes,
                    takes_small,
                );
            }
        }
        Ok(())
    }

    fn leaves_small_to_thread(&self, state: &State) -> bool {
        self.options.mode == MergeMode::Background
            && self.small_merge_bytes > 0
            && state.publisher.is_logging()
    }

    fn is_large_merge_due(&self, mut segments: Vec<LiveSegment>, load: Load) -> bool {
        let due = super::take_due(&mut segments, u64::MAX, load);
        due.is_some_and(|inputs| super::live_bytes(&inputs) > self.small_merge_bytes)
    }

    fn merge_in_commit(&self, state: &mut State) -> Result<()> {
        let (waiting, mut segments) = state.split(&state.segments);
        // An index's first load is done sooner if only its merged segment is synced.
        let is_first_load =
            state.publisher.current().segments.is_empty() && self.small_merge_bytes > 0;
        // To be behind still, there must be no thread: earlier ones failed, or were killed.
        let is_urgent =
            self.options.mode == MergeMode::InCommit || is_first_load || state.is_behind();
        let mut claim = None;
        if is_urgent && self.is_large_merge_due(waiting.clone(), Load::Idle) {
            claim = state.publisher.claim_merges()?;
        }
        let gathers = if self.leaves_small_to_thread(state) {
            STRANDED_SEGMENTS
        } else {
            SMALL_SEGMENTS
        };
        let max_bytes = if claim.is_some() {
            u64::MAX
        } else if count_small(&waiting) >= gathers || !state.publisher.is_logging() {
            self.small_merge_bytes
        } else {
            return Ok(());
        };
        segments.extend(self.merger().merge_due(waiting, max_bytes)?);
        state.segments = segments;
        Ok(())
    }

    /// Returns once the background merges have ended, and their thread too.
    pub fn wait(&mut self) {
        self.merges.wait();
    }

    /// As [`wait`](Self::wait), but they give up at their next checkpoint.
    pub fn cancel(&mut self) {
        self.merges.cancel();
    }

    /// Reports, once, that a background merge has failed.
    pub fn take_failure(&self) -> Result<()> {
        self.merges.take_failure()
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        if !self.workspace.is_inherited() {
            let mut state = self.state();
            state.has_writer = false;
            state.segments.clear();
        }
    }
}
