//! Merges rankings whose scores cannot be compared.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};

use super::Hit;
use crate::error::{Error, Result};

/// Merges rankings from any sources, such as lexmap's hits and those of a vector search.
///
/// ```
/// use lexmap::{Fusion, Hit};
///
/// let words = [Hit::new("a", 12.5), Hit::new("b", 9.0)];
/// let vectors = [Hit::new("b", 0.81), Hit::new("c", 0.78)];
/// let fused = Fusion::reciprocal_rank().add(&words, 1.0).add(&vectors, 1.0).top(10)?;
/// let ids: Vec<_> = fused.iter().map(Hit::id).collect();
/// assert_eq!(ids, ["b", "a", "c"]);
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fusion {
    method: Method,
    rankings: Vec<(Vec<Hit>, f32)>,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    ReciprocalRank(u32),
    NormalizedScore,
}

impl Fusion {
    /// A hit earns `weight / (60 + rank)` from each ranking that has it, with ranks from 1 in the
    /// order given. Scores are not read, so they may be distances or anything else.
    pub fn reciprocal_rank() -> Self {
        Self::reciprocal_rank_with(60)
    }

    /// Reciprocal rank with another constant than 60. A smaller one favours the first few ranks.
    pub fn reciprocal_rank_with(constant: u32) -> Self {
        Self::new(Method::ReciprocalRank(constant))
    }

    /// Each ranking's scores are scaled to run from 1 for its first hit to 0 for its last, or are
    /// all 1 if they are equal. A hit earns that times `weight` from each ranking that has it.
    /// So scores may fall, as similarities do, or rise, as distances do.
    pub fn normalized_score() -> Self {
        Self::new(Method::NormalizedScore)
    }

    fn new(method: Method) -> Self {
        let rankings = Vec::new();
        Self { method, rankings }
    }

    /// Adds a ranking, best first. If an id comes again, only its first place counts.
    #[must_use]
    pub fn add(mut self, hits: impl IntoIterator<Item = impl Borrow<Hit>>, weight: f32) -> Self {
        let mut seen = HashSet::new();
        let hits = hits.into_iter().map(|hit| hit.borrow().clone());
        let firsts = hits.filter(|hit| seen.insert(hit.id().to_owned()));
        self.rankings.push((firsts.collect(), weight));
        self
    }

    /// The `limit` best by their summed earnings, with ties in the order of the ids' bytes. It sorts
    /// all the hits that were added.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a weight is negative or not finite, or if
    /// scores that have to be normalised are not finite, or both rise and fall.
    pub fn top(&self, limit: usize) -> Result<Vec<Hit>> {
        let mut sums = HashMap::<&str, f64>::new();
        for (hits, weight) in &self.rankings {
            if !(weight.is_finite() && *weight >= 0.0) {
                let message = format!("a weight must be finite and not negative, unlike {weight}");
                return Err(Error::invalid(message));
            }
            for (hit, share) in hits.iter().zip(self.method.shares(hits)?) {
                *sums.entry(hit.id()).or_default() += f64::from(*weight) * share;
            }
        }
        // Rounded first, so that the order agrees with the scores that the caller sees.
        let mut sums: Vec<_> = sums.into_iter().map(|(id, sum)| (id, sum as f32)).collect();
        sums.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        sums.truncate(limit);
        Ok(sums.iter().map(|&(id, sum)| Hit::new(id, sum)).collect())
    }
}

impl Method {
    /// What each hit earns under a weight of 1.
    fn shares(self, hits: &[Hit]) -> Result<Vec<f64>> {
        if let Self::ReciprocalRank(constant) = self {
            let share = |rank| 1.0 / (f64::from(constant) + rank as f64);
            return Ok((1..=hits.len()).map(share).collect());
        }
        if let Some(hit) = hits.iter().find(|hit| !hit.score().is_finite()) {
            let (id, score) = (hit.id(), hit.score());
            let message = format!("the score of {id:?} is {score}, which cannot be normalised");
            return Err(Error::invalid(message));
        }
        let scores = hits.iter().map(|hit| f64::from(hit.score()));
        if !(scores.clone().is_sorted() || scores.clone().rev().is_sorted()) {
            return Err(Error::invalid(
                "a ranking's scores both rise and fall, so they do not show which end is the \
                 better one; sort it with the best first",
            ));
        }
        let best = scores.clone().next().unwrap_or_default();
        let worst = scores.clone().next_back().unwrap_or_default();
        let share = |score: f64| {
            if best == worst {
                1.0
            } else {
                ((score - worst) / (best - worst)).abs()
            }
        };
        Ok(scores.map(share).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn hits(pairs: &[(&str, f32)]) -> Vec<Hit> {
        pairs.iter().map(|&(id, s)| Hit::new(id, s)).collect()
    }

    #[test]
    fn reciprocal_rank_counts_first_places_and_ignores_scores() {
        let fused = Fusion::reciprocal_rank_with(0)
            .add(hits(&[("a", f32::NAN), ("a", 1.0), ("b", 9.0)]), 1.0)
            .add(hits(&[("c", 0.1), ("b", 0.2)]), 3.0);
        let wanted = hits(&[("c", 3.0), ("b", 2.0), ("a", 1.0)]);
        assert_eq!(fused.top(usize::MAX).unwrap(), wanted);
        assert_eq!(fused.top(1).unwrap(), wanted[..1]);
        let usual = Fusion::reciprocal_rank().add(hits(&[("a", 5.0)]), 1.0);
        assert_eq!(usual.top(1).unwrap(), hits(&[("a", 1.0 / 61.0)]));
    }

    #[test]
    fn normalised_scores_add_up_and_tie_by_id() {
        let fused = Fusion::normalized_score()
            .add(hits(&[("z", 6.0), ("b", 0.0), ("c", -2.0)]), 2.0)
            .add(hits(&[("b", 7.0), ("a", 7.0)]), 1.5)
            .add(hits(&[]), 1.0);
        let wanted = hits(&[("b", 2.0), ("z", 2.0), ("a", 1.5), ("c", 0.0)]);
        assert_eq!(fused.top(10).unwrap(), wanted);
    }

    #[test]
    fn the_order_of_a_ranking_says_whether_its_scores_are_distances() {
        let fuse = |pairs| Fusion::normalized_score().add(hits(pairs), 1.0).top(10);
        let wanted = hits(&[("z", 1.0), ("b", 0.75), ("c", 0.75), ("a", 0.0)]);
        let distances = [("z", 1.0), ("b", 2.0), ("c", 2.0), ("a", 5.0)];
        assert_eq!(fuse(&distances).unwrap(), wanted);
        let unsorted = fuse(&[("a", 1.0), ("b", 3.0), ("c", 2.0)]);
        assert_eq!(unsorted.unwrap_err().kind(), ErrorKind::InvalidInput);
    }

    #[test]
    fn numbers_that_cannot_be_summed_are_refused() {
        let bad = [
            (f32::NAN, 1.0),
            (f32::INFINITY, 1.0),
            (1.0, -1.0),
            (1.0, f32::NAN),
        ];
        for (score, weight) in bad {
            let fused = Fusion::normalized_score().add([Hit::new("a", score)], weight);
            assert_eq!(fused.top(1).unwrap_err().kind(), ErrorKind::InvalidInput);
        }
    }
}
