//! Builds Boolean plans that are as flat as their meaning allows, so that they take the fast paths.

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

fn append(to: &mut Vec<Plan>, mut more: Vec<Plan>) {
    match to.is_empty() {
        true => *to = more,
        false => to.append(&mut more),
    }
}

impl Plan {
    pub(super) fn nothing() -> Self {
        Self::Boolean(Boolean::default())
    }

    /// Whether there are words that count towards a score.
    pub(super) fn has_score(&self) -> bool {
        match self {
            Self::Words(_) => true,
            Self::Boolean(inner) => inner.must.iter().chain(&inner.should).any(Self::has_score),
            _ => false,
        }
    }
}
