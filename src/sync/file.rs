//! One file as a document.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use encoding_rs::Encoding;

use super::SyncOptions;
use super::convert::Converter;
use super::listing::File;
use super::readers::{Content, Decoder, Fault};
use super::stamp::{Format, STAMP};
use crate::document::shape::same_name;
use crate::document::{Document, FieldKind};
use crate::error::{Error, Result};
use crate::limits;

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

/// Reads the files of one folder.
pub struct Files<'a> {
    pub folder: PathBuf,
    pub options: &'a SyncOptions,
    encoding: Option<&'static Encoding>,
    converter: Option<Converter<'a>>,
}

impl<'a> Files<'a> {
    pub fn new(folder: PathBuf, options: &'a SyncOptions) -> Result<Self> {
        let is_taken = |field: &&String| {
            let mut own = FIELDS.iter().map(|(name, _)| *name).chain(["id", ""]);
            own.any(|own| same_name(own, field))
        };
        if let Some(field) = options.set.keys().find(is_taken) {
            let option = options.spelling.of("set");
            let message = format!("{option} needs a field of its own, which {field:?} is not");
            return Err(Error::invalid(message));
        }
        let encoding = options.encoding.as_ref().map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::invalid(format!(
                    "{label:?} is no encoding; try one such as windows-1252 or gbk"
                ))
            })
        });
        Ok(Self {
            folder,
            options,
            encoding: encoding.transpose()?,
            converter: Converter::new(options)?,
        })
    }

    pub fn is_at(&self, path: &str) -> bool {
        std::fs::canonicalize(path).is_ok_and(|path| path == self.folder)
    }

    fn converter_for(&self, file: &File) -> Option<&Converter<'a>> {
        (self.converter.as_ref()).filter(|converter| converter.takes(&file.path))
    }

    pub fn format(&self, file: &File) -> Format {
        (self.converter_for(file))
            .map_or_else(|| Format::of_path(&file.path), |_| Format::Converted)
    }

    /// It changes with anything that could change the document. What is absent adds nothing to the
    /// hash, so the stamps of earlier releases hold where they can. Should a new compiler change the
    /// hash, each file is read once more, and nothing else follows.
    pub fn stamp(&self, file: &File, set: &BTreeMap<String, Vec<String>>) -> String {
        let format = self.format(file);
        let mut hasher = DefaultHasher::new();
        file.path.as_os_str().hash(&mut hasher);
        file.state.hash(&mut hasher);
        self.encoding.map(Encoding::name).hash(&mut hasher);
        (self.converter_for(file).map(Converter::words)).hash(&mut hasher);
        format.revision().inspect(|number| number.hash(&mut hasher));
        set.iter().for_each(|field| field.hash(&mut hasher));
        if file.path.to_str().is_none() {
            file.id().hash(&mut hasher);
        }
        format.stamp(hasher.finish())
    }

    pub fn read(&self, file: &File) -> Result<Content, Fault> {
        file.state.wait_until_settled();
        let path = self.folder.join(&file.path);
        let mut decoder = Decoder {
            encoding: encoding_rs::UTF_8,
            advice: format!(
                "{} names the encoding of all files",
                self.options.spelling.of("encoding")
            ),
        };
        let mut content = if let Some(converter) = self.converter_for(file) {
            decoder.advice = format!("{} must print that", self.options.spelling.of("pre"));
            decoder.read(converter.run(&path)?, Format::Converted)?
        } else {
            decoder.encoding = self.encoding.unwrap_or(decoder.encoding);
            decoder.read_file(&path, self.format(file))?
        };
        // What is no keyword is still searched, as a part of the text.
        content
            .tags
            .retain(|tag| tag.len() <= limits::KEYWORD_BYTES);
        Ok(content)
    }
}

impl File {
    /// Its document, without the stamp.
    pub fn document(&self, content: Content) -> Document {
        let id = self.id();
        let (folder, name) = id.rsplit_once('/').unwrap_or((".", &id));
        let mut document = Document::new(&id).text("name", name);
        for (field, text) in [("title", content.title), ("text", content.text)] {
            if let Some(text) = text {
                document = document.text(field, text);
            }
        }
        document = document.keyword("folder", folder.trim_end_matches("/."));
        if let Some((_, extension)) = name.rsplit_once('.') {
            document = document.keyword("extension", extension.to_lowercase());
        }
        for tag in content.tags {
            document = document.keyword("tags", tag);
        }
        document
            .date("modified", self.state.modified)
            .number("size", self.state.size)
    }
}

pub fn with_keywords(mut document: Document, set: &BTreeMap<String, Vec<String>>) -> Document {
    for (field, keywords) in set {
        for keyword in keywords {
            document = document.keyword(field, keyword);
        }
    }
    document
}
