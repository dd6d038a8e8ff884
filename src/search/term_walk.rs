//! Visits the live terms that an automaton accepts, each with its df over several segments.

use std::ops::Range;

use fst::Automaton;

use super::corpus::Part;
use crate::cancel::Cancellation;
use crate::codec::simd;
use crate::error::Result;
use crate::query::plan::TermVisitor;
use crate::segment::dictionary::{ALL_KEYS, Dictionary};
use crate::segment::postings::{self, RARE_POSTINGS};
use crate::segment::union::{self, Holder};

/// What a term that an automaton accepts costs, in a [`Meter`](crate::cancel::Meter)'s units.
pub(super) const TERM_WORK: usize = 64;
/// A df lies at the head of its list. So many are asked of memory before any is read.
const WAITING_TERMS: usize = 64;

/// The terms that one walk is for.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    All,
    /// Those that are common in a segment, or occur in one that does not list its common terms.
    Common,
    Rest,
}

pub(super) struct TermWalk<'a, 'v> {
    part: Part<'a>,
    cancellation: &'a Cancellation,
    visit: &'v mut TermVisitor<'v>,
    /// What the last visit gave.
    least_df: u64,
    /// For each segment, whether it lists its common terms.
    lists_common: Vec<bool>,
    /// The terms whose dfs are yet to be read, as parts of `keys` and `holders`.
    waiting: Vec<(Range<usize>, Range<usize>)>,
    keys: Vec<u8>,
    holders: Vec<Holder>,
}

impl<'a, 'v> TermWalk<'a, 'v> {
    pub fn new(
        part: Part<'a>,
        cancellation: &'a Cancellation,
        visit: &'v mut TermVisitor<'v>,
    ) -> Self {
        Self {
            part,
            cancellation,
            visit,
            least_df: 0,
            lists_common: Vec::new(),
            waiting: Vec::new(),
            keys: Vec::new(),
            holders: Vec::new(),
        }
    }

    /// In byte order.
    pub fn all(mut self, automaton: &impl Automaton) -> Result<()> {
        self.walk(&self.whole_dictionaries()?, automaton, Pass::All)
    }

    /// Walks the other terms only if the common ones leave room for them.
    pub fn common_first(mut self, automaton: &impl Automaton) -> Result<()> {
        let whole = self.whole_dictionaries()?;
        let mut shortest = Vec::with_capacity(whole.len());
        for (segment, &terms) in self.part.segments.iter().zip(&whole) {
            let common = segment.common_terms()?;
            self.lists_common.push(common.is_some());
            shortest.push(common.unwrap_or(terms));
        }
        self.walk(&shortest, automaton, Pass::Common)?;
        if self.unlisted_df(&[]) >= self.least_df.max(1) {
            self.walk(&whole, automaton, Pass::Rest)?;
        }
        Ok(())
    }

    fn whole_dictionaries(&self) -> Result<Vec<Dictionary<'a>>> {
        let segments = self.part.segments.iter();
        segments.map(|segment| segment.terms()).collect()
    }

    /// The most postings that a term has where the common pass met it only in `holders`.
    fn unlisted_df(&self, holders: &[Holder]) -> u64 {
        let listing = self.lists_common.iter().filter(|&&lists| lists).count();
        let met = (holders.iter()).filter(|holder| self.lists_common[holder.source]);
        (listing.saturating_sub(met.count()) as u64) * u64::from(RARE_POSTINGS)
    }

    fn walk(
        &mut self,
        dictionaries: &[Dictionary],
        automaton: &impl Automaton,
        pass: Pass,
    ) -> Result<()> {
        let (segments, cancellation) = (self.part.segments, self.cancellation);
        let meter = cancellation.meter();
        let wait = |key: &[u8], holders: &[Holder]| {
            meter.spend(TERM_WORK)?;
            for holder in holders {
                let file = segments[holder.source].pages().unverified();
                simd::prefetch(file, holder.value as usize);
            }
            self.waiting.push((
                self.keys.len()..self.keys.len() + key.len(),
                self.holders.len()..self.holders.len() + holders.len(),
            ));
            self.keys.extend_from_slice(key);
            self.holders.extend_from_slice(holders);
            if self.waiting.len() == WAITING_TERMS {
                self.visit_waiting(pass)?;
            }
            Ok(())
        };
        union::walk(dictionaries, automaton, ALL_KEYS, cancellation, wait)?;
        self.visit_waiting(pass)
    }

    fn visit_waiting(&mut self, pass: Pass) -> Result<()> {
        let segments = self.part.segments;
        for (key, holders) in &self.waiting {
            let holders = &self.holders[holders.clone()];
            let unlisted = match pass {
                Pass::Common => self.unlisted_df(holders),
                Pass::All | Pass::Rest => 0,
            };
            // The stored df is quick to read, and the live one is no greater.
            let (mut most_df, mut was_visited) = (unlisted, false);
            for holder in holders {
                let df = postings::df_at(segments[holder.source].pages(), holder.value)?;
                most_df += u64::from(df);
                was_visited |=
                    pass == Pass::Rest && (df > RARE_POSTINGS || !self.lists_common[holder.source]);
            }
            if was_visited || most_df < self.least_df {
                continue;
            }
            let Ok(term) = str::from_utf8(&self.keys[key.clone()]) else {
                let pages = segments[holders[0].source].pages();
                return Err(pages.damaged("a term is not UTF-8"));
            };
            let df = if unlisted > 0 {
                self.part.live_df_at(&self.part.locate_all(&[term])?)?
            } else {
                let each = holders.iter();
                each.map(|holder| segments[holder.source].live_df(holder.value).map(u64::from))
                    .sum::<Result<_>>()?
            };
            if df > 0 {
                self.least_df = (self.visit)(term, df);
            }
        }
        self.waiting.clear();
        self.keys.clear();
        self.holders.clear();
        Ok(())
    }
}
