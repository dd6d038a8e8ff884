//! Finds the live terms that complete or correct a word.
//!
//! Where the analyzer lists its words, a match is a word that occurs. Otherwise it is a term, and
//! for version 1 of the standard analyzer also a guess at the stem of an unfinished or mistyped word.
//! The choice goes by nearness, then live df, then bytes, so it does not depend on the segments.
//! It only decides which terms are scored: the others match all the same, as the word's [`Rest`].

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use fst::Automaton;
use fst::automaton::Str;

use super::levenshtein::{Levenshtein, MAX_CHARS};
use super::plan::{Rest, Vocabulary};
use super::planner::Planner;
use crate::analysis::{Analyzer, HEAD_BYTES, QueryWord};
use crate::error::Result;
use crate::limits;

/// The most completions of an explicit prefix that are scored.
pub(super) const PREFIX_TERMS: usize = 1000;
/// The same for a word that is being typed.
pub(super) const TYPED_TERMS: usize = 100;
/// The most corrections of a word that are scored.
const TYPO_TERMS: usize = 50;
/// The most words of one query that may be expanded, since each walks the dictionary.
const MAX_EXPANSIONS: usize = 256;
/// With one edit, a shorter prefix is the start of nearly every word.
const MIN_MISTYPED_PREFIX: usize = 4;
pub(super) const MAX_EDITS: u32 = 2;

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

/// A candidate's distance, df and term. The least is the best.
type Candidate = (u8, Reverse<u64>, String);

/// Gathers more candidates than it has room for, and cuts them back now and then.
struct Best {
    terms: Vec<Candidate>,
    room: usize,
    /// The distance and df of the last candidate that a cut kept, once one has filled the room.
    worst: Option<(u8, Reverse<u64>)>,
}

impl Best {
    fn new(room: usize) -> Self {
        Self {
            terms: Vec::new(),
            room,
            worst: None,
        }
    }

    /// Whether a candidate at `distance` could be kept, if its df were high enough.
    fn has_room_at(&self, distance: u8) -> bool {
        self.worst.is_none_or(|worst| distance <= worst.0)
    }

    /// A candidate at `distance` with a lower df would not be kept.
    fn least_df_at(&self, distance: u8) -> u64 {
        match self.worst {
            Some((worst, Reverse(df))) if distance >= worst => df,
            _ => 0,
        }
    }

    #[inline]
    fn offer(&mut self, distance: u8, term: &str, df: u64) {
        if df > 0 && (self.worst).is_none_or(|worst| (distance, Reverse(df)) <= worst) {
            self.terms.push((distance, Reverse(df), term.to_owned()));
            let fills_room = self.worst.is_none() && self.terms.len() == self.room + 1;
            if fills_room || self.terms.len() > 2 * self.room {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        // Several routes lead to some terms, and the shortest counts.
        (self.terms).sort_by(|a, b| (a.1, &a.2, a.0).cmp(&(b.1, &b.2, b.0)));
        self.terms.dedup_by(|longer, kept| longer.2 == kept.2);
        self.terms.sort_by_key(|candidate| candidate.0);
        self.terms.truncate(self.room);
        let last = self.terms.get(self.room.wrapping_sub(1));
        self.worst = last.map(|&(distance, df, _)| (distance, df));
    }

    fn into_terms(mut self) -> impl Iterator<Item = (u8, String)> {
        self.cut();
        (self.terms.into_iter()).map(|(distance, _, term)| (distance, term))
    }
}

/// The edits that `with_typos` allows a word.
pub(super) fn usual_edits(analyzer: &Analyzer, spelling: &str) -> u32 {
    let folded = analyzer.fold(spelling);
    match folded.chars().count() {
        _ if folded.chars().all(char::is_numeric) => 0,
        0..=2 => 0,
        3..=5 => 1,
        _ => 2,
    }
}

impl<V: Vocabulary> Planner<'_, V> {
    /// Tiers of terms other than the word's own, best first: its completions, and its corrections by
    /// their distance. None is empty, and no term comes twice.
    pub fn expand(&mut self, word: &QueryWord, reach: Reach) -> Result<(Vec<Vec<String>>, Rest)> {
        let mut rest = Rest::default();
        if reach.is_none() {
            return Ok((Vec::new(), rest));
        }
        self.count_expansion()?;
        let expansion = Expansion::new(self.analyzer, self.vocabulary, &word.spelling);
        let mut tiers = vec![Vec::new(); 1 + MAX_EDITS as usize];
        if reach.completions > 0 {
            tiers[0] = expansion.completions(reach.completions, &mut rest)?;
        }
        if reach.edits > 0 {
            for (distance, term) in expansion.corrections(reach, &tiers[0], &mut rest)? {
                tiers[usize::from(distance)].push(term);
            }
        }
        tiers.retain(|tier| !tier.is_empty());
        rest.terms.sort_unstable();
        rest.terms.dedup();
        Ok((tiers, rest))
    }

    pub fn count_expansion(&mut self) -> Result<()> {
        self.expansions += 1;
        let what = "prefixes and fuzzy words in a query";
        limits::check(self.expansions, MAX_EXPANSIONS, what)
    }
}

/// One word that is to be completed or corrected.
pub(super) struct Expansion<'a, V> {
    analyzer: &'a Analyzer,
    vocabulary: &'a V,
    pub own: String,
    folded: String,
    /// Folded, and without accents.
    pub typed: String,
}

