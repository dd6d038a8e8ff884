//! Shares a merge between threads. Each section is a task, except that a dictionary is one for each
//! range of its keys. All are in one queue, so no thread waits for another until the end.

use crate::error::Result;
use crate::pool;
use crate::segment::dictionary::{Dictionary, KeyRange, WrittenPart};
use crate::segment::file::Tag;

/// Gives the parts that it wrote of a dictionary, each with the dictionary's tag.
type Task<'a> = Box<dyn FnOnce() -> Result<Vec<(Tag, WrittenPart)>> + Send + 'a>;

/// They start in the order they were added, so the longest should come first.
#[derive(Default)]
pub(super) struct Tasks<'a> {
    queue: Vec<Task<'a>>,
    dictionaries: Vec<Tag>,
}

impl<'a> Tasks<'a> {
    pub fn add(&mut self, task: impl FnOnce() -> Result<()> + Send + 'a) {
        self.queue.push(Box::new(|| task().map(|()| Vec::new())));
    }

    /// Has `merge` called with ranges that together cover all the keys of `inputs`.
    pub fn add_dictionary(
        &mut self,
        tag: Tag,
        inputs: &[Dictionary<'a>],
        merge: impl Fn(KeyRange) -> Result<Vec<WrittenPart>> + Copy + Send + 'a,
    ) {
        self.dictionaries.push(tag);
        let each = inputs.iter().map(Dictionary::ranges);
        for range in each.max_by_key(Vec::len).unwrap_or_default() {
            let task = move || Ok(merge(range)?.into_iter().map(|part| (tag, part)).collect());
            self.queue.push(Box::new(task));
        }
    }

    /// Runs them all, and gives each dictionary's tag and parts.
    pub fn run(self, threads: usize) -> Result<Vec<(Tag, Vec<WrittenPart>)>> {
        let written = pool::map(threads, self.queue, || (), |(), task| task())?;
        let mut written: Vec<_> = written.into_iter().flatten().collect();
        let with_parts = |tag| {
            let own = written.extract_if(.., |(owner, _)| *owner == tag);
            (tag, own.map(|(_, part)| part).collect())
        };
        Ok(self.dictionaries.into_iter().map(with_parts).collect())
    }
}
