//! The driver that gives a collector every live match, with no scores.

use super::batch::Batch;
use super::collect::{Collector, Divisible};
use super::scorer::{BooleanScorer, NO_MIN_SCORE, Scorer, WINDOW};
use super::slices;
use super::sweep::Window;
use super::weight::Weight;
use crate::codec::simd::LANES;
use crate::error::Result;
use crate::segment::DocId;

pub(super) fn collect(weight: &Weight, collector: &mut impl Divisible) -> Result<()> {
    slices::drive(weight, collector, |mut root, collector| {
        collect_segment(&mut root, collector)
    })
}

/// The documents ascend from one batch to the next.
pub(super) fn collect_segment(
    root: &mut BooleanScorer,
    collector: &mut impl Collector,
) -> Result<()> {
    let (segment, docs) = (root.context.segment, &root.context.docs);
    if segment.deletions().is_none() {
        let is_whole = *docs == (0..segment.documents());
        if is_whole && root.matches_all() && collector.collect_all(segment.documents())? {
            return Ok(());
        }
        if let (Some(known), Some(count)) = (root.known_count(), collector.counter()) {
            // The first slice counts for all.
            *count += u64::from(if docs.start == 0 { known } else { 0 });
            return Ok(());
        }
    }
    match sparse_lead(root) {
        Some(lead) => follow(root, lead, collector),
        None => sweep(root, collector),
    }
}

/// The required part, if any, whose few candidates are quicker to test than windows are to mark.
fn sparse_lead(root: &mut BooleanScorer) -> Option<usize> {
    let at = root.cheapest_required()?;
    let lead = root.parts[at].scorer.lead()?;
    (!lead.is_dense()).then_some(at)
}

fn follow(root: &mut BooleanScorer, at: usize, collector: &mut impl Collector) -> Result<()> {
    let context = root.context;
    let mut candidates = Candidates(Batch::new());
    let mut docs = [0; LANES];
    let mut range = context.docs.clone();
    while let Some(lead) = root.parts[at].scorer.lead().filter(|_| !range.is_empty()) {
        context.meter.spend(LANES)?;
        let len = lead.next(&mut range, NO_MIN_SCORE, &mut docs)?;
        let lanes = root.approximate_required(&docs[..len], Some(at))?;
        context.simd.compress(&mut docs, lanes);
        candidates.push(&docs[..lanes.count_ones() as usize], root, collector)?;
    }
    candidates.confirm(root, collector)
}

fn sweep(root: &mut BooleanScorer, collector: &mut impl Collector) -> Result<()> {
    let context = root.context;
    let is_exact = root.is_exact();
    let mut candidates = Candidates(Batch::new());
    let mut docs = [0; LANES];
    let mut window = Window::new(context);
    while window.advance(context, WINDOW, |start, window| {
        root.mark(start, window, NO_MIN_SCORE)
    })? {
        if let Some(count) = collector.counter().filter(|_| is_exact) {
            *count += window.count(context.simd);
            continue;
        }
        while let Some(docs) = window.next(context.simd, &mut docs) {
            if is_exact {
                collector.collect(docs, &[])?;
            } else {
                candidates.push(docs, root, collector)?;
            }
        }
    }
    candidates.confirm(root, collector)
}

/// Documents that wait to be confirmed in a full batch, since that may read positions.
struct Candidates(Batch);

impl Candidates {
    fn push(
        &mut self,
        docs: &[DocId],
        root: &mut BooleanScorer,
        collector: &mut impl Collector,
    ) -> Result<()> {
        if self.0.len + docs.len() > LANES {
            self.confirm(root, collector)?;
        }
        self.0.extend(docs);
        Ok(())
    }

    fn confirm(&mut self, root: &mut BooleanScorer, collector: &mut impl Collector) -> Result<()> {
        let batch = &mut self.0;
        let context = root.context;
        let deleted = context
            .simd
            .test_bits(context.segment.deleted(), batch.docs());
        let matches = root.confirm(batch.docs(), batch.all() & !deleted)?;
        let len = matches.count_ones() as usize;
        batch.len = 0;
        match collector.counter() {
            Some(count) => *count += len as u64,
            None if len > 0 => {
                context.simd.compress(&mut batch.docs, matches);
                collector.collect(&batch.docs[..len], &[])?;
            }
            None => {}
        }
        Ok(())
    }
}
