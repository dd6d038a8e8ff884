//! Finds the places in a text where a plan's words match.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::analysis::{Analyzer, ExtraTerm};
use crate::cancel::Cancellation;
use crate::error::Result;
use crate::query::plan::{Plan, Words};
use crate::query::sloppy::SloppyPhrase;

/// A token takes a microsecond or two on first sight.
const TOKENS_PER_CHECK: usize = 512;
/// Words whose terms are remembered at a time.
const CACHED_WORDS: usize = 1 << 16;
/// A longer phrase is marked wherever this many of its first terms match, which bounds the work
/// for each word of the text.
const PHRASE_TERMS: usize = 64;

/// One matching word.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub range: Range<usize>,
    /// Indexes [`Matcher::weights`]. Alternatives, such as synonyms, share a key.
    pub key: usize,
    pub is_bigram: bool,
}

pub(super) struct Matcher<'a> {
    analyzer: &'a Analyzer,
    cancellation: &'a Cancellation,
    terms: HashMap<&'a str, usize>,
    patterns: Vec<Pattern<'a>>,
    /// How much it says about a passage that it has a mark with each key.
    pub weights: Vec<u64>,
}

struct Pattern<'a> {
    field: Option<&'a str>,
    phrase: &'a [(u32, String)],
    /// Each term's number.
    terms: Vec<usize>,
    /// The key of the first term. The others follow it.
    first_key: usize,
    slop: u32,
}

/// A word of the text that has one of the plan's terms.
#[derive(Clone)]
struct Occurrence {
    position: u32,
    range: Range<usize>,
    is_bigram: bool,
    term: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(
        plan: &'a Plan,
        analyzer: &'a Analyzer,
        cancellation: &'a Cancellation,
    ) -> Result<Self> {
        let mut matcher = Self {
            analyzer,
            cancellation,
            terms: HashMap::new(),
            patterns: Vec::new(),
            weights: Vec::new(),
        };
        let mut seen = BTreeSet::new();
        let mut pending = vec![plan];
        while let Some(plan) = pending.pop() {
            match plan {
                Plan::Boolean(inner) => pending.extend(inner.must.iter().chain(&inner.should)),
                Plan::Words(words) if seen.insert((&words.field, &words.tiers)) => {
                    cancellation.check()?;
                    matcher.add(words);
                }
                _ => {}
            }
        }
        Ok(matcher)
    }

    fn add(&mut self, words: &'a Words) {
        for (tier, members) in words.tiers.iter().enumerate() {
            let first_key = self.weights.len();
            for member in members {
                let phrase = &member.terms[..member.terms.len().min(PHRASE_TERMS)];
                let mut terms = Vec::new();
                for (key, (_, term)) in (first_key..).zip(phrase) {
                    if key == self.weights.len() {
                        self.weights
                            .push(self.analyzer.guessed_weight(term) >> tier.min(3));
                    }
                    let next = self.terms.len();
                    terms.push(*self.terms.entry(term).or_insert(next));
                }
                self.patterns.push(Pattern {
                    field: words.field.as_deref(),
                    phrase,
                    terms,
                    first_key,
                    slop: member.slop,
                });
            }
        }
    }

    /// Visits the marks of one value of `field` in batches, each sorted by start. A batch repeats
    /// the end of the one before, so every passage of `overlap` matching words is whole in one of
    /// them, and memory does not grow with the text.
    pub fn scan(
        &self,
        field: &str,
        text: &str,
        overlap: usize,
        mut visit: impl FnMut(&[Mark]),
    ) -> Result<()> {
        let applies = |pattern: &&Pattern| pattern.field.is_none_or(|name| name == field);
        if !self.patterns.iter().any(|pattern| applies(&pattern)) {
            return Ok(());
        }
        let mut known = HashMap::new();
        let mut term = String::new();
        let mut found = Vec::new();
        for (number, token) in self.analyzer.raw_tokens(text).enumerate() {
            if number % TOKENS_PER_CHECK == 0 {
                self.cancellation.check()?;
            }
            if known.len() == CACHED_WORDS {
                known.clear();
            }
            let matching = (known.entry(token.spelling.clone()))
                .or_insert_with_key(|spelling| self.matching_terms(spelling, &mut term));
            found.extend(matching.iter().map(|(term, part)| Occurrence {
                position: token.position,
                range: token.range_of(part),
                is_bigram: token.is_bigram,
                term: *term,
            }));
            if found.len() >= overlap.saturating_mul(16) {
                visit(&self.marks(self.patterns.iter().filter(applies), &found)?);
                found.drain(..found.len() - overlap);
            }
        }
        if !found.is_empty() {
            visit(&self.marks(self.patterns.iter().filter(applies), &found)?);
        }
        Ok(())
    }

    /// The numbers of the plan's terms that a token has, each with its part of the spelling.
    fn matching_terms(&self, spelling: &str, own: &mut String) -> Vec<(usize, Range<usize>)> {
        self.analyzer.term(spelling, own);
        let whole = self
            .terms
            .get(&**own)
            .map(|&number| (number, 0..spelling.len()));
        let extra = self.analyzer.extra_terms(spelling, own).into_iter();
        let parts =
            extra.filter_map(|ExtraTerm { term, range }| Some((*self.terms.get(&*term)?, range)));
        whole.into_iter().chain(parts).collect()
    }

    fn marks(
        &self,
        patterns: impl Iterator<Item = &'a Pattern<'a>>,
        found: &[Occurrence],
    ) -> Result<Vec<Mark>> {
        let mut by_term = vec![Vec::new(); self.terms.len()];
        for occurrence in found {
            by_term[occurrence.term].push(occurrence);
        }
        let mut marks = Vec::new();
        for pattern in patterns {
            if pattern.terms.iter().all(|&term| !by_term[term].is_empty()) {
                self.cancellation.check()?;
                pattern.find(&by_term, self.cancellation, &mut marks)?;
            }
        }
        marks.sort_by_key(|mark| mark.range.start);
        Ok(marks)
    }
}

impl Pattern<'_> {
    /// Appends the marks of each match that starts after the one before.
    fn find(
        &self,
        by_term: &[Vec<&Occurrence>],
        cancellation: &Cancellation,
        marks: &mut Vec<Mark>,
    ) -> Result<()> {
        let first_from = |slot: usize, position: i64| {
            let list = &by_term[self.terms[slot]];
            list.get(list.partition_point(|found| i64::from(found.position) < position))
        };
        let position_from = |slot, position| first_from(slot, position).map(|found| found.position);
        let meter = cancellation.meter();
        let mut phrase = SloppyPhrase::new(self.phrase, self.slop, &meter);
        let mut last_marked = None;
        for anchor in by_term[self.terms[0]].iter().map(|found| found.position) {
            if Some(anchor) <= last_marked
                || !phrase.matches_at(anchor, &(0..u32::MAX), position_from)?
            {
                continue;
            }
            for (slot, position) in phrase.positions().enumerate() {
                marks.extend(first_from(slot, position.into()).map(|found| Mark {
                    range: found.range.clone(),
                    key: self.first_key + slot,
                    is_bigram: found.is_bigram,
                }));
            }
            last_marked = phrase.positions().max();
        }
        Ok(())
    }
}