impl<'a, V: Vocabulary> Expansion<'a, V> {
    pub fn new(analyzer: &'a Analyzer, vocabulary: &'a V, spelling: &str) -> Self {
        let folded = analyzer.fold(spelling);
        Self {
            analyzer,
            vocabulary,
            own: analyzer.term_of(spelling),
            typed: analyzer.unaccented(&folded),
            folded,
        }
    }

    /// Up to `room` terms, best first. Any others go to `rest`.
    pub fn completions(&self, room: usize, rest: &mut Rest) -> Result<Vec<String>> {
        let mut best = Best::new(room);
        let mut offer = |distance, term: &str, df| {
            if term != self.own {
                best.offer(distance, term, df);
            }
            best.least_df_at(distance)
        };
        let start = &self.typed[..self.typed.floor_char_boundary(HEAD_BYTES)];
        let head = Str::new(start).starts_with();
        // Stems that the typing has passed come first: they are few, and no other route finds them.
        let mut stems = self.passed_stems(&head)?;
        for stem in &stems {
            offer(0, stem, self.vocabulary.live_df(stem)?);
        }
        self.vocabulary
            .commonest(&head, &mut |term, df| offer(1, term, df))?;
        let terms: Vec<_> = best.into_terms().map(|(_, term)| term).collect();
        if terms.len() == room {
            rest.prefix = Some(start.to_owned());
            rest.terms.append(&mut stems);
        }
        Ok(terms)
    }

    /// The terms of the words that start as typed although their terms do not.
    fn passed_stems(&self, head: &impl Automaton) -> Result<Vec<String>> {
        if !self.analyzer.lists_words() {
            return match self.analyzer.completed_terms(&self.folded) {
                Some(stems) => Ok(stems),
                None => self.longest_stem().map(Vec::from_iter),
            };
        }
        let mut stems = BTreeSet::new();
        self.vocabulary.words(head, &mut |entry| {
            if entry.shared_bytes() < self.typed.len() {
                let stem = self.analyzer.term_of(&entry.spelling());
                let is_new = !stem.starts_with(&self.typed) && !stems.contains(&stem);
                if is_new && self.vocabulary.is_live(entry, &stem)? {
                    stems.insert(stem);
                }
            }
            Ok(())
        })?;
        Ok(stems.into_iter().collect())
    }

    /// The longest live term that is the typed word less what could be the start of an ending: at
    /// most six letters, leaving three or else half of the word.
    fn longest_stem(&self) -> Result<Option<String>> {
        let letters = self.typed.chars().count();
        let max_cut = (letters / 2).max(letters.saturating_sub(3)).min(6);
        for (end, _) in self.typed.char_indices().rev().take(max_cut) {
            if self.vocabulary.live_df(&self.typed[..end])? > 0 {
                return Ok(Some(self.typed[..end].to_owned()));
            }
        }
        Ok(None)
    }

