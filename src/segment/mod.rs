//! The immutable segment file: each section's writer beside its reader.
//!
//! This layer opens no file. A document is known by its number in the segment, and a field by its
//! number in the segment's own list, so a segment means the same in any index with its analyzer.
//! `docs/format.md` specifies the bytes.

mod changes;
pub(crate) mod column;
pub(crate) mod deletions;
pub(crate) mod dictionary;
pub(crate) mod file;
pub(crate) mod lengths;
mod live;
pub(crate) mod lookups;
pub(crate) mod patch;
pub(crate) mod postings;
pub(crate) mod records;
pub(crate) mod sections;
pub(crate) mod source;
mod sparse;
pub(crate) mod stored;
pub(crate) mod summary;
pub(crate) mod tasks;
pub(crate) mod union;
pub(crate) mod updates;

use std::path::{Path, PathBuf};

use fst::automaton::AlwaysMatch;

pub(crate) use live::LiveSegment;

use self::column::Column;
use self::dictionary::{ALL_KEYS, Dictionary, Entries};
use self::file::{IfUnknown, PagedFile, Pages, Span, Stamp, Tag};
use self::lengths::Lengths;
use self::postings::List;
use self::records::{Extent, ValueRef};
use self::stored::Stored;
use self::summary::Summary;
use crate::cancel::Cancellation;
use crate::codec::varint::Input;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::storage::Bytes;

/// A document's number in its segment. It is no newtype, since the kernels work on arrays of them.
pub(crate) type DocId = u32;

/// The sections that every segment has. [`sections`] has the optional ones.
pub(crate) mod tags {
    use super::file::Tag;

    pub const SUMMARY: Tag = *b"SUMM";
    pub const LENGTHS: Tag = *b"LENS";
    pub const IDS: Tag = *b"IDCO";
    pub const ID_DICTIONARY: Tag = *b"IDDI";
    pub const TERMS: Tag = *b"TERM";
    pub const KEYWORDS: Tag = *b"KEYW";
    pub const LAYOUTS: Tag = *b"LAYO";
    pub const ATTRIBUTES: Tag = *b"ATTR";
    pub const STORED: Tag = *b"DOCS";
    /// What format 1 has in its place.
    pub const RELEASED_STORED: Tag = *b"STOR";
    pub const REQUIRED: [Tag; 9] = [
        SUMMARY,
        LENGTHS,
        IDS,
        ID_DICTIONARY,
        TERMS,
        KEYWORDS,
        LAYOUTS,
        ATTRIBUTES,
        STORED,
    ];
}

fn is_known(tag: Tag) -> bool {
    tags::REQUIRED.contains(&tag) || tag == tags::RELEASED_STORED || sections::is_known(tag)
}

/// An open segment file.
pub(crate) struct Segment {
    file: PagedFile,
    summary: Summary,
    analyzer_version: u32,
    lengths: Span,
    ids: Span,
    id_dictionary: Span,
    terms: Span,
    keywords: Span,
    layouts: Span,
    attributes: Span,
    stored: Span,
    has_released_stored: bool,
}

impl Segment {
    /// Reads the footer and the summary. `path` is for messages.
    pub fn open(source: Box<dyn Bytes>, path: PathBuf) -> Result<Self> {
        let file = PagedFile::open(source, path)?;
        if file.unknown_sections(is_known) == IfUnknown::RefuseToRead {
            return Err(Error::too_new(file.path(), "read"));
        }
        let span = file.section(tags::SUMMARY)?;
        let summary = Summary::decode(file.pages().get(span.at, span.len)?);
        let released_stored = file.optional_section(tags::RELEASED_STORED)?;
        let segment = Self {
            summary: summary.ok_or_else(|| file.pages().damaged("its summary is malformed"))?,
            lengths: file.section(tags::LENGTHS)?,
            ids: file.section(tags::IDS)?,
            id_dictionary: file.section(tags::ID_DICTIONARY)?,
            terms: file.section(tags::TERMS)?,
            keywords: file.section(tags::KEYWORDS)?,
            layouts: file.section(tags::LAYOUTS)?,
            attributes: file.section(tags::ATTRIBUTES)?,
            stored: released_stored.map_or_else(|| file.section(tags::STORED), Ok)?,
            has_released_stored: released_stored.is_some(),
            analyzer_version: sections::analyzer::read_version(&file)?,
            file,
        };
        // Ties the number of documents to the file's size, before anything is allocated for each.
        segment.lengths()?;
        Ok(segment)
    }

