//! The threads, memory, progress reports and cancelling of a long job.

use std::sync::{Arc, Mutex};

use crate::cancel::Cancellation;
use crate::error::Result;
use crate::pool::{self, lock};

#[derive(Clone)]
pub(crate) struct Job {
    /// 0 for one to each core.
    pub threads: usize,
    /// The most bytes for anything that grows with the postings.
    pub memory: usize,
    pub progress: Arc<dyn Fn(u64, u64) + Send + Sync>,
    pub cancellation: Cancellation,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            threads: 0,
            memory: 256 << 20,
            progress: Arc::new(|_, _| {}),
            cancellation: Cancellation::default(),
        }
    }
}

impl Job {
    pub(super) fn threads(&self) -> usize {
        pool::thread_count(self.threads)
    }

    /// The same job for steps too small to report.
    pub(super) fn silent(&self) -> Self {
        Self {
            progress: Arc::new(|_, _| {}),
            ..self.clone()
        }
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }

    pub(super) fn stage(&self, total: usize) -> Stage<'_> {
        Stage {
            job: self,
            done: Mutex::new(0),
            total: total as u64,
        }
    }

    /// The result of each task, in their order.
    pub(super) fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_with(tasks, || (), |(), task| work(task))
    }

    /// As [`map`](Self::map), with scratch space for each thread. After a failure no task starts.
    pub(super) fn map_with<T: Send, S, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        pool::map(self.threads, tasks, scratch, |scratch, task| {
            self.check_cancelled()?;
            work(scratch, task)
        })
    }
}

/// One stretch of a job, whose progress runs from 0 to its total.
pub(super) struct Stage<'a> {
    job: &'a Job,
    done: Mutex<u64>,
    total: u64,
}

impl Stage<'_> {
    /// Reports more work done, and fails if the job is to stop.
    pub fn advance(&self, work: usize) -> Result<()> {
        let mut done = lock(&self.done);
        *done = self.total.min(*done + work as u64);
        (self.job.progress)(*done, self.total);
        self.job.check_cancelled()
    }
}
