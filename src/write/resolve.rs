//! Leaves one live document for each id: the last one put, unless a delete came after it.

use std::collections::HashMap;

use super::epochs::Epochs;
use crate::error::Result;
use crate::segment::deletions::Deletions;
use crate::segment::{LiveSegment, union};

/// A segment whose ids have not yet been compared with those of the others. No id is live twice in
/// one epoch.
pub(crate) struct Fresh {
    pub segment: LiveSegment,
    epochs: Epochs,
}

impl Fresh {
    pub(super) fn new(segment: LiveSegment, epochs: Epochs) -> Self {
        Self { segment, epochs }
    }

    /// A segment whose documents were all put in `epoch`.
    pub fn of_epoch(segment: LiveSegment, epoch: u64) -> Self {
        Self::new(segment, Epochs::new([epoch]))
    }

    pub fn delay(&mut self, epochs: u64) {
        self.epochs.delay(epochs);
    }
}

/// Ids to delete, each with the first epoch after its last delete.
#[derive(Default)]
pub(crate) struct Deletes {
    ids: HashMap<Box<str>, u64>,
    memory: usize,
}

impl Deletes {
    pub fn insert(&mut self, id: &str, epoch: u64) {
        if self.ids.insert(id.into(), epoch).is_none() {
            self.memory += id.len() + 80;
        }
    }

    pub fn memory(&self) -> usize {
        self.memory
    }
}

struct Edit {
    fresh: Fresh,
    /// The segment's deletions, once any is added.
    deletions: Option<Deletions>,
}

impl Edit {
    fn delete(&mut self, doc: u32) -> Result<()> {
        let segment = &self.fresh.segment;
        let copy = || {
            segment
                .deletions()
                .cloned()
                .unwrap_or_else(|| Deletions::none(segment))
        };
        self.deletions.get_or_insert_with(copy).insert(segment, doc)
    }
}

/// Joins `fresh` to `settled`, applies `deletes`, and leaves out segments with nothing live.
pub(crate) fn resolve(
    settled: &[LiveSegment],
    fresh: Vec<Fresh>,
    deletes: Deletes,
) -> Result<Vec<LiveSegment>> {
    let new_ids: u64 = fresh
        .iter()
        .map(|fresh| u64::from(fresh.segment.documents()))
        .sum();
    let old = settled
        .iter()
        .map(|segment| Fresh::new(segment.clone(), Epochs::default()));
    let mut edits: Vec<_> = old
        .chain(fresh)
        .map(|fresh| Edit {
            fresh,
            deletions: None,
        })
        .collect();
    let segments: Vec<_> = edits
        .iter()
        .map(|edit| edit.fresh.segment.clone())
        .collect();

    if new_ids > 0 && segments.len() > 1 {
        // Walking a dictionary beats looking each new id up in it, unless it is far the larger.
        let is_walked =
            |&at: &usize| at >= settled.len() || u64::from(segments[at].documents()) < new_ids * 2;
        let (walked, probed): (Vec<_>, Vec<_>) = (0..segments.len()).partition(is_walked);
        let dictionaries = walked.iter().map(|&at| segments[at].id_dictionary());
        let mut holders = Vec::new();
        union::for_each_key(&dictionaries.collect::<Result<Vec<_>>>()?, |id, found| {
            holders.clear();
            for holder in found {
                holders.push((walked[holder.source], holder.value));
            }
            if holders.last().is_some_and(|&(at, _)| at >= settled.len()) {
                for &at in &probed {
                    holders.extend(
                        segments[at]
                            .id_dictionary()?
                            .get(id)?
                            .map(|value| (at, value)),
                    );
                }
            }
            keep_latest(&mut edits, &holders)
        })?;
    }
    for (edit, segment) in edits.iter_mut().zip(&segments) {
        for (id, &before) in &deletes.ids {
            if let Some(doc) = segment
                .find(id)?
                .filter(|&doc| edit.fresh.epochs.of(doc) < Some(before))
            {
                edit.delete(doc)?;
            }
        }
    }
    let edited = edits
        .into_iter()
        .map(|Edit { fresh, deletions }| match deletions {
            Some(_) => fresh.segment.with_deletions(deletions),
            None => fresh.segment,
        });
    Ok(edited
        .filter(|segment| segment.live_documents() > 0)
        .collect())
}

/// Of the live documents that share an id, deletes all but the last to arrive.
fn keep_latest(edits: &mut [Edit], holders: &[(usize, u64)]) -> Result<()> {
    let mut latest = None;
    for &(at, value) in holders {
        let doc = edits[at].fresh.segment.doc_at(value)?;
        if holders.len() == 1 || !edits[at].fresh.segment.is_live(doc) {
            continue;
        }
        let this = (edits[at].fresh.epochs.of(doc), at, doc);
        if let Some(other) = latest.replace(this) {
            let (_, at, doc) = this.min(other);
            edits[at].delete(doc)?;
            latest = Some(this.max(other));
        }
    }
    Ok(())
}
