//! Indexes the documents that segments keep once more.

use super::{Deletes, Pipeline, apply_deletes};
use crate::error::Result;
use crate::segment::LiveSegment;
use crate::segment::source::Convert;

/// New segments with what `convert` makes of the live documents. Text that is not stored is lost.
pub(crate) fn index_again(
    mut pipeline: Pipeline,
    segments: &[LiveSegment],
    convert: &Convert,
) -> Result<Vec<LiveSegment>> {
    for segment in segments {
        let mut stored = segment.stored();
        for doc in segment.live_docs() {
            pipeline.put(convert(segment.known_document(&mut stored, doc)?)?)?;
        }
    }
    apply_deletes(&[], pipeline.drain()?, Deletes::default())
}
