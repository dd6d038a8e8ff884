//! From documents to new segments: inverting in memory, flushing, and applying deletes.

mod again;
mod buffer;
mod deletes;
mod field_terms;
mod flush;
mod invert;
mod log;
mod order;
mod pipeline;
mod recent;
mod region;
mod sequence;
mod spellings;
mod strings;
mod substrings;
mod words;

pub(crate) use again::index_again;
pub(crate) use deletes::{Deletes, FlushedSegment, apply_deletes};
pub(crate) use pipeline::Pipeline;
pub(crate) use recent::RecentChanges;

use crate::error::{Error, ErrorKind};

fn no_memory(reason: std::io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot get memory for the writer ({reason}); give it a smaller budget"),
    )
}
