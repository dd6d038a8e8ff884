//! The documents of a segment that is still in memory.
//!
//! A list for each term would miss the cache at every token. So tokens go to one flat log, in the
//! order of the text, and the flush sorts it.

use std::collections::HashMap;

use super::strings::Strings;
use super::words::Words;
use crate::analysis::{Analyzer, Piece};
use crate::document::{Document, FieldKind, Value};
use crate::segment::records::{self, Extent, VALUE_GAP};
use crate::segment::stored::{Block, BlockPacker};
use crate::segment::summary::Field;

/// Every position in a buffer has a *place*: one number that gives both document and position. A
/// document's first place is a multiple of this, so a small table leads back from any place to it.
pub(super) const PLACES_TO_AN_OWNER: u32 = 16;

/// A buffer is full at this size, whatever the budget, so that its 32-bit offsets hold.
const MOST_MEMORY: usize = 1 << 30;

/// The document that has a stretch of places.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub doc: u32,
    pub first_place: u32,
}

/// One text value's part of the log.
pub(super) struct Logged {
    pub log_end: u32,
    pub first_place: u32,
}

pub(super) struct Buffer {
    analyzer: Analyzer,
    pub words: Words,
    pub log: Vec<u32>,
    pub logged: Vec<Logged>,
    pub owners: Vec<Owner>,
    pub fields: Vec<Field>,
    field_numbers: HashMap<String, u32>,
    pub lengths: Vec<u32>,
    pub ids: Strings,
    pub layouts: Strings,
    pub attributes: Strings,
    pub keywords: Strings,
    pub keyword_docs: Vec<u32>,
    /// `None` if documents are not stored.
    pub packer: Option<BlockPacker>,
    pub blocks: Vec<Block<Vec<u8>>>,
    block_bytes: usize,
    /// The first document of each batch, and its number among all the writer's puts.
    pub arrivals: Vec<(u32, u64)>,
    pieces: Vec<Piece>,
    extents: Vec<Extent>,
    record: Vec<u8>,
}

impl Buffer {
    pub fn new(analyzer: Analyzer, store: bool) -> Self {
        Self {
            words: Words::new(analyzer.clone()),
            analyzer,
            log: Vec::new(),
            logged: Vec::new(),
            owners: Vec::new(),
            fields: Vec::new(),
            field_numbers: HashMap::new(),
            lengths: Vec::new(),
            ids: Strings::default(),
            layouts: Strings::default(),
            attributes: Strings::default(),
            keywords: Strings::default(),
            keyword_docs: Vec::new(),
            packer: store.then(BlockPacker::default),
            blocks: Vec::new(),
            block_bytes: 0,
            arrivals: Vec::new(),
            pieces: Vec::new(),
            extents: Vec::new(),
            record: Vec::new(),
        }
    }

    pub fn documents(&self) -> u32 {
        self.lengths.len() as u32
    }

    /// The bytes held, and those that flushing will add.
    pub fn memory(&self) -> usize {
        let strings = [&self.ids, &self.layouts, &self.attributes, &self.keywords];
        let sorted = [&self.ids, &self.keywords, &self.words.terms];
        2 * size_of_val(&*self.log)
            + size_of_val(&*self.logged)
            + size_of_val(&*self.owners)
            + size_of_val(&*self.lengths)
            + size_of_val(&*self.keyword_docs)
            + self.words.memory()
            + self.block_bytes
            + strings.map(Strings::memory).iter().sum::<usize>()
            + sorted.map(Strings::sorting_memory).iter().sum::<usize>()
    }

    pub fn is_full(&self, budget: usize) -> bool {
        self.memory() >= budget.min(MOST_MEMORY)
    }

    /// Adds consecutive puts, of which the first has the number `arrival`.
    pub fn add_all(&mut self, arrival: u64, documents: &[Document]) {
        self.arrivals.push((self.documents(), arrival));
        documents.iter().for_each(|document| self.add(document));
    }

    fn add(&mut self, document: &Document) {
        let doc = self.documents();
        let first_place = self.owners.len() as u32 * PLACES_TO_AN_OWNER;
        self.extents.clear();
        self.record.clear();
        for (name, value) in document
            .fields()
            .filter(|(_, value)| value.kind() != FieldKind::Stored)
        {
            let field = self.field_number(name, value.kind());
            match value {
                Value::Text(text) => self.add_text(field, text, first_place),
                _ => records::encode_attribute(field, value.into(), &mut self.record),
            }
            if let Value::Keyword(keyword) = value {
                self.keywords.push(&records::keyword_key(name, keyword));
                self.keyword_docs.push(doc);
            }
        }
        let owned = self.next_position().div_ceil(PLACES_TO_AN_OWNER) as usize;
        self.owners
            .resize(self.owners.len() + owned, Owner { doc, first_place });
        self.lengths
            .push(self.extents.iter().map(|extent| extent.len).sum());
        self.ids.push(document.id().as_bytes());
        self.layouts
            .push_with(|out| records::encode_layout(&self.extents, out));
        self.attributes.push(&self.record);
        if let Some(packer) = &mut self.packer {
            self.record.clear();
            records::encode_stored(document, &mut self.record);
            if let Some(block) = packer.push(&self.record) {
                self.block_bytes += block.bytes.len();
                self.blocks.push(block);
            }
        }
    }

    fn next_position(&self) -> u32 {
        self.extents
            .last()
            .map_or(0, |last| last.start + last.len + VALUE_GAP)
    }

    fn add_text(&mut self, field: u32, text: &str, first_place: u32) {
        let (mut splitter, mut len) = (self.analyzer.split(text), 0);
        while splitter.fill(&mut self.pieces) {
            // Doubling would reserve far past the budget.
            if self.log.capacity() - self.log.len() < self.pieces.len() {
                self.log
                    .reserve_exact(self.pieces.len() + self.log.len() / 4);
            }
            len += self.words.log(text, &self.pieces, &mut self.log);
        }
        if len > 0 {
            let start = self.next_position();
            self.extents.push(Extent { field, start, len });
            self.logged.push(Logged {
                log_end: self.log.len() as u32,
                first_place: first_place + start,
            });
            self.fields[field as usize].tokens += u64::from(len);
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
        self.field_numbers.insert(name.to_owned(), number);
        number
    }
}
