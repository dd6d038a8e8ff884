//! A snapshot's queries. Their options are the keys of the library's `Request`.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use lexmap::{CorpusStatistics, PreparedQuery, Query, Request, Searcher};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::{Failure, Result};
use crate::found::Found;
use crate::interrupt::{Monitor, lock};
use crate::json::to_json;

/// A thread costs as much as a usual search. So a search first runs on the caller's for this many
/// milliseconds, and only one that needs longer starts again where Ctrl-C can stop it.
const QUICK_MILLISECONDS: u32 = 250;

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
        request =
            serde_json::from_slice(&to_json(options)?).map_err(|error| blame(options, error))?;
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

/// Names the option at fault, which the parser's error does not.
fn blame(options: &Bound<PyDict>, error: serde_json::Error) -> Failure {
    let refusal = |(key, value): (Bound<PyAny>, Bound<PyAny>)| {
        let alone = PyDict::new(options.py());
        alone.set_item(&key, value).ok()?;
        let error = serde_json::from_slice::<Request>(&to_json(&alone).ok()?).err()?;
        Some(Failure::from(error).within(format_args!("the option `{key}`")))
    };
    options
        .iter()
        .find_map(refusal)
        .unwrap_or_else(|| error.into())
}

pub fn set_limit(request: &mut Request, k: i64) -> Result<()> {
    let k = usize::try_from(k)
        .map_err(|_| Failure::invalid(format!("k must be 0 or more, not {k}")))?;
    request.k.get_or_insert(k);
    Ok(())
}

pub fn query(request: &Request, reader: &lexmap::Reader) -> Result<Query> {
    Ok(Searcher::new(reader, request)?.query(request.query_text())?)
}

/// Runs `call` without the GIL, under the request's timeout.
fn interruptible<T: Send>(
    py: Python,
    reader: &lexmap::Reader,
    mut request: Request,
    call: impl Fn(Searcher, &Request) -> Result<T> + Sync,
) -> Result<T> {
    let timeout = request.timeout;
    let is_short = timeout.is_some_and(|timeout| timeout <= QUICK_MILLISECONDS);
    if !is_short {
        request.timeout = Some(QUICK_MILLISECONDS);
    }
    match py.detach(|| call(Searcher::new(reader, &request)?, &request)) {
        Err(failure) if failure.is_cancelled() && !is_short => {}
        outcome => return outcome,
    }
    request.timeout = timeout.map(|timeout| timeout - QUICK_MILLISECONDS);
    let monitor = Monitor::default();
    monitor.run(py, None, || {
        call(cancellable(reader, &request, &monitor)?, &request)
    })
}

fn cancellable(reader: &lexmap::Reader, request: &Request, monitor: &Monitor) -> Result<Searcher> {
    let searcher = Searcher::new(reader, request)?;
    Ok(searcher.with_options(|options| options.cancel_flag(monitor.cancel_flag.clone())))
}

/// `statistics` is the JSON of those of all the shards, if this is one.
pub fn search(
    py: Python,
    reader: &lexmap::Reader,
    request: Request,
    statistics: Option<&str>,
) -> Result<Found> {
    let statistics: Option<CorpusStatistics> = statistics.map(serde_json::from_str).transpose()?;
    interruptible(py, reader, request, |mut searcher, request| {
        if let Some(statistics) = &statistics {
            searcher =
                searcher.with_options(|options| options.corpus_statistics(statistics.clone()));
        }
        Found::search(reader, &Arc::new(searcher), request.query_text())
    })
}

/// For the calls that take a query's BM25 scores, and no page of hits.
pub fn with_prepared<T: Send>(
    py: Python,
    reader: &lexmap::Reader,
    request: Request,
    call: impl Fn(&PreparedQuery) -> lexmap::Result<T> + Sync,
) -> Result<T> {
    if request
        .scorer
        .as_deref()
        .is_some_and(|scorer| scorer != "bm25")
    {
        return Err(Failure::invalid(
            "only `search` takes another scorer than bm25",
        ));
    }
    interruptible(py, reader, request, |searcher, request| {
        let mut options = searcher.options().clone();
        if let Some(milliseconds) = request.timeout {
            options = options.deadline(Instant::now() + Duration::from_millis(milliseconds.into()));
        }
        Ok(call(&reader.prepare(
            searcher.query(request.query_text())?,
            &options,
        )?)?)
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
    let searcher = Arc::new(cancellable(reader, request, &monitor)?);
    let report = monitor.reporter();
    let next = AtomicUsize::new(0);
    let found = Mutex::new(Vec::with_capacity(texts.len()));
    let work = || {
        let mut request = request.clone();
        loop {
            let row = next.fetch_add(1, Relaxed);
            let Some(text) = texts.get(row) else { return };
            request.text.clone_from(text);
            let outcome = Found::search(reader, &searcher, request.query_text());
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
        let named = |(row, outcome): (usize, Result<Found>)| {
            outcome.map_err(|failure| failure.within(format_args!("query {row}")))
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
