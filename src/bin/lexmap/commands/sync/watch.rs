//! `lexmap sync --watch`.
//!
//! An event only says that something has changed, and a whole run then finds out what. So it does
//! not matter how an editor saves, or whether the system drops events.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use lexmap::SyncReport;
use lexmap::shared::{Found, walk};
use notify::{ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};

use super::Args;
use crate::failure::Result;
use crate::interrupt;
use crate::output::warn;

/// Changes count as one until there is a pause of this length, as between an editor's renames.
const PAUSE: Duration = Duration::from_millis(200);
/// A folder that never pauses is still synced this often, and a failed run is tried again this soon.
const MAX_DELAY: Duration = Duration::from_secs(2);

struct Watch {
    _watcher: RecommendedWatcher,
    changes: Receiver<()>,
    /// What the folder's path led to. No event says that a link or a parent now leads elsewhere.
    target: Option<Target>,
}

/// A folder's own path, and its device and inode.
type Target = (PathBuf, [u64; 2]);

impl Args {
    /// Reports the first run, and each later one that changes something. Only the first can fail:
    /// later on, a locked index or a missing folder is waited for.
    pub(super) fn watch(&self, mut print: impl FnMut(&SyncReport) -> Result) -> Result {
        interrupt::catch();
        let mut is_first = true;
        let mut warned = Vec::new();
        loop {
            // The watch comes first, so that no change falls between it and the run.
            let watch = Watch::start(&self.folder, &self.index);
            let mut run = match self.mirror(self.force && is_first) {
                Err(failure) if is_first => return Err(failure),
                run => run,
            };
            interrupt::check()?;
            let mut warnings = match (&mut run, &watch) {
                (Err(failure), _) => vec![format!("{}; trying again", failure.message())],
                (Ok(report), Ok(_)) => report.take_warnings(),
                (Ok(report), Err(error)) => {
                    let slow = format!(
                        "cannot watch the folder, so it is listed every two seconds: {error}"
                    );
                    [report.take_warnings(), vec![slow]].concat()
                }
            };
            (warnings.iter().filter(|new| !warned.contains(*new))).for_each(warn);
            if run.is_err() {
                // A failed run does not show that the files' faults have been mended.
                warned.retain(|old| !warnings.contains(old));
                warnings.append(&mut warned);
            }
            warned = warnings;
            if let Ok(report) = &run
                && (is_first || report.added() + report.updated() + report.removed() > 0)
            {
                print(report)?;
            }
            is_first = false;
            match watch {
                Ok(watch) if run.is_ok() => watch.wait(&self.folder)?,
                _ => sleep(MAX_DELAY)?,
            }
        }
    }
}

impl Watch {
    fn start(folder: &Path, index: &Path) -> notify::Result<Self> {
        let target = target(folder);
        let root = folder.canonicalize()?;
        let (sender, changes) = mpsc::sync_channel(1);
        let (watched, except) = (root.clone(), index.to_owned());
        let handler = move |event: notify::Result<Event>| {
            if event.map_or(true, |event| matters(&event, &watched, &except)) {
                // One that is already waiting says as much.
                let _ = sender.try_send(());
            }
        };
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        if RecommendedWatcher::kind() == WatcherKind::Inotify {
            watch_each(&mut watcher, &root, index)?;
        } else {
            watcher.watch(&root, RecursiveMode::Recursive)?;
        }
        Ok(Self {
            _watcher: watcher,
            changes,
            target,
        })
    }

    /// Returns once something has changed, and the changes have paused.
    fn wait(&self, folder: &Path) -> Result {
        while self.changes.recv_timeout(PAUSE) == Err(mpsc::RecvTimeoutError::Timeout)
            && target(folder) == self.target
        {
            interrupt::check()?;
        }
        let start = Instant::now();
        while start.elapsed() < MAX_DELAY && self.changes.recv_timeout(PAUSE).is_ok() {}
        Ok(())
    }
}

/// inotify has a limited number of watches and needs one for each folder, so ignored ones get none.
fn watch_each(watcher: &mut RecommendedWatcher, root: &Path, index: &Path) -> notify::Result<()> {
    watcher.watch(root, RecursiveMode::NonRecursive)?;
    let mut outcome = Ok(());
    walk(root, Some(index), &mut |found| {
        // The parent's watch tells when a folder that cannot be watched changes or goes.
        if let Found::Folder(path, _) = found
            && let Err(error) = watcher.watch(&root.join(path), RecursiveMode::NonRecursive)
            && matches!(error.kind, ErrorKind::MaxFilesWatch)
        {
            outcome = Err(notify::Error::new(error.kind));
            return ControlFlow::Break(());
        }
        interrupt::check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
    })?;
    outcome
}

fn target(folder: &Path) -> Option<Target> {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        let metadata = folder.metadata().ok()?;
        [metadata.dev(), metadata.ino()]
    };
    #[cfg(not(unix))]
    let identity = [0; 2];
    Some((folder.canonicalize().ok()?, identity))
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
    let is_left_out = |path: &PathBuf| {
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
