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

use std::collections::{BTreeMap, HashMap};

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

fn sizes<'a>(segments: impl IntoIterator<Item = &'a LiveSegment>) -> Vec<Size> {
    let size = |segment: &LiveSegment| Size {
        bytes: segment.stamp().len,
        documents: segment.documents(),
        live: segment.live_documents(),
    };
    segments.into_iter().map(size).collect()
}

fn live_bytes(segments: &[LiveSegment]) -> u64 {
    sizes(segments).into_iter().map(Size::live_bytes).sum()
}

/// The terms of two versions of an analyzer mean different things, so no merge mixes them.
fn indexes_by_version(segments: &[LiveSegment]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<u32, Vec<usize>>::new();
    for (at, segment) in segments.iter().enumerate() {
        groups
            .entry(segment.analyzer_version())
            .or_default()
            .push(at);
    }
    groups.into_values().collect()
}

/// Takes the inputs of the next merge out of `segments`, if one of up to `max_bytes` is due.
fn take_due(segments: &mut Vec<LiveSegment>, max_bytes: u64) -> Option<Vec<LiveSegment>> {
    let indexes = indexes_by_version(segments).into_iter().find_map(|alike| {
        let sizes = sizes(alike.iter().map(|&at| &segments[at]));
        let due = policy::due(&sizes, max_bytes)?;
        Some(Vec::from_iter(due.into_iter().map(|at| alike[at])))
    })?;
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
        self.rewrite_unless(
            segments,
            |alike| matches!(alike, [only] if only.deletions().is_none() && !sections::is_outdated(only)),
        )
    }

    /// As [`compact`](Self::compact), and every file is a new one.
    pub fn rewrite(&self, segments: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        self.rewrite_unless(segments, |_| false)
    }

    fn rewrite_unless(
        &self,
        segments: &[LiveSegment],
        is_kept: impl Fn(&[LiveSegment]) -> bool,
    ) -> Result<Vec<LiveSegment>> {
        let mut rewritten = Vec::new();
        for indexes in indexes_by_version(segments) {
            let alike: Vec<_> = indexes.iter().map(|&at| segments[at].clone()).collect();
            if is_kept(&alike) {
                rewritten.extend(alike);
                continue;
            }
            let mut rest = &alike[..];
            for len in policy::compact(&sizes(&alike)) {
                rewritten.push(self.merge(rest.split_off(..len).unwrap_or_default())?);
            }
        }
        Ok(rewritten)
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
