//! Shares tasks between the caller and threads that end before the call returns.

use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::Result;

/// `wanted`, or one thread to each core if that is 0.
pub(crate) fn thread_count(wanted: usize) -> usize {
    match wanted {
        0 => thread::available_parallelism().map_or(1, NonZero::get),
        threads => threads,
    }
}

/// For a lock whose contents are never left half changed, so that another thread's panic does not
/// matter.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The result of each task, in the order of the tasks, from up to [`thread_count`] of `threads`,
/// counting the caller's. Each thread gets its own `scratch`. After a failure no task starts.
pub(crate) fn map<T: Send, S, R: Send>(
    threads: usize,
    tasks: impl IntoIterator<Item = T>,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let tasks: Vec<_> = tasks.into_iter().enumerate().collect();
    let threads = match tasks.len() {
        0 | 1 => 1,
        len => thread_count(threads).min(len),
    };
    let queue = Mutex::new(tasks.into_iter());
    let results = Mutex::new(Vec::new());
    let next = || lock(&queue).next();
    let run = || {
        let mut scratch = scratch();
        while let Some((index, task)) = next() {
            let result = work(&mut scratch, task);
            if result.is_err() {
                lock(&queue).by_ref().for_each(drop);
            }
            lock(&results).push((index, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // The share of a thread that cannot start falls to the others.
            let builder = thread::Builder::new().name("lexmap worker".into());
            let _ = builder.spawn_scoped(scope, run);
        }
        run();
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
