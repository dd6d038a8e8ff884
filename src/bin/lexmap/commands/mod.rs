//! The commands. Each is a set of arguments with a `run`.

pub mod alter;
pub mod analyze;
pub mod delete;
pub mod filter;
pub mod grep;
pub mod index;
pub mod inspect;
pub mod mapping;
pub mod merge;
pub mod open;
pub mod purge;
pub mod repair;
pub mod search;
pub mod serve;
pub mod sync;
pub mod update;
pub mod upgrade;
