//! Whatever scores as one term but is more than one list's frequencies: a phrase, a word in a
//! field or under field weights, a synonym group, or an expansion in tiers.

use std::ops::Range;

use super::occurrences::{Hopeful, Occurrences};
use super::term::Term;
use super::{Boxed, Clause, Lead, among};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::search::batch::Batch;
use crate::search::scorer::Scorer;
use crate::search::weigh::WeighedWords;

/// Each tier has this part of the weight of the one before.
const NEXT_TIER: f32 = 0.25;

pub(in crate::search) struct Words<'a> {
    scorer: &'a Scorer<'a>,
    /// Best first. Those with no member in the segment are left out.
    tiers: Vec<Tier<'a>>,
}

struct Tier<'a> {
    number: usize,
    members: Vec<Occurrences<'a>>,
    weight: f32,
    /// The most that the tiers after it could earn.
    base: f32,
    bound: f32,
}

pub(super) fn open<'a>(
    scorer: &'a Scorer<'a>,
    weighed: &WeighedWords<'a>,
) -> Result<Option<Boxed<'a>>> {
    if let ([tier], None, None) = (
        &weighed.words.tiers[..],
        &weighed.words.field,
        &scorer.weights,
    ) && matches!(&tier[..], [only] if only.terms.len() == 1)
    {
        return Ok(
            match scorer.query.offset(weighed.first_term, scorer.place) {
                Some(offset) => Some(Box::new(Term {
                    scorer,
                    postings: scorer.postings(offset)?,
                    weight: weighed.weight(),
                })),
                None => None,
            },
        );
    }
    Ok(Words::open(scorer, weighed)?.map(|words| Box::new(words) as Boxed))
}

impl<'a> Words<'a> {
    pub fn open(scorer: &'a Scorer<'a>, weighed: &WeighedWords<'a>) -> Result<Option<Self>> {
        let field = match weighed
            .words
            .field
            .as_ref()
            .map(|name| scorer.segment.summary().field_number(name))
        {
            Some(None) => return Ok(None),
            field => field.flatten(),
        };
        let (mut tiers, mut term, mut weight) = (Vec::new(), weighed.first_term, weighed.weight());
        for (number, phrases) in weighed.words.tiers.iter().enumerate() {
            let mut members = Vec::with_capacity(phrases.len());
            for phrase in phrases {
                members.extend(Occurrences::open(scorer, phrase, term, field)?);
                term += phrase.terms.len();
            }
            tiers.push(Tier {
                number,
                members,
                weight,
                base: 0.0,
                bound: 0.0,
            });
            weight *= NEXT_TIER;
        }
        let mut base = 0.0;
        for tier in tiers.iter_mut().rev() {
            // Code 0 bounds any frequency.
            let code = if let [only] = &tier.members[..] {
                only.code()
            } else {
                0
            };
            (tier.base, tier.bound) = (
                base,
                (base + scorer.bounds.best_score(code, tier.weight)) * (1.0 + f32::EPSILON),
            );
            base += tier.weight * scorer.saturation.limit();
        }
        tiers.retain(|tier| !tier.members.is_empty());
        Ok((!tiers.is_empty()).then_some(Self { scorer, tiers }))
    }

    fn members(&mut self) -> impl Iterator<Item = &mut Occurrences<'a>> {
        self.tiers.iter_mut().flat_map(|tier| &mut tier.members)
    }

    /// The one phrase that the clause stands for in this segment, if so it is, and its weight.
    fn only(&mut self) -> Option<(&mut Occurrences<'a>, f32)> {
        match &mut self.tiers[..] {
            [
                Tier {
                    members,
                    weight,
                    base: 0.0,
                    ..
                },
            ] if members.len() == 1 => Some((&mut members[0], *weight)),
            _ => None,
        }
    }

    /// The number of the best tier that `doc` holds, and its frequency there.
    pub fn best_tier(&mut self, doc: u32) -> Result<Option<(usize, f32)>> {
        for tier in &mut self.tiers {
            let mut frequencies = [0.0; LANES];
            if tier.count(&[doc], &mut frequencies)? != 0 {
                return Ok(Some((tier.number, frequencies[0])));
            }
        }
        Ok(None)
    }

    /// The lanes that pass `test` in any member.
    fn any(
        &mut self,
        docs: &[u32],
        test: impl Fn(&mut Occurrences, &[u32]) -> Result<Mask>,
    ) -> Result<Mask> {
        let all = simd::first_lanes(docs.len());
        let mut left = all;
        for member in self.members() {
            left &= !among(docs, left, |docs| test(member, docs))?;
        }
        Ok(all & !left)
    }
}

