//! The result of one search, which reads its hits' records and snippets when they are asked for.

use lexmap::{Document, JsonView, Response, Snippet};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::documents::record;
use crate::error::Result;
use crate::interrupt::interruptible;

#[pyclass(frozen, module = "lexmap._native")]
pub struct Found {
    response: Response,
    view: PyOnceLock<JsonView>,
    /// Each hit's, read once for both its record and its snippet.
    documents: Vec<PyOnceLock<Document>>,
}

impl Found {
    pub fn new(response: Response) -> Self {
        Self {
            documents: response.hits().iter().map(|_| PyOnceLock::new()).collect(),
            view: PyOnceLock::new(),
            response,
        }
    }

    fn read(&self, py: Python, position: usize) -> Result<&Document> {
        let found = self
            .documents
            .get(position)
            .zip(self.response.hits().get(position));
        let (cell, hit) = found.ok_or_else(|| PyIndexError::new_err("there is no such hit"))?;
        if let Some(document) = cell.get(py) {
            return Ok(document);
        }
        let document = py.detach(|| self.response.read(hit))?;
        Ok(cell.get_or_init(py, || document))
    }
}

#[pymethods]
impl Found {
    fn hits(&self) -> Vec<(&str, f32)> {
        let hits = self.response.hits().iter();
        hits.map(|hit| (hit.id(), hit.score())).collect()
    }

    /// The words' score and the similarity, after a search with a vector.
    fn sides(&self, position: usize) -> Option<(f32, Option<f32>)> {
        let sides = self.response.results().sides().get(position)?;
        Some((sides.text(), sides.vector()))
    }

    fn total(&self) -> Option<u64> {
        self.response.results().total()
    }

    /// The JSON that the command would print.
    fn summary(&self, py: Python) -> Result<String> {
        Ok(py.detach(|| serde_json::to_string(&self.response))?)
    }

    fn document<'py>(&self, py: Python<'py>, position: usize) -> Result<Bound<'py, PyAny>> {
        let reader = self.response.query().reader();
        let view = self.view.get_or_try_init(py, || JsonView::new(reader))?;
        record(py, view, self.read(py, position)?)
    }

    /// The best one, or `all` that the search asked for.
    fn snippets<'py>(
        &self,
        py: Python<'py>,
        position: usize,
        all: bool,
    ) -> Result<Vec<Bound<'py, PyTuple>>> {
        let document = self.read(py, position)?;
        let snippets = interruptible(py, || Ok(self.response.make_snippets(document, all)?))?;
        let each = snippets.iter().map(|snippet| parts(py, snippet));
        Ok(each.collect::<PyResult<_>>()?)
    }
}

/// The field, the text, the matches in characters, the text as HTML, its start in characters, and
/// which of the field's values it is from.
fn parts<'py>(py: Python<'py>, snippet: &Snippet) -> PyResult<Bound<'py, PyTuple>> {
    let (text, mut bytes, mut chars) = (snippet.text(), 0, 0);
    let mut chars_before = |end| {
        let passed = text.get(std::mem::replace(&mut bytes, end)..end);
        chars += passed.map_or(0, |passed: &str| passed.chars().count());
        chars
    };
    let ranges = snippet.ranges().iter();
    let ranges = ranges.map(|range| (chars_before(range.start), chars_before(range.end)));
    let (ranges, html) = (PyList::new(py, ranges)?, snippet.to_html());
    (
        snippet.field(),
        text,
        ranges,
        html,
        snippet.start_in_chars(),
        snippet.value(),
    )
        .into_pyobject(py)
}
