//! Finds a posting's positions by its rank.

use super::list::{SAFE_WIDTH, malformed};
use super::{BLOCK, List};
use crate::codec::bits;
use crate::codec::simd::{self, Lanes, Mask, Run, Simd};
use crate::error::Result;

/// Where the positions of the block last asked for lie.
pub(crate) struct Positions {
    /// Posting `n` of the block has positions `starts[n]..starts[n + 1]` of `whole`.
    starts: [u32; BLOCK + 1],
    block: usize,
    len: usize,
    whole: Run,
}

impl Default for Positions {
    fn default() -> Self {
        Self {
            starts: [0; BLOCK + 1],
            block: usize::MAX,
            len: 0,
            whole: Run::default(),
        }
    }
}

impl Positions {
    #[inline(always)]
    fn load(&mut self, list: &List, simd: Simd, block: usize) -> Result<()> {
        let (entry, len) = (list.entry(block), list.block_len(block));
        let (width, starts) = (entry.widths().frequency(), &mut self.starts[..=len]);
        self.block = usize::MAX;
        simd.unpack_sums(
            list.payload_from(entry.payload()),
            width,
            0,
            &mut starts[1..],
        );
        if width >= SAFE_WIDTH && !starts.is_sorted_by(|a, b| a < b) {
            return Err(malformed(list.pages));
        }
        self.whole = list.positions(block, starts[len].into())?;
        (self.block, self.len) = (block, len);
        Ok(())
    }

    /// The positions of the posting at `rank`, verified, as a run of [`List::bytes`].
    #[inline(always)]
    pub fn run(&mut self, list: &List, simd: Simd, rank: u32) -> Result<Run> {
        let (block, lane) = (rank as usize / BLOCK, rank as usize % BLOCK);
        if block != self.block {
            self.load(list, simd, block)?;
        }
        if lane >= self.len {
            return Err(malformed(list.pages));
        }
        let (start, width) = (self.starts[lane], self.whole.width);
        let at = self.whole.at + u64::from(start) * u64::from(width);
        Ok(Run {
            at,
            count: self.starts[lane + 1] - start,
            width,
        })
    }

    /// As [`run`](Self::run) for each of `lanes`, and starts loading the positions.
    pub fn runs(
        &mut self,
        list: &List,
        simd: Simd,
        ranks: &Lanes<u32>,
        lanes: Mask,
        runs: &mut Lanes<Run>,
    ) -> Result<()> {
        simd.run(
            #[inline(always)]
            || {
                simd::for_each_lane(lanes, |lane| list.prefetch_frequencies(ranks[lane]));
                let mut result = Ok(());
                simd::for_each_lane(
                    lanes,
                    #[inline(always)]
                    |lane| match self.run(list, simd, ranks[lane]) {
                        Ok(run) => {
                            simd::prefetch(list.bytes(), (run.at / 8) as usize);
                            runs[lane] = run;
                        }
                        Err(error) => result = Err(error),
                    },
                );
                result
            },
        )
    }
}

impl<'a> List<'a> {
    /// The `count` positions of `block`, verified.
    #[inline(always)]
    fn positions(&self, block: usize, count: u64) -> Result<Run> {
        let (entry, widths) = (self.entry(block), self.entry(block).widths());
        let (at, width) = (self.positions_at + entry.positions(), widths.position());
        // Positions of no width are all 0, so there is one to a posting. Any others take room in
        // the file, which bounds their number.
        let count = u32::try_from(count)
            .ok()
            .filter(|_| width > 0 || widths.frequency() == 0);
        let count = count.ok_or_else(|| malformed(self.pages))?;
        self.pages.get(at, bits::packed_len(count.into(), width))?;
        Ok(Run {
            at: at * 8,
            count,
            width,
        })
    }

    /// Decodes the frequencies of `block`, and replaces `positions` by all of its.
    #[inline]
    pub fn frequencies_and_positions(
        &self,
        simd: Simd,
        block: usize,
        frequencies: &mut Lanes<u32>,
        positions: &mut Vec<u32>,
    ) -> Result<()> {
        self.frequencies(simd, block, frequencies);
        let count = frequencies[..self.block_len(block)]
            .iter()
            .map(|&f| u64::from(f))
            .sum();
        let run = self.positions(block, count)?;
        positions.resize(run.count as usize, 0);
        simd.unpack(
            &self.bytes()[(run.at / 8) as usize..],
            run.width,
            0,
            positions,
        );
        Ok(())
    }

    /// The bytes that the list's runs of positions lie in.
    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        self.pages.unverified()
    }

    /// Starts loading what [`Positions::run`] reads for `rank`.
    #[inline(always)]
    fn prefetch_frequencies(&self, rank: u32) {
        let at = self.entry(rank as usize / BLOCK).payload() as usize;
        simd::prefetch(self.payload, at);
        simd::prefetch(self.payload, at + 64);
    }
}
