//! The scores of a vector search or a hybrid one, and its exact top k.
//!
//! A score never falls as either of its two *sides*, the words' score and the similarity, rises. So
//! the best documents of each side are the candidates, and the ends of those two lists bound every
//! other document (Fagin's threshold algorithm). The lists are deepened until no other could rank.

use std::sync::Arc;

use super::Nearest;
use super::scan::{self, Scored};
use crate::codec::simd::LANES;
use crate::codec::vector::{Metric, Target};
use crate::document::{self, FieldKind};
use crate::error::{Error, Result};
use crate::hits::Sides;
use crate::once::Once;
use crate::query::Query;
use crate::scoring::Score;
use crate::search::collect::{Collector, TopK};
use crate::search::scorer::NO_MIN_SCORE;
use crate::search::{Corpus, DocAddress, Plans, Search, SearchOptions};

/// The rank at which a side's scaled score is 0. It does not follow k, so that pages agree.
const WINDOW: usize = 100;

#[derive(Debug)]
pub(crate) struct Ranking {
    field: String,
    target: Arc<Target>,
    floor: Score,
    weight: f64,
    /// The documents that may match.
    filter: Plans,
    /// `None` unless the search is hybrid.
    words: Option<Plans>,
    /// The first lists, each to the depth of [`Ranking::first_depth`].
    nearest: Once<Scored>,
    matching: Once<Scored>,
}

/// Maps a side's best score to 1, and that at the end of its window to 0.
#[derive(Clone, Copy)]
struct Scale {
    top: f64,
    bottom: f64,
}

impl Scale {
    /// `unlisted` is the score of the documents that the list lacks, if they have one.
    fn of(list: &[Score], unlisted: Option<Score>) -> Self {
        let window = &list[..list.len().min(WINDOW)];
        let [top, last] =
            [window.first(), window.last()].map(|score| score.copied().unwrap_or(0.0));
        let bottom = unlisted
            .filter(|_| window.len() < WINDOW)
            .map_or(last, |unlisted| unlisted.min(last));
        Self {
            top: top.into(),
            bottom: bottom.into(),
        }
    }

    fn apply(self, score: Score) -> f64 {
        let above = f64::from(score) - self.bottom;
        if self.top > self.bottom {
            above / (self.top - self.bottom)
        } else if above >= 0.0 {
            1.0
        } else {
            above
        }
    }
}

impl Ranking {
    /// The ranking, and the query of its matches.
    pub fn new(
        nearest: &Nearest,
        filter: &Query,
        corpus: &Corpus,
        plan: impl Fn(&Query) -> Result<Plans>,
    ) -> Result<(Self, Query)> {
        let Nearest {
            field,
            vector,
            weight,
            ..
        } = nearest;
        if !(0.0..=1.0).contains(weight) {
            return Err(Error::invalid(format!(
                "the vector's weight must be from 0 to 1, not {weight}"
            )));
        }
        if nearest.min_similarity.is_some_and(f32::is_nan) {
            return Err(Error::invalid("the least similarity is not a number"));
        }
        let kind = match corpus.fields.get(field) {
            Some(&kind @ FieldKind::Vector { .. }) => kind,
            None if corpus.fields.is_empty() => FieldKind::vector(Metric::Dot),
            Some(kind) => {
                return Err(Error::invalid(format!(
                    "{field:?} is a {kind} field, and has no vectors"
                )));
            }
            None => {
                return Err(Error::invalid(format!(
                    "the index has no vector field {field:?}"
                )));
            }
        };
        document::check_vector(field, kind, vector)?;
        let target = Arc::new(Target::new(
            kind.metric().unwrap_or_default(),
            Arc::clone(vector),
        ));
        let near_enough = nearest
            .min_similarity
            .map(|least| Query::similar(field, Arc::clone(&target), least));
        let narrowed = |query: Query| near_enough.iter().fold(query.filter(filter), Query::filter);
        let by_vector = (*weight > 0.0 || nearest.words.is_none()).then(|| Query::has(field));
        let by_words = nearest.words.clone().filter(|_| *weight < 1.0);
        let matches = narrowed(Query::any(by_words.into_iter().chain(by_vector)));
        let words = nearest.words.clone().map(|words| plan(&narrowed(words)));
        let ranking = Self {
            field: field.clone(),
            floor: nearest.min_similarity.unwrap_or(NO_MIN_SCORE),
            weight: f64::from(*weight),
            filter: plan(filter)?,
            words: words.transpose()?,
            target,
            nearest: Once::new(),
            matching: Once::new(),
        };
        Ok((ranking, matches))
    }

