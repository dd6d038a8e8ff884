//! Opening an index to read or write.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lexmap::{ErrorKind, Index, Mapping, Reader, RecordWriter, Settings, Writer, WriterOptions};

use crate::failure::{Failure, Result};

pub fn index(path: &Path) -> Result<Index> {
    Index::open(path).map_err(explain)
}

pub fn reader(path: &Path) -> Result<Reader> {
    Ok(index(path)?.reader()?)
}

/// Opens the index, or creates one with `settings` that vanishes unless it gets a commit.
pub fn writer(path: &Path, settings: Settings, options: WriterOptions) -> Result<Writer> {
    Writer::open_or_create(path, settings, options).map_err(explain)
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

pub fn explain(error: lexmap::Error) -> Failure {
    let hint = match error.kind() {
        ErrorKind::NotFound => "`lexmap index INDEX PATH...` makes one",
        ErrorKind::NotAnIndex => "the index's own folder comes first: lexmap COMMAND INDEX ...",
        _ => return error.into(),
    };
    Failure::from(error).hint(hint)
}

/// Lets the next writer in, finishes the merges that are due, and gives the index.
pub fn finish(writer: RecordWriter) -> Result<Index> {
    let index = writer.into_writer()?.index();
    index.wait_for_merges()?;
    Ok(index)
}

#[derive(clap::Args)]
pub struct LockArgs {
    /// How long to wait for another writer; 0 not to wait
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 10_000)]
    lock_timeout: u64,
}

impl LockArgs {
    pub fn add_to(&self, options: WriterOptions) -> WriterOptions {
        options.lock_timeout(Duration::from_millis(self.lock_timeout))
    }
}

/// The flags of every command that commits.
#[derive(clap::Args)]
#[command(next_help_heading = "The commit")]
pub struct ChangeArgs {
    /// Text of your own to store with the commit, such as a position in a log; `lexmap stats` gives
    /// it back; repeatable
    #[arg(long, value_name = "KEY=TEXT", value_parser = key_and_text)]
    metadata: Vec<(String, String)>,
    #[command(flatten)]
    pub lock: LockArgs,
}

fn key_and_text(item: &str) -> Result<(String, String), &'static str> {
    let split = item.split_once('=').filter(|(key, _)| !key.is_empty());
    split
        .map(|(key, text)| (key.into(), text.into()))
        .ok_or("write KEY=TEXT")
}

impl ChangeArgs {
    pub fn open(&self, index: &Index, options: WriterOptions) -> Result<RecordWriter> {
        let options = self.lock.add_to(options);
        let mut writer = RecordWriter::new(index.writer_with(options)?, Mapping::new())?;
        self.set_metadata(&mut writer)?;
        Ok(writer)
    }

    pub fn set_metadata(&self, writer: &mut RecordWriter) -> Result {
        let mut items = self.metadata.iter();
        Ok(items.try_for_each(|(key, text)| writer.set_metadata(key, text))?)
    }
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
        interruptible().threads(self.threads()).memory(self.bytes())
    }
}

/// A writer with these options stops at Ctrl-C.
pub fn interruptible() -> WriterOptions {
    WriterOptions::new().cancel_flag(crate::interrupt::catch())
}
