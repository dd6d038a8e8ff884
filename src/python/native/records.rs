//! Python's records, which may have dates and floats, on their way to the library's writer.

use std::ops::Range;

use lexmap::{Record, RecordWriter};

use crate::error::{Failure, Result};
use crate::json::JsonWriter;

/// Records as JSON.
#[derive(Default)]
pub struct Batch {
    pub json: JsonWriter,
    pub records: Vec<Range<usize>>,
    /// The records of the batches before it.
    pub written: u64,
    /// Their ids, if the caller wants them.
    pub ids: Option<Vec<String>>,
}

impl Batch {
    pub fn bytes(&self) -> usize {
        let floats = self
            .json
            .vectors
            .back()
            .map_or(0, |(.., vector)| size_of_val(&**vector));
        self.json.out.len() + self.json.text.len() + self.json.vectors.len() * floats
    }

    /// Puts or updates its records, and is then empty.
    pub fn write(&mut self, writer: &mut RecordWriter, is_update: bool) -> Result<()> {
        writer.declare_if_new(&self.json.date_fields, lexmap::FieldKind::Date)?;
        for span in std::mem::take(&mut self.records) {
            let row = self.written;
            let written = self.write_one(span, writer, is_update);
            written.map_err(|failure| failure.within(format_args!("row {row}")))?;
            self.written += 1;
        }
        self.json.out.clear();
        self.json.text.clear();
        Ok(())
    }

    fn write_one(
        &mut self,
        span: Range<usize>,
        writer: &mut RecordWriter,
        is_update: bool,
    ) -> Result<()> {
        let json = str::from_utf8(&self.json.out[span.clone()]);
        let mut record =
            Record::from_json(json.map_err(|error| Failure::invalid(error.to_string()))?)?;
        let (text, strings) = (&self.json.text, &mut self.json.strings);
        record.replace_strings(std::iter::from_fn(|| text.get(strings.pop_front()?)))?;
        while let Some((_, field, vector)) =
            self.json.vectors.pop_front_if(|(at, ..)| *at < span.end)
        {
            record.set_vector(&field, vector)?;
        }
        // pandas turns integers into floats in a row that has a float, and "2.0" is not the id "2".
        if !self.json.float_fields.is_empty()
            && let Some((name, id)) = record.id(writer.id_field())?
            && self.json.float_fields.contains(name)
            && id.parse::<i128>().is_err()
            && id.parse::<f64>().is_ok()
        {
            let message = format!("the id {id} is a float; give a string or an integer");
            return Err(Failure::invalid(message));
        }
        let id = if is_update {
            writer.update(record)
        } else {
            writer.put(record)
        }?;
        if let Some(ids) = &mut self.ids {
            ids.push(id.to_owned());
        }
        Ok(())
    }
}
