//! The protocol of `lexmap serve`: a JSON request in, and a JSON answer out.

use std::error::Error as _;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::members::{self, Members, rest, take};
use super::{Filter, Request, Searcher};
use crate::api::{Index, Reader, Writer, WriterOptions};
use crate::error::{Error, Result};
use crate::limits;
use crate::query::Query;
use crate::records::names;
use crate::records::{JsonView, Mapper, Mapping, Record};

/// Answers JSON requests to search and change an index, for programs in any language.
///
/// A request is an object with an `op` and any `id` of the caller's, which the answer repeats. Each
/// sees the latest commit. A change is one commit, and takes the writer's lock only while it runs.
///
/// | `op` | Other keys | The answer has |
/// |---|---|---|
/// | `search` | Those of a [`Request`] | Those of a [`Response`](super::Response) |
/// | `get` | `ids`, `source` | `documents`, with `null` for an unknown id |
/// | `put` | `documents`, `update`, and those of a [`Mapping`] but `id` | `committed`, `warnings` |
/// | `delete` | `ids`; or `query`, `filter`, `filter_any`, `has` and `lacks`; `dry_run` | `deleted` |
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Get {
    ids: Vec<Id>,
    #[serde(default)]
    source: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Delete {
    ids: Option<Vec<Id>>,
    query: Option<String>,
    filter: Filter,
    filter_any: Filter,
    #[serde(deserialize_with = "names")]
    has: Vec<String>,
    #[serde(deserialize_with = "names")]
    lacks: Vec<String>,
    dry_run: bool,
}

/// A number is read as its text, as it is in a record.
#[derive(Deserialize)]
#[serde(untagged, expecting = "an id must be a string or a number")]
enum Id {
    Text(String),
    Number(serde_json::Number),
}

impl Id {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        }
    }
}

impl Service {
    /// The most bytes that a request may have.
    pub const MAX_REQUEST_BYTES: usize = limits::DOCUMENT_BYTES;

    /// A service for `index`.
    pub fn new(index: Index) -> Self {
        let shards = Vec::new();
        Self { index, shards }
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
        let mut id = None;
        let request = request.as_ref();
        let fits = limits::check(request.len(), Self::MAX_REQUEST_BYTES, "bytes in a request");
        let body = fits.and_then(|()| {
            let mut members = members::parse(request)?;
            id = members.remove("id");
            self.run(members)
        });
        let body = body.unwrap_or_else(|error| failure(&error));
        // JSON has line ends only between its tokens.
        let id = id
            .map_or("null", RawValue::get)
            .replace(['\n', '\r', '\t'], " ");
        format!("{{\"id\":{id},{}", &body[1..])
    }

    /// The answer as an object that has at least one member.
    fn run(&self, mut members: Members) -> Result<String> {
        match take::<String>(&mut members, "op")?.as_deref() {
            Some("search") => to_json(&rest::<Request>(members)?.run(&self.reader()?)?),
            Some("get") => self.get(rest(members)?),
            Some("put") => self.put(members),
            Some("delete") => self.delete(rest(members)?),
            _ => Err(Error::invalid("`op` must be search, get, put or delete")),
        }
    }

    fn reader(&self) -> Result<Reader> {
        if self.shards.is_empty() {
            return self.index.latest();
        }
        let indexes = std::iter::once(&self.index).chain(&self.shards);
        Reader::pool(&indexes.map(Index::latest).collect::<Result<Vec<_>>>()?)
    }

    /// A writer lives for one commit, so it has no use for threads or for merging afterwards.
    fn writer(&self) -> Result<Writer> {
        let options = WriterOptions::new().threads(1).background_merges(false);
        self.index.writer_with(options)
    }

    fn get(&self, request: Get) -> Result<String> {
        let reader = self.reader()?;
        let view = JsonView::new(&reader)?;
        let mut documents = Vec::new();
        for id in request.ids {
            let document = reader.get(&id.into_text())?;
            documents.push(document.map_or("null".to_owned(), |document| {
                let id = json!(document.id());
                if request.source {
                    return format!("{{\"id\":{id},\"source\":{}}}", view.source(&document));
                }
                format!("{{\"id\":{id},\"fields\":{}}}", view.fields(&document))
            }));
        }
        Ok(format!("{{\"documents\":[{}]}}", documents.join(",")))
    }

    fn put(&self, mut members: Members) -> Result<String> {
        let list = members.remove("documents").map_or("null", RawValue::get);
        let records: Vec<&RawValue> = serde_json::from_str(list)
            .map_err(|_| Error::invalid("`documents` must be a list of objects"))?;
        let is_update = take(&mut members, "update")?.unwrap_or(false);
        let mapping: Mapping = rest(members)?;
        let mut writer = self.writer()?;
        let mut mapper = Mapper::new(&mut writer, mapping)?;
        for (position, json) in records.iter().enumerate() {
            let added = Record::from_json(json.get()).and_then(|record| {
                if is_update {
                    return writer.update(mapper.changes(record)?);
                }
                writer.put(mapper.document(record)?)
            });
            added.map_err(|error| error.and(format!("this is documents[{position}]")))?;
        }
        if !records.is_empty() {
            mapper.check_text_fields(false)?;
        }
        mapper.remember(&mut writer)?;
        writer.commit()?;
        to_json(&json!({"committed": records.len(), "warnings": mapper.warnings()}))
    }

    fn delete(&self, request: Delete) -> Result<String> {
        let search = Request {
            text: request.query,
            filter: request.filter,
            filter_any: request.filter_any,
            has: request.has,
            lacks: request.lacks,
            all: true,
            ..Request::default()
        };
        let selects = search.text.is_some() || search.has_filter();
        if selects == request.ids.is_some() {
            return Err(Error::invalid(
                "give either `ids`, or a `query` or a filter",
            ));
        }
        let writer = (!request.dry_run).then(|| self.writer()).transpose()?;
        // Under the writer's lock, this snapshot is what the writer sees.
        let reader = self.index.latest()?;
        let query = match request.ids {
            Some(ids) => Query::ids(ids.into_iter().map(Id::into_text)),
            None => Searcher::new(&reader, &search)?.query(search.text.as_deref())?,
        };
        let deleted = match writer {
            None => reader.count(query)?,
            Some(mut writer) => {
                let deleted = writer.delete_matching(query)?;
                writer.commit()?;
                deleted
            }
        };
        to_json(&json!({"deleted": deleted}))
    }
}

fn to_json(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer).map_err(|error| Error::invalid(error.to_string()))
}

fn failure(error: &Error) -> String {
    let message = match error.source() {
        Some(source) => format!("{error}: {source}"),
        None => error.to_string(),
    };
    let mut details = json!({"kind": error.kind().name(), "message": message});
    if let Some(offset) = error.offset() {
        details["offset"] = offset.into();
    }
    json!({"error": details}).to_string()
}
