//! How writers take turns.
//!
//! The operating system's lock alone keeps them apart. A wait for it could not be cancelled or timed
//! out, so a writer tries it again and again. At first it takes its chance, since to hand the lock
//! over at every commit would leave it idle for much of the time. Then the one that has waited longest
//! posts a notice, and the others leave the lock to it. That is only a courtesy: a notice that is not
//! renewed soon lapses, so a waiter that is killed or suspended holds nobody up.

use std::cell::RefCell;
use std::io::ErrorKind as IoKind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use zerocopy::little_endian::U64;
use zerocopy::transmute;

use super::names;
use crate::cancel::Cancellation;
use crate::error::{Error, ErrorKind, Result};
use crate::storage::{Lock, Notice, Process, Storage};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// A waiter joins the queue after this long, which lets a busy writer make a run of commits.
const QUEUE_DELAY: Duration = Duration::from_millis(15);
/// A waiter sleeps for half of the time that it has waited, and for at least about half a commit.
const MIN_PAUSE: Duration = Duration::from_micros(250);
/// The lock is kept free for the first in the queue, so that one starts again from this.
const MIN_PAUSE_OF_FIRST: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(2);
/// Well above the longest pause, even where a sleep takes a whole tick of 16 ms.
const NOTICE_MICROS: u64 = 50_000;
/// A merge takes the lock for one commit, and even a writer that would not wait outwaits that.
const MERGE_GRACE: Duration = Duration::from_millis(250);

/// How long a writer waits for its turn, and what else ends the wait.
pub(crate) struct Patience {
    pub timeout: Duration,
    pub cancellation: Cancellation,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            timeout: DEFAULT_TIMEOUT,
            cancellation: Cancellation::default(),
        }
    }
}

/// The right to change an index.
pub(crate) struct WriteLock {
    holder: Arc<Holder>,
    _lock: Box<dyn Lock>,
}

struct Holder {
    storage: Arc<dyn Storage>,
    process: Process,
    /// The thread that last used the lock.
    thread: AtomicU64,
}

thread_local! {
    static THREAD: u64 = {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        NEXT.fetch_add(1, Relaxed)
    };
    /// The locks that this thread has used. Unlike a list for the whole process, it needs no mutex,
    /// which a forked child could find locked.
    static USED: RefCell<Vec<Weak<Holder>>> = const { RefCell::new(Vec::new()) };
}

fn this_thread() -> u64 {
    THREAD.with(|number| *number)
}

impl WriteLock {
    fn new(storage: &Arc<dyn Storage>, lock: Box<dyn Lock>) -> Self {
        let holder = Holder {
            storage: Arc::clone(storage),
            process: Process::current(),
            thread: AtomicU64::new(0),
        };
        let lock = Self {
            holder: Arc::new(holder),
            _lock: lock,
        };
        lock.note_use();
        lock
    }

    /// Says that this is the thread that will release the lock, for all that is known.
    #[inline]
    pub fn note_use(&self) {
        if self.holder.thread.load(Relaxed) != this_thread() {
            self.holder.thread.store(this_thread(), Relaxed);
            let own = Arc::downgrade(&self.holder);
            let _ = USED.try_with(|used| {
                let mut used = used.borrow_mut();
                used.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&own));
                used.push(own);
            });
        }
    }
}

/// Whether this thread has the index's write lock, by way of any handle.
pub(crate) fn is_held_by_this_thread(storage: &Arc<dyn Storage>) -> bool {
    let is_same_index = |other: &Arc<dyn Storage>| {
        Arc::ptr_eq(storage, other)
            || (storage.canonical_root()).is_some_and(|root| other.canonical_root() == Some(root))
    };
    let holds = |holder: Arc<Holder>| {
        holder.process.is_current()
            && holder.thread.load(Relaxed) == this_thread()
            && is_same_index(&holder.storage)
    };
    let found = USED.try_with(|used| used.borrow().iter().filter_map(Weak::upgrade).any(holds));
    found.unwrap_or(false)
}

/// The one clock that all processes share. If it jumps, a notice only lapses early.
fn micros_now() -> u64 {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    since.map_or(0, |since| since.as_micros() as u64)
}

/// A place in the queue for the write lock. It may be used again, and then keeps its deadline.
pub(crate) struct Waiter<'a> {
    storage: &'a Arc<dyn Storage>,
    patience: &'a Patience,
    began: Instant,
    /// When it began, by the shared clock.
    ticket: u64,
    queue_delay: Duration,
    /// Since when the notice has been its own.
    first_since: Option<Instant>,
}

impl<'a> Waiter<'a> {
    pub fn new(storage: &'a Arc<dyn Storage>, patience: &'a Patience) -> Self {
        Self {
            storage,
            patience,
            began: Instant::now(),
            ticket: micros_now(),
            queue_delay: QUEUE_DELAY,
            first_since: None,
        }
    }

    /// For a merge, whose inputs slow every commit and search until it is published.
    pub fn queueing_at_once(mut self) -> Self {
        self.queue_delay = Duration::ZERO;
        self
    }

    /// Waits for the lock, unless `is_wanted` fails meanwhile. Fails with [`ErrorKind::NotFound`] if
    /// the folder is missing.
    pub fn wait(&mut self, mut is_wanted: impl FnMut() -> Result<()>) -> Result<WriteLock> {
        if let Some(lock) = self.try_in_turn()? {
            return Ok(lock);
        }
        if is_held_by_this_thread(self.storage) {
            return self.last_try("this thread has a writer of the index open already; use that one, or close it first");
        }
        while !self.is_overdue() {
            self.pause()?;
            is_wanted()?;
            if let Some(lock) = self.try_in_turn()? {
                return Ok(lock);
            }
        }
        let waited = self.patience.timeout.as_millis();
        self.last_try(&match waited {
            0 => "another writer has the index locked; try again when it has finished".into(),
            _ => format!("another writer has kept the index locked for {waited} ms; try again when it has finished, or wait longer"),
        })
    }

