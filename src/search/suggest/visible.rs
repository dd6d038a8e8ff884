//! The documents that a suggestion may draw on, and the spellings that they have.

use std::collections::BTreeMap;

use crate::analysis::Analyzer;
use crate::cancel::Meter;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::search::{DocAddress, Search, SegmentOrd};
use crate::segment::DocId;
use crate::segment::postings::List;
use crate::segment::sections::words::Listing;

/// Where no dictionary says who has a spelling, up to this many documents with its term are read,
/// and no more once they have had this much text.
const SAMPLES: usize = 32;
const SAMPLE_BYTES: usize = 256 << 10;

/// The matches of a search.
pub(super) struct Visible<'a> {
    search: Search<'a>,
    /// A bitmap for each segment, or `None` for all the live documents.
    matches: Option<Vec<Vec<Word>>>,
    meter: Meter<'a>,
}

impl<'a> Visible<'a> {
    pub fn new(search: Search<'a>) -> Result<Self> {
        Ok(Self {
            search,
            matches: (!search.plans.match_everything())
                .then(|| search.bitmaps())
                .transpose()?,
            meter: search.options.cancellation.meter(),
        })
    }

    fn lanes(&self, segment: usize, docs: &[DocId]) -> Result<Mask> {
        self.meter.spend(LANES * 4)?;
        let corpus = self.search.corpus;
        Ok(match &self.matches {
            Some(matches) => corpus.simd.test_bits(&matches[segment], docs),
            None => {
                let deleted = corpus
                    .simd
                    .test_bits(corpus.segments[segment].deleted(), docs);
                simd::first_lanes(docs.len()) & !deleted
            }
        })
    }

    fn sees_all_of(&self, segment: usize) -> bool {
        self.matches.is_none() && self.search.corpus.segments[segment].deletions().is_none()
    }

    fn list(&self, segment: usize, term: &str) -> Result<Option<List<'a>>> {
        self.meter.spend(LANES)?;
        if (self.matches.as_ref()).is_some_and(|matches| matches[segment].is_empty()) {
            return Ok(None);
        }
        let segment = &self.search.corpus.segments[segment];
        let offset = segment.terms()?.get(term.as_bytes())?;
        offset.map(|offset| segment.list_at(offset)).transpose()
    }

    fn for_each_in(&self, segment: usize, list: &List, mut visit: impl FnMut(DocId)) -> Result<()> {
        let mut docs = [0; LANES];
        for block in 0..list.blocks() {
            let len = list.docs(self.search.corpus.simd, block, &mut docs)?;
            simd::for_each_lane(self.lanes(segment, &docs[..len])?, |lane| visit(docs[lane]));
        }
        Ok(())
    }

    fn count_in(&self, segment: usize, list: &List) -> Result<u64> {
        if self.sees_all_of(segment) {
            return Ok(list.df.into());
        }
        let mut count = 0;
        self.for_each_in(segment, list, |_| count += 1)?;
        Ok(count)
    }

    /// How many of them in one segment have `term`.
    pub fn with_term(&self, segment: usize, term: &str) -> Result<u64> {
        (self.list(segment, term)?).map_or(Ok(0), |list| self.count_in(segment, &list))
    }

    /// How many of them are known to have a spelling of `term`.
    pub fn with_spelling(&self, listing: &Listing, term: &str) -> Result<u64> {
        let index = listing.segment;
        let segment = &self.search.corpus.segments[index];
        let Some(list) = self.list(index, term)? else {
            return Ok(0);
        };
        if listing.is_all() {
            return self.count_in(index, &list);
        }
        if self.sees_all_of(index) {
            return Ok(listing.most_documents(segment)? - listing.unproven(segment)?);
        }
        let mut count = 0;
        listing.for_each_batch(segment, &list, |docs| {
            count += u64::from(self.lanes(index, docs)?.count_ones());
            Ok(true)
        })?;
        Ok(count)
    }

    /// How the stored text of a few of them writes `term`, each with a guess at how many do. They
    /// are the first by id in `segments`.
    pub fn sample(
        &self,
        analyzer: &Analyzer,
        segments: impl Iterator<Item = usize>,
        term: &str,
    ) -> Result<BTreeMap<String, u64>> {
        let corpus = self.search.corpus;
        let mut holders = Vec::new();
        for index in segments.filter(|&index| corpus.segments[index].stored().exists()) {
            let segment = SegmentOrd::new(index);
            if let Some(list) = self.list(index, term)? {
                self.for_each_in(index, &list, |doc| {
                    holders.push(DocAddress { segment, doc })
                })?;
            }
        }
        let mut first = BTreeMap::new();
        for &address in &holders {
            self.meter.spend(16)?;
            first.insert(corpus.id(address)?, address);
            if first.len() > SAMPLES {
                first.pop_last();
            }
        }
        let mut counts = BTreeMap::<String, u64>::new();
        let (mut sampled, mut bytes) = (0, 0);
        for address in first.into_values() {
            let mut own = Vec::new();
            for text in self.search.sample_of_text(address)? {
                bytes += text.len();
                // The last word of a sample may be cut short.
                let is_whole = |end| end < text.len() || bytes < Search::SAMPLE_BYTES;
                for token in analyzer.tokens(&text) {
                    self.meter.spend(LANES)?;
                    if token.term() == term && is_whole(token.range().end) {
                        let spelling = &text[token.range()];
                        own.push(spelling[analyzer.core(spelling)].to_owned());
                    }
                }
            }
            own.sort_unstable();
            own.dedup();
            own.into_iter()
                .for_each(|spelling| *counts.entry(spelling).or_default() += 1);
            sampled += 1;
            if bytes >= SAMPLE_BYTES {
                break;
            }
        }
        (counts.values_mut()).for_each(|count| *count = *count * holders.len() as u64 / sampled);
        Ok(counts)
    }
}

impl Search<'_> {
    /// The matches in each segment. A bitmap with none is empty.
    fn bitmaps(&self) -> Result<Vec<Vec<Word>>> {
        let segments = &self.corpus.segments;
        let mut bitmaps = vec![Vec::new(); segments.len()];
        let mut next = 0;
        self.for_each_match(|segment, docs| {
            // They come in order, and a pool may have one segment twice.
            next += segments[next..]
                .iter()
                .take_while(|other| !std::ptr::eq(*other, segment))
                .count();
            bitmaps[next] = bitmap::zeroed(segment.documents());
            docs.iter()
                .for_each(|&doc| bitmap::insert(&mut bitmaps[next], doc));
            Ok(())
        })?;
        Ok(bitmaps)
    }
}
