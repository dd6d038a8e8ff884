//! Turns records into a dictionary and blocks.

use std::ops::Range;

use crate::codec::lz4::Compressor;
use crate::codec::varint;

/// Records are packed once they take this many bytes. A dictionary then adds 2% to their size, and
/// still follows a collection that drifts.
const BATCH_BYTES: usize = if cfg!(test) { 1 << 16 } else { 2 << 20 };
/// LZ4 reaches back 64 KiB, which leaves a frame of 4 KiB all of this.
const DICTIONARY_BYTES: usize = 60 << 10;
/// A dictionary takes no more than one byte in this many of its batch.
const SAMPLED_ONE_IN: usize = 12;
const SAMPLE_BYTES: usize = 256;
/// A smaller batch gains less from a dictionary than a small commit would lose by making one.
const MIN_SAMPLED_BYTES: usize = 16 << 10;
/// A frame takes about this many bytes once it is compressed, and so a microsecond to decode.
const FRAME_BYTES: usize = 512;
const MAX_FRAME_TEXT: usize = 4 << 10;
/// A reader goes through a block's list of frames to find its own.
const BLOCK_FRAMES: usize = 32;
/// A block ends at this size, which keeps its length far within 32 bits.
const BLOCK_BYTES: usize = 64 << 10;
/// A record of this size has repeats enough, and is compressed without the dictionary.
const LARGE_RECORD: usize = if cfg!(test) { 8 << 10 } else { 32 << 10 };

/// Records that were packed together.
pub(crate) struct Batch {
    pub(super) dictionary: Vec<u8>,
    pub(super) blocks: Vec<PackedBlock>,
}

pub(super) struct PackedBlock {
    pub run: u32,
    pub documents: u32,
    pub bytes: Vec<u8>,
}

impl Batch {
    pub fn memory(&self) -> usize {
        let blocks = self.blocks.iter().map(|block| block.bytes.len());
        self.dictionary.len() + size_of_val(&*self.blocks) + blocks.sum::<usize>()
    }
}

/// Gathers records into batches.
///
/// Each record belongs to a *run*. The documents are numbered by run, and within one as they came.
#[derive(Default)]
pub(crate) struct Packer {
    records: Vec<Record>,
    text: Vec<u8>,
    /// The large records, compressed.
    large: Vec<u8>,
}

struct Record {
    run: u32,
    len: usize,
    /// Its part of `text`, or of `large`.
    bytes: Range<usize>,
}

impl Packer {
    pub fn memory(&self) -> usize {
        size_of_val(&*self.records) + self.text.len() + self.large.len()
    }

    /// Gives the batch that `record` fills, if it fills one.
    pub fn push(&mut self, run: u32, record: &[u8]) -> Option<Batch> {
        let len = record.len();
        let append = |all: &mut Vec<u8>, bytes: &[u8]| {
            all.extend_from_slice(bytes);
            all.len() - bytes.len()..all.len()
        };
        let bytes = if len < LARGE_RECORD {
            append(&mut self.text, record)
        } else {
            append(&mut self.large, &lz4_flex::block::compress(record))
        };
        self.records.push(Record { run, len, bytes });
        (self.memory() >= BATCH_BYTES).then(|| self.take())
    }

    /// Ends the batch early. It may be empty.
    pub fn take(&mut self) -> Batch {
        let mut compressor = self.trained();
        self.records.sort_by_key(|record| record.run);
        let (mut blocks, mut open) = (Vec::new(), OpenBlock::default());
        // The bytes so far before and after compression, which tell how much text fills a frame.
        let (mut raw, mut packed) = (2 * FRAME_BYTES, FRAME_BYTES);
        for mut rest in self.records.chunk_by(|a, b| a.run == b.run) {
            while let Some(first) = rest.first() {
                let room = MAX_FRAME_TEXT.min(raw * FRAME_BYTES / packed);
                let mut len = 0;
                let fitting = rest.iter().take_while(|record| {
                    len += record.len + 1;
                    len <= room
                });
                let frame;
                (frame, rest) = rest.split_at(fitting.count().max(1));
                open.add_frame(frame, |out| {
                    if first.len >= LARGE_RECORD {
                        return out.extend_from_slice(&self.large[first.bytes.clone()]);
                    }
                    let start = out.len();
                    let texts = frame.iter().map(|record| &self.text[record.bytes.clone()]);
                    compressor.compress(texts, out);
                    raw += frame.iter().map(|record| record.len).sum::<usize>();
                    packed += out.len() - start;
                });
                if rest.is_empty() || open.is_full() {
                    blocks.push(open.take(first.run));
                }
            }
        }
        self.records.clear();
        self.text.clear();
        self.large = Vec::new();
        let dictionary = compressor.dictionary().to_vec();
        Batch { dictionary, blocks }
    }

    /// Samples the text evenly, but for what the dictionary already compresses well.
    fn trained(&self) -> Compressor {
        let (mut compressor, mut packed) = (Compressor::new(self.text.len()), Vec::new());
        if self.text.len() < MIN_SAMPLED_BYTES {
            return compressor;
        }
        let samples = DICTIONARY_BYTES.min(self.text.len() / SAMPLED_ONE_IN) / SAMPLE_BYTES;
        for part in self.text.chunks_exact(self.text.len() / samples) {
            let sample = &part[..SAMPLE_BYTES];
            packed.clear();
            compressor.compress([sample], &mut packed);
            if packed.len() > SAMPLE_BYTES / 3 {
                compressor.learn(sample);
            }
        }
        compressor
    }
}

#[derive(Default)]
struct OpenBlock {
    frames: usize,
    documents: u32,
    list: Vec<u8>,
    bytes: Vec<u8>,
}

impl OpenBlock {
    fn add_frame(&mut self, records: &[Record], compress: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        for record in records {
            varint::put(&mut self.bytes, record.len as u64);
        }
        compress(&mut self.bytes);
        varint::put(&mut self.list, records.len() as u64);
        varint::put(&mut self.list, (self.bytes.len() - start) as u64);
        self.frames += 1;
        self.documents += records.len() as u32;
    }

    fn is_full(&self) -> bool {
        self.frames == BLOCK_FRAMES || self.bytes.len() >= BLOCK_BYTES
    }

    fn take(&mut self, run: u32) -> PackedBlock {
        let mut bytes = Vec::with_capacity(2 + self.list.len() + self.bytes.len());
        varint::put_bytes(&mut bytes, &self.list);
        bytes.append(&mut self.bytes);
        self.list.clear();
        self.frames = 0;
        PackedBlock {
            run,
            documents: std::mem::take(&mut self.documents),
            bytes,
        }
    }
}
