//! The protocol of `lexmap serve`, the C library and the Node.js package: a JSON request in, and a JSON answer out.

mod answer;
mod change;
mod mining;
mod open;
mod running;
mod stream;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::value::RawValue;

use self::answer::{Answer, Envelope, Stored};
use self::change::Change;
use self::running::Running;
pub use self::stream::PutStream;
use crate::api::{Index, Reader, WriterOptions};
use crate::error::{Error, Result};
use crate::limits;
use crate::records::{JsonView, Mapping};
use crate::request::json::{self, Members};
use crate::request::{RecordWriter, Request, Searcher};

/// The flag that cancels a request, if anything can.
type Cancel<'a> = Option<&'a Arc<AtomicBool>>;

/// Answers JSON requests to search and change an index, for programs in any language.
///
/// A request is an object with an `op` and any `id` of the caller's, which the answer repeats. Each
/// sees the latest commit. A change is one commit, and takes the writer's lock only while it runs.
/// `docs/serve.md` has each operation's keys and answer.
///
/// ```
/// let service = lexmap::Service::new(lexmap::Index::in_memory()?);
/// service.answer(r#"{"op": "put", "documents": [{"id": "a", "text": "Brass lamp"}]}"#);
/// let answer = service.answer(r#"{"id": 2, "op": "search", "text": "lamps", "count": true}"#);
/// assert!(answer.starts_with(r#"{"id":2,"#) && answer.ends_with(r#""total":1}"#));
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Service {
    index: Index,
    /// Searched and read together with `index`, and never changed.
    shards: Vec<Index>,
    options: WriterOptions,
    /// Members for each `put` that lacks them.
    formats: Vec<(String, Box<RawValue>)>,
    running: Arc<Running>,
}

impl Service {
    /// The protocol's version. It rises only if a request that worked would be answered otherwise.
    pub const PROTOCOL: u32 = 1;

    /// The most bytes that a request may have.
    pub const MAX_REQUEST_BYTES: usize = limits::DOCUMENT_BYTES;

    /// A service for `index`.
    pub fn new(index: Index) -> Self {
        Self {
            index,
            shards: Vec::new(),
            options: WriterOptions::new(),
            formats: Vec::new(),
            running: Arc::default(),
        }
    }

    /// The index that it changes.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The options of the writer that each change opens.
    #[must_use]
    pub fn writer_options(self, options: WriterOptions) -> Self {
        Self { options, ..self }
    }

    /// Makes `search` and `get` cover another shard too, as [`Reader::pool`]
    /// does. Changes still go to the first index.
    #[must_use]
    pub fn with(mut self, shard: Index) -> Self {
        self.shards.push(shard);
        self
    }

    /// The answer to one request, as one line of JSON. A failure changes nothing, and is answered
    /// with `{"id", "error": {"kind", "message"}}`, where the kind is an
    /// [`ErrorKind::name`](crate::ErrorKind::name).
    pub fn answer(&self, request: impl AsRef<[u8]>) -> String {
        self.answer_line(request.as_ref(), None)
    }

    /// As [`answer`](Self::answer). Once `cancel` is set, the request soon fails as `cancelled`.
    pub fn answer_until(&self, request: impl AsRef<[u8]>, cancel: &Arc<AtomicBool>) -> String {
        self.answer_line(request.as_ref(), Some(cancel))
    }

    /// Cancels each request that [`answer`](Self::answer) is running on another thread and whose `id`
    /// is this JSON, and counts them. A `check` or a `backup` runs to its end.
    pub fn cancel(&self, id: impl AsRef<[u8]>) -> usize {
        serde_json::from_slice(id.as_ref()).map_or(0, |id| self.running.cancel(&id))
    }

    fn answer_line(&self, request: &[u8], cancel: Cancel) -> String {
        let mut id = None;
        let fits = limits::check(request.len(), Self::MAX_REQUEST_BYTES, "bytes in a request");
        let answer = fits.and_then(|()| {
            let mut members = Members::parse(request)?;
            id = members.take("id")?;
            let entry = id
                .filter(|_| cancel.is_none())
                .map(|id| self.running.enter(id));
            self.run(members, cancel.or(entry.as_ref().map(|entry| &entry.flag)))
        });
        Envelope::line(id, answer)
    }

