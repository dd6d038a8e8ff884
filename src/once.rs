//! Values that readers share and make on first use, in ways that survive a fork.
//!
//! A forked child has none of its parent's other threads, so a `OnceLock` or a `Mutex` that one of
//! them held stays held for ever. Nothing that a reader touches may wait for one without a limit.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;
use std::{process, thread};

use once_cell::race::OnceBox;

const NO_PROCESS: u32 = 0;
const PAUSE: Duration = Duration::from_micros(100);
/// [`try_lock`] gives up after so many pauses.
const MAX_PAUSES: usize = 16;

/// A value that one thread makes while the others of its process wait.
#[derive(Debug)]
pub(crate) struct Once<T> {
    value: OnceBox<T>,
    /// The id of the process in which a thread is making the value.
    maker: AtomicU32,
}

impl<T> Once<T> {
    pub const fn new() -> Self {
        Self {
            value: OnceBox::new(),
            maker: AtomicU32::new(NO_PROCESS),
        }
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let Ok(value) = self.get_or_try_init(|| Ok::<_, Infallible>(make()));
        value
    }

    /// After a failure the next caller tries again.
    #[inline]
    pub fn get_or_try_init<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        match self.value.get() {
            Some(value) => Ok(value),
            None => self.wait_or_make(make),
        }
    }

    #[cold]
    fn wait_or_make<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        struct Turn<'a>(&'a AtomicU32);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                self.0.store(NO_PROCESS, Ordering::Release);
            }
        }

        let process = process::id();
        while self.maker.swap(process, Ordering::Acquire) == process {
            thread::sleep(PAUSE);
        }
        let _turn = Turn(&self.maker);
        self.value.get_or_try_init(|| make().map(Box::new))
    }
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A copy makes its own value.
impl<T> Clone for Once<T> {
    fn clone(&self) -> Self {
        Self::new()
    }
}

/// Locks a cache that is only ever held for a moment. The caller does without it if this fails.
pub(crate) fn try_lock<T>(cache: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    for _ in 0..MAX_PAUSES {
        match cache.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => thread::sleep(PAUSE),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_once_among_threads_and_again_after_a_failure() {
        let (once, made) = (Once::new(), AtomicU32::new(0));
        assert_eq!(once.get_or_try_init(|| Err(())), Err(()));
        let make = || {
            thread::sleep(PAUSE * 10);
            made.fetch_add(1, Ordering::Relaxed)
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(*once.get_or_init(make), 0));
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn nothing_waits_for_what_a_parent_process_held() {
        let once = Once::new();
        once.maker.store(process::id() + 1, Ordering::Relaxed);
        assert_eq!(*once.get_or_init(|| 7), 7);
        let cache = Mutex::new(());
        std::mem::forget(cache.lock());
        assert!(try_lock(&cache).is_none());
    }
}
