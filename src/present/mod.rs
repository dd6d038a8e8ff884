//! Results as an application shows them: hits, snippets and fused rankings.

mod hit;

pub use hit::Hit;
