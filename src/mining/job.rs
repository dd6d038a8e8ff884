//! The threads, memory, progress reports and cancelling of a long job.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone)]
pub(crate) struct Job {
    /// 0 for one to each core.
    pub threads: usize,
    /// The most bytes for anything that grows with the postings.
    pub memory: usize,
    pub progress: Arc<dyn Fn(u64, u64) + Send + Sync>,
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            threads: 0,
            memory: 256 << 20,
            progress: Arc::new(|_, _| {}),
            cancel: None,
        }
    }
}

/// What the lock guards is never left half changed, so another thread's panic does not matter.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    pub(super) fn threads(&self) -> usize {
        match self.threads {
            0 => thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads,
        }
    }

    /// The same job for steps too small to report.
    pub(super) fn silent(&self) -> Self {
        Self {
            progress: Arc::new(|_, _| {}),
            ..self.clone()
        }
    }

    pub(super) fn go_on(&self) -> Result<()> {
        match self.cancel.as_ref().is_some_and(|flag| flag.load(Relaxed)) {
            true => Err(Error::new(ErrorKind::Cancelled, "the job was cancelled")),
            false => Ok(()),
        }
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
        let tasks: Vec<_> = tasks.into_iter().enumerate().collect();
        let threads = match tasks.len() {
            0 | 1 => 1,
            len => self.threads().min(len),
        };
        let (queue, results) = (Mutex::new(tasks.into_iter()), Mutex::new(Vec::new()));
        let next = || lock(&queue).next();
        let run = || {
            let mut scratch = scratch();
            while let Some((place, task)) = next() {
                let result = self.go_on().and_then(|()| work(&mut scratch, task));
                if result.is_err() {
                    lock(&queue).by_ref().for_each(drop);
                }
                lock(&results).push((place, result));
            }
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                // The share of a thread that cannot start falls to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, run);
            }
            run();
        });
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_unstable_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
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
        self.job.go_on()
    }
}
