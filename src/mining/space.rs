//! A snapshot under one weighting. Each job is a method of [`Space`], in a file of its own.
//!
//! Here a *document* is a number that runs through all the segments, deleted documents included. A
//! *row* is a live document's ordinal in the order of ids, and a *column* a selected term's ordinal in
//! the order of their bytes. Only rows and columns are the same however the index is divided.

use std::borrow::Cow;

use super::cache::{Cache, Statistics};
use super::job::Job;
use super::labels::{LabelTerm, Labels};
use super::weighting::Weighting;
use crate::analysis::Analyzer;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::search::{Corpus, DocAddress, SegmentOrd};
use crate::segment::{DocId, LiveSegment};

/// The text that a [`TfIdf`](crate::TfIdf) job is about.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// The live document that has this id.
    Id(&'a str),
    /// New text. It does not count in the statistics.
    Text(&'a str),
    /// The text fields of a document that need not be in the index.
    Document(&'a Document),
}

#[derive(Clone)]
pub(crate) struct Space<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) analyzer: &'a Analyzer,
    pub(super) cache: &'a Cache,
    pub(super) statistics: &'a Statistics,
    pub(super) job: &'a Job,
    /// The first document of each segment, and then the number of documents.
    pub(super) firsts: Vec<u32>,
    /// The labels whose words are to count as absent.
    pub(super) hidden: Option<&'a Labels>,
}

impl<'a> Space<'a> {
    pub fn new(
        corpus: &'a Corpus,
        analyzer: &'a Analyzer,
        cache: &'a Cache,
        statistics: &'a Statistics,
        job: &'a Job,
    ) -> Result<Self> {
        let mut firsts = vec![0];
        let mut total = 0_usize;
        for segment in &corpus.segments {
            total = total.saturating_add(segment.documents() as usize);
            limits::check(total, u32::MAX as usize - 1, "documents for TF-IDF")?;
            firsts.push(total as u32);
        }
        Ok(Self {
            corpus,
            analyzer,
            cache,
            statistics,
            job,
            firsts,
            hidden: None,
        })
    }

    pub(super) fn weighting(&self) -> &'a Weighting {
        &self.statistics.weighting
    }

    fn hidden_term(&self, term: &str) -> Option<&'a LabelTerm> {
        self.hidden?.text.as_ref()?.terms.get(term)
    }

    /// The df of a term that `df` live documents have in the postings.
    pub(super) fn visible_df(&self, term: &str, df: u64) -> u64 {
        df.saturating_sub(self.hidden_term(term).map_or(0, |term| term.df))
    }

    /// What to take off the term's counts in the segment at `ordinal`.
    pub(super) fn hidden_counts(&self, term: &str, ordinal: usize) -> &'a [(DocId, u32)] {
        let term = self.hidden_term(term);
        (term.and_then(|term| term.counts.get(&ordinal))).map_or(&[], Vec::as_slice)
    }

    pub(super) fn hidden_length(&self, doc: usize) -> u32 {
        let text = self.hidden.and_then(|labels| labels.text.as_ref());
        text.map_or(0, |text| text.lengths[doc])
    }

    /// Deleted ones included.
    pub(super) fn documents(&self) -> usize {
        self.firsts[self.corpus.segments.len()] as usize
    }

    /// Each segment with its first document.
    pub(super) fn segments(&self) -> impl Iterator<Item = (&'a LiveSegment, u32)> {
        self.corpus.segments.iter().zip(self.firsts.iter().copied())
    }

    pub(super) fn live(&self) -> impl Iterator<Item = u32> {
        (self.segments()).flat_map(|(segment, first)| segment.live_docs().map(move |n| first + n))
    }

    /// The document's segment, and its number there.
    pub(super) fn locate(&self, doc: u32) -> (&'a LiveSegment, u32) {
        let address = self.address(doc);
        (self.corpus.segment(address.segment), address.doc)
    }

    pub(super) fn address(&self, doc: u32) -> DocAddress {
        let index = self.firsts.partition_point(|&first| first <= doc) - 1;
        DocAddress {
            segment: SegmentOrd::new(index),
            doc: doc - self.firsts[index],
        }
    }

    pub(super) fn doc_at(&self, address: DocAddress) -> u32 {
        self.firsts[address.segment.index()] + address.doc
    }

    pub(super) fn id(&self, doc: u32) -> Result<&'a str> {
        let (segment, doc) = self.locate(doc);
        segment.id(doc)
    }

    pub(super) fn find(&self, id: &str) -> Result<u32> {
        let address = self.corpus.find(id)?.ok_or_else(|| Error::unknown_id(id))?;
        Ok(self.doc_at(address))
    }

    /// The document of each row.
    pub(super) fn order(&self) -> Result<&'a [u32]> {
        let sort = || {
            let named = self.live().map(|doc| Ok((self.id(doc)?, doc)));
            let mut named = named.collect::<Result<Vec<_>>>()?;
            // Ids often come in long sorted runs, which the stable sort makes use of.
            named.sort();
            Ok(named.iter().map(|&(_, doc)| doc).collect())
        };
        self.cache.order.get_or_try_init(sort).map(Vec::as_slice)
    }

    /// `None` if its index stores no documents.
    pub(super) fn stored(&self, doc: u32) -> Result<Option<Document>> {
        let (segment, doc) = self.locate(doc);
        let mut stored = segment.stored();
        let read = stored.exists().then(|| segment.document(&mut stored, doc));
        read.transpose()
    }

    /// `needing` names what cannot do without the text.
    pub(super) fn text<'s>(
        &self,
        subject: Subject<'s>,
        needing: &str,
    ) -> Result<Cow<'s, Document>> {
        match subject {
            Subject::Document(document) => Ok(Cow::Borrowed(document)),
            Subject::Text(text) => {
                limits::check(text.len(), limits::DOCUMENT_BYTES, "bytes in a text")?;
                Ok(Cow::Owned(Document::new("").text("", text)))
            }
            Subject::Id(id) => self.stored(self.find(id)?)?.map(Cow::Owned).ok_or_else(|| {
                let message = format!(
                    "{needing} need the text of {id:?}, and the index stores none; give the text itself"
                );
                Error::new(ErrorKind::NotStored, message)
            }),
        }
    }

    pub(super) fn refuse_if_empty(&self) -> Result<()> {
        match self.corpus.documents {
            0 => Err(Error::invalid("the index has no documents")),
            _ => Ok(()),
        }
    }
}
