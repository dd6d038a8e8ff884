//! The state of a folder: its files, and the parts of it that cannot be seen.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::names::id;
use super::walk::{Found, walk};
use crate::cancel::Cancellation;

/// The longest that a file system gives two writes one time: a few of the kernel's ticks where
/// times have fractions of a second, and FAT's two seconds where they have none.
const FINE_TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_millis(2030);

#[derive(Default)]
pub struct Listing {
    /// The folder's absolute path as it was given, if that has a link.
    pub named: Option<String>,
    pub files: Vec<File>,
    /// The ids of the files and folders that are there but cannot be examined, with the causes.
    pub unseen: Vec<(String, String)>,
    /// Each folder's file system.
    devices: HashMap<PathBuf, u64>,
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
    /// Fails if `folder` itself cannot be listed. It ends early if it is cancelled.
    pub fn of(folder: &Path, index: &Path, cancellation: &Cancellation) -> io::Result<Self> {
        let mut listing = Self::default();
        let named = PathBuf::from_iter(std::path::absolute(folder)?.components());
        let has_link = named.ancestors().any(Path::is_symlink);
        listing.named = named.to_str().filter(|_| has_link).map(str::to_owned);
        listing
            .devices
            .insert(PathBuf::new(), device(&folder.metadata()?));
        walk(folder, Some(index), &mut |found| {
            match found {
                Found::File(path, metadata) => {
                    let state = State::of(&metadata);
                    listing.files.push(File { path, state });
                }
                Found::Folder(path, metadata) => {
                    _ = listing.devices.insert(path, device(&metadata))
                }
                Found::Special(_) => {}
                Found::Unreadable(path, error) => {
                    listing.unseen.push((id(&path), error.to_string()))
                }
            }
            cancellation
                .check()
                .map_or(ControlFlow::Break(()), ControlFlow::Continue)
        })?;
        Ok(listing)
    }

    fn is_mount(&self, path: &Path) -> bool {
        (path.parent()).is_some_and(|parent| self.devices.get(parent) != self.devices.get(path))
    }

    /// The ids of the subfolders on which another file system is mounted.
    pub fn mounts(&self) -> impl Iterator<Item = String> {
        let mounts = self.devices.keys().filter(|path| self.is_mount(path));
        mounts.map(|path| id(path))
    }

    /// Whether the subfolder is there, with no files, and with nothing mounted on it.
    pub fn is_vacant(&self, id: &str) -> bool {
        let path = Path::new(id);
        self.devices.contains_key(path)
            && !self.is_mount(path)
            && !self.files.iter().any(|file| file.path.starts_with(path))
    }

    /// Whether the file with this id may exist, although the listing lacks it.
    pub fn may_hide(&self, id: &str, unmounted: &[String]) -> bool {
        let hidden = self.unseen.iter().map(|(id, _)| id).chain(unmounted);
        let mut rests = hidden.filter_map(|hidden| id.strip_prefix(hidden));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl File {
    pub fn id(&self) -> String {
        id(&self.path)
    }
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

#[cfg(unix)]
fn device(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(metadata)
}

#[cfg(not(unix))]
fn device(_: &Metadata) -> u64 {
    0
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
    fn a_mount_point_is_a_folder_on_another_device_than_its_parent() {
        let devices = [("", 1), ("nas", 2), ("nas/a", 2), ("usb", 1)];
        let listing = Listing {
            devices: devices.map(|(path, device)| (path.into(), device)).into(),
            ..Listing::default()
        };
        assert!(listing.mounts().eq(["nas"]));
        assert_eq!(
            ["nas", "usb", "gone"].map(|id| listing.is_vacant(id)),
            [false, true, false]
        );
    }

    #[test]
    fn a_folder_that_cannot_be_listed_hides_only_its_own_files() {
        let listing = Listing {
            unseen: vec![("tax".into(), String::new())],
            ..Listing::default()
        };
        let ids = ["tax", "tax/2025/a.md", "taxi.md", "old/tax"];
        assert_eq!(
            ids.map(|id| listing.may_hide(id, &[])),
            [true, true, false, false]
        );
    }
}
