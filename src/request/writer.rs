//! The one writer of records, which every front end's changes go through.

use std::collections::HashSet;
use std::hash::BuildHasher;

use super::Selection;
use super::automatic::{self, Counter, HAS_ROWS, NUMBERED, PIPED};
use super::fields::Fields;
use super::selection::Selected;
use crate::api::{Reader, Writer};
use crate::document::{Document, FieldKind};
use crate::error::{Error, Result};
use crate::records::message::{count, quoted};
use crate::records::{JsonView, Mapper, Mapping, Record};

/// A [`Writer`] with its [`Mapper`]: it takes records, gives an id to each that has none, deletes by a
/// [`Selection`], and commits all that they need together.
///
/// ```
/// use lexmap::{Index, Mapping, Record, RecordWriter, Selection};
///
/// let index = Index::in_memory()?;
/// let mut writer = RecordWriter::new(index.writer()?, Mapping::new().keyword(["file"]))?;
/// // All the passages of one file, in place of its earlier ones.
/// writer.delete(&Selection::from_json(r#"{"filter": {"file": "a.md"}}"#)?)?;
/// let id = writer.put(Record::from_json(r#"{"text": "Refunds take a week", "file": "a.md"}"#)?)?;
/// assert_eq!(id, "0");
/// writer.commit()?;
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Debug)]
pub struct RecordWriter {
    writer: Writer,
    mapping: Mapping,
    mapper: Mapper,
    /// Those of the mappers before this one.
    warnings: Vec<String>,
    /// Whether the mapper has had a record that no commit has checked its text fields against.
    is_unchecked: bool,
    has_committed: bool,
    numbered: Counter,
    piped: Counter,
    repeats: Repeats,
    /// The other indexes of a pool, whose ids are not this one's to use.
    shards: Vec<Reader>,
    last_id: String,
}

/// Where a record with no id gets one.
enum Fallback<'a> {
    Numbered,
    Piped,
    Row(&'a str, u64),
}

impl RecordWriter {
    /// Declares the mapping's fields, to take effect with the next commit.
    ///
    /// # Errors
    /// As [`Mapper::new`].
    pub fn new(mut writer: Writer, mapping: Mapping) -> Result<Self> {
        Ok(Self {
            mapper: Mapper::new(&mut writer, mapping.clone())?,
            numbered: Counter::new(NUMBERED, &writer),
            piped: Counter::new(PIPED, &writer),
            writer,
            mapping,
            warnings: Vec::new(),
            is_unchecked: false,
            has_committed: false,
            repeats: Repeats::default(),
            shards: Vec::new(),
            last_id: String::new(),
        })
    }

    /// Makes a put refuse any id that one of `shards` has, since a [pool](Reader::pool) would then
    /// have it twice.
    #[must_use]
    pub fn beside(self, shards: Vec<Reader>) -> Self {
        Self { shards, ..self }
    }

    /// The writer, for its fields, its metadata and its index.
    pub fn writer(&self) -> &Writer {
        &self.writer
    }

    /// Gives up the writer, with any changes that are not committed discarded.
    ///
    /// # Errors
    /// As [`Writer::rollback`].
    pub fn into_writer(mut self) -> Result<Writer> {
        self.writer.rollback().map(|()| self.writer)
    }

    /// Starts a new put, whose records may replace those of the last with no warning or refusal.
    pub fn start_put(&mut self) {
        self.numbered.start_put();
        self.piped.start_put();
        self.repeats.forget_ids();
    }

    /// Starts a new put under another mapping, and with no warnings.
    ///
    /// # Errors
    /// As [`Mapper::new`] and [`commit`](Self::commit).
    pub fn start_put_with(&mut self, mapping: Mapping) -> Result<()> {
        self.settle(false)?;
        self.mapper = Mapper::new(&mut self.writer, mapping.clone())?;
        self.mapping = mapping;
        self.warnings.clear();
        self.repeats = Repeats::default();
        self.start_put();
        Ok(())
    }

    /// Gives more fields their kinds. The formats of dates and numbers stay as they are.
    ///
    /// # Errors
    /// As [`Mapper::new`].
    pub fn declare(&mut self, mapping: Mapping) -> Result<()> {
        self.remapping(|writer| Mapper::new(writer, mapping).map(drop))
    }

    /// As [`Writer::declare_field`].
    ///
    /// # Errors
    /// As that.
    pub fn declare_field(&mut self, name: &str, kind: FieldKind) -> Result<()> {
        self.remapping(|writer| writer.declare_field(name, kind))
    }

    /// Gives `kind` to each of `names` that the index lacks. A language that has a type for dates or
    /// vectors calls this for the fields in which it has met one, since JSON has no such type.
    ///
    /// # Errors
    /// As [`declare_field`](Self::declare_field).
    pub fn declare_if_new(&mut self, names: &[String], kind: FieldKind) -> Result<()> {
        for name in names {
            if self.writer.find(name).is_none() {
                self.declare_field(name, kind)?;
            }
        }
        Ok(())
    }

