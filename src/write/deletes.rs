//! Applies deletes, those that a put implies included. That leaves one live document for each id:
//! the last one put, unless a delete came after it.

use std::collections::HashMap;

use super::sequence::{SequenceNumber, SequenceNumbers};
use crate::error::Result;
use crate::segment::deletions::Deletions;
use crate::segment::{DocId, LiveSegment, union};

/// What a waiting delete takes beyond its id: its slot in the table, and an allocation.
const DELETE_OVERHEAD: usize = 80;
/// Looking an id up costs about as much as walking past this many.
const LOOKUP_COST: u64 = 2;

/// A segment whose ids have not yet been compared with those of the others. No id is live twice
/// under one sequence number.
pub(crate) struct FlushedSegment {
    pub segment: LiveSegment,
    sequence_numbers: SequenceNumbers,
}

impl FlushedSegment {
    pub(super) fn new(segment: LiveSegment, sequence_numbers: SequenceNumbers) -> Self {
        Self {
            segment,
            sequence_numbers,
        }
    }

    /// A segment whose documents all have one sequence number.
    pub fn at(segment: LiveSegment, number: SequenceNumber) -> Self {
        Self::new(segment, SequenceNumbers::new([number]))
    }

    /// Adds `offset` to each document's sequence number.
    pub fn delay(&mut self, offset: u64) {
        self.sequence_numbers.delay(offset);
    }
}

/// Ids to delete, each with the sequence number of its last delete. Puts below that are deleted.
#[derive(Default)]
pub(crate) struct Deletes {
    ids: HashMap<Box<str>, SequenceNumber>,
    memory: usize,
}

impl Deletes {
    pub fn insert(&mut self, id: &str, number: SequenceNumber) {
        if self.ids.insert(id.into(), number).is_none() {
            self.memory += id.len() + DELETE_OVERHEAD;
        }
    }

    pub fn memory(&self) -> usize {
        self.memory
    }
}

struct Edit {
    flushed: FlushedSegment,
    /// The segment's deletions, once any is added.
    deletions: Option<Deletions>,
}

impl Edit {
    fn delete(&mut self, doc: DocId) -> Result<()> {
        let segment = &self.flushed.segment;
        let copy = || (segment.deletions().cloned()).unwrap_or_else(|| Deletions::none(segment));
        self.deletions.get_or_insert_with(copy).insert(segment, doc)
    }

    fn finish(self) -> LiveSegment {
        match self.deletions {
            Some(deletions) => self.flushed.segment.with_deletions(Some(deletions)),
            None => self.flushed.segment,
        }
    }
}

/// Joins `flushed` to the `older` segments, among which no id is live twice. Applies `deletes`, and
/// leaves out segments with nothing live.
pub(crate) fn apply_deletes(
    older: &[LiveSegment],
    flushed: Vec<FlushedSegment>,
    deletes: Deletes,
) -> Result<Vec<LiveSegment>> {
    let unnumbered =
        |segment: &LiveSegment| FlushedSegment::new(segment.clone(), SequenceNumbers::default());
    let edit = |flushed| Edit {
        flushed,
        deletions: None,
    };
    let mut edits: Vec<_> = older
        .iter()
        .map(unnumbered)
        .chain(flushed)
        .map(edit)
        .collect();
    if edits.len() > older.len().max(1) {
        delete_replaced(&mut edits, older.len())?;
    }
    for edit in &mut edits {
        for (id, &number) in &deletes.ids {
            let is_earlier = |&doc: &DocId| edit.flushed.sequence_numbers.of(doc) < Some(number);
            if let Some(doc) = edit.flushed.segment.find(id)?.filter(is_earlier) {
                edit.delete(doc)?;
            }
        }
    }
    let segments = edits.into_iter().map(Edit::finish);
    Ok(segments
        .filter(|segment| segment.live_documents() > 0)
        .collect())
}

/// Finds each id of the segments from `first_new` on in all the others.
fn delete_replaced(edits: &mut [Edit], first_new: usize) -> Result<()> {
    let segments = Vec::from_iter(edits.iter().map(|edit| edit.flushed.segment.clone()));
    let ids = |segment: &LiveSegment| u64::from(segment.documents());
    let new_ids: u64 = segments[first_new..].iter().map(ids).sum();
    let mut walked = Vec::new();
    let mut dictionaries = Vec::new();
    let mut probed = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        let dictionary = segment.id_dictionary()?;
        if index >= first_new || ids(segment) < new_ids * LOOKUP_COST {
            walked.push(index);
            dictionaries.push(dictionary);
        } else {
            probed.push((index, dictionary));
        }
    }
    let mut holders = Vec::new();
    union::for_each_key(&dictionaries, |id, found| {
        holders.clear();
        holders.extend(
            found
                .iter()
                .map(|holder| (walked[holder.source], holder.value)),
        );
        if holders.last().is_some_and(|&(index, _)| index >= first_new) {
            for (index, dictionary) in &probed {
                holders.extend(dictionary.get(id)?.map(|value| (*index, value)));
            }
        }
        keep_latest(edits, &holders)
    })
}

/// Of the live documents that share an id, deletes all but the last to arrive.
fn keep_latest(edits: &mut [Edit], holders: &[(usize, u64)]) -> Result<()> {
    let mut latest = None;
    for &(index, value) in holders {
        let flushed = &edits[index].flushed;
        let doc = flushed.segment.doc_at(value)?;
        if holders.len() == 1 || !flushed.segment.is_live(doc) {
            continue;
        }
        let this = (flushed.sequence_numbers.of(doc), index, doc);
        if let Some(other) = latest.replace(this) {
            let (_, index, doc) = this.min(other);
            edits[index].delete(doc)?;
            latest = Some(this.max(other));
        }
    }
    Ok(())
}
