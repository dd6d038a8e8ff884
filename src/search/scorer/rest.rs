//! Matches the terms of an expansion that are not scored.
//!
//! They may be thousands, so they are only read once a search cannot do without them.

use fst::Automaton;
use fst::automaton::Str;

use super::occurrences::Occurrences;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::{self, LANES, Mask};
use crate::error::Result;
use crate::query::plan::{Phrase, Rest};
use crate::search::context::SegmentContext;
use crate::segment::dictionary::ALL_KEYS;
use crate::segment::{DocId, union};

/// So many lists are asked of memory before any is read.
const AHEAD: usize = 32;

pub(super) struct RestScorer<'a> {
    context: &'a SegmentContext<'a>,
    rest: &'a Rest,
    field: Option<u32>,
    /// The offsets of the lists that the word's tiers see to, ascending.
    scored: Vec<u64>,
    /// The matches, once they have been read.
    docs: Option<Vec<Word>>,
}

impl<'a> RestScorer<'a> {
    pub fn new(
        context: &'a SegmentContext<'a>,
        rest: &'a Rest,
        field: Option<u32>,
        mut scored: Vec<u64>,
    ) -> Self {
        scored.sort_unstable();
        Self {
            context,
            rest,
            field,
            scored,
            docs: None,
        }
    }

    /// Which of the `lanes` of `docs` it matches.
    pub fn matches(&mut self, docs: &[DocId], lanes: Mask) -> Result<Mask> {
        if lanes == 0 {
            return Ok(0);
        }
        Ok(lanes & self.context.simd.test_bits(self.docs()?, docs))
    }

    pub fn mark(&mut self, start: DocId, window: &mut [Word]) -> Result<()> {
        let simd = self.context.simd;
        let words = self.docs()?.get(start as usize / 64..).unwrap_or_default();
        simd.combine(window, words, |marked, own| marked | own);
        Ok(())
    }

    fn docs(&mut self) -> Result<&[Word]> {
        let docs = match self.docs.take() {
            Some(docs) => docs,
            None => self.read()?,
        };
        Ok(self.docs.insert(docs))
    }

    fn read(&self) -> Result<Vec<Word>> {
        let Self { context, rest, .. } = *self;
        let mut docs = bitmap::zeroed(context.segment.documents());
        let terms = context.segment.terms()?;
        let mut waiting = Vec::with_capacity(AHEAD);
        let mut add = |term: &[u8], offset: u64| {
            if self.scored.binary_search(&offset).is_ok() {
                return Ok(());
            }
            if rest.phrase.is_some() || self.field.is_some() {
                let term = String::from_utf8_lossy(term).into_owned();
                return self.insert_phrase(&rest.member(term), &mut docs);
            }
            simd::prefetch(context.segment.pages().unverified(), offset as usize);
            waiting.push(offset);
            if waiting.len() == AHEAD {
                self.insert_lists(&std::mem::take(&mut waiting), &mut docs)?;
            }
            Ok(())
        };
        if let Some(prefix) = &rest.prefix {
            let (automaton, cancellation) =
                (Str::new(prefix), &context.weight.options.cancellation);
            let visit = |term: &[u8], holders: &[union::Holder]| add(term, holders[0].value);
            union::walk(
                &[terms],
                &automaton.starts_with(),
                ALL_KEYS,
                cancellation,
                visit,
            )?;
        }
        for term in rest.terms.iter().map(String::as_bytes) {
            context.meter.spend(LANES)?;
            terms
                .get(term)?
                .map_or(Ok(()), |offset| add(term, offset))?;
        }
        self.insert_lists(&waiting, &mut docs)?;
        (rest.phrases.iter()).try_for_each(|phrase| self.insert_phrase(phrase, &mut docs))?;
        Ok(docs)
    }

    fn insert_lists(&self, offsets: &[u64], docs: &mut [Word]) -> Result<()> {
        let mut some = [0; LANES];
        for &offset in offsets {
            let list = self.context.segment.list_at(offset)?;
            for block in 0..list.blocks() {
                self.context.meter.spend(LANES)?;
                let len = list.docs(self.context.simd, block, &mut some)?;
                bitmap::insert_ascending(docs, &some[..len], 0);
            }
        }
        Ok(())
    }

    fn insert_phrase(&self, phrase: &Phrase, docs: &mut [Word]) -> Result<()> {
        let context = self.context;
        let terms = context.segment.terms()?;
        let offset_of = |place: usize| terms.get(phrase.terms[place].1.as_bytes());
        let Some(mut found) = Occurrences::open_with(context, phrase, offset_of, self.field)?
        else {
            return Ok(());
        };
        let mut range = 0..context.segment.documents();
        let mut some = [0; LANES];
        while !range.is_empty() {
            context.meter.spend(LANES)?;
            let len = found.next(&mut range, Some(u8::MAX), &mut some)?;
            if len > 0 {
                let lanes = found.count(&some[..len], None, &mut [0.0; LANES])?;
                simd::for_each_lane(lanes, |lane| bitmap::insert(docs, some[lane]));
            }
        }
        Ok(())
    }
}
