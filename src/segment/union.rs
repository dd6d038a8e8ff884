//! Walks several dictionaries as one.

use std::cmp::Ordering;

use fst::Automaton;
use fst::automaton::AlwaysMatch;

use super::dictionary::{ALL_KEYS, Dictionary, Entries, KeyRange};
use crate::cancel::Cancellation;
use crate::error::Result;

/// A visit may read a short list, so this many take well under a millisecond.
const KEYS_BETWEEN_CHECKS: u32 = 256;

/// A key's value in one of the dictionaries.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    /// The dictionary's index in the list given.
    pub source: usize,
    pub value: u64,
}

/// Visits every key, ascending, with its holders in the order of `dictionaries`.
pub(crate) fn for_each_key(
    dictionaries: &[Dictionary],
    visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    for_each_in(dictionaries, ALL_KEYS, visit)
}

/// Visits a dictionary's entries, making sure that they ascend and that a lookup finds each.
pub(crate) fn for_each_checked(
    dictionary: Dictionary,
    mut visit: impl FnMut(&[u8], u64) -> Result<()>,
) -> Result<()> {
    let mut last = Vec::new();
    for_each_key(&[dictionary], |key, holders| {
        let value = holders[0].value;
        if holders.len() > 1 || *key <= *last || dictionary.get(key)? != Some(value) {
            return Err(dictionary.pages().damaged("a dictionary is out of order"));
        }
        key.clone_into(&mut last);
        visit(key, value)
    })
}

/// As [`for_each_key`], for the keys in `range`.
pub(crate) fn for_each_in(
    dictionaries: &[Dictionary],
    range: KeyRange,
    visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    walk(
        dictionaries,
        &AlwaysMatch,
        range,
        &Cancellation::default(),
        visit,
    )
}

/// As [`for_each_key`], for the keys in `range` that `automaton` accepts. It checks `cancellation`
/// before each FST and every few keys.
pub(crate) fn walk(
    dictionaries: &[Dictionary],
    automaton: &impl Automaton,
    range: KeyRange,
    cancellation: &Cancellation,
    mut visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    let mut entries: Vec<_> = dictionaries
        .iter()
        .map(|dictionary| Entries::new(*dictionary, automaton, range, cancellation))
        .collect();
    let mut visited = 0_u32;
    let mut visit = |key: &[u8], holders: &[Holder]| {
        visit(key, holders)?;
        visited = visited.wrapping_add(1);
        if visited.is_multiple_of(KEYS_BETWEEN_CHECKS) {
            cancellation.check()?;
        }
        Ok(())
    };
    if let [only] = &mut entries[..] {
        while let Some(value) = only.next()? {
            visit(only.key(), &[Holder { source: 0, value }])?;
        }
        return Ok(());
    }
    let mut queue = Queue {
        entries,
        heads: Vec::with_capacity(dictionaries.len()),
    };
    (0..dictionaries.len()).try_for_each(|source| queue.advance(source))?;
    let mut holders = Vec::new();
    while let Some(least) = queue.heads.pop() {
        holders.clear();
        holders.push(least.holder);
        while let Some(&next) = queue.heads.last()
            && queue.compare_keys(&next, &least).is_eq()
        {
            holders.push(next.holder);
            queue.heads.pop();
        }
        visit(queue.key(&least), &holders)?;
        for holder in &holders {
            queue.advance(holder.source)?;
        }
    }
    Ok(())
}

/// A dictionary's next entry. The first eight bytes of the key settle most comparisons.
#[derive(Clone, Copy)]
struct Head {
    prefix: u64,
    holder: Holder,
}

struct Queue<'a, A: Automaton> {
    entries: Vec<Entries<'a, A>>,
    /// By falling key, and then by falling source. They are few, so this beats a heap.
    heads: Vec<Head>,
}

impl<A: Automaton> Queue<'_, A> {
    #[inline]
    fn key(&self, head: &Head) -> &[u8] {
        self.entries[head.holder.source].key()
    }

    #[inline]
    fn compare_keys(&self, a: &Head, b: &Head) -> Ordering {
        (a.prefix.cmp(&b.prefix)).then_with(|| self.key(a).cmp(self.key(b)))
    }

    /// Queues the next entry of a dictionary that has none in the queue.
    #[inline]
    fn advance(&mut self, source: usize) -> Result<()> {
        let Some(value) = self.entries[source].next()? else {
            return Ok(());
        };
        let head = Head {
            prefix: prefix(self.entries[source].key()),
            holder: Holder { source, value },
        };
        let index = self.heads.partition_point(|other| {
            let by_source = other.holder.source.cmp(&source);
            self.compare_keys(other, &head).then(by_source).is_gt()
        });
        self.heads.insert(index, head);
        Ok(())
    }
}

/// The first eight bytes of `key`, padded with zeros, as a number that sorts as they do.
#[inline]
fn prefix(key: &[u8]) -> u64 {
    match key.first_chunk() {
        Some(eight) => u64::from_be_bytes(*eight),
        None => {
            let short = key
                .iter()
                .fold(0, |prefix, &byte| prefix << 8 | u64::from(byte));
            short.unbounded_shl(64 - 8 * key.len() as u32)
        }
    }
}
