//! Compacts segments: the policy that picks them, the scheduler that says when, and the merger that
//! streams them into one.
//!
//! A merge reads through the same checksums as a search, so it never copies damage.

mod documents;
mod finished;
mod lists;
mod policy;
mod ranges;
mod scheduler;

use std::collections::HashMap;

pub(crate) use scheduler::{MergeMode, Scheduler};

use self::policy::Size;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::sections::{self, Merge};
use crate::segment::source::Source;
use crate::segment::summary::{Field, Summary};
use crate::segment::{LiveSegment, Segment, tags};

/// Is told the work done so far, and the whole.
pub(crate) type Progress = dyn Fn(u64, u64) + Send + Sync;

/// Each method takes segments that all have live documents and share no live id, and gives segments
/// with the same live documents.
pub(crate) struct Merger<'a> {
    pub workspace: &'a Workspace,
    pub threads: usize,
    pub progress: &'a Progress,
}

fn sizes(segments: &[LiveSegment]) -> Vec<Size> {
    let size = |segment: &LiveSegment| Size {
        bytes: segment.stamp().len,
        documents: segment.documents(),
        live: segment.live_documents(),
    };
    segments.iter().map(size).collect()
}

fn live_bytes(segments: &[LiveSegment]) -> u64 {
    sizes(segments).into_iter().map(Size::live_bytes).sum()
}

/// Takes the inputs of the next merge out of `segments`, if one of up to `max_bytes` is due.
fn take_due(segments: &mut Vec<LiveSegment>, max_bytes: u64) -> Option<Vec<LiveSegment>> {
    let indexes = policy::due(&sizes(segments), max_bytes)?;
    let mut inputs: Vec<_> = indexes
        .iter()
        .rev()
        .map(|&at| segments.remove(at))
        .collect();
    inputs.reverse();
    Some(inputs)
}

impl Merger<'_> {
    /// Merges until no merge of up to `max_bytes` is due.
    fn merge_due(
        &self,
        mut segments: Vec<LiveSegment>,
        max_bytes: u64,
    ) -> Result<Vec<LiveSegment>> {
        while let Some(inputs) = take_due(&mut segments, max_bytes) {
            segments.push(self.merge(&inputs)?);
        }
        Ok(segments)
    }

    /// As few segments as can be, with nothing deleted.
    pub fn compact(&self, segments: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        match segments {
            [only] if only.deletions().is_none() => Ok(segments.to_vec()),
            _ => self.rewrite(segments),
        }
    }

    /// As [`compact`](Self::compact), and every file is a new one.
    pub fn rewrite(&self, mut segments: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        let runs = policy::compact(&sizes(segments)).into_iter();
        runs.map(|len| self.merge(segments.split_off(..len).unwrap_or_default()))
            .collect()
    }

    /// There is at least one live document, and no more than a segment can hold. They keep their
    /// order.
    fn merge(&self, segments: &[LiveSegment]) -> Result<LiveSegment> {
        let (mut fields, mut documents): (Vec<Field>, _) = (Vec::new(), 0);
        let (mut numbers, mut sources) = (HashMap::new(), Vec::with_capacity(segments.len()));
        for segment in segments {
            let renumbered = segment
                .summary()
                .fields
                .iter()
                .zip(segment.live_field_tokens())
                .map(|(field, tokens)| {
                    let number = *numbers.entry(&field.name).or_insert(fields.len());
                    if number == fields.len() {
                        fields.push(Field {
                            tokens: 0,
                            ..field.clone()
                        });
                    }
                    fields[number].tokens += tokens;
                    number as u32
                });
            sources.push(Source::new(segment, documents, renumbered.collect())?);
            documents += segment.live_documents();
        }
        let summary = Summary::new(documents, fields);
        let merged = self.workspace.write_segment(|shared| {
            let unreported = Merger {
                progress: &|_, _| {},
                ..*self
            };
            lists::merge_lists(
                self,
                &sources,
                (Segment::terms, tags::TERMS),
                &summary,
                shared,
            )?;
            lists::merge_lists(
                &unreported,
                &sources,
                (Segment::keywords, tags::KEYWORDS),
                &summary,
                shared,
            )?;
            documents::merge_id_dictionaries(&sources, self.threads, shared)?;
            let input = Merge {
                summary: &summary,
                sources: &sources,
            };
            sections::merge(&input, shared)?;
            let file = &mut shared.lock();
            documents::merge_documents(&sources, file)?;
            file.section(tags::SUMMARY, &[&summary.encode()])
        })?;
        let whole = summary.fields.iter().map(|field| field.tokens).sum::<u64>() + 1;
        (self.progress)(whole, whole);
        Ok(merged.into())
    }
}
