//! Runs plans over the mapped segments: the top k, exact counts, and the scores of given documents.
//!
//! A plan becomes a [`Weight`](weight::Weight) under the statistics of all the live documents. For
//! each segment that becomes a tree of [scorers](scorer), which work on batches of documents, and a
//! driver gives their matches to [collectors](collect): [`maxscore`] with scores and pruning, and
//! [`matches`] without. The weight fixes the order in which a score is added up, so neither the
//! segments nor the driver change any bit of it.

mod batch;
mod collation;
mod collect;
mod context;
mod corpus;
mod decay;
mod explain;
mod feedback;
mod fields;
mod listing;
mod lookup;
mod matches;
mod maxscore;
mod nearest;
mod options;
mod ordered;
mod planning;
mod results;
mod run;
mod scorer;
#[cfg(feature = "serde")]
mod shards;
mod slices;
mod statistics;
mod suggest;
mod sums;
#[cfg(feature = "serde")]
mod survey;
mod sweep;
mod term_walk;
mod values;
mod vocabulary;
mod weight;

pub(crate) use crate::hits::{DocAddress, SegmentOrd};
pub(crate) use collect::{Ranked, TopK};
pub(crate) use corpus::Corpus;
pub use explain::{Explanation, ScorePart};
pub use nearest::Nearest;
#[cfg(feature = "serde")]
pub(crate) use nearest::prepare_together;
pub use options::SearchOptions;
pub(crate) use planning::{Plans, plan};
pub(crate) use run::{Search, count, for_each_match};
#[cfg(feature = "serde")]
pub(crate) use shards::Part;
pub use statistics::CorpusStatistics;
pub(crate) use suggest::Suggester;
#[cfg(feature = "serde")]
pub(crate) use survey::Facts;
