//! Lets a query's words match as others would space them: `64gb` and `64 GB`, `seasalt` and `sea salt`.

use super::plan::{Boolean, Phrase, Plan, Vocabulary};
use super::planner::{Planner, Scope};
use super::tree::Role;
use crate::analysis::{Importance, QueryWord, Respelling};
use crate::error::Result;

/// One term for several words is rarer than any of them, and says about as much as they all do.
const CLOSED_UP_WEIGHT: f32 = 1.5;
/// A missing or extra space is a typo, and ranks below the words as written.
const TYPO_WEIGHT: f32 = 0.5;
/// Spaces are mended among so many words of a text, so that a pasted page stays quick.
const MAX_MENDED: usize = 32;
/// A longer word is not two with a space left out.
const MAX_SPLIT_BYTES: usize = 64;

/// What may stand in for each word of a text. It is empty if nothing may for any.
#[derive(Default)]
pub(super) struct Respellings(Vec<Vec<Plan>>);

impl Respellings {
    /// The `plan` of the word at `at`, or any of its stand-ins.
    pub fn around(&mut self, at: usize, plan: Plan) -> Plan {
        let others = self.0.get_mut(at).map(std::mem::take).unwrap_or_default();
        if others.is_empty() {
            return plan;
        }
        let mut any = Boolean::default();
        for plan in [plan].into_iter().chain(others) {
            any.add(Role::Should, plan);
        }
        any.finish()
    }
}

impl<V: Vocabulary> Planner<'_, V> {
    /// A delete takes its words as they are written.
    pub fn respellings(
        &mut self,
        text: &str,
        words: &[QueryWord],
        scope: Scope,
    ) -> Result<Respellings> {
        let mut found = Respellings::default();
        if scope.needs_every_word() {
            return Ok(found);
        }
        let weighted = self
            .analyzer
            .respellings(text, words)
            .into_iter()
            .map(|each| {
                let is_closed_up = each.terms.len() < each.words.len();
                (each, if is_closed_up { CLOSED_UP_WEIGHT } else { 1.0 })
            });
        let mut all = Vec::from_iter(weighted);
        if scope.typos {
            let mended = self.mended_spaces(text, &words[..words.len().min(MAX_MENDED)])?;
            all.extend(mended.into_iter().map(|each| (each, TYPO_WEIGHT)));
        }
        for (at, two) in words
            .windows(2)
            .enumerate()
            .filter(|_| scope.needs_all_words())
        {
            // `wifi` has its score from the joined words as a whole.
            let terms = self
                .analyzer
                .closed_compound(text, two)
                .filter(|_| two[0].is_joined);
            all.extend(terms.map(|term| {
                (
                    Respelling {
                        words: at..at + 2,
                        terms: vec![term],
                    },
                    0.0,
                )
            }));
        }
        for (
            Respelling {
                words: covered,
                terms,
            },
            weight,
        ) in all
        {
            let is_kept = |at: &usize| words[*at].importance == Importance::Required;
            let mut scope = scope;
            scope.boost *= weight / covered.clone().filter(is_kept).count().max(1) as f32;
            let terms = (0..).zip(terms).collect();
            let plan = self.clause(vec![vec![Phrase { terms, slop: 0 }]], scope)?;
            found.0.resize(words.len(), Vec::new());
            covered
                .filter(is_kept)
                .for_each(|at| found.0[at].push(plan.clone()));
        }
        Ok(found)
    }

    /// The plan of an operator's operand, or any stand-in for all its words together.
    pub fn with_respellings(
        &mut self,
        plan: Plan,
        text: &str,
        words: &[QueryWord],
        scope: Scope,
    ) -> Result<Plan> {
        let mut others = Vec::new();
        for each in self.analyzer.respellings(text, words) {
            if each.words == (0..words.len()) && !scope.needs_every_word() {
                let terms = (0..).zip(each.terms).collect();
                others.push(self.clause(vec![vec![Phrase { terms, slop: 0 }]], scope)?);
            }
        }
        Ok(Respellings(vec![others]).around(0, plan))
    }

    /// Neighbours closed up, and words cut in two, where live documents have the terms.
    fn mended_spaces(&self, text: &str, words: &[QueryWord]) -> Result<Vec<Respelling>> {
        let is_live = |term: &str| self.vocabulary.live_df(term).map(|df| df > 0);
        let mut found = Vec::new();
        for (at, word) in words.iter().enumerate() {
            let closed =
                (words.get(at + 1)).and_then(|next| self.analyzer.without_space(text, word, next));
            // "run s" is no way to write a word whose term is that of "run".
            if let Some(term) = closed.filter(|term| *term != word.term)
                && is_live(&term)?
            {
                found.push(Respelling {
                    words: at..at + 2,
                    terms: vec![term],
                });
            }
            if word.importance != Importance::Required || word.spelling.len() > MAX_SPLIT_BYTES {
                continue;
            }
            // Two letters are a word in any large collection, and would cut up many a known one.
            let is_phrasal = ["in", "on", "up"]
                .iter()
                .any(|end| word.term.ends_with(end));
            let least = if is_live(&word.term)? && !is_phrasal {
                3
            } else {
                2
            };
            for halves in self.analyzer.with_space(word, least) {
                if halves[0] != word.term && is_live(&halves[0])? && is_live(&halves[1])? {
                    found.push(Respelling {
                        words: at..at + 1,
                        terms: halves.into(),
                    });
                }
            }
        }
        Ok(found)
    }
}
