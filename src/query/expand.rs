//! Finds the live terms that complete or correct a word.
//!
//! The choice goes by nearness, then live df, then bytes, so it depends only on the live documents.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use fst::Automaton;
use fst::automaton::Str;
use levenshtein_automata::{DFA, LevenshteinAutomatonBuilder};

use super::plan::Vocabulary;
use super::planner::Planner;
use crate::analysis::{HEAD_BYTES, is_unspaced};
use crate::error::Result;
use crate::limits;

/// The most completions of an explicit prefix.
pub(super) const PREFIX_TERMS: usize = 1000;
/// The most completions of a word that is being typed.
pub(super) const TYPED_TERMS: usize = 100;
/// The most corrections of a word.
const TYPO_TERMS: usize = 50;
/// The most words of one query that may be expanded, since each walks the dictionary.
const MAX_EXPANSIONS: usize = 256;
/// A longer word is no word that someone has mistyped.
const LONGEST_CORRECTED: usize = 64;
pub(super) const MAX_EDITS: u32 = 2;

/// Constant tables for one edit and for two, which take too long to work out for each query.
static LEVENSHTEIN: [LazyLock<LevenshteinAutomatonBuilder>; 2] = [
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true)),
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true)),
];

/// How far from a word its matches may be.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub completions: usize,
    pub edits: u32,
}

impl Reach {
    pub fn is_none(self) -> bool {
        self.completions == 0 && self.edits == 0
    }
}

/// The best candidates so far, each as its distance, its df and its term.
struct Best {
    terms: BTreeSet<(u8, Reverse<u64>, String)>,
    room: usize,
}

impl Best {
    fn new(room: usize) -> Self {
        let terms = BTreeSet::new();
        Self { terms, room }
    }

    fn offer(&mut self, distance: u8, term: &str, df: u64) {
        let df = Reverse(df);
        let is_worse =
            |worst: &(u8, _, String)| (distance, df, term) > (worst.0, worst.1, &*worst.2);
        if df.0 == 0 || (self.terms.len() == self.room && self.terms.last().is_some_and(is_worse)) {
            return;
        }
        // Several routes lead to some terms, and the shortest counts.
        let mut entry = (0, df, term.to_owned());
        while entry.0 <= MAX_EDITS as u8 + 1 {
            if entry.0 <= distance && self.terms.contains(&entry) {
                return;
            }
            self.terms.remove(&entry);
            entry.0 += 1;
        }
        entry.0 = distance;
        self.terms.insert(entry);
        if self.terms.len() > self.room {
            self.terms.pop_last();
        }
    }
}

impl<V: Vocabulary> Planner<'_, V> {
    /// The edits that `with_typos` allows a word.
    pub fn usual_edits(&self, raw: &str) -> u32 {
        let folded = self.analyzer.fold(raw);
        match folded.chars().count() {
            _ if folded.chars().all(char::is_numeric) => 0,
            0..=2 => 0,
            3..=5 => 1,
            _ => 2,
        }
    }

    /// Tiers of terms, best first: the word's own, its completions, and its corrections by their
    /// distance. There is at least one tier, none is empty, and no term comes twice.
    pub fn expand(&mut self, raw: &str, reach: Reach) -> Result<Vec<Vec<String>>> {
        let folded = self.analyzer.fold(raw);
        let mut own = folded.clone();
        self.analyzer.finish_term(&mut own);
        if reach.is_none() {
            return Ok(vec![vec![own]]);
        }
        self.expansions += 1;
        let what = "prefixes and fuzzy words in a query";
        limits::check(self.expansions, MAX_EXPANSIONS, what)?;

        let mut tiers = vec![Vec::new(); 3 + MAX_EDITS as usize];
        if self.vocabulary.live_df(&own)? > 0 {
            tiers[0].push(own.clone());
        }
        if reach.completions > 0 {
            let found = self.completions(&folded, &own, reach.completions)?;
            tiers[1].extend(found.terms.into_iter().map(|(.., term)| term));
        }
        if reach.edits > 0 && folded.chars().count() <= LONGEST_CORRECTED {
            for (distance, _, term) in self.corrections(&folded, &own, reach, &tiers[1])?.terms {
                tiers[1 + usize::from(distance)].push(term);
            }
        }
        tiers.retain(|tier| !tier.is_empty());
        if tiers.is_empty() {
            tiers.push(vec![own]);
        }
        Ok(tiers)
    }

    fn completions(&self, folded: &str, own: &str, room: usize) -> Result<Best> {
        let mut best = Best::new(room);
        let mut offer = |distance, term: &str, df| {
            if term != own {
                best.offer(distance, term, df);
            }
        };
        let typed = self.analyzer.spelling(folded);
        // Stems that the typing has passed come first: they are few, and no other route finds them.
        match self.analyzer.completed_terms(folded) {
            Some(stems) => {
                for stem in stems {
                    offer(0, &stem, self.vocabulary.live_df(&stem)?);
                }
            }
            None => {
                if let Some((stem, df)) = self.longest_stem_in(&typed)? {
                    offer(0, stem, df);
                }
            }
        }
        let head = Str::new(&typed[..typed.floor_char_boundary(HEAD_BYTES)]).starts_with();
        (self.vocabulary).matching(&head, &mut |term, df| offer(1, term, df))?;
        Ok(best)
    }

    /// The longest live term that is `typed` less what could be the start of an ending: at most six
    /// letters, leaving three or else half of the word.
    fn longest_stem_in<'t>(&self, typed: &'t str) -> Result<Option<(&'t str, u64)>> {
        let letters = typed.chars().count();
        let most = (letters / 2).max(letters.saturating_sub(3)).min(6);
        for (end, _) in typed.char_indices().rev().take(most) {
            match self.vocabulary.live_df(&typed[..end])? {
                0 => {}
                df => return Ok(Some((&typed[..end], df))),
            }
        }
        Ok(None)
    }

    fn corrections(&self, folded: &str, own: &str, reach: Reach, taken: &[String]) -> Result<Best> {
        let mut best = Best::new(TYPO_TERMS);
        let mut offer = |distance: u8, term: &str, df| {
            let is_other_script = is_unspaced(term) && !is_unspaced(own);
            if term != own && !is_other_script && !taken.iter().any(|other| other == term) {
                best.offer(distance.max(1), term, df);
            }
        };
        for term in self.analyzer.corrected_terms(folded) {
            offer(1, &term, self.vocabulary.live_df(&term)?);
        }
        let mut walk = |automaton: DFA, penalty: u8| {
            self.vocabulary.matching(&automaton, &mut |term, df| {
                offer(automaton.eval(term).to_u8() + penalty, term, df);
            })
        };
        let builder = |edits: u32| &LEVENSHTEIN[usize::from(edits > 1)];
        let typed = self.analyzer.spelling(folded);
        walk(builder(reach.edits).build_dfa(&typed), 0)?;
        // A stem is shorter than its word, and two edits turn a short one into anything.
        let stem_edits = match own.chars().count() {
            0..=2 => 0,
            3 | 4 => 1,
            _ => reach.edits,
        };
        if own != typed && stem_edits > 0 {
            walk(builder(stem_edits).build_dfa(own), 0)?;
        }
        // A word may be both mistyped and unfinished.
        if reach.completions > 0 && typed.chars().count() >= 4 {
            walk(builder(1).build_prefix_dfa(&typed), 1)?;
        }
        Ok(best)
    }
}
