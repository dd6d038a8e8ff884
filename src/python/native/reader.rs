//! A snapshot.

use std::collections::BTreeMap;

use lexmap::{JsonView, Selection};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::documents::{Documents, record};
use crate::error::{Failure, Result};
use crate::found::Found;
use crate::interrupt::interruptible;
use crate::json::keys_to_json;
use crate::search;
use crate::vector::floats;

#[pyclass(frozen, module = "lexmap._native")]
pub struct Reader(pub lexmap::Reader);

/// The members of Python's `ScorePart`.
type ScorePart = (String, f32, f32, u64, f32, f32, f32, f32);

fn score_part(part: &lexmap::ScorePart) -> ScorePart {
    (
        part.label().to_owned(),
        part.score(),
        part.idf(),
        part.df(),
        part.frequency(),
        part.length(),
        part.average_length(),
        part.boost(),
    )
}

#[pymethods]
impl Reader {
    #[staticmethod]
    fn pool(py: Python, readers: Vec<PyRef<Self>>) -> Result<Self> {
        let readers: Vec<_> = readers.iter().map(|reader| reader.0.clone()).collect();
        Ok(Self(py.detach(|| lexmap::Reader::pool(&readers))?))
    }

    fn search(
        &self,
        text: Option<&Bound<PyString>>,
        k: i64,
        options: &Bound<PyDict>,
    ) -> Result<Found> {
        let mut request = search::request(text, options)?;
        search::set_limit(&mut request, k)?;
        search::search(options.py(), &self.0, &request)
    }

    fn search_many(
        &self,
        texts: Vec<Option<Bound<PyString>>>,
        vectors: Vec<Bound<PyAny>>,
        k: i64,
        options: &Bound<PyDict>,
        threads: Option<usize>,
        show: Option<Py<PyAny>>,
    ) -> Result<Vec<Found>> {
        let mut request = search::request(None, options)?;
        search::set_limit(&mut request, k)?;
        let texts: Vec<_> = texts
            .iter()
            .map(|text| search::query_text(text.as_ref()))
            .collect();
        let vector = |(row, vector)| {
            floats(vector).ok_or_else(|| {
                Failure::invalid(format!("query {row}: a vector must be a row of numbers"))
            })
        };
        let vectors = vectors
            .iter()
            .enumerate()
            .map(vector)
            .collect::<Result<Vec<_>>>()?;
        if !vectors.is_empty() && vectors.len() != texts.len() {
            let message = format!(
                "there are {} texts and {} vectors",
                texts.len(),
                vectors.len()
            );
            return Err(Failure::invalid(message));
        }
        search::search_many(
            options.py(),
            &self.0,
            &request,
            (&texts, &vectors),
            threads,
            show.as_ref(),
        )
    }

    fn score_ids(
        &self,
        text: &Bound<PyString>,
        ids: Vec<String>,
        options: &Bound<PyDict>,
    ) -> Result<Vec<Option<f32>>> {
        let request = search::request(Some(text), options)?;
        search::with_prepared(options.py(), &self.0, &request, |query| {
            query.score_ids(&ids)
        })
    }

    fn explain(
        &self,
        text: &Bound<PyString>,
        id: &str,
        options: &Bound<PyDict>,
    ) -> Result<Option<(f32, Vec<ScorePart>)>> {
        let request = search::request(Some(text), options)?;
        let explanation =
            search::with_prepared(options.py(), &self.0, &request, |query| query.explain(id))?;
        Ok(explanation.map(|found| {
            (
                found.score(),
                found.parts().iter().map(score_part).collect(),
            )
        }))
    }

    fn get<'py>(&self, py: Python<'py>, id: &str) -> Result<Option<Bound<'py, PyAny>>> {
        let (view, document) = (JsonView::new(&self.0)?, py.detach(|| self.0.get(id))?);
        document
            .map(|document| record(py, &view, &document))
            .transpose()
    }

    /// A dry run.
    fn count_selected(&self, selection: &Bound<PyDict>) -> Result<u64> {
        let json = keys_to_json(selection)?;
        interruptible(selection.py(), || {
            Ok(Selection::from_json(json)?.count(&self.0)?)
        })
    }

    fn contains(&self, py: Python, id: &str) -> Result<bool> {
        Ok(py.detach(|| self.0.contains(id))?)
    }

    fn documents(&self) -> Result<Documents> {
        Documents::start(self.0.clone())
    }

    fn stats(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0.stats())?)
    }

    fn __len__(&self) -> usize {
        self.0.stats().documents() as usize
    }

    fn fields(&self) -> BTreeMap<&str, String> {
        self.0
            .fields()
            .map(|(name, kind)| (name, kind.to_string()))
            .collect()
    }

    fn analyze(&self, py: Python, text: &str) -> Vec<String> {
        py.detach(|| {
            self.0
                .analyzer()
                .tokens(text)
                .map(|token| token.term().to_owned())
                .collect()
        })
    }
}
