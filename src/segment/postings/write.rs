//! Encodes lists, and the dictionary that leads to them.
//!
//! Several writers may share a file, each with its own range of keys. Each gathers its bytes and
//! appends them a megabyte at a time, and only then learns their offsets. A long list's positions
//! go out as they come, and the rest of it is held until it ends.

use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::{BLOCK, BlockEntry, Widths};
use crate::codec::bitmap::{self, Directory, Word};
use crate::codec::bits;
use crate::codec::simd::{Lanes, Simd};
use crate::codec::varint::{self, Input};
use crate::error::Result;
use crate::scoring::ImpactScale;
use crate::segment::dictionary::{DictionaryWriter, WrittenPart};
use crate::segment::file::SharedFile;
use crate::segment::summary::Summary;

/// A list in one document of this many, or more, becomes a bitmap.
const DENSE_ONE_IN: u64 = 32;
const GATHERED_BYTES: usize = if cfg!(test) { 1000 } else { 1 << 20 };

/// Consecutive postings of one list.
#[derive(Clone, Copy)]
pub(crate) struct PostingsChunk<'a> {
    /// Ascending, and below the segment's number of documents.
    pub docs: &'a [u32],
    /// Each at least 1.
    pub frequencies: &'a [u32],
    pub lengths: &'a [u32],
    /// As many for each document as its frequency, each below 2³¹.
    pub positions: &'a [u32],
}

/// Writes one list after another, by rising key: `begin`, any number of `extend`, `end`.
pub(crate) struct ListWriter<'f, 'a> {
    simd: Simd,
    documents: u32,
    impact_scale: ImpactScale,
    dense: bool,
    // The block being filled.
    len: usize,
    docs: Lanes<u32>,
    frequencies: Lanes<u32>,
    lengths: Lanes<u32>,
    positions: Vec<u32>,
    // The blocks before it.
    lasts: Vec<U32>,
    impacts: Vec<u8>,
    /// Their positions' offsets are in the file for the first `placed`, and then in `gathered`.
    entries: Vec<BlockEntry>,
    placed: usize,
    bitmap: Vec<Word>,
    payload: Vec<u8>,
    // The lists before it.
    gathered: Vec<u8>,
    /// The key of each list in `gathered`, its offset there, and 1 if it is a long one.
    keys: Vec<u8>,
    dictionary: DictionaryWriter<'f, 'a>,
    common: Option<DictionaryWriter<'f, 'a>>,
    file: &'f SharedFile<'a>,
}

impl<'f, 'a> ListWriter<'f, 'a> {
    pub fn new(summary: &Summary, file: &'f SharedFile<'a>) -> Self {
        Self {
            simd: Simd::detect(),
            documents: summary.documents,
            impact_scale: summary.impact_scale,
            dense: false,
            len: 0,
            docs: [0; BLOCK],
            frequencies: [0; BLOCK],
            lengths: [0; BLOCK],
            positions: Vec::new(),
            lasts: Vec::new(),
            impacts: Vec::new(),
            entries: Vec::new(),
            placed: 0,
            bitmap: Vec::new(),
            payload: Vec::new(),
            gathered: Vec::new(),
            keys: Vec::new(),
            dictionary: DictionaryWriter::new(file),
            common: None,
            file,
        }
    }

    /// Also enters the long lists in a dictionary of their own.
    pub fn listing_common_terms(mut self) -> Self {
        self.common = Some(DictionaryWriter::new(self.file).unminimized());
        self
    }

    /// Starts a list of about `expected` postings. The guess decides only whether it is dense.
    pub fn begin(&mut self, expected: u64) {
        self.dense = expected * DENSE_ONE_IN >= self.documents.into();
    }

    pub fn extend(&mut self, mut more: PostingsChunk) -> Result<()> {
        while !more.docs.is_empty() {
            if self.len == BLOCK {
                self.end_block();
                self.append_if_full()?;
            }
            let taken = more.docs.len().min(BLOCK - self.len);
            let positions = if taken == more.docs.len() {
                more.positions.len()
            } else {
                more.frequencies[..taken].iter().sum::<u32>() as usize
            };
            let lanes = self.len..self.len + taken;
            self.docs[lanes.clone()].copy_from_slice(&more.docs[..taken]);
            self.frequencies[lanes.clone()].copy_from_slice(&more.frequencies[..taken]);
            self.lengths[lanes].copy_from_slice(&more.lengths[..taken]);
            self.positions
                .extend_from_slice(&more.positions[..positions]);
            self.len += taken;
            more = PostingsChunk {
                docs: &more.docs[taken..],
                frequencies: &more.frequencies[taken..],
                lengths: &more.lengths[taken..],
                positions: &more.positions[positions..],
            };
        }
        Ok(())
    }

    /// Adds one posting to a list whose positions are all 0, and so take no bytes.
    #[inline]
    pub fn push_unplaced(&mut self, doc: u32, frequency: u32, length: u32) -> Result<()> {
        if self.len == BLOCK {
            self.end_block();
            self.append_if_full()?;
        }
        self.docs[self.len] = doc;
        self.frequencies[self.len] = frequency;
        self.lengths[self.len] = length;
        self.len += 1;
        Ok(())
    }

