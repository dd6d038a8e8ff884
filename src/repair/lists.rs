//! Verifies a segment's dictionaries and postings lists.

use std::hash::{BuildHasher, RandomState};

use super::ensure;
use crate::codec::simd::Simd;
use crate::error::Result;
use crate::segment::postings::{BLOCK, List, Postings};
use crate::segment::{Segment, union};

/// Each position lies in a value of its document, and each document has enough to fill its values.
pub(super) fn check_terms(segment: &Segment) -> Result<()> {
    let (mut walker, mut extents) = (Walker::new(segment), Vec::new());
    // A pair of characters is a token that adds nothing to the length. In a sum over the segment,
    // one document's pairs would hide what another has lost.
    let mut unfilled = Vec::from_iter(segment.lengths()?.all()?);
    union::for_each_checked(segment.terms()?, |term, offset| {
        ensure(str::from_utf8(term).is_ok(), segment, "a term is not UTF-8")?;
        walker.walk(offset, |doc, length, positions| {
            segment.layout(doc, length, &mut extents)?;
            let is_inside = |&position: &u32| {
                let before = &extents[..extents.partition_point(|value| value.start <= position)];
                before
                    .last()
                    .is_some_and(|value| position - value.start < value.len)
            };
            if let Some(unfilled) = unfilled.get_mut(doc as usize) {
                *unfilled = unfilled.saturating_sub(positions.len() as u32);
            }
            let sound = positions.is_sorted_by(|a, b| a < b) && positions.iter().all(is_inside);
            ensure(sound, segment, "a term's positions do not fit its document")
        })
    })?;
    let are_filled = unfilled.iter().all(|&positions| positions == 0);
    ensure(are_filled, segment, "some of its postings are missing")
}

/// Gives the sum of the hashes of each keyword with each of its documents.
pub(super) fn check_keywords(segment: &Segment, hasher: &RandomState) -> Result<u64> {
    let (mut walker, mut sum) = (Walker::new(segment), 0_u64);
    union::for_each_checked(segment.keywords()?, |key, offset| {
        walker.walk(offset, |doc, _, _| {
            sum = sum.wrapping_add(hasher.hash_one((key, doc)));
            Ok(())
        })
    })?;
    Ok(sum)
}

struct Walker<'a> {
    segment: &'a Segment,
    simd: Simd,
    positions: Vec<u32>,
}

impl<'a> Walker<'a> {
    fn new(segment: &'a Segment) -> Self {
        Self {
            segment,
            simd: Simd::detect(),
            positions: Vec::new(),
        }
    }

    /// Visits each posting's document, length and positions. On the way it compares all that lets a
    /// search skip, the bounds and the ranks, with what is decoded.
    fn walk(
        &mut self,
        offset: u64,
        mut visit: impl FnMut(u32, u32, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let (segment, simd) = (self.segment, self.simd);
        let (list, all_lengths) = (segment.list_at(offset)?, segment.lengths()?);
        ensure(ranks_add_up(&list), segment, "a bitmap's ranks are wrong")?;
        let mut probe = Postings::new(list, simd)?;
        let [mut docs, mut frequencies, mut lengths, mut probed] = [[0; BLOCK]; 4];
        for block in 0..list.blocks() {
            let len = list.docs(simd, block, &mut docs)?;
            list.frequencies_and_positions(simd, block, &mut frequencies, &mut self.positions)?;
            all_lengths.gather(simd, &docs[..len], &mut lengths)?;
            let (docs, frequencies) = (&docs[..len], &frequencies[..len]);

            probe.frequencies(docs, &mut probed)?;
            ensure(
                probed[..len] == *frequencies,
                segment,
                "a postings list is malformed",
            )?;
            let impact = segment
                .summary()
                .impact_scale
                .impact(frequencies, &lengths[..len]);
            let is_safe = list.impact <= impact && list.block_impact(block) <= impact;
            ensure(is_safe, segment, "a score exceeds its bound")?;

            let mut rest = &self.positions[..];
            for ((&doc, &length), &frequency) in docs.iter().zip(&lengths).zip(frequencies) {
                visit(
                    doc,
                    length,
                    rest.split_off(..frequency as usize).unwrap_or_default(),
                )?;
            }
        }
        Ok(())
    }
}

fn ranks_add_up(list: &List) -> bool {
    list.bitmap.is_none_or(|bitmap| {
        let total = (bitmap.words.iter().zip(0..)).try_fold(0, |ones, (word, at)| {
            (bitmap.rank(at * 64) == ones).then(|| ones + word.get().count_ones())
        });
        total == Some(list.df)
    })
}
