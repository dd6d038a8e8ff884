//! Plans a query against the live terms of a corpus.

use super::{Corpus, SearchOptions};
use crate::analysis::Analyzer;
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::plan::{Plan, Vocabulary};
use crate::query::{self, Query};

/// Heeds the deadline of `options` between one expansion and the next.
pub(crate) fn plan(
    corpus: &Corpus,
    analyzer: &Analyzer,
    query: &Query,
    options: &SearchOptions,
) -> Result<Plan> {
    query::plan(query, analyzer, &Planning { corpus, options })
}

struct Planning<'a> {
    corpus: &'a Corpus,
    options: &'a SearchOptions,
}

impl Vocabulary for Planning<'_> {
    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.corpus.field_kind(field)
    }

    fn field_names(&self) -> Vec<String> {
        self.corpus.field_names()
    }

    fn live_df(&self, term: &str) -> Result<u64> {
        self.corpus.live_df(term)
    }

    fn matching<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(&str, u64),
    ) -> Result<()> {
        self.options.check_cancelled()?;
        self.corpus.matching(automaton, visit)
    }
}
