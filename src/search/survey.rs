//! What shards in separate processes learn of each other, so that all plan and score as one index.
//!
//! The planner's questions depend on earlier answers, so the shards go in rounds. Each plans against
//! what is known so far. All therefore ask the same questions, and each notes its own share of any
//! answer that is not known yet. The shares are added up, until a round brings nothing new.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::vocabulary::LiveTerms;
use super::{CorpusStatistics, Search, SearchOptions};
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::pool::lock;
use crate::query::plan::{TermVisitor, Vocabulary};
use crate::scoring::Score;
use crate::segment::sections::words::Entry;

/// Each of its facts is about all the shards, or else it is one shard's share of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// With the df of every term that has been asked for or walked past.
    statistics: CorpusStatistics,
    /// The keys of the live words that have been walked past.
    words: BTreeSet<String>,
    /// By field, whether a live document has each keyword that has been asked for.
    keywords: BTreeMap<String, BTreeMap<String, bool>>,
    /// Whether the planner asked for something unknown, so that the answer may change its plan.
    is_news: bool,
    /// The bits of the best scores of a hybrid search's words and vector.
    windows: Option<[Vec<u32>; 2]>,
}

/// A search's part in a survey.
#[derive(Debug)]
pub(crate) struct Shared {
    known: Facts,
    /// `None` once the survey has ended.
    noted: Option<Mutex<Facts>>,
}

impl Facts {
    /// Adds up a round's shares, and says whether they may change the plan.
    pub fn add(&mut self, shares: &[&Self]) -> bool {
        let mut sum = CorpusStatistics::default();
        for share in shares {
            sum += &share.statistics;
            self.words.extend(share.words.iter().cloned());
            for (field, keywords) in &share.keywords {
                let known = self.keywords.entry(field.clone()).or_default();
                for (keyword, &is_held) in keywords {
                    *known.entry(keyword.clone()).or_default() |= is_held;
                }
            }
            if let Some(windows) = &share.windows {
                let known = self.windows.get_or_insert_default().iter_mut();
                known
                    .zip(windows)
                    .for_each(|(known, more)| known.extend(more));
            }
        }
        sum.dfs.append(&mut self.statistics.dfs);
        self.statistics = sum;
        shares.iter().any(|share| share.is_news)
    }
}

impl Shared {
    /// The best scores of all the shards, best first.
    pub(super) fn windows(&self) -> Option<[Vec<Score>; 2]> {
        Some(self.known.windows.as_ref()?.each_ref().map(|bits| {
            let mut scores = Vec::from_iter(bits.iter().copied().map(Score::from_bits));
            scores.sort_unstable_by(|a, b| b.total_cmp(a));
            scores
        }))
    }
}

impl SearchOptions {
    /// Plans and scores by `known`. With `takes_notes`, [`Search::share`] then says what that lacks.
    pub(crate) fn on_shard(mut self, known: &Facts, takes_notes: bool) -> Self {
        self.statistics = Some(Arc::new(known.statistics.clone()));
        self.shared = Some(Arc::new(Shared {
            known: known.clone(),
            noted: takes_notes.then(Mutex::default),
        }));
        self
    }
}

impl Search<'_> {
    pub fn is_hybrid(&self) -> bool {
        (self.plans.ranking.as_ref()).is_some_and(|ranking| ranking.is_hybrid())
    }

    /// This shard's share of what is not known yet. The windows need the final scores of the words.
    pub fn share(&self, with_windows: bool) -> Result<Facts> {
        let shared = self.options.shared.as_deref();
        let Some((known, noted)) =
            shared.and_then(|shared| Some((&shared.known, shared.noted.as_ref()?)))
        else {
            return Err(Error::invalid("the search is no part of a survey"));
        };
        let ranking = self.plans.ranking.as_deref();
        let plans = ranking
            .and_then(|ranking| ranking.words())
            .unwrap_or(self.plans);
        let weights = Search { plans, ..*self }.located()?;
        let [weight] = &weights[..] else {
            return Err(Error::invalid(
                "a shard has two versions of its analyzer; upgrade it",
            ));
        };
        let mut share = std::mem::take(&mut *lock(noted));
        share.is_news = !(share.statistics.dfs.is_empty()
            && share.words.is_empty()
            && share.keywords.is_empty());
        let mut own = weight.statistics()?;
        own.dfs
            .retain(|term, _| known.statistics.df(term).is_none());
        own.dfs.append(&mut share.statistics.dfs);
        share.statistics = own;
        if let Some(ranking) = ranking.filter(|_| with_windows) {
            let bits = |scores: Vec<Score>| scores.into_iter().map(Score::to_bits).collect();
            share.windows = Some(ranking.windows(*self)?.map(bits));
        }
        Ok(share)
    }
}

