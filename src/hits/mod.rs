//! Rankings as an application gets them, and their fusion with others.

mod address;
mod fusion;
mod hit;
mod results;

pub(crate) use address::{DocAddress, SegmentOrd};
pub use fusion::Fusion;
pub use hit::Hit;
pub use results::{Bucket, FieldStats, Results, Sides, Step};
