//! Stored records as Python's objects.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lexmap::{Document, Json, JsonView};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList};

use crate::error::{Failure, Result};
use crate::interrupt::lock;

/// Enough to make waking the thread cheap beside decoding them.
const BATCH_RECORDS: usize = 256;

/// The record as it was put.
pub fn record<'py>(
    py: Python<'py>,
    view: &JsonView,
    document: &Document,
) -> Result<Bound<'py, PyAny>> {
    Ok(object(py, &view.source(document))?)
}

fn object<'py>(py: Python<'py>, json: &Json) -> PyResult<Bound<'py, PyAny>> {
    match json {
        Json::Null => Ok(py.None().into_bound(py)),
        Json::Bool(truth) => truth.into_bound_py_any(py),
        Json::Number(text) => match text.parse::<i64>() {
            Ok(integer) => integer.into_bound_py_any(py),
            Err(_) if text.contains(['.', 'e', 'E']) => py.get_type::<PyFloat>().call1((text,)),
            Err(_) => py.get_type::<PyInt>().call1((text,)),
        },
        Json::String(text) => text.into_bound_py_any(py),
        Json::Bytes(bytes) => PyList::new(py, *bytes).map(Bound::into_any),
        // The shortest decimal of a float is the number that most likely went in, and stands for the same float.
        Json::Floats(floats) => {
            let decimal = |float: &f32| float.to_string().parse().unwrap_or(f64::from(*float));
            PyList::new(py, floats.iter().map(decimal)).map(Bound::into_any)
        }
        Json::List(items) => {
            let items = items.iter().map(|item| object(py, item));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Json::Object(members) => {
            let dict = PyDict::new(py);
            for (key, value) in members {
                dict.set_item(key, object(py, value)?)?;
            }
            Ok(dict.into_any())
        }
    }
}

/// Streams all the records. The library's iterator borrows its reader, which a Python object cannot.
/// So a thread owns both, and ends when this object is dropped.
#[pyclass(frozen, module = "lexmap._native")]
pub struct Documents {
    batches: Mutex<Receiver<lexmap::Result<Vec<Document>>>>,
    view: JsonView,
    process: u32,
}

impl Documents {
    pub fn start(reader: lexmap::Reader) -> Result<Self> {
        let view = JsonView::new(&reader)?;
        let (sender, receiver) = mpsc::sync_channel(0);
        let stream = move || {
            let mut documents = reader.documents();
            while (sender.send(documents.by_ref().take(BATCH_RECORDS).collect())).is_ok() {}
        };
        let thread = thread::Builder::new().name("lexmap documents".into());
        thread.spawn(stream).map_err(PyErr::from)?;
        let (batches, process) = (Mutex::new(receiver), std::process::id());
        Ok(Self {
            batches,
            view,
            process,
        })
    }
}

#[pymethods]
impl Documents {
    /// Ids with their records. It is empty after the last.
    fn next_batch<'py>(&self, py: Python<'py>) -> Result<Vec<(String, Bound<'py, PyAny>)>> {
        Failure::unless_in(self.process, "iterator")?;
        let batch = py.detach(|| lock(&self.batches).recv().unwrap_or(Ok(Vec::new())))?;
        let item =
            |document: &Document| Ok((document.id().into(), record(py, &self.view, document)?));
        batch.iter().map(item).collect()
    }
}
