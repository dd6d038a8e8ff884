//! Rankings as an application gets them, and their fusion with others.

mod fusion;
mod hit;
mod results;

pub use fusion::Fusion;
pub use hit::Hit;
pub use results::{Bucket, FieldStats, Results, Step};
