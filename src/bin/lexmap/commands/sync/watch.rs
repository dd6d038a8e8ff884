//! `lexmap sync --watch`.
//!
//! An event only says that something has changed, and a whole run then finds out what. So it does
//! not matter how an editor saves, or whether the system drops events.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::Args;
use super::mirror::Changes;
use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::output::warn;

/// Changes count as one until there is a pause of this length, as between an editor's renames.
const PAUSE: Duration = Duration::from_millis(200);
/// A folder that never pauses is still synced this often, and a failed run is tried again this soon.
const MAX_DELAY: Duration = Duration::from_secs(2);

struct Watch {
    _watcher: RecommendedWatcher,
    changes: Receiver<()>,
}

impl Args {
    /// Reports the first run, and each later one that changes something. Only the first can fail:
    /// later on, a locked index or a missing folder is waited for.
    pub(super) fn watch(&self, mut report: impl FnMut(&Changes) -> Result) -> Result {
        interrupt::catch();
        // The watch comes first, so that no change falls between it and the run.
        let mut watch = Some(Watch::start(&self.folder, &self.index)?);
        report(&self.mirror(self.force)?)?;
        let mut last_failure = None;
        loop {
            match &watch {
                Some(watch) => watch.wait()?,
                None => sleep(MAX_DELAY)?,
            }
            // The folder may have been replaced, and a watch follows the old one.
            watch = None;
            let run = Watch::start(&self.folder, &self.index)
                .and_then(|new| Ok((self.mirror(false)?, new)));
            interrupt::check()?;
            match run {
                Ok((changes, new)) => {
                    watch = Some(new);
                    last_failure = None;
                    if changes.added + changes.updated + changes.removed > 0 {
                        report(&changes)?;
                    }
                }
                Err(failure) if last_failure.as_deref() == Some(failure.message()) => {}
                Err(failure) => {
                    warn(format!("{}; trying again", failure.message()));
                    last_failure = Some(failure.message().to_owned());
                }
            }
        }
    }
}

impl Watch {
    fn start(folder: &Path, index: &Path) -> Result<Self> {
        let root = folder
            .canonicalize()
            .map_err(|error| Failure::file(folder, error))?;
        let failed = |error| Failure::file(folder, format!("cannot watch it: {error}"));
        let (sender, changes) = mpsc::sync_channel(1);
        let watched = root.clone();
        let index = index.to_owned();
        let handler = move |event: notify::Result<Event>| {
            if event.map_or(true, |event| matters(&event, &watched, &index)) {
                // One that is already waiting says as much.
                let _ = sender.try_send(());
            }
        };
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config).map_err(failed)?;
        watcher
            .watch(&root, RecursiveMode::Recursive)
            .map_err(failed)?;
        Ok(Self {
            _watcher: watcher,
            changes,
        })
    }

    /// Returns once something has changed, and the changes have paused.
    fn wait(&self) -> Result {
        while self.changes.recv_timeout(interrupt::POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
            interrupt::check()?;
        }
        let start = Instant::now();
        while start.elapsed() < MAX_DELAY && self.changes.recv_timeout(PAUSE).is_ok() {}
        Ok(())
    }
}

/// Reading a file is no change, and neither is one in the index or among hidden files.
fn matters(event: &Event, root: &Path, index: &Path) -> bool {
    if event.kind.is_access() {
        return false;
    }
    let index = index.canonicalize().ok();
    let is_hidden = |part: &std::ffi::OsStr| {
        part.as_encoded_bytes().starts_with(b".") && part != ".gitignore" && part != ".ignore"
    };
    let is_left_out = |path: &std::path::PathBuf| {
        index.as_ref().is_some_and(|index| path.starts_with(index))
            || path
                .strip_prefix(root)
                .is_ok_and(|path| path.iter().any(is_hidden))
    };
    event.paths.is_empty() || !event.paths.iter().all(is_left_out)
}

fn sleep(duration: Duration) -> Result {
    let start = Instant::now();
    while start.elapsed() < duration {
        interrupt::check()?;
        std::thread::sleep(interrupt::POLL);
    }
    Ok(())
}
