//! Gives a plan's words their weights, and fixes the order in which scores are added.

use std::cmp::Ordering;

use super::{Corpus, SearchOptions};
use crate::error::Result;
use crate::query::plan::{Boolean, Plan, Words};
use crate::scoring::{Idf, Saturation};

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

impl Node<'_> {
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
        options.validate(&corpus.fields)?;
        let average_length = corpus.average_length(&options.weights);
        let mut weighed = Self {
            corpus,
            options,
            average_length,
            saturation: options.bm25.saturation(average_length),
            root: Tree::default(),
            offsets: Vec::new(),
            most_negative: 0.0,
        };
        weighed.root = match weighed.node(plan)? {
            Node::Tree(tree) => tree,
            only => Tree {
                scored: vec![(only, true)],
                ..Tree::default()
            },
        };
        Ok(weighed)
    }

    /// Where the list of the plan's `term`th term lies in a segment.
    pub fn offset(&self, term: usize, segment: usize) -> Option<u64> {
        self.offsets[term * self.corpus.segments.len() + segment]
    }

    fn node(&mut self, plan: &'a Plan) -> Result<Node<'a>> {
        Ok(match plan {
            Plan::Words(words) => Node::Words(self.words(words)?),
            Plan::Boolean(boolean) => Node::Tree(self.tree(boolean)?),
            _ => Node::Condition(plan),
        })
    }

    fn words(&mut self, words: &'a Words) -> Result<WeighedWords<'a>> {
        self.options.go_on()?;
        // A negative weight would rank the better tiers below the worse.
        let form = if words.tiers.len() > 1 {
            Idf::Positive
        } else {
            self.options.bm25.idf
        };
        let first_term = self.offsets.len() / self.corpus.segments.len().max(1);
        let mut weighed = WeighedWords {
            words,
            first_term,
            idf: f64::INFINITY,
            df: 0,
            boost: words.boost.into(),
        };
        for (tier, members) in words.tiers.iter().enumerate() {
            for member in members {
                let (mut idf, mut least_df) = (0.0, u64::MAX);
                for (_, term) in &member.terms {
                    let df = self.corpus.locate(term, &mut self.offsets)?;
                    idf += form.of(df, self.corpus.documents);
                    least_df = least_df.min(df);
                }
                if tier == 0 && idf < weighed.idf {
                    (weighed.idf, weighed.df) = (idf, least_df);
                }
            }
        }
        self.most_negative -= weighed.weight().min(0.0) * self.saturation.limit();
        Ok(weighed)
    }

    fn tree(&mut self, mut boolean: &'a Boolean) -> Result<Tree<'a>> {
        let mut tree = Tree::default();
        loop {
            for plan in &boolean.filter {
                tree.filters.push(self.node(plan)?);
            }
            for plan in &boolean.must_not {
                tree.excluded.push(self.node(plan)?);
            }
            // A query under a filter is pruned as well as it would be alone.
            match (&boolean.must[..], &boolean.should[..]) {
                ([Plan::Boolean(only)], []) => boolean = only,
                _ => break,
            }
        }
        tree.needs_any = boolean.must.is_empty() && boolean.filter.is_empty();
        tree.scored
            .reserve(boolean.must.len() + boolean.should.len());
        for (plans, required) in [(&boolean.must, true), (&boolean.should, false)] {
            for plan in plans {
                tree.scored.push((self.node(plan)?, required));
            }
        }
        tree.join_repeats();
        tree.weight = tree.scored.iter().map(|(node, _)| node.weight()).sum();
        Ok(tree)
    }
}

impl Tree<'_> {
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
