//! Keeps a buffer's values of the fields that get an index of substrings, until it is flushed.

use std::sync::Arc;

use super::strings::Strings;
use crate::codec::varint::{self, Input};
use crate::document::Value;
use crate::segment::sections::trigrams::{self, ValueVisitor};
use crate::segment::summary::Field;

#[derive(Default)]
pub(super) struct Substrings {
    named: Arc<[String]>,
    stores: bool,
    /// The numbers of the buffer's fields that get one, ascending.
    pub fields: Vec<u32>,
    /// For each document, a field's number and a value, repeated. Empty if no field is named.
    records: Strings,
    record: Vec<u8>,
}

impl Substrings {
    pub fn new(named: Arc<[String]>, stores: bool) -> Self {
        Self {
            named,
            stores,
            ..Self::default()
        }
    }

    /// Is told of each field when the buffer first meets it.
    pub fn add_field(&mut self, number: u32, field: &Field) {
        if trigrams::is_wanted(field, &self.named, self.stores) {
            self.fields.push(number);
        }
    }

    #[inline]
    pub fn add_value(&mut self, field: u32, value: &Value) {
        if self.fields.contains(&field)
            && let Some(string) = value.filtered_keyword().or(value.searched_text())
        {
            varint::put(&mut self.record, field.into());
            varint::put_bytes(&mut self.record, string.as_bytes());
        }
    }

    #[inline]
    pub fn end_document(&mut self) {
        if !self.named.is_empty() {
            self.records.push(&self.record);
            self.record.clear();
        }
    }

    /// What it holds, and what flushing it will take.
    pub fn memory(&self) -> usize {
        self.records.memory() + trigrams::sorting_memory(self.records.memory())
    }

    pub fn for_each(&self, entry: u32, field: u32, visit: &mut ValueVisitor) {
        let mut input = Input(self.records.get(entry));
        while let Some((number, value)) = input.u32().zip(input.bytes()) {
            if number == field {
                visit(value);
            }
        }
    }
}
