//! The keyword that says how a document's file was read, and in what state.

use std::path::Path;

use super::names;

pub const STAMP: &str = "stamp";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Markdown,
    Html,
    Mail,
    Notebook,
    Converted,
    /// No file's stamp has this, so a document that has it is tried again by every run.
    Unread,
}

const NAMES: [(Format, &str); 7] = [
    (Format::Text, "text"),
    (Format::Markdown, "markdown"),
    (Format::Html, "html"),
    (Format::Mail, "mail"),
    (Format::Notebook, "notebook"),
    (Format::Converted, "pre"),
    (Format::Unread, "unread"),
];

impl Format {
    pub fn of_path(path: &Path) -> Self {
        match &*names::extension(path) {
            "md" | "markdown" | "mdown" | "mkd" | "mdx" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "eml" => Self::Mail,
            "ipynb" => Self::Notebook,
            _ => Self::Text,
        }
    }

    /// None for a value that no release of `sync` writes.
    pub fn of_stamp(stamp: &str) -> Option<Self> {
        let (name, hash) = stamp.split_once(':')?;
        let is_hash = hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        let found = NAMES.iter().find(|(_, own)| *own == name && is_hash);
        found.map(|&(format, _)| format)
    }

    pub fn stamp(self, hash: u64) -> String {
        let name = NAMES.iter().find(|(format, _)| *format == self);
        format!("{}:{hash:016x}", name.map_or("", |(_, name)| name))
    }

    /// Raise a reader's revision when it gives other content, and its files are read again.
    pub fn revision(self) -> Option<u8> {
        matches!(self, Self::Text | Self::Markdown | Self::Html).then_some(2)
    }

    /// Whether each line of the text is that line of the file.
    pub fn keeps_lines(self) -> bool {
        matches!(self, Self::Text | Self::Markdown)
    }
}
