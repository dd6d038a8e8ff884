//! Shares one heavy search between threads, each with ranges of the documents.
//!
//! A document's score does not depend on the others, and every collector's result is the same in
//! any order, so the threads change no bit of an answer.

use super::collect::{Collector, Divisible};
use super::context::SegmentContext;
use super::scorer::BooleanScorer;
use super::weight::{Node, Tree, Weight};
use crate::error::Result;
use crate::pool;
use crate::query::plan::Plan;
use crate::segment::postings;

/// Less work, in postings, takes under half a millisecond, of which a thread would save little.
const MIN_SHARED_WORK: u64 = if cfg!(test) { 100 } else { 500_000 };
/// A list in more than one document of this many is read by the word, and costs no more for it.
const COSTLIEST_ONE_IN: u64 = 16;
/// A segment's long documents come last and have more matches, so each thread needs several slices.
const SLICES_PER_THREAD: u32 = 3;

/// Runs `drive` on each segment in turn.
pub(super) fn drive_alone<C: Collector>(
    weight: &Weight,
    collector: &mut C,
    drive: impl Fn(BooleanScorer, &mut C) -> Result<()>,
) -> Result<()> {
    let mut contexts = (weight.segments()).map(|segment| SegmentContext::new(weight, segment));
    contexts.try_for_each(|context| drive_slice(&context?, collector, &drive))
}

pub(super) fn drive_slice<C: Collector>(
    context: &SegmentContext,
    collector: &mut C,
    drive: impl Fn(BooleanScorer, &mut C) -> Result<()>,
) -> Result<()> {
    if let Some(root) = BooleanScorer::open(context, &context.weight.root)? {
        collector.begin_segment(context.ordinal)?;
        drive(root, collector)?;
        collector.end_segment()?;
    }
    Ok(())
}

/// As [`drive_alone`], on as many threads as the options allow if the search is worth them.
pub(super) fn drive<C: Divisible>(
    weight: &Weight,
    collector: &mut C,
    drive: impl Fn(BooleanScorer, &mut C) -> Result<()> + Sync,
) -> Result<()> {
    let wanted = weight.options.threads;
    if wanted == 1
        || clauses(&weight.root).any(marks_whole_segments)
        || work(weight, collector.work_per_match())? < MIN_SHARED_WORK
    {
        return drive_alone(weight, collector, drive);
    }
    let threads = pool::thread_count(0).min(if wanted == 0 { usize::MAX } else { wanted });
    // A slice starts at a whole word of a bitmap.
    let len = documents(weight).div_ceil(threads as u64 * u64::from(SLICES_PER_THREAD) * 64) * 64;
    let mut slices = Vec::new();
    for (ordinal, segment) in weight.segments().zip(weight.part.segments) {
        let end = u64::from(segment.documents());
        for start in (0..end).step_by(len as usize) {
            let docs = start as u32..end.min(start + len) as u32;
            slices.push((ordinal, docs, collector.divide()?));
        }
    }
    let run = |(): &mut (), (ordinal, docs, mut share)| {
        let mut context = SegmentContext::new(weight, ordinal)?;
        context.docs = docs;
        drive_slice(&context, &mut share, &drive).map(|()| share)
    };
    let shares = pool::map(threads, slices, || (), run)?;
    (shares.into_iter()).try_for_each(|share| collector.absorb(share))
}

fn clauses<'t>(tree: &'t Tree) -> impl Iterator<Item = &'t Node<'t>> {
    let scored = tree.scored.iter().map(|(node, _)| node);
    scored.chain(&tree.filters).chain(&tree.excluded)
}

/// Whether its scorer finds all of a segment's matches at once, which each slice would do again.
fn marks_whole_segments(node: &Node) -> bool {
    match node {
        Node::Words(words) => words.rest.is_some(),
        Node::Condition(plan) => matches!(plan, Plan::Pattern { .. } | Plan::Spellings(_)),
        Node::AtLeast(_, nodes) => nodes.iter().any(marks_whole_segments),
        Node::Constant(node, _) => marks_whole_segments(node),
        Node::Tree(tree) => clauses(tree).any(marks_whole_segments),
        Node::ValueScore(..) => false,
    }
}

fn documents(weight: &Weight) -> u64 {
    let segments = weight.part.segments.iter();
    segments.map(|segment| u64::from(segment.documents())).sum()
}

/// A rough measure of the search, in postings.
fn work(weight: &Weight, per_match: u64) -> Result<u64> {
    let (documents, mut postings, mut work) = (documents(weight), 0, 0);
    for term in 0..weight.terms() {
        let mut df = 0;
        for (ordinal, segment) in weight.segments().zip(weight.part.segments) {
            if let Some(offset) = weight.offset(term, ordinal) {
                df += u64::from(postings::df_at(segment.pages(), offset)?);
            }
        }
        postings += df;
        work += df.min(documents / COSTLIEST_ONE_IN);
    }
    let mut clauses = weight.root.scored.iter();
    if clauses.any(|(node, _)| matches!(node, Node::Words(words) if words.words.is_phrase())) {
        work = postings;
    }
    // A filter alone may match any number, and with none the columns know their own counts.
    let is_filtered = !weight.root.filters.is_empty() || !weight.root.excluded.is_empty();
    let matches = if weight.terms() == 0 && is_filtered {
        documents
    } else {
        postings.min(documents)
    };
    Ok(work + matches * per_match)
}