    pub fn is_hybrid(&self) -> bool {
        self.words.is_some()
    }

    /// One more than the page needs, since a list's last entry bounds the documents after it.
    fn first_depth(&self, options: &SearchOptions) -> usize {
        let page = options.offset.saturating_add(options.limit);
        let least = if self.is_hybrid() { WINDOW } else { 0 };
        page.max(least)
            .saturating_add(1 + usize::from(options.is_ordered()))
    }

    fn nearest(&self, search: Search, depth: usize) -> Result<Scored> {
        let mut lists = self.scan(search, &[(&self.target, self.floor)], depth)?;
        Ok(lists.pop().unwrap_or_default())
    }

    fn scan(
        &self,
        search: Search,
        targets: &[(&Target, Score)],
        depth: usize,
    ) -> Result<Vec<Scored>> {
        let (plans, options) = (&self.filter, &search.options.for_best(depth));
        scan::nearest(
            Search {
                plans,
                options,
                ..search
            },
            &self.field,
            targets,
            depth,
        )
    }

    fn matching(&self, search: Search, depth: usize) -> Result<Scored> {
        let Some(plans) = &self.words else {
            return Ok(Vec::new());
        };
        let options = &search.options.for_best(depth);
        let hits = Search {
            plans,
            options,
            ..search
        }
        .top()?;
        Ok(hits
            .iter()
            .filter_map(|hit| Some((hit.address?, hit.score())))
            .collect())
    }

    /// The words' list, and the vector's.
    fn first_lists(&self, search: Search) -> Result<[&Scored; 2]> {
        let depth = self.first_depth(search.options);
        Ok([
            self.matching
                .get_or_try_init(|| self.matching(search, depth))?,
            self.nearest
                .get_or_try_init(|| self.nearest(search, depth))?,
        ])
    }

    /// The best scores of the words and of the vector: of all the shards, once those are known.
    pub fn windows(&self, search: Search) -> Result<[Vec<Score>; 2]> {
        #[cfg(feature = "serde")]
        if let Some(windows) = (search.options.shared.as_ref()).and_then(|shared| shared.windows())
        {
            return Ok(windows);
        }
        let scores = |list: &Scored| list.iter().take(WINDOW).map(|entry| entry.1).collect();
        Ok(self.first_lists(search)?.map(scores))
    }

    /// The plans of a hybrid search's words.
    #[cfg(feature = "serde")]
    pub fn words(&self) -> Option<&Plans> {
        self.words.as_ref()
    }

