//! A map from some of a segment's documents to anything, which is cheap to copy and then change.
//!
//! Copies share all the chunks that they do not change, so a commit costs about the same however
//! many entries came before it.

use std::ops::Range;
use std::sync::Arc;

use super::DocId;

/// The documents to a chunk. A change copies one chunk, and a pointer for each of the others.
const CHUNK: u32 = 1024;
const WORDS: usize = CHUNK as usize / 64;

#[derive(Clone)]
pub(super) struct Sparse<T> {
    chunks: Vec<Option<Arc<Chunk<T>>>>,
    len: u32,
}

#[derive(Clone)]
struct Chunk<T> {
    /// A bit for each document that has an entry.
    words: [u64; WORDS],
    /// By rising document.
    entries: Vec<(DocId, T)>,
}

impl<T> Chunk<T> {
    /// The number of entries before that of `doc`.
    fn rank(&self, doc: DocId) -> usize {
        self.entries.partition_point(|&(other, _)| other < doc)
    }
}

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self {
            chunks: Vec::new(),
            len: 0,
        }
    }
}

impl<T: Clone> Sparse<T> {
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    fn chunk(&self, doc: DocId) -> Option<&Chunk<T>> {
        self.chunks.get((doc / CHUNK) as usize)?.as_deref()
    }

    /// A bit for each of the 64 documents around `doc`, from a multiple of 64 on.
    #[inline(always)]
    pub fn word(&self, doc: DocId) -> u64 {
        (self.chunk(doc)).map_or(0, |chunk| chunk.words[doc as usize / 64 % WORDS])
    }

    #[inline(always)]
    pub fn contains(&self, doc: DocId) -> bool {
        self.word(doc) >> (doc % 64) & 1 == 1
    }

    #[inline]
    pub fn get(&self, doc: DocId) -> Option<&T> {
        let chunk = self.chunk(doc).filter(|_| self.contains(doc))?;
        Some(&chunk.entries[chunk.rank(doc)].1)
    }

    /// Gives the entry that it replaces.
    pub fn insert(&mut self, doc: DocId, entry: T) -> Option<T> {
        let (index, is_known) = ((doc / CHUNK) as usize, self.contains(doc));
        self.chunks.resize(self.chunks.len().max(index + 1), None);
        let (words, entries) = ([0; WORDS], Vec::new());
        let chunk = self.chunks[index].get_or_insert_with(|| Arc::new(Chunk { words, entries }));
        let chunk = Arc::make_mut(chunk);
        let rank = chunk.rank(doc);
        if is_known {
            return Some(std::mem::replace(&mut chunk.entries[rank].1, entry));
        }
        chunk.words[doc as usize / 64 % WORDS] |= 1 << (doc % 64);
        chunk.entries.insert(rank, (doc, entry));
        self.len += 1;
        None
    }

    /// By rising document.
    pub fn within(&self, docs: Range<DocId>) -> impl Iterator<Item = (DocId, &T)> {
        let chunks = self.chunks.iter().take(docs.end.div_ceil(CHUNK) as usize);
        let chunks = chunks.skip((docs.start / CHUNK) as usize).flatten();
        let entries = chunks.flat_map(move |chunk| {
            &chunk.entries[chunk.rank(docs.start)..chunk.rank(docs.end.max(docs.start))]
        });
        entries.map(|(doc, entry)| (*doc, entry))
    }

    pub fn all(&self) -> impl Iterator<Item = (DocId, &T)> {
        let entries = self
            .chunks
            .iter()
            .flatten()
            .flat_map(|chunk| &chunk.entries);
        entries.map(|(doc, entry)| (*doc, entry))
    }

    /// The entries that `earlier` lacks or has otherwise, by rising document.
    pub fn since<'a>(&'a self, earlier: Option<&'a Self>) -> impl Iterator<Item = (DocId, &'a T)>
    where
        T: PartialEq,
    {
        let changed = (self.chunks.iter().enumerate()).filter_map(move |(index, chunk)| {
            let (chunk, old) = (
                chunk.as_ref()?,
                earlier.and_then(|old| old.chunks.get(index)),
            );
            let old = old.and_then(Option::as_ref);
            (!old.is_some_and(|old| Arc::ptr_eq(old, chunk))).then_some((chunk, old))
        });
        changed.flat_map(|(chunk, old)| {
            let mut old = old.into_iter().flat_map(|old| &old.entries).peekable();
            chunk.entries.iter().filter_map(move |(doc, entry)| {
                while old.next_if(|(other, _)| other < doc).is_some() {}
                let old = old.next_if(|(other, _)| other == doc);
                old.is_none_or(|(_, old)| old != entry)
                    .then_some((*doc, entry))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_map_and_leaves_its_copies_alone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut sparse, mut plain) = (Sparse::default(), BTreeMap::new());
        for _ in 0..200 {
            let (earlier, before) = (sparse.clone(), plain.clone());
            for _ in 0..rng.u8(..20) {
                let (doc, entry) = (rng.u32(..5 * CHUNK), rng.u8(..3));
                assert_eq!(sparse.insert(doc, entry), plain.insert(doc, entry));
            }
            let pairs = |map: &BTreeMap<DocId, u8>| Vec::from_iter(map.clone());
            let own = |(doc, entry): (DocId, &u8)| (doc, *entry);
            assert!(earlier.all().map(own).eq(pairs(&before)));
            let changed = pairs(&plain)
                .into_iter()
                .filter(|(doc, new)| before.get(doc) != Some(new));
            assert!(sparse.since(Some(&earlier)).map(own).eq(changed));
            let start = rng.u32(..6 * CHUNK);
            let docs = start..start + rng.u32(..2 * CHUNK);
            assert!(
                sparse
                    .within(docs.clone())
                    .eq(plain.range(docs.clone()).map(|(doc, entry)| (*doc, entry)))
            );
            assert!(
                docs.into_iter()
                    .all(|doc| sparse.get(doc) == plain.get(&doc))
            );
            assert_eq!(sparse.len() as usize, plain.len());
        }
    }
}
