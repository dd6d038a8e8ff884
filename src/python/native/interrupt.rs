//! Runs library calls without the GIL, so that Ctrl-C still stops them.
//!
//! Python hears a signal only when its main thread asks. So a long call runs on a thread of its own,
//! while the caller's thread asks now and then, and sets the call's cancel flag.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::Result;

/// Quick enough to feel immediate, and slow enough to leave the GIL to other threads.
const POLL: Duration = Duration::from_millis(50);

/// The library does not panic, so no lock's contents are left half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a call shares with the thread that watches it.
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
