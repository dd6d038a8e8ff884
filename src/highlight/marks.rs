//! Finds the places in a text where a plan's words match.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::{Analyzer, ExtraTerm, Sieve, Span};
use crate::cancel::{Cancellation, Meter};
use crate::error::Result;
use crate::query::plan::{Phrase, Plan, Rest, Words};
use crate::query::sloppy::SloppyPhrase;

/// Words whose terms are remembered at a time.
const CACHED_WORDS: usize = 1 << 16;
/// No longer word is remembered.
const CACHED_WORD_BYTES: usize = 256;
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
    /// Orders the marks that start together.
    pub pattern: u32,
}

/// A plan's words, ready to be looked for in any number of texts.
pub(super) struct Matcher {
    analyzer: Analyzer,
    pub sieve: Sieve,
    /// Each term's number.
    terms: HashMap<String, usize>,
    /// The terms past each expansion's cap, which share one number.
    rests: Vec<(Arc<Rest>, usize)>,
    /// For each term, the patterns that start with it.
    starting: Vec<Vec<u32>>,
    patterns: Vec<Pattern>,
    /// The fields that patterns keep to, and `None` if one keeps to none.
    fields: Vec<Option<String>>,
    /// How much it says about a passage that it has a mark with each key.
    pub weights: Vec<u64>,
}

struct Pattern {
    /// Indexes [`Matcher::fields`].
    field: usize,
    /// The key of the first term. The others follow it.
    first_key: usize,
    /// `None` for a single term.
    phrase: Option<Box<PhrasePattern>>,
}

