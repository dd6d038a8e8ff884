//! Merges postings lists, a block at a time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Merger;
use super::ranges::merge_in_ranges;
use crate::codec::simd::{self, Lanes, Simd};
use crate::error::Result;
use crate::segment::Segment;
use crate::segment::dictionary::Dictionary;
use crate::segment::file::{SharedFile, Tag};
use crate::segment::postings::{self, BLOCK, ListWriter, Stretch};
use crate::segment::source::Source;
use crate::segment::summary::Summary;
use crate::segment::union::{self, Holder};

/// Merges the dictionaries that `dictionary` opens, and the lists that they lead to.
pub(super) fn merge_lists(
    merger: &Merger,
    sources: &[Source],
    (dictionary, tag): (fn(&Segment) -> Result<Dictionary>, Tag),
    summary: &Summary,
    file: &SharedFile,
) -> Result<()> {
    let dictionaries = sources.iter().map(|source| dictionary(source.segment));
    let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
    let (tokens, done) = (
        summary.fields.iter().map(|field| field.tokens).sum::<u64>(),
        AtomicU64::new(0),
    );
    merge_in_ranges(&dictionaries, merger.threads, file, tag, |range| {
        let mut lists = ListMerger::new(ListWriter::new(summary, file));
        union::for_each_in(&dictionaries, range, |key, holders| {
            lists.merge(sources, key, holders)?;
            if lists.tokens > tokens / 256 {
                let more = std::mem::take(&mut lists.tokens);
                (merger.progress)(
                    (done.fetch_add(more, Relaxed) + more).min(tokens),
                    tokens + 1,
                );
            }
            Ok(())
        })?;
        done.fetch_add(lists.tokens, Relaxed);
        lists.list.finish()
    })
}

struct ListMerger<'f, 'a> {
    simd: Simd,
    list: ListWriter<'f, 'a>,
    docs: Lanes<u32>,
    frequencies: Lanes<u32>,
    lengths: Lanes<u32>,
    positions: Vec<u32>,
    /// Copied since they were last reported.
    tokens: u64,
}

impl<'f, 'a> ListMerger<'f, 'a> {
    fn new(list: ListWriter<'f, 'a>) -> Self {
        Self {
            simd: Simd::detect(),
            list,
            docs: [0; BLOCK],
            frequencies: [0; BLOCK],
            lengths: [0; BLOCK],
            positions: Vec::new(),
            tokens: 0,
        }
    }

    /// Writes one key's list, unless all its documents are deleted.
    fn merge(&mut self, sources: &[Source], key: &[u8], holders: &[Holder]) -> Result<()> {
        let mut expected = 0;
        for holder in holders {
            let segment = sources[holder.source].segment;
            let df = u64::from(postings::df_at(segment.pages(), holder.value)?);
            expected += df * u64::from(segment.live_documents()) / u64::from(segment.documents());
        }
        self.list.begin(expected);
        for holder in holders {
            self.append(&sources[holder.source], holder.value)?;
        }
        self.list.end(key)
    }

    fn append(&mut self, source: &Source, offset: u64) -> Result<()> {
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
            self.list.extend(stretch)?;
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
