//! Every live match of a plan, counted or listed, with no scores.

use super::batch::Batch;
use super::clause::{Boolean, Clause, NO_FLOOR, WINDOW};
use super::scorer::Scorer;
use super::sweep::Window;
use super::weigh::Weighed;
use super::{Corpus, SearchOptions};
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::query::plan::Plan;
use crate::segment::LiveSegment;

pub(crate) fn count(corpus: &Corpus, plan: &Plan, options: &SearchOptions) -> Result<u64> {
    let (query, mut count) = (Weighed::unscored(corpus, plan, options)?, 0);
    for place in 0..corpus.segments.len() {
        let scorer = Scorer::new(&query, place)?;
        let Some(mut root) = Boolean::open(&scorer, &query.root)? else {
            continue;
        };
        if sparse_lead(&mut root).is_none() && root.is_exact() {
            let mut window = Window::new();
            while window.advance(&scorer, WINDOW, |start, window| {
                root.mark(start, window, NO_FLOOR)
            })? {
                count += window.count(scorer.simd);
            }
        } else {
            list(&mut root, &mut |_, lanes| {
                count += u64::from(lanes.count_ones())
            })?;
        }
    }
    Ok(count)
}

/// Calls `visit` with each segment that has matches, and their documents.
pub(crate) fn for_each_match(
    corpus: &Corpus,
    plan: &Plan,
    mut visit: impl FnMut(&LiveSegment, &[u32]) -> Result<()>,
) -> Result<()> {
    let options = SearchOptions::new();
    let query = Weighed::unscored(corpus, plan, &options)?;
    for place in 0..corpus.segments.len() {
        let (scorer, mut found) = (Scorer::new(&query, place)?, Vec::new());
        if let Some(mut root) = Boolean::open(&scorer, &query.root)? {
            list(&mut root, &mut |docs, lanes| {
                simd::for_each_lane(lanes, |lane| found.push(docs[lane]))
            })?;
        }
        if !found.is_empty() {
            visit(scorer.segment, &found)?;
        }
    }
    Ok(())
}

/// The required part, if any, whose few candidates are quicker to test than windows are to mark.
fn sparse_lead(root: &mut Boolean) -> Option<usize> {
    let at = root.cheapest_required()?;
    root.parts[at]
        .clause
        .lead()
        .filter(|lead| !lead.is_dense())
        .map(|_| at)
}

/// Gives `visit` batches of documents, with the lanes of the live matches.
fn list(root: &mut Boolean, visit: &mut dyn FnMut(&[u32], Mask)) -> Result<()> {
    let (scorer, mut docs, mut batch) = (root.scorer, [0; LANES], Batch::new());
    // Candidates are confirmed in full batches, since that may read positions.
    let mut enqueue = |root: &mut Boolean, docs: &[u32], is_last: bool| {
        if is_last || batch.len + docs.len() > LANES {
            let live = batch.all()
                & !scorer
                    .simd
                    .test_bits(scorer.segment.deleted(), batch.docs());
            visit(batch.docs(), root.confirm(batch.docs(), live)?);
            batch.len = 0;
        }
        batch.extend(docs);
        scorer.query.options.check_cancelled()
    };
    if let Some(at) = sparse_lead(root) {
        let mut range = 0..scorer.segment.documents();
        while let Some(lead) = root.parts[at].clause.lead().filter(|_| !range.is_empty()) {
            let len = lead.next(&mut range, NO_FLOOR, &mut docs)?;
            let lanes = root.may_match_required(&docs[..len], Some(at))?;
            scorer.simd.compress(&mut docs, lanes);
            enqueue(root, &docs[..lanes.count_ones() as usize], false)?;
        }
    } else {
        let mut window = Window::new();
        while window.advance(scorer, WINDOW, |start, window| {
            root.mark(start, window, NO_FLOOR)
        })? {
            while let Some(docs) = window.next(scorer.simd, &mut docs) {
                enqueue(root, docs, false)?;
            }
        }
    }
    enqueue(root, &[], true)
}
