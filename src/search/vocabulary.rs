//! The live terms and words of a corpus, as the planner asks about them.

use std::cell::Cell;
use std::ops::Range;

use super::corpus::Part;
use super::term_walk::{TERM_WORK, TermWalk};
use super::{Corpus, SearchOptions};
use crate::cancel::Cancellation;
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::plan::{TermVisitor, Vocabulary};
use crate::segment::sections::words::{self, Entry, Listing};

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

    fn term_walk<'v>(&self, visit: &'v mut TermVisitor<'v>) -> Result<TermWalk<'a, 'v>> {
        self.cancellation.check()?;
        self.was_walked.set(true);
        Ok(TermWalk::new(self.part, self.cancellation, visit))
    }
}

impl Vocabulary for LiveTerms<'_> {
    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.part.corpus.fields.get(field).copied()
    }

    fn stores_documents(&self) -> bool {
        (self.part.segments.iter()).all(|segment| segment.stored().exists())
    }

    fn field_names(&self) -> Vec<String> {
        self.part.corpus.fields.keys().cloned().collect()
    }

    fn has_keyword(&self, field: &str, value: &str) -> Result<bool> {
        for segment in &self.part.corpus.segments {
            if segment.has_keyword(field, value)? {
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
        words::for_each_match(self.part.segments, automaton, self.cancellation, |entry| {
            meter.spend(TERM_WORK)?;
            visit(entry)
        })
    }

    fn is_live(&self, entry: Entry, term: &str) -> Result<bool> {
        let segment_of = |listing: &Listing| &self.part.segments[listing.segment];
        if (entry.listings.iter()).any(|listing| segment_of(listing).deletions().is_none()) {
            return Ok(true);
        }
        for listing in entry.listings {
            let segment = segment_of(listing);
            let Some(offset) = segment.terms()?.get(term.as_bytes())? else {
                continue;
            };
            let mut is_live = listing.unproven(segment)? > 0 && segment.live_df(offset)? > 0;
            listing.for_each_batch(segment, &segment.list_at(offset)?, |docs| {
                is_live |= docs.iter().any(|&doc| segment.is_live(doc));
                Ok(!is_live)
            })?;
            if is_live {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn matching<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.term_walk(visit)?.all(automaton)
    }

    fn commonest<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.term_walk(visit)?.common_first(automaton)
    }
}
