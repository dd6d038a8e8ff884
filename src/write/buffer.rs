//! The documents of a segment that is still in memory.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use zerocopy::little_endian::F32;

use super::log::Log;
use super::sequence::SequenceNumber;
use super::strings::Strings;
use super::substrings::Substrings;
use super::words::Words;
use crate::analysis::{Analyzer, Span};
use crate::document::{Document, FieldKind, shape};
use crate::segment::records::{self, Extent, VALUE_GAP, ValueRef};
use crate::segment::sections::doc_values;
use crate::segment::stored::{Batch, Packer};
use crate::segment::summary::Field;

/// A buffer is full at these sizes, whatever the budget, so that its 32-bit offsets and addresses hold.
const MAX_MEMORY: usize = 1 << 30;
const MAX_DOCUMENTS: usize = 1 << 21;

/// A document as it arrived. The flush gives it its number in the segment.
pub(super) struct Entry {
    pub length: u32,
    /// Its part of [`Buffer::values`].
    pub values: Range<u32>,
    pub sequence_number: SequenceNumber,
}

/// One text value's part of the log.
pub(super) struct Logged {
    pub field: u32,
    pub tokens: Range<u32>,
    pub first_position: u32,
}

/// A segment numbers its documents by this class of their length, two classes to each doubling.
/// Neighbours in a list then have positions and frequencies of one size, which pack tightly, and
/// scores of one size, which their block's bound fits.
pub(super) fn length_class(length: u32) -> usize {
    let length = length.saturating_sub(1).max(4);
    (2 * length.ilog2() + (length >> (length.ilog2() - 1) & 1)) as usize - 4
}

pub(super) struct Buffer {
    pub analyzer: Analyzer,
    budget: usize,
    pub entries: Vec<Entry>,
    pub words: Words,
    pub log: Log,
    pub values: Vec<Logged>,
    pub fields: Vec<Field>,
    field_numbers: HashMap<String, u32, foldhash::fast::RandomState>,
    pub ids: Strings,
    pub layouts: Strings,
    pub attributes: Strings,
    pub substrings: Substrings,
    pub keywords: Strings,
    pub keyword_entries: Vec<u32>,
    /// By entry and field.
    pub vectors: HashMap<(u32, u32), Box<[F32]>, foldhash::fast::RandomState>,
    vector_bytes: usize,
    /// Its runs are the length classes. `None` if documents are not stored.
    pub packer: Option<Packer>,
    pub packed: Vec<Batch>,
    /// The entries whose records have twin keys. `None` if documents are not stored.
    pub twin_keys: Option<Vec<u32>>,
    packed_bytes: usize,
    /// The values in `attributes`.
    attribute_values: usize,
    spans: Vec<Span>,
    extents: Vec<Extent>,
    record: Vec<u8>,
}

impl Buffer {
    /// `log` is empty.
    pub fn new(analyzer: Analyzer, store: bool, budget: usize, log: Log) -> Self {
        Self {
            words: Words::new(analyzer.clone()),
            analyzer,
            budget: budget.min(MAX_MEMORY),
            entries: Vec::new(),
            log,
            values: Vec::new(),
            fields: Vec::new(),
            field_numbers: HashMap::default(),
            ids: Strings::default(),
            layouts: Strings::default(),
            attributes: Strings::default(),
            substrings: Substrings::default(),
            keywords: Strings::default(),
            keyword_entries: Vec::new(),
            vectors: HashMap::default(),
            vector_bytes: 0,
            packer: store.then(Packer::default),
            packed: Vec::new(),
            twin_keys: store.then(Vec::new),
            packed_bytes: 0,
            attribute_values: 0,
            spans: Vec::new(),
            extents: Vec::new(),
            record: Vec::new(),
        }
    }

    /// The bytes held outside the log, and those that flushing will add.
    fn memory(&self) -> usize {
        let strings = [&self.ids, &self.layouts, &self.attributes, &self.keywords];
        let sorted = [&self.ids, &self.keywords, &self.words.terms];
        2 * size_of_val(&*self.entries)
            + self.values.len() * (size_of::<Logged>() + size_of::<(Range<usize>, u32)>())
            + size_of_val(&*self.keyword_entries)
            + self.vector_bytes
            + self.vectors.capacity() * size_of::<((u32, u32), Box<[F32]>)>()
            + self.words.memory()
            + self.substrings.memory()
            + self.packed_bytes
            + self.packer.as_ref().map_or(0, Packer::memory)
            + self.attribute_values * doc_values::SORTING_BYTES
            + strings.map(Strings::memory).iter().sum::<usize>()
            + sorted.map(Strings::sorting_memory).iter().sum::<usize>()
    }

