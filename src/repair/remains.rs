//! Opens as much of a damaged index as will open.

use crate::analysis::Analyzer;
use crate::commit::delta::{Added, Delta};
use crate::commit::log::{self, Log};
use crate::commit::manifest::{self, Manifest};
use crate::commit::names::{self, FileKind};
use crate::commit::open;
use crate::commit::outline::{Base, Entry, Outline};
use crate::commit::snapshot;
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::segment::updates::Updates;
use crate::storage::Storage;

pub(super) struct Remains {
    pub manifest: Manifest,
    /// The manifest is made up from what the segments say.
    pub is_guessed: bool,
    pub segments: Vec<LiveSegment>,
    /// The segments whose deletions are lost.
    pub undeleted: Vec<LiveSegment>,
    /// The documents of the segments that do not open, as far as their number is known.
    pub lost: u64,
    pub problems: Vec<Error>,
}

impl Remains {
    /// `analyzer` counts only if no file says which the index has.
    pub fn open(storage: &dyn Storage, analyzer: Option<&Analyzer>) -> Result<Self> {
        let mut failed_at = None;
        loop {
            let mut outline = match Outline::read(storage) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    return Self::listed(storage, error, analyzer);
                }
                read => read?,
            };
            let fault = (outline.follow_log(storage).err().map(only_damage)).transpose()?;
            let version = Some(outline.version());
            let remains = Self::named(storage, outline, fault)?;
            // A file that a writer has since replaced is no loss.
            if remains.problems.is_empty() || version == failed_at {
                let segments = [&remains.segments[..], &remains.undeleted].concat();
                snapshot::check_writable(&remains.manifest, &segments, storage.root())?;
                return Ok(remains);
            }
            failed_at = version;
        }
    }

    fn new(manifest: Manifest) -> Self {
        Self {
            manifest,
            is_guessed: false,
            segments: Vec::new(),
            undeleted: Vec::new(),
            lost: 0,
            problems: Vec::new(),
        }
    }

    /// The segments of `outline`. If `fault` has ended its log too soon, also those of the records
    /// that can be read after it, and every segment file that a lost record may have named.
    fn named(storage: &dyn Storage, outline: Outline, fault: Option<Error>) -> Result<Self> {
        let mut remains = Self::new(outline.manifest);
        let log = outline.log.as_ref();
        let later =
            (log.filter(|_| fault.is_some())).map_or(Vec::new(), |log| records(log, log.end()));
        let is_removed = |id| later.iter().any(|(delta, _)| delta.removed.contains(&id));
        for entry in &outline.entries {
            if !is_removed(entry.files.segment.id) {
                remains.add_entry(storage, entry, log)?;
            }
        }
        let Some(fault) = fault else {
            return Ok(remains);
        };
        let effect = "what a small commit put, deleted or updated may be lost, and what a crash left \
                      uncommitted may be in the new index";
        remains.problems.insert(0, fault.and(effect));
        let added = later
            .iter()
            .flat_map(|(_, added)| added)
            .map(|added| added.stamp.id);
        let named = Vec::from_iter(
            (outline.entries.iter().map(|entry| entry.files.segment.id)).chain(added),
        );
        for id in ids(storage, FileKind::Segment)? {
            // One that does not open was never finished, for all that is known.
            if !named.contains(&id)
                && let Ok(segment) = open::map_segment(storage, id)
            {
                remains.add_stray(segment.into())?;
            }
        }
        if let Some(log) = log {
            remains.replay(storage, log, later)?;
        }
        Ok(remains)
    }

    fn add_entry(&mut self, storage: &dyn Storage, entry: &Entry, log: Option<&Log>) -> Result<()> {
        let files = entry.files;
        let opened = match (&entry.base, log) {
            (Base::Log(range), Some(log)) => log.segment(range.clone(), files.segment),
            _ => open::open_segment(storage, files.segment),
        };
        let bare = match opened {
            Ok(segment) => LiveSegment::from(segment),
            Err(error) => {
                self.lost += u64::from(files.live);
                self.problems.push(only_damage(error)?);
                return Ok(());
            }
        };
        let changes = Vec::from_iter(entry.changes.iter().map(Vec::as_slice));
        let filed = (files.deletions).map(|stamp| open::open_deletions(storage, stamp, &bare));
        let changed = filed.unwrap_or_else(|| Ok(bare.clone())).and_then(|filed| {
            let path = log.map_or(storage.root(), Log::path);
            let malformed = || Error::damaged(path, "a commit does not fit its segment");
            filed.with_changes(&changes).ok_or_else(malformed)
        });
        match changed {
            Ok(segment) => self.segments.push(segment),
            Err(error) => {
                let segment = with_some_changes(&bare, &changes);
                let deleted = segment.live_documents().saturating_sub(files.live);
                let effect = format!(
                    "up to {deleted} of the deleted documents are back, and so are the values \
                     that updates have replaced since its segment was written"
                );
                self.problems.push(only_damage(error)?.and(effect));
                self.undeleted.push(segment);
            }
        }
        Ok(())
    }

    /// Applies as much of some records as fits the segments that are there.
    fn replay(
        &mut self,
        storage: &dyn Storage,
        log: &Log,
        records: Vec<(Delta, Vec<Added>)>,
    ) -> Result<()> {
        let removed = Vec::from_iter(records.iter().flat_map(|(delta, _)| delta.removed.clone()));
        for (mut delta, added) in records {
            delta.apply_to(&mut self.manifest);
            for Added {
                stamp,
                documents,
                in_log,
            } in added
            {
                let is_known = self
                    .segments
                    .iter()
                    .any(|known| known.stamp().id == stamp.id);
                if is_known || removed.contains(&stamp.id) {
                    continue;
                }
                let opened = match in_log {
                    Some(range) => log.segment(range, stamp),
                    None => open::open_segment(storage, stamp),
                };
                match opened {
                    Ok(segment) => self.add_stray(segment.into())?,
                    Err(error) => {
                        self.lost += u64::from(documents);
                        self.problems.push(only_damage(error)?);
                    }
                }
            }
            for segment in self.segments.iter_mut().chain(&mut self.undeleted) {
                let own =
                    (delta.changed.iter()).filter(|change| change.segment == segment.stamp().id);
                *segment =
                    with_some_changes(segment, &Vec::from_iter(own.map(|change| &*change.bytes)));
            }
        }
        self.segments
            .retain(|segment| !removed.contains(&segment.stamp().id));
        self.declare_updated_fields();
        Ok(())
    }

    fn declare_updated_fields(&mut self) {
        for segment in &self.segments {
            let patches = segment.updates().into_iter().flat_map(Updates::all);
            for (_, patch) in patches {
                let kinds = patch.values().map(|new| (new.field, new.kind()));
                let _ = manifest::declare(&mut self.manifest.fields, kinds);
            }
        }
    }

    /// All the files in the folder, since `cause` has made the manifest unreadable.
    fn listed(storage: &dyn Storage, cause: Error, analyzer: Option<&Analyzer>) -> Result<Self> {
        let mut remains = Self::new(Manifest::new(Analyzer::standard().spec(), true));
        remains.is_guessed = true;
        for id in ids(storage, FileKind::Segment)? {
            match open::map_segment(storage, id) {
                Ok(segment) => remains.add_stray(segment.into())?,
                Err(error) => {
                    let effect = "its documents are lost, and their number is unknown";
                    remains.problems.push(only_damage(error)?.and(effect));
                }
            }
        }
        for id in ids(storage, FileKind::Deletions)? {
            let owned = remains.segments.iter_mut().find_map(|segment| {
                Some((
                    open::read_deletions(storage, id, u64::MAX, segment).ok()?.0,
                    segment,
                ))
            });
            match owned {
                Some((found, segment)) if age(segment) < age(&found) => *segment = found,
                Some(_) => {}
                None => {
                    let path = storage.root().join(FileKind::Deletions.name(id));
                    let error = Error::damaged(&path, "it fits no readable segment");
                    remains
                        .problems
                        .push(error.and("deleted documents and old values may be back"));
                }
            }
        }
        remains.declare_updated_fields();
        for id in ids(storage, FileKind::Log)? {
            let log = Log::map(storage, id)?;
            remains.replay(storage, &log, records(&log, log::FIRST_RECORD))?;
        }
        let (spec, note) = super::analyzer::recover(&remains.segments, analyzer, storage.root())?;
        remains.manifest.analyzer = spec;
        let effect =
            "the metadata is lost, and what a crash left uncommitted may be in the new index";
        let mut problem = cause.and(effect).and(note);
        if remains
            .manifest
            .fields
            .values()
            .any(|kind| kind.is_vector())
        {
            problem = problem
                .and("each vector field now compares by cosine, so alter those that did not");
        }
        remains.problems.insert(0, problem);
        Ok(remains)
    }

    fn add_stray(&mut self, segment: LiveSegment) -> Result<()> {
        segment.check_writable()?;
        let fields = segment.summary().fields.iter();
        let kinds = fields.map(|field| (&*field.name, field.kind));
        // If two segments disagree, the check of the second reports it.
        let _ = manifest::declare(&mut self.manifest.fields, kinds);
        self.declare_stored_fields(&segment);
        if self.is_guessed {
            self.manifest.stores_documents = segment.stored().exists();
        }
        self.segments.push(segment);
        Ok(())
    }

    /// A summary leaves out the fields that are only stored. The check meets any damage again.
    fn declare_stored_fields(&mut self, segment: &LiveSegment) {
        let mut stored = segment.stored();
        let read = |doc| segment.document(&mut stored, doc).ok();
        for document in (0..segment.documents()).map_while(read) {
            let kinds = document.fields().map(|(name, value)| (name, value.kind()));
            let _ = manifest::declare(&mut self.manifest.fields, kinds);
        }
    }
}

