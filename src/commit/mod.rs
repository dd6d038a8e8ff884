//! What makes a folder of files an index: the manifest, the one path that publishes it, and the
//! opening of what it names. `docs/durability.md` argues why the order of steps here is safe.

mod garbage;
pub(crate) mod manifest;
pub(crate) mod names;
pub(crate) mod publish;
pub(crate) mod snapshot;
pub(crate) mod workspace;