    fn last_try(&self, message: &str) -> Result<WriteLock> {
        let locked = || Error::new(ErrorKind::Locked, message).at(self.storage.root());
        self.try_now()?.ok_or_else(locked)
    }

    pub fn is_overdue(&self) -> bool {
        let waited = self.began.elapsed();
        let is_merging = || {
            let probe = self.storage.lock(names::MERGE_LOCK, false);
            probe.is_err_and(|error| error.kind() == IoKind::WouldBlock)
        };
        waited >= self.patience.timeout && (waited >= MERGE_GRACE || !is_merging())
    }

    /// Takes the lock if it is free, and nobody has waited longer.
    pub fn try_in_turn(&mut self) -> Result<Option<WriteLock>> {
        if self.first_waiter().is_some_and(|first| first < self.ticket) {
            self.first_since = None;
            return Ok(None);
        }
        let lock = self.try_now()?;
        if lock.is_some() {
            self.withdraw();
        } else if self.waited() >= self.queue_delay {
            let notice = [self.ticket, micros_now()].map(U64::new);
            self.storage.post(names::QUEUE, transmute!(notice));
            self.first_since.get_or_insert_with(Instant::now);
        }
        Ok(lock)
    }

    fn try_now(&self) -> Result<Option<WriteLock>> {
        let root = self.storage.root();
        match self.storage.lock(names::LOCK, true) {
            Ok(lock) => Ok(Some(WriteLock::new(self.storage, lock))),
            Err(error) if error.kind() == IoKind::WouldBlock => Ok(None),
            // A writer that gives up a provisional index removes its folder.
            Err(error) if error.kind() == IoKind::NotFound => Err(super::open::no_index(root)),
            Err(error) => Err(Error::io(&root.join(names::LOCK), "lock", error)),
        }
    }

    pub fn waited(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn pause(&self) -> Result<()> {
        let pause = match self.first_since {
            Some(since) => (since.elapsed() / 4).max(MIN_PAUSE_OF_FIRST),
            None => (self.waited() / 2).max(MIN_PAUSE),
        };
        std::thread::sleep(pause.min(MAX_PAUSE));
        self.patience.cancellation.check()
    }

    /// The ticket on the notice, unless that has lapsed.
    fn first_waiter(&self) -> Option<u64> {
        let [ticket, renewed]: [U64; 2] = transmute!(self.storage.notice(names::QUEUE));
        (micros_now().abs_diff(renewed.get()) < NOTICE_MICROS).then(|| ticket.get())
    }

    fn withdraw(&mut self) {
        if self.first_since.take().is_some() && self.first_waiter() == Some(self.ticket) {
            self.storage.post(names::QUEUE, Notice::default());
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.withdraw();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Memory;

    /// The order in which three waiters get the lock, if the latest always asks first. `None` if this
    /// thread stalled for so long that a notice may have lapsed.
    fn order() -> Option<Vec<u64>> {
        let (storage, patience) = (Arc::new(Memory::default()) as _, Patience::default());
        let began = Instant::now();
        let mut waiters = Vec::from([3, 2, 1].map(|ticket| {
            let mut waiter = Waiter::new(&storage, &patience).queueing_at_once();
            waiter.ticket = ticket;
            waiter
        }));
        let mut held = waiters[0].try_now().unwrap();
        let mut order = Vec::new();
        while !waiters.is_empty() {
            // Each asks once while the lock is held, and again once it is free.
            (waiters.iter_mut())
                .for_each(|waiter| assert!(waiter.try_in_turn().unwrap().is_none()));
            drop(held.take());
            let winner = waiters.iter_mut().position(|waiter| {
                held = waiter.try_in_turn().unwrap();
                held.is_some()
            });
            order.push(waiters.remove(winner?).ticket);
        }
        (began.elapsed() < Duration::from_micros(NOTICE_MICROS)).then_some(order)
    }

    #[test]
    fn the_writer_that_has_waited_longest_goes_next() {
        assert_eq!((0..100).find_map(|_| order()), Some(vec![1, 2, 3]));
    }

    #[test]
    fn a_waiter_joins_the_queue_once_it_has_waited_a_while() {
        let (storage, patience) = (Arc::new(Memory::default()) as _, Patience::default());
        let mut waiter = Waiter::new(&storage, &patience);
        let _held = waiter.try_now().unwrap();
        waiter.began -= QUEUE_DELAY;
        assert!(waiter.try_in_turn().unwrap().is_none());
        let [ticket, _]: [U64; 2] = transmute!(storage.notice(names::QUEUE));
        assert_eq!(ticket.get(), waiter.ticket);
    }

    #[test]
    fn a_waiter_that_was_killed_holds_nobody_up() {
        let (storage, patience) = (Arc::new(Memory::default()) as _, Patience::default());
        let mut killed = Waiter::new(&storage, &patience).queueing_at_once();
        let held = killed.try_now().unwrap();
        assert!(killed.try_in_turn().unwrap().is_none());
        std::mem::forget(killed);
        drop(held);
        let mut next = Waiter::new(&storage, &patience);
        next.wait(|| Ok(())).unwrap();
        assert!(!next.is_overdue());
    }
}
