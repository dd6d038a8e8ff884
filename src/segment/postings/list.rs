//! A list's header and tables, in place, and the decoding of its blocks.

use zerocopy::little_endian::U32;

use super::{BLOCK, BlockEntry, Widths};
use crate::codec::bitmap::{self, Ranked};
use crate::codec::bits;
use crate::codec::simd::{self, Lanes, Mask, Simd};
use crate::codec::varint::Input;
use crate::error::{Error, Result};
use crate::segment::file::Pages;

/// No header is longer.
const HEADER_BYTES: u64 = 27;
/// A block of values narrower than this adds up, from any document, to less than 2³².
pub(super) const SAFE_WIDTH: u32 = 24;

/// The number of postings, deleted ones included, in the list at `offset`.
pub(crate) fn df_at(pages: Pages, offset: u64) -> Result<u32> {
    Input(pages.up_to(offset, 5)?)
        .u32()
        .ok_or_else(|| malformed(pages))
}

pub(super) fn malformed(pages: Pages) -> Error {
    pages.damaged("a postings list is malformed")
}

/// An open list. All but its positions has been verified.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub(super) pages: Pages<'a>,
    /// In the segment.
    pub(super) documents: u32,
    pub df: u32,
    /// The bound of the whole list.
    pub impact: u8,
    /// Each block's last document and bound. Empty for a short list, as `entries` is.
    pub(super) lasts: &'a [U32],
    pub(super) impacts: &'a [u8],
    entries: &'a [BlockEntry],
    only_entry: BlockEntry,
    pub bitmap: Option<Ranked<'a>>,
    pub(super) payload: &'a [u8],
    pub(super) positions_at: u64,
}

impl<'a> List<'a> {
    pub(in crate::segment) fn open(pages: Pages<'a>, offset: u64, documents: u32) -> Result<Self> {
        let header = pages.up_to(offset, HEADER_BYTES)?;
        let mut input = Input(header);
        let (Some(df), Some(impact)) = (
            input.u32().filter(|df| (1..=documents).contains(df)),
            input.byte(),
        ) else {
            return Err(malformed(pages));
        };
        let mut list = Self {
            pages,
            documents,
            df,
            impact,
            lasts: &[],
            impacts: &[],
            entries: &[],
            only_entry: BlockEntry::new(0, Widths(0), 0),
            bitmap: None,
            payload: &[],
            positions_at: 0,
        };
        let after = |input: Input| offset + (header.len() - input.0.len()) as u64;
        if df as usize <= BLOCK {
            let widths = Widths(u16::from_le_bytes(
                input.array().ok_or_else(|| malformed(pages))?,
            ));
            let len = bits::packed_len(df.into(), widths.frequency())
                + bits::packed_len(df.into(), widths.gap());
            list.only_entry = BlockEntry::new(0, widths, 0);
            list.payload = pages.padded(after(input), len)?;
            list.positions_at = after(input) + len;
            return Ok(list);
        }
        let (Some(dense @ 0..=1), Some(back), Some(payload_len)) =
            (input.byte(), input.u64(), input.u64())
        else {
            return Err(malformed(pages));
        };
        list.positions_at = offset.checked_sub(back).ok_or_else(|| malformed(pages))?;
        list.open_tables(after(input), dense == 1, payload_len)?;
        Ok(list)
    }

    fn open_tables(&mut self, mut at: u64, dense: bool, payload_len: u64) -> Result<()> {
        let (pages, blocks) = (self.pages, self.blocks() as u64);
        let mut take = |len: u64| {
            at += len;
            at - len
        };
        self.lasts = pages.array(take(4 * blocks), blocks)?;
        self.impacts = pages.get(take(blocks), blocks)?;
        self.entries = pages.array(take(size_of::<BlockEntry>() as u64 * blocks), blocks)?;
        if dense {
            let words = bitmap::words_for(self.documents) as u64;
            let coarse = (words * 64).div_ceil(bitmap::COARSE as u64);
            self.bitmap = Some(Ranked {
                coarse: pages.array(take(4 * coarse), coarse)?,
                fine: pages.array(take(words), words / 2)?,
                words: pages.array(take(8 * words), words)?,
            });
        }
        self.payload = pages.padded(at, payload_len)?;
        Ok(())
    }

