//! Keeps data safe: finds damage, copies an index, and rescues what damage has left.
//!
//! None of these locks or changes the index that it reads.

mod analyzer;
mod backup;
mod check;
mod erase;
mod lists;
mod remains;
mod salvage;

pub(crate) use backup::backup;
pub(crate) use check::check;
pub(crate) use erase::Eraser;
pub use salvage::Salvage;
pub(crate) use salvage::salvage;

use crate::error::Result;
use crate::segment::Segment;

/// The budget for indexing documents again, where no writer gives one.
const MEMORY: usize = 256 << 20;

/// `fault` says what is wrong with `segment` unless an invariant `holds`.
fn ensure(holds: bool, segment: &Segment, fault: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(segment.pages().damaged(fault))
    }
}
