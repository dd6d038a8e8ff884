//! A writer that Python's threads can share.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use lexmap::{FieldKind, Mapping, Metric, Record, RecordWriter, Selection, WriterOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::documents::record;
use crate::error::{Failure, Result};
use crate::interrupt::{Monitor, interruptible, is_interrupted, lock};
use crate::json::{keys_to_json, to_json};
use crate::reader::Reader;
use crate::records::Batch;

/// Records are converted under the GIL in batches of this size, which still fit the cache.
const BATCH_BYTES: usize = 256 << 10;

#[pyclass(frozen, module = "lexmap._native")]
pub struct Writer {
    /// `None` once closed. It is locked only while the GIL is released.
    state: Mutex<Option<RecordWriter>>,
    monitor: Monitor,
    process: u32,
}

fn mapping(options: &Bound<PyAny>) -> Result<Mapping> {
    Ok(serde_json::from_slice(&to_json(options)?)?)
}

impl Writer {
    pub fn open(
        index: &lexmap::Index,
        options: WriterOptions,
        formats: &Bound<PyAny>,
    ) -> Result<Self> {
        let mapping = mapping(formats)?;
        let monitor = Monitor::default();
        let options = options
            .cancel_flag(monitor.cancel_flag.clone())
            .cancel_when(is_interrupted)
            .progress(monitor.reporter());
        let open = || Ok(RecordWriter::new(index.writer_with(options)?, mapping)?);
        Ok(Self {
            state: Mutex::new(Some(interruptible(formats.py(), open)?)),
            monitor,
            process: std::process::id(),
        })
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut RecordWriter) -> Result<T>) -> Result<T> {
        Failure::unless_in(self.process, "writer")?;
        let mut state = lock(&self.state);
        work((state.as_mut()).ok_or_else(|| Failure::invalid("the writer is closed"))?)
    }

    /// For a call that does its work on the caller's thread, or waits no longer than a flush.
    fn quick<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut RecordWriter) -> lexmap::Result<T> + Send,
    ) -> Result<T> {
        interruptible(py, || self.with_state(|writer| Ok(work(writer)?)))
    }

    fn long<T: Send>(
        &self,
        py: Python,
        show: Option<Py<PyAny>>,
        work: impl FnOnce(&mut RecordWriter) -> lexmap::Result<T> + Send,
    ) -> Result<T> {
        (self.monitor).run(py, show.as_ref(), || {
            self.with_state(|writer| Ok(work(writer)?))
        })
    }

    fn take(&self) -> Result<Option<RecordWriter>> {
        Failure::unless_in(self.process, "writer")?;
        Ok(lock(&self.state).take())
    }
}

#[pymethods]
impl Writer {
    /// Says how many records there were, and gives their ids if it `wants_ids`. `show` is called now
    /// and then with the number so far.
    fn put(
        &self,
        records: &Bound<PyAny>,
        is_update: bool,
        wants_ids: bool,
        show: Option<Bound<PyAny>>,
    ) -> Result<(u64, Option<Vec<String>>)> {
        let py = records.py();
        let write = |batch: &mut Batch| -> Result<()> {
            interruptible(py, || {
                self.with_state(|writer| {
                    if batch.written == 0 {
                        writer.start_put();
                    }
                    batch.write(writer, is_update)
                })
            })?;
            show.as_ref()
                .map(|show| show.call1((batch.written,)))
                .transpose()?;
            Ok(py.check_signals()?)
        };
        let mut batch = Batch {
            ids: wants_ids.then(Vec::new),
            ..Batch::default()
        };
        batch.json.vector_fields = self.quick(py, |writer| {
            let fields = writer
                .writer()
                .fields()
                .filter(|(_, kind)| kind.is_vector());
            Ok(fields.map(|(name, _)| name.to_owned()).collect())
        })?;
        for (row, record) in (0_u64..).zip(records.try_iter()?) {
            let start = batch.json.out.len();
            batch.json.record(&record?).map_err(|failure| {
                let failure = match failure {
                    // Such as a string with a lone surrogate.
                    Failure::Python(error) if error.is_instance_of::<PyValueError>(py) => {
                        Failure::invalid(error.value(py).to_string())
                    }
                    failure => failure,
                };
                failure.within(format_args!("row {row}"))
            })?;
            batch.records.push(start..batch.json.out.len());
            if batch.bytes() >= BATCH_BYTES {
                write(&mut batch)?;
            }
        }
        write(&mut batch)?;
        Ok((batch.written, batch.ids))
    }

