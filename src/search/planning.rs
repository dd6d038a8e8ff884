//! Plans a query against the live terms of a corpus.

use std::ops::Range;

use super::collect::cursor;
use super::corpus::Part;
use super::{Corpus, Search, SearchOptions};
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::plan::{Plan, Vocabulary};
use crate::query::{self, Query};
use crate::segment::dictionary::ALL_KEYS;
use crate::segment::sections::words::{self, Entry};
use crate::segment::{records, union};

/// A query's plan for each part of a corpus that has its own analyzer. There is at least one.
#[derive(Clone, Debug)]
pub(crate) struct Plans {
    pub parts: Vec<PartPlan>,
    /// Tells the cursors of this query and its order from those of others.
    pub(super) fingerprint: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct PartPlan {
    pub analyzer: Analyzer,
    /// Indexes of the corpus's segments.
    pub segments: Range<usize>,
    pub plan: Plan,
}

impl Plans {
    /// The plan by which the document with `id` matches, or the first if the corpus lacks it.
    pub fn for_id(&self, corpus: &Corpus, id: &str) -> Result<&PartPlan> {
        let address = (self.parts.len() > 1)
            .then(|| corpus.find(id))
            .transpose()?;
        let index = address
            .flatten()
            .map_or(0, |address| address.segment.index());
        let found = self
            .parts
            .iter()
            .find(|planned| planned.segments.contains(&index));
        Ok(found.unwrap_or(&self.parts[0]))
    }
}

/// Heeds the deadline and the cancel flag of `options`.
pub(crate) fn plan(
    corpus: &Corpus,
    analyzer: &Analyzer,
    query: &Query,
    options: &SearchOptions,
) -> Result<Plans> {
    let plans = Plans {
        parts: plan_parts(corpus, analyzer, |_| query, options)?,
        fingerprint: cursor::fingerprint(query, options),
    };
    if !options.feedback {
        return Ok(plans);
    }
    let search = Search {
        corpus,
        plans: &plans,
        options,
    };
    let widened = search.widened_by_feedback(query)?;
    Ok(Plans {
        parts: plan_parts(corpus, analyzer, |part| &widened[part], options)?,
        ..plans
    })
}

fn plan_parts<'q>(
    corpus: &Corpus,
    analyzer: &Analyzer,
    query_of_part: impl Fn(usize) -> &'q Query,
    options: &SearchOptions,
) -> Result<Vec<PartPlan>> {
    let mut parts = Vec::new();
    let mut plan_part = |analyzer: Analyzer, segments: Range<usize>| -> Result<()> {
        let vocabulary = LiveTerms::new(corpus, segments.clone(), options);
        let plan = query::plan(query_of_part(parts.len()), &analyzer, &vocabulary)?;
        parts.push(PartPlan {
            analyzer,
            segments,
            plan,
        });
        Ok(())
    };
    let mut start = 0;
    for part in (corpus.segments).chunk_by(|a, b| a.analyzer_version() == b.analyzer_version()) {
        plan_part(
            analyzer.at_version(part[0].analyzer_version()),
            start..start + part.len(),
        )?;
        start += part.len();
    }
    if corpus.segments.is_empty() {
        plan_part(analyzer.clone(), 0..0)?;
    }
    Ok(parts)
}

pub(super) struct LiveTerms<'a> {
    part: Part<'a>,
    cancellation: &'a Cancellation,
}

impl<'a> LiveTerms<'a> {
    pub fn new(corpus: &'a Corpus, segments: Range<usize>, options: &'a SearchOptions) -> Self {
        Self {
            part: corpus.part(segments),
            cancellation: &options.cancellation,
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
        let meter = self.cancellation.meter();
        let segments = self.part.segments.iter().map(|segment| &**segment);
        words::for_each_match(segments, automaton, self.cancellation, |entry| {
            meter.spend(TERM_WORK)?;
            visit(entry)
        })
    }

    fn matching<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(&str, u64),
    ) -> Result<()> {
        self.cancellation.check()?;
        let meter = self.cancellation.meter();
        let segments = self.part.segments;
        let dictionaries = segments.iter().map(|segment| segment.terms());
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        union::walk(
            &dictionaries,
            automaton,
            ALL_KEYS,
            self.cancellation,
            |key, holders| {
                meter.spend(TERM_WORK)?;
                let mut df = 0;
                for holder in holders {
                    df += u64::from(segments[holder.source].live_df(holder.value)?);
                }
                let Ok(term) = str::from_utf8(key) else {
                    let pages = segments[holders[0].source].pages();
                    return Err(pages.damaged("a term is not UTF-8"));
                };
                if df > 0 {
                    visit(term, df);
                }
                Ok(())
            },
        )
    }
}