/// Those of the folder's files of one kind, in order.
fn ids(storage: &dyn Storage, wanted: FileKind) -> Result<Vec<u128>> {
    let names = names::list(storage)?;
    let files = names.iter().filter_map(|name| FileKind::parse(name));
    let mut ids = Vec::from_iter(files.filter_map(|(kind, id)| (kind == wanted).then_some(id)));
    ids.sort_unstable();
    Ok(ids)
}

/// Every record from `start` on that can be read, whatever lies between them.
fn records(log: &Log, start: usize) -> Vec<(Delta, Vec<Added>)> {
    let read = |at| {
        let record = log.record_at(at)?;
        let delta = Delta::decode(&record.delta)?;
        let added = delta.added(record.segments)?;
        Some((delta, added))
    };
    (start..log.len())
        .step_by(log::BLOCK)
        .filter_map(read)
        .collect()
}

/// Applies changes of which earlier ones may be lost, and so counts the deleted tokens afresh.
fn with_some_changes(segment: &LiveSegment, changes: &[&[u8]]) -> LiveSegment {
    let Some(changed) = segment
        .with_changes(changes)
        .filter(|_| !changes.is_empty())
    else {
        return segment.clone();
    };
    let deleted = Vec::from_iter((0..changed.documents()).filter(|&doc| !changed.is_live(doc)));
    (changed.with_deletions(None).without(&deleted)).unwrap_or(changed)
}

/// Deletions and updated documents only grow in number, so the most are the latest.
fn age(segment: &LiveSegment) -> (u32, u32) {
    let deleted = segment.documents() - segment.live_documents();
    (deleted, segment.updates().map_or(0, Updates::count))
}

/// A file that is merely too new, or that this process may not read, is not to be given up as lost.
fn only_damage(error: Error) -> Result<Error> {
    match error.kind() {
        ErrorKind::Damaged => Ok(error),
        _ => Err(error),
    }
}