    /// Refuses a segment with sections that a merge would lose.
    pub fn check_writable(&self) -> Result<()> {
        match self.file.unknown_sections(is_known) {
            IfUnknown::Drop => Ok(()),
            _ => Err(Error::too_new(self.path(), "change")),
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn stamp(&self) -> Stamp {
        self.file.stamp()
    }

    pub fn pages(&self) -> Pages<'_> {
        self.file.pages()
    }

    pub fn optional_section(&self, tag: Tag) -> Result<Option<Span>> {
        self.file.optional_section(tag)
    }

    /// The version of the analyzer that made its terms.
    pub fn analyzer_version(&self) -> u32 {
        self.analyzer_version
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Deleted ones included.
    pub fn documents(&self) -> u32 {
        self.summary.documents
    }

    pub fn lengths(&self) -> Result<Lengths<'_>> {
        Lengths::open(self.pages(), self.lengths, self.documents())
    }

    /// From a term to the offset of its list.
    pub fn terms(&self) -> Result<Dictionary<'_>> {
        Dictionary::open(self.pages(), self.terms)
    }

    /// From a [`records::keyword_key`] to the offset of its list.
    pub fn keywords(&self) -> Result<Dictionary<'_>> {
        Dictionary::open(self.pages(), self.keywords)
    }

    /// From an id to the last document that has it.
    pub fn id_dictionary(&self) -> Result<Dictionary<'_>> {
        Dictionary::open(self.pages(), self.id_dictionary)
    }

    /// The list at an offset that a dictionary gave.
    pub fn list_at(&self, offset: u64) -> Result<List<'_>> {
        List::open(self.pages(), offset, self.documents())
    }

    /// A document number that the id dictionary gave.
    pub fn doc_at(&self, value: u64) -> Result<u32> {
        let doc = u32::try_from(value)
            .ok()
            .filter(|&doc| doc < self.documents());
        doc.ok_or_else(|| self.pages().damaged("an id names no document"))
    }

    /// Gives `visit` the documents in the order of their ids, up to `len` at a time, while it gives
    /// true. Of those that share an id, only the last comes.
    pub fn for_each_by_id(
        &self,
        len: usize,
        mut visit: impl FnMut(&mut Vec<DocId>) -> Result<bool>,
    ) -> Result<()> {
        let never = Cancellation::default();
        let mut entries = Entries::new(self.id_dictionary()?, &AlwaysMatch, ALL_KEYS, &never);
        let mut docs = Vec::with_capacity(len);
        while let Some(value) = entries.next()? {
            docs.push(self.doc_at(value)?);
            if docs.len() == len {
                if !visit(&mut docs)? {
                    return Ok(());
                }
                docs.clear();
            }
        }
        visit(&mut docs).map(drop)
    }

    pub fn ids(&self) -> Column<'_> {
        self.column(self.ids)
    }

    pub fn id(&self, doc: DocId) -> Result<&str> {
        str::from_utf8(self.ids().get(doc)?).map_err(|_| self.pages().damaged("an id is not UTF-8"))
    }

    /// Replaces `extents` by the places of the document's text values. Their fields exist.
    pub fn layout(&self, doc: DocId, length: u32, extents: &mut Vec<Extent>) -> Result<()> {
        let bytes = self.column(self.layouts).get(doc)?;
        records::decode_layout(bytes, length, self.summary.fields.len(), extents)
            .ok_or_else(|| self.pages().damaged("a document's layout is malformed"))
    }

    /// Visits the document's keywords and numbers, each with the number of a field that exists.
    pub fn attributes<'a>(
        &'a self,
        doc: DocId,
        mut visit: impl FnMut(u32, ValueRef<'a>),
    ) -> Result<()> {
        let mut input = Input(self.column(self.attributes).get(doc)?);
        while !input.is_empty() {
            match records::decode_attribute(&mut input) {
                Some((field, value)) if (field as usize) < self.summary.fields.len() => {
                    visit(field, value)
                }
                _ => {
                    return Err(self
                        .pages()
                        .damaged("a document's attributes are malformed"));
                }
            }
        }
        Ok(())
    }

    pub fn stored(&self) -> Stored<'_> {
        Stored::new(
            self.pages(),
            self.stored,
            self.has_released_stored,
            self.documents(),
        )
    }

    /// As [`LiveSegment::document`], without the updates since the segment was written.
    pub fn written_document(&self, stored: &mut Stored, doc: DocId) -> Result<Document> {
        self.with_vectors(self.stored_document(stored, doc)?, doc, !stored.exists())
    }

    /// The same with its vectors empty.
    fn stored_document(&self, stored: &mut Stored, doc: DocId) -> Result<Document> {
        let record = if stored.exists() {
            stored.record(doc)?
        } else {
            &[]
        };
        records::decode_stored(self.id(doc)?, record)
            .ok_or_else(|| self.pages().damaged("a stored document is malformed"))
    }

    fn column(&self, table: Span) -> Column<'_> {
        Column {
            pages: self.pages(),
            table,
        }
    }
}
