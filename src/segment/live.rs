//! A segment as one commit sees it: less its deleted documents, and with its updated values.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, RwLock};

use super::Segment;
use super::deletions::Deletions;
use super::patch::Patch;
use super::postings::{self, Postings};
use super::records::{self, ValueRef};
use super::sections::doc_values::DocValue;
use super::stored::Stored;
use super::updates::{UpdatedField, Updates};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Simd;
use crate::document::{Document, FieldKind};
use crate::error::Result;
use crate::segment::DocId;

/// The live df of this many lists is remembered at most, which takes about a megabyte.
const REMEMBERED: usize = 50_000;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct LiveSegment {
    segment: Arc<Segment>,
    deleted: Option<Arc<Deleted>>,
    updates: Option<Arc<Updates>>,
}

struct Deleted {
    deletions: Deletions,
    /// By the list's offset. Nothing waits for the lock, which a forked child may find held for ever.
    live_df: RwLock<HashMap<u64, u32>>,
}

impl Deref for LiveSegment {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        &self.segment
    }
}

impl From<Segment> for LiveSegment {
    fn from(segment: Segment) -> Self {
        Self {
            segment: Arc::new(segment),
            deleted: None,
            updates: None,
        }
    }
}

impl LiveSegment {
    /// The same file under other deletions.
    pub fn with_deletions(&self, deletions: Option<Deletions>) -> Self {
        let live_df = RwLock::default();
        Self {
            segment: Arc::clone(&self.segment),
            deleted: deletions.map(|deletions| Arc::new(Deleted { deletions, live_df })),
            updates: self.updates.clone(),
        }
    }

    /// The same deletions and updates, over a copy of its file.
    pub fn in_file(&self, copy: Segment) -> Self {
        Self {
            segment: Arc::new(copy),
            ..self.clone()
        }
    }

    /// The same file, with no deletions and no updates.
    pub fn bare(&self) -> Self {
        Self {
            segment: Arc::clone(&self.segment),
            deleted: None,
            updates: None,
        }
    }

    pub(super) fn updates_mut(&mut self) -> &mut Updates {
        Arc::make_mut(self.updates.get_or_insert_default())
    }

    pub fn updates(&self) -> Option<&Updates> {
        self.updates.as_deref()
    }

    /// `None` if the segment's own values of the field still hold for every document.
    pub fn updated_field(&self, name: &str) -> Option<&UpdatedField> {
        self.updates()?.of_field(name)
    }

    pub fn patch(&self, doc: DocId) -> Option<&Patch> {
        self.updates()?.get(doc)
    }

    /// Changes the values of each of `docs`.
    pub fn update(&mut self, docs: &[DocId], patch: &Patch) {
        if !docs.is_empty() {
            self.updates_mut().update(docs, patch);
        }
    }

    pub fn has_same_updates(&self, other: &Self) -> bool {
        match (&self.updates, &other.updates) {
            (Some(own), Some(other)) => {
                Arc::ptr_eq(own, other)
                    || own.count() == other.count() && own.since(Some(other)).next().is_none()
            }
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    /// Whether the file alone says what is live.
    pub fn is_as_written(&self) -> bool {
        self.deleted.is_none() && self.updates.is_none()
    }

    /// The document as it was put and then updated, or its id alone if nothing is stored. `stored`
    /// comes from [`Segment::stored`]; keeping it makes reading in order cheap.
    pub fn document(&self, stored: &mut Stored, doc: DocId) -> Result<Document> {
        let written = self.written_document(stored, doc)?;
        Ok(if stored.exists() {
            self.patched(doc, written)
        } else {
            written
        })
    }

    /// As [`document`](Self::document), without reading its vectors.
    pub fn document_without_vectors(&self, doc: DocId) -> Result<Document> {
        let mut stored = self.stored();
        let mut document = self.stored_document(&mut stored, doc)?;
        if stored.exists() {
            document = self.patched(doc, document);
        }
        Ok(document.without_vectors())
    }

    /// The document that the segment stores as `written`, with its updates.
    pub fn patched(&self, doc: DocId, written: Document) -> Document {
        match self.patch(doc) {
            Some(patch) => patch.apply(written),
            None => written,
        }
    }

    /// Visits the document's keywords and numbers as they are now, each with its field.
    pub fn values<'a>(
        &'a self,
        doc: DocId,
        mut visit: impl FnMut(&'a str, FieldKind, ValueRef<'a>),
    ) -> Result<()> {
        let patch = self.patch(doc);
        self.attributes(doc, |field, value| {
            let field = &self.summary().fields[field as usize];
            if !patch.is_some_and(|patch| patch.replaces(&field.name)) {
                visit(&field.name, field.kind, value);
            }
        })?;
        let updated = patch.into_iter().flat_map(Patch::values);
        for new in updated.filter(|new| new.kind() != FieldKind::Stored) {
            visit(new.field, new.kind(), new.value);
        }
        Ok(())
    }

    /// The same with `docs` deleted too.
    pub fn without(&self, docs: &[DocId]) -> Result<Self> {
        if docs.is_empty() {
            return Ok(self.clone());
        }
        let mut deletions = self
            .deletions()
            .cloned()
            .unwrap_or_else(|| Deletions::none(self));
        docs.iter()
            .try_for_each(|&doc| deletions.insert(self, doc))?;
        Ok(self.with_deletions(Some(deletions)))
    }

    /// Whether both come from one opening of a file, whatever their deletions.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.segment, &other.segment)
    }

