//! Rankings as an application gets them, and their fusion with others.

mod fusion;
mod hit;

pub use fusion::Fusion;
pub use hit::Hit;