    pub fn blocks(&self) -> usize {
        (self.df as usize).div_ceil(BLOCK)
    }

    /// The postings in `block`; none past the end.
    #[inline(always)]
    pub fn block_len(&self, block: usize) -> usize {
        (self.df as usize).saturating_sub(block * BLOCK).min(BLOCK)
    }

    /// The bound of `block`.
    #[inline(always)]
    pub fn block_impact(&self, block: usize) -> u8 {
        *self.impacts.get(block).unwrap_or(&self.impact)
    }

    #[inline(always)]
    pub(super) fn entry(&self, block: usize) -> &BlockEntry {
        self.entries.get(block).unwrap_or(&self.only_entry)
    }

    #[inline(always)]
    pub(super) fn payload_from(&self, at: u64) -> &'a [u8] {
        self.payload.get(at as usize..).unwrap_or_default()
    }

    /// Starts loading the documents of `block`.
    #[inline(always)]
    pub(super) fn prefetch_docs(&self, block: usize) {
        let entry = self.entry(block);
        let at = entry.payload() as usize + entry.widths().frequency() as usize * BLOCK / 8;
        for line in 0..4 {
            simd::prefetch(self.payload, at + line * 64);
        }
    }

    /// Decodes the documents of `block` and pads them with `u32::MAX`. Gives how many there are: at
    /// least one. They ascend, follow those of the block before, and lie within the segment.
    #[inline(always)]
    pub fn docs(&self, simd: Simd, block: usize, out: &mut Lanes<u32>) -> Result<usize> {
        let len = self.block_len(block);
        let before = self.lasts.get(block.wrapping_sub(1)).map(|last| last.get());
        let stated = self.lasts.get(block).map(|last| last.get());
        let sound = len > 0
            && before < Some(self.documents)
            && if let (Some(bitmap), Some(last)) = (&self.bitmap, stated) {
                let from = before.map_or(0, |before| before + 1);
                simd.list_bits(bitmap.words, from, last.saturating_add(1), out)
                    .0
                    == len
            } else {
                let (entry, docs) = (self.entry(block), &mut out[..len]);
                let widths = entry.widths();
                let gaps = self.payload_from(
                    entry.payload() + bits::packed_len(len as u64, widths.frequency()),
                );
                simd.unpack_sums(gaps, widths.gap(), before.unwrap_or(u32::MAX), docs);
                widths.gap() < SAFE_WIDTH
                    || (before < Some(docs[0]) && docs.is_sorted_by(|a, b| a < b))
            }
            && out[len - 1] < self.documents
            && stated.is_none_or(|last| last == out[len - 1]);
        out[len..].fill(u32::MAX);
        if sound {
            Ok(len)
        } else {
            Err(malformed(self.pages))
        }
    }

    /// Decodes the frequencies of `block`, each at least 1.
    #[inline]
    pub fn frequencies(&self, simd: Simd, block: usize, out: &mut Lanes<u32>) {
        let (entry, len) = (self.entry(block), self.block_len(block));
        simd.unpack(
            self.payload_from(entry.payload()),
            entry.widths().frequency(),
            1,
            &mut out[..len],
        );
    }

    /// Puts the frequency of the posting at each rank, for the lanes given, in `out`.
    #[inline]
    pub fn frequencies_at(
        &self,
        simd: Simd,
        ranks: &Lanes<u32>,
        lanes: Mask,
        out: &mut Lanes<u32>,
    ) {
        simd.run(
            #[inline(always)]
            || {
                let place = |lane: usize| {
                    let entry = self.entry(ranks[lane] as usize / BLOCK);
                    let width = entry.widths().frequency();
                    let at = entry.payload() * 8 + u64::from(ranks[lane] % BLOCK as u32 * width);
                    (at, width)
                };
                // Each read may miss the cache, and more misses overlap in a loop with no reads.
                simd::for_each_lane(
                    lanes,
                    #[inline(always)]
                    |lane| simd::prefetch(self.payload, (place(lane).0 / 8) as usize),
                );
                simd::for_each_lane(
                    lanes,
                    #[inline(always)]
                    |lane| {
                        let (at, width) = place(lane);
                        out[lane] = bits::get(self.payload, at, width) as u32 + 1;
                    },
                );
            },
        );
    }
}
