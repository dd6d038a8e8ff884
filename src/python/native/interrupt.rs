//! Runs library calls without the GIL, so that Ctrl-C still stops them.
//!
//! Python hears a signal only when its main thread asks. A call on the caller's thread asks by itself,
//! wherever the library checks for cancellation. A job that has threads or shows its progress runs on
//! a thread of its own, while the caller's thread asks now and then, and sets the job's cancel flag.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::error::Result;

/// Quick enough to feel immediate, and slow enough to leave the GIL to other threads.
const POLL: Duration = Duration::from_millis(50);

/// The library does not panic, so no lock's contents are left half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
enum Watch {
    #[default]
    Off,
    /// With the time at which to ask next, once there has been a check.
    On(Option<Instant>),
    Interrupted(PyErr),
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
}

/// Runs `work` on this thread. If its options have [`is_interrupted`], an exception from a signal's
/// handler cancels it, and is raised once it has ended.
pub fn interruptible<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    WATCH.set(Watch::On(None));
    let outcome = py.detach(work);
    match WATCH.take() {
        Watch::Interrupted(error) => Err(error.into()),
        _ => outcome,
    }
}

/// For the library's `cancel_when`. A handler may call lexmap, so the watch is off while it runs.
pub fn is_interrupted() -> bool {
    let watch = match WATCH.take() {
        Watch::On(Some(due)) if Instant::now() < due => Watch::On(Some(due)),
        Watch::On(due) => match due.and_then(|_| Python::try_attach(|py| py.check_signals())) {
            Some(Err(error)) => Watch::Interrupted(error),
            _ => Watch::On(Some(Instant::now() + POLL)),
        },
        settled => settled,
    };
    let is_interrupted = matches!(watch, Watch::Interrupted(_));
    WATCH.set(watch);
    is_interrupted
}

/// What a job shares with the thread that watches it.
#[derive(Clone, Default)]
pub struct Monitor {
    pub cancel_flag: Arc<AtomicBool>,
    /// The work done and the whole, until they are shown.
    progress: Arc<Mutex<Option<(u64, u64)>>>,
}

impl Monitor {
    /// A callback for the library's `progress` options.
    pub fn reporter(&self) -> impl Fn(u64, u64) + Send + Sync + 'static {
        let progress = Arc::clone(&self.progress);
        move |done, total| *lock(&progress) = Some((done, total))
    }

    /// Runs `work`, and calls `show` on this thread with its progress. An exception from `show` or
    /// from a signal's handler cancels the work, and is raised once that has ended.
    pub fn run<T: Send>(
        &self,
        py: Python,
        show: Option<&Py<PyAny>>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let outcome = py.detach(|| {
            thread::scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                let worker = thread::Builder::new().name("lexmap call".into());
                let spawned = worker.spawn_scoped(scope, move || sender.send(work()).is_ok());
                spawned.map_err(PyErr::from)?;
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(outcome) => return outcome,
                        Err(RecvTimeoutError::Timeout) => self.poll(show)?,
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(pyo3::exceptions::PyRuntimeError::new_err(
                                "the call ended with no result",
                            )
                            .into());
                        }
                    }
                }
            })
        });
        self.cancel_flag.store(false, Relaxed);
        let value = outcome?;
        self.show(py, show)?;
        Ok(value)
    }

    fn poll(&self, show: Option<&Py<PyAny>>) -> PyResult<()> {
        // An interpreter that is shutting down has nothing more to say.
        let polled = Python::try_attach(|py| py.check_signals().and_then(|()| self.show(py, show)));
        polled
            .unwrap_or(Ok(()))
            .inspect_err(|_| self.cancel_flag.store(true, Relaxed))
    }

    fn show(&self, py: Python, show: Option<&Py<PyAny>>) -> PyResult<()> {
        let progress = lock(&self.progress).take();
        match show.zip(progress) {
            Some((show, progress)) => show.call1(py, progress).map(drop),
            None => Ok(()),
        }
    }
}
