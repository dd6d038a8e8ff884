//! Puts a background merge's output in the place of its inputs, which may have lost documents or had
//! values updated while it ran.

use crate::codec::bitmap::Directory;
use crate::error::Result;
use crate::segment::{DocId, LiveSegment};

pub(super) struct FinishedMerge<'a> {
    /// With the deletions and updates that they had when the merge began.
    pub inputs: &'a [LiveSegment],
    /// Has the live documents of the inputs, in their order.
    pub output: LiveSegment,
}

impl FinishedMerge<'_> {
    /// `segments` with the output for the inputs, and so with the same live documents. An input
    /// that is not among them has lost all its documents, or another merge has them.
    pub fn apply(&self, segments: &[LiveSegment]) -> Result<Vec<LiveSegment>> {
        let mut segments = segments.to_vec();
        let mut output = self.output.clone();
        let mut deleted = Vec::new();
        let mut first_doc = 0;
        for input in self.inputs {
            let position = segments
                .iter()
                .position(|segment| segment.stamp() == input.stamp());
            let now = position.map(|position| segments.remove(position));
            // Deletions only grow, so the same number means the same ones.
            if now.as_ref().map(LiveSegment::live_documents) != Some(input.live_documents()) {
                for (doc, merged_doc) in input.live_docs().zip(first_doc..) {
                    if !now.as_ref().is_some_and(|now| now.is_live(doc)) {
                        deleted.push(merged_doc);
                    }
                }
            }
            if let Some(now) = now.filter(|now| !now.has_same_updates(input)) {
                carry_updates(input, &now, first_doc, &mut output);
            }
            first_doc += input.live_documents();
        }
        if deleted.len() < self.output.documents() as usize {
            segments.push(output.without(&deleted)?);
        }
        Ok(segments)
    }
}

/// Gives `output` each patch that `now` has and `input` had not. A step that the merge has already
/// folded in does no harm, since a step replaces values and never adds to them.
fn carry_updates(
    input: &LiveSegment,
    now: &LiveSegment,
    first_doc: DocId,
    output: &mut LiveSegment,
) {
    let deleted = Directory::of(input.deleted());
    let changed = (now.updates().into_iter()).flat_map(|all| all.since(input.updates()));
    for (doc, patch) in changed.filter(|&(doc, _)| input.is_live(doc)) {
        output.update(
            &[first_doc + doc - deleted.over(input.deleted()).rank(doc)],
            patch,
        );
    }
}
