//! Whether the words of a phrase lie near enough to their places.

use std::ops::Range;

use crate::cancel::Meter;
use crate::codec::simd::Run;
use crate::error::Result;

/// One word's positions in a document.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// From the phrase's first word.
    pub offset: u32,
    pub run: Run,
    /// The slot before this one that has the same term. No position serves two slots.
    pub twin: Option<usize>,
    /// Whether it has the first slot's term.
    pub repeats_first: bool,
    /// Working room: the position last chosen.
    pub chosen: i64,
}

/// Whether, with the first slot's word at `anchor`, each other slot has a position in `value` such
/// that no two of `position - offset` differ by more than `slop`.
pub(super) fn fits(
    bytes: &[u8],
    slots: &mut [Slot],
    anchor: u32,
    slop: u32,
    value: &Range<u32>,
    meter: &Meter,
) -> Result<bool> {
    let (anchor, slop) = (i64::from(anchor), i64::from(slop));
    // The least of `position - offset`. Each slot takes its first position from there, and those
    // only move up as this does.
    let mut low = anchor - slop;
    while low <= anchor {
        meter.spend(slots.len())?;
        let mut high = anchor;
        for at in 1..slots.len() {
            let Slot {
                offset,
                run,
                twin,
                repeats_first,
                ..
            } = slots[at];
            let after_twin = twin
                .filter(|&twin| twin > 0)
                .map_or(0, |twin| slots[twin].chosen + 1);
            let mut found = first_from(
                bytes,
                run,
                (low + i64::from(offset))
                    .max(after_twin)
                    .max(value.start.into()),
            );
            if repeats_first && found == Some(anchor) {
                found = first_from(bytes, run, anchor + 1);
            }
            let Some(position) = found.filter(|&position| position < value.end.into()) else {
                return Ok(false);
            };
            slots[at].chosen = position;
            high = high.max(position - i64::from(offset));
        }
        if high - low <= slop {
            return Ok(true);
        }
        low = high - slop;
    }
    Ok(false)
}

fn first_from(bytes: &[u8], run: Run, least: i64) -> Option<i64> {
    let (mut low, mut high) = (0, run.count);
    while low < high {
        let middle = low + (high - low) / 2;
        match i64::from(run.get(bytes, middle)) < least {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    (low < run.count).then(|| run.get(bytes, low).into())
}
