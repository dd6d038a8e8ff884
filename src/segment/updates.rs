//! The documents of a segment whose values have changed.
//!
//! Each has a [`Patch`], which hides what the segment says of the fields that it replaces until a
//! merge folds it in. For searches, the patches' values are kept a second time, decoded and by field.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::DocId;
use super::patch::Patch;
use super::sections::doc_values::DocValue;
use super::sparse::Sparse;
use crate::codec::simd::Mask;
use crate::document::Number;

#[derive(Clone, Default)]
pub(crate) struct Updates {
    patches: Sparse<Patch>,
    /// Each field that a patch replaces.
    fields: BTreeMap<Arc<str>, Arc<UpdatedField>>,
    patch_bytes: u64,
}

/// The documents whose values of one field are no longer those of the segment, deleted ones included.
#[derive(Clone, Default)]
pub(crate) struct UpdatedField(Sparse<Values>);

/// One document's keywords or numbers in one field.
#[derive(Clone)]
pub(crate) enum Values {
    Number(Number),
    Keyword(Arc<str>),
    /// None, or several, each of which is one.
    List(Arc<[Values]>),
}

impl Updates {
    /// The documents that have a patch, deleted ones included.
    pub fn count(&self) -> u32 {
        self.patches.len()
    }

    /// A measure of their weight, in bytes: that of the patches, if no two documents shared one.
    pub fn size(&self) -> u64 {
        self.patch_bytes + u64::from(self.count()) * size_of::<(DocId, Patch)>() as u64
    }

    #[inline]
    pub fn get(&self, doc: DocId) -> Option<&Patch> {
        self.patches.get(doc)
    }

    /// By rising document.
    pub fn all(&self) -> impl Iterator<Item = (DocId, &Patch)> {
        self.patches.all()
    }

    /// The patches that `earlier` lacks or has otherwise, by rising document.
    pub fn since<'a>(
        &'a self,
        earlier: Option<&'a Self>,
    ) -> impl Iterator<Item = (DocId, &'a Patch)> {
        self.patches.since(earlier.map(|earlier| &earlier.patches))
    }

    /// `None` if no patch replaces the field.
    pub fn of_field(&self, name: &str) -> Option<&UpdatedField> {
        self.fields.get(name).map(|field| &**field)
    }

    /// Adds `patch` to whatever patch each of `docs` has. Neighbours that had one patch share the next.
    pub(super) fn update(&mut self, docs: &[DocId], patch: &Patch) {
        let mut last: Option<(Patch, Patch)> = None;
        for &doc in docs {
            let joined = self.get(doc).map(|old| {
                last.take_if(|(before, _)| before != old);
                let (_, after) = last.get_or_insert_with(|| (old.clone(), old.then(patch)));
                after.clone()
            });
            self.set_patch(doc, joined.unwrap_or_else(|| patch.clone()));
        }
        self.set_values(docs, patch);
    }

    /// Gives `patch` to each of `docs`, in place of any that it has. `None` if it cannot have come
    /// of that one, since it replaces less.
    pub(super) fn replace(&mut self, docs: &[DocId], patch: &Patch) -> Option<()> {
        for &doc in docs {
            let old = self.set_patch(doc, patch.clone());
            (old.iter()
                .flat_map(Patch::fields)
                .all(|name| patch.replaces(name)))
            .then_some(())?;
        }
        self.set_values(docs, patch);
        Some(())
    }

    fn set_patch(&mut self, doc: DocId, patch: Patch) -> Option<Patch> {
        self.patch_bytes += patch.as_bytes().len() as u64;
        let old = self.patches.insert(doc, patch)?;
        self.patch_bytes -= old.as_bytes().len() as u64;
        Some(old)
    }

    fn set_values(&mut self, docs: &[DocId], patch: &Patch) {
        let mut by_field =
            BTreeMap::<&str, Vec<Values>>::from_iter(patch.fields().map(|name| (name, Vec::new())));
        for new in patch.values() {
            by_field
                .entry(new.field)
                .or_default()
                .extend(DocValue::of(new.value).map(Values::one));
        }
        for (name, list) in by_field {
            let values = match <[Values; 1]>::try_from(list) {
                Ok([only]) => only,
                Err(list) => Values::List(list.into()),
            };
            let field = Arc::make_mut(self.fields.entry(name.into()).or_default());
            for &doc in docs {
                field.0.insert(doc, values.clone());
            }
        }
    }
}

impl UpdatedField {
    pub fn documents(&self) -> u32 {
        self.0.len()
    }

    #[inline]
    pub fn get(&self, doc: DocId) -> Option<&Values> {
        self.0.get(doc)
    }

    /// A bit for each of the 64 documents from `first` on, which is a multiple of 64.
    #[inline]
    pub fn word(&self, first: DocId) -> u64 {
        self.0.word(first)
    }

    /// The lanes of those among up to 128 `docs`.
    #[inline]
    pub fn lanes(&self, docs: &[DocId]) -> Mask {
        let half = |docs: &[DocId]| {
            (docs.iter()).rfold(0, |mask, &doc| mask << 1 | u64::from(self.0.contains(doc)))
        };
        let (low, high) = docs.split_at(docs.len().min(64));
        Mask::from(half(high)) << 64 | Mask::from(half(low))
    }

    /// By rising document.
    pub fn within(&self, docs: Range<DocId>) -> impl Iterator<Item = (DocId, &Values)> {
        self.0.within(docs)
    }

    pub fn all(&self) -> impl Iterator<Item = (DocId, &Values)> {
        self.0.all()
    }
}

impl Values {
    fn one(value: DocValue) -> Self {
        match value {
            DocValue::Number(number) => Self::Number(number),
            DocValue::Keyword(keyword) => Self::Keyword(keyword.into()),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = DocValue<'_>> {
        let each = match self {
            Self::List(list) => list,
            one => std::slice::from_ref(one),
        };
        each.iter().filter_map(|one| match one {
            Self::Number(number) => Some(DocValue::Number(*number)),
            Self::Keyword(keyword) => Some(DocValue::Keyword(keyword)),
            Self::List(_) => None,
        })
    }
}
