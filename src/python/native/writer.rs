//! A writer that Python's threads can share.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use lexmap::{FieldKind, Mapper, Mapping, WriterOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::{Failure, Result};
use crate::interrupt::{Monitor, lock};
use crate::json::to_json;
use crate::reader::Reader;
use crate::records::{Batch, RecordWriter};
use crate::search;

/// Records are converted under the GIL in batches of this size, which still fit the cache.
const BATCH_BYTES: usize = 256 << 10;
#[pyclass(frozen, module = "lexmap._native")]
pub struct Writer {
    /// `None` once closed. It is locked only while the GIL is released.
    state: Mutex<Option<RecordWriter>>,
    monitor: Monitor,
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
            .progress(monitor.reporter());
        let state = formats
            .py()
            .detach(|| RecordWriter::new(index.writer_with(options)?, mapping))?;
        Ok(Self {
            state: Mutex::new(Some(state)),
            monitor,
        })
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut RecordWriter) -> Result<T>) -> Result<T> {
        let mut state = lock(&self.state);
        work(
            state
                .as_mut()
                .ok_or_else(|| Failure::invalid("the writer is closed"))?,
        )
    }

    /// For a call that takes no longer than a flush.
    fn quick<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut RecordWriter) -> Result<T> + Send,
    ) -> Result<T> {
        py.detach(|| self.with_state(work))
    }

    fn long<T: Send>(
        &self,
        py: Python,
        show: Option<Py<PyAny>>,
        work: impl FnOnce(&mut RecordWriter) -> Result<T> + Send,
    ) -> Result<T> {
        self.monitor
            .run(py, show.as_ref(), || self.with_state(work))
    }

    fn write(
        &self,
        py: Python,
        batch: &mut Batch,
        is_update: bool,
        show: Option<&Bound<PyAny>>,
    ) -> Result<()> {
        self.quick(py, |state| state.write(batch, is_update))?;
        batch.first_row += batch.records.len() as u64;
        batch.records.clear();
        batch.json.out.clear();
        show.map(|show| show.call1((batch.first_row,)))
            .transpose()?;
        Ok(py.check_signals()?)
    }
}

#[pymethods]
impl Writer {
    /// Says how many records there were. `show` is called now and then with the number so far.
    fn put(
        &self,
        records: &Bound<PyAny>,
        is_update: bool,
        show: Option<Bound<PyAny>>,
    ) -> Result<u64> {
        let py = records.py();
        let mut batch = Batch::default();
        for (row, record) in (0..).zip(records.try_iter()?) {
            let start = batch.json.out.len();
            batch
                .json
                .record(&record?)
                .map_err(|failure| match failure {
                    // Such as a string with a lone surrogate.
                    Failure::Python(error) if error.is_instance_of::<PyValueError>(py) => {
                        Failure::invalid(error.value(py).to_string())
                            .within(format_args!("row {row}"))
                    }
                    failure => failure.within(format_args!("row {row}")),
                })?;
            batch.records.push(start..batch.json.out.len());
            if batch.json.out.len() >= BATCH_BYTES {
                self.write(py, &mut batch, is_update, show.as_ref())?;
            }
        }
        self.write(py, &mut batch, is_update, show.as_ref())?;
        Ok(batch.first_row)
    }

    fn declare(&self, options: &Bound<PyAny>) -> Result<()> {
        let mapping = mapping(options)?;
        self.quick(options.py(), |state| {
            Mapper::new(&mut state.writer, mapping)?;
            state.renew_mapper()
        })
    }

    /// Takes what `Reader.fields` gives.
    fn declare_kinds(&self, py: Python, fields: BTreeMap<String, String>) -> Result<()> {
        use FieldKind::{Date, Keyword, Number, Stored, Text, TextKeyword, UnstoredText};
        self.quick(py, |state| {
            for (name, wanted) in &fields {
                let mut kinds = [
                    Text,
                    Keyword,
                    Number,
                    Stored,
                    Date,
                    TextKeyword,
                    UnstoredText,
                ]
                .into_iter();
                let kind = kinds.find(|kind| kind.to_string() == *wanted);
                let kind = kind
                    .ok_or_else(|| Failure::invalid(format!("{wanted:?} is no kind of field")))?;
                state.writer.declare_field(name, kind)?;
            }
            state.renew_mapper()
        })
    }

    fn get(&self, py: Python, id: &str) -> Result<Option<String>> {
        self.quick(py, |state| {
            let view = lexmap::JsonView::new(&state.writer.index().latest()?)?;
            Ok(state.writer.get(id)?.map(|document| view.source(&document)))
        })
    }

    /// Says how many of the ids were in use.
    fn delete(&self, py: Python, ids: Vec<String>) -> Result<u64> {
        self.quick(py, |state| {
            let mut deleted = 0;
            for id in &ids {
                deleted += u64::from(state.writer.contains(id)?);
                state.writer.delete(id)?;
            }
            Ok(deleted)
        })
    }

    fn delete_matching(
        &self,
        text: Option<&Bound<PyString>>,
        options: &Bound<PyDict>,
    ) -> Result<u64> {
        let request = search::request(text, options)?;
        self.long(options.py(), None, |state| {
            let query = search::query(&request, &state.writer.index().latest()?)?;
            Ok(state.writer.delete_matching(query)?)
        })
    }

    fn commit(&self, py: Python) -> Result<()> {
        self.long(py, None, |state| Ok(state.writer.commit()?))
    }

    fn rollback(&self, py: Python) -> Result<()> {
        self.quick(py, RecordWriter::rollback)
    }

    fn merge(&self, py: Python, show: Option<Py<PyAny>>) -> Result<()> {
        self.long(py, show, |state| Ok(state.writer.merge()?))
    }

    fn merge_from(
        &self,
        py: Python,
        others: Vec<PyRef<Reader>>,
        show: Option<Py<PyAny>>,
    ) -> Result<()> {
        let others: Vec<_> = others.iter().map(|other| other.0.clone()).collect();
        self.long(py, show, |state| {
            Mapper::merge_from(&mut state.writer, &others)?;
            state.has_given_ids = true;
            state.renew_mapper()
        })
    }

    fn upgrade(&self, py: Python, show: Option<Py<PyAny>>) -> Result<()> {
        self.long(py, show, |state| {
            let newest = state.writer.index().analyzer().newest();
            Ok(state.writer.upgrade(newest)?)
        })
    }

    /// Closes the writer at once, if it is still open. Merges that are due wait for a later one.
    fn abandon(&self, py: Python) {
        self.monitor.cancel_flag.store(true, Relaxed);
        py.detach(|| drop(lock(&self.state).take()));
    }

    /// Drops what is not committed, waits for merges, and gives the warnings about the records.
    fn close(&self, py: Python) -> Result<Vec<String>> {
        self.monitor.run(py, None, || {
            lock(&self.state)
                .take()
                .map_or(Ok(Vec::new()), RecordWriter::close)
        })
    }
}
