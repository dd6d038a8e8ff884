//! Walks several dictionaries as one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use fst::Automaton;
use fst::automaton::AlwaysMatch;

use super::dictionary::{ALL_KEYS, Dictionary, Entries, KeyRange};
use crate::error::Result;

/// A key's value in one of the dictionaries.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    /// The dictionary's place in the list given.
    pub source: usize,
    pub value: u64,
}

/// A dictionary's next entry. The first eight bytes of the key settle most comparisons.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    prefix: u64,
    key: Vec<u8>,
    source: usize,
    value: u64,
}

impl Head {
    fn advance(&mut self, entries: &mut Entries<impl Automaton>) -> Option<()> {
        self.value = entries.next(&mut self.key)?;
        self.prefix = (0..8).fold(0, |prefix, at| {
            prefix << 8 | self.key.get(at).map_or(0, |&byte| u64::from(byte))
        });
        Some(())
    }
}

/// Visits every key, ascending, with its holders in the order of `dictionaries`.
pub(crate) fn for_each_key(
    dictionaries: &[Dictionary],
    visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    walk(dictionaries, &AlwaysMatch, ALL_KEYS, visit)
}

/// As [`for_each_key`], for the keys in `range`.
pub(crate) fn for_each_in(
    dictionaries: &[Dictionary],
    range: KeyRange,
    visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    walk(dictionaries, &AlwaysMatch, range, visit)
}

/// As [`for_each_key`], for the keys that `automaton` accepts.
pub(crate) fn for_each_match(
    dictionaries: &[Dictionary],
    automaton: &impl Automaton,
    visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    walk(dictionaries, automaton, ALL_KEYS, visit)
}

fn walk(
    dictionaries: &[Dictionary],
    automaton: &impl Automaton,
    range: KeyRange,
    mut visit: impl FnMut(&[u8], &[Holder]) -> Result<()>,
) -> Result<()> {
    let parts = dictionaries
        .iter()
        .map(|dictionary| dictionary.around(range).parts_for(automaton));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let mut entries: Vec<_> = parts
        .iter()
        .map(|parts| Entries::new(parts, automaton, range))
        .collect();
    let mut heads = BinaryHeap::with_capacity(entries.len());
    for (source, entries) in entries.iter_mut().enumerate() {
        let mut head = Head {
            prefix: 0,
            key: Vec::new(),
            source,
            value: 0,
        };
        if head.advance(entries).is_some() {
            heads.push(Reverse(head));
        }
    }
    let (mut key, mut holders) = (Vec::new(), Vec::new());
    while let Some(Reverse(least)) = heads.peek() {
        key.clone_from(&least.key);
        holders.clear();
        while let Some(mut top) = heads.peek_mut().filter(|top| top.0.key == key) {
            let Head { source, value, .. } = top.0;
            holders.push(Holder { source, value });
            if top.0.advance(&mut entries[source]).is_none() {
                PeekMut::pop(top);
            }
        }
        visit(&key, &holders)?;
    }
    Ok(())
}
