//! Each document's norm, from one pass over the postings.

use super::Space;
use super::columns::{Columns, Part};
use super::job::Stage;
use super::weighting::{Norm, Size, TfForm};
use crate::error::Result;

/// The pivot is added up in whole multiples of 2⁻⁵⁶, so the order of the documents does not matter.
const PIVOT_UNITS: f64 = (1_u64 << 56) as f64;

/// By document. A deleted one has zeros.
pub(super) struct Norms {
    /// The scale that gives its vector a length of 1.
    pub inverse: Vec<f64>,
    /// The length of the part of that unit vector that lies in [common](Space::is_common) terms.
    pub common: Vec<f32>,
    /// The number of its selected terms.
    pub terms: Vec<u32>,
    /// Empty where they are `inverse`.
    scales: Vec<f64>,
    /// The mean norm of the live documents.
    pub pivot: f64,
}

impl Norms {
    /// The scale that the weighting gives each document.
    pub fn scales(&self) -> &[f64] {
        if self.scales.is_empty() {
            &self.inverse
        } else {
            &self.scales
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    size: Size,
    common_squares: f64,
    terms: u32,
}

impl<'a> Space<'a> {
    /// Whether a search for neighbours should probe the term's list, and not read all of it.
    /// From one document in 32 a list is stored as a bitmap, in which a probe takes constant time.
    pub(super) fn is_common(&self, df: u64) -> bool {
        df > self.corpus.documents / 32
    }

    pub(super) fn norms(&self) -> Result<&'a Norms> {
        self.statistics
            .norms
            .get_or_try_init(|| self.measure(&self.columns()?))
    }

    /// For a job that has the columns at hand.
    pub(super) fn norms_from(&self, columns: &Columns) -> Result<&'a Norms> {
        self.statistics
            .norms
            .get_or_try_init(|| self.measure(columns))
    }

    /// The mean norm, where the weighting uses it.
    pub(super) fn pivot(&self) -> Result<f64> {
        match self.weighting().norm {
            Norm::Pivoted => Ok(self.norms()?.pivot),
            Norm::L2 | Norm::None => Ok(0.0),
        }
    }

    fn measure(&self, columns: &Columns) -> Result<Norms> {
        let weighting = self.weighting();
        let needs_max_count = weighting.tf == TfForm::Max && weighting.norm != Norm::L2;
        let every = needs_max_count
            .then(|| self.columns_where(|_, _| true))
            .transpose()?;
        let live: Vec<_> = self.live().collect();
        let parts = self.parts(&live);
        let read = every.iter().chain([columns]);
        let stage = (self.job).stage(read.map(|read| Self::sweep_work(read, &parts)).sum());
        let sums = (self.job).map(&parts, |&part| {
            self.add_up(columns, every.as_ref(), part, &stage)
        })?;
        let each = || {
            parts.iter().zip(&sums).flat_map(|(part, sums)| {
                let docs = part.docs.iter().map(|&doc| doc as usize);
                docs.map(|doc| (doc, &sums[doc - part.span().start]))
            })
        };

        let units = each().map(|(_, sums)| (weighting.norm_of(&sums.size) * PIVOT_UNITS) as u128);
        let total = units.fold(0, u128::saturating_add) as f64 / PIVOT_UNITS;
        let documents = self.documents();
        let mut norms = Norms {
            inverse: vec![0.0; documents],
            common: vec![0.0; documents],
            terms: vec![0; documents],
            scales: Vec::new(),
            pivot: total / live.len().max(1) as f64,
        };
        if weighting.norm != Norm::L2 {
            norms.scales.resize(documents, 0.0);
        }
        for (doc, sums) in each() {
            norms.inverse[doc] = sums.size.inverse_norm();
            norms.common[doc] = (sums.common_squares.sqrt() * norms.inverse[doc]) as f32;
            norms.terms[doc] = sums.terms;
            if let Some(scale) = norms.scales.get_mut(doc) {
                *scale = weighting.scale(&sums.size, norms.pivot);
            }
        }
        Ok(norms)
    }

    /// The sums for the span of `part`. `every` has all the terms, if the greatest count is needed.
    fn add_up(
        &self,
        columns: &Columns,
        every: Option<&Columns>,
        part: Part,
        stage: &Stage,
    ) -> Result<Vec<Sums>> {
        let damping = &self.statistics.damping;
        let mut sums = vec![Sums::default(); part.span().len()];
        self.sweep(columns, part, stage, |column, at, count| {
            let weight = damping.of(count) * columns.idfs[column];
            let sums = &mut sums[at];
            sums.size.squares += weight * weight;
            sums.terms += 1;
            if self.is_common(columns.dfs[column].into()) {
                sums.common_squares += weight * weight;
            }
        })?;
        if let Some(every) = every {
            self.sweep(every, part, stage, |_, at, count| {
                sums[at].size.max_count = sums[at].size.max_count.max(count);
            })?;
        }
        let (segment, start) = self.locate(part.docs[0]);
        let lengths = segment.lengths()?;
        for ((sums, doc), at) in sums.iter_mut().zip(start..).zip(part.span()) {
            sums.size.length = lengths.get(doc)?.saturating_sub(self.hidden_length(at));
        }
        Ok(sums)
    }
}
