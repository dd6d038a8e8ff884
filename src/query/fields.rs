//! Clauses that name a field, checked against what the index knows of it.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use super::interval::Interval;
use super::pattern::{Pattern, Source};
use super::plan::{Boolean, Plan, Vocabulary};
use super::planner::{MAX_BOOST, Planner, Scope};
use super::tree::{Condition, Field, Form, Role};
use crate::analysis::canonical;
use crate::document::{FieldKind, Number, TimeZone};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// Up to this many keywords are quicker to find by their lists than by the field's column.
const LISTED_KEYWORDS: usize = 8;

impl<V: Vocabulary> Planner<'_, V> {
    pub fn condition(&mut self, condition: &Condition) -> Result<Plan> {
        match condition {
            Condition::Everything | Condition::AllOfNone => Ok(Plan::Everything),
            Condition::Keyword { field, value } => self.keyword(field, value),
            Condition::Within {
                field,
                kind,
                interval,
            } => self.within(field, *kind, interval.clone()),
            Condition::Has(field) => match self.vocabulary.field_kind(field) {
                Some(kind) if kind.is_keyword() || kind.is_numeric() => {
                    self.within(field, kind, Interval::Any)
                }
                Some(kind) if kind.is_vector() => Ok(Plan::HasVector(field.clone(), None)),
                _ => self.on_field(field, FieldKind::Text, Plan::HasText(field.clone())),
            },
            Condition::Similar(field, target, least) => Ok(Plan::HasVector(
                field.clone(),
                Some((target.clone(), *least)),
            )),
            Condition::Ids(ids) => Ok(Plan::Ids(ids.clone())),
            Condition::IdPrefix(prefix) => Ok(Plan::IdPrefix(prefix.clone())),
            Condition::Pattern(field, source) => self.pattern(field, source),
        }
    }

    fn pattern(&mut self, field: &str, source: &Source) -> Result<Plan> {
        self.vocabulary.cancellation().check()?;
        let pattern = Pattern::new(source)?;
        self.pattern_memory += pattern.memory();
        let what = "bytes of compiled patterns in a query";
        limits::check(self.pattern_memory, limits::QUERY_REGEX_MEMORY, what)?;
        let plan = Plan::Pattern {
            field: field.to_owned(),
            pattern: pattern.into(),
        };
        match self.vocabulary.field_kind(field) {
            Some(kind) if kind.is_keyword() => Ok(plan),
            Some(FieldKind::Text | FieldKind::Stored) if self.vocabulary.stores_documents() => {
                Ok(plan)
            }
            Some(FieldKind::Text | FieldKind::Stored | FieldKind::UnstoredText) => {
                let message = format!(
                    "a substring or a pattern needs the text of {field:?}, which is not stored"
                );
                Err(Error::new(ErrorKind::NotStored, message))
            }
            _ => self.on_field(field, FieldKind::Text, plan),
        }
    }

    pub fn value_score(&self, name: &str, weight: f32) -> Result<Plan> {
        let field = name.to_owned();
        self.on_field(name, FieldKind::Number, Plan::ValueScore { field, weight })
    }

    fn keyword(&self, field: &str, value: &str) -> Result<Plan> {
        let (name, value) = (field.to_owned(), canonical::composed(value).into_owned());
        let plan = if canonical::has_one_form(&value) {
            Plan::Keyword { field: name, value }
        } else {
            let intervals = vec![Interval::keyword_set(vec![value])];
            Plan::Values {
                field: name,
                intervals,
            }
        };
        self.on_field(field, FieldKind::Keyword, plan)
    }

    fn within(&self, field: &str, kind: FieldKind, interval: Interval) -> Result<Plan> {
        if interval.has_nan() {
            let message = format!("a bound of the range for {field:?} is not a number");
            return Err(Error::invalid(message));
        }
        if let Interval::KeywordSet(few) = &interval
            && (1..=LISTED_KEYWORDS).contains(&few.len())
        {
            let mut any = Boolean::default();
            for value in few.iter() {
                any.add(Role::Should, self.keyword(field, value)?);
            }
            return Ok(any.finish());
        }
        let plan = Plan::Values {
            field: field.to_owned(),
            intervals: vec![interval],
        };
        self.on_field(field, kind, plan)
    }

    /// `plan`, if the index has the field as `kind`.
    fn on_field(&self, field: &str, kind: FieldKind, plan: Plan) -> Result<Plan> {
        let is_known = self.has_field(field, kind, None)?;
        Ok(if is_known { plan } else { Plan::nothing() })
    }

    /// In the syntax, the text after a keyword, number or date field is a value to filter by.
    pub fn field_or_text(&mut self, text: &str, form: Form, scope: Scope) -> Result<Option<Plan>> {
        let Some(Field { name, offset }) = scope.field else {
            return self.text(text, form, scope);
        };
        match (self.vocabulary.field_kind(name), *offset) {
            (Some(kind @ (FieldKind::Keyword | FieldKind::Number | FieldKind::Date)), Some(at)) => {
                let values = match form {
                    Form::Bare => text.split_whitespace().collect(),
                    Form::Operand | Form::Phrase { slop: 0 } | Form::WildPhrase { slop: 0 } => {
                        vec![text]
                    }
                    _ => {
                        let message = format!("{name:?} is a {kind} field, and takes no * or ~");
                        return Err(Error::syntax(at, message));
                    }
                };
                self.count(values.len())?;
                let mut boolean = Boolean::default();
                for value in values {
                    let plan = match kind {
                        FieldKind::Keyword
                            if matches!(form, Form::Phrase { .. } | Form::WildPhrase { .. }) =>
                        {
                            self.keyword(name, value)?
                        }
                        FieldKind::Keyword => self.keyword_or_range(name, value)?,
                        _ => {
                            let zone = scope.time_zone.cloned().unwrap_or_default();
                            self.within(name, kind, read_interval((name, kind), value, &zone, at)?)?
                        }
                    };
                    boolean.add(scope.role_of_a_word(), plan);
                }
                Ok(Some(boolean.finish()))
            }
            _ if self.has_field(name, FieldKind::Text, *offset)? => self.text(text, form, scope),
            _ => self.count(1).map(|()| Some(Plan::nothing())),
        }
    }

    /// `>=m` and `<2026` are comparisons, unless a document has that very keyword. `<none>` is none.
    fn keyword_or_range(&self, field: &str, value: &str) -> Result<Plan> {
        let (operator, operand) = split_operator(value);
        let is_comparison = match operator {
            ">=" | "<=" => !operand.is_empty(),
            ">" | "<" => operand.starts_with(|c: char| c.is_ascii_digit()),
            _ => false,
        };
        if !is_comparison || self.vocabulary.has_keyword(field, value)? {
            return self.keyword(field, value);
        }
        match compared(operator, operand.to_owned(), operand.to_owned()) {
            Some((low, high)) => {
                self.within(field, FieldKind::Keyword, Interval::Keywords(low, high))
            }
            None => self.keyword(field, value),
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
        if self.needs_all_words() {
            Role::Must
        } else {
            Role::Should
        }
    }

    /// A constant score or a value's weight, under the boosts in force.
    pub fn amount(&self, amount: f32) -> Result<f32> {
        let boosted = amount * self.boost;
        if !(-MAX_BOOST..=MAX_BOOST).contains(&boosted) {
            let message =
                format!("a score to add must be from -1e9 to 1e9, and this one is {boosted}");
            return Err(Error::invalid(message));
        }
        Ok(boosted)
    }
}

