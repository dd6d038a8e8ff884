//! Gives fields other kinds, or drops them, by rewriting the segments that have them.
//!
//! Every document is tried before anything is written, so a refusal changes nothing. A segment whose
//! searched text stays the same is only merged with its new values, which needs no stored text.

use std::collections::HashMap;

use super::Writer;
use crate::commit::manifest::{self, Fields};
use crate::document::{self, Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::segment::source::Convert;

/// What an alteration takes in one segment.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Work {
    Nothing,
    Merge,
    Analysis,
}

impl Writer {
    /// Gives each of the named fields its kind, or drops it if that is `None`, with the next commit.
    /// A dropped field is gone from the documents and from the index's list, so it no longer counts
    /// against the limit, and its name may be used for another kind.
    ///
    /// `convert` is given each document without the dropped fields, perhaps several times, and must
    /// give it back with values of the new kinds. If the index stores no documents, it gets only their
    /// keywords, numbers and dates. For records, `Mapper::alter` has a conversion of its own.
    ///
    /// It gives the number of documents that changed. It reads them all, and rewrites each segment
    /// that has such a field, within the memory budget.
    ///
    /// ```
    /// use lexmap::{Document, FieldKind, Query};
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// writer.put(Document::new("a").stored("price", "40").keyword("old", "junk"))?;
    ///
    /// writer.alter([("price", Some(FieldKind::Number)), ("old", None)], |document| {
    ///     Ok(match document.get_str("price").and_then(|price| price.parse::<f64>().ok()) {
    ///         Some(price) => document.set("price", price),
    ///         None => document.without("price"),
    ///     })
    /// })?;
    /// writer.commit()?;
    /// assert_eq!(index.reader()?.count(Query::range("price", ..50))?, 1);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::NotStored`] if it would need text that is not stored; [`ErrorKind::InvalidInput`]
    /// for a field to drop that the index lacks; that of `convert`; and as [`put`](Self::put) for a
    /// document that it gives. None of these changes anything.
    pub fn alter<'a>(
        &mut self,
        kinds: impl IntoIterator<Item = (&'a str, Option<FieldKind>)>,
        convert: impl Fn(Document) -> Result<Document> + Sync,
    ) -> Result<u64> {
        self.check_running()?;
        let kinds: HashMap<_, _> = kinds.into_iter().collect();
        let fields = self.altered_fields(&kinds)?;
        let convert = |document: Document| {
            let id = document.id().to_owned();
            let kept = document.without_all(|name| kinds.get(name) == Some(&None));
            let checked = convert(kept).and_then(|new| check_converted(new, &id, &fields));
            checked.map_err(|error| error.and(format!("it is in the document {id:?}")))
        };
        // A merge that ended after this would bring its inputs' fields back.
        self.merges.cancel();
        self.report_failed_merge()?;
        self.attempt(Self::flush)?;
        let segments = self.merges.state().segments.clone();
        let mut changed = 0;
        let mut plan = Vec::new();
        for segment in &segments {
            let work = self.survey(segment, &fields, &convert, &mut changed);
            // A refusal stops nothing, but damage does.
            self.has_failed =
                (work.as_ref()).is_err_and(|error| error.kind() == ErrorKind::Damaged);
            plan.push(work?);
        }
        self.attempt(|writer| {
            let (mut altered, mut to_analyse) = (Vec::new(), Vec::new());
            for (segment, work) in segments.into_iter().zip(plan) {
                match work {
                    Work::Nothing => altered.push(segment),
                    Work::Merge => {
                        altered.push(writer.merges.merger().alter(&segment, &fields, &convert)?)
                    }
                    Work::Analysis => to_analyse.push(segment),
                }
            }
            altered.extend(writer.analyse_again(&to_analyse, &writer.analyzer, &convert)?);
            writer.merges.state().segments = altered;
            Ok(())
        })?;
        self.manifest.fields = fields;
        Ok(changed)
    }

