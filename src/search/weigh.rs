//! Gives a plan's words their weights, and fixes the order in which scores are added.

use std::cmp::Ordering;

use super::{Corpus, SearchOptions};
use crate::error::Result;
use crate::query::plan::{Boolean, Plan, Words};
use crate::scoring::{Bm25Idf, Saturation};

/// A plan with all that depends on the whole corpus worked out.
pub(super) struct Weighed<'a> {
    pub corpus: &'a Corpus,
    pub options: &'a SearchOptions,
    pub average_length: f64,
    pub saturation: Saturation,
    pub root: Tree<'a>,
    /// For each term in the order of the plan, the offset of its list in each segment.
    offsets: Vec<Option<u64>>,
    /// The most that negative weights can take off a score.
    pub most_negative: f32,
}

pub(super) enum Node<'a> {
    Words(WeighedWords<'a>),
    /// Any plan but words or a Boolean one.
    Condition(&'a Plan),
    Tree(Tree<'a>),
}

pub(super) struct WeighedWords<'a> {
    pub words: &'a Words,
    /// The number, in the order of the plan, of its first term.
    pub first_term: usize,
    pub idf: f64,
    pub df: u64,
    /// Of all the clause's repeats together.
    pub boost: f64,
}

#[derive(Default)]
pub(super) struct Tree<'a> {
    /// By falling weight, each with whether it is required. Scores are added in this order.
    pub scored: Vec<(Node<'a>, bool)>,
    pub filters: Vec<Node<'a>>,
    pub excluded: Vec<Node<'a>>,
    /// Whether one of `scored` must match, although none is required.
    pub needs_any: bool,
    weight: f32,
}

impl WeighedWords<'_> {
    pub fn weight(&self) -> f32 {
        (self.idf * self.boost) as f32
    }
}

impl<'a> Node<'a> {
    /// With no weights yet. Appends the plan's terms to `terms`.
    fn of(plan: &'a Plan, terms: &mut Vec<&'a str>) -> Self {
        match plan {
            Plan::Words(words) => {
                let (first_term, members) = (terms.len(), words.tiers.iter().flatten());
                terms.extend(
                    members
                        .flat_map(|member| &member.terms)
                        .map(|(_, term)| &**term),
                );
                Self::Words(WeighedWords {
                    words,
                    first_term,
                    idf: 0.0,
                    df: 0,
                    boost: words.boost.into(),
                })
            }
            Plan::Boolean(boolean) => Self::Tree(Tree::of(boolean, terms)),
            _ => Self::Condition(plan),
        }
    }

    fn weight(&self) -> f32 {
        match self {
            Self::Words(words) => words.weight(),
            Self::Condition(_) => 0.0,
            Self::Tree(tree) => tree.weight,
        }
    }
}

impl<'a> Weighed<'a> {
    pub fn new(corpus: &'a Corpus, plan: &'a Plan, options: &'a SearchOptions) -> Result<Self> {
        Self::of(corpus, plan, options, true)
    }

    /// With every weight 0, which takes no statistics.
    pub fn unscored(
        corpus: &'a Corpus,
        plan: &'a Plan,
        options: &'a SearchOptions,
    ) -> Result<Self> {
        Self::of(corpus, plan, options, false)
    }

    fn of(
        corpus: &'a Corpus,
        plan: &'a Plan,
        options: &'a SearchOptions,
        is_scored: bool,
    ) -> Result<Self> {
        options.validate(&corpus.fields)?;
        let average_length = corpus.average_length(&options.weights);
        let mut terms = Vec::new();
        let mut root = match Node::of(plan, &mut terms) {
            Node::Tree(tree) => tree,
            only => Tree {
                scored: vec![(only, true)],
                ..Tree::default()
            },
        };
        let mut weighed = Self {
            corpus,
            options,
            average_length,
            saturation: options.bm25.saturation(average_length),
            root: Tree::default(),
            offsets: corpus.locate_all(&terms)?,
            most_negative: 0.0,
        };
        if is_scored {
            weighed.tree(&mut root)?;
        } else {
            root.join_repeats();
        }
        Ok(Self { root, ..weighed })
    }

    /// Where the list of the plan's `term`th term lies in a segment.
    pub fn offset(&self, term: usize, segment: usize) -> Option<u64> {
        self.offsets[term * self.corpus.segments.len() + segment]
    }

    fn tree(&mut self, tree: &mut Tree) -> Result<()> {
        for (node, _) in &mut tree.scored {
            match node {
                Node::Words(words) => self.words(words)?,
                Node::Tree(tree) => self.tree(tree)?,
                Node::Condition(_) => {}
            }
        }
        tree.join_repeats();
        tree.weight = tree.scored.iter().map(|(node, _)| node.weight()).sum();
        Ok(())
    }

    fn words(&mut self, weighed: &mut WeighedWords) -> Result<()> {
        self.options.check_cancelled()?;
        let (tiers, mut term) = (&weighed.words.tiers, weighed.first_term);
        // A negative weight would rank the better tiers below the worse.
        let form = if tiers.len() > 1 {
            Bm25Idf::Positive
        } else {
            self.options.bm25.idf
        };
        for (place, member) in tiers.iter().take(1).flatten().enumerate() {
            let (mut idf, mut least_df) = (0.0, u64::MAX);
            for _ in &member.terms {
                let df = self
                    .corpus
                    .live_df_at(&self.offsets[term * self.corpus.segments.len()..])?;
                idf += form.of(df, self.corpus.documents);
                (least_df, term) = (least_df.min(df), term + 1);
            }
            if place == 0 || idf < weighed.idf {
                (weighed.idf, weighed.df) = (idf, least_df);
            }
        }
        self.most_negative -= weighed.weight().min(0.0) * self.saturation.limit();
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
            // A query under a filter is pruned as well as it would be alone.
            match (&boolean.must[..], &boolean.should[..]) {
                ([Plan::Boolean(only)], []) => boolean = only,
                _ => break,
            }
        }
        tree.needs_any = boolean.must.is_empty() && boolean.filter.is_empty();
        for (plans, required) in [(&boolean.must, true), (&boolean.should, false)] {
            tree.scored
                .extend(plans.iter().map(|plan| (Node::of(plan, terms), required)));
        }
        tree
    }

    /// Makes one clause of those that are alike, and sorts them.
    fn join_repeats(&mut self) {
        self.scored.sort_by(|(a, _), (b, _)| compare(a, b));
        let before = self.scored.len();
        self.scored
            .dedup_by(|(repeat, required), (kept, kept_required)| {
                let alike = compare(repeat, kept).is_eq();
                let (true, Node::Words(repeat), Node::Words(kept)) = (alike, repeat, kept) else {
                    return false;
                };
                kept.boost += repeat.boost;
                *kept_required |= *required;
                true
            });
        if self.scored.len() < before
            || !self
                .scored
                .is_sorted_by(|(a, _), (b, _)| a.weight() >= b.weight())
        {
            self.scored
                .sort_by(|(a, _), (b, _)| b.weight().total_cmp(&a.weight()));
        }
    }
}

/// Words by falling idf, with those that match the same way next to each other; then the rest.
fn compare(a: &Node, b: &Node) -> Ordering {
    match (a, b) {
        (Node::Words(a), Node::Words(b)) => {
            let alike = || (&a.words.tiers, &a.words.field).cmp(&(&b.words.tiers, &b.words.field));
            b.idf.total_cmp(&a.idf).then_with(alike)
        }
        _ => matches!(b, Node::Words(_)).cmp(&matches!(a, Node::Words(_))),
    }
}
