//! Walks a query's tree and gives its plan.

use super::least::{Counted, Least};
use super::plan::{Boolean, Plan, Vocabulary};
use super::tree::{Field, Form, Join, Kind, Modifiers, Role};
use super::{Query, Synonyms};
use crate::analysis::Analyzer;
use crate::document::TimeZone;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// Small enough that no sum of scores overflows.
pub(super) const MAX_BOOST: f32 = 1e9;

/// Planning a term takes about a microsecond.
const CLAUSES_PER_CHECK: usize = 256;

/// Asks `vocabulary` nothing unless the query names a field or has a prefix or typos.
pub(crate) fn plan(
    query: &Query,
    analyzer: &Analyzer,
    vocabulary: &impl Vocabulary,
) -> Result<Plan> {
    let mut planner = Planner {
        analyzer,
        vocabulary,
        bytes: 0,
        clauses: 0,
        expansions: 0,
        corrected: 0,
        pattern_memory: 0,
        counted: None,
    };
    let scope = Scope {
        field: None,
        boost: 1.0,
        all_words: false,
        every_word: false,
        is_excluded: false,
        as_you_type: false,
        typos: false,
        synonyms: None,
        least: None,
        time_zone: None,
    };
    Ok(planner.node(query, scope)?.unwrap_or_else(Plan::nothing))
}

pub(super) fn too_deep() -> Error {
    let limit = limits::QUERY_DEPTH;
    let message = format!("the query is nested too deeply: the limit is {limit} levels");
    Error::new(ErrorKind::LimitExceeded, message)
}

pub(super) struct Planner<'a, V> {
    pub analyzer: &'a Analyzer,
    pub vocabulary: &'a V,
    bytes: usize,
    clauses: usize,
    /// Words so far that the dictionary was searched for.
    pub expansions: usize,
    /// Words so far that `with_typos` has applied to.
    pub corrected: usize,
    pub pattern_memory: usize,
    /// Where the text in hand is to put its words, if only some of them are required.
    pub counted: Option<Counted>,
}

/// The modifiers in force at a node.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub field: Option<&'a Field>,
    pub boost: f32,
    all_words: bool,
    every_word: bool,
    /// Whether an odd number of exclusions lie between the node and the one that has `every_word`.
    is_excluded: bool,
    pub as_you_type: bool,
    pub typos: bool,
    pub synonyms: Option<&'a Synonyms>,
    least: Option<Least>,
    pub time_zone: Option<&'a TimeZone>,
}

impl<'a> Scope<'a> {
    fn under(self, own: &'a Modifiers) -> Result<Self> {
        let factor = own.boost.unwrap_or(1.0);
        for boost in [factor, factor * self.boost] {
            if !(0.0..=MAX_BOOST).contains(&boost) {
                let message = format!("a boost must be from 0 to 1e9, and this one is {boost}");
                return Err(Error::invalid(message));
            }
        }
        Ok(Self {
            field: own.field.as_ref().or(self.field),
            // Drops the sign of -0.
            boost: (factor * self.boost).abs(),
            all_words: self.all_words || own.all_words,
            every_word: self.every_word || own.every_word,
            is_excluded: self.is_excluded && !own.every_word,
            as_you_type: self.as_you_type || own.as_you_type,
            typos: self.typos || own.typos,
            synonyms: own.synonyms.as_ref().or(self.synonyms),
            least: own.least.or(self.least),
            time_zone: own.time_zone.as_ref().or(self.time_zone),
        })
    }

    /// Someone who excludes "cat" does not mean "car" or "catalogue".
    fn in_role(mut self, role: Role) -> Self {
        self.as_you_type &= matches!(role, Role::Should | Role::Must);
        self.typos &= role != Role::MustNot;
        self.least = self
            .least
            .filter(|_| matches!(role, Role::Should | Role::Must));
        self.is_excluded ^= role == Role::MustNot;
        self
    }

    /// To ask more of an excluded text would exclude less.
    pub fn needs_every_word(&self) -> bool {
        self.every_word && !self.is_excluded
    }

    pub fn needs_all_words(&self) -> bool {
        self.all_words || self.needs_every_word()
    }
}

