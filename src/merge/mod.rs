//! Compacts segments: the policy that picks them, the scheduler that says when, and the merger that
//! streams them into one.
//!
//! A merge reads through the same checksums as a search, so it never copies damage.

mod documents;
mod finished;
mod lists;
mod policy;
mod renumber;
mod scheduler;

use std::collections::BTreeMap;
use std::slice;

pub(crate) use scheduler::{MergeMode, MergeOptions, Merges, Scheduler};

use self::lists::Meter;
use self::policy::{Load, Size};
use self::renumber::{Alteration, renumber};
use crate::commit::manifest::Fields;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::dictionary::{self, Dictionary};
use crate::segment::file::SharedFile;
use crate::segment::postings::ListWriter;
use crate::segment::sections::{self, Merge, common_terms, doc_values};
use crate::segment::source::{Convert, Source};
use crate::segment::tasks::Tasks;
use crate::segment::updates::Updates;
use crate::segment::{LiveSegment, Segment, tags};

/// A smaller merge takes a few milliseconds, which is too little to start threads for.
const MIN_SHARED_BYTES: u64 = if cfg!(test) { 16 << 10 } else { 512 << 10 };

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
        update_bytes: segment.updates().map_or(0, Updates::size),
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
fn take_due(
    segments: &mut Vec<LiveSegment>,
    max_bytes: u64,
    load: Load,
) -> Option<Vec<LiveSegment>> {
    let indexes = indexes_by_version(segments).into_iter().find_map(|alike| {
        let sizes = sizes(alike.iter().map(|&at| &segments[at]));
        let due = policy::due(&sizes, max_bytes, load)?;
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
        while let Some(inputs) = take_due(&mut segments, max_bytes, Load::Idle) {
            segments.push(self.merge(&inputs)?);
        }
        Ok(segments)
    }

    /// As few segments as can be, with nothing deleted and every update folded in.
    pub fn compact(&self, segments: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        self.rewrite_unless(
            segments,
            |alike| matches!(alike, [only] if only.is_as_written() && !sections::is_outdated(only) && !only.stored().is_outdated()),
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
        self.merge_as(segments, None, &[])
    }

    /// The segment with an index of the substrings of `fields` too.
    pub fn add_substrings(&self, segment: &LiveSegment, fields: &[String]) -> Result<LiveSegment> {
        self.merge_as(slice::from_ref(segment), None, fields)
    }

    /// The segment with what `convert` makes of its documents, for an index that is to have `fields`.
    /// Their searched text must stay as it is.
    pub fn alter(
        &self,
        segment: &LiveSegment,
        fields: &Fields,
        convert: &Convert,
    ) -> Result<LiveSegment> {
        self.merge_as(
            slice::from_ref(segment),
            Some(Alteration { fields, convert }),
            &[],
        )
    }

    fn merge_as(
        &self,
        segments: &[LiveSegment],
        alteration: Option<Alteration>,
        substring_fields: &[String],
    ) -> Result<LiveSegment> {
        let (summary, sources) = renumber(segments, alteration)?;
        let input = Merge {
            summary: &summary,
            sources: &sources,
            substring_fields,
        };
        let is_shared = live_bytes(segments) >= MIN_SHARED_BYTES;
        let threads = if is_shared { self.threads } else { 1 };
        let meter = Meter::new(&summary, self.progress);
        let merged = (self.workspace).write_segment(|file| write(&input, threads, &meter, file))?;
        meter.finish();
        Ok(merged.into())
    }
}

fn write(input: &Merge, threads: usize, meter: &Meter, file: &SharedFile) -> Result<()> {
    let open = |open: fn(&Segment) -> Result<Dictionary>| -> Result<Vec<_>> {
        (input.sources.iter())
            .map(|source| open(source.segment))
            .collect()
    };
    let terms = &open(Segment::terms)?;
    let keywords = &open(Segment::keywords)?;
    let ids = &open(Segment::id_dictionary)?;
    let table = |tag| move |parts| dictionary::write_table(file, tag, parts);
    let mut tasks = Tasks::default();
    sections::merge(&mut tasks, input, threads, file)?;
    documents::add_tasks(&mut tasks, input, file);
    tasks.add_dictionary(
        terms,
        |range| {
            let writer = ListWriter::new(input.summary, file).listing_common_terms();
            lists::merge_range(input.sources, terms, range, Some(meter), writer)
        },
        |parts| common_terms::write_term_tables(file, input.summary, parts),
    );
    if input.sources.iter().any(Source::has_new_values) {
        tasks.add(|| doc_values::merge_keyword_lists(input, file));
    } else {
        tasks.add_dictionary(
            keywords,
            |range| {
                let writer = ListWriter::new(input.summary, file);
                lists::merge_range(input.sources, keywords, range, None, writer)
            },
            table(tags::KEYWORDS),
        );
    }
    tasks.add_dictionary(
        ids,
        |range| documents::merge_id_range(input.sources, ids, range, file),
        table(tags::ID_DICTIONARY),
    );
    tasks.run(threads)?;
    file.lock()
        .section(tags::SUMMARY, &[&input.summary.encode()])
}
