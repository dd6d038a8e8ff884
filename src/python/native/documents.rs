//! The records of a snapshot, as JSON.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lexmap::JsonView;
use pyo3::prelude::*;

use crate::error::Result;
use crate::interrupt::lock;

/// Enough to make waking the thread cheap beside decoding them.
const BATCH_RECORDS: usize = 256;

/// Ids, with their records as JSON.
type Batch = Vec<(String, String)>;

pub fn source(reader: &lexmap::Reader, id: &str) -> Result<Option<String>> {
    let view = JsonView::new(reader)?;
    Ok(reader.get(id)?.map(|document| view.source(&document)))
}

/// Streams all the records. The library's iterator borrows its reader, which a Python object cannot.
/// So a thread owns both, and ends when this object is dropped.
#[pyclass(frozen, module = "lexmap._native")]
pub struct Documents(Mutex<Receiver<lexmap::Result<Batch>>>);

impl Documents {
    pub fn start(reader: lexmap::Reader) -> Result<Self> {
        let view = JsonView::new(&reader)?;
        let (sender, receiver) = mpsc::sync_channel(0);
        let stream = move || {
            let record =
                |document: lexmap::Document| (document.id().to_owned(), view.source(&document));
            let mut records = reader.documents().map(|document| document.map(record));
            while sender
                .send(records.by_ref().take(BATCH_RECORDS).collect())
                .is_ok()
            {}
        };
        let thread = thread::Builder::new().name("lexmap documents".into());
        thread.spawn(stream).map_err(PyErr::from)?;
        Ok(Self(Mutex::new(receiver)))
    }
}

#[pymethods]
impl Documents {
    /// Empty after the last record.
    fn next_batch(&self, py: Python) -> Result<Batch> {
        Ok(py.detach(|| lock(&self.0).recv().unwrap_or(Ok(Vec::new())))?)
    }
}
