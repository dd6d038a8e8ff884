//! A segment as one commit sees it: less its deleted documents.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, RwLock};

use super::Segment;
use super::deletions::Deletions;
use super::postings::{self, Postings};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Simd;
use crate::error::Result;
use crate::segment::DocId;

/// The live df of this many lists is remembered at most, which takes about a megabyte.
const REMEMBERED: usize = 50_000;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct LiveSegment {
    segment: Arc<Segment>,
    deleted: Option<Arc<Deleted>>,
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
        }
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
