//! Finds the places in a text where a plan's words match.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::analysis::{Analyzer, Piece, is_unspaced};
use crate::query::plan::{Plan, Words};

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
}

pub(super) struct Matcher<'a> {
    analyzer: &'a Analyzer,
    terms: HashMap<&'a str, usize>,
    patterns: Vec<Pattern<'a>>,
    /// How much it says about a passage that it has a mark with each key.
    pub weights: Vec<u64>,
}

struct Pattern<'a> {
    field: Option<&'a str>,
    /// Each term's offset, number and key.
    terms: Vec<(u32, usize, usize)>,
    slop: u32,
}

/// A word of the text that has one of the plan's terms.
#[derive(Clone, Copy)]
struct Occurrence {
    position: u32,
    piece: Piece,
    term: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(plan: &'a Plan, analyzer: &'a Analyzer) -> Self {
        let mut matcher = Self {
            analyzer,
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
                    matcher.add(words);
                }
                _ => {}
            }
        }
        matcher
    }

    fn add(&mut self, words: &'a Words) {
        for (tier, members) in words.tiers.iter().enumerate() {
            let first_key = self.weights.len();
            for member in members {
                let mut terms = Vec::new();
                for (key, (offset, term)) in (first_key..).zip(&member.terms).take(PHRASE_TERMS) {
                    if key == self.weights.len() {
                        self.weights.push(self.weight(term) >> tier.min(3));
                    }
                    let next = self.terms.len();
                    terms.push((*offset, *self.terms.entry(term).or_insert(next), key));
                }
                let (field, slop) = (words.field.as_deref(), member.slop);
                self.patterns.push(Pattern { field, terms, slop });
            }
        }
    }

    /// A guess from the term alone, so that a snippet needs no statistics.
    fn weight(&self, term: &str) -> u64 {
        match term.chars().count() as u64 {
            _ if self.analyzer.is_stop_term(term) => 64,
            1 => 256,
            _ if is_unspaced(term) => 768,
            letters => 512 + 64 * letters.min(10),
        }
    }

    /// Visits the marks of one value of `field` in batches, each sorted by start. A batch repeats
    /// the end of the one before, so every passage of `overlap` matching words is whole in one of
    /// them, and memory does not grow with the text.
    pub fn scan(&self, field: &str, text: &str, overlap: usize, mut visit: impl FnMut(&[Mark])) {
        let applies = |pattern: &&Pattern| pattern.field.is_none_or(|name| name == field);
        if !self.patterns.iter().any(|pattern| applies(&pattern)) {
            return;
        }
        let mut known = HashMap::new();
        let mut term = String::new();
        let mut found = Vec::new();
        for (position, piece) in self.analyzer.pieces(text) {
            if known.len() == CACHED_WORDS {
                known.clear();
            }
            let number = known.entry(&text[piece.range()]).or_insert_with_key(|raw| {
                self.analyzer.term(raw, &mut term);
                self.terms.get(&*term).copied()
            });
            found.extend(number.map(|term| Occurrence {
                position,
                piece,
                term,
            }));
            if found.len() == overlap.saturating_mul(16) {
                visit(&self.marks(self.patterns.iter().filter(applies), &found));
                found.drain(..found.len() - overlap);
            }
        }
        if !found.is_empty() {
            visit(&self.marks(self.patterns.iter().filter(applies), &found));
        }
    }

    fn marks(
        &self,
        patterns: impl Iterator<Item = &'a Pattern<'a>>,
        found: &[Occurrence],
    ) -> Vec<Mark> {
        let mut by_term = vec![Vec::new(); self.terms.len()];
        for occurrence in found {
            by_term[occurrence.term].push(*occurrence);
        }
        let mut marks = Vec::new();
        for pattern in patterns {
            pattern.find(&by_term, &mut marks);
        }
        marks.sort_by_key(|mark| mark.range.start);
        marks
    }
}

impl Pattern<'_> {
    /// Appends the marks of each match.
    fn find(&self, by_term: &[Vec<Occurrence>], marks: &mut Vec<Mark>) {
        let mut lists: Vec<&[Occurrence]> = self.terms.iter().map(|t| &*by_term[t.1]).collect();
        // Where the phrase would start, going by the term that puts it latest.
        let mut latest = i64::MIN / 2;
        loop {
            let mut settled = true;
            for (list, &(offset, ..)) in lists.iter_mut().zip(&self.terms) {
                let start = |at: &Occurrence| i64::from(at.position) - i64::from(offset);
                let is_early = |at: &Occurrence| start(at) < latest - i64::from(self.slop);
                skip_while(list, is_early);
                let Some(first) = list.first() else { return };
                if start(first) > latest {
                    (latest, settled) = (start(first), false);
                }
            }
            if !settled {
                continue;
            }
            let last = lists.iter().map(|list| list[0].position).max();
            for (list, &(.., key)) in lists.iter_mut().zip(&self.terms) {
                let range = list[0].piece.range();
                marks.push(Mark { range, key });
                skip_while(list, |at| Some(at.position) <= last);
            }
        }
    }
}

/// Gallops, so the cost goes by the logarithm of the distance.
fn skip_while(list: &mut &[Occurrence], is_past: impl Fn(&Occurrence) -> bool) {
    let mut step = 1;
    while list.get(step - 1).is_some_and(&is_past) {
        *list = &list[step..];
        step *= 2;
    }
    *list = &list[list[..(step - 1).min(list.len())].partition_point(is_past)..];
}
