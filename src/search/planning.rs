//! Plans a query against the live terms of a corpus.

use std::ops::Range;
use std::sync::Arc;

use super::collect::cursor;
use super::nearest::Ranking;
use super::vocabulary::LiveTerms;
use super::{Corpus, Search, SearchOptions};
use crate::analysis::Analyzer;
use crate::error::{Error, Result};
use crate::query::plan::Plan;
use crate::query::{self, Query};

/// A query's plan for each part of a corpus that has its own analyzer. There is at least one.
#[derive(Clone, Debug)]
pub(crate) struct Plans {
    pub parts: Vec<PartPlan>,
    /// Tells the cursors of this query and its order from those of others.
    pub(super) fingerprint: u32,
    /// What scores the matches in place of the plans, in a search with a vector.
    pub(super) ranking: Option<Arc<Ranking>>,
}

#[derive(Clone, Debug)]
pub(crate) struct PartPlan {
    pub analyzer: Analyzer,
    /// Indexes of the corpus's segments.
    pub segments: Range<usize>,
    pub plan: Plan,
    /// Whether a word was completed or corrected, so that other documents would give another plan.
    pub is_expanded: bool,
}

impl Plans {
    pub(super) fn match_everything(&self) -> bool {
        (self.parts.iter()).all(|part| matches!(part.plan, Plan::Everything))
    }

    /// The same with `change` made to each plan.
    pub(super) fn map(&self, change: impl Fn(&Plan) -> Plan) -> Self {
        let parts = self.parts.iter().map(|part| PartPlan {
            analyzer: part.analyzer.clone(),
            segments: part.segments.clone(),
            plan: change(&part.plan),
            is_expanded: part.is_expanded,
        });
        Self {
            parts: parts.collect(),
            fingerprint: self.fingerprint,
            ranking: None,
        }
    }

    /// The part by which the document with `id` matches, or the first if the corpus lacks it.
    pub fn part_of_id(&self, corpus: &Corpus, id: &str) -> Result<usize> {
        if self.parts.len() == 1 {
            return Ok(0);
        }
        let index = corpus.find(id)?.map_or(0, |found| found.segment.index());
        let holds = |planned: &PartPlan| planned.segments.contains(&index);
        Ok(self.parts.iter().position(holds).unwrap_or(0))
    }
}

/// Heeds the deadline and the cancel flag of `options`.
pub(crate) fn plan(
    corpus: &Corpus,
    analyzer: &Analyzer,
    query: &Query,
    options: &SearchOptions,
) -> Result<Plans> {
    if let Some(nearest) = &options.nearest {
        if options.feedback {
            return Err(Error::invalid(
                "a search with a vector takes no feedback, since the vector already widens it",
            ));
        }
        if options.decay.is_some() {
            return Err(Error::invalid(
                "a search with a vector takes no decay; filter by the date instead",
            ));
        }
        let within =
            |query: &Query| plan(corpus, analyzer, query, &options.for_best(options.limit));
        let (ranking, matches) = Ranking::new(nearest, query, corpus, within)?;
        return Ok(Plans {
            fingerprint: cursor::fingerprint(&matches, options) ^ nearest.fingerprint(),
            ranking: Some(Arc::new(ranking)),
            ..within(&matches)?
        });
    }
    let plans = Plans {
        parts: plan_parts(corpus, analyzer, |_| query, options)?,
        fingerprint: cursor::fingerprint(query, options),
        ranking: None,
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
        let plan = plan_with(query_of_part(parts.len()), &analyzer, &vocabulary, options)?;
        parts.push(PartPlan {
            analyzer,
            segments,
            plan,
            is_expanded: vocabulary.was_walked.get(),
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

/// A shard plans with the terms of all the shards.
#[cfg_attr(not(feature = "serde"), allow(unused_variables))]
fn plan_with(
    query: &Query,
    analyzer: &Analyzer,
    own: &LiveTerms,
    options: &SearchOptions,
) -> Result<Plan> {
    #[cfg(feature = "serde")]
    if let Some(shared) = &options.shared {
        return query::plan(
            query,
            analyzer,
            &super::survey::SharedTerms {
                own,
                analyzer,
                shared,
            },
        );
    }
    query::plan(query, analyzer, own)
}
