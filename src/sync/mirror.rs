//! One run: the commit that mends what differs between the folder and the index.

use std::path::Path;

use super::SyncOptions;
use super::file::{FIELDS, Files, with_keywords};
use super::listing::{File, Listing};
use super::plan::{MEMORY_KEY, Memory, Plan};
use super::readers::{Content, Fault};
use super::report::{SyncReport, Tally};
use super::stamp::{Format, STAMP};
use crate::api::{Reader, Writer};
use crate::document::{Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::records::message::count;

/// The metadata key for the folder that an index mirrors.
pub const FOLDER_KEY: &str = "lexmap.sync";

pub struct Mirror<'a> {
    options: &'a SyncOptions,
    files: Files<'a>,
    listing: Listing,
}

#[derive(Default)]
struct Notes {
    binary: Tally,
    flawed: Tally,
    unread: Tally,
}

impl<'a> Mirror<'a> {
    pub fn new(folder: &Path, index: &Path, options: &'a SyncOptions) -> Result<Self> {
        let unlisted = |error| Error::io(folder, "list it, so the index is unchanged", error);
        let files = Files::new(folder.canonicalize().map_err(unlisted)?, options)?;
        if index
            .canonicalize()
            .is_ok_and(|index| index == files.folder)
        {
            let message = "the index needs a folder of its own, such as notes.lexmap";
            return Err(Error::invalid(message));
        }
        let cancellation = &options.writer.cancellation;
        let listing = Listing::of(folder, index, cancellation).map_err(unlisted)?;
        cancellation.check()?;
        Ok(Self {
            options,
            files,
            listing,
        })
    }

    /// `reader` lets a run with nothing to do take no lock.
    pub fn run(
        &self,
        reader: Option<Reader>,
        open: impl FnOnce() -> Result<Writer>,
    ) -> Result<SyncReport> {
        let mut planned = None;
        if let Some(reader) = reader.filter(|reader| self.is_mirror(reader)) {
            let plan = Plan::of(&reader, &self.listing, &self.files)?;
            let lacks_substrings =
                self.options.substring && !reader.substring_fields().contains(&"text".into());
            if plan.is_empty() && !lacks_substrings {
                return Ok(self.start(&plan));
            }
            planned = Some((reader, plan));
        }
        let mut writer = open()?;
        let reader = writer.index().reader()?;
        self.take_over(&mut writer, &reader)?;
        // The plan holds unless another process has committed since it was made.
        let is_current = |(earlier, _): &mut (Reader, _)| matches!(earlier.refresh(), Ok(false));
        let plan = match planned.take_if(is_current) {
            Some((_, plan)) => plan,
            None => Plan::of(&reader, &self.listing, &self.files)?,
        };
        let report = self.apply(&plan, &mut writer, &reader)?;
        self.options.writer.cancellation.check()?;
        writer.commit()?;
        Ok(report)
    }

    fn is_mirror(&self, reader: &Reader) -> bool {
        reader.metadata(FOLDER_KEY) == Some(self.files.folder.as_os_str().as_encoded_bytes())
    }

