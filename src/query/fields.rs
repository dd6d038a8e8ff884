//! Clauses that name a field, checked against what the index knows of it.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use super::plan::{Boolean, Plan, Vocabulary};
use super::planner::{Planner, Scope};
use super::tree::{Field, Form, Role};
use crate::document::{FieldKind, Number};
use crate::error::{Error, Result};

type Bounds = (Bound<Number>, Bound<Number>);

impl<V: Vocabulary> Planner<'_, V> {
    pub fn keyword(&self, field: &str, value: &str) -> Result<Plan> {
        let known = self.has_field(field, FieldKind::Keyword, None)?;
        let (field, value) = (field.to_owned(), value.to_owned());
        Ok(match known {
            true => Plan::Keyword { field, value },
            false => Plan::nothing(),
        })
    }

    pub fn range(&self, field: &str, bounds: Bounds) -> Result<Plan> {
        let is_nan =
            |bound| matches!(bound, Included::<Number>(n) | Excluded(n) if n.as_f64().is_nan());
        if is_nan(bounds.0) || is_nan(bounds.1) {
            let message = format!("a bound of the range for {field:?} is not a number");
            return Err(Error::invalid(message));
        }
        let known = self.has_field(field, FieldKind::Number, None)?;
        let field = field.to_owned();
        Ok(match known {
            true => Plan::Range { field, bounds },
            false => Plan::nothing(),
        })
    }

    /// In the syntax, the text after a keyword or number field is a value to filter by.
    pub fn field_or_text(&mut self, text: &str, form: Form, scope: Scope) -> Result<Option<Plan>> {
        let Some(Field { name, offset }) = scope.field else {
            return self.text(text, form, scope);
        };
        match (self.vocabulary.field_kind(name), *offset) {
            (Some(kind @ (FieldKind::Keyword | FieldKind::Number)), Some(at)) => {
                let values = match form {
                    Form::Bare => text.split_whitespace().collect(),
                    Form::Operand | Form::Phrase { slop: 0 } => vec![text],
                    _ => {
                        let message = format!("{name:?} is a {kind} field, and takes no * or ~");
                        return Err(Error::syntax(at, message));
                    }
                };
                self.count(values.len())?;
                let mut boolean = Boolean::default();
                for value in values {
                    let plan = match kind {
                        FieldKind::Keyword => self.keyword(name, value)?,
                        _ => self.range(name, read_bounds(name, value, at)?)?,
                    };
                    boolean.add(scope.role_of_a_word(), plan);
                }
                Ok(Some(boolean.finish()))
            }
            _ if self.has_field(name, FieldKind::Text, *offset)? => self.text(text, form, scope),
            _ => self.count(1).map(|()| Some(Plan::nothing())),
        }
    }

    /// A field that the index lacks is most likely misspelt, and so an error. The exception is an
    /// index with no fields yet, where an application's first search must simply find nothing.
    fn has_field(&self, name: &str, wanted: FieldKind, offset: Option<usize>) -> Result<bool> {
        let message = match self.vocabulary.field_kind(name) {
            Some(kind) if kind == wanted => return Ok(true),
            Some(kind) if kind.is_text() && wanted == FieldKind::Text => return Ok(true),
            Some(kind) if kind.is_keyword() && wanted == FieldKind::Keyword => return Ok(true),
            Some(FieldKind::Stored) => {
                format!("the field {name:?} is only stored, so it cannot be searched")
            }
            Some(kind) => format!("{name:?} is a {kind} field, and this needs a {wanted} field"),
            None => {
                let mut names = self.vocabulary.field_names();
                if names.is_empty() {
                    return Ok(false);
                }
                names.sort_unstable();
                names.dedup();
                let shown: Vec<_> = names.iter().take(20).map(|n| format!("{n:?}")).collect();
                let more = if names.len() > shown.len() {
                    ", …"
                } else {
                    ""
                };
                let hint = offset.map_or("", |_| "; write \\: for a colon in a word");
                let shown = shown.join(", ");
                format!("the index has no field {name:?}, only {shown}{more}{hint}")
            }
        };
        Err(match offset {
            Some(at) => Error::syntax(at, message),
            None => Error::invalid(message),
        })
    }
}

impl Scope<'_> {
    pub fn role_of_a_word(&self) -> Role {
        match self.all_words {
            true => Role::Must,
            false => Role::Should,
        }
    }
}

fn read_bounds(field: &str, value: &str, at: usize) -> Result<Bounds> {
    bounds(value).ok_or_else(|| {
        let forms = "5, >5, >=5, <5, <=5 or 5..10";
        let message = format!("{field:?} is a number field, so it takes {forms}, not {value:?}");
        Error::syntax(at, message)
    })
}

fn bounds(value: &str) -> Option<Bounds> {
    if let Some((low, high)) = value.split_once("..") {
        let end = |text: &str| match text {
            "" => Some(Unbounded),
            _ => text.parse().ok().map(Included),
        };
        // `1...5` would otherwise read as 1 to 0.5.
        return end(low).zip(end(high)).filter(|_| !high.starts_with('.'));
    }
    let digits = value.trim_start_matches(['<', '>', '=']);
    let number = digits.parse().ok()?;
    match &value[..value.len() - digits.len()] {
        "" | "=" => Some((Included(number), Included(number))),
        ">" => Some((Excluded(number), Unbounded)),
        ">=" => Some((Included(number), Unbounded)),
        "<" => Some((Unbounded, Excluded(number))),
        "<=" => Some((Unbounded, Included(number))),
        _ => None,
    }
}
