//! Updates that touch no text. They patch a document where it lies, and never analyse it again.

use std::collections::BTreeSet;

use super::Writer;
use crate::commit::manifest;
use crate::document::{Document, FieldKind, shape};
use crate::error::Result;
use crate::segment::patch::Patch;
use crate::segment::{DocId, LiveSegment};

/// Every reader holds the patches on its heap, so larger changes are better put as a new document.
const MAX_PATCH_BYTES: usize = 8 << 10;

/// Changes that give no text, ready for any number of documents.
pub(super) struct ValueUpdate {
    changes: Document,
    /// The fields that they replace in every document.
    replaced: BTreeSet<String>,
    /// The fields that they replace in some, as each one's record is nested and spelt.
    doubtful: Vec<(String, FieldKind)>,
    /// Whether what they replace depends on more of a record than its twin keys.
    reads_all: bool,
    /// That of a document which loses no doubtful field.
    patch: Patch,
}

impl Writer {
    /// `None` if the documents are to be put again.
    pub(super) fn value_update(&self, changes: &Document) -> Option<ValueUpdate> {
        let is_large = changes.size() + changes.shape().len() > MAX_PATCH_BYTES;
        let fits = changes
            .fields()
            .all(|(_, value)| Patch::holds(value.kind()));
        if !fits || is_large && self.stores_all_text() {
            return None;
        }
        let (reach, stores) = (changes.reach(), self.manifest.stores_documents);
        let mut replaced = BTreeSet::from_iter(changes.distinct_names().map(str::to_owned));
        let mut doubtful = Vec::new();
        for (name, kind) in self.fields().filter(|(name, _)| reach.may_replace(name)) {
            if replaced.contains(name)
                || reach.names(name)
                || !stores && reach.usually_replaces(name)
            {
                if !Patch::holds(kind) {
                    return None;
                }
                replaced.insert(name.to_owned());
            } else if stores {
                doubtful.push((name.to_owned(), kind));
            }
        }
        let mut changes = changes.clone();
        if !stores {
            changes.keep_only_attributes();
        }
        Some(ValueUpdate {
            reads_all: stores
                && (!doubtful.is_empty()
                    || reach.has_objects()
                    || shape::has_twin_keys(changes.shape())),
            patch: Patch::new(&changes, replaced.iter().map(String::as_str)),
            changes,
            replaced,
            doubtful,
        })
    }

    /// Refuses changes that a put would refuse, and declares their new fields.
    pub(super) fn accept(&mut self, changes: &Document) -> Result<()> {
        changes.validate_fields()?;
        let kinds = changes.fields().map(|(name, value)| (name, value.kind()));
        manifest::declare(&mut self.manifest.fields, kinds)
    }

    /// Patches the live document `id`, which is in a segment. A merge may have moved it since it was
    /// last looked for.
    pub(super) fn patch(&mut self, id: &str, patch: &Patch) -> Result<()> {
        for segment in &mut self.merges.state().segments {
            if let Some(doc) = segment.find(id)? {
                segment.update(&[doc], patch);
                break;
            }
        }
        Ok(())
    }

    /// Patches those of `docs` that need not be read, unless a merge has replaced `segment`. Gives
    /// the others.
    pub(super) fn patch_unread(
        &mut self,
        segment: &LiveSegment,
        docs: &[DocId],
        update: &ValueUpdate,
    ) -> Result<Vec<DocId>> {
        let (mut unread, mut others) = (Vec::new(), Vec::new());
        for &doc in docs {
            if update.must_read(segment, doc)? {
                &mut others
            } else {
                &mut unread
            }
            .push(doc);
        }
        let segments = &mut self.merges.state().segments;
        match segments.iter_mut().find(|own| own.is(segment)) {
            Some(own) => own.update(&unread, &update.patch),
            None => others.extend(unread),
        }
        Ok(others)
    }
}

impl ValueUpdate {
    /// Whether only the document's record can tell what the changes replace.
    fn must_read(&self, segment: &LiveSegment, doc: DocId) -> Result<bool> {
        Ok(self.reads_all || segment.may_have_twin_keys(doc)?)
    }

    /// The patch for one document, unless it would lose text, or keep some of a field's values.
    pub fn for_one<'a>(
        &self,
        segment: &LiveSegment,
        doc: DocId,
        fields: impl Iterator<Item = &'a str>,
    ) -> Result<Option<Patch>> {
        if !self.must_read(segment, doc)? {
            return Ok(Some(self.patch.clone()));
        }
        let stored = segment.document(&mut segment.stored(), doc)?;
        let fields = Vec::from_iter(fields);
        let wanted = stored.patched(&self.changes, fields.iter().copied());
        let mut replaced = Vec::from_iter(self.replaced.iter().map(String::as_str));
        for (name, kind) in &self.doubtful {
            let is_lost = match kind {
                FieldKind::UnstoredText => wanted.settles(name, |path| fields.contains(&path)),
                _ => !stored.get_all(name).eq(wanted.document.get_all(name)),
            };
            if is_lost && !Patch::holds(*kind) {
                return Ok(None);
            }
            replaced.extend(is_lost.then_some(&**name));
        }
        let is_whole = |name: &&str| wanted.document.get_all(name).eq(self.changes.get_all(name));
        let patch = (replaced.iter().all(is_whole)).then(|| Patch::new(&self.changes, replaced));
        Ok(patch.filter(|patch| patch.apply(stored) == wanted.document))
    }
}
