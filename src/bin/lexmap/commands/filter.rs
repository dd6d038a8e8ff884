//! The flags that filter, and field names as users type them.

use lexmap::{FieldKind, Filter, Query, Reader, Request, Searcher};

use crate::failure::{Failure, Result};
use crate::input::same_name;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// A condition that must hold, such as 'tag=red', 'tag!=red', 'tag^=role::' (starts with),
    /// 'year>=2020', 'day<=2026-01-31' or 'id=d7'; repeatable
    #[arg(long, value_name = "CONDITION")]
    filter: Vec<Filter>,
    /// Conditions of which at least one must hold; repeatable
    #[arg(long, value_name = "CONDITION")]
    filter_any: Vec<Filter>,
    /// Only documents with a value in this keyword, number or date field; repeatable
    #[arg(long, value_name = "FIELD")]
    has: Vec<String>,
    /// Only documents with no value in this field; repeatable
    #[arg(long, value_name = "FIELD")]
    lacks: Vec<String>,
}

impl FilterArgs {
    /// The names that clap knows the flags by.
    pub const NAMES: [&str; 4] = ["filter", "filter_any", "has", "lacks"];

    /// A request with these filters and nothing else.
    pub fn request(&self) -> Request {
        let mut request = Request::default();
        request.filter = self.filter.iter().cloned().collect();
        request.filter_any = self.filter_any.iter().cloned().collect();
        request.has = self.has.clone();
        request.lacks = self.lacks.clone();
        request
    }

    /// All the conditions as one query, if there are any.
    pub fn query(&self, reader: &Reader) -> Result<Option<Query>> {
        let request = self.request();
        if request == Request::default() {
            return Ok(None);
        }
        let searcher =
            Searcher::new(reader, &request).map_err(|error| self.explain(reader, error))?;
        Ok(Some(searcher.query(None)?))
    }

    /// The failure for a refused request, with the flags that would make its fields filterable.
    pub fn explain(&self, reader: &Reader, error: lexmap::Error) -> Failure {
        let is_unfit = |name: &&str| match find_field(reader, name) {
            Some((_, FieldKind::Number | FieldKind::Date)) => false,
            Some((_, kind)) => !kind.is_keyword(),
            None => !same_name(name, "id"),
        };
        let filters = self.filter.iter().chain(&self.filter_any);
        match filters.flat_map(Filter::fields).find(is_unfit) {
            Some(name) => Failure::from(error).hint(format!(
                "to filter by it, make a new index with --keyword {name}, or with --number or --date"
            )),
            None => error.into(),
        }
    }
}

/// The index's field of this name, or else of this name in another letter case.
pub fn find_field<'a>(reader: &'a Reader, name: &str) -> Option<(&'a str, FieldKind)> {
    let exact = reader.fields().find(|(known, _)| *known == name);
    exact.or_else(|| reader.fields().find(|(known, _)| same_name(known, name)))
}