/// The vocabulary of all the shards, as far as it is known.
pub(super) struct SharedTerms<'a> {
    pub own: &'a LiveTerms<'a>,
    pub analyzer: &'a Analyzer,
    pub shared: &'a Shared,
}

impl SharedTerms<'_> {
    fn note(&self, answer: impl FnOnce(&Facts, &mut Facts) -> Result<()>) -> Result<&Facts> {
        if let Some(noted) = &self.shared.noted {
            answer(&self.shared.known, &mut lock(noted))?;
        }
        Ok(&self.shared.known)
    }
}

fn accepts(automaton: &impl fst::Automaton, text: &str) -> bool {
    let state = (text.bytes()).fold(automaton.start(), |state, byte| {
        automaton.accept(&state, byte)
    });
    automaton.is_match(&state)
}

impl Vocabulary for SharedTerms<'_> {
    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.own.field_kind(field)
    }

    fn stores_documents(&self) -> bool {
        self.own.stores_documents()
    }

    fn field_names(&self) -> Vec<String> {
        self.own.field_names()
    }

    fn has_keyword(&self, field: &str, value: &str) -> Result<bool> {
        let answer = |facts: &Facts| facts.keywords.get(field)?.get(value).copied();
        let known = self.note(|known, noted| {
            if answer(known).is_none() {
                let keywords = noted.keywords.entry(field.to_owned()).or_default();
                keywords.insert(value.to_owned(), self.own.has_keyword(field, value)?);
            }
            Ok(())
        })?;
        Ok(answer(known) == Some(true))
    }

    fn live_df(&self, term: &str) -> Result<u64> {
        let known = self.note(|known, noted| {
            if known.statistics.df(term).is_none() {
                (noted.statistics.dfs).insert(term.to_owned(), self.own.live_df(term)?);
            }
            Ok(())
        })?;
        Ok(known.statistics.df(term).unwrap_or(0))
    }

    fn matching<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        let known = self.note(|known, noted| {
            self.own.matching(automaton, &mut |term, df| {
                if known.statistics.df(term).is_none() {
                    noted.statistics.dfs.insert(term.to_owned(), df);
                }
                0
            })
        })?;
        let meter = self.cancellation().meter();
        for (term, &df) in &known.statistics.dfs {
            meter.spend(term.len())?;
            if df > 0 && accepts(automaton, term) {
                visit(term, df);
            }
        }
        Ok(())
    }

    fn words<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let known = self.note(|known, noted| {
            self.own.words(automaton, &mut |entry| {
                let term = || self.analyzer.term_of(&entry.spelling());
                if !known.words.contains(entry.key) && self.own.is_live(entry, &term())? {
                    noted.words.insert(entry.key.to_owned());
                }
                Ok(())
            })
        })?;
        let meter = self.cancellation().meter();
        for key in &known.words {
            meter.spend(key.len())?;
            let entry = Entry { key, listings: &[] };
            if accepts(automaton, entry.word()) {
                visit(entry)?;
            }
        }
        Ok(())
    }

    fn is_live(&self, _: Entry, _: &str) -> Result<bool> {
        Ok(true)
    }

    fn cancellation(&self) -> &Cancellation {
        self.own.cancellation()
    }
}
