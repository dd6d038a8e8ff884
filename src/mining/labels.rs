//! The class of each document, as a reader keeps it.

use std::collections::HashMap;

use crate::segment::DocId;

pub(super) const UNLABELLED: u32 = u32::MAX;

pub(super) struct Labels {
    pub field: String,
    /// Two or more labels, ascending, each with the number of its documents.
    pub classes: Vec<(String, u64)>,
    pub by_document: Vec<u32>,
    /// None unless the field is also searchable.
    pub text: Option<LabelText>,
}

/// What searchable labels add to the postings. A classifier takes it off again, since it would
/// otherwise learn to read the answer.
#[derive(Default)]
pub(super) struct LabelText {
    pub terms: HashMap<String, LabelTerm>,
    /// By document.
    pub lengths: Vec<u32>,
}

#[derive(Default)]
pub(super) struct LabelTerm {
    /// For each segment's ordinal, the documents whose labels have it, ascending, and how often.
    pub counts: HashMap<usize, Vec<(DocId, u32)>>,
    /// The live documents that have it nowhere else.
    pub df: u64,
}

/// Takes the counts of `labels` off those of `docs`.
#[inline]
pub(super) fn subtract(labels: &[(DocId, u32)], docs: &[DocId], counts: &mut [u32]) {
    if labels.is_empty() {
        return;
    }
    for (doc, count) in docs.iter().zip(counts) {
        if let Ok(at) = labels.binary_search_by_key(doc, |&(doc, _)| doc) {
            *count = count.saturating_sub(labels[at].1);
        }
    }
}

impl Labels {
    pub fn class_of(&self, doc: u32) -> Option<usize> {
        Some(self.by_document[doc as usize])
            .filter(|&class| class != UNLABELLED)
            .map(|class| class as usize)
    }
}
