//! Field weights and restrictions in one segment, and how far its short fields' own lists serve them.
//!
//! A weighted frequency or length is defined as a sum in the order of the document's positions.
//! Adding up the fields' counts instead gives the same bits only if no step rounds, so that is done
//! only for weights such as 3 or 0.5.

use std::collections::BTreeMap;

use crate::codec::simd::{self, LANES, Lanes, Simd};
use crate::error::Result;
use crate::segment::lengths::Lengths;
use crate::segment::sections::short_fields::ShortFields;
use crate::segment::{DocId, Segment};

/// Whole numbers up to this add exactly in an `f32`, with room for several terms at one position.
const EXACT: f32 = (1 << 21) as f32;
/// The finest weights that count as exact are multiples of 2⁻⁸.
const MAX_FRACTION_BITS: u32 = 8;

pub(super) struct FieldWeights<'a> {
    /// By the segment's numbers.
    pub each: Vec<f32>,
    /// Of all that the search gives, and of 1.
    pub least: f32,
    pub most: f32,
    pub split: Option<Split<'a>>,
}

/// The weights as one for every token, and more or less for the tokens of some short fields.
pub(super) struct Split<'a> {
    pub rest: f32,
    pub short: Vec<ShortField<'a>>,
    /// Whether sums of these weights never round.
    pub is_exact: bool,
}

pub(super) struct ShortField<'a> {
    pub number: u32,
    /// Its weight less that of the rest.
    pub extra: f32,
    lengths: Lengths<'a>,
}

impl<'a> FieldWeights<'a> {
    /// `None` if the search has no weights.
    pub fn new(segment: &'a Segment, given: &BTreeMap<String, f64>) -> Result<Option<Self>> {
        if given.is_empty() {
            return Ok(None);
        }
        let fields = segment.summary().fields.iter();
        let each = fields.map(|field| given.get(&field.name).map_or(1.0, |&weight| weight as f32));
        let each: Vec<f32> = each.collect();
        let all = given.values().map(|&weight| weight as f32);
        let split = segment
            .short_fields()?
            .map(|section| Split::new(segment, &section, &each));
        Ok(Some(Self {
            least: all.clone().fold(1.0, f32::min),
            most: all.fold(1.0, f32::max),
            split: split.transpose()?.flatten(),
            each,
        }))
    }

    pub fn exact_split(&self) -> Option<&Split<'a>> {
        self.split.as_ref().filter(|split| split.is_exact)
    }
}

impl<'a> Split<'a> {
    /// `None` unless the fields that are not covered all weigh the same.
    fn new(segment: &Segment, section: &ShortFields<'a>, weights: &[f32]) -> Result<Option<Self>> {
        let fields = (0..)
            .zip(weights.iter().copied())
            .zip(&segment.summary().fields);
        let texts = fields
            .filter(|(_, field)| field.tokens > 0)
            .map(|(pair, _)| pair);
        let mut others = texts.clone().filter(|&(number, _)| !section.covers(number));
        let rest = others.next().map_or(1.0, |(_, weight)| weight);
        if others.any(|(_, weight)| weight != rest) {
            return Ok(None);
        }
        let mut short = Vec::new();
        for (number, weight) in texts.clone().filter(|&(_, weight)| weight != rest) {
            let extra = weight - rest;
            let lengths = section.lengths(number)?;
            short.extend(lengths.map(|lengths| ShortField {
                number,
                extra,
                lengths,
            }));
        }
        let is_exact = (0..=MAX_FRACTION_BITS).any(|bits| {
            let mut scaled = texts.clone().map(|(_, weight)| weight * (1 << bits) as f32);
            scaled.all(|whole| whole.fract() == 0.0 && whole * section.longest as f32 <= EXACT)
        });
        Ok(Some(Self {
            rest,
            short,
            is_exact,
        }))
    }

    /// Turns the `lengths` of `docs` into their weighted lengths.
    #[inline(always)]
    pub fn weigh(
        &self,
        simd: Simd,
        docs: &[DocId],
        lengths: &Lanes<u32>,
        out: &mut Lanes<f32>,
    ) -> Result<()> {
        let rest = self.rest;
        simd.update(
            out,
            docs.len(),
            #[inline(always)]
            move |lane, _| rest * simd::to_f32(lengths[lane]),
        );
        let mut own = [0; LANES];
        for field in &self.short {
            field.lengths.gather(simd, docs, &mut own)?;
            let (extra, own) = (field.extra, &own);
            simd.update(
                out,
                docs.len(),
                #[inline(always)]
                move |lane, sum| sum + extra * simd::to_f32(own[lane]),
            );
        }
        Ok(())
    }
}
