//! The operations that change an index. Each is one commit, and so is a batch of them.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::answer::Answer;
use crate::api::{Reader, Writer};
use crate::error::{Error, Result};
use crate::records::{Mapping, Record, names};
use crate::request::json::Members;
use crate::request::{Filter, RecordWriter, Selection};

pub(super) enum Change<'a> {
    Put(Box<Put<'a>>),
    Update(Selection, Record<'a>),
    Delete(Selection),
    Batch(Vec<Change<'a>>),
    /// With the fields to drop.
    Alter(Box<Mapping>, Vec<String>),
    Merge,
    Purge,
}

#[derive(Deserialize)]
struct Names(#[serde(deserialize_with = "names")] Vec<String>);

pub(super) struct Put<'a> {
    records: Vec<&'a RawValue>,
    is_update: bool,
    replace: Option<Filter>,
    mapping: Mapping,
}

impl<'a> Change<'a> {
    /// `None` if `op` names no change.
    pub fn parse(op: &str, mut members: Members<'a>) -> Result<Option<Self>> {
        let change = match op {
            "batch" => {
                let requests: Vec<Members> = members.require("requests")?;
                let changes = (0..).zip(requests).map(|(position, request)| {
                    Self::parse_part(request).map_err(|error| within_batch(error, position))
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
            _ => return Self::parse_combinable(op, members),
        };
        members.end().map(|()| Some(change))
    }

    fn parse_part(mut members: Members<'a>) -> Result<Self> {
        members.take::<&RawValue>("id")?;
        let op = members.take::<String>("op")?.unwrap_or_default();
        let change = Self::parse_combinable(&op, members)?;
        change.ok_or_else(|| Error::invalid("in a batch, `op` must be put, update or delete"))
    }

    /// The changes that can share a commit.
    fn parse_combinable(op: &str, mut members: Members<'a>) -> Result<Option<Self>> {
        Ok(Some(match op {
            "put" => Self::Put(Box::new(Put {
                records: members.require("documents")?,
                is_update: members.take("update")?.unwrap_or(false),
                replace: members.take("replace")?,
                mapping: members.rest()?,
            })),
            "update" => {
                let set: &RawValue = members.require("set")?;
                let set =
                    Record::from_json(set.get()).map_err(|error| error.and("this is `set`"))?;
                Self::Update(members.rest()?, set)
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
            Self::Update(selection, _) => selection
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
        writer.committing(commit)?;
        answer.map_or_else(|| super::stats(&writer.writer().index()), Ok)
    }

    /// `None` if the answer is the index's statistics after the commit.
    fn apply(self, writer: &mut RecordWriter) -> Result<Option<Answer>> {
        Ok(Some(match self {
            Self::Put(put) => put.apply(writer)?,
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
            Self::Update(selection, set) => Answer::Update {
                updated: writer.update_matching(&selection, set)?,
            },
            Self::Alter(mapping, drop) => Answer::Alter {
                altered: writer.alter(*mapping, &drop)?,
            },
            Self::Merge | Self::Purge => return Ok(None),
        }))
    }
}

impl Put<'_> {
    fn apply(self, writer: &mut RecordWriter) -> Result<Answer> {
        if self.is_update && self.replace.is_some() {
            return Err(Error::invalid("give `update` or `replace`, not both"));
        }
        writer.start_put_with(self.mapping)?;
        let deleted = self
            .replace
            .map(|filter| writer.delete(&filter.into()))
            .transpose()?;
        let add = if self.is_update {
            RecordWriter::update
        } else {
            RecordWriter::put
        };
        let ids = self.records.iter().enumerate().map(|(position, json)| {
            let id = Record::from_json(json.get())
                .and_then(|record| Ok(add(writer, record)?.to_owned()));
            id.map_err(|error| error.and(format!("this is documents[{position}]")))
        });
        Ok(Answer::Put {
            committed: self.records.len(),
            ids: ids.collect::<Result<_>>()?,
            deleted,
            warnings: writer.warnings(),
        })
    }
}

fn within_batch(error: Error, position: usize) -> Error {
    error.and(format!("this is requests[{position}]"))
}
