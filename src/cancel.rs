//! Deadlines and cancel flags, for searches and long jobs alike.

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::error::{Error, ErrorKind, Result};

/// When a call is to give up. The default never does.
///
/// Every loop whose length the input decides calls [`check`](Self::check) often enough that no
/// stretch between two calls takes more than about a millisecond.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancellation {
    pub deadline: Option<Instant>,
    pub flag: Option<Arc<AtomicBool>>,
    pub poll: Option<fn() -> bool>,
}

impl Cancellation {
    /// Fails if the call is to stop.
    #[inline]
    pub fn check(&self) -> Result<()> {
        #[cfg(test)]
        counted::note_check(self.flag.as_deref());
        let is_flagged = self.flag.as_ref().is_some_and(|flag| flag.load(Relaxed));
        if is_flagged || self.poll.is_some_and(|poll| poll()) {
            return Err(Error::new(ErrorKind::Cancelled, "the call was cancelled"));
        }
        if self.deadline.is_some_and(|at| Instant::now() >= at) {
            let message = "the search passed its deadline";
            return Err(Error::new(ErrorKind::Cancelled, message));
        }
        Ok(())
    }

    pub fn meter(&self) -> Meter<'_> {
        Meter {
            cancellation: self,
            unchecked: Cell::new(0),
        }
    }
}

/// Work between two checks, in units of a few nanoseconds each, such as one position read. That is
/// well under a millisecond, and a thousand times what it costs to read the clock.
pub(crate) const WORK_PER_CHECK: usize = 1 << 14;

/// Checks for a loop whose steps are too small, or too uneven, to check at each.
pub(crate) struct Meter<'a> {
    cancellation: &'a Cancellation,
    unchecked: Cell<usize>,
}

impl Meter<'_> {
    /// Counts work, and now and then fails if the call is to stop.
    #[inline]
    pub fn spend(&self, work: usize) -> Result<()> {
        let unchecked = self.unchecked.get().saturating_add(work);
        if unchecked < WORK_PER_CHECK {
            self.unchecked.set(unchecked);
            return Ok(());
        }
        self.unchecked.set(0);
        self.cancellation.check()
    }

    /// A stable merge sort that can stop. One comparison costs `work`. After a failure `items` may
    /// have lost some.
    pub fn sort_by<T>(
        &self,
        items: &mut Vec<T>,
        work: usize,
        compare: impl Fn(&T, &T) -> Ordering + Copy,
    ) -> Result<()> {
        let all_work = items.len().saturating_mul(work);
        if items.len() < 2 || all_work <= WORK_PER_CHECK {
            items.sort_by(compare);
            return self.spend(all_work * 8);
        }
        let mut later = items.split_off(items.len() / 2);
        let mut earlier = std::mem::replace(items, Vec::with_capacity(later.len() * 2));
        self.sort_by(&mut earlier, work, compare)?;
        self.sort_by(&mut later, work, compare)?;
        let mut later = later.into_iter().peekable();
        for item in earlier {
            while let Some(less) = later.next_if(|other| compare(other, &item).is_lt()) {
                self.spend(work)?;
                items.push(less);
            }
            self.spend(work)?;
            items.push(item);
        }
        items.extend(later);
        Ok(())
    }
}

/// Lets tests measure a call in checks and not by the clock.
#[cfg(test)]
pub(crate) mod counted {
    use std::cell::Cell;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    thread_local! {
        static CHECKS: Cell<u64> = const { Cell::new(0) };
        static CANCEL_AT: Cell<u64> = const { Cell::new(u64::MAX) };
    }

    /// Only a call that has a flag counts, so a stage that drops the caller's is found out.
    pub(super) fn note_check(flag: Option<&AtomicBool>) {
        if let Some(flag) = flag {
            CHECKS.set(CHECKS.get() + 1);
            flag.fetch_or(CHECKS.get() >= CANCEL_AT.get(), Relaxed);
        }
    }

    /// Runs `call`, sets its flag at this thread's check number `cancel_at`, and counts the checks.
    pub fn run<T>(cancel_at: u64, call: impl FnOnce() -> T) -> (T, u64) {
        CHECKS.set(0);
        CANCEL_AT.set(cancel_at);
        let result = call();
        CANCEL_AT.set(u64::MAX);
        (result, CHECKS.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metered_sort_is_stable_and_checks_as_it_goes() {
        let cancellation = Cancellation {
            flag: Some(Arc::default()),
            ..Cancellation::default()
        };
        let mut rng = fastrand::Rng::with_seed(1);
        let mut items = Vec::from_iter((0..5000).map(|at| (rng.u8(..), at)));
        let mut wanted = items.clone();
        wanted.sort_unstable();
        let meter = cancellation.meter();
        let sort = || meter.sort_by(&mut items, 256, |a, b| a.0.cmp(&b.0));
        let (result, checks) = counted::run(u64::MAX, sort);
        assert!(result.is_ok() && items == wanted && checks > 400);
    }

    #[test]
    fn a_call_stops_at_the_first_check_after_its_flag_is_set() {
        let cancellation = Cancellation {
            flag: Some(Arc::default()),
            ..Cancellation::default()
        };
        let call = || (0..10).try_for_each(|_| cancellation.check());
        let (result, checks) = counted::run(4, call);
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(checks, 4);
    }
}
