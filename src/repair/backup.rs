//! Copies one commit, file by file. Its maps keep the files readable while a writer removes them.

use std::sync::Arc;

use crate::commit::names::FileKind;
use crate::commit::publish::Publisher;
use crate::commit::snapshot::{self, Snapshot};
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::LiveSegment;
use crate::storage::Storage;

pub(crate) fn backup(source: &dyn Storage, dest: Arc<dyn Storage>) -> Result<()> {
    let snapshot = Snapshot::load(source, None)?;
    snapshot.check_writable(source.root())?;
    Publisher::build(dest, snapshot.manifest, |workspace, _| {
        let segments = snapshot.segments.iter();
        segments.map(|segment| copy(segment, workspace)).collect()
    })
}

fn copy(segment: &LiveSegment, workspace: &Workspace) -> Result<LiveSegment> {
    let stamp = segment.stamp();
    let name = FileKind::Segment.name(stamp.id);
    workspace.write_bytes(name, segment.pages().verify_all()?)?;
    let copy = LiveSegment::from(snapshot::open_segment(&*workspace.storage, stamp)?);
    Ok(copy.with_deletions(segment.deletions().cloned()))
}
