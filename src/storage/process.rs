//! Tells a process from its forked children.

/// The process that made a handle.
///
/// A forked child has a copy of each handle and shares its open files, but has none of its threads.
/// Whatever the child did with a writer's files or lock, it would do to the parent's.
#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        Self(id())
    }

    pub fn is_current(self) -> bool {
        self.0 == id()
    }
}

#[cfg(not(target_os = "linux"))]
use std::process::id;

/// Every put asks, and Linux's C libraries make a system call each time, so the answer is kept
/// until a fork.
#[cfg(target_os = "linux")]
fn id() -> u32 {
    use std::sync::atomic::{AtomicU32, Ordering};

    const UNKNOWN: u32 = 0;
    static ID: AtomicU32 = AtomicU32::new(UNKNOWN);
    extern "C" fn forget() {
        ID.store(UNKNOWN, Ordering::SeqCst);
    }

    let known = ID.load(Ordering::SeqCst);
    if known != UNKNOWN {
        return known;
    }
    let id = std::process::id();
    // SAFETY: the handler only stores to an atomic, which a child may do straight after a fork.
    if unsafe { libc::pthread_atfork(None, None, Some(forget)) } == 0 {
        ID.store(id, Ordering::SeqCst);
    }
    id
}