    /// The id's field, if a mapping has named it.
    pub fn id_field(&self) -> Option<&str> {
        self.mapper.id_field()
    }

    /// Adds a record in place of any with its id, and gives that id. A record with none gets the next
    /// free number, from 0.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a value that cannot be read, or for an id
    /// that an earlier record of this put was given; and as [`Writer::put`].
    pub fn put(&mut self, record: Record) -> Result<&str> {
        self.put_or(record, Fallback::Numbered)
    }

    /// As [`put`](Self::put), for a file's record. With no id it gets `PATH:ROW`, so that to index
    /// the file again replaces its documents.
    ///
    /// # Errors
    /// As [`put`](Self::put).
    pub fn put_row(&mut self, record: Record, path: &str, row: u64) -> Result<&str> {
        self.put_or(record, Fallback::Row(path, row))
    }

    /// As [`put`](Self::put), for a pipe's record or text. With no id it gets the next free `-:N`.
    ///
    /// # Errors
    /// As [`put`](Self::put).
    pub fn put_piped(&mut self, record: Record) -> Result<&str> {
        self.put_or(record.unnamed(), Fallback::Piped)
    }

    fn put_or(&mut self, record: Record, fallback: Fallback) -> Result<&str> {
        let mut is_automatic = false;
        let (writer, shards) = (&mut self.writer, &self.shards);
        let document = self.mapper.document_or(record, || {
            is_automatic = true;
            Some(match fallback {
                Fallback::Numbered => self.numbered.take(writer, shards),
                Fallback::Piped => self.piped.take(writer, shards),
                Fallback::Row(path, row) if writer.metadata(HAS_ROWS).is_some() => {
                    Ok(format!("{path}:{row}"))
                }
                Fallback::Row(path, row) => writer
                    .set_metadata(HAS_ROWS, [])
                    .map(|()| format!("{path}:{row}")),
            })
        })?;
        let id = document.id();
        if !is_automatic {
            self.numbered.claim(id)?;
            self.piped.claim(id)?;
        }
        if automatic::is_in_any(&self.shards, id)? {
            let message = format!("another shard has the id {}", quoted(id));
            return Err(Error::invalid(message).and("change it through that shard's own index"));
        }
        id.clone_into(&mut self.last_id);
        self.writer.put(document)?;
        if !is_automatic {
            self.repeats.note(&self.last_id);
        }
        self.is_unchecked = !self.has_committed;
        Ok(&self.last_id)
    }

    /// Changes the document that has the record's id, as a JSON merge patch does, and gives that id.
    ///
    /// # Errors
    /// As [`Mapper::update`].
    pub fn update(&mut self, changes: Record) -> Result<&str> {
        let changes = self.mapper.changes(changes)?;
        changes.id().clone_into(&mut self.last_id);
        self.writer.update(changes)?;
        self.is_unchecked = !self.has_committed;
        Ok(&self.last_id)
    }

    /// Applies `changes`, which have no id, to each selected document, and counts those.
    ///
    /// # Errors
    /// As [`Selection::count`] and [`Writer::update_matching`].
    pub fn update_matching(&mut self, selection: &Selection, changes: Record) -> Result<u64> {
        let query = selection.resolve(&self.writer)?.into_query();
        let changes = self
            .mapper
            .changes_to_all(changes, selection.time_zone.clone())?;
        self.writer.update_matching(query, &changes)
    }

    /// As [`Mapper::alter`]. Later records are read by the index's new fields.
    ///
    /// # Errors
    /// As that.
    pub fn alter(&mut self, mapping: Mapping, drop: &[impl AsRef<str>]) -> Result<u64> {
        self.settle(false)?;
        let mapping = mapping.with_formats_of(&self.mapping);
        let altered = Mapper::alter(&mut self.writer, mapping, drop)?;
        self.mapping = self.mapping.formats();
        self.remapping(|_| Ok(altered))
    }