    /// Ends the list, and enters it under `key` unless it has no posting.
    pub fn end(&mut self, key: &[u8]) -> Result<()> {
        if self.len == 0 {
            return Ok(());
        }
        if self.entries.is_empty() {
            self.enter(key);
            self.gather_short();
            return self.append_if_full();
        }
        let df = self.entries.len() * BLOCK + self.len;
        self.end_block();
        self.enter(key);
        if self.placed == 0 {
            self.gather_tables(df, 0);
            return self.append_if_full();
        }
        // The tables say how far back the positions lie, so they need to know their own offset.
        self.append(|writer, offset| writer.gather_tables(df, offset))
    }

    /// Gives the parts of the dictionary, and of that of common terms.
    pub fn finish(mut self) -> Result<Vec<WrittenPart>> {
        self.append(|_, _| {})?;
        let mut parts = self
            .common
            .map_or(Ok(Vec::new()), DictionaryWriter::finish)?;
        parts.iter_mut().for_each(|part| part.is_common = true);
        parts.append(&mut self.dictionary.finish()?);
        Ok(parts)
    }

    fn enter(&mut self, key: &[u8]) {
        varint::put_bytes(&mut self.keys, key);
        varint::put(&mut self.keys, self.gathered.len() as u64);
        self.keys.push(u8::from(!self.entries.is_empty()));
    }

    fn append_if_full(&mut self) -> Result<()> {
        if self.gathered.len() + self.keys.len() >= GATHERED_BYTES {
            self.append(|_, _| {})
        } else {
            Ok(())
        }
    }

    /// Appends what is gathered to the file, after `add_to` has been told the offset that it gets.
    fn append(&mut self, add_to: impl FnOnce(&mut Self, u64)) -> Result<()> {
        let mut file = self.file.lock();
        let offset = file.position();
        for entry in &mut self.entries[self.placed..] {
            entry.set_positions(offset + entry.positions());
        }
        self.placed = self.entries.len();
        add_to(self, offset);
        file.write(&self.gathered)?;
        drop(file);
        self.dictionary.add_list_bytes(self.gathered.len());
        let mut keys = Input(&self.keys);
        while let (Some(key), Some(at), Some(long)) = (keys.bytes(), keys.u64(), keys.byte()) {
            self.dictionary.insert(key, offset + at)?;
            if let Some(common) = self.common.as_mut().filter(|_| long == 1) {
                common.insert(key, offset + at)?;
            }
        }
        self.gathered.clear();
        self.keys.clear();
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
                let impact = self.impact_scale.impact(frequencies, &self.lengths[..len]);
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
                reduced = (widths, impact);
            },
        );
        reduced
    }

    fn end_block(&mut self) {
        let last = self.docs[self.len - 1];
        if self.dense {
            self.bitmap
                .resize(bitmap::words_for(self.documents), Word::ZERO);
            bitmap::insert_ascending(&mut self.bitmap, &self.docs[..self.len], 0);
        }
        let (widths, impact) = self.reduce_block(self.dense);
        self.entries.push(BlockEntry::new(
            self.payload.len() as u64,
            widths,
            self.gathered.len() as u64,
        ));
        self.lasts.push(last.into());
        self.impacts.push(impact);
        self.simd.pack(
            &self.frequencies[..self.len],
            widths.frequency(),
            &mut self.payload,
        );
        self.simd
            .pack(&self.docs[..self.len], widths.gap(), &mut self.payload);
        self.simd
            .pack(&self.positions, widths.position(), &mut self.gathered);
        self.len = 0;
        self.positions.clear();
    }

    fn gather_short(&mut self) {
        let (widths, impact) = self.reduce_block(false);
        let out = &mut self.gathered;
        varint::put(out, self.len as u64);
        out.push(impact);
        out.extend_from_slice(&widths.0.to_le_bytes());
        self.simd
            .pack(&self.frequencies[..self.len], widths.frequency(), out);
        self.simd.pack(&self.docs[..self.len], widths.gap(), out);
        self.simd.pack(&self.positions, widths.position(), out);
        self.len = 0;
        self.positions.clear();
    }

    /// `offset` is that of `gathered`, counted as the entries count theirs.
    fn gather_tables(&mut self, df: usize, offset: u64) {
        let (out, first) = (&mut self.gathered, self.entries[0].positions());
        self.entries
            .iter_mut()
            .for_each(|entry| entry.set_positions(entry.positions() - first));
        let back = offset + out.len() as u64 - first;
        varint::put(out, df as u64);
        out.push(self.impacts.iter().copied().min().unwrap_or(0));
        out.push(self.dense.into());
        varint::put(out, back);
        varint::put(out, self.payload.len() as u64);
        out.extend_from_slice(self.lasts.as_bytes());
        out.append(&mut self.impacts);
        out.extend_from_slice(self.entries.as_bytes());
        if self.dense {
            let directory = Directory::of(&self.bitmap);
            out.extend_from_slice(directory.coarse.as_bytes());
            out.extend_from_slice(directory.fine.as_bytes());
            out.extend_from_slice(self.bitmap.as_bytes());
        }
        out.append(&mut self.payload);
        self.lasts.clear();
        self.entries.clear();
        self.bitmap.clear();
        self.placed = 0;
    }
}
