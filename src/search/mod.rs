//! Runs plans over the mapped segments: the top k, exact counts, and the scores of given documents.
//!
//! A plan is first weighed with the statistics of all the live documents. For each segment it then
//! becomes a tree of clauses, which work on batches of documents. A document's score is added up in
//! an order that the weighing fixes, so neither the segments nor the algorithm change any bit of it.

mod batch;
mod clause;
mod corpus;
mod explain;
mod lookup;
mod matches;
mod options;
mod planning;
mod rank;
mod scorer;
mod sweep;
mod top;
mod weigh;

pub(crate) use corpus::Corpus;
pub(crate) use explain::explain;
pub use explain::{Explanation, ScorePart};
pub(crate) use lookup::score_ids;
pub(crate) use matches::{count, for_each_match};
pub use options::SearchOptions;
pub(crate) use planning::plan;
pub(crate) use rank::search;
