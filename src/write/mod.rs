//! From documents to new segments: inverting in memory, flushing, and settling which document of
//! each id is the live one.

mod buffer;
mod epochs;
mod flush;
mod invert;
mod log;
mod order;
mod pipeline;
mod recent;
mod region;
mod resolve;
mod spellings;
mod strings;
mod words;

pub(crate) use pipeline::Pipeline;
pub(crate) use recent::RecentChanges;
pub(crate) use resolve::{Deletes, Fresh, resolve};

use crate::error::{Error, ErrorKind};

fn no_memory(reason: std::io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot get memory for the writer ({reason}); give it a smaller budget"),
    )
}