    /// Makes the index this folder's, unless that would lose documents unasked.
    fn take_over(&self, writer: &mut Writer, reader: &Reader) -> Result<()> {
        let documents = reader.stats().documents();
        let is_retargeted =
            self.listing.named.is_some() && Memory::of(reader)?.named == self.listing.named;
        if documents > 0 && !self.options.force && !self.is_mirror(reader) && !is_retargeted {
            let origin = match reader.metadata(FOLDER_KEY) {
                Some(other) => format!("from {}", String::from_utf8_lossy(other)),
                None => "that `sync` did not put there".to_owned(),
            };
            let message = format!(
                "the index has {} {origin}; sync into a new index, or give {} to remove those \
                 that are not in this folder",
                count(documents, "document"),
                self.options.spelling.of("force"),
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        for (name, kind) in FIELDS {
            (writer.declare_field(name, kind)).map_err(|e| e.and("sync into a new index"))?;
        }
        if self.options.substring {
            writer.index_substrings("text")?;
        }
        writer.set_metadata(FOLDER_KEY, self.files.folder.as_os_str().as_encoded_bytes())
    }

    /// The report before any file is read.
    fn start(&self, plan: &Plan) -> SyncReport {
        let force = self.options.spelling.of("force");
        let unmounted = plan.unmounted.iter().map(|id| {
            format!(
                "{id}: nothing is mounted there now, so the index keeps its files until {force}"
            )
        });
        let unseen = self.listing.unseen.iter();
        let unseen =
            unseen.map(|(id, why)| format!("{id}: {why}; the index keeps what it has of it"));
        SyncReport {
            removed: plan.to_remove.len() as u64,
            unchanged: (self.listing.files.len() - plan.to_read.len()) as u64,
            warnings: unmounted.chain(unseen).collect(),
            ..SyncReport::default()
        }
    }

    fn apply(&self, plan: &Plan, writer: &mut Writer, reader: &Reader) -> Result<SyncReport> {
        let mut report = self.start(plan);
        if plan.before != plan.after {
            let json = serde_json::to_vec(&plan.after);
            writer.set_metadata(MEMORY_KEY, json.map_err(|e| Error::invalid(e.to_string()))?)?;
        }
        for field in plan.after.set.keys() {
            writer.declare_field(field, FieldKind::Keyword)?;
        }
        for id in &plan.to_remove {
            writer.delete(id)?;
        }
        let mut notes = Notes::default();
        let total = plan.to_read.iter().map(|(file, _)| file.state.size).sum();
        let mut done = 0;
        for (file, stamp) in &plan.to_read {
            self.options.writer.cancellation.check()?;
            let earlier = reader.get(&file.id())?;
            let has_changed = self.put(file, stamp, earlier.as_ref(), plan, writer, &mut notes)?;
            *match (earlier, has_changed) {
                (None, _) => &mut report.added,
                (Some(_), true) => &mut report.updated,
                (Some(_), false) => &mut report.unchanged,
            } += 1;
            done += file.state.size;
            (self.options.progress)(done, total);
        }
        let warnings = &mut report.warnings;
        warnings.extend(
            notes
                .binary
                .list("indexed", "binary file", " by name alone"),
        );
        warnings.extend(notes.flawed.lines("indexed what can be read of", "file"));
        warnings.extend(notes.unread.lines(
            "kept the earlier document, or else only the name, of",
            "file",
        ));
        Ok(report)
    }

    /// Brings a file's document up to date, and says whether more than its stamp has changed.
    fn put(
        &self,
        file: &File,
        stamp: &str,
        earlier: Option<&Document>,
        plan: &Plan,
        writer: &mut Writer,
        notes: &mut Notes,
    ) -> Result<bool> {
        let id = file.id();
        let (mut content, stamp) = match (self.read(file, earlier, plan), earlier) {
            (Ok(content), _) => (content, stamp.to_owned()),
            (Err(Fault::Run(error)), _) => return Err(error),
            (Err(Fault::File(why)), None) => {
                notes.unread.add(format!("{id}: {why}"));
                (Content::default(), Format::Unread.stamp(0))
            }
            (Err(Fault::File(why)), Some(earlier)) => {
                notes.unread.add(format!("{id}: {why}"));
                let has_changed =
                    plan.before.set != plan.after.set && writer.index().stores_documents();
                if has_changed {
                    let fields = plan.before.set.keys().chain(plan.after.set.keys());
                    let bare =
                        fields.fold(earlier.clone(), |document, field| document.without(field));
                    writer.put(with_keywords(bare, &plan.after.set))?;
                }
                return Ok(has_changed);
            }
        };
        let is_binary = content == Content::default() && stamp != Format::Unread.stamp(0);
        let mut flaws = std::mem::take(&mut content.flaws);
        let mut put = |content| {
            let document = with_keywords(file.document(content), &plan.after.set);
            let has_changed =
                earlier.is_none_or(|earlier| earlier.clone().without(STAMP) != document);
            writer
                .put(document.keyword(STAMP, &stamp))
                .map(|()| has_changed)
        };
        let has_changed = match put(content) {
            Err(error) if error.kind() == ErrorKind::LimitExceeded => {
                flaws.push(format!("{error}, so it is found by its name alone"));
                put(Content::default())
            }
            outcome => outcome,
        }?;
        if !flaws.is_empty() {
            notes.flawed.add(format!("{id}: {}", flaws.join("; ")));
        } else if is_binary && has_changed {
            notes.binary.add(id);
        }
        Ok(has_changed)
    }

    /// It refuses to replace good text by the worse one that a forgotten option would give.
    fn read(&self, file: &File, earlier: Option<&Document>, plan: &Plan) -> Result<Content, Fault> {
        let forgotten = |option| {
            let [option, force] = [option, "force"].map(|key| self.options.spelling.of(key));
            Err(Fault::File(format!(
                "its text came from {option}; give that again, or {force}"
            )))
        };
        let was_converted = plan.outdated.get(&file.id()) == Some(&Format::Converted);
        if was_converted && !self.options.force && self.files.format(file) != Format::Converted {
            return forgotten("pre");
        }
        let content = self.files.read(file)?;
        let was_decoded = |earlier: &Document| {
            let (text, now) = (earlier.get_str("text"), file.document(Content::default()));
            text.is_some_and(|text| !text.is_ascii() && !text.contains(char::REPLACEMENT_CHARACTER))
                && ["size", "modified"]
                    .iter()
                    .all(|field| earlier.get(field) == now.get(field))
        };
        let is_garbled =
            (content.text.as_ref()).is_none_or(|text| text.contains(char::REPLACEMENT_CHARACTER));
        let may_lack_encoding =
            self.options.encoding.is_none() && !self.options.force && !was_converted;
        if may_lack_encoding && is_garbled && earlier.is_some_and(was_decoded) {
            return forgotten("encoding");
        }
        Ok(content)
    }
}