    /// Terms that are not `taken`, each with its distance, best first. Those for which there is no
    /// room go to `rest`.
    pub fn corrections(
        &self,
        reach: Reach,
        taken: &[String],
        rest: &mut Rest,
    ) -> Result<Vec<(u8, String)>> {
        if self.typed.chars().count() > MAX_CHARS {
            return Ok(Vec::new());
        }
        let mut search = Corrections {
            expansion: self,
            taken: taken.iter().map(String::as_str).collect(),
            best: Best::new(TYPO_TERMS),
            all: Vec::new(),
        };
        // The dictionary of words lists no numbers.
        let by_words = self.analyzer.lists_words() && self.typed.contains(char::is_alphabetic);
        if !self.analyzer.lists_words() {
            for term in self.analyzer.corrected_terms(&self.folded) {
                search.offer(1, &term, self.vocabulary.live_df(&term)?);
            }
        }
        search.walk(&Levenshtein::new(&self.typed, reach.edits), 0, by_words)?;
        // A word may be both mistyped and unfinished, which counts as one edit more.
        if reach.completions > 0 && self.typed.chars().count() >= MIN_MISTYPED_PREFIX {
            search.walk(&Levenshtein::prefix(&self.typed, 1), 1, by_words)?;
        }
        // The documents may have the word only in another form: "baterries" and "battery".
        let is_unmatched = search.best.terms.is_empty() && taken.is_empty();
        let tries_stem = !by_words || is_unmatched && self.vocabulary.live_df(&self.own)? == 0;
        // A stem is shorter than its word, and two edits turn a short one into anything.
        let stem_edits = match self.own.chars().count() {
            3 | 4 => 1,
            5..=MAX_CHARS => reach.edits,
            _ => 0,
        };
        if self.own != self.typed && stem_edits > 0 && tries_stem {
            search.walk(&Levenshtein::new(&self.own, stem_edits), 0, false)?;
        }
        let terms: Vec<_> = search.best.into_terms().collect();
        if terms.len() == TYPO_TERMS {
            rest.terms.append(&mut search.all);
        }
        Ok(terms)
    }
}

struct Corrections<'a, V> {
    expansion: &'a Expansion<'a, V>,
    taken: HashSet<&'a str>,
    best: Best,
    /// Every correction, with repeats.
    all: Vec<String>,
}

impl<V: Vocabulary> Corrections<'_, V> {
    /// Offers the terms, or the terms of the words, that `near` accepts.
    fn walk(&mut self, near: &Levenshtein, penalty: u8, by_words: bool) -> Result<()> {
        let Expansion {
            analyzer,
            vocabulary,
            ..
        } = *self.expansion;
        if !by_words {
            return vocabulary.matching(near, &mut |term, df| {
                self.offer(near.distance(term) + penalty, term, df);
                // A nearer term may yet come, however rare.
                0
            });
        }
        vocabulary.words(near, &mut |entry| {
            let distance = near.distance(entry.word()) + penalty;
            let term = analyzer.term_of(&entry.spelling());
            if !self.is_wanted(&term) || !vocabulary.is_live(entry, &term)? {
                return Ok(());
            }
            if self.best.has_room_at(distance) {
                (self.best).offer(distance.max(1), &term, vocabulary.live_df(&term)?);
            }
            self.all.push(term);
            Ok(())
        })
    }

    fn is_wanted(&self, term: &str) -> bool {
        let Expansion { analyzer, own, .. } = self.expansion;
        term != own && analyzer.may_correct(own, term) && !self.taken.contains(term)
    }

    fn offer(&mut self, distance: u8, term: &str, df: u64) {
        if df > 0 && self.is_wanted(term) {
            self.best.offer(distance.max(1), term, df);
            self.all.push(term.to_owned());
        }
    }
}
