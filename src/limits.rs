//! The stated limits. Input past one of them is refused with
//! [`ErrorKind::LimitExceeded`](crate::ErrorKind::LimitExceeded) before any work is done on it.

use crate::error::{Error, ErrorKind, Result};

/// Bytes of one document: its id, its field names and its values.
pub(crate) const DOCUMENT_BYTES: usize = 256 << 20;
/// Bytes of an id.
pub(crate) const ID_BYTES: usize = 4096;
/// Bytes of a field's name.
pub(crate) const FIELD_NAME_BYTES: usize = 1024;
/// Bytes of one keyword value.
pub(crate) const KEYWORD_BYTES: usize = 4096;
/// Values in a vector.
pub(crate) const DIMENSION: usize = 32_768;
/// Distinct fields in an index.
pub(crate) const FIELDS: usize = 10_000;
/// Values in one JSON record.
#[cfg(feature = "serde")]
pub(crate) const RECORD_VALUES: usize = 10_000_000;
/// Different field names among one mapper's records. Names that only ever hold nulls never reach
/// the index, so its own limit does not bound them.
#[cfg(feature = "serde")]
pub(crate) const RECORD_NAMES: usize = 100_000;
/// Bytes of a filter's JSON.
#[cfg(feature = "serde")]
pub(crate) const FILTER_BYTES: usize = 64 << 20;
/// Conditions in a filter, and values in its lists.
#[cfg(feature = "serde")]
pub(crate) const FILTER_VALUES: usize = 1_000_000;
/// Bytes of all the application's metadata, keys included.
pub(crate) const METADATA_BYTES: usize = 1 << 20;
/// Documents in one segment, deleted ones included. An index may have many such segments.
pub(crate) const SEGMENT_DOCUMENTS: u32 = 1 << 30;
/// Bytes of a query's text.
pub(crate) const QUERY_BYTES: usize = 1 << 20;
/// Terms and conditions in a query, once it is analysed and expanded.
pub(crate) const QUERY_CLAUSES: usize = 100_000;
/// Levels of nesting in a query.
pub(crate) const QUERY_DEPTH: usize = 64;
/// Bytes of a regular expression, or of a substring whose case is ignored.
pub(crate) const REGEX_BYTES: usize = 16 << 10;
/// Bytes of memory that one regular expression compiles to, as in the regex crate.
pub(crate) const REGEX_MEMORY: usize = 10 << 20;
/// The same for all those of a query.
pub(crate) const QUERY_REGEX_MEMORY: usize = 64 << 20;
/// Facets, histograms, statistics and sort keys of one search.
pub(crate) const SEARCH_FIELDS: usize = 256;
/// Snippets of one document.
pub(crate) const SNIPPETS: usize = 1000;
/// Intervals of a histogram that are not empty.
pub(crate) const HISTOGRAM_BUCKETS: usize = 65_536;

/// Refuses `amount` if it is over `limit`. `what` names the unit, as in "bytes in an id".
pub(crate) fn check(amount: usize, limit: usize, what: &str) -> Result<()> {
    if amount <= limit {
        return Ok(());
    }
    let message = format!("too many {what}: {amount}, and the limit is {limit}");
    Err(Error::new(ErrorKind::LimitExceeded, message))
}
