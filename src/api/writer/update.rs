//! Reading a writer's own changes, and partial updates.

use super::Writer;
use super::values::ValueUpdate;
use crate::commit::manifest;
use crate::document::{Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::query::Query;
use crate::search::{self, Corpus, Plans, SearchOptions};
use crate::segment::patch::Patch;
use crate::segment::{DocId, LiveSegment};
use crate::write::RecentChanges;

impl Writer {
    /// The document as the next commit will have it, or its id alone if the index stores no
    /// documents. Unlike a reader, this sees the writer's own puts and deletes.
    ///
    /// The first call after a commit writes any waiting puts as a segment. From then until the next
    /// commit the writer keeps a copy of its latest puts, so later calls cost only a lookup.
    ///
    /// # Errors
    /// [`ErrorKind::Io`] or [`ErrorKind::Damaged`].
    pub fn get(&mut self, id: &str) -> Result<Option<Document>> {
        self.attempt(|writer| {
            let recent = writer.recent_changes()?;
            if recent.contains(id).is_some() {
                return Ok(recent.get(id));
            }
            let found = writer.find(id)?;
            let read = found.map(|(segment, doc)| segment.document(&mut segment.stored(), doc));
            read.transpose()
        })
    }

    /// Whether the next commit will have a document with `id`. See [`get`](Self::get).
    ///
    /// # Errors
    /// [`ErrorKind::Io`] or [`ErrorKind::Damaged`].
    pub fn contains(&mut self, id: &str) -> Result<bool> {
        self.attempt(|writer| match writer.recent_changes()?.contains(id) {
            Some(is_live) => Ok(is_live),
            None => Ok(writer.find(id)?.is_some()),
        })
    }

    /// Whether a document that is no longer waiting has `id`. It makes the writer keep no copies.
    #[cfg(feature = "serde")]
    pub(crate) fn is_in_segments(&mut self, id: &str) -> Result<bool> {
        self.attempt(|writer| Ok(writer.find(id)?.is_some()))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.options.cancellation.check()
    }

    /// Changes some fields of the document that has the id of `changes`, as
    /// [`Document::updated`] does, and keeps the rest. Any number of updates can share a commit.
    ///
    /// An update that touches no text field leaves the document where it is. It costs the same
    /// whatever the document's size, and needs no stored text. Any other costs a [`get`](Self::get)
    /// and a [`put`](Self::put).
    ///
    /// ```
    /// use lexmap::Document;
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// writer.put(Document::new("a").text("name", "Brass lamp").number("price", 40))?;
    /// writer.update(Document::new("a").number("price", 99))?;
    /// let lamp = Document::new("a").text("name", "Brass lamp").number("price", 99);
    /// assert_eq!(writer.get("a")?, Some(lamp));
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::UnknownId`]; [`ErrorKind::NotStored`] if it touches text, and the index stores
    /// no documents or has a field that is not stored and that `changes` neither gives nor removes;
    /// and as [`put`](Self::put).
    pub fn update(&mut self, changes: Document) -> Result<()> {
        self.check_running()?;
        let id = changes.id();
        if let Some(update) = self.value_update(&changes)
            && let Some(patch) = self.attempt(|writer| writer.patch_for(id, &update))?
        {
            self.accept(&changes)?;
            return self.attempt(|writer| writer.patch(id, &patch));
        }
        if !self.contains(id)? {
            return Err(Error::unknown_id(id));
        }
        let document = self.updated_whole(id, &changes)?;
        self.put(document)
    }

    /// Changes every document that matches as [`update`](Self::update) would, including those put
    /// since the last commit, and gives their number. The id of `changes` means nothing. It reads the
    /// query as [`delete_matching`](Self::delete_matching) does.
    ///
    /// ```
    /// use lexmap::{Document, Query};
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// writer.put(Document::new("a").unstored_text("body", "Lunch?").keyword("state", "new"))?;
    /// let read = Document::new("").keyword("state", "read");
    /// assert_eq!(writer.update_matching(Query::keyword("state", "new"), &read)?, 1);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`delete_matching`](Self::delete_matching) and [`update`](Self::update). If one document
    /// is refused after another has changed, the writer stops until it is rolled back.
    pub fn update_matching(&mut self, query: impl Into<Query>, changes: &Document) -> Result<u64> {
        self.attempt(Self::flush)?;
        changes.validate_fields()?;
        let update = self.value_update(changes);
        let (corpus, plans) = self.plan_change(query.into())?;
        let kinds = changes.fields().map(|(name, value)| (name, value.kind()));
        manifest::declare(&mut self.manifest.fields.clone(), kinds)?;
        let mut updated = 0;
        let result = search::for_each_match(&corpus, &plans, |segment, docs| {
            let others = match &update {
                Some(update) => self.patch_unread(segment, docs, update)?,
                None => docs.to_vec(),
            };
            if others.len() < docs.len() {
                updated += (docs.len() - others.len()) as u64;
                self.accept(changes)?;
            }
            others.into_iter().try_for_each(|doc| {
                self.workspace.check_cancelled()?;
                self.update(changes.clone().with_id(segment.id(doc)?))?;
                updated += 1;
                Ok(())
            })
        });
        let is_damage = |error: &Error| error.kind() == ErrorKind::Damaged;
        self.has_failed |= (result.as_ref()).is_err_and(|error| updated > 0 || is_damage(error));
        result.map(|()| updated)
    }

    /// The transaction's documents, and the plans that choose those of them to change.
    pub(super) fn plan_change(&mut self, query: Query) -> Result<(Corpus, Plans)> {
        let segments = self.merges.state().segments.clone();
        let corpus = Corpus::new(segments, self.manifest.fields.clone());
        let plans = search::plan(
            &corpus,
            &self.analyzer,
            &query.for_change()?,
            &SearchOptions::new(),
        );
        // A query that is refused stops nothing, but damage met while planning it does.
        self.has_failed = (plans.as_ref()).is_err_and(|error| error.kind() == ErrorKind::Damaged);
        Ok((corpus, plans?))
    }

    /// `None` if the document is to be put again, or there is none.
    fn patch_for(&mut self, id: &str, update: &ValueUpdate) -> Result<Option<Patch>> {
        match self.recent_changes()?.contains(id) {
            Some(true) if !self.stores_all_text() => self.flush()?,
            Some(_) => return Ok(None),
            None => {}
        }
        let Some((segment, doc)) = self.find(id)? else {
            return Ok(None);
        };
        update.for_one(&segment, doc, self.fields().map(|(name, _)| name))
    }

    /// The whole document after `changes`, unless putting that would lose some of its text.
    fn updated_whole(&mut self, id: &str, changes: &Document) -> Result<Document> {
        let not_stored = |writer: &Self, message: &str| {
            Error::new(ErrorKind::NotStored, message).at(writer.workspace.storage.root())
        };
        if !self.manifest.stores_documents {
            let message = "this index does not store its documents, so an update of text or a vector \
                           would lose their other fields; put the whole document";
            return Err(not_stored(self, message));
        }
        let stored = self.get(id)?.ok_or_else(|| Error::unknown_id(id))?;
        let patched = stored.patched(changes, self.fields().map(|(name, _)| name));
        // An update indexes the stored document again, and so drops whatever was not stored.
        let is_field = |path: &str| self.fields().any(|(name, _)| name == path);
        let is_lost = |&(name, kind): &(&str, FieldKind)| {
            kind == FieldKind::UnstoredText && !patched.settles(name, is_field)
        };
        if let Some((name, _)) = self.fields().find(is_lost) {
            let message = format!(
                "the field {name:?} is not stored, so an update would lose it; give it too, or \
                 remove it with a null"
            );
            return Err(not_stored(self, &message));
        }
        Ok(patched.document)
    }

    /// All the changes that are not yet in the segments.
    fn recent_changes(&mut self) -> Result<&RecentChanges> {
        if self.recent.is_none() {
            self.flush()?;
        }
        Ok(self.recent.get_or_insert_default())
    }

    fn find(&self, id: &str) -> Result<Option<(LiveSegment, DocId)>> {
        for segment in &self.merges.state().segments {
            if let Some(doc) = segment.find(id)? {
                return Ok(Some((segment.clone(), doc)));
            }
        }
        Ok(None)
    }
}
