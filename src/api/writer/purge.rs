//! Erases deleted and replaced data from the index's folder.

use super::Writer;
use crate::error::Result;
use crate::pool;
use crate::repair::Eraser;

impl Writer {
    /// Commits, and then leaves in the index's folder no byte of a deleted or replaced document, or of
    /// a value that an update replaced. It rewrites only the segments that hold such data, which
    /// takes as much free disk space as they do, and gives their number.
    ///
    /// The files are removed and not overwritten. A reader that was opened earlier goes on seeing
    /// its commit, and the file system frees that commit's files once it is dropped.
    ///
    /// # Errors
    /// As [`commit`](Self::commit); and [`Io`](crate::ErrorKind::Io), once the commit is made, if an
    /// old file cannot be removed. Roll back and purge again then.
    pub fn purge(&mut self) -> Result<u64> {
        self.check_process()?;
        self.merges.cancel();
        self.report_failed_merge()?;
        self.attempt(|writer| {
            let manifest = writer.end_transaction()?;
            let mut state = writer.merges.state();
            let (mut segments, stale) = Eraser::split(&state.segments);
            let eraser = Eraser {
                workspace: &writer.workspace,
                threads: pool::thread_count(writer.options.threads),
                memory: writer.options.memory,
                progress: &*writer.options.progress,
            };
            segments.extend(eraser.rewrite(&stale)?);
            state.segments.clone_from(&segments);
            state.publisher.publish_afresh(manifest, segments)?;
            state.publisher.check_swept()?;
            Ok(stale.len() as u64)
        })
    }
}
