//! Plans a text in which `*` stands for any part of a word.
//!
//! A word with a star matches the terms of the live words that fit it. Those are stems, which other
//! words share, so a filter then keeps the documents that have one of the words themselves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::expand::PREFIX_TERMS;
use super::glob::Glob;
use super::phrases;
use super::plan::{Boolean, Phrase, Plan, Rest, Spelling, Vocabulary};
use super::planner::{Planner, Scope};
use super::tree::{Form, Role};
use crate::analysis::{QueryWord, StopWords};
use crate::error::Result;

/// A letter in place of each star keeps the words whole for the tokenizer.
const MASK: &str = "x";

fn is_bare(pattern: &str) -> bool {
    pattern.bytes().all(|byte| byte == b'*')
}

impl<V: Vocabulary> Planner<'_, V> {
    /// A quoted phrase may end in a prefix. Any other star in it may be a wildcard or just punctuation,
    /// as in `"2*3"`, so it matches either way.
    pub fn wild_phrase(&mut self, text: &str, slop: u32, scope: Scope) -> Result<Option<Plan>> {
        let start = text.trim_end().trim_end_matches('*');
        if !start.contains('*') {
            let words = self.all_words(start)?;
            if words
                .last()
                .is_some_and(|last| last.range.end == start.len())
            {
                return self.phrase(&words, slop, PREFIX_TERMS, scope).map(Some);
            }
        }
        let Some(literal) = self.text(text, Form::Phrase { slop }, scope)? else {
            return Ok(None);
        };
        let masked = text.replace('*', MASK);
        let mut words = self.all_words(&masked)?;
        if words.iter().any(|word| is_bare(&text[word.range.clone()])) || scope.needs_every_word() {
            return Ok(Some(literal));
        }
        let mut any = Boolean::default();
        any.add(Role::Should, literal);
        any.add(Role::Should, self.wild_run(text, &mut words, slop, scope)?);
        Ok(Some(any.finish()))
    }

    fn all_words<'t>(&self, text: &'t str) -> Result<Vec<QueryWord<'t>>> {
        (self.analyzer).query_words(text, StopWords::Kept, self.vocabulary.cancellation())
    }

    /// The words are a phrase. A star that is no part of a word, as in `*.org`, stands for any text.
    pub fn wildcard(&mut self, text: &str, slop: u32, scope: Scope) -> Result<Option<Plan>> {
        let masked = text.replace('*', MASK);
        let mut words = self.all_words(&masked)?;
        let mut all = Boolean::default();
        for run in words.split_mut(|word| is_bare(&text[word.range.clone()])) {
            if !run.is_empty() {
                all.add(Role::Must, self.wild_run(text, run, slop, scope)?);
            }
        }
        Ok(if all.requires() {
            Some(all.finish())
        } else {
            scope.needs_every_word().then(Plan::nothing)
        })
    }

    fn wild_run(
        &mut self,
        text: &str,
        words: &mut [QueryWord],
        slop: u32,
        scope: Scope,
    ) -> Result<Plan> {
        let mut plan = Boolean::default();
        let mut slots = BTreeMap::new();
        for word in words
            .iter_mut()
            .filter(|word| text[word.range.clone()].contains('*'))
        {
            word.term = text[word.range.clone()].to_owned();
            let (terms, spellings) = self.fitting(&word.term)?;
            if self.analyzer.lists_words() {
                plan.add(Role::Filter, Plan::Spellings(spellings.into()));
            }
            slots.insert(word.term.clone(), terms);
        }
        // With nothing to put in its place a pattern stays, and is a term that no document has.
        slots.retain(|_, terms| !terms.is_empty());
        let template = phrases::phrase(words, slop);
        let mut rest = Rest::default();
        let mut members = vec![template.clone()];
        for (place, (_, pattern)) in template.terms.iter().enumerate() {
            let Some(mut terms) = slots.get(pattern).cloned() else {
                continue;
            };
            if template.terms.len() == 1 {
                rest.terms = terms.split_off(terms.len().min(PREFIX_TERMS));
                rest.terms.sort_unstable();
            } else {
                // Counted before the copies are made.
                self.count(members.len().saturating_mul(terms.len()))?;
            }
            let with = |member: &Phrase, term: &String| {
                let mut member = member.clone();
                member.terms[place].1.clone_from(term);
                member
            };
            members = (members.iter())
                .flat_map(|member| terms.iter().map(|term| with(member, term)))
                .collect();
        }
        rest.phrases = members.split_off(members.len().min(PREFIX_TERMS));
        plan.add(
            Role::Must,
            self.clause(vec![members], scope)?.with_rest(rest),
        );
        Ok(plan.finish())
    }

    /// The terms of the live words that fit `pattern`, the commonest first, and those words.
    fn fitting(&mut self, pattern: &str) -> Result<(Vec<String>, Vec<Spelling>)> {
        self.count_expansion()?;
        let Self {
            analyzer,
            vocabulary,
            ..
        } = *self;
        let bare = |piece: &str| {
            if piece.is_empty() {
                String::new()
            } else {
                analyzer.bare(piece)
            }
        };
        let mut pieces = Vec::from_iter(pattern.split('*').map(bare));
        let mut spellings = Vec::new();
        let mut dfs = BTreeMap::new();
        if analyzer.lists_words() {
            vocabulary.words(&Glob::new(&pieces)?, &mut |entry| {
                let term = analyzer.term_of(&entry.spelling());
                if vocabulary.is_live(entry, &term)? {
                    if !dfs.contains_key(&term) {
                        dfs.insert(term.clone(), vocabulary.live_df(&term)?);
                    }
                    let key = Some(entry.key.to_owned());
                    spellings.push(Spelling { key, term });
                }
                Ok(())
            })?;
        }
        // The dictionary of words lists no numbers.
        let is_unlisted =
            |word: &str| !analyzer.lists_words() || word.chars().all(char::is_numeric);
        let mut walk = |pieces: &[String]| {
            vocabulary.matching(&Glob::new(pieces)?, &mut |term, df| {
                if is_unlisted(term) && dfs.insert(term.to_owned(), df).is_none() {
                    spellings.push(Spelling {
                        key: None,
                        term: term.to_owned(),
                    });
                }
                0
            })
        };
        if pieces.iter().all(|piece| is_unlisted(piece)) {
            walk(&pieces)?;
        }
        // Where there are only stems, the word's ending may have been cut off.
        if let Some(last) = pieces
            .last_mut()
            .filter(|last| !last.is_empty() && !analyzer.lists_words())
        {
            let stem = analyzer.term_of(last);
            if std::mem::replace(last, stem.clone()) != stem {
                walk(&pieces)?;
            }
        }
        let mut terms = Vec::from_iter(dfs);
        terms.sort_by_key(|&(_, df)| Reverse(df));
        Ok((terms.into_iter().map(|(term, _)| term).collect(), spellings))
    }
}
