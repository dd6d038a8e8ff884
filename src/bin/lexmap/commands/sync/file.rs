//! One file as a document.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use encoding_rs::Encoding;
use lexmap::{Document, FieldKind};

use super::convert::Converter;
use super::listing::{self, File};
use super::{html, markdown};
use crate::failure::{Failure, Result};
use crate::input::{self, Notes, Unreadable};

/// The keyword that says how a document's file was read, and in what state.
pub const STAMP: &str = "stamp";

pub const FIELDS: [(&str, FieldKind); 9] = [
    ("name", FieldKind::Text),
    ("title", FieldKind::Text),
    ("text", FieldKind::Text),
    ("folder", FieldKind::Keyword),
    ("extension", FieldKind::Keyword),
    ("tags", FieldKind::Keyword),
    ("modified", FieldKind::Date),
    ("size", FieldKind::Number),
    (STAMP, FieldKind::Keyword),
];

/// What is worth searching in a file.
#[derive(Debug, Default, PartialEq)]
pub struct Content {
    pub title: Option<String>,
    pub tags: Vec<String>,
    /// None for a binary file.
    pub text: Option<String>,
    /// What was wrong with a file that could still be read.
    pub warning: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Markdown,
    Html,
    Converted,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Converted => "pre",
        }
    }

    pub fn of_stamp(stamp: &str) -> Option<Self> {
        let (name, _) = stamp.split_once(':')?;
        let formats = [Self::Text, Self::Markdown, Self::Html, Self::Converted];
        formats.into_iter().find(|format| format.name() == name)
    }

    /// Whether each line of the text is that line of the file.
    pub fn keeps_lines(self) -> bool {
        matches!(self, Self::Text | Self::Markdown)
    }
}

/// Reads the files of one folder.
pub struct Files<'a> {
    pub folder: &'a Path,
    pub encoding: Option<&'static Encoding>,
    pub converter: Option<Converter>,
}

impl Files<'_> {
    fn converter_for(&self, path: &Path) -> Option<&Converter> {
        (self.converter.as_ref()).filter(|converter| converter.takes(path))
    }

    fn format(&self, path: &Path) -> Format {
        if self.converter_for(path).is_some() {
            return Format::Converted;
        }
        match &*input::extension(path) {
            "md" | "markdown" | "mdown" | "mkd" | "mdx" => Format::Markdown,
            "html" | "htm" | "xhtml" => Format::Html,
            _ => Format::Text,
        }
    }

    /// It changes with anything that could change the document. Should a new compiler change the
    /// hash, each file is read once more, and nothing else follows.
    pub fn stamp(&self, file: &File) -> String {
        let mut hasher = DefaultHasher::new();
        file.path.as_os_str().hash(&mut hasher);
        file.state.hash(&mut hasher);
        self.encoding.map(Encoding::name).hash(&mut hasher);
        self.converter_for(&file.path)
            .map(Converter::words)
            .hash(&mut hasher);
        format!(
            "{}:{:016x}",
            self.format(&file.path).name(),
            hasher.finish()
        )
    }

    /// The file's document, without its stamp.
    pub fn read(&self, file: &File, notes: &mut Notes) -> Result<Document> {
        file.state.wait_until_settled();
        let content = self.content(&file.path)?;
        let id = listing::id(&file.path);
        if let Some(warning) = content.warning {
            notes.as_text.add(format!("{id}: {warning}"));
        }
        let (folder, name) = id.rsplit_once('/').unwrap_or((".", &id));
        let mut document = Document::new(&id).text("name", name);
        for (field, text) in [("title", content.title), ("text", content.text)] {
            if let Some(text) = text {
                document = document.text(field, text);
            }
        }
        document = document.keyword("folder", folder);
        if let Some((_, extension)) = name.rsplit_once('.') {
            document = document.keyword("extension", extension.to_lowercase());
        }
        for tag in content.tags {
            document = document.keyword("tags", tag);
        }
        Ok(document
            .date("modified", file.state.modified)
            .number("size", file.state.size))
    }

    fn content(&self, relative: &Path) -> Result<Content> {
        let path = self.folder.join(relative);
        let text = match self.converter_for(relative) {
            Some(converter) => Ok(converter.run(&path)?),
            None => input::read_file(&path, self.encoding),
        };
        Ok(match (text, self.format(relative)) {
            (Err(Unreadable::Binary), _) => Content::default(),
            (Err(Unreadable::Encoding(name)), _) => {
                return Err(Failure::input(format!(
                    "it is not valid {name}. If all the files are in one other encoding, name it \
                     with --encoding. If only some are, save those as UTF-8, or pick them with \
                     --pre-glob for --pre 'iconv -f windows-1252 -t utf-8'"
                )));
            }
            (Err(reason), _) => return Err(Failure::from(reason)),
            (Ok(text), Format::Markdown) => markdown::content(&text),
            (Ok(text), Format::Html) => html::content(&text),
            (Ok(text), _) => Content {
                text: Some(text),
                ..Content::default()
            },
        })
    }
}
