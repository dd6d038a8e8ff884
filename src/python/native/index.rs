//! Opening, checking and copying an index.

use std::path::PathBuf;
use std::time::Duration;

use lexmap::{Service, SyncOptions, WriterOptions};
use pyo3::prelude::*;

use crate::error::Result;
use crate::interrupt::Monitor;
use crate::json::to_json;
use crate::reader::Reader;
use crate::writer::Writer;

#[pyclass(frozen, module = "lexmap._native")]
pub struct Index(lexmap::Index);

impl Drop for Index {
    /// The library's own drop would wait for the merges with the GIL held.
    fn drop(&mut self) {
        Python::try_attach(|py| drop(py.detach(|| self.0.wait_for_merges())));
    }
}

fn writer_options(lock_timeout: u64) -> WriterOptions {
    WriterOptions::new().lock_timeout(Duration::from_millis(lock_timeout))
}

#[pymethods]
impl Index {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| lexmap::Index::open(path))?))
    }

    #[staticmethod]
    fn open_or_create(py: Python, path: PathBuf, options: &Bound<PyAny>) -> Result<Self> {
        let options = to_json(options)?;
        let service = py.detach(|| Service::open(path, options))?;
        Ok(Self(service.index().clone()))
    }

    fn latest(&self, py: Python) -> Result<Reader> {
        Ok(Reader(py.detach(|| self.0.latest())?))
    }

    fn writer(
        &self,
        threads: Option<usize>,
        memory: Option<usize>,
        lock_timeout: u64,
        formats: &Bound<PyAny>,
    ) -> Result<Writer> {
        let mut options = writer_options(lock_timeout);
        if let Some(threads) = threads {
            options = options.threads(threads);
        }
        if let Some(megabytes) = memory {
            options = options.memory(megabytes.saturating_mul(1 << 20));
        }
        Writer::open(&self.0, options, formats)
    }

    /// The report is JSON.
    fn sync(
        &self,
        folder: PathBuf,
        options: &Bound<PyAny>,
        lock_timeout: u64,
        show: Option<Py<PyAny>>,
    ) -> Result<String> {
        let (py, monitor) = (options.py(), Monitor::default());
        let options: SyncOptions = serde_json::from_slice(&to_json(options)?)?;
        let writer = writer_options(lock_timeout).cancel_flag(monitor.cancel_flag.clone());
        let options = options.writer(writer).progress(monitor.reporter());
        let report = monitor.run(py, show.as_ref(), || Ok(self.0.sync(folder, &options)?))?;
        Ok(serde_json::to_string(&report)?)
    }

    fn close(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| self.0.close())?)
    }

    fn check(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| self.0.check())?)
    }

    fn backup(&self, py: Python, dest: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.backup(dest))?)
    }
}

/// The numbers of documents recovered and lost, the ids of the lost, and what was wrong.
#[pyfunction]
pub fn salvage(
    py: Python,
    source: PathBuf,
    dest: PathBuf,
) -> Result<(u64, u64, Vec<String>, Vec<String>)> {
    let salvage = py.detach(|| lexmap::Index::salvage(source, dest))?;
    let problems = salvage.problems().iter().map(ToString::to_string).collect();
    Ok((
        salvage.recovered(),
        salvage.lost(),
        salvage.lost_ids().to_vec(),
        problems,
    ))
}