fn read_interval(
    (field, kind): (&str, FieldKind),
    value: &str,
    zone: &TimeZone,
    at: usize,
) -> Result<Interval> {
    let instants = |text: &str| {
        let (first, last) = zone.instants(text).ok()?.into_inner();
        Some((first.as_micros().into(), last.as_micros().into()))
    };
    let (interval, forms) = match kind {
        FieldKind::Date => (
            interval(value, instants),
            "2026-01-31, >2026-01-31, <=2026-01-31T12:00 or 2026-01-01..2026-01-31",
        ),
        _ => (
            interval(value, |text| {
                text.parse().ok().map(|number| (number, number))
            }),
            "5, >5, >=5, <5, <=5 or 5..10",
        ),
    };
    interval.ok_or_else(|| {
        let message = format!("{field:?} is a {kind} field, so it takes {forms}, not {value:?}");
        Error::syntax(at, message)
    })
}

/// `read` gives the least and the greatest number that an operand stands for.
fn interval(value: &str, read: impl Fn(&str) -> Option<(Number, Number)>) -> Option<Interval> {
    if let Some((low, high)) = value.split_once("..") {
        let end = |text: &str| match text {
            "" => Some(Unbounded),
            _ => read(text).map(Included),
        };
        // `1...5` would otherwise read as 1 to 0.5.
        let (low, high) = end(low).zip(end(high)).filter(|_| !high.starts_with('.'))?;
        return Some(Interval::Numbers(
            low.map(|(least, _)| least),
            high.map(|(_, most)| most),
        ));
    }
    let (operator, operand) = split_operator(value);
    let (least, most) = read(operand)?;
    compared(operator, least, most).map(|(low, high)| Interval::Numbers(low, high))
}

fn split_operator(value: &str) -> (&str, &str) {
    let operand = value.trim_start_matches(['<', '>', '=']);
    value.split_at(value.len() - operand.len())
}

/// The values that compare as `operator` says with an operand that runs from `least` to `most`.
fn compared<T>(operator: &str, least: T, most: T) -> Option<(Bound<T>, Bound<T>)> {
    match operator {
        "" | "=" => Some((Included(least), Included(most))),
        ">" => Some((Excluded(most), Unbounded)),
        ">=" => Some((Included(least), Unbounded)),
        "<" => Some((Unbounded, Excluded(least))),
        "<=" => Some((Unbounded, Included(most))),
        _ => None,
    }
}
