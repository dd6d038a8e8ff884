//! Suggests a query's text with its words corrected or completed.
//!
//! The dictionaries give the candidates, and counting each one's live matches decides between them.
//! So no word is offered that would find nothing under the caller's filter.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::planning::PartPlan;
use super::vocabulary::LiveTerms;
use super::{Corpus, Plans, Search, SearchOptions, plan};
use crate::analysis::{Analyzer, Importance, QueryWord, StopWords};
use crate::error::Result;
use crate::limits;
use crate::query::Query;
use crate::query::plan::{Phrase, Plan, Words};
use crate::query::spelling::{self, Candidate, Mending};

/// So many unknown words of a text are corrected, so that a pasted page stays quick.
const MAX_CORRECTED: usize = 32;
/// So many of a word's candidates are counted, beyond the number that is wanted. A filter or the
/// words before it may rule out most of the commonest.
const SPARE_CANDIDATES: usize = 64;
/// The spellings of a stem come from this many of the documents that have it.
const SAMPLES: usize = 3;

pub(crate) struct Suggester<'a> {
    pub corpus: &'a Corpus,
    pub analyzer: &'a Analyzer,
    /// Only the documents that match it count.
    pub filter: &'a Query,
    pub options: &'a SearchOptions,
}

impl Suggester<'_> {
    /// `None` if no unknown word has a correction.
    pub fn suggest(&self, text: &str) -> Result<Option<String>> {
        let operators = spelling::operators(text, |name| self.corpus.fields.get(name).copied());
        let mut suggestion = String::new();
        let mut copied = 0;
        let mut unknown = 0;
        for word in self.words(text)? {
            let range = self.range_of(&word);
            let later = operators.partition_point(|operator| operator.end <= range.start);
            let is_operator = operators
                .get(later)
                .is_some_and(|operator| operator.start < range.end);
            let is_plain = word.importance == Importance::Required && !word.is_cjk && !is_operator;
            if !is_plain || range.start < copied || self.count(Query::text(&*word.spelling))? > 0 {
                continue;
            }
            if let Some(best) = self.best("", (&word.spelling, Mending::Correct), 1)?.pop() {
                suggestion += &text[copied..range.start];
                suggestion += &best.word;
                copied = range.end;
            }
            unknown += 1;
            if unknown == MAX_CORRECTED {
                break;
            }
        }
        Ok((!suggestion.is_empty()).then(|| suggestion + &text[copied..]))
    }

    /// `text` with its last word finished in up to `limit` ways, best first.
    pub fn complete(&self, text: &str, limit: usize) -> Result<Vec<String>> {
        let words = self.words(text)?;
        let Some(last) = words
            .last()
            .filter(|last| !last.is_cjk && last.range.end == text.len())
        else {
            return Ok(Vec::new());
        };
        let before = &text[..last.range.start];
        let has_context = words[..words.len() - 1]
            .iter()
            .any(|word| word.importance == Importance::Required);
        let context = if has_context { before } else { "" };
        let best = self.best(context, (&last.spelling, Mending::Complete), limit)?;
        Ok(best
            .iter()
            .map(|candidate| format!("{before}{}", candidate.word))
            .collect())
    }

    fn words<'t>(&self, text: &'t str) -> Result<Vec<QueryWord<'t>>> {
        limits::check(text.len(), limits::QUERY_BYTES, "bytes in a query")?;
        (self.analyzer).query_words(text, StopWords::Dropped, &self.options.cancellation)
    }

    /// Without an ending such as `'s`, which a correction keeps.
    fn range_of(&self, word: &QueryWord) -> Range<usize> {
        let core = self.analyzer.core(&word.spelling);
        word.range.start + core.start..word.range.end - (word.spelling.len() - core.end)
    }

    /// The candidates that some live document has together with all the words of `context`.
    fn best(&self, context: &str, typed: (&str, Mending), limit: usize) -> Result<Vec<Candidate>> {
        let room = limit.saturating_add(SPARE_CANDIDATES);
        let mut by_word = BTreeMap::<String, Candidate>::new();
        for part in plan(
            self.corpus,
            self.analyzer,
            &Query::everything(),
            self.options,
        )?
        .parts
        {
            let vocabulary = LiveTerms::new(self.corpus, part.segments.clone(), self.options);
            let spell = |stem: &str| self.spellings(&part, stem);
            for found in spelling::candidates(&part.analyzer, &vocabulary, typed, room, spell)? {
                let count = found.count;
                let same = by_word.entry(self.analyzer.shown(&found.word));
                same.and_modify(|known| known.count = known.count.saturating_add(count))
                    .or_insert(found);
            }
        }
        let mut candidates: Vec<_> = by_word.into_values().collect();
        spelling::keep_best(&mut candidates, room);
        let mut matching: Vec<Candidate> = Vec::new();
        for mut candidate in candidates {
            // Counting only lowers a candidate, so the rest cannot overtake a full list.
            if let Some(worst) = matching.last().filter(|_| matching.len() == limit)
                && (candidate.distance > worst.distance || candidate.count < worst.count)
            {
                break;
            }
            let mut query = Query::text(&candidate.word);
            if !context.is_empty() {
                query = query.must(Query::text(context).all_words());
            }
            candidate.count = candidate.count.min(self.count(query)?);
            matching.extend((candidate.count > 0).then_some(candidate));
            spelling::keep_best(&mut matching, limit);
        }
        Ok(matching)
    }

    fn count(&self, query: Query) -> Result<u64> {
        let plans = plan(
            self.corpus,
            self.analyzer,
            &query.filter(self.filter),
            self.options,
        )?;
        super::count(self.corpus, &plans, self.options)
    }

    /// How the best documents for `stem` write it, or the stem itself if they are not stored.
    fn spellings(&self, part: &PartPlan, stem: &str) -> Result<Vec<String>> {
        let plan = Plan::Words(Words {
            tiers: vec![vec![Phrase::term(stem.to_owned())]],
            field: None,
            boost: 1.0,
        });
        let search = Search {
            corpus: self.corpus,
            plans: &Plans {
                parts: vec![PartPlan {
                    plan,
                    ..part.clone()
                }],
                fingerprint: 0,
            },
            options: &self.options.for_best(SAMPLES),
        };
        let mut spellings = BTreeSet::new();
        for hit in search.top()? {
            let mut is_written = false;
            for text in search.sample_of_text(hit.id())? {
                let tokens = part
                    .analyzer
                    .tokens(&text)
                    .filter(|token| token.term() == stem);
                for token in tokens {
                    is_written = true;
                    spellings.insert(part.analyzer.shown(&text[token.range()]));
                }
            }
            spellings.extend((!is_written && spellings.is_empty()).then(|| stem.to_owned()));
        }
        Ok(spellings.into_iter().collect())
    }
}
