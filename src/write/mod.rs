//! From documents to new segments: inverting in memory, flushing, and settling which document of
//! each id is the live one.

mod buffer;
mod flush;
mod pipeline;
mod resolve;
mod strings;
mod words;

pub(crate) use pipeline::Pipeline;
pub(crate) use resolve::{Deletes, Fresh, resolve};
