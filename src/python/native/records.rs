//! Puts Python's records, which need no id and may have dates, through the library's mapper.

use std::collections::HashSet;
use std::ops::Range;

use lexmap::{FieldKind, Mapper, Mapping, Record};

use crate::error::{Failure, Result};
use crate::json::JsonWriter;

/// The metadata key of the number that the next record with no id gets.
const NEXT_ID: &str = "lexmap.python.next_id";

pub struct RecordWriter {
    pub writer: lexmap::Writer,
    /// The options that the index does not remember, such as the format of dates.
    mapping: Mapping,
    mapper: Mapper,
    /// Those of the mappers before this one.
    warnings: Vec<String>,
    /// Whether a number could already be some document's id.
    pub has_given_ids: bool,
}

/// Records as JSON.
#[derive(Default)]
pub struct Batch {
    pub json: JsonWriter,
    pub records: Vec<Range<usize>>,
    /// The row of the first.
    pub first_row: u64,
}

impl RecordWriter {
    pub fn new(mut writer: lexmap::Writer, mapping: Mapping) -> Result<Self> {
        Ok(Self {
            mapper: Mapper::new(&mut writer, mapping.clone())?,
            has_given_ids: writer.index().latest()?.stats().documents() > 0,
            writer,
            mapping,
            warnings: Vec::new(),
        })
    }

    pub fn rollback(&mut self) -> Result<()> {
        self.writer.rollback()?;
        self.renew_mapper()?;
        self.warnings.clear();
        Ok(())
    }

    /// Waits for the merges that are due, and gives the warnings about the records.
    pub fn close(mut self) -> Result<Vec<String>> {
        self.writer.wait_for_merges()?;
        self.warnings.extend(self.mapper.warnings());
        Ok(self.warnings)
    }

    pub fn write(&mut self, batch: &Batch, is_update: bool) -> Result<()> {
        self.declare_dates(&batch.json.date_fields)?;
        let stored = self
            .writer
            .metadata(NEXT_ID)
            .and_then(|bytes| bytes.try_into().ok());
        let first_id = stored.map_or(0, u64::from_le_bytes);
        let mut next_id = first_id;
        let mut rows = (batch.first_row..).zip(&batch.records);
        let written = rows.try_for_each(|(row, span)| {
            let json = &batch.json.out[span.clone()];
            let written = self.write_one(json, &batch.json.float_fields, is_update, &mut next_id);
            written.map_err(|failure| failure.within(format_args!("row {row}")))
        });
        if next_id != first_id {
            self.writer.set_metadata(NEXT_ID, next_id.to_le_bytes())?;
        }
        written?;
        Ok(self.mapper.remember(&mut self.writer)?)
    }

    fn write_one(
        &mut self,
        json: &[u8],
        float_fields: &HashSet<String>,
        is_update: bool,
        next_id: &mut u64,
    ) -> Result<()> {
        let json = str::from_utf8(json).map_err(|error| Failure::invalid(error.to_string()))?;
        let record = Record::from_json(json)?;
        // pandas turns integers into floats in a row that has a float, and "2.0" is not the id "2".
        if !float_fields.is_empty()
            && let Some((name, id)) = record.id(self.mapper.id_field())?
            && float_fields.contains(name)
            && id.parse::<i128>().is_err()
            && id.parse::<f64>().is_ok()
        {
            let message = format!("the id {id} is a float; give a string or an integer");
            return Err(Failure::invalid(message));
        }
        if is_update {
            return Ok(self.writer.update(self.mapper.changes(record)?)?);
        }
        let mut numbered = None;
        let free_id = || {
            let found = take_free_id(&mut self.writer, self.has_given_ids, next_id);
            numbered.insert(found).as_ref().ok().cloned()
        };
        let document = self.mapper.document_or(record, free_id);
        self.has_given_ids |= numbered.transpose()?.is_none();
        Ok(self.writer.put(document?)?)
    }

    /// A field whose first value is a Python date is a date field, and not one of text.
    fn declare_dates(&mut self, names: &[String]) -> Result<()> {
        let is_new = |name: &&String| {
            let mut known = self.writer.fields();
            !known.any(|(known, _)| known.to_lowercase() == name.to_lowercase())
        };
        let new: Vec<_> = names.iter().filter(is_new).collect();
        for name in &new {
            self.writer.declare_field(name, FieldKind::Date)?;
        }
        if !new.is_empty() {
            self.renew_mapper()?;
        }
        Ok(())
    }

    /// A mapper knows the fields that its writer had when it was made.
    pub fn renew_mapper(&mut self) -> Result<()> {
        let mapper = Mapper::new(&mut self.writer, self.mapping.clone())?;
        self.warnings
            .extend(std::mem::replace(&mut self.mapper, mapper).warnings());
        Ok(())
    }
}

fn take_free_id(
    writer: &mut lexmap::Writer,
    may_be_taken: bool,
    next_id: &mut u64,
) -> lexmap::Result<String> {
    loop {
        let id = next_id.to_string();
        *next_id += 1;
        if !(may_be_taken && writer.contains(&id)?) {
            return Ok(id);
        }
    }
}
