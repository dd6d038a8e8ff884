//! Copies one commit, less its deleted and replaced data. Its maps keep the files readable while a
//! writer removes them.

use std::sync::Arc;

use super::{Eraser, MEMORY};
use crate::commit::names::FileKind;
use crate::commit::open;
use crate::commit::publish::Publisher;
use crate::commit::snapshot::Snapshot;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::pool;
use crate::segment::LiveSegment;
use crate::storage::Storage;

pub(crate) fn backup(source: &dyn Storage, dest: Arc<dyn Storage>) -> Result<()> {
    let snapshot = Snapshot::load(source, None)?;
    snapshot.check_writable(source.root())?;
    Publisher::build(dest, snapshot.manifest, |workspace, _| {
        let eraser = Eraser {
            workspace,
            threads: pool::thread_count(0),
            memory: MEMORY,
            progress: &|_, _| {},
        };
        let (clean, stale) = Eraser::split(&snapshot.segments);
        let mut copies = eraser.rewrite(&stale)?;
        for segment in &clean {
            copies.push(copy(segment, workspace)?);
        }
        Ok(copies)
    })
}

fn copy(segment: &LiveSegment, workspace: &Workspace) -> Result<LiveSegment> {
    let stamp = segment.stamp();
    let name = FileKind::Segment.name(stamp.id);
    workspace.write_bytes(name, segment.pages().verify_all()?)?;
    Ok(open::open_segment(&*workspace.storage, stamp)?.into())
}
