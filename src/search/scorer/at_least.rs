//! Matches the documents that enough of some clauses match.

use super::{BoxedScorer, NO_MIN_SCORE, Scorer, among};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::scoring::Score;
use crate::search::context::SegmentContext;
use crate::search::weight::Node;
use crate::segment::DocId;

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    least: usize,
    nodes: &'a [Node],
) -> Result<Option<BoxedScorer<'a>>> {
    let clauses = nodes
        .iter()
        .filter_map(|node| super::open(context, node).transpose());
    let mut clauses = clauses.collect::<Result<Vec<_>>>()?;
    clauses.sort_by_cached_key(|clause| clause.cost());
    Ok((clauses.len() >= least).then(|| {
        Box::new(AtLeast {
            context,
            least,
            clauses,
        }) as BoxedScorer
    }))
}

struct AtLeast<'a> {
    context: &'a SegmentContext<'a>,
    /// From 1 to the number of clauses.
    least: usize,
    /// By rising cost.
    clauses: Vec<BoxedScorer<'a>>,
}

impl AtLeast<'_> {
    /// Every match has one of so many clauses, whichever they are.
    fn leaders(&self) -> usize {
        self.clauses.len() - self.least + 1
    }

    fn count(&mut self, docs: &[DocId]) -> Result<Mask> {
        let mut lacking = [self.least; LANES];
        let (mut undecided, mut found) = (simd::first_lanes(docs.len()), 0);
        let mut left = self.clauses.len();
        for clause in &mut self.clauses {
            self.context.meter.spend(docs.len())?;
            let held = among(docs, undecided, |docs| clause.matches(docs))?;
            left -= 1;
            simd::for_each_lane(undecided, |lane| {
                lacking[lane] -= (held >> lane & 1) as usize;
                found |= Mask::from(lacking[lane] == 0) << lane;
                undecided &= !(Mask::from(lacking[lane] == 0 || lacking[lane] > left) << lane);
            });
        }
        Ok(found)
    }
}

impl Scorer for AtLeast<'_> {
    fn cost(&self) -> u32 {
        let costs = self.clauses[..self.leaders()]
            .iter()
            .map(|clause| clause.cost());
        costs.fold(0, u32::saturating_add)
    }

    fn bound(&self) -> Score {
        0.0
    }

    fn is_exact(&self) -> bool {
        false
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        Ok(simd::first_lanes(docs.len()))
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.count(docs)
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], _min_score: Score) -> Result<()> {
        let leaders = self.leaders();
        self.clauses[..leaders].iter_mut().try_for_each(|clause| {
            self.context.meter.spend(window.len())?;
            clause.mark(start, window, NO_MIN_SCORE)
        })
    }
}
