//! Writes segments again without their deleted and replaced data, for a purge or a backup.
//!
//! A merge does that, except for release 0.2's spellings, which name no documents: a deleted
//! document's may have outlasted earlier merges. Their segments are analysed again.

use std::sync::Arc;

use crate::analysis::Analyzer;
use crate::commit::workspace::Workspace;
use crate::document::FieldKind;
use crate::error::Result;
use crate::merge::{Merger, Progress};
use crate::segment::LiveSegment;
use crate::segment::sections::words;
use crate::write::{self, Pipeline};

pub(crate) struct Eraser<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub threads: usize,
    pub memory: usize,
    pub progress: &'a Progress,
}

impl Eraser<'_> {
    /// The segments that have nothing to erase, and the others.
    pub fn split(segments: &[LiveSegment]) -> (Vec<LiveSegment>, Vec<LiveSegment>) {
        let is_clean = |segment: &LiveSegment| segment.is_as_written() && !needs_analysis(segment);
        segments.iter().cloned().partition(is_clean)
    }

    /// New segments with the live data of `stale`, and nothing else.
    pub fn rewrite(&self, stale: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        let merger = Merger {
            workspace: self.workspace,
            threads: self.threads,
            progress: self.progress,
        };
        let (to_analyse, to_merge): (Vec<_>, Vec<_>) =
            stale.iter().cloned().partition(needs_analysis);
        let mut rewritten = merger.rewrite(&to_merge)?;
        if let Some(first) = to_analyse.first() {
            let spec = first.analyzer()?;
            let spec = spec.ok_or_else(|| first.pages().damaged("its analyzer is missing"))?;
            let (workspace, analyzer) = (Arc::clone(self.workspace), Analyzer::from_spec(&spec)?);
            let pipeline = Pipeline::new(workspace, analyzer, true, self.threads, self.memory);
            let named = stale.iter().map(|segment| segment.substring_fields());
            pipeline.index_substrings(named.collect::<Result<Vec<_>>>()?.concat());
            rewritten.extend(merger.compact(&write::index_again(pipeline, &to_analyse, &Ok)?)?);
        }
        Ok(rewritten)
    }
}

/// Whether it has such spellings, and all the text to find them in again.
fn needs_analysis(segment: &LiveSegment) -> bool {
    let mut fields = (segment.summary().fields.iter()).zip(segment.live_field_tokens());
    words::has_unproven(segment)
        && segment.stored().exists()
        && fields.all(|(field, tokens)| field.kind != FieldKind::UnstoredText || tokens == 0)
}
