//! The TF-IDF jobs of a snapshot.

use lexmap::{Document, Matrix, Subject, Training, Weighting};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::classifier::Classifier;
use crate::error::Result;
use crate::found::Found;
use crate::interrupt::Monitor;
use crate::pairs::{Weighted, words};
use crate::reader::Reader;
use crate::search;
use crate::sparse::{self, Csr};

#[pyclass(frozen, module = "lexmap._native")]
pub struct TfIdf {
    reader: lexmap::Reader,
    tfidf: lexmap::TfIdf,
}

/// The keywords of `Index.tfidf`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    tf: String,
    idf: String,
    norm: String,
    slope: f64,
    log_base: f64,
    min_df: u64,
    max_df: f64,
    max_features: Option<usize>,
    threads: Option<usize>,
    memory: Option<usize>,
}

/// The keywords of `TfIdf.train`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct TrainingOptions {
    method: String,
    alpha: f64,
    cost: f64,
    held_out: f64,
    seed: u64,
}

/// An id, or else a new text.
#[derive(FromPyObject)]
struct About(bool, String);

impl About {
    fn subject(&self) -> Subject<'_> {
        let Self(is_id, value) = self;
        if *is_id {
            Subject::Id(value)
        } else {
            Subject::Text(value)
        }
    }
}

/// A matrix on the heap, in compressed sparse rows.
struct Gathered {
    ids: Vec<String>,
    terms: Vec<String>,
    weights: Vec<f32>,
    columns: Vec<u32>,
    row_starts: Vec<u64>,
}

impl Gathered {
    fn of(matrix: &Matrix) -> lexmap::Result<Self> {
        let mut gathered = Self {
            ids: matrix
                .ids()
                .map(|id| id.map(str::to_owned))
                .collect::<lexmap::Result<_>>()?,
            terms: matrix.terms().map(str::to_owned).collect(),
            weights: Vec::new(),
            columns: Vec::new(),
            row_starts: vec![0; matrix.ids().len() + 1],
        };
        matrix.for_each_entry(|row, column, weight| {
            gathered.weights.push(weight);
            gathered.columns.push(column as u32);
            gathered.row_starts[row + 1] += 1;
        })?;
        for row in 1..gathered.row_starts.len() {
            gathered.row_starts[row] += gathered.row_starts[row - 1];
        }
        Ok(gathered)
    }

    fn into_python(self, py: Python<'_>) -> (Csr<'_>, Vec<String>, Vec<String>) {
        let csr = sparse::csr(py, &self.weights, &self.columns, &self.row_starts);
        (csr, self.ids, self.terms)
    }
}

impl TfIdf {
    fn run<T: Send>(
        &self,
        py: Python,
        show: Option<Py<PyAny>>,
        job: impl FnOnce(&lexmap::TfIdf) -> lexmap::Result<T> + Send,
    ) -> Result<T> {
        let monitor = Monitor::default();
        let tfidf = self.tfidf.clone().cancel_flag(monitor.cancel_flag.clone());
        let tfidf = tfidf.progress(monitor.reporter());
        monitor.run(py, show.as_ref(), || Ok(job(&tfidf)?))
    }
}

#[pymethods]
impl TfIdf {
    #[new]
    fn new(reader: &Reader, options: Options) -> Result<Self> {
        let mut weighting = Weighting::new()
            .tf(options.tf.parse()?)
            .idf(options.idf.parse()?)
            .norm(options.norm.parse()?)
            .slope(options.slope)
            .log_base(options.log_base)
            .min_df(options.min_df)
            .max_df(options.max_df);
        if let Some(terms) = options.max_features {
            weighting = weighting.max_features(terms);
        }
        let mut tfidf = reader
            .0
            .tfidf(weighting)?
            .threads(options.threads.unwrap_or(0));
        if let Some(megabytes) = options.memory {
            tfidf = tfidf.memory(megabytes.saturating_mul(1 << 20));
        }
        let reader = reader.0.clone();
        Ok(Self { reader, tfidf })
    }

