//! Builds Boolean plans that are as flat as their meaning allows, so that they take the fast paths.

use std::collections::HashMap;

use super::plan::{Boolean, Plan};
use super::tree::Role;

impl Boolean {
    pub(super) fn add(&mut self, role: Role, plan: Plan) {
        match (role, plan) {
            (Role::Should, Plan::Boolean(inner)) if inner.is_union() => {
                append(&mut self.should, inner.should);
            }
            (Role::MustNot, Plan::Boolean(inner)) if inner.is_union() => {
                append(&mut self.must_not, inner.should);
            }
            (Role::Must | Role::Filter, Plan::Boolean(inner)) if inner.requires() => {
                if role == Role::Must {
                    append(&mut self.must, inner.must);
                    append(&mut self.should, inner.should);
                } else {
                    append(&mut self.filter, inner.must);
                }
                append(&mut self.filter, inner.filter);
                append(&mut self.must_not, inner.must_not);
            }
            (Role::Should, plan) => self.should.push(plan),
            (Role::MustNot, plan) => self.must_not.push(plan),
            (Role::Must, plan) if plan.has_score() => self.must.push(plan),
            (Role::Must | Role::Filter, plan) => self.filter.push(plan),
        }
    }

    /// Whether the `should` clauses are optional.
    pub(super) fn requires(&self) -> bool {
        !self.must.is_empty() || !self.filter.is_empty()
    }

    fn is_union(&self) -> bool {
        !self.requires() && self.must_not.is_empty()
    }

    pub(super) fn finish(mut self) -> Plan {
        join_intervals(&mut self.should);
        join_intervals(&mut self.must_not);
        if !self.filter.is_empty() {
            self.filter.retain(|plan| *plan != Plan::Everything);
            if !self.requires() {
                self.filter.push(Plan::Everything);
            }
        }
        if self.should.is_empty()
            && self.filter.is_empty()
            && let [Plan::Boolean(only)] = &mut self.must[..]
        {
            only.must_not.append(&mut self.must_not);
        }
        let positive = self.must.len() + self.should.len() + self.filter.len();
        if positive == 1 && self.must_not.is_empty() {
            let filter = self.filter.pop_if(|plan| !plan.has_score());
            if let Some(only) = filter.or(self.must.pop()).or(self.should.pop()) {
                return only;
            }
        }
        Plan::Boolean(self)
    }
}

/// Makes one clause of the alternatives that are intervals of one field, so that any number of them
/// take one look at its column.
fn join_intervals(alternatives: &mut Vec<Plan>) {
    if !alternatives
        .iter()
        .any(|plan| matches!(plan, Plan::Values { .. }))
    {
        return;
    }
    let mut indexes = HashMap::new();
    for mut plan in std::mem::take(alternatives) {
        if let Plan::Values { field, intervals } = &mut plan {
            let index = *indexes.entry(field.clone()).or_insert(alternatives.len());
            if let Some(Plan::Values {
                intervals: kept, ..
            }) = alternatives.get_mut(index)
            {
                kept.append(intervals);
                continue;
            }
        }
        alternatives.push(plan);
    }
}

fn append(to: &mut Vec<Plan>, mut more: Vec<Plan>) {
    if to.is_empty() {
        *to = more;
    } else {
        to.append(&mut more);
    }
}

impl Plan {
    pub(super) fn nothing() -> Self {
        Self::Boolean(Boolean::default())
    }

    /// Whether anything in it counts towards a score.
    pub fn has_score(&self) -> bool {
        match self {
            Self::Words(_) | Self::Constant { .. } | Self::ValueScore { .. } => true,
            Self::Boolean(inner) => inner.must.iter().chain(&inner.should).any(Self::has_score),
            _ => false,
        }
    }

    /// The same without the conditions that every match must meet and that name `field` alone.
    pub fn without_filters_on(&self, field: &str) -> Self {
        let Self::Boolean(inner) = self else {
            let is_dropped = self.is_filter_on(field);
            return if is_dropped {
                Self::Everything
            } else {
                self.clone()
            };
        };
        if self.is_filter_on(field) {
            return Self::Everything;
        }
        let relaxed = |plans: &[Self]| {
            plans
                .iter()
                .map(|plan| plan.without_filters_on(field))
                .collect()
        };
        let others = inner
            .must_not
            .iter()
            .filter(|plan| !plan.is_filter_on(field));
        Self::Boolean(Boolean {
            must: relaxed(&inner.must),
            should: inner.should.clone(),
            filter: relaxed(&inner.filter),
            must_not: others.cloned().collect(),
        })
    }

    fn is_filter_on(&self, name: &str) -> bool {
        match self {
            Self::Keyword { field, .. }
            | Self::Values { field, .. }
            | Self::Pattern { field, .. } => field == name,
            Self::Boolean(inner) => {
                let lists = [&inner.must, &inner.should, &inner.filter, &inner.must_not];
                let clauses = lists.into_iter().flatten();
                let mut clauses = clauses.filter(|plan| **plan != Self::Everything).peekable();
                clauses.peek().is_some() && clauses.all(|plan| plan.is_filter_on(name))
            }
            _ => false,
        }
    }
}