    fn altered_fields(&self, kinds: &HashMap<&str, Option<FieldKind>>) -> Result<Fields> {
        let mut fields = self.manifest.fields.clone();
        for (&name, &kind) in kinds {
            document::validate_field_name(name)?;
            let old = fields.remove(name);
            if old.or(kind).is_none() {
                return Err(Error::invalid(format!(
                    "the index has no field {name:?} to drop"
                )));
            }
            let needs_values =
                old == Some(FieldKind::Stored) && kind.is_some_and(|kind| Some(kind) != old);
            if needs_values && !self.manifest.stores_documents {
                return Err(self.lacks_text(name));
            }
        }
        let kept = kinds.iter().filter_map(|(&name, &kind)| {
            // Vectors that get another metric keep their dimension.
            let old = self.manifest.fields.get(name).filter(|old| old.is_vector());
            Some((
                name,
                old.and_then(|old| kind?.joined(old.with_metric(None)))
                    .or(kind)?,
            ))
        });
        manifest::declare(&mut fields, kept)?;
        Ok(fields)
    }

    /// Tries each live document of `segment`, and adds those that change to `changed`.
    fn survey(
        &self,
        segment: &LiveSegment,
        fields: &Fields,
        convert: &Convert,
        changed: &mut u64,
    ) -> Result<Work> {
        let stores = self.manifest.stores_documents;
        let is_altered = |name: &str, kind: FieldKind| {
            fields.get(name).map(|new| new.with_metric(None)) != Some(kind.with_metric(None))
        };
        // A deleted document, or a value that an update replaced, may have any of the fields.
        let hides_some =
            !segment.is_as_written() && self.fields().any(|(name, kind)| is_altered(name, kind));
        let mut work = if hides_some {
            Work::Merge
        } else {
            Work::Nothing
        };
        let mut needs = |more: Work| work = if more > work { more } else { work };
        let mut unstored = None;
        for (field, tokens) in segment
            .summary()
            .fields
            .iter()
            .zip(segment.live_field_tokens())
        {
            let is_lacking = tokens > 0
                && (field.kind == FieldKind::UnstoredText
                    || !stores && field.kind == FieldKind::Text);
            match (is_lacking, is_altered(&field.name, field.kind)) {
                (false, false) => {}
                (false, true) => needs(Work::Merge),
                (true, false) => unstored = Some(&field.name),
                (true, true) if fields.contains_key(&field.name) => {
                    return Err(self.lacks_text(&field.name));
                }
                (true, true) => needs(Work::Analysis),
            }
        }
        let mut stored = segment.stored();
        for doc in segment.live_docs() {
            self.workspace.check_cancelled()?;
            let old = segment.known_document(&mut stored, doc)?;
            let new = convert(old.clone())?;
            if new != old || stores && new.shape() != old.shape() {
                *changed += 1;
                needs(if new.texts().eq(old.texts()) {
                    Work::Merge
                } else {
                    Work::Analysis
                });
            }
        }
        match unstored {
            Some(name) if work == Work::Analysis => Err(self.lacks_text(name)),
            _ => Ok(work),
        }
    }

    fn lacks_text(&self, field: &str) -> Error {
        let message = format!(
            "this change needs the field {field:?}, which is not stored; build a new index from the source"
        );
        Error::new(ErrorKind::NotStored, message).at(self.workspace.storage.root())
    }
}

fn check_converted(document: Document, id: &str, fields: &Fields) -> Result<Document> {
    if document.id() != id {
        return Err(Error::invalid("a document's id cannot be altered"));
    }
    document.validate()?;
    document.check_vectors(fields)?;
    for (name, value) in document.fields() {
        let (kind, given) = (fields.get(name), value.kind());
        if !kind.is_some_and(|kind| kind.admits(given)) {
            let message = format!("{name:?} is not to be a {given} field, but has such a value");
            return Err(Error::new(ErrorKind::Conflict, message));
        }
    }
    Ok(document)
}
