//! The names of an index's files. Clean-up removes no file whose name is not of this making.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::storage::Storage;

pub(crate) const MANIFEST: &str = "lexmap.manifest";
/// The writer holds its lock.
pub(crate) const LOCK: &str = "lexmap.lock";
/// Says which waiting writer is next.
pub(crate) const QUEUE: &str = "lexmap.queue";
/// Whoever is merging holds its lock.
pub(crate) const MERGE_LOCK: &str = "lexmap.merge";
/// The files that hold none of the index, and only keep its writers apart.
pub(crate) const COORDINATION: [&str; 3] = [QUEUE, MERGE_LOCK, LOCK];

/// The files that are named by a random id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Segment,
    Deletions,
    Log,
    /// A manifest that is not yet published.
    Staged,
}

impl FileKind {
    pub fn name(self, id: u128) -> String {
        let extension = match self {
            Self::Segment => "lxs",
            Self::Deletions => "lxd",
            Self::Log => "lxl",
            Self::Staged => "lxt",
        };
        format!("{id:032x}.{extension}")
    }

    /// The kind and id that give exactly `name`.
    pub fn parse(name: &str) -> Option<(Self, u128)> {
        let id = u128::from_str_radix(name.get(..32)?, 16).ok()?;
        let kinds = [Self::Segment, Self::Deletions, Self::Log, Self::Staged];
        kinds
            .into_iter()
            .find(|kind| kind.name(id) == name)
            .map(|kind| (kind, id))
    }
}

/// The names in the folder that [`FileKind::parse`] accepts.
pub(crate) fn list(storage: &dyn Storage) -> Result<Vec<String>> {
    let names = storage.list();
    let mut names = names.map_err(|error| Error::io(storage.root(), "list the folder", error))?;
    names.retain(|name| FileKind::parse(name).is_some());
    Ok(names)
}

/// An id that no file has had. The standard library's hash keys come from the system's random
/// source; the process and the time tell forked copies of them apart.
pub(crate) fn random_id() -> u128 {
    let (keys, now) = (RandomState::new(), (std::process::id(), SystemTime::now()));
    u128::from(keys.hash_one((0, now))) << 64 | u128::from(keys.hash_one((1, now)))
}
