//! The documents of a segment whose values have changed.
//!
//! Each has a [`Patch`], which hides what the segment says of the fields that it replaces until a
//! merge folds it in. Commits share all the chunks that they do not change, so an update costs about
//! the same however many came before it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::DocId;
use super::patch::Patch;
use super::records::ValueRef;
use crate::codec::simd::Mask;

/// The documents to a chunk. A commit copies one chunk, and a pointer for each of the others.
const CHUNK: u32 = 1024;

#[derive(Clone, Default)]
pub(crate) struct Updates {
    chunks: Vec<Option<Arc<Chunk>>>,
    /// Each field that a patch replaces.
    fields: Arc<BTreeSet<Box<str>>>,
    count: u32,
    patch_bytes: u64,
}

#[derive(Clone, Default)]
struct Chunk {
    /// A bit for each document that has a patch.
    words: [u64; CHUNK as usize / 64],
    /// By rising document.
    patches: Vec<(DocId, Patch)>,
}

impl Chunk {
    #[inline(always)]
    fn contains(&self, doc: DocId) -> bool {
        self.words[(doc % CHUNK / 64) as usize] >> (doc % 64) & 1 == 1
    }

    /// The number of patches before that of `doc`.
    fn rank(&self, doc: DocId) -> usize {
        self.patches.partition_point(|&(other, _)| other < doc)
    }
}

impl Updates {
    /// The documents that have a patch, deleted ones included.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// About the bytes that they take on the heap, if no two documents share a patch.
    pub fn size(&self) -> u64 {
        self.patch_bytes + u64::from(self.count) * size_of::<(DocId, Patch)>() as u64
    }

    #[inline]
    pub fn get(&self, doc: DocId) -> Option<&Patch> {
        let chunk = self.chunks.get((doc / CHUNK) as usize)?.as_ref()?;
        (chunk.contains(doc)).then(|| &chunk.patches[chunk.rank(doc)].1)
    }

    /// By rising document.
    pub fn within(&self, docs: Range<DocId>) -> impl Iterator<Item = (DocId, &Patch)> {
        let chunks = self.chunks.iter().take(docs.end.div_ceil(CHUNK) as usize);
        let chunks = chunks.skip((docs.start / CHUNK) as usize).flatten();
        let patches = chunks.flat_map(move |chunk| {
            &chunk.patches[chunk.rank(docs.start)..chunk.rank(docs.end.max(docs.start))]
        });
        patches.map(|(doc, patch)| (*doc, patch))
    }

    pub fn all(&self) -> impl Iterator<Item = (DocId, &Patch)> {
        self.within(0..DocId::MAX)
    }

    /// `None` if no patch replaces the field.
    pub fn of_field(&self, name: &str) -> Option<UpdatedField<'_>> {
        let name = self.fields.get(name)?;
        Some(UpdatedField {
            updates: self,
            name,
        })
    }

    /// Adds `patch` to whatever patch each of `docs` has. Neighbours that had one patch share the next.
    pub(super) fn update(&mut self, docs: &[DocId], patch: &Patch) {
        self.note_fields(patch);
        let mut last: Option<(Patch, Patch)> = None;
        for &doc in docs {
            let joined = self.get(doc).map(|old| {
                last.take_if(|(before, _)| before != old);
                let (_, after) = last.get_or_insert_with(|| (old.clone(), old.then(patch)));
                after.clone()
            });
            self.set(doc, joined.unwrap_or_else(|| patch.clone()));
        }
    }

    /// Gives `patch` to each of `docs`, in place of any that it has.
    pub(super) fn replace(&mut self, docs: &[DocId], patch: &Patch) {
        self.note_fields(patch);
        docs.iter().for_each(|&doc| self.set(doc, patch.clone()));
    }

    fn note_fields(&mut self, patch: &Patch) {
        for name in patch.fields() {
            if !self.fields.contains(name) {
                Arc::make_mut(&mut self.fields).insert(name.into());
            }
        }
    }

    fn set(&mut self, doc: DocId, patch: Patch) {
        let index = (doc / CHUNK) as usize;
        self.chunks.resize(self.chunks.len().max(index + 1), None);
        let chunk = Arc::make_mut(self.chunks[index].get_or_insert_default());
        let rank = chunk.rank(doc);
        self.patch_bytes += patch.as_bytes().len() as u64;
        if chunk.contains(doc) {
            let old = std::mem::replace(&mut chunk.patches[rank].1, patch);
            self.patch_bytes -= old.as_bytes().len() as u64;
        } else {
            chunk.words[(doc % CHUNK / 64) as usize] |= 1 << (doc % 64);
            chunk.patches.insert(rank, (doc, patch));
            self.count += 1;
        }
    }

    /// The patches that `earlier` lacks or has otherwise, by rising document.
    pub fn since<'a>(
        &'a self,
        earlier: Option<&'a Self>,
    ) -> impl Iterator<Item = (DocId, &'a Patch)> {
        let chunks = self.chunks.iter().enumerate();
        let changed = chunks.filter_map(move |(index, chunk)| {
            let (chunk, old) = (
                chunk.as_ref()?,
                earlier.and_then(|old| old.chunks.get(index)),
            );
            let old = old.and_then(Option::as_ref);
            (!old.is_some_and(|old| Arc::ptr_eq(old, chunk))).then_some((chunk, old))
        });
        changed.flat_map(|(chunk, old)| {
            let mut old = old.into_iter().flat_map(|old| &old.patches).peekable();
            chunk.patches.iter().filter_map(move |(doc, patch)| {
                while old.next_if(|(other, _)| other < doc).is_some() {}
                let old = old.next_if(|(other, _)| other == doc);
                let is_same = old.is_some_and(|(_, old)| old.is(patch) || old == patch);
                (!is_same).then_some((*doc, patch))
            })
        })
    }
}

/// The updates of one field.
#[derive(Clone, Copy)]
pub(crate) struct UpdatedField<'a> {
    updates: &'a Updates,
    name: &'a str,
}

impl<'a> UpdatedField<'a> {
    /// No fewer than the documents in which it has changed.
    pub fn most_documents(self) -> u32 {
        self.updates.count
    }

    /// The document's values, if they are no longer those of the segment.
    #[inline]
    pub fn get(self, doc: DocId) -> Option<impl Iterator<Item = ValueRef<'a>>> {
        self.updates.get(doc)?.values_of(self.name)
    }

    /// The lanes of up to 128 `docs` whose values are no longer those of the segment.
    pub fn lanes(self, docs: &[DocId]) -> Mask {
        let is_updated = |doc| (self.updates.get(doc)).is_some_and(|all| all.replaces(self.name));
        (docs.iter()).rfold(0, |mask, &doc| mask << 1 | Mask::from(is_updated(doc)))
    }

    /// Each such document among `docs`, deleted or not, with its values.
    pub fn within(
        self,
        docs: Range<DocId>,
    ) -> impl Iterator<Item = (DocId, impl Iterator<Item = ValueRef<'a>>)> {
        let patches = self.updates.within(docs);
        patches.filter_map(move |(doc, patch)| Some((doc, patch.values_of(self.name)?)))
    }

    pub fn all(self) -> impl Iterator<Item = (DocId, impl Iterator<Item = ValueRef<'a>>)> {
        self.within(0..DocId::MAX)
    }
}
