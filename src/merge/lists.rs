//! Merges postings lists, a block at a time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Progress;
use crate::codec::simd::{self, Lanes, Simd};
use crate::error::Result;
use crate::segment::dictionary::{Dictionary, KeyRange, WrittenPart};
use crate::segment::postings::{self, BLOCK, ListWriter, PostingsChunk};
use crate::segment::source::Source;
use crate::segment::summary::Summary;
use crate::segment::union::{self, Holder};

/// About how many times a merge reports its progress.
const REPORTS: u64 = 256;

/// Measures a merge by the tokens that it has copied.
pub(super) struct Meter<'a> {
    progress: &'a Progress,
    tokens: u64,
    done: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(summary: &Summary, progress: &'a Progress) -> Self {
        Self {
            progress,
            tokens: summary.fields.iter().map(|field| field.tokens).sum(),
            done: AtomicU64::new(0),
        }
    }

    /// One unit of work is kept back for [`finish`](Self::finish).
    fn report(&self, tokens: u64) {
        let done = self.done.fetch_add(tokens, Relaxed) + tokens;
        (self.progress)(done.min(self.tokens), self.tokens + 1);
    }

    pub fn finish(&self) {
        (self.progress)(self.tokens + 1, self.tokens + 1);
    }
}

/// Merges the lists that the sources' `dictionaries` lead to from the keys in `range`.
pub(super) fn merge_range(
    sources: &[Source],
    dictionaries: &[Dictionary],
    range: KeyRange,
    meter: Option<&Meter>,
    writer: ListWriter,
) -> Result<Vec<WrittenPart>> {
    let mut lists = ListMerger::new(writer);
    union::for_each_in(dictionaries, range, |key, holders| {
        lists.merge(sources, key, holders)?;
        if let Some(meter) = meter.filter(|meter| lists.tokens > meter.tokens / REPORTS) {
            meter.report(std::mem::take(&mut lists.tokens));
        }
        Ok(())
    })?;
    if let Some(meter) = meter {
        meter.done.fetch_add(lists.tokens, Relaxed);
    }
    lists.list.finish()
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
        let list = source.segment.list_at(offset)?;
        let simd = self.simd;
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
            let stretch = PostingsChunk {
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
            let mut from = 0;
            let mut to = 0;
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
