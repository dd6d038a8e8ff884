//! The exact nearest neighbours by cosine.
//!
//! The lists of the subject's rare terms are read whole, a window of documents at a time. Its common
//! terms have most of the postings and little of the weight: by Cauchy–Schwarz they add to a cosine
//! no more than their length in the subject times their length in the document. So their lists are
//! probed only for the documents that this bound leaves a chance.

use std::collections::VecDeque;
use std::ops::Range;

use super::columns::Block;
use super::factor::{Factor, ROUNDING_SLACK, WINDOW};
use super::labels;
use super::norms::Norms;
use super::weighting::inverse;
use super::{Space, Subject, Vector};
use crate::codec::bitmap;
use crate::codec::simd::LANES;
use crate::error::Result;
use crate::hits::Hit;
use crate::search::{Ranked, Search, TopK};
use crate::segment::postings::Postings;

/// A term of the subject. They are added up from the rarest to the commonest.
struct Term {
    text: String,
    factor: Factor,
    df: u64,
    /// The length of the unit vector from this term on.
    rest: f64,
}

/// One segment's part in a search.
struct Probe<'s> {
    norms: &'s Norms,
    ordinal: usize,
    first: u32,
    common: Vec<(&'s Term, Postings<'s>)>,
    /// The candidates, by their numbers in the segment, and their sums so far.
    docs: Vec<u32>,
    sums: Vec<f64>,
}

impl<'a> Space<'a> {
    pub fn similar(&self, subject: Subject, k: usize, filter: Option<Search>) -> Result<Vec<Hit>> {
        let found = match filter.map(|filter| self.matches(filter)).transpose()? {
            Some(matches) => self.nearest(subject, k, |doc| matches[doc as usize])?,
            None => self.nearest(subject, k, |_| true)?,
        };
        let found = found.into_iter();
        Ok(found
            .map(|found| Hit::new(found.id, found.score).at(found.address))
            .collect())
    }

    /// By document: whether it matches.
    fn matches(&self, filter: Search) -> Result<Vec<bool>> {
        let mut matches = vec![false; self.documents()];
        let mut segments = self.segments();
        filter.for_each_match(|segment, docs| {
            if let Some((_, first)) = segments.find(|(next, _)| std::ptr::eq(*next, segment)) {
                docs.iter()
                    .for_each(|doc| matches[(first + doc) as usize] = true);
            }
            Ok(())
        })?;
        Ok(matches)
    }

    /// The k nearest of the `wanted` documents, other than the subject, with a cosine above 0.
    pub(super) fn nearest(
        &self,
        subject: Subject,
        k: usize,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<Vec<Ranked<'a>>> {
        let itself = match subject {
            Subject::Id(id) => Some(self.find(id)?),
            _ => None,
        };
        let wanted = |doc| Some(doc) != itself && wanted(doc);
        let mut best = TopK::new(self.corpus, k);
        let mut versions: Vec<_> = self
            .segments()
            .map(|(segment, _)| segment.analyzer_version())
            .collect();
        versions.dedup();
        // Each segment is searched for the terms that its own analyzer makes of the subject.
        for version in versions {
            let terms =
                self.terms_of(&self.vector_under(subject, &self.analyzer.at_version(version))?)?;
            let mut stretches = self.stretches(itself);
            stretches.retain(|(ordinal, ..)| {
                self.corpus.segments[*ordinal].analyzer_version() == version
            });
            if !terms.is_empty() && k > 0 {
                self.offer_nearest(&terms, stretches, wanted, &mut best)?;
            }
        }
        best.finish()
    }

    fn offer_nearest(
        &self,
        terms: &[Term],
        stretches: Vec<(usize, u32, Range<u32>)>,
        wanted: impl Fn(u32) -> bool,
        best: &mut TopK<'a>,
    ) -> Result<()> {
        let (rare, common) = terms.split_at(terms.partition_point(|t| !self.is_common(t.df)));
        let rest = common.first().map_or(0.0, |term| term.rest);
        let norms = self.norms()?;
        let mut block = Block::new();
        let mut sums = vec![0.0; self.documents().min(WINDOW as usize)];
        for (ordinal, first, stretch) in stretches {
            let mut rare = self.open_all(ordinal, rare)?;
            let mut probe = Probe {
                norms,
                ordinal,
                first,
                common: self.open_all(ordinal, common)?,
                docs: Vec::with_capacity(LANES),
                sums: Vec::with_capacity(LANES),
            };
            for start in stretch.clone().step_by(WINDOW as usize) {
                self.job.check_cancelled()?;
                let end = stretch.end.min(start + WINDOW);
                let sums = &mut sums[..(end - start) as usize];
                sums.fill(0.0);
                for (term, postings) in &mut rare {
                    let hidden = self.hidden_counts(&term.text, ordinal);
                    self.accumulate(
                        &mut block,
                        postings,
                        hidden,
                        term.factor.factor,
                        start,
                        sums,
                    )?;
                }
                for (start, sums) in (start..).step_by(64).zip(sums.chunks(64)) {
                    let min_bound = min_competitive_bound(best);
                    let competitive = self.corpus.simd.run(
                        #[inline(always)]
                        || competitive(norms, first + start, sums, rest, min_bound),
                    );
                    for lane in bitmap::ones(&[competitive.into()]) {
                        if wanted(first + start + lane) {
                            probe.docs.push(start + lane);
                            probe.sums.push(sums[lane as usize]);
                        }
                        if probe.docs.len() == LANES {
                            self.finish_candidates(&mut probe, best)?;
                        }
                    }
                }
                self.finish_candidates(&mut probe, best)?;
            }
        }
        Ok(())
    }

