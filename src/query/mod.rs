//! Queries, and their translation into plans.
//!
//! A [`Query`] is a tree of what the user wrote, and knows no index. Planning analyses its text,
//! expands prefixes, typos and synonyms against the live terms, and flattens the result.

mod builder;
mod combine;
mod display;
mod expand;
mod fields;
mod glob;
pub(crate) mod interval;
mod least;
mod levenshtein;
mod lexer;
pub(crate) mod literals;
mod parse;
pub(crate) mod pattern;
mod phrases;
pub(crate) mod plan;
mod planner;
mod respelling;
pub(crate) mod sloppy;
pub(crate) mod spelling;
mod synonyms;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod widen;
mod wildcard;

pub use builder::Query;
pub(crate) use planner::plan;
pub use synonyms::Synonyms;
