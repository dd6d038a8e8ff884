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
use crate::segment::sections::words::{self, Entry};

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
        let segments = self.part.segments.iter().map(|segment| &**segment);
        words::for_each_match(segments, automaton, self.cancellation, |entry| {
            meter.spend(TERM_WORK)?;
            visit(entry)
        })
    }

    fn matching<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.term_walk(visit)?.all(automaton)
    }

    fn commonest<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.term_walk(visit)?.common_first(automaton)
    }
}
