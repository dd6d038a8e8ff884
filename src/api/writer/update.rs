//! Reading a writer's own changes, and partial updates.

use super::Writer;
use crate::document::{Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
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
    /// [`Document::updated`] does, and keeps the rest. It costs a [`get`](Self::get) and a
    /// [`put`](Self::put), so any number of updates can share a commit.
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
    /// [`ErrorKind::UnknownId`]; [`ErrorKind::NotStored`] if the index stores no documents, or has a
    /// field that is not stored and that `changes` neither gives nor removes; and as
    /// [`put`](Self::put).
    pub fn update(&mut self, changes: Document) -> Result<()> {
        self.check_running()?;
        let not_stored = |writer: &Self, message: &str| {
            Error::new(ErrorKind::NotStored, message).at(writer.workspace.storage.root())
        };
        if !self.manifest.stores_documents {
            let message = "this index does not store its documents, so an update would lose their \
                           other fields; put the whole document";
            return Err(not_stored(self, message));
        }
        let stored = self.get(changes.id())?;
        let stored = stored.ok_or_else(|| Error::unknown_id(changes.id()))?;
        let patched = stored.patched(&changes, self.fields().map(|(name, _)| name));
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
        self.put(patched.document)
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
