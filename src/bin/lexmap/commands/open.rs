//! Opening an index to read or write, and creating one that vanishes if its first run fails.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use lexmap::{ErrorKind, Index, Reader, Settings, Writer, WriterOptions};

use crate::failure::{Failure, Result};

pub fn index(path: &Path) -> Result<Index> {
    Index::open(path).map_err(explain)
}

pub fn reader(path: &Path) -> Result<Reader> {
    Ok(index(path)?.reader()?)
}

fn explain(error: lexmap::Error) -> Failure {
    let hint = match error.kind() {
        ErrorKind::NotFound => "`lexmap index INDEX PATH...` makes one",
        ErrorKind::NotAnIndex => "the index's own folder comes first: lexmap COMMAND INDEX ...",
        _ => return error.into(),
    };
    Failure::from(error).hint(hint)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct WriterArgs {
    /// All threads used [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u16>>,
    /// The whole writer's memory budget
    #[arg(long, value_name = "MB", default_value = "256")]
    memory: NonZero<u32>,
}

impl WriterArgs {
    pub fn options(&self) -> WriterOptions {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        WriterOptions::new()
            .threads(self.threads.map_or_else(cores, |n| n.get().into()))
            .memory((self.memory.get() as usize).saturating_mul(1 << 20))
    }
}

/// An index being written. If it is new, dropping this before [`Target::keep`] removes it.
pub struct Target {
    pub index: Index,
    // Dropped before `fresh`, so that its files are closed when they are removed.
    pub writer: Writer,
    fresh: Fresh,
}

impl Target {
    /// Opens the index at `path`, or creates it with `settings`.
    pub fn open(path: &Path, settings: Settings, options: WriterOptions) -> Result<Self> {
        let mut fresh = Fresh(None);
        let index = match Index::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let had_folder = path.exists();
                let index = Index::create_with(path, settings)?;
                fresh.0 = Some((path.to_owned(), had_folder));
                index
            }
            opened => opened.map_err(explain)?,
        };
        let writer = index.writer_with(options).inspect_err(|error| {
            // Another process has taken over what this one created.
            if error.kind() == ErrorKind::Locked {
                fresh.0 = None;
            }
        })?;
        Ok(Self {
            index,
            writer,
            fresh,
        })
    }

    /// Call this once something is committed.
    pub fn keep(&mut self) {
        self.fresh.0 = None;
    }
}

/// The folder of a new index, and whether it was there, empty, before.
struct Fresh(Option<(PathBuf, bool)>);

impl Drop for Fresh {
    /// The failure that led here is the one to report, so these fail in silence.
    fn drop(&mut self) {
        let Some((folder, had_folder)) = &self.0 else {
            return;
        };
        // The writer has removed its segments. Whatever else is here is somebody else's.
        for name in ["lexmap.manifest", "lexmap.lock"] {
            let _ = fs::remove_file(folder.join(name));
        }
        if !had_folder {
            let _ = fs::remove_dir(folder);
        }
    }
}
