//! The first matches of a query that has no score, which is in the order of their ids.
//!
//! Listing every match reads each one's id. Where matches are many, it is quicker to try the ids in
//! order until the page is full.

use super::collect::{Collector, TopK};
use super::context::SegmentContext;
use super::scorer::{BooleanScorer, NO_MIN_SCORE, Scorer};
use super::weight::Weight;
use super::{DocAddress, maxscore};
use crate::codec::simd::{self, LANES};
use crate::error::Result;
use crate::segment::DocId;

/// Confirming a document out of order takes about this many times as long as reading an id.
const COSTLY_TEST: u64 = 16;

pub(super) fn collect(weight: &Weight, top: &mut TopK, k: usize) -> Result<()> {
    for segment in weight.segments() {
        let context = SegmentContext::new(weight, segment)?;
        let Some(mut root) = BooleanScorer::open(&context, &weight.root)? else {
            continue;
        };
        if let Some(docs) = first_by_id(&mut root, k)? {
            (docs.into_iter()).try_for_each(|doc| top.offer(DocAddress { segment, doc }, 0.0))?;
        } else {
            top.begin_segment(segment)?;
            maxscore::collect_segment(root, NO_MIN_SCORE, top)?;
        }
    }
    Ok(())
}

/// At least the first `k` matches of the segment, unless finding them so would take longer. Trying
/// an id takes about as long as reading a match's.
fn first_by_id(root: &mut BooleanScorer, k: usize) -> Result<Option<Vec<DocId>>> {
    let context = root.context;
    let segment = context.segment;
    let mut budget = u64::from(root.cost());
    let expected = (k as u64).saturating_mul(u64::from(segment.documents()) / budget.max(1));
    if !root.is_exact() {
        budget /= COSTLY_TEST;
    }
    if expected >= budget {
        return Ok(None);
    }
    let mut found = Vec::new();
    segment.for_each_by_id(LANES, |docs| {
        context.meter.spend(LANES * 32)?;
        budget = budget.saturating_sub(docs.len() as u64);
        docs.retain(|&doc| segment.is_live(doc));
        docs.sort_unstable();
        docs.dedup();
        simd::for_each_lane(root.matches(docs)?, |lane| found.push(docs[lane]));
        Ok(found.len() < k && budget > 0)
    })?;
    Ok((found.len() >= k || budget > 0).then_some(found))
}
