//! What all the scorers of one query share in one segment.

use std::ops::Range;

use super::SegmentOrd;
use super::decay::Fading;
use super::fields::FieldWeights;
use super::values::FieldValues;
use super::weight::Weight;
use crate::cancel::Meter;
use crate::codec::simd::{self, LANES, Lanes, Simd};
use crate::error::Result;
use crate::scoring::{Bounds, Saturation};
use crate::segment::lengths::Lengths;
use crate::segment::postings::Postings;
use crate::segment::records::Extent;
use crate::segment::{DocId, LiveSegment};

pub(super) struct SegmentContext<'a> {
    pub weight: &'a Weight<'a>,
    pub ordinal: SegmentOrd,
    pub segment: &'a LiveSegment,
    /// The documents that a driver is to go through, from a multiple of 64.
    pub docs: Range<DocId>,
    pub simd: Simd,
    pub saturation: Saturation,
    pub bounds: Bounds,
    /// `None` if the search has no weights.
    pub weights: Option<FieldWeights<'a>>,
    pub most_weight: f32,
    pub meter: Meter<'a>,
    pub fading: Option<Fading<'a>>,
    lengths: Lengths<'a>,
}

impl<'a> SegmentContext<'a> {
    pub fn new(weight: &'a Weight<'a>, ordinal: SegmentOrd) -> Result<Self> {
        weight.options.check_cancelled()?;
        let corpus = weight.part.corpus;
        let segment = corpus.segment(ordinal);
        let weights = FieldWeights::new(segment, &weight.options.weights)?;
        let extremes = weights
            .as_ref()
            .map_or((1.0, 1.0), |weights| (weights.least, weights.most));
        let fading = match weight.options.decay.as_ref().zip(weight.options.present()) {
            Some((decay, now)) => Some(Fading {
                dates: FieldValues::open(segment, &decay.field, corpus.simd)?,
                half_life: decay.half_life,
                now,
            }),
            None => None,
        };
        Ok(Self {
            weight,
            ordinal,
            segment,
            docs: 0..segment.documents(),
            simd: corpus.simd,
            saturation: weight.saturation,
            bounds: Bounds::new(&weight.saturation, segment.summary().impact_scale, extremes),
            weights,
            most_weight: extremes.1,
            meter: weight.options.cancellation.meter(),
            fading,
            lengths: segment.lengths()?,
        })
    }

    /// Applies the search's decay, if it has one, to the whole scores of `docs`.
    #[inline]
    pub fn fade(&self, docs: &[DocId], scores: &mut [f32]) -> Result<()> {
        (self.fading.as_ref()).map_or(Ok(()), |fading| fading.apply(docs, scores))
    }

    /// The list at `offset`.
    pub fn postings(&self, offset: u64) -> Result<Postings<'a>> {
        Postings::new(self.segment.list_at(offset)?, self.simd)
    }

    pub fn length(&self, doc: DocId) -> Result<u32> {
        self.lengths.get(doc)
    }

    /// The length with each token counted as its field's weight.
    pub fn weighted_length(&self, doc: DocId, extents: &mut Vec<Extent>) -> Result<f32> {
        let length = self.length(doc)?;
        let Some(weights) = &self.weights else {
            return Ok(length as f32);
        };
        self.segment.layout(doc, length, extents)?;
        Ok(extents.iter().fold(0.0, |sum, extent| {
            sum + weights.each[extent.field as usize] * extent.len as f32
        }))
    }

    /// If the lengths of `docs` may have to come from the disk, gives norms that are no greater
    /// than theirs instead, and true. A score by those is an upper bound.
    #[inline]
    pub fn least_norms(&self, docs: &[DocId], out: &mut Lanes<f32>) -> Result<bool> {
        let is_monotone = self.weights.is_none() && self.weight.most_negative == 0.0;
        if self.lengths.are_verified(docs) || !is_monotone {
            return Ok(false);
        }
        let Some(least) = self.segment.least_lengths()? else {
            return Ok(false);
        };
        self.lengths.spend(1)?;
        for (&doc, norm) in docs.iter().zip(out) {
            *norm = self.saturation.norm(simd::to_f32(least.of(doc)));
        }
        Ok(true)
    }

    /// [`Saturation::norm`] of each of `docs`.
    #[inline(always)]
    pub fn norms(&self, docs: &[DocId], out: &mut Lanes<f32>) -> Result<()> {
        let saturation = self.saturation;
        let split = self.weights.as_ref().map(FieldWeights::exact_split);
        if let Some(None) = split {
            let mut extents = Vec::new();
            for (&doc, norm) in docs.iter().zip(out) {
                *norm = saturation.norm(self.weighted_length(doc, &mut extents)?);
            }
            return Ok(());
        }
        let mut lengths = [0; LANES];
        self.lengths.gather(self.simd, docs, &mut lengths)?;
        let lengths = &lengths;
        if let Some(Some(split)) = split {
            split.weigh(self.simd, docs, lengths, out)?;
            self.simd.update(
                out,
                docs.len(),
                #[inline(always)]
                move |_, length| saturation.norm(length),
            );
            return Ok(());
        }
        self.simd.update(
            out,
            docs.len(),
            #[inline(always)]
            move |lane, _| saturation.norm(simd::to_f32(lengths[lane])),
        );
        Ok(())
    }
}
