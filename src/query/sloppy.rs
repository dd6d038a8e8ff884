//! What it means for a phrase to match with slop. Searching and highlighting both go by this.

use std::collections::HashMap;
use std::ops::Range;

use crate::cancel::Meter;
use crate::error::Result;

/// What a lookup, which is a binary search, costs in a [`Meter`]'s units.
const LOOKUP_WORK: usize = 8;

/// One term's place in the phrase.
struct Slot {
    /// From the first term.
    offset: u32,
    /// The nearest earlier slot, other than the first, that has the same term.
    twin: Option<usize>,
    has_first_term: bool,
    /// The position that was last tried for it.
    position: i64,
}

pub(crate) struct SloppyPhrase<'a> {
    slots: Vec<Slot>,
    slop: u32,
    meter: &'a Meter<'a>,
}

impl<'a> SloppyPhrase<'a> {
    /// `terms` are those of a [`Phrase`](super::plan::Phrase), or its first ones.
    pub fn new(terms: &[(u32, String)], slop: u32, meter: &'a Meter<'a>) -> Self {
        let mut last_slots = HashMap::new();
        let slots = terms.iter().enumerate().map(|(slot, (offset, term))| Slot {
            offset: *offset,
            twin: last_slots.insert(term, slot).filter(|&twin| twin > 0),
            has_first_term: *term == terms[0].1,
            position: 0,
        });
        Self {
            slots: slots.collect(),
            slop,
            meter,
        }
    }

    /// Whether, with the first term at `anchor`, each other term has a position in `value` such that
    /// no two of `position - offset` differ by more than the slop. No occurrence serves two slots.
    ///
    /// `first_from(slot, position)` is the first occurrence of that slot's term from `position` on.
    pub fn matches_at(
        &mut self,
        anchor: u32,
        value: &Range<u32>,
        first_from: impl Fn(usize, i64) -> Option<u32>,
    ) -> Result<bool> {
        let anchor = i64::from(anchor);
        let slop = i64::from(self.slop);
        self.slots[0].position = anchor;
        // The least of `position - offset`. Each slot takes its first position from there, and those
        // only move up as this does.
        let mut low = anchor - slop;
        while low <= anchor {
            self.meter.spend(self.slots.len() * LOOKUP_WORK)?;
            let mut high = anchor;
            for at in 1..self.slots.len() {
                let slot = &self.slots[at];
                let after_twin = slot.twin.map_or(0, |twin| self.slots[twin].position + 1);
                let earliest = (low + i64::from(slot.offset)).max(after_twin);
                let mut found = first_from(at, earliest.max(value.start.into()));
                if slot.has_first_term && found.map(i64::from) == Some(anchor) {
                    found = first_from(at, anchor + 1);
                }
                let Some(position) = found.filter(|&position| position < value.end) else {
                    return Ok(false);
                };
                high = high.max(i64::from(position) - i64::from(slot.offset));
                self.slots[at].position = position.into();
            }
            if high - low <= slop {
                return Ok(true);
            }
            low = high - slop;
        }
        Ok(false)
    }

    /// The position of each term in the last match.
    pub fn positions(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().map(|slot| slot.position as u32)
    }
}
