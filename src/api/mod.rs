//! The handles that an application holds: an index, its one writer, and its readers.

mod grep;
mod index;
mod options;
mod prepared;
mod reader;
mod repair;
mod search;
mod stats;
mod suggest;
#[cfg(test)]
mod tests;
mod tfidf;
mod writer;

pub use grep::Grep;
pub use index::Index;
pub use options::{Settings, WriterOptions};
pub use prepared::PreparedQuery;
pub use reader::Reader;
#[cfg(feature = "serde")]
pub(crate) use stats::RESERVED_METADATA;
pub use stats::Stats;
pub use tfidf::TfIdf;
pub use writer::Writer;
