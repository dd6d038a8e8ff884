//! The flags that filter, and those that select documents for a change.

use lexmap::{Filter, Query, Reader, Selection, TimeZone};

use crate::failure::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// A condition that must hold, such as 'tag=red', 'tag!=red', 'tag^=role::' (starts with),
    /// 'year>=2020', 'day<=2026-01-31', 'text*=a.b' (contains), 'text~=^E[0-9]+' (a regular
    /// expression) or 'id=d7', or a filter as a JSON object; repeatable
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

    /// All the flags as one filter, if there are any.
    pub fn filter(&self) -> Result<Option<Filter>> {
        let mut filters = self.filter.clone();
        if !self.filter_any.is_empty() {
            filters.push(Filter::any(self.filter_any.clone())?);
        }
        filters.extend(self.has.iter().map(Filter::has));
        filters.extend(self.lacks.iter().map(|field| !Filter::has(field)));
        Ok((!filters.is_empty()).then(|| Filter::all(filters)))
    }

    pub fn query(&self, reader: &Reader) -> Result<Option<Query>> {
        Ok(self
            .filter()?
            .map(|filter| filter.query(reader))
            .transpose()?)
    }
}

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// The documents' ids; an unknown one gets a warning
    #[arg(
        value_name = "ID",
        required_unless_present_any = FilterArgs::NAMES.into_iter().chain(["query", "everything"]),
        conflicts_with_all = FilterArgs::NAMES.into_iter().chain(["query", "everything"]),
        allow_negative_numbers = true
    )]
    pub ids: Vec<String>,
    /// The documents that have every one of these words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// Every document; a filter that tests nothing is refused
    #[arg(long)]
    everything: bool,
    /// The zone of days and times that have no offset, such as Asia/Tokyo [default: UTC]
    #[arg(long, value_name = "NAME")]
    pub time_zone: Option<TimeZone>,
    /// Count the documents, and change none
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

impl SelectionArgs {
    pub fn selection(&self) -> Result<Selection> {
        let mut selection = Selection::default();
        selection.ids = (!self.ids.is_empty()).then(|| self.ids.clone());
        selection.query = self.query.clone();
        selection.filter = self.filters.filter()?;
        selection.time_zone = self.time_zone.clone();
        selection.everything = self.everything;
        Ok(selection)
    }
}
