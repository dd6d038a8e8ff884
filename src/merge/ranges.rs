//! Shares the merging of dictionaries between threads, a range of keys at a time.

use crate::error::Result;
use crate::pool;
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
    let ranges = each.max_by_key(Vec::len).unwrap_or_default();
    let parts = pool::map(threads, ranges, || (), |(), range| merge(range))?;
    dictionary::write_table(file, tag, parts.into_iter().flatten().collect())
}
