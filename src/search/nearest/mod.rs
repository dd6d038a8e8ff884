//! Ranks by the similarity of vectors, alone or together with words.
//!
//! The search's query is then only a filter. `scan.rs` finds the nearest documents that meet it, and
//! `ranking.rs` joins those with the best matches of the words.

mod ranking;
mod scan;

use std::sync::Arc;

pub(super) use ranking::Ranking;
#[cfg(feature = "serde")]
pub(crate) use ranking::prepare_together;

use crate::query::Query;

/// A vector to rank by, for [`SearchOptions::nearest`](super::SearchOptions::nearest).
///
/// The top k is exact. The search's own query decides which documents may match, and adds nothing to
/// their scores.
///
/// ```
/// use lexmap::{Document, Nearest, Query, SearchOptions};
/// let index = lexmap::Index::in_memory()?;
/// let mut writer = index.writer()?;
/// let passage = |id, text| Document::new(id).text("text", text).keyword("tenant", "acme");
/// writer.put(passage("a", "Refunds take a week").vector("emb", [0.9, 0.1]))?;
/// writer.put(passage("b", "Error E42").vector("emb", [0.0, 1.0]))?;
/// writer.commit()?;
///
/// let (reader, mine) = (index.reader()?, Query::keyword("tenant", "acme"));
/// let nearest = Nearest::new("emb", [1.0, 0.0]);
/// assert_eq!(reader.search_with(&mine, &SearchOptions::new().nearest(nearest.clone()))?[0].id(), "a");
/// let hybrid = nearest.with_words("E42").weight(0.3);
/// assert_eq!(reader.search_with(&mine, &SearchOptions::new().nearest(hybrid))?[0].id(), "b");
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Nearest {
    field: String,
    vector: Arc<[f32]>,
    words: Option<Query>,
    weight: f32,
    min_similarity: Option<f32>,
}

impl Nearest {
    /// Scores each document that has a vector in `field` by its [similarity](crate::Metric) to `vector`.
    pub fn new(field: impl Into<String>, vector: impl AsRef<[f32]>) -> Self {
        Self {
            field: field.into(),
            vector: vector.as_ref().into(),
            words: None,
            weight: 0.5,
            min_similarity: None,
        }
    }

    /// Makes it a hybrid search, in which a document matches by its vector or by `words`.
    ///
    /// The scores of each kind are scaled so that the best is 1 and the hundredth is 0, and those
    /// above 0 are added up by their [weights](Self::weight). A document with neither above 0 has the
    /// greater of the two. A filter inside `words` narrows only the words' matches.
    pub fn with_words(self, words: impl Into<Query>) -> Self {
        Self {
            words: Some(words.into()),
            ..self
        }
    }

    /// The vector's share of a hybrid score, from 0 to 1. The default is a half.
    pub fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Leaves out the documents that are less similar than this, and those with no vector.
    pub fn min_similarity(self, least: f32) -> Self {
        Self {
            min_similarity: Some(least),
            ..self
        }
    }

    /// All that decides its order and that the query of its matches does not show.
    pub(super) fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        (self.vector.iter().chain([&self.weight]))
            .for_each(|value| hasher.update(&value.to_le_bytes()));
        hasher.finalize()
    }
}
