//! The live terms and words of a corpus, as the planner asks about them.

use std::cell::Cell;
use std::ops::Range;

use super::corpus::Part;
use super::{Corpus, SearchOptions};
use crate::cancel::Cancellation;
use crate::codec::simd;
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::plan::{TermVisitor, Vocabulary};
use crate::segment::dictionary::ALL_KEYS;
use crate::segment::sections::words::{self, Entry};
use crate::segment::union::{self, Holder};
use crate::segment::{LiveSegment, postings, records};

pub(super) struct LiveTerms<'a> {
    part: Part<'a>,
    cancellation: &'a Cancellation,
    /// Whether it was asked for the terms or words that an automaton accepts.
    pub was_walked: Cell<bool>,
}

impl<'a> LiveTerms<'a> {
    pub fn new(corpus: &'a Corpus, segments: Range<usize>, options: &'a SearchOptions) -> Self {
        Self {
            part: corpus.part(segments),
            cancellation: &options.cancellation,
            was_walked: Cell::new(false),
        }
    }
}

/// What a term that an automaton accepts costs, in a [`Meter`](crate::cancel::Meter)'s units.
const TERM_WORK: usize = 64;

impl Vocabulary for LiveTerms<'_> {
    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.part.corpus.fields.get(field).copied()
    }

    fn field_names(&self) -> Vec<String> {
        self.part.corpus.fields.keys().cloned().collect()
    }

    fn has_keyword(&self, field: &str, value: &str) -> Result<bool> {
        let key = records::keyword_key(field, value);
        for segment in &self.part.corpus.segments {
            if let Some(offset) = segment.keywords()?.get(&key)?
                && segment.live_df(offset)? > 0
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn live_df(&self, term: &str) -> Result<u64> {
        self.cancellation.check()?;
        self.part.live_df_at(&self.part.locate_all(&[term])?)
    }

    fn cancellation(&self) -> &Cancellation {
        self.cancellation
    }

    fn words<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        self.was_walked.set(true);
        let meter = self.cancellation.meter();
        let segments = self.part.segments.iter().map(|segment| &**segment);
        words::for_each_match(segments, automaton, self.cancellation, |entry| {
            meter.spend(TERM_WORK)?;
            visit(entry)
        })
    }

    fn matching<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.cancellation.check()?;
        self.was_walked.set(true);
        let segments = self.part.segments;
        let dictionaries = segments.iter().map(|segment| segment.terms());
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        let mut waiting = WaitingTerms::default();
        let meter = self.cancellation.meter();
        let wait = |key: &[u8], holders: &[Holder]| {
            meter.spend(TERM_WORK)?;
            for holder in holders {
                let file = segments[holder.source].pages().unverified();
                simd::prefetch(file, holder.value as usize);
            }
            if waiting.push(key, holders) == WAITING_TERMS {
                waiting.visit(segments, visit)?;
            }
            Ok(())
        };
        union::walk(&dictionaries, automaton, ALL_KEYS, self.cancellation, wait)?;
        waiting.visit(segments, visit)
    }
}

/// A df lies at the head of its list. So many are asked of memory before any is read.
const WAITING_TERMS: usize = 64;

/// Terms whose dfs are yet to be read.
#[derive(Default)]
struct WaitingTerms {
    keys: Vec<u8>,
    holders: Vec<Holder>,
    /// Each term's parts of those two.
    terms: Vec<(Range<usize>, Range<usize>)>,
    /// What the last visit gave.
    least_df: u64,
}

impl WaitingTerms {
    /// Gives the number that now wait.
    fn push(&mut self, key: &[u8], holders: &[Holder]) -> usize {
        self.terms.push((
            self.keys.len()..self.keys.len() + key.len(),
            self.holders.len()..self.holders.len() + holders.len(),
        ));
        self.keys.extend_from_slice(key);
        self.holders.extend_from_slice(holders);
        self.terms.len()
    }

    /// Visits the live ones, and forgets them all.
    fn visit(&mut self, segments: &[LiveSegment], visit: &mut TermVisitor) -> Result<()> {
        for (key, holders) in self.terms.drain(..) {
            let holders = &self.holders[holders];
            // The stored df is quick to read, and the live one is no greater.
            let mut stored_df = 0;
            for holder in holders {
                let pages = segments[holder.source].pages();
                stored_df += u64::from(postings::df_at(pages, holder.value)?);
            }
            if stored_df < self.least_df {
                continue;
            }
            let mut df = 0;
            for holder in holders {
                df += u64::from(segments[holder.source].live_df(holder.value)?);
            }
            let Ok(term) = str::from_utf8(&self.keys[key]) else {
                let pages = segments[holders[0].source].pages();
                return Err(pages.damaged("a term is not UTF-8"));
            };
            if df > 0 {
                self.least_df = visit(term, df);
            }
        }
        self.keys.clear();
        self.holders.clear();
        Ok(())
    }
}
