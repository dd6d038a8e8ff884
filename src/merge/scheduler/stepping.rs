//! Lets a simulation choose when the merge thread runs, so that a seed decides the interleaving.
//!
//! The thread stops before each merge, at each checkpoint, and before each publication. It goes on
//! to its next stop only while the writer's thread is waiting for it.

use std::sync::PoisonError;

use super::background::Shared;
use super::{MergeMode, Merges, Scheduler, State};
use crate::pool::lock;

#[derive(Default)]
pub(super) struct Turns {
    is_stepped: bool,
    is_stopped: bool,
    taken: usize,
}

impl Shared {
    pub(super) fn await_turn(&self) {
        let mut state = lock(&self.state);
        state.turns.is_stopped = state.turns.is_stepped;
        self.changed.notify_all();
        let resumed = self
            .changed
            .wait_while(state, |state| state.turns.is_stopped);
        drop(resumed.unwrap_or_else(PoisonError::into_inner));
    }

    pub(super) fn grant_turn(&self, state: &mut State) {
        if std::mem::take(&mut state.turns.is_stopped) {
            state.turns.taken += 1;
            self.changed.notify_all();
        }
    }
}

impl Scheduler {
    /// From now on every merge runs in the background, however small, and only in its turns.
    pub fn step_by_hand(&mut self) {
        self.options.mode = MergeMode::Background;
        self.small_merge_bytes = 0;
        self.state().turns.is_stepped = true;
    }

    pub fn merges(&self) -> &std::sync::Arc<Merges> {
        &self.merges
    }

    pub fn advance(&self, turns: usize) -> usize {
        self.merges.advance(turns)
    }
}

impl Merges {
    /// Lets the thread pass `turns` stops, or end. Gives the number of segments being merged.
    pub fn advance(&self, turns: usize) -> usize {
        let last = self.state().turns.taken + turns;
        let has_more = |state: &State| state.turns.taken < last || !state.turns.is_stopped;
        self.wait_while(has_more).merging.len()
    }
}
