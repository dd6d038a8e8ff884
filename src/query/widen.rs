//! Adds the terms that feedback has chosen to a query, without loosening what the query requires.

use std::sync::Arc;

use super::Query;
use super::plan::{Boolean, Phrase, Plan, Vocabulary};
use super::planner::{MAX_BOOST, Planner, Scope};
use super::tree::{Form, Join, Kind, Modifiers, Role};
use crate::error::Result;

/// Terms as the index stores them, each with its weight.
pub(crate) type WeightedTerms = Arc<[(String, f32)]>;

impl Query {
    /// Documents with any of the terms.
    pub(crate) fn terms(terms: WeightedTerms) -> Self {
        Self::new(Kind::Terms(terms))
    }

    /// Makes `extra` an alternative to the query's main text, if any word of that may match.
    /// Otherwise, as under `all_words` or for a phrase, `extra` only adds to the matches' scores.
    pub(crate) fn widened(&self, extra: Self) -> Self {
        (self.with_alternative(&extra, 1.0)).unwrap_or_else(|| self.clone().should(extra))
    }

    /// `boost` is that of the groups around it, which `extra` has taken into account already.
    fn with_alternative(&self, extra: &Self, boost: f32) -> Option<Self> {
        let modifiers = &self.0.modifiers;
        let boost = boost * modifiers.boost.unwrap_or(1.0);
        if modifiers.all_words
            || modifiers.every_word
            || modifiers.least.is_some()
            || !boost.is_normal()
            || boost.recip() > MAX_BOOST
        {
            return None;
        }
        let kind = match &self.0.kind {
            Kind::Text {
                form: Form::Plain | Form::Bare,
                ..
            } => {
                let text = self.clone().modified(|own| *own = Modifiers::default());
                let extra = extra.clone().boost(boost.recip());
                Kind::Group(
                    Join::Built,
                    vec![(Role::Should, text), (Role::Should, extra)],
                )
            }
            Kind::Group(join, clauses) => {
                // The builder's first clause is the query that the others were added to.
                let main = match join {
                    Join::Built => clauses.first().map(|_| 0)?,
                    Join::List | Join::Or => clauses.iter().position(|(role, query)| {
                        *role == Role::Should && query.0.modifiers.field.is_none()
                    })?,
                    Join::And => return None,
                };
                let mut clauses = clauses.clone();
                clauses[main].1 = clauses[main].1.with_alternative(extra, boost)?;
                Kind::Group(*join, clauses)
            }
            _ => return None,
        };
        Some(Self::new(kind).modified(|own| *own = modifiers.clone()))
    }
}

impl<V: Vocabulary> Planner<'_, V> {
    pub fn weighted_terms(&mut self, terms: &[(String, f32)], scope: Scope) -> Result<Plan> {
        let mut any = Boolean::default();
        for (term, weight) in terms {
            let mut scope = scope;
            scope.boost = (scope.boost * weight).min(MAX_BOOST);
            any.add(
                Role::Should,
                self.clause(vec![vec![Phrase::term(term.clone())]], scope)?,
            );
        }
        Ok(any.finish())
    }
}
