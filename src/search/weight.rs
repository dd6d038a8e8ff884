//! Gives a plan's words their weights, and fixes the order in which scores are added.

use std::cmp::Ordering;

use super::corpus::{self, Part};
use super::{CorpusStatistics, SearchOptions, SegmentOrd};
use crate::error::Result;
use crate::query::plan::{Boolean, Phrase, Plan, Rest, Words};
use crate::scoring::{self, Saturation, Score};

/// Terms are looked up this many at a time, between which the deadline is checked.
const TERMS_AT_ONCE: usize = 1024;

/// A plan with all that depends on the whole collection worked out.
pub(super) struct Weight<'a> {
    pub part: Part<'a>,
    pub options: &'a SearchOptions,
    pub average_length: f64,
    pub saturation: Saturation,
    pub root: Tree<'a>,
    /// In the order of the plan.
    terms: Vec<&'a str>,
    /// For each of `terms`, the offset of its list in each segment.
    offsets: Vec<Option<u64>>,
    /// The most that negative weights can take off a score.
    pub most_negative: f32,
}

pub(super) enum Node<'a> {
    Words(WordsWeight<'a>),
    /// Any plan with no score but a Boolean one.
    Condition(&'a Plan),
    AtLeast(usize, Vec<Node<'a>>),
    Constant(Box<Node<'a>>, Score),
    /// A number field, and its weight.
    ValueScore(&'a str, f32),
    Tree(Tree<'a>),
}

pub(super) struct WordsWeight<'a> {
    pub words: &'a Words,
    /// That of the words, unless the search does without it.
    pub rest: Option<&'a Rest>,
    /// The index of its first term among those of the plan.
    pub first_term: usize,
    pub idf: f64,
    pub df: u64,
    /// Of all the clause's repeats together.
    pub boost: f64,
}

/// What a scoring clause has to do with matching.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Occur {
    /// Only adds to the scores of the documents that match without it.
    Bonus,
    Optional,
    Required,
}

#[derive(Default)]
pub(super) struct Tree<'a> {
    /// By falling weight. Scores are added in this order.
    pub scored: Vec<(Node<'a>, Occur)>,
    pub filters: Vec<Node<'a>>,
    pub excluded: Vec<Node<'a>>,
    /// Whether one of the optional clauses must match, since none is required.
    pub needs_any: bool,
    weight: f32,
}

impl<'a> WordsWeight<'a> {
    /// Each with the number of its tier, and the index of its first term among those of the plan.
    pub fn members(&self) -> impl Iterator<Item = (usize, &'a Phrase, usize)> + use<'a> {
        let tiers = self.words.tiers.iter().enumerate();
        let members = tiers.flat_map(|(number, tier)| tier.iter().map(move |each| (number, each)));
        members.scan(self.first_term, |next, (number, member)| {
            let first = std::mem::replace(next, *next + member.terms.len());
            Some((number, member, first))
        })
    }

    pub fn weight(&self) -> f32 {
        (self.idf * self.boost) as f32
    }
}

impl<'a> Node<'a> {
    /// With no weights yet. Appends the plan's terms to `terms`.
    fn of(plan: &'a Plan, terms: &mut Vec<&'a str>) -> Self {
        match plan {
            Plan::Words(words) => {
                let first_term = terms.len();
                for member in words.tiers.iter().flatten() {
                    terms.extend(member.terms.iter().map(|(_, term)| &**term));
                }
                Self::Words(WordsWeight {
                    words,
                    rest: words.rest.as_deref(),
                    first_term,
                    idf: 0.0,
                    df: 0,
                    boost: words.boost.into(),
                })
            }
            Plan::Boolean(boolean) => Self::Tree(Tree::of(boolean, terms)),
            Plan::Constant { plan, score } => Self::Constant(Self::of(plan, terms).into(), *score),
            Plan::AtLeast(least, plans) => Self::AtLeast(
                *least,
                plans.iter().map(|plan| Self::of(plan, terms)).collect(),
            ),
            Plan::ValueScore { field, weight } => Self::ValueScore(field, *weight),
            _ => Self::Condition(plan),
        }
    }

    fn weight(&self) -> f32 {
        match self {
            Self::Words(words) => words.weight(),
            Self::Constant(_, score) => *score,
            // A value matches every document, and so has no pass of its own to lead.
            Self::Condition(_) | Self::AtLeast(..) | Self::ValueScore(..) => 0.0,
            Self::Tree(tree) => tree.weight,
        }
    }
}

impl<'a> Weight<'a> {
    /// With every word's weight 0, which takes no statistics.
    pub fn unscored(part: Part<'a>, plan: &'a Plan, options: &'a SearchOptions) -> Result<Self> {
        let mut terms = Vec::new();
        let root = match Node::of(plan, &mut terms) {
            Node::Tree(tree) => tree,
            only => Tree {
                scored: vec![(only, Occur::Required)],
                ..Tree::default()
            },
        };
        let mut offsets = Vec::new();
        for some in terms.chunks(TERMS_AT_ONCE) {
            options.check_cancelled()?;
            offsets.append(&mut part.locate_all(some)?);
        }
        Ok(Self {
            part,
            options,
            average_length: 0.0,
            saturation: options.bm25.saturation(0.0),
            root,
            terms,
            offsets,
            most_negative: 0.0,
        })
    }

    /// Works out the weights from `statistics`, or else from the corpus, which the part then is.
    pub fn score_by(&mut self, statistics: Option<&CorpusStatistics>) -> Result<()> {
        let corpus = self.part.corpus;
        let totals = statistics.unwrap_or(&corpus.totals);
        let tokens = statistics.map_or(corpus.tokens, CorpusStatistics::total_tokens);
        self.average_length = totals.average_length(tokens, &self.options.weights);
        self.saturation = self.options.bm25.saturation(self.average_length);
        let mut root = std::mem::take(&mut self.root);
        self.weigh_tree(&mut root, totals)?;
        self.root = root;
        Ok(())
    }

    /// Those of its part, for its terms.
    pub fn statistics(&self) -> Result<CorpusStatistics> {
        let mut statistics = corpus::totals(self.part.segments);
        for (index, &term) in self.terms.iter().enumerate() {
            self.options.check_cancelled()?;
            statistics.dfs.insert(term.to_owned(), self.live_df(index)?);
        }
        Ok(statistics)
    }

    pub fn segments(&self) -> impl Iterator<Item = SegmentOrd> + use<> {
        (self.part.first..self.part.first + self.part.segments.len()).map(SegmentOrd::new)
    }

    pub fn has_segment(&self, segment: SegmentOrd) -> bool {
        segment.index().wrapping_sub(self.part.first) < self.part.segments.len()
    }

    /// Where the list of the plan's `term`th term lies in a segment.
    pub fn offset(&self, term: usize, segment: SegmentOrd) -> Option<u64> {
        self.offsets[term * self.part.segments.len() + segment.index() - self.part.first]
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn term(&self, term: usize) -> &'a str {
        self.terms[term]
    }

    fn live_df(&self, term: usize) -> Result<u64> {
        (self.part).live_df_at(&self.offsets[term * self.part.segments.len()..])
    }

    fn weigh_tree(&mut self, tree: &mut Tree, statistics: &CorpusStatistics) -> Result<()> {
        for (node, _) in &mut tree.scored {
            match node {
                Node::Words(words) => self.weigh_words(words, statistics)?,
                Node::Tree(tree) => self.weigh_tree(tree, statistics)?,
                Node::Constant(_, score) => self.most_negative -= score.min(0.0),
                Node::ValueScore(_, weight) => {
                    self.most_negative -= scoring::value_score(f64::MAX, *weight).min(0.0);
                }
                Node::Condition(_) | Node::AtLeast(..) => {}
            }
        }
        tree.join_repeats();
        tree.weight = tree.scored.iter().map(|(node, _)| node.weight()).sum();
        Ok(())
    }

    fn weigh_words(
        &mut self,
        words: &mut WordsWeight,
        statistics: &CorpusStatistics,
    ) -> Result<()> {
        let tiers = &words.words.tiers;
        let mut term = words.first_term;
        for (index, member) in tiers.iter().take(1).flatten().enumerate() {
            self.options.check_cancelled()?;
            let mut idf = 0.0;
            let mut least_df = u64::MAX;
            for _ in &member.terms {
                let given = statistics.df(self.terms[term]);
                let df = given.map_or_else(|| self.live_df(term), Ok)?;
                idf += self.options.bm25.idf.of(df, statistics.documents);
                least_df = least_df.min(df);
                term += 1;
            }
            if index == 0 || idf < words.idf {
                words.idf = idf;
                words.df = least_df;
            }
        }
        self.most_negative -=
            scoring::least_tier_score(words.weight(), tiers.len(), &self.saturation);
        Ok(())
    }
}

impl<'a> Tree<'a> {
    fn of(mut boolean: &'a Boolean, terms: &mut Vec<&'a str>) -> Self {
        let mut tree = Self::default();
        loop {
            tree.filters
                .extend(boolean.filter.iter().map(|plan| Node::of(plan, terms)));
            tree.excluded
                .extend(boolean.must_not.iter().map(|plan| Node::of(plan, terms)));
            // A query under filters and bonuses is pruned as well as it would be alone.
            let is_bonus =
                |plan: &Plan| matches!(plan, Plan::Constant { .. } | Plan::ValueScore { .. });
            let [Plan::Boolean(only)] = &boolean.must[..] else {
                break;
            };
            if !boolean.should.iter().all(is_bonus) {
                break;
            }
            let bonuses = boolean.should.iter();
            (tree.scored).extend(bonuses.map(|plan| (Node::of(plan, terms), Occur::Bonus)));
            boolean = only;
        }
        tree.needs_any = boolean.must.is_empty() && boolean.filter.is_empty();
        for (plans, occur) in [
            (&boolean.must, Occur::Required),
            (&boolean.should, Occur::Optional),
        ] {
            tree.scored
                .extend(plans.iter().map(|plan| (Node::of(plan, terms), occur)));
        }
        tree
    }

    /// Leaves out each rest whose own matches would score nothing, and says whether there was any.
    /// No score changes, unless a weight is negative.
    pub fn drop_unscored_rests(&mut self) -> bool {
        let is_alone = self.scored.len() == 1;
        let has_bonus = (self.scored.iter()).any(|(_, occur)| *occur == Occur::Bonus);
        let mut has_dropped = false;
        for (node, occur) in &mut self.scored {
            if is_alone || *occur == Occur::Optional && !(self.needs_any && has_bonus) {
                has_dropped |= match node {
                    Node::Words(words) => words.rest.take().is_some(),
                    Node::Tree(tree) => tree.drop_unscored_rests(),
                    _ => false,
                };
            }
        }
        has_dropped
    }

    /// Makes one clause of those that are alike, and sorts them.
    pub fn join_repeats(&mut self) {
        self.scored.sort_by(|(a, _), (b, _)| compare(a, b));
        let before = self.scored.len();
        self.scored.dedup_by(|(repeat, occur), (kept, kept_occur)| {
            let alike = compare(repeat, kept).is_eq();
            let (true, Node::Words(repeat), Node::Words(kept)) = (alike, repeat, kept) else {
                return false;
            };
            kept.boost += repeat.boost;
            *kept_occur = (*occur).max(*kept_occur);
            true
        });
        let is_sorted = (self.scored).is_sorted_by(|(a, _), (b, _)| a.weight() >= b.weight());
        if self.scored.len() < before || !is_sorted {
            self.scored
                .sort_by(|(a, _), (b, _)| b.weight().total_cmp(&a.weight()));
        }
    }
}

/// Words by falling idf, with those that match the same way next to each other; then the rest.
fn compare(a: &Node, b: &Node) -> Ordering {
    match (a, b) {
        (Node::Words(a), Node::Words(b)) => {
            let (own, other) = (a.words, b.words);
            let alike =
                || (&own.tiers, &own.field, a.rest).cmp(&(&other.tiers, &other.field, b.rest));
            b.idf.total_cmp(&a.idf).then_with(alike)
        }
        _ => matches!(b, Node::Words(_)).cmp(&matches!(a, Node::Words(_))),
    }
}
