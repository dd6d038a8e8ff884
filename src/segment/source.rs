//! One input of a merge, the new numbers of its documents and fields, and their new values.

use std::collections::HashMap;

use super::lengths::Lengths;
use super::records::{self, ValueRef};
use super::stored::Stored;
use super::summary::Summary;
use super::{DocId, LiveSegment};
use crate::codec::bitmap::Directory;
use crate::document::{Date, Document, FieldKind, Value};
use crate::error::Result;

/// Gives a document's fields other kinds.
pub(crate) type Convert<'a> = dyn Fn(Document) -> Result<Document> + Sync + 'a;

pub(crate) struct Source<'a> {
    pub segment: &'a LiveSegment,
    pub lengths: Lengths<'a>,
    /// The new number of each field. One that `convert` takes out of the summary has none that exists.
    pub fields: Vec<u32>,
    /// The new number of its first live document.
    pub first_doc: DocId,
    /// It leaves each document's searched text as it is.
    pub convert: Option<&'a Convert<'a>>,
    deleted_ranks: Directory,
}

impl<'a> Source<'a> {
    pub fn new(segment: &'a LiveSegment, first_doc: DocId, fields: Vec<u32>) -> Result<Self> {
        // A page verified long ago may since have been read from the disk again, and what is copied
        // gets a fresh checksum.
        segment.pages().forget_verified();
        Ok(Self {
            segment,
            lengths: segment.lengths()?.verified()?,
            fields,
            first_doc,
            convert: None,
            deleted_ranks: Directory::of(segment.deleted()),
        })
    }

    /// The new number of a live document.
    #[inline(always)]
    pub fn renumber(&self, doc: DocId) -> DocId {
        self.first_doc + doc - self.deleted_ranks.over(self.segment.deleted()).rank(doc)
    }

    /// Whether the segment's columns and keyword lists may be out of date.
    pub fn has_new_values(&self) -> bool {
        self.convert.is_some() || self.segment.updates().is_some()
    }

    /// Whether the merged segment has the document as this one's file has it.
    pub fn is_copied(&self, doc: DocId) -> bool {
        self.segment.is_live(doc) && self.convert.is_none() && self.segment.patch(doc).is_none()
    }

    /// A live document as the merged segment is to have it.
    pub fn document(&self, stored: &mut Stored, doc: DocId) -> Result<Document> {
        let document = self.segment.known_document(stored, doc)?;
        match self.convert {
            Some(convert) => convert(document),
            None => Ok(document),
        }
    }
}

impl LiveSegment {
    /// The stored document, or else its keywords, numbers and dates, which every index keeps.
    pub fn known_document(&self, stored: &mut Stored, doc: DocId) -> Result<Document> {
        let mut document = self.document(stored, doc)?;
        if !stored.exists() {
            self.values(doc, |name, kind, value| {
                let value = match (kind, value) {
                    (FieldKind::TextKeyword, ValueRef::Keyword(text)) => {
                        Value::TextKeyword(text.into())
                    }
                    (FieldKind::Date, ValueRef::Number(micros)) => {
                        Date::from_micros(micros.as_i64().unwrap_or_default()).into()
                    }
                    _ => value.to_value(),
                };
                document.push(name, value);
            })?;
        }
        Ok(document)
    }
}

/// Gives the attributes that a source's live documents have in the merged segment.
pub(crate) struct NewAttributes<'a> {
    source: &'a Source<'a>,
    /// Of the merged segment's fields, if the source has new values.
    numbers: HashMap<&'a str, u32>,
    stored: Stored<'a>,
}

impl<'a> NewAttributes<'a> {
    pub fn new(source: &'a Source<'a>, merged: &'a Summary) -> Self {
        let fields = merged.fields.iter().filter(|_| source.has_new_values());
        Self {
            source,
            numbers: fields.map(|field| &*field.name).zip(0..).collect(),
            stored: source.segment.stored(),
        }
    }

    pub fn encode(&mut self, doc: DocId, out: &mut Vec<u8>) -> Result<()> {
        let source = self.source;
        if source.is_copied(doc) {
            return source.segment.attributes(doc, |field, value| {
                records::encode_attribute(source.fields[field as usize], value, out);
            });
        }
        let mut encode = |name: &str, value: ValueRef| {
            if let Some(&field) = self.numbers.get(name) {
                records::encode_attribute(field, value, out);
            }
        };
        if source.convert.is_none() {
            return (source.segment).values(doc, |name, _, value| encode(name, value));
        }
        for (name, value) in source.document(&mut self.stored, doc)?.fields() {
            if let Some(attribute) = ValueRef::attribute(value) {
                encode(name, attribute);
            }
        }
        Ok(())
    }
}