    fn run(&self, mut members: Members, cancel: Cancel) -> Result<Answer> {
        let op = members.take::<String>("op")?.unwrap_or_default();
        members.refuse_null(&["filter_any", "dry_run"])?;
        match &*op {
            "search" => self.search(members, cancel),
            "version" => members.end().map(|()| Answer::Version {
                protocol: Self::PROTOCOL,
                version: env!("CARGO_PKG_VERSION"),
            }),
            job if mining::JOBS.contains(&job) => {
                mining::run(job, members, &self.reader()?, cancel)
            }
            "get" => self.get(members),
            "stats" => members.end().and_then(|()| stats(&self.index)),
            "check" => {
                members.end()?;
                self.index.check().map(|()| Answer::Check { ok: true })
            }
            "backup" => {
                let dest: PathBuf = members.require("dest")?;
                members.end()?;
                self.index.backup(&dest)?;
                stats(&Index::open_with_analyzer(dest, self.index.analyzer())?)
            }
            #[cfg(feature = "sync")]
            "sync" => self.sync(members, cancel),
            _ => self.change(&op, members, cancel),
        }
    }

    fn reader(&self) -> Result<Reader> {
        if self.shards.is_empty() {
            return self.index.latest();
        }
        let indexes = std::iter::once(&self.index).chain(&self.shards);
        Reader::pool(&indexes.map(Index::latest).collect::<Result<Vec<_>>>()?)
    }

    fn search(&self, mut members: Members, cancel: Cancel) -> Result<Answer> {
        let utf16 = members.take("utf16")?.unwrap_or(false);
        let request: Request = members.rest()?;
        let mut searcher = Searcher::new(&self.reader()?, &request)?;
        if let Some(flag) = cancel {
            searcher = searcher.with_options(|options| options.cancel_flag(Arc::clone(flag)));
        }
        let text = request.query_text();
        let mut response = searcher.search(text).map_err(|error| {
            let before = error
                .offset()
                .filter(|_| utf16)
                .and_then(|offset| text?.get(..offset));
            before
                .map(|before| Error::syntax(before.encode_utf16().count(), error.to_string()))
                .unwrap_or(error)
        })?;
        response.count_in_utf16(utf16);
        Ok(Answer::Search(Box::new(response)))
    }

    fn get(&self, mut members: Members) -> Result<Answer> {
        let ids = json::ids(members.require("ids")?)?;
        let is_source = members.take("source")?.unwrap_or(false);
        members.end()?;
        let reader = self.reader()?;
        let view = JsonView::new(&reader)?;
        let documents = ids.iter().map(|id| reader.get(id)).collect::<Result<_>>()?;
        let documents = Stored {
            documents,
            view,
            is_source,
        };
        Ok(Answer::Get { documents })
    }

    /// A request may be a stranger's, so it cannot name a program.
    #[cfg(feature = "sync")]
    fn sync(&self, mut members: Members, cancel: Cancel) -> Result<Answer> {
        let folder: PathBuf = members.require("folder")?;
        let options: crate::sync::SyncOptions = members.rest()?;
        if options.runs_a_program() {
            return Err(Error::invalid(
                "a request cannot run a program; use `lexmap sync --pre`",
            ));
        }
        let options = options.writer(self.options(cancel));
        self.index.sync(folder, &options).map(Answer::Sync)
    }

    /// The whole request is read before the lock is taken.
    fn change(&self, op: &str, mut members: Members, cancel: Cancel) -> Result<Answer> {
        let metadata: BTreeMap<String, String> = members.take("metadata")?.unwrap_or_default();
        let is_dry_run =
            ["delete", "update"].contains(&op) && members.take("dry_run")? == Some(true);
        let Some(change) = Change::parse(op, members, self)? else {
            return Err(Error::invalid(
                "`op` must be search, get, put, update, delete, batch, sync, alter, stats, merge, purge, \
                 check, backup, keywords, summarize, vectors, similar, classify or version",
            ));
        };
        if is_dry_run {
            return change.dry_run(&self.index.latest()?);
        }
        change.commit(&mut self.writer(&metadata, cancel)?)
    }

    fn options(&self, cancel: Cancel) -> WriterOptions {
        cancel
            .cloned()
            .into_iter()
            .fold(self.options.clone(), WriterOptions::cancel_flag)
    }

    fn writer(&self, metadata: &BTreeMap<String, String>, cancel: Cancel) -> Result<RecordWriter> {
        let writer = self.index.writer_with(self.options(cancel))?;
        let shards = self
            .shards
            .iter()
            .map(Index::latest)
            .collect::<Result<_>>()?;
        let mut writer = RecordWriter::new(writer, Mapping::new())?.beside(shards);
        for (key, text) in metadata {
            writer.set_metadata(key, text)?;
        }
        Ok(writer)
    }
}

fn stats(index: &Index) -> Result<Answer> {
    Ok(Answer::Stats(index.latest()?.stats()))
}
