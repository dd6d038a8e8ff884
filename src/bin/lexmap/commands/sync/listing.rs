//! The state of a folder: its files, and the parts of it that cannot be seen.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::input::{Found, walk};
use crate::output::warn;

/// The longest that a file system gives two writes one time: a few of the kernel's ticks where
/// times have fractions of a second, and FAT's two seconds where they have none.
const FINE_TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_millis(2030);

pub struct Listing {
    pub files: Vec<File>,
    /// The ids of the files and folders that are there but cannot be examined.
    unseen: Vec<String>,
}

pub struct File {
    /// From the folder.
    pub path: PathBuf,
    pub state: State,
}

/// All that tells, without reading a file, whether it has changed.
#[derive(Hash)]
pub struct State {
    pub size: u64,
    pub modified: SystemTime,
    /// The last change of any kind. Unlike `modified`, no program can set it back.
    changed: SystemTime,
}

impl Listing {
    /// Fails if `folder` itself cannot be listed.
    pub fn of(folder: &Path, index: &Path) -> io::Result<Self> {
        let mut files = Vec::new();
        let mut unseen = Vec::new();
        walk(folder, Some(index), &mut |found| match found {
            Found::File(path, metadata) => files.push(File {
                path,
                state: State::of(&metadata),
            }),
            Found::Special(_) => {}
            Found::Unreadable(path, error) => {
                warn(format!(
                    "{}: {error}; the index keeps what it has of it",
                    path.display()
                ));
                unseen.push(id(&path));
            }
        })?;
        Ok(Self { files, unseen })
    }

    /// Whether the file with this id may be there, although the listing lacks it.
    pub fn may_hide(&self, id: &str) -> bool {
        let mut rests = self
            .unseen
            .iter()
            .filter_map(|unseen| id.strip_prefix(unseen));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// A path as a document's id, which has forward slashes on every system.
pub fn id(path: &Path) -> String {
    let parts = path.iter().map(|part| match part.to_str() {
        Some(part) => part.to_owned(),
        None => part.as_encoded_bytes().escape_ascii().to_string(),
    });
    Vec::from_iter(parts).join("/")
}

impl State {
    fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        Self {
            size: metadata.len(),
            modified,
            changed: changed(metadata).unwrap_or(modified),
        }
    }

    /// Waits until the clock has left the tick of the file's last change. Any edit after that
    /// changes the state, even one of the same size, so what is then read can be trusted to match it.
    pub fn wait_until_settled(&self) {
        let since_epoch = self.changed.duration_since(UNIX_EPOCH).unwrap_or_default();
        let tick = if since_epoch.subsec_nanos() == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        let settled = self.changed.checked_add(tick);
        let left = settled.and_then(|settled| settled.duration_since(SystemTime::now()).ok());
        // A time far ahead is not one that an edit made now could repeat.
        if let Some(left) = left.filter(|&left| left <= 2 * tick) {
            thread::sleep(left);
        }
    }
}

#[cfg(unix)]
fn changed(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().try_into().ok()?;
    UNIX_EPOCH.checked_add(Duration::new(
        seconds,
        metadata.ctime_nsec().try_into().ok()?,
    ))
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> Option<SystemTime> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_not_read_within_the_tick_of_its_last_change() {
        let changed = SystemTime::now();
        let state = State {
            size: 0,
            modified: changed,
            changed,
        };
        state.wait_until_settled();
        assert!(changed.elapsed().unwrap() >= FINE_TICK);
    }

    #[test]
    fn a_folder_that_cannot_be_listed_hides_only_its_own_files() {
        let listing = Listing {
            files: Vec::new(),
            unseen: vec!["tax".into()],
        };
        let ids = ["tax", "tax/2025/a.md", "taxi.md", "old/tax"];
        assert_eq!(
            ids.map(|id| listing.may_hide(id)),
            [true, true, false, false]
        );
    }
}
