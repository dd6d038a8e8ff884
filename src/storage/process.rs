//! Tells a process from its forked children.

/// The process that made a handle.
///
/// A forked child has a copy of each handle and shares its open files, but has none of its threads.
/// Whatever the child did with a writer's files or lock, it would do to the parent's.
#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }
}
