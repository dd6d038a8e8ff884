//! A trained model.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::error::Result;
use crate::pairs::words;

#[pyclass(frozen, module = "lexmap._native")]
pub struct Classifier(pub lexmap::Classifier);

#[pymethods]
impl Classifier {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| lexmap::Classifier::open(path))?))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| lexmap::Classifier::from_bytes(data))?))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    fn to_bytes(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    fn classify(&self, py: Python, text: &str) -> (String, f32) {
        let prediction = py.detach(|| self.0.classify(text));
        (prediction.label().to_owned(), prediction.score())
    }

    fn labels(&self) -> Vec<(&str, u64)> {
        self.0.labels().collect()
    }

    fn words(&self, label: &str) -> Vec<(String, f32)> {
        words(self.0.words(label))
    }

    fn accuracy(&self) -> Option<f64> {
        self.0.accuracy()
    }
}