    /// Deletes the selected documents, including those put since the last commit, and counts them.
    ///
    /// # Errors
    /// As [`Selection::count`] and [`Writer::delete_matching`].
    pub fn delete(&mut self, selection: &Selection) -> Result<u64> {
        let ids = match selection.resolve(&self.writer)? {
            Selected::Ids(ids) => ids,
            Selected::Matches(query) => return self.writer.delete_matching(query),
        };
        let mut deleted = 0;
        for id in ids {
            self.writer.check_cancelled()?;
            if self.writer.contains(id)? {
                self.writer.delete(id)?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    /// The document as the next commit will have it, with the view that gives its record.
    ///
    /// # Errors
    /// As [`Writer::get`].
    pub fn get(&mut self, id: &str) -> Result<Option<(Document, JsonView)>> {
        self.mapper.remember(&mut self.writer)?;
        let view = JsonView::of_writer(&self.writer)?;
        Ok(self.writer.get(id)?.map(|document| (document, view)))
    }

    /// As [`Writer::set_metadata`].
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a key that starts with `lexmap.`, and as that.
    pub fn set_metadata(&mut self, key: &str, text: &str) -> Result<()> {
        if key.starts_with(crate::api::RESERVED_METADATA) {
            return Err(Error::invalid(format!(
                "the metadata key {} is lexmap's own",
                quoted(key)
            )));
        }
        self.writer.set_metadata(key, text)
    }

    /// As [`Writer::merge_from`], with what the other indexes remember of their mappings.
    ///
    /// # Errors
    /// [`Conflict`](crate::ErrorKind::Conflict) if two of the indexes gave one automatic id to
    /// different records, and as that.
    pub fn merge_from(&mut self, others: &[Reader]) -> Result<()> {
        self.settle(false)?;
        automatic::check_merge(&mut self.writer, others)?;
        self.remapping(|writer| Mapper::merge_from(writer, others))?;
        self.numbered.follow(others);
        self.piped.follow(others);
        if others
            .iter()
            .any(|other| other.metadata(HAS_ROWS).is_some())
        {
            self.writer.set_metadata(HAS_ROWS, [])?;
        }
        Ok(())
    }

    /// As [`Writer::commit`].
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) at the first commit, if the records have had
    /// none of the mapping's new text fields, which are then most likely misspelt; and as that.
    pub fn commit(&mut self) -> Result<()> {
        self.committing(Writer::commit)
    }

    /// As [`commit`](Self::commit), when the records have ended. Each new text field of the mapping
    /// must then have been in one of them.
    ///
    /// # Errors
    /// As [`commit`](Self::commit).
    pub fn commit_last(&mut self) -> Result<()> {
        self.settle(true)?;
        self.commit()
    }

    /// Calls a method of the writer that commits, such as [`Writer::merge`] or [`Writer::upgrade`].
    ///
    /// # Errors
    /// As [`commit`](Self::commit), and as `commit` itself.
    pub fn committing<T>(&mut self, commit: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.settle(false)?;
        let outcome = commit(&mut self.writer)?;
        self.has_committed = true;
        Ok(outcome)
    }

    /// Discards all changes since the last commit, and all warnings.
    ///
    /// # Errors
    /// As [`Writer::rollback`].
    pub fn rollback(&mut self) -> Result<()> {
        self.writer.rollback()?;
        self.mapper = Mapper::new(&mut self.writer, self.mapping.clone())?;
        self.numbered = Counter::new(NUMBERED, &self.writer);
        self.piped = Counter::new(PIPED, &self.writer);
        self.warnings.clear();
        self.repeats = Repeats::default();
        self.is_unchecked = false;
        Ok(())
    }

    /// One sentence for each thing about the records so far that may be a mistake.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = [self.warnings.clone(), self.mapper.warnings()].concat();
        warnings.extend(self.repeats.warning());
        warnings
    }

    /// Hands the writer all that a commit of the records so far must have.
    fn settle(&mut self, have_ended: bool) -> Result<()> {
        if self.is_unchecked {
            self.mapper.check_text_fields(have_ended)?;
            self.is_unchecked = false;
        }
        self.numbered.save(&mut self.writer)?;
        self.piped.save(&mut self.writer)?;
        self.mapper.remember(&mut self.writer)
    }

    /// Changes the writer's fields. A mapper knows only those that were there when it was made.
    fn remapping<T>(&mut self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.mapper.remember(&mut self.writer)?;
        let outcome = change(&mut self.writer)?;
        let mapper = Mapper::new(&mut self.writer, self.mapping.clone())?;
        self.warnings
            .extend(std::mem::replace(&mut self.mapper, mapper).warnings());
        Ok(outcome)
    }
}

/// Notices the ids that come twice in one put.
#[derive(Debug, Default)]
struct Repeats {
    /// The hashes of the ids so far.
    seen: HashSet<u64, foldhash::fast::RandomState>,
    /// While the ids rise, as counted ones do, none can be a repeat. Their hashes wait here, which
    /// spares a cache miss for each.
    rising: Vec<u64>,
    last: String,
    count: u64,
    first: String,
}

impl Repeats {
    /// The ids that are remembered, which then take 9 MiB. Later ones are only compared with those.
    const REMEMBERED: usize = 900_000;

    fn forget_ids(&mut self) {
        self.seen.clear();
        self.rising.clear();
        self.last.clear();
    }

    fn note(&mut self, id: &str) {
        let hash = self.seen.hasher().hash_one(id);
        if self.seen.is_empty() {
            if (id.len(), id) > (self.last.len(), &self.last) {
                id.clone_into(&mut self.last);
                (self.rising).extend((self.rising.len() < Self::REMEMBERED).then_some(hash));
                return;
            }
            self.seen.extend(std::mem::take(&mut self.rising));
        }
        let is_repeat = if self.seen.len() < Self::REMEMBERED {
            !self.seen.insert(hash)
        } else {
            self.seen.contains(&hash)
        };
        if is_repeat && self.count == 0 {
            self.first = quoted(id);
        }
        self.count += u64::from(is_repeat);
    }

    fn warning(&self) -> Option<String> {
        let (records, first) = (count(self.count, "record"), &self.first);
        (self.count > 0).then(|| {
            format!("{records} had the id of an earlier one, such as {first}, and replaced it")
        })
    }
}
