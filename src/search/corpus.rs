//! The live documents that a search sees, and their statistics.

use std::cmp::Reverse;
use std::ops::Range;

use super::statistics::{self, CorpusStatistics};
use crate::codec::simd::Simd;
use crate::commit::manifest::Fields;
use crate::error::Result;
use crate::hits::{DocAddress, Hit, SegmentOrd};
use crate::segment::{LiveSegment, lookups};

/// The segments of one snapshot, or of several that are searched as one.
pub(crate) struct Corpus {
    /// By their analyzer's version, the newest first. Within a version the largest comes first, since
    /// it gives the best minimum score for the rest.
    pub segments: Vec<LiveSegment>,
    pub fields: Fields,
    pub documents: u64,
    pub tokens: u64,
    /// With no terms.
    pub(super) totals: CorpusStatistics,
    pub simd: Simd,
}

impl Corpus {
    pub fn new(mut segments: Vec<LiveSegment>, fields: Fields) -> Self {
        segments
            .sort_by_key(|segment| Reverse((segment.analyzer_version(), segment.live_documents())));
        let totals = totals(&segments);
        Self {
            segments,
            fields,
            documents: totals.documents,
            tokens: totals.total_tokens(),
            totals,
            simd: Simd::detect(),
        }
    }

    pub fn segment(&self, ordinal: SegmentOrd) -> &LiveSegment {
        &self.segments[ordinal.index()]
    }

    pub fn id(&self, address: DocAddress) -> Result<&str> {
        self.segment(address.segment).id(address.doc)
    }

    /// The live document that has `id`.
    pub fn find(&self, id: &str) -> Result<Option<DocAddress>> {
        for (index, segment) in self.segments.iter().enumerate() {
            if let Some(doc) = segment.find(id)? {
                let segment = SegmentOrd::new(index);
                return Ok(Some(DocAddress { segment, doc }));
            }
        }
        Ok(None)
    }

    /// The document that matched, or for a hit from elsewhere the one that has its id.
    pub fn address_of(&self, hit: &Hit) -> Result<Option<DocAddress>> {
        if let Some(address) = hit.address
            && let Some(segment) = self.segments.get(address.segment.index())
            && address.doc < segment.documents()
            && segment.is_live(address.doc)
            && segment.id(address.doc)? == hit.id()
        {
            return Ok(Some(address));
        }
        self.find(hit.id())
    }

    pub fn whole(&self) -> Part<'_> {
        self.part(0..self.segments.len())
    }

    pub fn part(&self, indexes: Range<usize>) -> Part<'_> {
        Part {
            corpus: self,
            first: indexes.start,
            segments: &self.segments[indexes],
        }
    }

    pub fn live_df(&self, term: &str) -> Result<u64> {
        self.locate(term, &mut Vec::new())
    }

    /// Appends the offset of the term's list in each segment, and gives its live df.
    pub fn locate(&self, term: &str, offsets: &mut Vec<Option<u64>>) -> Result<u64> {
        let found = self.whole().locate_all(&[term])?;
        offsets.extend(&found);
        self.whole().live_df_at(&found)
    }
}

/// The statistics of `segments`, with no terms.
pub(super) fn totals(segments: &[LiveSegment]) -> CorpusStatistics {
    let mut totals = CorpusStatistics::default();
    for segment in segments {
        totals.documents += u64::from(segment.live_documents());
        let fields = segment.summary().fields.iter();
        for (field, tokens) in fields.zip(segment.live_field_tokens()) {
            if tokens > 0 {
                statistics::add_count(&mut totals.tokens, &field.name, tokens);
            }
        }
    }
    totals
}

/// Neighbouring segments of a corpus, whose terms one analyzer made.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub corpus: &'a Corpus,
    /// The index of its first segment in the corpus.
    pub first: usize,
    pub segments: &'a [LiveSegment],
}

impl Part<'_> {
    /// For each term, the offset of its list in each segment.
    pub fn locate_all(&self, terms: &[&str]) -> Result<Vec<Option<u64>>> {
        let dictionaries = self.segments.iter().map(|segment| segment.terms());
        lookups::get_all(&dictionaries.collect::<Result<Vec<_>>>()?, terms)
    }

    /// The live df of the term whose offsets come first in `offsets`.
    pub fn live_df_at(&self, offsets: &[Option<u64>]) -> Result<u64> {
        let each = self.segments.iter().zip(offsets);
        each.map(|(segment, offset)| {
            offset.map_or(Ok(0), |offset| segment.live_df(offset).map(u64::from))
        })
        .sum()
    }
}
