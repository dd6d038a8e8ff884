//! The counting behind `lexmap.sklearn`.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};

use crate::error::{Failure, Result};
use crate::sparse::{self, Csr};

/// Texts are counted in batches of this size, which take about 10 ms. Between two, Ctrl-C is heard.
const BATCH_BYTES: usize = 1 << 20;

#[pyclass(module = "lexmap._native")]
pub struct NgramCounter(Option<lexmap::NgramCounter>);

fn finished() -> Failure {
    Failure::invalid("the counter has finished")
}

#[pymethods]
impl NgramCounter {
    #[new]
    fn new(
        analyzer: &str,
        sizes: (usize, usize),
        token_class: Vec<(u32, u32)>,
        min_token_chars: usize,
        stop_words: Vec<PyBackedBytes>,
    ) -> Result<Self> {
        let sizes = sizes.0..=sizes.1;
        let token_class = token_class.into_iter().map(|(start, end)| start..end);
        let counter = match analyzer {
            "char" => lexmap::NgramCounter::characters(sizes)?,
            "char_wb" => lexmap::NgramCounter::characters_in_words(sizes)?,
            _ => lexmap::NgramCounter::words(sizes)?,
        };
        let counter = counter.tokens(token_class, min_token_chars);
        Ok(Self(Some(counter.stop_words(stop_words))))
    }

    /// Says how many texts it has counted in all, and whether any had an n-gram.
    fn add(&mut self, py: Python, texts: &Bound<PyAny>) -> Result<(usize, bool)> {
        let counter = self.0.as_mut().ok_or_else(finished)?;
        let mut count = |batch: &[PyBackedBytes]| -> Result<()> {
            py.detach(|| batch.iter().try_for_each(|text| counter.add(text)))?;
            Ok(py.check_signals()?)
        };
        let mut batch = Vec::new();
        let mut bytes = 0;
        for text in texts.try_iter()? {
            let text: PyBackedBytes = text?.extract().map_err(PyErr::from)?;
            bytes += text.len() + size_of::<PyBackedBytes>();
            batch.push(text);
            if bytes >= BATCH_BYTES {
                count(&batch)?;
                batch.clear();
                bytes = 0;
            }
        }
        count(&batch)?;
        Ok((counter.rows(), counter.has_ngrams()))
    }

    fn finish<'py>(
        &mut self,
        py: Python<'py>,
        min_df: u64,
        max_df: u64,
    ) -> Result<(Vec<Bound<'py, PyAny>>, Csr<'py>)> {
        let counter = self.0.take().ok_or_else(finished)?;
        let counts = py.detach(|| counter.finish(min_df..=max_df));
        let decode = |term| match str::from_utf8(term) {
            Ok(term) => Ok(PyString::new(py, term).into_any()),
            Err(_) => PyBytes::new(py, term).call_method1("decode", ("utf-8", "surrogatepass")),
        };
        let terms = counts.terms().map(decode).collect::<PyResult<_>>()?;
        Ok((
            terms,
            sparse::csr(py, counts.counts(), counts.columns(), counts.row_starts()),
        ))
    }
}
