//! Finds exactly the documents that have a literal, from the lists alone.

use fst::automaton::AlwaysMatch;

use super::{Chunk, Trigrams};
use crate::cancel::{Cancellation, Meter};
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Lanes, Simd};
use crate::error::Result;
use crate::segment::dictionary::Dictionary;
use crate::segment::postings::{Positions, Postings};
use crate::segment::union;

/// One of a literal's trigrams.
struct Cursor<'a> {
    /// In the literal.
    offset: u32,
    postings: Postings<'a>,
    positions: Positions,
    ranks: Lanes<u32>,
}

impl<'a> Trigrams<'a> {
    /// Sets the bit in `found` of each document with `literal`, which is UTF-8 and not empty. It may
    /// pass over those that are not in `among`.
    pub fn find(
        &self,
        literal: &[u8],
        among: Option<&[Word]>,
        found: &mut [Word],
        meter: &Meter,
    ) -> Result<()> {
        for chunk in self.chunks {
            meter.spend(LANES)?;
            let dictionary = self.dictionary(chunk)?;
            if literal.len() <= 3 {
                self.find_short(chunk, dictionary, literal, found, meter)?;
            } else if let Some(mut cursors) = self.cover(chunk, dictionary, literal)? {
                find_long(chunk.first_doc.get(), &mut cursors, among, found, meter)?;
            }
        }
        Ok(())
    }

    /// By all the trigrams that start with it.
    fn find_short(
        &self,
        chunk: &Chunk,
        dictionary: Dictionary,
        literal: &[u8],
        found: &mut [Word],
        meter: &Meter,
    ) -> Result<()> {
        let (simd, mut docs) = (Simd::detect(), [0; LANES]);
        let after = [literal, &[u8::MAX; 3]].concat();
        let range = (literal, Some(&after[..]));
        union::walk(
            &[dictionary],
            &AlwaysMatch,
            range,
            &Cancellation::default(),
            |_, holders| {
                let list = self.list(chunk, holders[0].value)?;
                for block in 0..list.blocks() {
                    meter.spend(LANES)?;
                    let len = list.docs(simd, block, &mut docs)?;
                    bitmap::insert_ascending(
                        found,
                        &docs[..len],
                        chunk.first_doc.get().wrapping_neg(),
                    );
                }
                Ok(())
            },
        )
    }

    /// The rarest trigrams that between them have every byte of `literal`, the rarest first. `None`
    /// if the chunk lacks one.
    fn cover(
        &self,
        chunk: &Chunk,
        dictionary: Dictionary,
        literal: &[u8],
    ) -> Result<Option<Vec<Cursor<'a>>>> {
        let mut offsets = Vec::with_capacity(literal.len());
        for trigram in literal.windows(3) {
            let Some(offset) = dictionary.get(trigram)? else {
                return Ok(None);
            };
            simd::prefetch(self.pages.unverified(), offset as usize);
            offsets.push(offset);
        }
        let mut by_df = Vec::with_capacity(offsets.len());
        for (at, &offset) in offsets.iter().enumerate() {
            by_df.push((crate::segment::postings::df_at(self.pages, offset)?, at));
        }
        by_df.sort_unstable();
        let mut is_covered = vec![false; literal.len()];
        let mut cursors = Vec::new();
        for (_, at) in by_df {
            if is_covered[at..at + 3].contains(&false) {
                is_covered[at..at + 3].fill(true);
                cursors.push(Cursor {
                    offset: at as u32,
                    postings: Postings::new(self.list(chunk, offsets[at])?, Simd::detect())?,
                    positions: Positions::default(),
                    ranks: [0; LANES],
                });
            }
        }
        Ok(Some(cursors))
    }
}

fn find_long(
    first_doc: u32,
    cursors: &mut [Cursor],
    among: Option<&[Word]>,
    found: &mut [Word],
    meter: &Meter,
) -> Result<()> {
    let (simd, rarest) = (Simd::detect(), cursors[0].postings.list);
    let mut docs = [0; LANES];
    // The lane, and the position, at which the literal may start.
    let mut starts = Vec::<(u32, u32)>::new();
    for block in 0..rarest.blocks() {
        meter.spend(LANES)?;
        let mut len = rarest.docs(simd, block, &mut docs)?;
        if let Some(among) = among {
            let kept = (docs[..len].iter()).rfold(0, |kept, doc| {
                kept << 1 | u128::from(bitmap::contains(among, first_doc + doc))
            });
            simd.compress(&mut docs, kept);
            len = kept.count_ones() as usize;
        }
        let mut lanes = simd::first_lanes(len);
        // The two rarest rule out most documents, and the others are read only for what they leave.
        for cursor in cursors.iter_mut().take(2).filter(|_| len > 0) {
            lanes = cursor
                .postings
                .ranks(&docs[..len], lanes, &mut cursor.ranks)?;
        }
        starts.clear();
        for (index, cursor) in cursors.iter_mut().enumerate() {
            if lanes != 0 && index >= 2 {
                let [first, end] = [lanes.trailing_zeros(), u128::BITS - lanes.leading_zeros()];
                let mut ranks = [0; LANES];
                let some = &docs[first as usize..end as usize];
                lanes &= cursor.postings.ranks(some, lanes >> first, &mut ranks)? << first;
                cursor.ranks[first as usize..end as usize].copy_from_slice(&ranks[..some.len()]);
            }
            if lanes == 0 {
                break;
            }
            cursor.narrow(index == 0, lanes, &mut starts, meter)?;
            lanes = starts.iter().fold(0, |lanes, &(lane, _)| lanes | 1 << lane);
        }
        simd::for_each_lane(lanes, |lane| bitmap::insert(found, first_doc + docs[lane]));
    }
    Ok(())
}

impl Cursor<'_> {
    /// Keeps the `starts` from which its trigram is in its place, or lists them all if it `is_first`.
    /// It has been located in `lanes`.
    fn narrow(
        &mut self,
        is_first: bool,
        lanes: u128,
        starts: &mut Vec<(u32, u32)>,
        meter: &Meter,
    ) -> Result<()> {
        let (simd, list) = (Simd::detect(), &self.postings.list);
        let mut runs = [simd::Run::default(); LANES];
        self.positions
            .runs(list, simd, &self.ranks, lanes, &mut runs)?;
        let bytes = list.bytes();
        if is_first {
            for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
                for at in 0..runs[lane].count {
                    meter.spend(1)?;
                    let start = runs[lane].get(bytes, at).checked_sub(self.offset);
                    starts.extend(start.map(|start| (lane as u32, start)));
                }
            }
            return Ok(());
        }
        starts.retain(|&(lane, _)| lanes >> lane & 1 == 1);
        let mut kept = 0;
        for first in (0..starts.len()).step_by(LANES) {
            meter.spend(LANES)?;
            let some = &starts[first..starts.len().min(first + LANES)];
            simd::for_each_lane(simd.runs_contain(bytes, &runs, some, self.offset), |at| {
                starts[kept] = starts[first + at];
                kept += 1;
            });
        }
        starts.truncate(kept);
        Ok(())
    }
}
