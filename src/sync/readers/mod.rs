//! What is worth searching in a file's bytes, for each format.

mod content;
mod front_matter;
mod html;
mod html_tree;
mod mail;
mod markdown;
mod notebook;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;

use super::gzip::Gzip;
use super::names;
use super::stamp::Format;
use crate::error::Error;
use crate::limits;
pub use content::Content;

/// A NUL among a file's first so many bytes makes it binary.
const START_BYTES: u64 = 64 << 10;

/// Why a file gave no content. What is wrong with its own bytes is only a flaw of its content.
pub enum Fault {
    /// The next run may fare better.
    File(String),
    /// It ends the run.
    Run(Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::File(error.to_string())
    }
}

pub struct Decoder {
    /// For bytes that do not name their own.
    pub encoding: &'static Encoding,
    /// What to do about bytes that are not in that encoding.
    pub advice: String,
}

impl Decoder {
    pub fn read_file(&self, path: &Path, format: Format) -> Result<Content, Fault> {
        let file = File::open(path)?;
        let is_mdx = names::extension(path) == "mdx";
        let is_xml = names::extension(path) == "xhtml";
        if path
            .extension()
            .is_some_and(|last| last.eq_ignore_ascii_case("gz"))
        {
            return self.read_dialect(Gzip::new(BufReader::new(file)), format, is_mdx || is_xml);
        }
        self.read_dialect(file, format, is_mdx || is_xml)
    }

    pub fn read(&self, source: impl Read, format: Format) -> Result<Content, Fault> {
        self.read_dialect(source, format, false)
    }

    /// `is_dialect` makes Markdown MDX, and HTML XHTML.
    fn read_dialect(
        &self,
        source: impl Read,
        format: Format,
        is_dialect: bool,
    ) -> Result<Content, Fault> {
        let mut bytes = Vec::new();
        let mut source = source.take(limits::DOCUMENT_BYTES as u64 + 1);
        let started = source.by_ref().take(START_BYTES).read_to_end(&mut bytes);
        // A message may hold attachments as they are.
        if format != Format::Mail && self.encoding.decode(&bytes).0.contains('\0') {
            return Ok(Content::default());
        }
        let damage = match started.and_then(|_| source.read_to_end(&mut bytes)) {
            Err(error) if error.raw_os_error().is_some() => return Err(error.into()),
            outcome => outcome.err(),
        };
        if source.limit() == 0 {
            let limit = limits::DOCUMENT_BYTES >> 20;
            let flaw =
                format!("it is over the limit of {limit} MB, so it is found by its name alone");
            return Ok(Content::default().flawed(flaw));
        }
        let content = self.parse(&bytes, format, is_dialect);
        Ok(match damage {
            Some(error) => content.flawed(format!("it cannot be unpacked whole ({error})")),
            None => content,
        })
    }

    fn parse(&self, bytes: &[u8], format: Format, is_dialect: bool) -> Content {
        let has_mark = Encoding::for_bom(bytes).is_some();
        let declared = match format {
            // A message's parts name their own encodings, but its parser knows no lone CR.
            Format::Mail if !has_mark && bytes.contains(&b'\n') => return mail::content(bytes),
            Format::Html if !has_mark => html_tree::declared_encoding(bytes),
            Format::Notebook => Some(encoding_rs::UTF_8),
            _ => None,
        };
        let (text, encoding, is_malformed) = declared.unwrap_or(self.encoding).decode(bytes);
        let text = content::plain(text);
        let content = match format {
            Format::Markdown => markdown::content(&text, is_dialect),
            Format::Html => html::content(&text, is_dialect),
            Format::Mail => mail::content(text.as_bytes()),
            Format::Notebook => notebook::content(&text),
            _ => Content::of_text(text),
        };
        let name = encoding.name();
        match (is_malformed, has_mark || declared.is_some()) {
            (false, _) => content,
            (true, true) => {
                content.flawed(format!("some of it is not valid {name}, its own encoding"))
            }
            (true, false) => {
                content.flawed(format!("some of it is not valid {name}; {}", self.advice))
            }
        }
    }
}