    fn declare(&self, options: &Bound<PyAny>) -> Result<()> {
        let mapping = mapping(options)?;
        self.quick(options.py(), |writer| writer.declare(mapping))
    }

    /// Takes what `Reader.fields` gives.
    fn declare_kinds(&self, py: Python, fields: BTreeMap<String, String>) -> Result<()> {
        use FieldKind::{Date, Keyword, Number, Stored, Text, TextKeyword, UnstoredText};
        let kinds = [
            Text,
            Keyword,
            Number,
            Stored,
            Date,
            TextKeyword,
            UnstoredText,
        ];
        for (name, wanted) in &fields {
            let vectors = [Metric::Cosine, Metric::Dot, Metric::L2].map(FieldKind::vector);
            let kind = kinds
                .into_iter()
                .chain(vectors)
                .find(|kind| kind.to_string() == *wanted);
            let kind =
                kind.ok_or_else(|| Failure::invalid(format!("{wanted:?} is no kind of field")))?;
            self.quick(py, |writer| writer.declare_field(name, kind))?;
        }
        Ok(())
    }

    fn get<'py>(&self, py: Python<'py>, id: &str) -> Result<Option<Bound<'py, PyAny>>> {
        let found = self.quick(py, |writer| writer.get(id))?;
        found
            .map(|(document, view)| record(py, &view, &document))
            .transpose()
    }

    fn delete(&self, selection: &Bound<PyDict>) -> Result<u64> {
        let json = keys_to_json(selection)?;
        self.quick(selection.py(), |writer| {
            writer.delete(&Selection::from_json(json)?)
        })
    }

    fn update_matching(&self, selection: &Bound<PyDict>, changes: &Bound<PyAny>) -> Result<u64> {
        let (json, changes) = (keys_to_json(selection)?, to_json(changes)?);
        self.quick(selection.py(), |writer| {
            let changes = String::from_utf8_lossy(&changes);
            writer.update_matching(&Selection::from_json(json)?, Record::from_json(&changes)?)
        })
    }

    fn alter(
        &self,
        options: &Bound<PyAny>,
        drop: Vec<String>,
        show: Option<Py<PyAny>>,
    ) -> Result<u64> {
        let mapping = mapping(options)?;
        self.long(options.py(), show, |writer| writer.alter(mapping, &drop))
    }

    fn purge(&self, py: Python, show: Option<Py<PyAny>>) -> Result<u64> {
        self.long(py, show, |writer| writer.committing(lexmap::Writer::purge))
    }

    fn set_metadata(&self, py: Python, key: &str, text: &str) -> Result<()> {
        self.quick(py, |writer| writer.set_metadata(key, text))
    }

    fn commit(&self, py: Python) -> Result<()> {
        self.quick(py, RecordWriter::commit)
    }

    fn rollback(&self, py: Python) -> Result<()> {
        self.quick(py, RecordWriter::rollback)
    }

    fn merge(&self, py: Python, others: Vec<PyRef<Reader>>, show: Option<Py<PyAny>>) -> Result<()> {
        let others: Vec<_> = others.iter().map(|other| other.0.clone()).collect();
        self.long(py, show, |writer| {
            if !others.is_empty() {
                writer.merge_from(&others)?;
            }
            writer.committing(lexmap::Writer::merge)
        })
    }

    fn upgrade(&self, py: Python, show: Option<Py<PyAny>>) -> Result<()> {
        let upgrade =
            |writer: &mut lexmap::Writer| writer.upgrade(writer.index().analyzer().newest());
        self.long(py, show, |writer| writer.committing(upgrade))
    }

    /// Closes the writer at once, if it is still open. Merges that are due wait for a later one.
    fn abandon(&self, py: Python) {
        if let Ok(Some(writer)) = py.detach(|| self.take()) {
            self.monitor.cancel_flag.store(true, Relaxed);
            py.detach(|| drop(writer));
        }
    }

    /// Drops what is not committed, lets the next writer in, and gives the warnings about the records.
    fn close(&self, py: Python) -> Result<Vec<String>> {
        interruptible(py, || {
            Ok(self
                .take()?
                .map_or_else(Vec::new, |writer| writer.warnings()))
        })
    }
}
