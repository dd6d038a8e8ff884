//! Operations as data: the one way in for the command, `serve` and the packages of other languages.
//!
//! A [`Request`] is a search, a [`Selection`] names the documents that a change is for, and a
//! [`RecordWriter`] makes the changes. The rules for ids, empty conditions and warnings are here, so
//! that a front end only translates.

mod automatic;
mod condition;
mod fields;
mod filter;
pub(crate) mod json;
mod options;
mod pairs;
mod response;
mod search;
mod searcher;
mod selection;
mod shards;
mod vector;
mod writer;

pub use filter::Filter;
pub use response::Response;
pub use search::Request;
pub use searcher::Searcher;
pub use selection::Selection;
pub use shards::{ShardResults, Survey};
pub use writer::RecordWriter;
