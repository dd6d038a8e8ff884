//! Whatever scores as one term but is more than one list's frequencies: a phrase, a word in a
//! field or under field weights, a synonym group, or an expansion in tiers.

use std::ops::Range;

use super::lists::{self, Lists};
use super::occurrences::{Hopeful, Occurrences};
use super::rest::RestScorer;
use super::term::TermScorer;
use super::union::Union;
use super::weighted::WeightedTerm;
use super::{BoxedScorer, Lead, Picked, Scorer, among};
use crate::codec::bitmap::Word;
use crate::codec::simd::{self, LANES, Lanes, Mask};
use crate::error::Result;
use crate::query::plan::Phrase;
use crate::scoring::{self, Bounds, Score};
use crate::search::batch::Batch;
use crate::search::context::SegmentContext;
use crate::search::weight::WordsWeight;
use crate::segment::DocId;

/// A guess at how many documents have only the rest of an expansion: one in this many.
const REST_ONE_IN: u32 = 64;

pub(in crate::search) struct GroupScorer<'a> {
    context: &'a SegmentContext<'a>,
    /// Best first. Those with no member in the segment are left out.
    tiers: Vec<Tier<'a>>,
    /// How many of `tiers` come before the expansions.
    literal: usize,
    rest: Option<RestScorer<'a>>,
    /// What a document earns by the rest alone.
    rest_score: Score,
}

struct Tier<'a> {
    number: usize,
    /// The single terms whose lists give their frequencies, if it has several members.
    union: Option<Union<'a>>,
    /// The others.
    members: Vec<Occurrences<'a>>,
    weight: f32,
    base: f32,
    bound: f32,
}

pub(super) fn open<'a>(
    context: &'a SegmentContext<'a>,
    weight: &WordsWeight<'a>,
) -> Result<Option<BoxedScorer<'a>>> {
    let Some(field) = field_of(context, weight) else {
        return Ok(None);
    };
    if let [tier] = &weight.words.tiers[..]
        && let [only] = &tier[..]
        && only.terms.len() == 1
        && weight.rest.is_none()
    {
        let term = weight.first_term;
        let weight = weight.weight();
        let plain = |postings| {
            Box::new(TermScorer {
                context,
                postings,
                weight,
            }) as BoxedScorer
        };
        if field.is_none() && context.weights.is_none() {
            let offset = context.weight.offset(term, context.ordinal);
            return offset
                .map(|offset| context.postings(offset).map(plain))
                .transpose();
        }
        let weighted =
            |lists, positions| Box::new(WeightedTerm::new(context, lists, positions, weight));
        match lists::find(context, term, field)? {
            Lists::None => return Ok(None),
            Lists::Exact(mut lists) if context.weights.is_none() => {
                return Ok(lists.pop().map(|list| plain(list.postings)));
            }
            Lists::Exact(lists) => return Ok(Some(weighted(lists, None))),
            Lists::Partial(lists) => {
                return Ok(Some(weighted(
                    lists,
                    Occurrences::open(context, only, term, field)?,
                )));
            }
            Lists::Positions => {}
        }
    }
    Ok(GroupScorer::open(context, weight)?.map(|words| Box::new(words) as BoxedScorer))
}

/// The number of the only field that counts, if any; `None` if the segment lacks that field.
fn field_of(context: &SegmentContext, weight: &WordsWeight) -> Option<Option<u32>> {
    match &weight.words.field {
        Some(name) => context.segment.summary().field_number(name).map(Some),
        None => Some(None),
    }
}

impl<'a> GroupScorer<'a> {
    pub fn open(context: &'a SegmentContext<'a>, weight: &WordsWeight<'a>) -> Result<Option<Self>> {
        let Some(field) = field_of(context, weight) else {
            return Ok(None);
        };
        let phrases = &weight.words.tiers;
        let scores = scoring::tier_scores(weight.weight(), phrases.len(), &context.saturation);
        let mut tiers = Vec::with_capacity(phrases.len());
        let mut term = weight.first_term;
        for (number, (phrases, score)) in phrases.iter().zip(scores).enumerate() {
            let mut members = Vec::new();
            let mut united = Vec::new();
            for phrase in phrases {
                let found = match phrase.terms.len() {
                    1 if phrases.len() > 1 => lists::find(context, term, field)?,
                    _ => Lists::Positions,
                };
                match found {
                    Lists::None => {}
                    Lists::Exact(mut lists) => united.append(&mut lists),
                    _ => members.extend(Occurrences::open(context, phrase, term, field)?),
                }
                term += phrase.terms.len();
            }
            // Impact 0 bounds any frequency.
            let impact = match (&members[..], &united[..]) {
                ([only], []) => only.impact(),
                ([], [only]) => only.postings.list.impact,
                _ => 0,
            };
            let union = (!united.is_empty()).then(|| Union::new(context, united));
            let best = score.base.max(0.0) + context.bounds.best_score(impact, score.weight);
            tiers.push(Tier {
                number,
                union: union.transpose()?,
                members,
                weight: score.weight,
                base: score.base,
                bound: best * (1.0 + f32::EPSILON),
            });
        }
        tiers.retain(|tier| tier.union.is_some() || !tier.members.is_empty());
        let literal = tiers.partition_point(|tier| tier.number < weight.words.literal_tiers());
        let rest = weight.rest.map(|rest| {
            let len = rest.phrase.as_ref().map_or(1, |phrase| phrase.terms.len());
            let alike = weight
                .members()
                .filter(|(_, member, _)| member.terms.len() == len);
            let scored = alike
                .flat_map(|(_, _, term)| context.weight.offset(term + len - 1, context.ordinal));
            RestScorer::new(context, rest, field, scored.collect())
        });
        Ok((!tiers.is_empty() || rest.is_some()).then_some(Self {
            context,
            tiers,
            literal,
            rest,
            rest_score: scoring::least_tier_score(
                weight.weight(),
                phrases.len(),
                &context.saturation,
            ),
        }))
    }

