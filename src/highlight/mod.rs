//! Highlighting: the passage of a document that shows why it matched.

mod marks;
mod snippet;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use snippet::snippet;
pub use snippet::{Snippet, SnippetOptions};
