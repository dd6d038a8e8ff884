//! The weights of one text.

use std::collections::BTreeMap;
use std::fmt;

use super::terms::Terms;
use super::weighting::{Size, Weighting, inverse};
use super::{Space, Subject};
use crate::analysis::Analyzer;
use crate::document::Document;
use crate::error::Result;

/// A text's TF-IDF weights, by term. It has each selected term that the text holds, even one whose
/// weight is 0. Every operation takes time linear in the terms, or less.
#[derive(Clone, Default, PartialEq)]
pub struct Vector {
    terms: Terms,
    weights: Vec<f32>,
}

impl Vector {
    /// Terms must come in ascending order.
    pub(super) fn push(&mut self, term: &str, weight: f32) {
        self.terms.push(term);
        self.weights.push(weight);
    }

    /// Each term, as the index stores it, with its weight, in the order of the terms' bytes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, f32)> {
        self.terms.iter().zip(self.weights.iter().copied())
    }

    /// The weight of a term as the index stores it, or 0 if the vector lacks it.
    pub fn weight(&self, term: &str) -> f32 {
        self.terms.find(term).map_or(0.0, |at| self.weights[at])
    }

    /// The sum of the products of the weights of each shared term.
    pub fn dot(&self, other: &Self) -> f32 {
        self.sum(other) as f32
    }

    /// The cosine of the angle between the two, or 0 if either has only zeros. Under one weighting
    /// and snapshot a term's weights all have one sign, so the cosine is from 0 to 1.
    pub fn cosine(&self, other: &Self) -> f32 {
        (self.sum(other) * self.to_cosine(other)) as f32
    }

    /// What each shared term adds to the [`cosine`](Self::cosine), the most first.
    pub fn shared_terms(&self, other: &Self) -> Vec<(&str, f32)> {
        let scale = self.to_cosine(other);
        let products = self.products(other).filter(|(_, product)| *product != 0.0);
        let mut shared: Vec<_> =
            (products.map(|(term, product)| (term, (product * scale) as f32))).collect();
        shared.sort_by(|a, b| b.1.total_cmp(&a.1));
        shared
    }

    fn to_cosine(&self, other: &Self) -> f64 {
        inverse((self.sum(self) * other.sum(other)).sqrt())
    }

    fn sum(&self, other: &Self) -> f64 {
        self.products(other)
            .fold(0.0, |sum, (_, product)| sum + product)
    }

    fn products<'a>(&'a self, other: &Self) -> impl Iterator<Item = (&'a str, f64)> {
        let mut theirs = other.iter().peekable();
        self.iter().filter_map(move |(term, weight)| {
            while theirs.next_if(|(their, _)| *their < term).is_some() {}
            let (_, their) = theirs.next_if(|(their, _)| *their == term)?;
            Some((term, f64::from(weight) * f64::from(their)))
        })
    }
}

/// An object with a member for each term.
#[cfg(feature = "serde")]
impl serde::Serialize for Vector {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// How often a text has each term.
pub(super) struct Counts {
    terms: BTreeMap<String, u32>,
    length: u32,
}

impl Counts {
    pub fn of<'t>(analyzer: &Analyzer, texts: impl IntoIterator<Item = &'t str>) -> Self {
        let (terms, length) = analyzer.count_terms(texts);
        Self { terms, length }
    }

    pub fn of_document(analyzer: &Analyzer, document: &Document, except: Option<&str>) -> Self {
        let texts = document.texts().filter(|(name, _)| Some(*name) != except);
        Self::of(analyzer, texts.map(|(_, text)| text))
    }

    /// The weights of the terms to which `idf` gives one, each with what else it gives, and the
    /// scale that is in those weights. They have the same bits as the text's row in the matrix.
    pub fn weigh<'s, T>(
        &'s self,
        weighting: &Weighting,
        pivot: f64,
        mut idf: impl FnMut(&'s str) -> Result<Option<(T, f64)>>,
    ) -> Result<(Vec<(T, f64)>, f64)> {
        let mut weights = Vec::new();
        let mut size = Size {
            length: self.length,
            ..Size::default()
        };
        for (term, &count) in &self.terms {
            size.max_count = size.max_count.max(count);
            if let Some((found, idf)) = idf(term)? {
                let weight = weighting.damped(count) * idf;
                size.squares += weight * weight;
                weights.push((found, weight));
            }
        }
        let scale = weighting.scale(&size, pivot);
        weights.iter_mut().for_each(|(_, weight)| *weight *= scale);
        Ok((weights, scale))
    }
}

impl Space<'_> {
    pub fn vector(&self, subject: Subject) -> Result<Vector> {
        let Subject::Id(id) = subject else {
            return self.vector_under(subject, self.analyzer);
        };
        let (segment, _) = self.locate(self.find(id)?);
        self.vector_under(
            subject,
            &self.analyzer.at_version(segment.analyzer_version()),
        )
    }

    /// A document with no stored text keeps the terms that it was indexed with.
    pub(super) fn vector_under(&self, subject: Subject, analyzer: &Analyzer) -> Result<Vector> {
        let Subject::Id(id) = subject else {
            return self.vector_of(&*self.text(subject, "vectors")?, analyzer);
        };
        let doc = self.find(id)?;
        if let Some(document) = self.stored(doc)? {
            return self.vector_of(&document, analyzer);
        }
        let columns = self.columns()?;
        let rows = self.batch(self.source(&columns)?, &[doc])?;
        Ok(columns.vector(rows.get(0)))
    }

    fn vector_of(&self, document: &Document, analyzer: &Analyzer) -> Result<Vector> {
        let hidden = self.hidden.map(|labels| &*labels.field);
        let counts = Counts::of_document(analyzer, document, hidden);
        let (weights, _) = counts.weigh(self.weighting(), self.pivot()?, |term| {
            let idf = self.selected_idf(term, self.corpus.live_df(term)?)?;
            Ok(idf.map(|idf| (term, idf)))
        })?;
        let mut vector = Vector::default();
        for (term, weight) in weights {
            vector.push(term, weight as f32);
        }
        Ok(vector)
    }
}
