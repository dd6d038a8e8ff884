//! Results as an application shows them: hits, snippets and fused rankings.

mod fusion;
mod hit;
mod marks;
mod snippet;
#[cfg(test)]
mod tests;
mod window;

pub use fusion::Fusion;
pub use hit::Hit;
pub(crate) use snippet::snippet;
pub use snippet::{Snippet, SnippetOptions};
