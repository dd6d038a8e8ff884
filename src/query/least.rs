//! Requires some of a query's words, whichever they are.

use std::fmt;

use super::plan::{Boolean, Plan};
use super::tree::Role;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Least {
    Words(usize),
    Percent(u8),
}

impl Least {
    /// `plan`, narrowed to the documents that match enough of `words`.
    pub fn narrow(self, plan: Plan, words: Vec<Plan>) -> Plan {
        let wanted = match self {
            Self::Words(count) => count,
            Self::Percent(percent) => words.len() * usize::from(percent) / 100,
        };
        let least = wanted.min(words.len());
        if least < 2 {
            return plan;
        }
        let mut narrowed = Boolean::default();
        narrowed.add(Role::Must, plan);
        narrowed.add(Role::Filter, Plan::AtLeast(least, words));
        narrowed.finish()
    }
}

impl fmt::Display for Least {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Words(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// The different words of a text or of a list in the syntax, for a [`Least`] to count.
#[derive(Default)]
pub(super) struct Counted {
    names: std::collections::HashSet<String>,
    pub words: Vec<Plan>,
}

impl Counted {
    /// Words with one `name` count once.
    pub fn add(&mut self, name: String, plan: &Plan) {
        if self.names.insert(name) {
            self.words.push(plan.clone());
        }
    }
}