    /// Each segment's ordinal and first document, with a range of its own numbers. The ranges cover
    /// every document, from the subject's window on: documents are numbered by length, and those of
    /// the subject's length tend to raise the threshold soonest.
    fn stretches(&self, subject: Option<u32>) -> Vec<(usize, u32, Range<u32>)> {
        let mut stretches = VecDeque::new();
        for (ordinal, (segment, first)) in self.segments().enumerate() {
            let end = segment.documents();
            match subject.filter(|doc| (first..first + end).contains(doc)) {
                Some(doc) => {
                    let start = (doc - first).saturating_sub(WINDOW / 2);
                    stretches.push_front((ordinal, first, start..end));
                    stretches.push_back((ordinal, first, 0..start));
                }
                None => stretches.push_back((ordinal, first, 0..end)),
            }
        }
        stretches.retain(|(_, _, docs)| !docs.is_empty());
        stretches.into()
    }

    /// The lists that the segment at `ordinal` has of `terms`.
    fn open_all<'t>(
        &self,
        ordinal: usize,
        terms: &'t [Term],
    ) -> Result<Vec<(&'t Term, Postings<'a>)>> {
        let mut lists = Vec::new();
        for term in terms {
            lists.extend(self.open(ordinal, &term.factor)?.map(|list| (term, list)));
        }
        Ok(lists)
    }

    fn terms_of(&self, vector: &Vector) -> Result<Vec<Term>> {
        let squares = vector
            .iter()
            .map(|(_, weight)| f64::from(weight) * f64::from(weight));
        let to_unit = inverse(squares.sum::<f64>().sqrt());
        let mut terms = Vec::new();
        for (term, weight) in vector.iter().filter(|(_, weight)| *weight != 0.0) {
            let mut offsets = Vec::new();
            let df = self.visible_df(term, self.corpus.locate(term, &mut offsets)?);
            let rest = f64::from(weight) * to_unit;
            // The weight and the idf have one sign, so every term adds to a sum.
            let factor = rest * self.weighting().idf_of(df, self.corpus.documents);
            let factor = Factor { factor, offsets };
            let text = term.to_owned();
            terms.push(Term {
                text,
                factor,
                df,
                rest,
            });
        }
        terms.sort_by_key(|term| term.df);
        let mut squares = 0.0;
        for term in terms.iter_mut().rev() {
            squares += term.rest * term.rest;
            term.rest = squares.sqrt();
        }
        Ok(terms)
    }

    /// Adds the common terms to the candidates' sums, dropping those that fall behind on the way.
    fn finish_candidates(&self, probe: &mut Probe, best: &mut TopK<'a>) -> Result<()> {
        let Probe {
            norms,
            ordinal,
            first,
            common,
            docs,
            sums,
        } = probe;
        let min_bound = min_competitive_bound(best);
        let mut counts = [0; LANES];
        for (term, postings) in common {
            let mut kept = 0;
            for at in 0..docs.len() {
                let doc = (*first + docs[at]) as usize;
                let bound =
                    sums[at] * norms.inverse[doc] + term.rest * f64::from(norms.common[doc]);
                (docs[kept], sums[kept]) = (docs[at], sums[at]);
                kept += usize::from(bound >= min_bound);
            }
            docs.truncate(kept);
            sums.truncate(kept);
            if kept == 0 {
                break;
            }
            postings.frequencies(docs, &mut counts)?;
            labels::subtract(self.hidden_counts(&term.text, *ordinal), docs, &mut counts);
            for (sum, &count) in sums.iter_mut().zip(&counts) {
                *sum += term.factor.factor * self.statistics.damping.of(count);
            }
        }
        for (doc, sum) in docs.drain(..).zip(sums.drain(..)) {
            let cosine = (sum * norms.inverse[(*first + doc) as usize]) as f32;
            if cosine > 0.0 {
                best.offer(self.address(*first + doc), cosine.min(1.0))?;
            }
        }
        Ok(())
    }
}

/// A bit for each of up to 64 documents from `first` on, set if its bound is at least `min_bound`.
#[inline(always)]
fn competitive(norms: &Norms, first: u32, sums: &[f64], rest: f64, min_bound: f64) -> u64 {
    let span = first as usize..first as usize + sums.len();
    let (inverse, common) = (&norms.inverse[span.clone()], &norms.common[span]);
    (0..sums.len()).fold(0, |bits, at| {
        let bound = sums[at] * inverse[at] + rest * f64::from(common[at]);
        bits | u64::from(bound >= min_bound) << at
    })
}

/// The least bound that is worth a closer look. It is above 0, which is a deleted document's.
fn min_competitive_bound(best: &TopK) -> f64 {
    (f64::from(best.threshold()) * ROUNDING_SLACK).max(f64::MIN_POSITIVE)
}
