//! Merges postings lists, a block at a time.

use super::Progress;
use super::source::Source;
use crate::codec::simd::{self, Lanes, Simd};
use crate::error::Result;
use crate::segment::Segment;
use crate::segment::dictionary::{Dictionary, DictionaryWriter};
use crate::segment::file::{FileWriter, Tag};
use crate::segment::postings::{self, BLOCK, ListWriter, Stretch};
use crate::segment::summary::Summary;
use crate::segment::union::{self, Holder};

/// Merges the dictionaries that `dictionary` opens, and the lists that they lead to.
pub(super) fn merge_lists(
    sources: &[Source],
    dictionary: fn(&Segment) -> Result<Dictionary>,
    tag: Tag,
    summary: &Summary,
    file: &mut FileWriter,
    progress: &Progress,
) -> Result<()> {
    let dictionaries = sources.iter().map(|source| dictionary(source.segment));
    let (mut merged, mut merger) = (DictionaryWriter::default(), ListMerger::new(summary));
    let tokens: u64 = summary.fields.iter().map(|field| field.tokens).sum();
    let mut reported = 0;
    union::for_each_key(
        &dictionaries.collect::<Result<Vec<_>>>()?,
        |key, holders| {
            if let Some(offset) = merger.merge(sources, holders, file)? {
                merged.insert(file, key, offset)?;
            }
            if merger.tokens - reported > tokens / 256 {
                reported = merger.tokens;
                progress(reported.min(tokens), tokens);
            }
            Ok(())
        },
    )?;
    progress(tokens, tokens);
    merged.finish(file, tag)
}

struct ListMerger {
    simd: Simd,
    list: ListWriter,
    docs: Lanes<u32>,
    frequencies: Lanes<u32>,
    lengths: Lanes<u32>,
    positions: Vec<u32>,
    /// Copied so far.
    tokens: u64,
}

impl ListMerger {
    fn new(summary: &Summary) -> Self {
        Self {
            simd: Simd::detect(),
            list: ListWriter::new(summary),
            docs: [0; BLOCK],
            frequencies: [0; BLOCK],
            lengths: [0; BLOCK],
            positions: Vec::new(),
            tokens: 0,
        }
    }

    /// Writes one key's list, unless all its documents are deleted, and gives its offset.
    fn merge(
        &mut self,
        sources: &[Source],
        holders: &[Holder],
        file: &mut FileWriter,
    ) -> Result<Option<u64>> {
        let mut expected = 0;
        for holder in holders {
            let segment = sources[holder.source].segment;
            let df = u64::from(postings::df_at(segment.pages(), holder.value)?);
            expected += df * u64::from(segment.live_documents()) / u64::from(segment.documents());
        }
        self.list.begin(expected);
        for holder in holders {
            self.append(&sources[holder.source], holder.value, file)?;
        }
        self.list.finish(file)
    }

    fn append(&mut self, source: &Source, offset: u64, file: &mut FileWriter) -> Result<()> {
        let (list, simd) = (source.segment.list_at(offset)?, self.simd);
        for block in 0..list.blocks() {
            let mut len = list.docs(simd, block, &mut self.docs)?;
            list.frequencies_and_positions(
                simd,
                block,
                &mut self.frequencies,
                &mut self.positions,
            )?;
            source
                .lengths
                .gather(simd, &self.docs[..len], &mut self.lengths)?;
            if source.segment.deletions().is_some() {
                len = self.drop_deleted(source, len);
            } else {
                self.docs[..len]
                    .iter_mut()
                    .for_each(|doc| *doc += source.first_doc);
            }
            let stretch = Stretch {
                docs: &self.docs[..len],
                frequencies: &self.frequencies[..len],
                lengths: &self.lengths[..len],
                positions: &self.positions,
            };
            self.list.extend(file, stretch)?;
            self.tokens += self.positions.len() as u64;
        }
        Ok(())
    }

    /// Keeps and renumbers the live postings of the block, and gives their number.
    fn drop_deleted(&mut self, source: &Source, len: usize) -> usize {
        let live = simd::first_lanes(len)
            & !self
                .simd
                .test_bits(source.segment.deleted(), &self.docs[..len]);
        let kept = live.count_ones() as usize;
        if kept < len {
            let (mut from, mut to) = (0, 0);
            for (lane, count) in self.frequencies[..len]
                .iter()
                .map(|&count| count as usize)
                .enumerate()
            {
                self.positions.copy_within(from..from + count, to);
                from += count;
                to += count * (live >> lane & 1) as usize;
            }
            self.positions.truncate(to);
            for column in [&mut self.docs, &mut self.frequencies, &mut self.lengths] {
                self.simd.compress(column, live);
            }
        }
        self.simd.run(
            #[inline(always)]
            || {
                self.docs[..kept]
                    .iter_mut()
                    .for_each(|doc| *doc = source.renumber(*doc))
            },
        );
        kept
    }
}
