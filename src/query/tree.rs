//! The nodes behind a [`Query`].
//!
//! No tree is ever deeper than the limit: one that would be is replaced by [`Kind::TooDeep`]. So
//! planning, printing and dropping may all recurse.

use std::sync::Arc;

use super::interval::Interval;
use super::least::Least;
use super::pattern::Source;
use super::widen::WeightedTerms;
use super::{Query, Synonyms};
use crate::codec::vector::Target;
use crate::document::{FieldKind, TimeZone};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub kind: Kind,
    pub modifiers: Modifiers,
    /// Levels of groups, this one included.
    depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Text {
        text: String,
        form: Form,
        /// Nothing follows in the text that the user typed, so the last word may be unfinished.
        last: bool,
    },
    /// Any of them.
    Terms(WeightedTerms),
    Condition(Condition),
    /// The matches of the query, each with this score.
    Constant(Query, f32),
    ValueScore {
        field: String,
        weight: f32,
    },
    Group(Join, Vec<(Role, Query)>),
    TooDeep,
}

/// What matches with no score.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition {
    Everything,
    /// All of no queries, which is everything too, but may be so by mistake.
    AllOfNone,
    Keyword {
        field: String,
        value: String,
    },
    Within {
        field: String,
        /// What the field must be.
        kind: FieldKind,
        interval: Interval,
    },
    Has(String),
    Ids(Arc<[String]>),
    IdPrefix(String),
    /// A field, and the least similarity of its vector to a target.
    Similar(String, Arc<Target>, f32),
    Pattern(String, Source),
}

/// How the words of a text are to match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// Each on its own, without the stop words.
    Plain,
    /// Each on its own: the words between the operators of the syntax.
    Bare,
    /// The operand of an operator. If it is several words, such as `x-ray`, they are a phrase.
    Operand,
    Phrase {
        slop: u32,
    },
    Prefix,
    /// A `*` stands for any part of a word.
    Wildcard,
    /// A quoted phrase with a `*` in it.
    WildPhrase {
        slop: u32,
    },
    /// `None` goes by each word's length.
    Fuzzy {
        edits: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Join {
    /// Made by the builder: the roles say everything.
    Built,
    /// Side by side in the syntax.
    List,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Should,
    Must,
    MustNot,
    Filter,
}

/// Settings for all the words under a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Modifiers {
    pub field: Option<Field>,
    pub boost: Option<f32>,
    pub all_words: bool,
    pub every_word: bool,
    pub as_you_type: bool,
    pub typos: bool,
    pub synonyms: Option<Synonyms>,
    pub least: Option<Least>,
    pub time_zone: Option<TimeZone>,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    /// Where the syntax names it. The builder gives none.
    pub offset: Option<usize>,
}

/// The offset only places a message, but whether there is one decides how a value is read.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.offset.is_some() == other.offset.is_some()
    }
}

impl Modifiers {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Query {
    pub(super) fn new(kind: Kind) -> Self {
        let depth = match &kind {
            Kind::Group(_, clauses) => {
                1 + clauses.iter().map(|(_, q)| q.0.depth).max().unwrap_or(0)
            }
            Kind::Constant(query, _) => 1 + query.0.depth,
            _ => 0,
        };
        let fits = depth <= limits::QUERY_DEPTH;
        Self(Arc::new(Node {
            kind: if fits { kind } else { Kind::TooDeep },
            modifiers: Modifiers::default(),
            depth,
        }))
    }

    pub(super) fn words(text: impl Into<String>, form: Form, last: bool) -> Self {
        let text = text.into();
        Self::new(Kind::Text { text, form, last })
    }

    pub(super) fn condition(condition: Condition) -> Self {
        Self::new(Kind::Condition(condition))
    }

    pub(super) fn modified(mut self, change: impl FnOnce(&mut Modifiers)) -> Self {
        change(&mut Arc::make_mut(&mut self.0).modifiers);
        self
    }

    /// A group of `self` in the role `own` and `other` in `role`. If `self` is already a group that
    /// starts with `own`, it grows instead, so that a chain of any length is one level.
    pub(super) fn joined(mut self, own: Role, role: Role, other: Self) -> Self {
        let grows = self.0.modifiers.is_empty()
            && other.0.depth < limits::QUERY_DEPTH
            && matches!(&self.0.kind, Kind::Group(Join::Built, clauses)
                if clauses.first().is_some_and(|(first, _)| *first == own));
        if !grows {
            return Self::new(Kind::Group(Join::Built, vec![(own, self), (role, other)]));
        }
        let node = Arc::make_mut(&mut self.0);
        node.depth = node.depth.max(other.0.depth + 1);
        if let Kind::Group(_, clauses) = &mut node.kind {
            clauses.push((role, other));
        }
        self
    }

    /// The query as a delete or an update takes it.
    pub(crate) fn for_change(self) -> Result<Self> {
        if self.tests_nothing() {
            return Err(Error::invalid(
                "the query's conditions are empty, so it would change every document; to do that, \
                 ask for everything",
            ));
        }
        Ok(self.every_word())
    }

    /// Whether it matches everything because a list, a prefix or a pattern is empty.
    pub(crate) fn tests_nothing(&self) -> bool {
        match &self.0.kind {
            Kind::Condition(Condition::AllOfNone) => true,
            Kind::Condition(Condition::IdPrefix(prefix)) => prefix.is_empty(),
            Kind::Condition(Condition::Pattern(_, source)) => source.matches_any_value(),
            Kind::Constant(query, _) => query.tests_nothing(),
            Kind::Group(_, clauses) => {
                let is_required = |role| matches!(role, Role::Must | Role::Filter);
                let mut each = clauses.iter();
                let excludes_none = each.clone().all(|(role, query)| {
                    *role != Role::MustNot
                        || matches!(&query.0.kind, Kind::Group(_, none) if none.is_empty())
                });
                excludes_none
                    && if each.clone().any(|(role, _)| is_required(*role)) {
                        each.all(|(role, query)| !is_required(*role) || query.tests_nothing())
                    } else {
                        each.any(|(role, query)| *role == Role::Should && query.tests_nothing())
                    }
            }
            _ => false,
        }
    }

    /// The conditions that every match of a parsed query must meet, on the fields that `is_filtered`.
    #[cfg(feature = "serde")]
    pub(crate) fn written_conditions(&self, is_filtered: &impl Fn(&str) -> bool) -> Self {
        match &self.0.kind {
            _ if self.is_condition(is_filtered) => Self::everything().filter(self),
            Kind::Group(join @ (Join::List | Join::And), clauses) => {
                (clauses.iter()).fold(Self::everything(), |all, (role, clause)| match role {
                    Role::MustNot if clause.is_condition(is_filtered) => all.must_not(clause),
                    Role::MustNot => all,
                    Role::Should if *join == Join::List && !clause.is_condition(is_filtered) => all,
                    _ => all.filter(clause.written_conditions(is_filtered)),
                })
            }
            _ => Self::everything(),
        }
    }

    #[cfg(feature = "serde")]
    fn is_condition(&self, is_filtered: &impl Fn(&str) -> bool) -> bool {
        match (&self.0.modifiers.field, &self.0.kind) {
            (Some(field), _) => is_filtered(&field.name),
            (None, Kind::Group(_, clauses)) => {
                !clauses.is_empty()
                    && clauses
                        .iter()
                        .all(|(_, query)| query.is_condition(is_filtered))
            }
            _ => false,
        }
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.0.depth > limits::QUERY_DEPTH
    }
}