    /// The weights, the rows' ids and the columns' terms.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        ids: Option<Vec<String>>,
        show: Option<Py<PyAny>>,
    ) -> Result<(Csr<'py>, Vec<String>, Vec<String>)> {
        let gathered = self.run(py, show, |tfidf| match ids {
            Some(ids) => Gathered::of(&tfidf.matrix_of(ids)?),
            None => Gathered::of(&tfidf.matrix()?),
        })?;
        Ok(gathered.into_python(py))
    }

    fn matrix_of_new<'py>(
        &self,
        py: Python<'py>,
        texts: Vec<String>,
        show: Option<Py<PyAny>>,
    ) -> Result<(Csr<'py>, Vec<String>, Vec<String>)> {
        let documents = texts
            .into_iter()
            .map(|text| Document::new("").text("text", text));
        let gathered = self.run(py, show, |tfidf| {
            Gathered::of(&tfidf.matrix_of_new(documents)?)
        })?;
        Ok(gathered.into_python(py))
    }

    fn vector(&self, py: Python, about: About) -> Result<Weighted> {
        let vector = self.run(py, None, |tfidf| tfidf.vector(about.subject()))?;
        Ok(vector
            .iter()
            .map(|(term, weight)| (term.to_owned(), weight))
            .collect())
    }

    fn keywords(&self, py: Python, about: About, k: usize) -> Result<Weighted> {
        Ok(words(&self.run(py, None, |tfidf| {
            tfidf.keywords(about.subject(), k)
        })?))
    }

    fn summarize(&self, py: Python, about: About, k: usize) -> Result<Vec<String>> {
        self.run(py, None, |tfidf| tfidf.summarize(about.subject(), k))
    }

    fn similar(&self, py: Python, about: About, k: usize, filters: Bound<PyDict>) -> Result<Found> {
        let filter = search::request(None, &filters)?.filter;
        let filter = filter
            .map(|filter| filter.query(&self.reader))
            .transpose()?;
        let hits = self.run(py, None, |tfidf| match filter {
            Some(filter) => tfidf.similar_matching(about.subject(), filter, k),
            None => tfidf.similar(about.subject(), k),
        })?;
        Ok(Found::new(lexmap::Response::of_hits(&self.reader, hits)?))
    }

    fn duplicates(
        &self,
        py: Python,
        threshold: f32,
        show: Option<Py<PyAny>>,
    ) -> Result<Vec<(String, String, f32)>> {
        self.run(py, show, |tfidf| {
            let owned = tfidf.duplicates(threshold)?.map(|pair| {
                let [a, b] = pair.ids();
                (a.to_owned(), b.to_owned(), pair.score())
            });
            Ok(owned.collect())
        })
    }

    fn duplicate_groups(
        &self,
        py: Python,
        threshold: f32,
        show: Option<Py<PyAny>>,
    ) -> Result<Vec<Vec<String>>> {
        let owned = |ids: Vec<&str>| ids.into_iter().map(str::to_owned).collect();
        self.run(py, show, |tfidf| {
            Ok(tfidf
                .duplicate_groups(threshold)?
                .into_iter()
                .map(owned)
                .collect())
        })
    }

    fn cluster(
        &self,
        py: Python,
        k: usize,
        seed: u64,
        show: Option<Py<PyAny>>,
    ) -> Result<Vec<(Vec<String>, Weighted)>> {
        let clusters = self.run(py, show, |tfidf| tfidf.cluster(k, seed))?;
        let owned = clusters.iter().map(|cluster| {
            (
                cluster.ids().map(str::to_owned).collect(),
                words(cluster.words()),
            )
        });
        Ok(owned.collect())
    }

    fn train(
        &self,
        py: Python,
        label: &str,
        options: TrainingOptions,
        show: Option<Py<PyAny>>,
    ) -> Result<Classifier> {
        let training = Training::new(label)
            .method(options.method.parse()?)
            .alpha(options.alpha)
            .cost(options.cost)
            .held_out(options.held_out)
            .seed(options.seed);
        self.run(py, show, |tfidf| tfidf.train(&training))
            .map(Classifier)
    }

    fn classify(&self, py: Python, about: About, label: &str, k: usize) -> Result<(String, f32)> {
        let prediction = self.run(py, None, |tfidf| tfidf.classify(about.subject(), label, k))?;
        Ok((prediction.label().to_owned(), prediction.score()))
    }
}
