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

/// `index` and its other shards as one.
pub fn pool(index: &Path, others: &[PathBuf]) -> Result<Reader> {
    let first = reader(index)?;
    if others.is_empty() {
        return Ok(first);
    }
    let others = others.iter().map(|path| reader(path));
    let shards: Result<Vec<_>> = [Ok(first)].into_iter().chain(others).collect();
    Ok(Reader::pool(&shards?)?)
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
pub struct ResourceArgs {
    /// All threads used [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u16>>,
    /// The memory budget, shared by all threads
    #[arg(long, value_name = "MB", default_value = "256")]
    memory: NonZero<u32>,
}

impl ResourceArgs {
    pub fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.map_or_else(cores, |n| n.get().into())
    }

    pub fn bytes(&self) -> usize {
        (self.memory.get() as usize).saturating_mul(1 << 20)
    }

    pub fn options(&self) -> WriterOptions {
        WriterOptions::new()
            .threads(self.threads())
            .memory(self.bytes())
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