impl<V: Vocabulary> Planner<'_, V> {
    pub fn count(&mut self, clauses: usize) -> Result<()> {
        let passes_check =
            (self.clauses + clauses) / CLAUSES_PER_CHECK > self.clauses / CLAUSES_PER_CHECK;
        if passes_check {
            self.vocabulary.cancellation().check()?;
        }
        self.clauses += clauses;
        let what = "terms and conditions in a query";
        limits::check(self.clauses, limits::QUERY_CLAUSES, what)
    }

    /// `None` if the node has no words, which the syntax passes over as it does a space.
    fn node<'q>(&mut self, query: &'q Query, outer: Scope<'q>) -> Result<Option<Plan>> {
        let mut scope = outer.under(&query.0.modifiers)?;
        let has_words = is_loose_text(query) || matches!(query.0.kind, Kind::Group(Join::List, _));
        let Some(least) = scope
            .least
            .take_if(|_| has_words)
            .filter(|_| !scope.needs_all_words())
        else {
            return self.node_under(query, scope);
        };
        self.counted = Some(Counted::default());
        let plan = self.node_under(query, scope)?;
        let words = self.counted.take().unwrap_or_default().words;
        Ok(plan.map(|plan| least.narrow(plan, words)))
    }

    /// `scope` has the node's own modifiers.
    fn node_under<'q>(&mut self, query: &'q Query, scope: Scope<'q>) -> Result<Option<Plan>> {
        let plan = match &query.0.kind {
            Kind::Text { text, form, last } => {
                self.bytes += text.len();
                limits::check(self.bytes, limits::QUERY_BYTES, "bytes in a query")?;
                let mut scope = scope;
                scope.as_you_type &= *last;
                let plan = self.field_or_text(text, *form, scope)?;
                return self.count_if_empty(plan);
            }
            Kind::Group(Join::Built, clauses) => self.built(clauses, scope)?,
            Kind::Group(join, clauses) => {
                let plan = self.written(*join, clauses, scope)?;
                return self.count_if_empty(plan);
            }
            Kind::Condition(condition) => self.condition(condition)?,
            Kind::Constant(query, score) => {
                let plan = self.node(query, scope.in_role(Role::Filter))?;
                let plan = Box::new(plan.unwrap_or_else(Plan::nothing));
                let score = scope.amount(*score)?;
                Plan::Constant { plan, score }
            }
            Kind::ValueScore { field, weight } => {
                self.value_score(field, scope.amount(*weight)?)?
            }
            Kind::Terms(terms) => self.weighted_terms(terms, scope)?,
            Kind::TooDeep => return Err(too_deep()),
        };
        self.count(1)?;
        Ok(Some(plan))
    }

    /// Clones share their nodes, so even empty ones must count, or a small query could take for ever.
    fn count_if_empty(&mut self, plan: Option<Plan>) -> Result<Option<Plan>> {
        self.count(usize::from(plan.is_none()))?;
        Ok(plan)
    }

    fn built<'q>(&mut self, clauses: &'q [(Role, Query)], scope: Scope<'q>) -> Result<Plan> {
        let mut boolean = Boolean::default();
        for (role, query) in clauses {
            let plan = self.node(query, scope.in_role(*role))?;
            let mut plan = plan.unwrap_or_else(Plan::nothing);
            // An empty list of grants must stay a clause, or a facet that ignores the filters on its
            // own field would take the other alternatives for one of those.
            let is_condition = matches!(query.0.kind, Kind::Group(..) | Kind::Condition(_));
            if is_condition
                && matches!(role, Role::Should | Role::MustNot)
                && plan == Plan::nothing()
            {
                plan = Plan::Ids([].into());
            }
            boolean.add(*role, plan);
        }
        Ok(boolean.finish())
    }

    /// A group of the syntax.
    fn written<'q>(
        &mut self,
        join: Join,
        clauses: &'q [(Role, Query)],
        scope: Scope<'q>,
    ) -> Result<Option<Plan>> {
        let mut boolean = Boolean::default();
        let mut conditions = Vec::new();
        let mut is_empty = true;
        for (sign, query) in clauses {
            // A loose text counts its words itself, and any other clause is one.
            let mut counted =
                (self.counted).take_if(|_| *sign == Role::MustNot || !is_loose_text(query));
            let plan = self.node(query, scope.in_role(*sign))?;
            if let (Some(counted), Some(plan)) = (&mut counted, &plan)
                && *sign != Role::MustNot
                && plan.has_score()
            {
                counted.add(query.to_string(), plan);
            }
            self.counted = counted.or(self.counted.take());
            let Some(plan) = plan else {
                continue;
            };
            is_empty = false;
            match (join, *sign) {
                (Join::Or, Role::MustNot) => boolean.add(Role::Should, all_but(plan)),
                (Join::Or, _) => boolean.add(Role::Should, plan),
                (_, Role::MustNot) => boolean.add(Role::MustNot, plan),
                // In `tag:(red blue)` the conditions are alternatives, as words would be.
                (Join::List, _) if scope.field.is_none() && !plan.has_score() => {
                    conditions.push(plan);
                }
                (Join::List, Role::Should) if !scope.needs_all_words() => {
                    boolean.add(Role::Should, plan)
                }
                _ => boolean.add(Role::Must, plan),
            }
        }
        if is_empty {
            return Ok(None);
        }
        if !boolean.requires() && boolean.should.is_empty() && !boolean.must_not.is_empty() {
            boolean.add(Role::Filter, Plan::Everything);
        }
        if conditions.is_empty() {
            return Ok(Some(boolean.finish()));
        }
        // The conditions narrow what the rest matches; they do not make its words optional.
        let mut narrowed = Boolean::default();
        if boolean != Boolean::default() {
            narrowed.add(Role::Must, boolean.finish());
        }
        for condition in conditions {
            narrowed.add(Role::Filter, condition);
        }
        Ok(Some(narrowed.finish()))
    }
}

/// Whether its words match each on its own.
fn is_loose_text(query: &Query) -> bool {
    matches!(
        query.0.kind,
        Kind::Text {
            form: Form::Plain | Form::Bare,
            ..
        }
    )
}

fn all_but(plan: Plan) -> Plan {
    let mut boolean = Boolean::default();
    boolean.add(Role::Filter, Plan::Everything);
    boolean.add(Role::MustNot, plan);
    boolean.finish()
}