    /// The `k` best documents, where `k` is at most the page's end.
    pub fn best<'a>(&self, search: Search<'a>, k: usize) -> Result<TopK<'a>> {
        if self.is_hybrid() {
            return self.collect(search, || TopK::new(search.corpus, k));
        }
        let (mut top, [_, nearest]) = (TopK::new(search.corpus, k), self.first_lists(search)?);
        nearest
            .iter()
            .try_for_each(|&(address, score)| top.offer(address, score))?;
        Ok(top)
    }

    /// A collector from `new` that has been given every document that it could keep.
    pub(in crate::search) fn collect<C: Collector>(
        &self,
        search: Search,
        new: impl Fn() -> C,
    ) -> Result<C> {
        let mut depth = self.first_depth(search.options);
        let mut lists = self.first_lists(search)?.map(Scored::clone);
        loop {
            let mut addresses = Vec::from_iter(lists.iter().flatten().map(|entry| entry.0));
            addresses.sort_unstable();
            addresses.dedup();
            let sides = self.sides(search, &addresses)?;
            let scored = addresses.into_iter().zip(self.scores(search, &sides)?);
            let scored =
                Vec::from_iter(scored.filter_map(|(address, score)| Some((address, score?))));
            let mut collector = new();
            for segment in scored.chunk_by(|a, b| a.0.segment == b.0.segment) {
                collector.begin_segment(segment[0].0.segment)?;
                for some in segment.chunks(LANES) {
                    let (docs, scores): (Vec<_>, Vec<_>) = some
                        .iter()
                        .map(|(address, score)| (address.doc, score))
                        .unzip();
                    collector.collect(&docs, &scores)?;
                }
                collector.end_segment()?;
            }
            collector.tighten()?;
            let [text, vector] = lists
                .each_ref()
                .map(|list| list.get(depth - 1).map(|entry| entry.1));
            let bound = self.scores(search, &[Sides { text, vector }])?[0];
            if bound.is_none_or(|bound| bound < collector.min_score()) {
                return Ok(collector);
            }
            depth = depth.saturating_mul(8);
            if text.is_some() {
                lists[0] = self.matching(search, depth)?;
            }
            if vector.is_some() {
                lists[1] = self.nearest(search, depth)?;
            }
        }
    }

    /// The two sides of each of some documents that meet the filter.
    pub fn sides(&self, search: Search, addresses: &[DocAddress]) -> Result<Vec<Sides>> {
        let mut texts = vec![None; addresses.len()];
        if let Some(plans) = &self.words {
            let options = &search.options.for_best(0);
            texts = Search {
                plans,
                options,
                ..search
            }
            .score_docs(&Vec::from_iter(addresses.iter().copied().map(Some)))?;
        }
        let meter = search.options.cancellation.meter();
        let sides = addresses.iter().zip(texts).map(|(address, text)| {
            meter.spend(LANES)?;
            let vectors = search
                .corpus
                .segment(address.segment)
                .vectors(&self.field)?;
            let floats = vectors.map_or(Ok(None), |vectors| vectors.get(address.doc))?;
            let vector = floats.map(|floats| self.target.similarity(floats, search.corpus.simd));
            Ok(Sides { text, vector })
        });
        sides.collect()
    }

    /// The score for each of `sides`, or `None` if it has no side that counts.
    pub fn scores(&self, search: Search, sides: &[Sides]) -> Result<Vec<Option<Score>>> {
        let sum = |parts: [Option<f64>; 2]| parts.into_iter().flatten().reduce(|a, b| a + b);
        let parts = self.parts(search, sides)?.into_iter();
        Ok(parts
            .map(|parts| sum(parts).map(|sum| (sum as Score).max(Score::MIN)))
            .collect())
    }

    /// For each of `sides`, what its words and its vector add to its score.
    pub fn parts(&self, search: Search, sides: &[Sides]) -> Result<Vec<[Option<f64>; 2]>> {
        if !self.is_hybrid() {
            return Ok(sides
                .iter()
                .map(|sides| [None, sides.vector.map(f64::from)])
                .collect());
        }
        let [matching, nearest] = self.windows(search)?;
        let scales = [Scale::of(&matching, Some(0.0)), Scale::of(&nearest, None)];
        let weights = [1.0 - self.weight, self.weight];
        let parts = |sides: &Sides| {
            let scores = [sides.text, sides.vector];
            let scaled = [0, 1].map(|side| {
                scores[side]
                    .filter(|_| weights[side] > 0.0)
                    .map(|score| scales[side].apply(score))
            });
            if scaled.iter().flatten().any(|&scaled| scaled > 0.0) {
                [0, 1].map(|side| scaled[side].map(|scaled| weights[side] * scaled.max(0.0)))
            } else if scaled[0] >= scaled[1] {
                [scaled[0], None]
            } else {
                [None, scaled[1]]
            }
        };
        Ok(sides.iter().map(parts).collect())
    }
}

/// Finds the nearest documents for all of `searches` in one pass, and keeps them for when each is run.
/// They differ only in their vectors and their words.
#[cfg(feature = "serde")]
pub(crate) fn prepare_together(searches: &[Search]) -> Result<()> {
    let rankings = searches
        .iter()
        .filter_map(|search| Some((*search, search.plans.ranking.as_deref()?)));
    let (hybrid, plain): (Vec<_>, Vec<_>) = rankings.partition(|(_, ranking)| ranking.is_hybrid());
    for alike in [hybrid, plain] {
        let Some(&(search, first)) = alike.first() else {
            continue;
        };
        let targets = Vec::from_iter(
            alike
                .iter()
                .map(|(_, ranking)| (&*ranking.target, ranking.floor)),
        );
        let lists = first.scan(search, &targets, first.first_depth(search.options))?;
        for ((_, ranking), list) in alike.iter().zip(lists) {
            ranking.nearest.get_or_init(|| list);
        }
    }
    Ok(())
}