    pub fn deletions(&self) -> Option<&Deletions> {
        self.deleted.as_ref().map(|deleted| &deleted.deletions)
    }

    /// The bitmap of deleted documents, which is empty if there are none.
    pub fn deleted(&self) -> &[Word] {
        self.deletions().map_or(&[], |deletions| &deletions.words)
    }

    pub fn is_live(&self, doc: DocId) -> bool {
        !bitmap::contains(self.deleted(), doc)
    }

    pub fn live_docs(&self) -> impl Iterator<Item = u32> {
        (0..self.documents()).filter(|&doc| self.is_live(doc))
    }

    pub fn live_documents(&self) -> u32 {
        self.documents() - self.deletions().map_or(0, |deletions| deletions.count)
    }

    /// The live documents' tokens in each field.
    pub fn live_field_tokens(&self) -> impl Iterator<Item = u64> {
        self.summary()
            .fields
            .iter()
            .enumerate()
            .map(|(number, field)| {
                let deleted = self
                    .deletions()
                    .map_or(0, |deletions| deletions.tokens[number].get());
                field.tokens.saturating_sub(deleted)
            })
    }

    /// The live document that has `id`.
    pub fn find(&self, id: &str) -> Result<Option<u32>> {
        let found = self.id_dictionary()?.get(id.as_bytes())?;
        let doc = found.map(|value| self.doc_at(value)).transpose()?;
        Ok(doc.filter(|&doc| self.is_live(doc)))
    }

    /// Whether a live document has `keyword` in `field`.
    pub fn has_keyword(&self, field: &str, keyword: &str) -> Result<bool> {
        let key = records::keyword_key(field, keyword);
        let list = self.keywords()?.get(&key)?;
        let mut live = list.map_or(Ok(0), |offset| self.live_df(offset))?;
        let number = self.summary().field_number(field);
        let updated = self
            .updated_field(field)
            .into_iter()
            .flat_map(UpdatedField::all);
        for (doc, values) in updated.filter(|&(doc, _)| self.is_live(doc)) {
            if values
                .iter()
                .any(|value| value == DocValue::Keyword(keyword))
            {
                return Ok(true);
            }
            let mut had_it = false;
            self.attributes(doc, |field, value| {
                had_it |= Some(field) == number && value == ValueRef::Keyword(keyword)
            })?;
            live = live.saturating_sub(had_it.into());
        }
        Ok(live > 0)
    }

    /// The live documents in the list at `offset`. With deletions, the first call reads the list.
    pub fn live_df(&self, offset: u64) -> Result<u32> {
        let df = postings::df_at(self.pages(), offset)?;
        let Some(deleted) = &self.deleted else {
            return Ok(df);
        };
        let count = || {
            let mut postings = Postings::new(self.list_at(offset)?, Simd::detect())?;
            Ok(df.saturating_sub(postings.overlap(self.deleted())?))
        };
        if df as usize <= postings::BLOCK {
            return count();
        }
        let remembered = deleted.live_df.try_read().ok();
        if let Some(live) = remembered.and_then(|remembered| remembered.get(&offset).copied()) {
            return Ok(live);
        }
        let live = count()?;
        if let Ok(mut remembered) = deleted.live_df.try_write() {
            if remembered.len() == REMEMBERED {
                remembered.clear();
            }
            remembered.insert(offset, live);
        }
        Ok(live)
    }
}
