//! A snapshot's queries. Their options are the keys of the library's `Request`.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use lexmap::{CorpusStatistics, PreparedQuery, Request, Searcher};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::{Failure, Result};
use crate::found::Found;
use crate::interrupt::{Monitor, interruptible, is_interrupted, lock};
use crate::json::to_json;

/// Keys that choose what a response's JSON has, and what Python has in their place.
const REPLACED_KEYS: [(&str, &str); 5] = [
    ("text", "the first argument"),
    ("explain", "the method `explain`"),
    (
        "fields",
        "a hit's `document`, which is read only if it is asked for",
    ),
    ("source", "a hit's `document`"),
    (
        "no_snippet",
        "a hit's `snippet`, which is made only if it is asked for",
    ),
];

/// A query may be any string, even one that is not valid Unicode.
pub fn query_text(text: Option<&Bound<PyString>>) -> Option<String> {
    text.map(|text| text.to_string_lossy().into_owned())
}

/// A request for ids and scores alone. `Found` reads the rest later.
pub fn request(text: Option<&Bound<PyString>>, options: &Bound<PyDict>) -> Result<Request> {
    let mut request = Request::default();
    if !options.is_empty() {
        request = Request::from_json(to_json(options)?)?;
        for (key, replacement) in REPLACED_KEYS {
            if options.contains(key)? {
                return Err(Failure::invalid(format!(
                    "in place of `{key}`, use {replacement}"
                )));
            }
        }
    }
    request.text = query_text(text);
    request.fields = Some(Vec::new());
    request.no_snippet = true;
    Ok(request)
}

pub fn set_limit(request: &mut Request, k: i64) -> Result<()> {
    let k = usize::try_from(k)
        .map_err(|_| Failure::invalid(format!("k must be 0 or more, not {k}")))?;
    request.k.get_or_insert(k);
    Ok(())
}

fn searcher(reader: &lexmap::Reader, request: &Request) -> Result<Searcher> {
    Ok(Searcher::new(reader, request)?.with_options(|options| options.cancel_when(is_interrupted)))
}

/// `statistics` is the JSON of those of all the shards, if this is one.
pub fn search(
    py: Python,
    reader: &lexmap::Reader,
    request: &Request,
    statistics: Option<&str>,
) -> Result<Found> {
    let statistics: Option<CorpusStatistics> = statistics.map(serde_json::from_str).transpose()?;
    interruptible(py, || {
        let mut searcher = searcher(reader, request)?;
        if let Some(statistics) = statistics {
            searcher = searcher.with_options(|options| options.corpus_statistics(statistics));
        }
        Ok(Found::new(searcher.search(request.query_text())?))
    })
}

/// For the calls that take a query's BM25 scores, and no page of hits.
pub fn with_prepared<T: Send>(
    py: Python,
    reader: &lexmap::Reader,
    request: &Request,
    call: impl FnOnce(&PreparedQuery) -> lexmap::Result<T> + Send,
) -> Result<T> {
    interruptible(py, || {
        Ok(call(
            &searcher(reader, request)?.prepare(request.query_text())?,
        )?)
    })
}

/// The threads take the texts one at a time. After a failure no search starts.
pub fn search_many(
    py: Python,
    reader: &lexmap::Reader,
    request: &Request,
    texts: &[Option<String>],
    threads: Option<usize>,
    show: Option<&Py<PyAny>>,
) -> Result<Vec<Found>> {
    let monitor = Monitor::default();
    let flag = monitor.cancel_flag.clone();
    let searcher = searcher(reader, request)?.with_options(|options| options.cancel_flag(flag));
    let report = monitor.reporter();
    let next = AtomicUsize::new(0);
    let found = Mutex::new(Vec::with_capacity(texts.len()));
    let work = || {
        let mut request = request.clone();
        loop {
            let row = next.fetch_add(1, Relaxed);
            let Some(text) = texts.get(row) else { return };
            request.text.clone_from(text);
            let outcome = searcher.search(request.query_text()).map(Found::new);
            if outcome.is_err() {
                next.store(texts.len(), Relaxed);
            }
            let mut found = lock(&found);
            found.push((row, outcome));
            report(found.len() as u64, texts.len() as u64);
        }
    };
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let threads = threads.filter(|&threads| threads > 0).unwrap_or_else(cores);
    monitor.run(py, show, || {
        thread::scope(|scope| {
            for _ in 1..threads.min(texts.len()) {
                // The share of a thread that cannot start falls to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let mut found = std::mem::take(&mut *lock(&found));
        found.sort_unstable_by_key(|(row, _)| *row);
        let named = |(row, outcome): (usize, lexmap::Result<Found>)| {
            outcome.map_err(|error| Failure::from(error).within(format_args!("query {row}")))
        };
        found.into_iter().map(named).collect()
    })
}

/// Each part and the sum are JSON.
#[pyfunction]
pub fn sum_statistics(parts: Vec<String>) -> Result<String> {
    let mut sum = CorpusStatistics::default();
    for part in &parts {
        sum += &serde_json::from_str(part)?;
    }
    Ok(serde_json::to_string(&sum)?)
}
