//! Shares the merging of dictionaries between threads, a range of keys at a time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::error::Result;
use crate::segment::dictionary::{self, Dictionary, KeyRange, WrittenPart};
use crate::segment::file::{SharedFile, Tag};

/// Calls `merge` with ranges that cover all keys, and writes the table of the parts that it gives.
pub(super) fn merge_in_ranges(
    dictionaries: &[Dictionary],
    threads: usize,
    file: &SharedFile,
    tag: Tag,
    merge: impl Fn(KeyRange) -> Result<Vec<WrittenPart>> + Sync,
) -> Result<()> {
    let each = dictionaries.iter().map(Dictionary::ranges);
    let (ranges, next) = (
        each.max_by_key(Vec::len).unwrap_or_default(),
        AtomicUsize::new(0),
    );
    let work = || {
        let mut parts = Vec::new();
        while let Some(&range) = ranges.get(next.fetch_add(1, Relaxed)) {
            parts.extend(merge(range).inspect_err(|_| next.store(ranges.len(), Relaxed))?);
        }
        Ok(parts)
    };
    let parts = thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        let spawn = |_| {
            thread::Builder::new()
                .name("lexmap merger".into())
                .spawn_scoped(scope, work)
                .ok()
        };
        let helpers: Vec<_> = (1..threads.min(ranges.len())).filter_map(spawn).collect();
        let own = work();
        let theirs = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        theirs.chain([own]).collect::<Result<Vec<_>>>()
    })?;
    dictionary::write_table(file, tag, parts.into_iter().flatten().collect())
}
