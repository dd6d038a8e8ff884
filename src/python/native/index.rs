//! Opening, checking and copying an index.

use std::path::PathBuf;
use std::time::Duration;

use lexmap::{Analyzer, Settings, SyncOptions, WriterOptions};
use pyo3::prelude::*;

use crate::error::{Failure, Result};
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

fn analyzer(
    name: &str,
    language: Option<&str>,
    stop_words: Option<Vec<String>>,
) -> Result<Analyzer> {
    let mut analyzer = match name {
        "standard" => Analyzer::standard(),
        "simple" => Analyzer::simple(),
        "whitespace" => Analyzer::whitespace(),
        _ => {
            let message =
                format!("the analyzer must be one of standard, simple, whitespace, not {name:?}");
            return Err(Failure::invalid(message));
        }
    };
    if let Some(code) = language {
        analyzer = analyzer.with_language(code)?;
    }
    if let Some(words) = stop_words {
        analyzer = analyzer.with_stop_words(words);
    }
    Ok(analyzer)
}

#[pymethods]
impl Index {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| lexmap::Index::open(path))?))
    }

    /// Refuses an option that is given and that an existing index contradicts.
    #[staticmethod]
    fn open_or_create(
        py: Python,
        path: PathBuf,
        name: Option<&str>,
        language: Option<&str>,
        stop_words: Option<Vec<String>>,
        store: Option<bool>,
    ) -> Result<Self> {
        let wanted = analyzer(name.unwrap_or("standard"), language, stop_words)?;
        let settings = Settings::new()
            .analyzer(wanted.clone())
            .store_documents(store.unwrap_or(true));
        let index = py.detach(|| lexmap::Index::open_or_create_with(path, settings))?;
        let found = index.analyzer();
        let conflicts = [
            ("analyzer", name.is_some_and(|name| name != found.name())),
            (
                "language",
                language.is_some() && wanted.language() != found.language(),
            ),
            (
                "stop_words",
                wanted.stop_words().is_some() && wanted.stop_words() != found.stop_words(),
            ),
            (
                "store",
                store.is_some_and(|store| store != index.stores_documents()),
            ),
        ];
        match conflicts.iter().find(|(_, conflicts)| *conflicts) {
            Some((option, _)) => Err(Failure::invalid(format!(
                "{}: the index was created with another `{option}`; leave the option out, or make a new index",
                index.path().display()
            ))),
            None => Ok(Self(index)),
        }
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
