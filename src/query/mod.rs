//! Queries, and their translation into plans.
//!
//! A [`Query`] is a tree of what the user wrote, and knows no index. Planning analyses its text,
//! expands prefixes, typos and synonyms against the live terms, and flattens the result.

mod builder;
mod combine;
mod expand;
mod fields;
mod lexer;
mod parse;
pub(crate) mod plan;
mod planner;
mod synonyms;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod words;

pub use builder::Query;
pub(crate) use planner::plan;
pub use synonyms::Synonyms;