    pub fn is_full(&self) -> bool {
        self.memory() + self.log.memory() >= self.budget || self.entries.len() >= MAX_DOCUMENTS
    }

    /// Adds documents, each with its sequence number. Fails only for want of memory.
    pub fn add_all(&mut self, documents: &[(SequenceNumber, Document)]) -> io::Result<()> {
        documents
            .iter()
            .try_for_each(|(sequence_number, document)| self.add(*sequence_number, document))?;
        self.log
            .keep_within((self.budget + self.budget / 16).saturating_sub(self.memory()))
    }

    fn add(&mut self, sequence_number: SequenceNumber, document: &Document) -> io::Result<()> {
        let first_value = self.values.len() as u32;
        self.extents.clear();
        self.record.clear();
        for (name, value) in document
            .fields()
            .filter(|(_, value)| value.kind() != FieldKind::Stored)
        {
            let field = self.field_number(name, value.kind());
            self.substrings.add_value(field, value);
            if let Some(text) = value.searched_text() {
                self.add_text(field, text)?;
            }
            if let Some(attribute) = ValueRef::attribute(value) {
                records::encode_attribute(field, attribute, &mut self.record);
                self.attribute_values += 1;
            }
            if let Some(vector) = value.as_vector() {
                self.vector_bytes += size_of_val(vector);
                let floats = vector.iter().copied().map(F32::new).collect();
                self.vectors
                    .insert((self.entries.len() as u32, field), floats);
            }
            if let Some(keyword) = value.filtered_keyword() {
                self.keywords.push(&records::keyword_key(name, keyword));
                self.keyword_entries.push(self.entries.len() as u32);
            }
        }
        let length = self.extents.iter().map(|extent| extent.len).sum();
        self.entries.push(Entry {
            length,
            values: first_value..self.values.len() as u32,
            sequence_number,
        });
        self.ids.push(document.id().as_bytes());
        self.layouts
            .push_with(|out| records::encode_layout(&self.extents, out));
        self.attributes.push(&self.record);
        self.substrings.end_document();
        self.store(document, length_class(length));
        Ok(())
    }

    fn add_text(&mut self, field: u32, text: &str) -> io::Result<()> {
        let first_token = self.log.len() as u32;
        let mut len = 0;
        let mut stream = self.analyzer.stream(text);
        while let Some(spellings) = stream.fill(&mut self.spans) {
            len += (self.words).log(spellings, &self.spans, &mut self.log, self.budget)?;
        }
        if len > 0 {
            let start = self
                .extents
                .last()
                .map_or(0, |last| last.start + last.len + VALUE_GAP);
            self.extents.push(Extent { field, start, len });
            self.values.push(Logged {
                field,
                tokens: first_token..self.log.len() as u32,
                first_position: start,
            });
            self.fields[field as usize].tokens += u64::from(len);
        }
        Ok(())
    }

    fn store(&mut self, document: &Document, class: usize) {
        let Some(packer) = &mut self.packer else {
            return;
        };
        if shape::has_twin_keys(document.shape()) {
            (self.twin_keys.get_or_insert_default()).push(self.entries.len() as u32 - 1);
        }
        self.record.clear();
        records::encode_stored(document, &mut self.record);
        if let Some(batch) = packer.push(class as u32, &self.record) {
            self.packed_bytes += batch.memory();
            self.packed.push(batch);
        }
    }

    fn field_number(&mut self, name: &str, kind: FieldKind) -> u32 {
        if let Some(&number) = self.field_numbers.get(name) {
            return number;
        }
        let number = self.fields.len() as u32;
        self.fields.push(Field {
            name: name.to_owned(),
            kind,
            tokens: 0,
        });
        self.substrings
            .add_field(number, &self.fields[number as usize]);
        self.field_numbers.insert(name.to_owned(), number);
        number
    }
}
