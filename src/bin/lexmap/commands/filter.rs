//! `--filter` conditions, and field names as users type them.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::str::FromStr;

use lexmap::{FieldKind, Number, Query, Reader};

use crate::failure::{Failure, Result};
use crate::input::same_name;
use crate::output::some_of;

/// Those of two characters come first, so that `>=` is not read as `>`.
const OPERATORS: [&str; 7] = ["!=", ">=", "<=", "==", "=", ">", "<"];

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// A condition that must hold, such as 'tag=red', 'tag!=red', 'year>=2020' or 'id=d7'; repeatable
    #[arg(long, value_name = "CONDITION")]
    filter: Vec<Condition>,
    /// Conditions of which at least one must hold; repeatable
    #[arg(long, value_name = "CONDITION")]
    filter_any: Vec<Condition>,
}

impl FilterArgs {
    /// All the conditions as one query, if there are any.
    pub fn query(&self, reader: &Reader) -> Result<Option<Query>> {
        let queries = |list: &[Condition]| -> Result<Vec<_>> {
            list.iter()
                .map(|condition| condition.query(reader))
                .collect()
        };
        let (mut all, any) = (queries(&self.filter)?, queries(&self.filter_any)?);
        if !any.is_empty() {
            all.push(Query::any(any));
        }
        Ok((!all.is_empty()).then(|| all.into_iter().fold(Query::everything(), Query::filter)))
    }
}

#[derive(Clone)]
struct Condition {
    field: String,
    operator: &'static str,
    value: String,
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = |(at, _)| {
            let (field, rest) = text.split_at(at);
            let operator = OPERATORS
                .into_iter()
                .find(|operator| rest.starts_with(operator))?;
            Some(Self {
                field: field.trim().to_owned(),
                operator,
                value: rest[operator.len()..].trim().to_owned(),
            })
        };
        let condition = text.char_indices().find_map(split);
        (condition.filter(|condition| !condition.field.is_empty()))
            .ok_or("write FIELD=VALUE, or use != < <= > >=, in quotes for the shell")
    }
}

impl Condition {
    fn query(&self, reader: &Reader) -> Result<Query> {
        let Self {
            field,
            operator,
            value,
        } = self;
        let found = find_field(reader, field);
        let equality = matches!(*operator, "=" | "==" | "!=");
        let refuse =
            |why: String| Failure::new(format!("--filter {field}{operator}{value}: {why}"));
        let query = match found {
            Some((name, FieldKind::Keyword)) if equality => Query::keyword(name, value),
            Some((name, FieldKind::Number)) => {
                let number = value
                    .parse::<Number>()
                    .map_err(|error| refuse(error.to_string()))?;
                let bounds = match *operator {
                    ">" => (Excluded(number), Unbounded),
                    ">=" => (Included(number), Unbounded),
                    "<" => (Unbounded, Excluded(number)),
                    "<=" => (Unbounded, Included(number)),
                    _ => (Included(number), Included(number)),
                };
                Query::range::<Number>(name, bounds)
            }
            None if equality && same_name(field, "id") => Query::ids([value]),
            None => {
                let filters =
                    |(_, kind): &(_, _)| matches!(kind, FieldKind::Keyword | FieldKind::Number);
                let names = some_of(reader.fields().filter(filters).map(|(name, _)| name));
                return Err(refuse(format!("the index has no field \"{field}\""))
                    .hint(format!("its keyword and number fields are: {names}"))
                    .hint("`lexmap index` makes them, with --keyword and --number"));
            }
            Some((name, kind)) => {
                let flag = if equality { "--keyword" } else { "--number" };
                return Err(refuse(format!("\"{name}\" is a {kind} field"))
                    .hint(format!("to filter so, make a new index with {flag} {name}")));
            }
        };
        Ok(match *operator {
            "!=" => Query::everything().must_not(query),
            _ => query,
        })
    }
}

/// The index's field of this name, or else of this name in another letter case.
pub fn find_field<'a>(reader: &'a Reader, name: &str) -> Option<(&'a str, FieldKind)> {
    let exact = reader.fields().find(|(known, _)| *known == name);
    exact.or_else(|| reader.fields().find(|(known, _)| same_name(known, name)))
}
