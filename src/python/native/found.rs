//! The result of one search, which reads its hits' records and snippets when they are asked for.

use std::sync::{Arc, OnceLock};

use lexmap::{Hit, PreparedQuery, Query, Response, SearchOptions, Searcher};
use pyo3::prelude::*;

use crate::documents::source;
use crate::error::Result;

/// The field, the text, the matches in characters, and the text as HTML.
type Snippet = (String, String, Vec<(usize, usize)>, String);

#[pyclass(frozen, module = "lexmap._native")]
pub struct Found {
    reader: lexmap::Reader,
    origin: Origin,
    /// For the snippets.
    prepared: OnceLock<PreparedQuery>,
}

enum Origin {
    Search {
        searcher: Arc<Searcher>,
        text: Option<String>,
        response: Box<Response>,
    },
    /// Hits that no query found.
    Hits(Vec<Hit>),
}

impl Found {
    pub fn search(
        reader: &lexmap::Reader,
        searcher: &Arc<Searcher>,
        text: Option<&str>,
    ) -> Result<Self> {
        let origin = Origin::Search {
            response: Box::new(searcher.search(text)?),
            searcher: Arc::clone(searcher),
            text: text.map(str::to_owned),
        };
        Ok(Self::new(reader, origin))
    }

    pub fn of_hits(reader: &lexmap::Reader, hits: Vec<Hit>) -> Self {
        Self::new(reader, Origin::Hits(hits))
    }

    fn new(reader: &lexmap::Reader, origin: Origin) -> Self {
        Self {
            reader: reader.clone(),
            origin,
            prepared: OnceLock::new(),
        }
    }

    fn prepared(&self) -> Result<&PreparedQuery> {
        if let Some(prepared) = self.prepared.get() {
            return Ok(prepared);
        }
        let query = match &self.origin {
            Origin::Search { searcher, text, .. } => searcher.query(text.as_deref())?,
            Origin::Hits(_) => Query::everything(),
        };
        let prepared = self.reader.prepare(query, &SearchOptions::new())?;
        Ok(self.prepared.get_or_init(|| prepared))
    }
}

#[pymethods]
impl Found {
    fn hits(&self) -> Vec<(&str, f32)> {
        let hits = match &self.origin {
            Origin::Search { response, .. } => response.hits(),
            Origin::Hits(hits) => hits,
        };
        hits.iter().map(|hit| (hit.id(), hit.score())).collect()
    }

    /// The JSON that the command would print.
    fn summary(&self, py: Python) -> Result<String> {
        match &self.origin {
            Origin::Search { response, .. } => Ok(py.detach(|| serde_json::to_string(response))?),
            Origin::Hits(_) => Ok("{}".to_owned()),
        }
    }

    fn source(&self, py: Python, id: &str) -> Result<Option<String>> {
        py.detach(|| source(&self.reader, id))
    }

    fn snippet(&self, py: Python, id: &str) -> Result<Option<Snippet>> {
        py.detach(|| {
            let Some(document) = self.reader.get(id)? else {
                return Ok(None);
            };
            Ok(self.prepared()?.snippet(&document)?.map(|snippet| {
                let text = snippet.text();
                let chars = |end| text.char_indices().take_while(|(at, _)| *at < end).count();
                let ranges = snippet
                    .ranges()
                    .iter()
                    .map(|range| (chars(range.start), chars(range.end)));
                (
                    snippet.field().to_owned(),
                    text.to_owned(),
                    ranges.collect(),
                    snippet.to_html(),
                )
            }))
        })
    }
}