struct PhrasePattern {
    terms: Vec<(u32, String)>,
    numbers: Vec<usize>,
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

/// What one matcher's scans keep from one text to the next.
#[derive(Default)]
pub(super) struct Scratch {
    /// Each spelling's part of `matching`.
    known: HashMap<Box<str>, Range<usize>>,
    /// The numbers of the plan's terms that a token has, each with its part of the spelling.
    matching: Vec<(usize, Range<usize>)>,
    term: String,
    spans: Vec<Span>,
    found: Vec<Occurrence>,
    marks: Vec<Mark>,
}

impl Matcher {
    pub fn new(plan: &Plan, analyzer: &Analyzer, cancellation: &Cancellation) -> Result<Self> {
        let mut matcher = Self {
            analyzer: analyzer.clone(),
            sieve: Sieve::open(),
            terms: HashMap::default(),
            rests: Vec::new(),
            starting: Vec::new(),
            patterns: Vec::new(),
            fields: Vec::new(),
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
        if matcher.rests.is_empty() {
            matcher.sieve = Sieve::new(analyzer, matcher.terms.keys().map(String::as_str));
        }
        Ok(matcher)
    }

    fn add(&mut self, words: &Words) {
        let known = self.fields.iter().position(|field| *field == words.field);
        let field = known.unwrap_or_else(|| {
            self.fields.push(words.field.clone());
            self.fields.len() - 1
        });
        let rest = words.rest.as_ref().map(|rest| self.members_of(rest));
        for (tier, members) in words.tiers.iter().chain(&rest).enumerate() {
            let first_key = self.weights.len();
            for member in members {
                let terms = &member.terms[..member.terms.len().min(PHRASE_TERMS)];
                for (_, term) in terms.iter().skip(self.weights.len() - first_key) {
                    let weight = self.analyzer.guessed_weight(term);
                    self.weights.push(weight >> tier.min(3));
                }
                let first = self.number(&terms[0].1);
                self.starting[first].push(self.patterns.len() as u32);
                let phrase = (terms.len() > 1).then(|| {
                    Box::new(PhrasePattern {
                        terms: terms.to_vec(),
                        numbers: terms.iter().map(|(_, term)| self.number(term)).collect(),
                        slop: member.slop,
                    })
                });
                self.patterns.push(Pattern {
                    field,
                    first_key,
                    phrase,
                });
            }
        }
    }

    fn members_of(&mut self, rest: &Arc<Rest>) -> Vec<Phrase> {
        // The built-in analyzers put no space in a term.
        let stand_in = format!(" rest {}", self.rests.len());
        let number = self.number(&stand_in);
        self.rests.push((Arc::clone(rest), number));
        [rest.member(stand_in)]
            .into_iter()
            .chain(rest.phrases.iter().cloned())
            .collect()
    }

    /// That of a term of the plan, or else of a rest that has it.
    fn number_of(&self, term: &str) -> Option<usize> {
        let in_rest = || self.rests.iter().find(|(rest, _)| rest.contains(term));
        (self.terms.get(term).copied()).or_else(|| in_rest().map(|&(_, number)| number))
    }

    fn number(&mut self, term: &str) -> usize {
        let next = self.terms.len();
        let number = *self.terms.entry(term.to_owned()).or_insert(next);
        self.starting.resize(self.terms.len(), Vec::new());
        number
    }

    /// Visits the marks of one value of `field` in batches, each sorted by start. A batch repeats
    /// the end of the one before, so every passage of `overlap` matching words is whole in one of
    /// them, and memory does not grow with the text.
    pub fn scan(
        &self,
        (field, text): (&str, &str),
        overlap: usize,
        scratch: &mut Scratch,
        meter: &Meter,
        mut visit: impl FnMut(&[Mark]),
    ) -> Result<()> {
        let applies = |index: usize| self.fields[index].as_ref().is_none_or(|name| name == field);
        if !(0..self.fields.len()).any(applies) {
            return Ok(());
        }
        let Scratch {
            known,
            matching,
            term,
            spans,
            found,
            marks,
        } = scratch;
        found.clear();
        self.analyzer
            .sift(text, &self.sieve, spans, meter, |token| {
                let spelling = &*token.spelling;
                let terms = known.get(spelling).cloned().unwrap_or_else(|| {
                    if known.len().max(matching.len()) >= CACHED_WORDS {
                        known.clear();
                        matching.clear();
                    }
                    let start = matching.len();
                    self.add_matching_terms(spelling, term, matching);
                    if spelling.len() <= CACHED_WORD_BYTES {
                        known.insert(spelling.into(), start..matching.len());
                    }
                    start..matching.len()
                });
                found.extend(matching[terms].iter().map(|(term, part)| Occurrence {
                    position: token.position,
                    range: token.range_of(part),
                    is_bigram: token.is_bigram,
                    term: *term,
                }));
                if found.len() >= overlap.saturating_mul(16) {
                    self.mark(found, applies, meter, marks)?;
                    visit(marks);
                    found.drain(..found.len() - overlap);
                }
                Ok(())
            })?;
        if !found.is_empty() {
            self.mark(found, applies, meter, marks)?;
            visit(marks);
        }
        Ok(())
    }

    fn add_matching_terms(
        &self,
        spelling: &str,
        own: &mut String,
        out: &mut Vec<(usize, Range<usize>)>,
    ) {
        self.analyzer.term(spelling, own);
        out.extend(
            self.number_of(own)
                .map(|number| (number, 0..spelling.len())),
        );
        for ExtraTerm { term, range } in self.analyzer.extra_terms(spelling, own) {
            out.extend(self.number_of(&term).map(|number| (number, range)));
        }
    }

    /// Replaces `marks` by those of the patterns whose field `applies`.
    fn mark(
        &self,
        found: &[Occurrence],
        applies: impl Fn(usize) -> bool,
        meter: &Meter,
        marks: &mut Vec<Mark>,
    ) -> Result<()> {
        marks.clear();
        let mut phrases = BTreeSet::new();
        for occurrence in found {
            let starting = &self.starting[occurrence.term];
            meter.spend(starting.len())?;
            for &number in starting {
                let pattern = &self.patterns[number as usize];
                if !applies(pattern.field) {
                    continue;
                }
                if pattern.phrase.is_some() {
                    phrases.insert(number);
                } else {
                    marks.push(occurrence.mark(number, pattern.first_key));
                }
            }
        }
        if !phrases.is_empty() {
            let mut by_term = Vec::from_iter(found);
            by_term.sort_by_key(|occurrence| occurrence.term);
            for number in phrases {
                self.patterns[number as usize].find_phrase(number, &by_term, meter, marks)?;
            }
        }
        marks.sort_by_key(|mark| (mark.range.start, mark.pattern));
        Ok(())
    }
}

impl Occurrence {
    fn mark(&self, pattern: u32, key: usize) -> Mark {
        Mark {
            range: self.range.clone(),
            key,
            is_bigram: self.is_bigram,
            pattern,
        }
    }
}

impl Pattern {
    /// Appends the marks of each match that starts after the one before. `by_term` is in the order
    /// of the terms, and then of the text.
    fn find_phrase(
        &self,
        number: u32,
        by_term: &[&Occurrence],
        meter: &Meter,
        marks: &mut Vec<Mark>,
    ) -> Result<()> {
        let Some(phrase) = &self.phrase else {
            return Ok(());
        };
        let before = |term| by_term.partition_point(|found| found.term < term);
        let list_of = |&term: &usize| &by_term[before(term)..before(term + 1)];
        let lists: Vec<_> = phrase.numbers.iter().map(list_of).collect();
        meter.spend(16 * lists.len())?;
        if lists.iter().any(|list| list.is_empty()) {
            return Ok(());
        }
        let first_from = |slot: usize, position: i64| {
            let list = lists[slot];
            list.get(list.partition_point(|found| i64::from(found.position) < position))
        };
        let position_from = |slot, position| first_from(slot, position).map(|found| found.position);
        let mut sloppy = SloppyPhrase::new(&phrase.terms, phrase.slop, meter);
        let mut last_marked = None;
        for anchor in lists[0].iter().map(|found| found.position) {
            if Some(anchor) <= last_marked
                || !sloppy.matches_at(anchor, &(0..u32::MAX), position_from)?
            {
                continue;
            }
            for (slot, position) in sloppy.positions().enumerate() {
                let found = first_from(slot, position.into());
                marks.extend(found.map(|found| found.mark(number, self.first_key + slot)));
            }
            last_marked = sloppy.positions().max();
        }
        Ok(())
    }
}
