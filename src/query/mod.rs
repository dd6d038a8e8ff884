//! Queries, and their translation into plans.

pub(crate) mod plan;
