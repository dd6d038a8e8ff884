//! What makes a folder of files an index: the manifest and its log, the one path that publishes
//! them, and the opening of what they name. `docs/durability.md` argues why the order of steps here
//! is safe.

pub(crate) mod delta;
mod garbage;
pub(crate) mod lock;
pub(crate) mod log;
pub(crate) mod manifest;
pub(crate) mod names;
pub(crate) mod open;
pub(crate) mod outline;
pub(crate) mod publish;
pub(crate) mod snapshot;
pub(crate) mod workspace;
