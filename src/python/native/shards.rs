//! A search over shards in other processes. What they tell each other is JSON.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use serde::de::DeserializeOwned;
use serde_json::{from_str, to_string};

use crate::error::Result;
use crate::found::Found;
use crate::reader::Reader;
use crate::search;

#[pyclass(module = "lexmap._native")]
pub struct Survey(lexmap::Survey);

/// A request on one shard.
#[pyclass(frozen, module = "lexmap._native")]
pub struct ShardRequest(lexmap::Request, lexmap::Reader);

fn each<T: DeserializeOwned>(texts: &[String]) -> serde_json::Result<Vec<T>> {
    texts.iter().map(|text| from_str(text)).collect()
}

#[pymethods]
impl Survey {
    #[new]
    fn new() -> Self {
        Self(lexmap::Survey::new())
    }

    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn add(&mut self, replies: Vec<String>) -> Result<()> {
        self.0.add(&each(&replies)?);
        Ok(())
    }

    fn json(&self) -> Result<String> {
        Ok(to_string(&self.0)?)
    }
}

#[pymethods]
impl ShardRequest {
    #[new]
    fn new(
        shard: &Reader,
        text: Option<&Bound<PyString>>,
        k: i64,
        options: &Bound<PyDict>,
    ) -> Result<Self> {
        let mut request = search::request(text, options)?;
        search::set_limit(&mut request, k)?;
        Ok(Self(request, shard.0.clone()))
    }

    fn survey(&self, py: Python, survey: &str) -> Result<String> {
        py.detach(|| Ok(to_string(&self.0.survey(&self.1, &from_str(survey)?)?)?))
    }

    fn run(&self, py: Python, survey: &str) -> Result<(Found, String)> {
        py.detach(|| {
            let (response, part) = self.0.run_on_shard(&self.1, &from_str(survey)?)?;
            Ok((Found::new(response), to_string(&part)?))
        })
    }

    /// The response, and the shard and the position of each hit.
    fn merge(
        &self,
        py: Python,
        survey: &str,
        parts: Vec<String>,
    ) -> Result<(String, Vec<(usize, usize)>)> {
        py.detach(|| {
            let (response, origins) = self.0.merge(&self.1, &from_str(survey)?, &each(&parts)?)?;
            Ok((to_string(&response)?, origins))
        })
    }
}