    fn members(&mut self) -> impl Iterator<Item = &mut Occurrences<'a>> {
        self.tiers.iter_mut().flat_map(|tier| &mut tier.members)
    }

    /// Whether the clause stands for one phrase in this segment.
    fn is_single(&self) -> bool {
        matches!(&self.tiers[..], [only] if only.is_single()) && self.rest.is_none()
    }

    /// Scores each lane by the best of the first `tiers` that it holds, and gives the other lanes.
    fn score_tiers(&mut self, tiers: usize, batch: &mut Batch, min_score: Score) -> Result<Mask> {
        let context = self.context;
        let is_single = self.is_single();
        let mut left = batch.all();
        for at in 0..tiers {
            let mut asked = left;
            if at >= self.literal {
                asked &= batch.at_least(context.simd, min_score - best_bound(&self.tiers[at..]));
            }
            if asked == 0 {
                break;
            }
            let tier = &mut self.tiers[at];
            let mut frequencies = [0.0; LANES];
            let held = if is_single && min_score > tier.base && tier.weight > 0.0 {
                let phrase = &mut tier.members[0];
                let min_score = min_score - tier.base;
                count_hopeful(
                    context,
                    phrase,
                    tier.weight,
                    batch,
                    min_score,
                    &mut frequencies,
                )?
            } else {
                tier.count_among(batch.docs(), asked, &mut frequencies)?
            };
            if held != 0 {
                batch.load_norms(context)?;
            }
            simd::for_each_lane(held, |lane| {
                batch.scores[lane] += tier.base
                    + tier.weight * context.saturation.of(frequencies[lane], batch.norms[lane]);
            });
            left &= !held;
        }
        Ok(left)
    }

    /// The number of the best tier that `doc` holds, and its frequency there.
    pub fn best_tier(&mut self, doc: DocId) -> Result<Option<(usize, f32)>> {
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
        docs: &[DocId],
        test: impl Fn(&mut Occurrences, &[u32]) -> Result<Mask>,
    ) -> Result<Mask> {
        let all = simd::first_lanes(docs.len());
        let mut left = all;
        for union in self.tiers.iter_mut().flat_map(|tier| &mut tier.union) {
            left &= !among(docs, left, |docs| union.count(docs, &mut [0.0; LANES]))?;
        }
        for member in self.members() {
            left &= !among(docs, left, |docs| test(member, docs))?;
        }
        if let Some(rest) = &mut self.rest {
            left &= !rest.matches(docs, left)?;
        }
        Ok(all & !left)
    }
}

/// The members of a tier that `doc` holds.
pub(in crate::search) fn held_members<'a>(
    context: &'a SegmentContext<'a>,
    weight: &WordsWeight<'a>,
    tier: usize,
    doc: DocId,
) -> Result<Vec<&'a Phrase>> {
    let field = field_of(context, weight).flatten();
    let mut held = Vec::new();
    for (_, member, term) in weight.members().filter(|(number, ..)| *number == tier) {
        if let Some(mut found) = Occurrences::open(context, member, term, field)?
            && found.count(&[doc], None, &mut [0.0; LANES])? != 0
        {
            held.push(member);
        }
    }
    Ok(held)
}

fn best_bound(tiers: &[Tier]) -> Score {
    tiers.iter().fold(0.0, |best, tier| best.max(tier.bound))
}

