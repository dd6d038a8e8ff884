//! A snapshot's queries. Their options are the keys of the library's `Request`.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use lexmap::{PreparedQuery, Request, Searcher};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::{Failure, Result};
use crate::found::Found;
use crate::interrupt::{Monitor, interruptible, is_interrupted, lock};
use crate::json::keys_to_json;
use crate::vector::floats;

/// The searches that share one pass over an index's codes. Their weights then still fit the cache.
const SEARCHES_TOGETHER: usize = 128;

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
        let vector = options.get_item("vector")?.and_then(|value| floats(&value));
        let mut others = options.clone();
        if vector.is_some() {
            others = options.copy()?;
            others.del_item("vector")?;
        }
        request = Request::from_json(keys_to_json(&others)?)?;
        request.vector = vector.map(|vector| (None, vector)).or(request.vector);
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

pub fn search(py: Python, reader: &lexmap::Reader, request: &Request) -> Result<Found> {
    interruptible(py, || {
        Ok(Found::new(
            searcher(reader, request)?.search(request.query_text())?,
        ))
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

/// The threads take the texts one at a time, or many at a time if each has one of `vectors`. After a
/// failure no search starts.
pub fn search_many(
    py: Python,
    reader: &lexmap::Reader,
    request: &Request,
    (texts, vectors): (&[Option<String>], &[Vec<f32>]),
    threads: Option<usize>,
    show: Option<&Py<PyAny>>,
) -> Result<Vec<Found>> {
    let monitor = Monitor::default();
    let flag = monitor.cancel_flag.clone();
    let searcher = searcher(reader, request)?.with_options(|options| options.cancel_flag(flag));
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let threads = threads.filter(|&threads| threads > 0).unwrap_or_else(cores);
    let together = vectors.len().div_ceil(threads).clamp(1, SEARCHES_TOGETHER);
    let run = |request: &mut Request, rows: Range<usize>| {
        if vectors.is_empty() {
            request.text.clone_from(&texts[rows.start]);
            return Ok(vec![searcher.search(request.query_text())?]);
        }
        let searches = texts[rows.clone()]
            .iter()
            .map(Option::as_deref)
            .zip(vectors[rows].iter().map(Vec::as_slice));
        searcher.search_together(&Vec::from_iter(searches))
    };
    let (report, next, done) = (monitor.reporter(), AtomicUsize::new(0), AtomicUsize::new(0));
    let found = Mutex::new(Vec::new());
    let work = || {
        let mut request = request.clone();
        loop {
            let first = next.fetch_add(together, Relaxed);
            let rows = first..texts.len().min(first + together);
            if rows.is_empty() {
                return;
            }
            let outcome = run(&mut request, rows.clone());
            if outcome.is_err() {
                next.store(texts.len(), Relaxed);
            }
            report(
                (done.fetch_add(rows.len(), Relaxed) + rows.len()) as u64,
                texts.len() as u64,
            );
            lock(&found).push((rows, outcome));
        }
    };
    monitor.run(py, show, || {
        thread::scope(|scope| {
            for _ in 1..threads.min(texts.len()) {
                // The share of a thread that cannot start falls to the others.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let mut found = std::mem::take(&mut *lock(&found));
        found.sort_unstable_by_key(|(rows, _)| rows.start);
        let mut all = Vec::with_capacity(texts.len());
        for (rows, outcome) in found {
            let responses = outcome.map_err(|error| {
                let fails = |&row: &usize| {
                    rows.len() == 1 || run(&mut request.clone(), row..row + 1).is_err()
                };
                let row = rows.clone().find(fails).unwrap_or(rows.start);
                Failure::from(error).within(format_args!("query {row}"))
            })?;
            all.extend(responses.into_iter().map(Found::new));
        }
        Ok(all)
    })
}
