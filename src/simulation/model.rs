//! What an index should hold, as a plain map, and the comparison of a disk with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::storage::simulated::{Disk, Image};
use crate::{Document, ErrorKind, Index, Query, Reader, Result, SearchOptions, Value};

/// Each is its own term.
pub(super) const WORDS: [&str; 6] = ["oak", "elm", "ash", "fir", "yew", "box"];

/// The same `id` and `version` always give the same document.
pub(super) fn document(id: u8, version: u8) -> Document {
    let mut rng = fastrand::Rng::with_seed(u64::from(id) << 8 | u64::from(version));
    let words: Vec<_> = (0..rng.u8(..6))
        .map(|_| WORDS[rng.usize(..WORDS.len())])
        .collect();
    Document::new(format!("d{id}"))
        .text("body", words.join(" "))
        .keyword("tree", WORDS[usize::from(id) % 3])
        .date("day", super::sample::day(id.into()))
        .number("version", version)
}

pub(super) fn words(document: &Document) -> impl Iterator<Item = &str> {
    let body = document.get("body").and_then(Value::as_str);
    body.unwrap_or_default().split_whitespace()
}

#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    pub documents: BTreeMap<String, Document>,
    /// The metadata under [`NOTE`].
    pub note: Option<[u8; 1]>,
}

pub(super) const NOTE: &str = "note";

impl Model {
    pub fn put(&mut self, document: Document) {
        self.documents.insert(document.id().to_owned(), document);
    }

    /// BM25 from its definition, for each document that has `word`.
    fn scores(&self, word: &str) -> BTreeMap<&str, f64> {
        let counts = self.documents.iter().map(|(id, document)| {
            let frequency = words(document).filter(|other| *other == word).count();
            (&**id, frequency as f64, words(document).count() as f64)
        });
        let n = self.documents.len() as f64;
        let average = counts.clone().map(|(_, _, length)| length).sum::<f64>() / n;
        let holders: Vec<_> = counts
            .filter(|(_, frequency, _)| *frequency > 0.0)
            .collect();
        let df = holders.len() as f64;
        let idf = (1.0 + (n - df + 0.5) / (df + 0.5)).ln();
        let score =
            |f: f64, length: f64| idf * f * 2.2 / (f + 1.2 * (0.25 + 0.75 * length / average));
        holders
            .into_iter()
            .map(|(id, f, length)| (id, score(f, length)))
            .collect()
    }

    pub fn is_seen_by(&self, reader: &Reader) -> Result<bool> {
        let mut same = reader.metadata(NOTE) == self.note.as_ref().map(|note| &note[..])
            && reader.count(Query::everything())? == self.documents.len() as u64;
        for document in reader.documents() {
            let document = document?;
            same &= self.documents.get(document.id()) == Some(&document);
        }
        for word in WORDS.iter().take(if same { 2 } else { 0 }) {
            let (hits, scores) = (reader.search(*word, 1000)?, self.scores(word));
            same &= hits.len() == scores.len()
                && hits.iter().all(|hit| {
                    let expected = scores.get(hit.id());
                    expected
                        .is_some_and(|score| (f64::from(hit.score()) / score - 1.0).abs() < 1e-4)
                });
        }
        Ok(same
            && (self.documents.is_empty()
                || self.has_columns_of(reader)? && self.has_substrings_of(reader)?))
    }

    fn has_substrings_of(&self, reader: &Reader) -> Result<bool> {
        let has = |document: &&Document| {
            document
                .get_str("body")
                .is_some_and(|body| body.contains("k el"))
        };
        let wanted = self.documents.values().filter(has).count();
        Ok(reader.count(Query::contains("body", "k el"))? == wanted as u64)
    }

    /// Compares a facet, a sum and a sort, which read the columns of keywords, numbers and dates.
    fn has_columns_of(&self, reader: &Reader) -> Result<bool> {
        let options = SearchOptions::new()
            .facet("tree")
            .stats("version")
            .sort_descending("day");
        let results = reader.results(Query::everything(), &options.limit(1))?;
        let mut trees = BTreeMap::new();
        let mut versions = 0.0;
        for document in self.documents.values() {
            *trees.entry(document.get_str("tree")).or_default() += 1;
            versions += document
                .get("version")
                .and_then(Value::as_number)
                .unwrap()
                .as_f64();
        }
        let latest = self
            .documents
            .keys()
            .max_by_key(|id| (id.len(), *id))
            .unwrap();
        let buckets = results.facet("tree").unwrap().iter();
        let counted =
            BTreeMap::from_iter(buckets.map(|bucket| (bucket.value().as_str(), bucket.count())));
        let sum = results.stats_of("version").unwrap().sum().unwrap();
        Ok(counted == trees && sum.as_f64() == versions && results.hits()[0].id() == latest)
    }
}

/// A state of a folder: `None` is no index at all.
pub(super) type Commit = Option<Arc<Model>>;

/// Tells commits apart, even those with the same documents.
pub(super) fn address(commit: &Commit) -> Option<*const Model> {
    commit.as_ref().map(Arc::as_ptr)
}

/// Opens and checks the index on `image`. Gives the last of `allowed` that it equals, or the fault.
pub(super) fn identify(image: &Image, allowed: &[Commit]) -> Result<Commit, String> {
    let find = || {
        let index = match Index::open_in(Disk::from(image.clone()).storage()) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(allowed.iter().find(|commit| commit.is_none()).cloned());
            }
            opened => opened?,
        };
        index.check()?;
        let reader = index.reader()?;
        for model in allowed.iter().rev().flatten() {
            if model.is_seen_by(&reader)? {
                return Ok(Some(Some(Arc::clone(model))));
            }
        }
        Ok(None)
    };
    let found = find().map_err(|error: crate::Error| error.to_string())?;
    found.ok_or_else(|| "the index is at neither the last commit nor one in flight".to_owned())
}