impl Tier<'_> {
    fn is_single(&self) -> bool {
        self.union.is_none() && self.members.len() == 1
    }

    /// The highest impact under which its only member may score `min_score`.
    fn max_impact(&self, bounds: &Bounds, min_score: Score) -> Option<u8> {
        bounds.max_impact(min_score - self.base, self.weight)
    }

    /// As [`count`](Self::count), for the `lanes` of `docs` alone.
    fn count_among(&mut self, docs: &[DocId], lanes: Mask, out: &mut Lanes<f32>) -> Result<Mask> {
        if lanes.count_ones() as usize == docs.len() {
            return self.count(docs, out);
        }
        let picked = Picked::new(docs, lanes);
        let mut frequencies = [0.0; LANES];
        let mut held = 0;
        simd::for_each_lane(self.count(picked.docs(), &mut frequencies)?, |at| {
            out[picked.lane(at)] = frequencies[at];
            held |= 1 << picked.lane(at);
        });
        Ok(held)
    }

    fn count(&mut self, docs: &[DocId], frequencies: &mut Lanes<f32>) -> Result<Mask> {
        let united = self
            .union
            .as_mut()
            .map(|union| union.count(docs, frequencies));
        self.members
            .iter_mut()
            .try_fold(united.unwrap_or(Ok(0))?, |held, member| {
                Ok(held | member.count(docs, None, frequencies)?)
            })
    }
}

/// Counts a phrase in the lanes where its terms are frequent enough for the sum to reach `min_score`.
fn count_hopeful(
    context: &SegmentContext,
    phrase: &mut Occurrences,
    weight: f32,
    batch: &mut Batch,
    min_score: Score,
    frequencies: &mut Lanes<f32>,
) -> Result<Mask> {
    batch.load_norms(context)?;
    let (simd, saturation, most_weight) = (context.simd, context.saturation, context.most_weight);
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
        simd.at_least(&best[..batch.len], min_score)
    };
    phrase.count(batch.docs(), Some(hopeful), frequencies)
}

impl Scorer for GroupScorer<'_> {
    fn cost(&self) -> u32 {
        let members = self.tiers.iter().flat_map(|tier| &tier.members);
        let unions = self.tiers.iter().flat_map(|tier| &tier.union);
        let costs = members.map(|member| member.rarest().list.df);
        costs
            .chain(unions.map(Union::cost))
            .chain(
                self.rest
                    .as_ref()
                    .map(|_| self.context.segment.documents() / REST_ONE_IN),
            )
            .fold(0, u32::saturating_add)
    }

    fn bound(&self) -> Score {
        best_bound(&self.tiers)
    }

    fn expansion_bound(&self) -> Score {
        best_bound(&self.tiers[self.literal..])
    }

    fn is_exact(&self) -> bool {
        self.tiers
            .iter()
            .flat_map(|tier| &tier.members)
            .all(Occurrences::is_exact)
    }

    fn approximate(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.any(docs, |member, docs| member.hold_terms(0, docs))
    }

    fn matches(&mut self, docs: &[DocId]) -> Result<Mask> {
        self.any(docs, |member, docs| {
            if member.is_exact() {
                member.hold_terms(0, docs)
            } else {
                member.count(docs, None, &mut [0.0; LANES])
            }
        })
    }

    fn score(&mut self, batch: &mut Batch, min_score: Score) -> Result<Mask> {
        let mut left = self.score_tiers(self.tiers.len(), batch, min_score)?;
        if let Some(rest) = &mut self.rest {
            let asked = left & batch.at_least(self.context.simd, min_score - self.rest_score);
            let held = rest.matches(batch.docs(), asked)?;
            simd::for_each_lane(held, |lane| batch.scores[lane] += self.rest_score);
            left &= !held;
        }
        Ok(batch.all() & !left)
    }

    fn overestimate(&mut self, batch: &mut Batch, min_score: Score) -> Result<Mask> {
        if self.literal == self.tiers.len() {
            return self.score(batch, min_score);
        }
        let left = self.score_tiers(self.literal, batch, min_score)?;
        let bound = self.expansion_bound();
        simd::for_each_lane(left, |lane| batch.scores[lane] += bound);
        Ok(batch.all())
    }

    fn mark(&mut self, start: DocId, window: &mut [Word], min_score: Score) -> Result<()> {
        for tier in self.tiers.iter_mut().filter(|tier| tier.bound >= min_score) {
            let mut max_impact = Some(u8::MAX);
            if tier.is_single() {
                max_impact = tier.max_impact(&self.context.bounds, min_score);
            }
            if let Some(union) = &mut tier.union {
                union.mark(start, window)?;
            }
            for member in &mut tier.members {
                max_impact.map_or(Ok(()), |impact| member.mark(start, window, impact))?;
            }
        }
        match &mut self.rest {
            Some(rest) if self.rest_score >= min_score => rest.mark(start, window),
            _ => Ok(()),
        }
    }

    fn lead(&mut self) -> Option<&mut dyn Lead> {
        self.is_single().then_some(self)
    }
}

impl Lead for GroupScorer<'_> {
    fn is_dense(&mut self) -> bool {
        self.tiers[0].members[0].rarest().list.bitmap.is_some()
    }

    fn next(
        &mut self,
        range: &mut Range<DocId>,
        min_score: Score,
        out: &mut Lanes<u32>,
    ) -> Result<usize> {
        let tier = &mut self.tiers[0];
        let max_impact = tier.max_impact(&self.context.bounds, min_score);
        tier.members[0].next(range, max_impact, out)
    }
}