impl Tier<'_> {
    fn count(&mut self, docs: &[u32], frequencies: &mut Lanes<f32>) -> Result<Mask> {
        self.members.iter_mut().try_fold(0, |held, member| {
            Ok(held | member.count(docs, None, frequencies)?)
        })
    }
}

/// Counts a phrase in the lanes where its terms are frequent enough for the sum to reach `floor`.
fn count_hopeful(
    scorer: &Scorer,
    phrase: &mut Occurrences,
    weight: f32,
    batch: &mut Batch,
    floor: f32,
    frequencies: &mut Lanes<f32>,
) -> Result<Mask> {
    batch.load_norms(scorer)?;
    let (simd, saturation, most_weight) = (scorer.simd, scorer.saturation, scorer.most_weight);
    let hopeful: Hopeful = &mut |most| {
        let (mut best, norms) = (batch.scores, &batch.norms);
        simd.update(
            &mut best,
            batch.len,
            #[inline(always)]
            move |lane, score| {
                score
                    + saturation.best_score(
                        simd::to_f32(most[lane]) * most_weight,
                        norms[lane],
                        weight,
                    )
            },
        );
        simd.at_least(&best[..batch.len], floor)
    };
    phrase.count(batch.docs(), Some(hopeful), frequencies)
}

impl Clause for Words<'_> {
    fn cost(&self) -> u32 {
        let members = self.tiers.iter().flat_map(|tier| &tier.members);
        members.fold(0, |sum, member| sum.saturating_add(member.rarest().list.df))
    }

    fn bound(&self) -> f32 {
        self.tiers
            .iter()
            .fold(0.0, |most, tier| most.max(tier.bound))
    }

    fn is_exact(&self) -> bool {
        self.tiers
            .iter()
            .flat_map(|tier| &tier.members)
            .all(Occurrences::is_exact)
    }

    fn may_match(&mut self, docs: &[u32]) -> Result<Mask> {
        self.any(docs, |member, docs| member.hold_terms(0, docs))
    }

    fn matches(&mut self, docs: &[u32]) -> Result<Mask> {
        self.any(docs, |member, docs| match member.is_exact() {
            true => member.hold_terms(0, docs),
            false => member.count(docs, None, &mut [0.0; LANES]),
        })
    }

    fn score(&mut self, batch: &mut Batch, floor: f32) -> Result<Mask> {
        let (scorer, mut left) = (self.scorer, batch.all());
        let is_single = self.only().is_some();
        for tier in &mut self.tiers {
            let mut frequencies = [0.0; LANES];
            let held = left
                & match is_single && floor > 0.0 && tier.weight > 0.0 {
                    true => count_hopeful(
                        scorer,
                        &mut tier.members[0],
                        tier.weight,
                        batch,
                        floor,
                        &mut frequencies,
                    )?,
                    false => tier.count(batch.docs(), &mut frequencies)?,
                };
            if held != 0 {
                batch.load_norms(scorer)?;
            }
            simd::for_each_lane(held, |lane| {
                batch.scores[lane] += tier.base
                    + tier.weight * scorer.saturation.of(frequencies[lane], batch.norms[lane]);
            });
            left &= !held;
            if left == 0 {
                break;
            }
        }
        Ok(batch.all() & !left)
    }

    fn mark(&mut self, start: u32, window: &mut [Word], floor: f32) -> Result<()> {
        let bounds = self.scorer.bounds;
        if let Some((phrase, weight)) = self.only() {
            return bounds
                .highest_code(floor, weight)
                .map_or(Ok(()), |code| phrase.mark(start, window, code));
        }
        let hopeful = self.tiers.iter_mut().filter(|tier| tier.bound >= floor);
        hopeful
            .flat_map(|tier| &mut tier.members)
            .try_for_each(|member| member.mark(start, window, u8::MAX))
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        self.only()?;
        Some(self)
    }
}

impl Lead for Words<'_> {
    fn is_dense(&self) -> bool {
        self.tiers[0].members[0].rarest().list.bitmap.is_some()
    }

    fn next(&mut self, range: &mut Range<u32>, floor: f32, out: &mut Lanes<u32>) -> Result<usize> {
        let tier = &mut self.tiers[0];
        tier.members[0].next(
            range,
            self.scorer.bounds.highest_code(floor, tier.weight),
            out,
        )
    }
}
