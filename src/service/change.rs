//! The operations that change an index. Each is one commit, and so is a batch of them.

use serde_json::value::RawValue;

use super::Service;
use super::answer::Answer;
use crate::api::{Reader, Writer};
use crate::codec::vector::Metric;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::records::{Mapping, Names, Record};
use crate::request::json::Members;
use crate::request::{Filter, RecordWriter, Selection};

pub(super) enum Change<'a> {
    Put(Box<Put>, Part<'a>),
    Update(Selection, Record<'a>, TypedFields),
    Delete(Selection),
    Batch(Vec<Change<'a>>),
    /// With the fields to drop.
    Alter(Box<Mapping>, Vec<String>),
    Merge,
    Purge,
}

#[derive(Debug)]
pub(super) struct Put {
    is_update: bool,
    replace: Option<Filter>,
    mapping: Mapping,
    /// The documents that it has put, and those that it has deleted.
    counts: (usize, Option<u64>),
    pub has_failed: bool,
}

/// Some documents of a put.
pub(super) struct Part<'a> {
    records: Vec<&'a RawValue>,
    typed: TypedFields,
}

/// The fields whose values had a type in the caller's language that JSON lacks.
pub(super) struct TypedFields {
    dates: Vec<String>,
    embeddings: Vec<String>,
}

impl TypedFields {
    fn take(members: &mut Members) -> Result<Self> {
        Ok(Self {
            dates: members.take::<Names>("dates")?.unwrap_or_default().0,
            embeddings: members.take::<Names>("embeddings")?.unwrap_or_default().0,
        })
    }

    fn declare(&self, writer: &mut RecordWriter) -> Result<()> {
        writer.declare_if_new(&self.dates, FieldKind::Date)?;
        writer.declare_if_new(&self.embeddings, FieldKind::vector(Metric::Cosine))
    }
}

impl<'a> Change<'a> {
    /// `None` if `op` names no change.
    pub fn parse(op: &str, mut members: Members<'a>, service: &Service) -> Result<Option<Self>> {
        let change = match op {
            "batch" => {
                let requests: Vec<Members> = members.require("requests")?;
                let changes = (0..).zip(requests).map(|(position, request)| {
                    Self::parse_part(request, service)
                        .map_err(|error| within_batch(error, position))
                });
                Self::Batch(changes.collect::<Result<_>>()?)
            }
            "alter" => {
                let drop: Option<Names> = members.take("drop")?;
                let drop = drop.map_or_else(Vec::new, |names| names.0);
                return Ok(Some(Self::Alter(members.rest()?, drop)));
            }
            "merge" => Self::Merge,
            "purge" => Self::Purge,
            _ => return Self::parse_combinable(op, members, service),
        };
        members.end().map(|()| Some(change))
    }

    fn parse_part(mut members: Members<'a>, service: &Service) -> Result<Self> {
        members.take::<&RawValue>("id")?;
        if members.take::<&RawValue>("metadata")?.is_some() {
            return Err(Error::invalid(
                "a batch is one commit, so give `metadata` to the batch itself",
            ));
        }
        let op = members.take::<String>("op")?.unwrap_or_default();
        let change = Self::parse_combinable(&op, members, service)?;
        change.ok_or_else(|| Error::invalid("in a batch, `op` must be put, update or delete"))
    }

    /// The changes that can share a commit.
    fn parse_combinable(
        op: &str,
        mut members: Members<'a>,
        service: &Service,
    ) -> Result<Option<Self>> {
        members.refuse_null(&["query", "filter", "filter_any"])?;
        Ok(Some(match op {
            "put" => {
                let part = Part::take(&mut members)?;
                Self::Put(Box::new(Put::parse(members, service)?), part)
            }
            "update" => {
                let set: &RawValue = members.require("set")?;
                let set =
                    Record::from_json(set.get()).map_err(|error| error.and("this is `set`"))?;
                let typed = TypedFields::take(&mut members)?;
                Self::Update(members.rest()?, set, typed)
            }
            "delete" => Self::Delete(members.rest()?),
            _ => return Ok(None),
        }))
    }

    /// The answer that a delete or an update would get.
    pub fn dry_run(&self, reader: &Reader) -> Result<Answer> {
        match self {
            Self::Delete(selection) => selection
                .count(reader)
                .map(|deleted| Answer::Delete { deleted }),
            Self::Update(selection, ..) => selection
                .count(reader)
                .map(|updated| Answer::Update { updated }),
            _ => Err(Error::invalid("only a delete or an update has a dry run")),
        }
    }

    pub fn commit(self, writer: &mut RecordWriter) -> Result<Answer> {
        let commit: fn(&mut Writer) -> Result<()> = match self {
            Self::Merge => Writer::merge,
            Self::Purge => |writer: &mut Writer| writer.purge().map(drop),
            _ => Writer::commit,
        };
        let answer = self.apply(writer)?;
        writer.writer().check_cancelled()?;
        writer.committing(commit)?;
        answer.map_or_else(|| super::stats(&writer.writer().index()), Ok)
    }

    /// `None` if the answer is the index's statistics after the commit.
    fn apply(self, writer: &mut RecordWriter) -> Result<Option<Answer>> {
        Ok(Some(match self {
            Self::Put(mut put, part) => {
                put.start(writer)?;
                let ids = put.add(writer, &part)?;
                put.answer(writer, ids)
            }
            Self::Delete(selection) => Answer::Delete {
                deleted: writer.delete(&selection)?,
            },
            Self::Batch(changes) => {
                let answers = (0..).zip(changes).map(|(position, change)| {
                    change
                        .apply(writer)
                        .map_err(|error| within_batch(error, position))
                });
                Answer::Batch {
                    answers: answers.collect::<Result<_>>()?,
                }
            }
            Self::Update(selection, set, typed) => {
                typed.declare(writer)?;
                Answer::Update {
                    updated: writer.update_matching(&selection, set)?,
                }
            }
            Self::Alter(mapping, drop) => Answer::Alter {
                altered: writer.alter(*mapping, &drop)?,
            },
            Self::Merge | Self::Purge => return Ok(None),
        }))
    }
}

impl<'a> Part<'a> {
    pub fn take(members: &mut Members<'a>) -> Result<Self> {
        Ok(Self {
            records: members.require("documents")?,
            typed: TypedFields::take(members)?,
        })
    }
}

impl Put {
    /// The formats that the service was opened with stand in for those that it lacks.
    pub fn parse<'a>(mut members: Members<'a>, service: &'a Service) -> Result<Self> {
        for (key, value) in &service.formats {
            if members.0.iter().all(|(own, _)| own != key) {
                members.0.push((key.clone(), value));
            }
        }
        let put = Self {
            is_update: members.take("update")?.unwrap_or(false),
            replace: members.take("replace")?,
            mapping: members.rest()?,
            counts: (0, None),
            has_failed: false,
        };
        if put.is_update && put.replace.is_some() {
            return Err(Error::invalid("give `update` or `replace`, not both"));
        }
        Ok(put)
    }

    pub fn start(&mut self, writer: &mut RecordWriter) -> Result<()> {
        let time_zone = self.mapping.time_zone.clone();
        writer.start_put_with(std::mem::take(&mut self.mapping))?;
        let selection = |filter: Filter| Selection {
            time_zone,
            ..filter.into()
        };
        self.counts.1 = self
            .replace
            .take()
            .map(|filter| writer.delete(&selection(filter)))
            .transpose()?;
        Ok(())
    }

    /// Gives the documents' ids.
    pub fn add(&mut self, writer: &mut RecordWriter, part: &Part) -> Result<Vec<String>> {
        part.typed.declare(writer)?;
        let add = if self.is_update {
            RecordWriter::update
        } else {
            RecordWriter::put
        };
        let ids = part.records.iter().map(|json| {
            let position = self.counts.0;
            self.counts.0 += 1;
            writer.writer().check_cancelled()?;
            let id = Record::from_json(json.get())
                .and_then(|record| Ok(add(writer, record)?.to_owned()));
            id.map_err(|error| error.and(format!("this is documents[{position}]")))
        });
        ids.collect()
    }

    pub fn answer(&self, writer: &RecordWriter, ids: Vec<String>) -> Answer {
        let (committed, deleted) = self.counts;
        Answer::Put {
            committed,
            ids,
            deleted,
            warnings: writer.warnings(),
        }
    }
}

fn within_batch(error: Error, position: usize) -> Error {
    error.and(format!("this is requests[{position}]"))
}
