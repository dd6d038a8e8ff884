//! Suggests a query's text with its words corrected or completed.
//!
//! Every word that is offered is spelt so in a live document that matches the caller's filter.

mod candidates;
mod visible;

use std::ops::Range;

use super::{Corpus, Search, SearchOptions, plan};
use crate::analysis::{Analyzer, Importance, QueryWord, StopWords};
use crate::error::Result;
use crate::limits;
use crate::query::Query;
use crate::query::spelling::{self, Mending};

/// So many unknown words of a text are corrected, so that a pasted page stays quick.
const MAX_CORRECTED: usize = 32;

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
                suggestion += &best;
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
        Ok(best.iter().map(|word| format!("{before}{word}")).collect())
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

    /// The words that some document under the filter has together with all those of `context`.
    fn best(&self, context: &str, typed: (&str, Mending), limit: usize) -> Result<Vec<String>> {
        let mut query = Query::everything().filter(self.filter);
        if !context.is_empty() {
            query = query.filter(Query::text(context).all_words());
        }
        let search = Search {
            corpus: self.corpus,
            plans: &plan(self.corpus, self.analyzer, &query, self.options)?,
            options: self.options,
        };
        candidates::best(search, typed, limit)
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
}
