//! Highlighting: the passage of a document that shows why it matched.

mod highlighter;
mod marks;
mod several;
mod snippet;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use highlighter::Highlighter;
pub use snippet::{Snippet, SnippetOptions};
