//! Queries, and their translation into plans.
//!
//! A [`Query`] is a tree of what the user wrote, and knows no index. Planning analyses its text,
//! expands prefixes, typos and synonyms against the live terms, and flattens the result.

mod builder;
mod combine;
mod display;
mod expand;
mod fields;
pub(crate) mod interval;
mod levenshtein;
mod lexer;
mod parse;
mod phrases;
pub(crate) mod plan;
mod planner;
pub(crate) mod sloppy;
pub(crate) mod spelling;
mod synonyms;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod widen;

pub use builder::Query;
pub(crate) use planner::plan;
pub use synonyms::Synonyms;
