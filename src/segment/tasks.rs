//! Shares a merge between threads. Each section is a task, except that a dictionary is one for each
//! range of its keys. All are in one queue, so no thread waits for another until the end.

use super::dictionary::{Dictionary, KeyRange, WrittenPart};
use crate::error::Result;
use crate::pool;

/// Gives the parts that it wrote of a dictionary, each with the dictionary's place in `endings`.
type Task<'a> = Box<dyn FnOnce() -> Result<Vec<(usize, WrittenPart)>> + Send + 'a>;
type Ending<'a> = Box<dyn FnOnce(Vec<WrittenPart>) -> Result<()> + 'a>;

/// They start in the order they were added, so the longest should come first.
#[derive(Default)]
pub(crate) struct Tasks<'a> {
    queue: Vec<Task<'a>>,
    endings: Vec<Ending<'a>>,
}

impl<'a> Tasks<'a> {
    pub fn add(&mut self, task: impl FnOnce() -> Result<()> + Send + 'a) {
        self.queue.push(Box::new(|| task().map(|()| Vec::new())));
    }

    /// Has `merge` called with ranges that together cover all the keys of `inputs`, and at last `end`
    /// with all their parts.
    pub fn add_dictionary(
        &mut self,
        inputs: &[Dictionary<'a>],
        merge: impl Fn(KeyRange) -> Result<Vec<WrittenPart>> + Clone + Send + 'a,
        end: impl FnOnce(Vec<WrittenPart>) -> Result<()> + 'a,
    ) {
        let owner = self.endings.len();
        self.endings.push(Box::new(end));
        let each = inputs.iter().map(Dictionary::ranges);
        for range in each.max_by_key(Vec::len).unwrap_or_default() {
            let merge = merge.clone();
            let task = move || {
                Ok(merge(range)?
                    .into_iter()
                    .map(|part| (owner, part))
                    .collect())
            };
            self.queue.push(Box::new(task));
        }
    }

    pub fn run(self, threads: usize) -> Result<()> {
        let written = pool::map(threads, self.queue, || (), |(), task| task())?;
        let mut written: Vec<_> = written.into_iter().flatten().collect();
        for (place, end) in self.endings.into_iter().enumerate() {
            let own = written.extract_if(.., |(owner, _)| *owner == place);
            end(own.map(|(_, part)| part).collect())?;
        }
        Ok(())
    }
}
