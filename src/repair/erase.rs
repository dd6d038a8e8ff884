//! Writes segments again without their deleted and replaced data, for a purge or a backup.

use std::sync::Arc;

use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::merge::{Merger, Progress};
use crate::segment::LiveSegment;

pub(crate) struct Eraser<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub threads: usize,
    #[allow(dead_code)]
    pub memory: usize,
    pub progress: &'a Progress,
}

impl Eraser<'_> {
    /// The segments that hold only live data, and the others.
    pub fn split(segments: &[LiveSegment]) -> Result<(Vec<LiveSegment>, Vec<LiveSegment>)> {
        Ok(segments
            .iter()
            .cloned()
            .partition(LiveSegment::is_as_written))
    }

    /// New segments with the live data of `stale`, and nothing else.
    pub fn rewrite(&self, stale: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        let merger = Merger {
            workspace: self.workspace,
            threads: self.threads,
            progress: self.progress,
        };
        merger.rewrite(stale)
    }
}
