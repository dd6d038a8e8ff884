//! Encodes lists. Positions stream to the file; the rest of a list is held until it ends.

use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::{BLOCK, BlockEntry, Widths};
use crate::codec::bitmap::{self, Directory, Word};
use crate::codec::simd::{Lanes, Simd};
use crate::codec::{bits, varint};
use crate::error::Result;
use crate::scoring::Damping;
use crate::segment::file::FileWriter;
use crate::segment::summary::Summary;

/// A list in one document of this many, or more, becomes a bitmap.
const DENSE_ONE_IN: u64 = 32;

/// Consecutive postings of one list.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    /// Ascending, and below the segment's number of documents.
    pub docs: &'a [u32],
    /// Each at least 1.
    pub frequencies: &'a [u32],
    pub lengths: &'a [u32],
    /// As many for each document as its frequency, each below 2³¹.
    pub positions: &'a [u32],
}

/// Writes one list after another: `begin`, any number of `extend`, `finish`.
pub(crate) struct ListWriter {
    simd: Simd,
    documents: u32,
    damping: Damping,
    dense: bool,
    // The block being filled.
    len: usize,
    docs: Lanes<u32>,
    frequencies: Lanes<u32>,
    lengths: Lanes<u32>,
    positions: Vec<u32>,
    // The blocks before it.
    positions_at: u64,
    lasts: Vec<U32>,
    codes: Vec<u8>,
    entries: Vec<BlockEntry>,
    bitmap: Vec<Word>,
    payload: Vec<u8>,
}

impl ListWriter {
    pub fn new(summary: &Summary) -> Self {
        Self {
            simd: Simd::detect(),
            documents: summary.documents,
            damping: summary.damping,
            dense: false,
            len: 0,
            docs: [0; BLOCK],
            frequencies: [0; BLOCK],
            lengths: [0; BLOCK],
            positions: Vec::new(),
            positions_at: 0,
            lasts: Vec::new(),
            codes: Vec::new(),
            entries: Vec::new(),
            bitmap: Vec::new(),
            payload: Vec::new(),
        }
    }

    /// Starts a list of about `expected` postings. The guess decides only whether it is dense.
    pub fn begin(&mut self, expected: u64) {
        self.dense = expected * DENSE_ONE_IN >= self.documents.into();
    }

    pub fn extend(&mut self, file: &mut FileWriter, mut more: Stretch) -> Result<()> {
        while !more.docs.is_empty() {
            if self.len == BLOCK {
                self.end_block(file)?;
            }
            let taken = more.docs.len().min(BLOCK - self.len);
            let positions = match taken == more.docs.len() {
                true => more.positions.len(),
                false => more.frequencies[..taken].iter().sum::<u32>() as usize,
            };
            let lanes = self.len..self.len + taken;
            self.docs[lanes.clone()].copy_from_slice(&more.docs[..taken]);
            self.frequencies[lanes.clone()].copy_from_slice(&more.frequencies[..taken]);
            self.lengths[lanes].copy_from_slice(&more.lengths[..taken]);
            self.positions
                .extend_from_slice(&more.positions[..positions]);
            self.len += taken;
            more = Stretch {
                docs: &more.docs[taken..],
                frequencies: &more.frequencies[taken..],
                lengths: &more.lengths[taken..],
                positions: &more.positions[positions..],
            };
        }
        Ok(())
    }

    /// Turns the block's documents into gaps and its frequencies into one less, in place. Gives
    /// their widths and the block's bound.
    fn reduce_block(&mut self, dense: bool) -> (Widths, u8) {
        let (len, mut reduced) = (self.len, (Widths(0), 0));
        let next = self.lasts.last().map_or(0, |last| last.get() + 1);
        self.simd.run(
            #[inline(always)]
            || {
                let (docs, frequencies) = (&mut self.docs[..len], &mut self.frequencies[..len]);
                let code = self.damping.code(frequencies, &self.lengths[..len]);
                frequencies.iter_mut().for_each(|frequency| *frequency -= 1);
                let mut gap_width = 0;
                if !dense {
                    for lane in (1..len).rev() {
                        docs[lane] -= docs[lane - 1] + 1;
                    }
                    docs[0] -= next;
                    gap_width = bits::width_of_all(docs);
                }
                let widths = Widths::new(
                    gap_width,
                    bits::width_of_all(frequencies),
                    bits::width_of_all(&self.positions),
                );
                reduced = (widths, code);
            },
        );
        reduced
    }

    fn end_block(&mut self, file: &mut FileWriter) -> Result<()> {
        if self.entries.is_empty() {
            self.positions_at = file.position();
            self.bitmap.clear();
        }
        let last = self.docs[self.len - 1];
        if self.dense {
            self.bitmap
                .resize(bitmap::words_for(self.documents), Word::ZERO);
            bitmap::insert_ascending(&mut self.bitmap, &self.docs[..self.len], 0);
        }
        let (widths, code) = self.reduce_block(self.dense);
        let positions = file.position() - self.positions_at;
        self.entries.push(BlockEntry::new(
            self.payload.len() as u64,
            widths,
            positions,
        ));
        self.lasts.push(last.into());
        self.codes.push(code);
        self.simd.pack(
            &self.frequencies[..self.len],
            widths.frequency(),
            &mut self.payload,
        );
        self.simd
            .pack(&self.docs[..self.len], widths.gap(), &mut self.payload);
        file.append(|out| self.simd.pack(&self.positions, widths.position(), out))?;
        self.len = 0;
        self.positions.clear();
        Ok(())
    }

    /// Ends the list, and gives the offset for the dictionary unless it has no posting.
    pub fn finish(&mut self, file: &mut FileWriter) -> Result<Option<u64>> {
        match (self.len, self.entries.len()) {
            (0, _) => Ok(None),
            (_, 0) => self.finish_short(file).map(Some),
            _ => self.finish_long(file).map(Some),
        }
    }

    fn finish_short(&mut self, file: &mut FileWriter) -> Result<u64> {
        let (at, (widths, code)) = (file.position(), self.reduce_block(false));
        file.append(|out| {
            varint::put(out, self.len as u64);
            out.push(code);
            out.extend_from_slice(&widths.0.to_le_bytes());
            self.simd
                .pack(&self.frequencies[..self.len], widths.frequency(), out);
            self.simd.pack(&self.docs[..self.len], widths.gap(), out);
            self.simd.pack(&self.positions, widths.position(), out);
        })?;
        self.len = 0;
        self.positions.clear();
        Ok(at)
    }

    fn finish_long(&mut self, file: &mut FileWriter) -> Result<u64> {
        let df = self.entries.len() * BLOCK + self.len;
        self.end_block(file)?;
        let at = file.position();
        file.append(|out| {
            varint::put(out, df as u64);
            out.push(self.codes.iter().copied().min().unwrap_or(0));
            out.push(self.dense.into());
            varint::put(out, at - self.positions_at);
            varint::put(out, self.payload.len() as u64);
        })?;
        file.write(self.lasts.as_bytes())?;
        file.write(&self.codes)?;
        file.write(self.entries.as_bytes())?;
        if self.dense {
            let directory = Directory::of(&self.bitmap);
            file.write(directory.coarse.as_bytes())?;
            file.write(directory.fine.as_bytes())?;
            file.write(self.bitmap.as_bytes())?;
        }
        file.write(&self.payload)?;
        self.lasts.clear();
        self.codes.clear();
        self.entries.clear();
        self.payload.clear();
        Ok(at)
    }
}
