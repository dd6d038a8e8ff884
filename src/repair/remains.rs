//! Opens as much of a damaged index as will open.

use crate::analysis::Analyzer;
use crate::commit::manifest::{self, Manifest};
use crate::commit::names::{self, FileKind};
use crate::commit::snapshot::{self, Snapshot};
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
        loop {
            let manifest = match snapshot::read_manifest(storage) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    return Self::listed(storage, error, analyzer);
                }
                read => read?,
            };
            let remains = Self::named(storage, manifest)?;
            // A file that a writer has since replaced is no loss.
            if remains.problems.is_empty() || snapshot::read_manifest(storage)? == remains.manifest
            {
                return Ok(remains);
            }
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

    /// The files that `manifest` names.
    fn named(storage: &dyn Storage, manifest: Manifest) -> Result<Self> {
        let mut remains = Self::new(manifest.clone());
        for files in &manifest.segments {
            let segment = match snapshot::open_segment(storage, files.segment) {
                Ok(segment) => LiveSegment::from(segment),
                Err(error) => {
                    remains.lost += u64::from(files.live);
                    remains.problems.push(only_damage(error)?);
                    continue;
                }
            };
            let deletions =
                (files.deletions).map(|stamp| snapshot::open_deletions(storage, stamp, &segment));
            match deletions.transpose() {
                Ok(changed) => remains.segments.push(changed.unwrap_or(segment)),
                Err(error) => {
                    let deleted = segment.documents().saturating_sub(files.live);
                    let effect = format!(
                        "up to {deleted} of the deleted documents are back, and so are the values \
                         that updates have replaced since its segment was written"
                    );
                    remains.problems.push(only_damage(error)?.and(effect));
                    remains.undeleted.push(segment);
                }
            }
        }
        let segments = [&remains.segments[..], &remains.undeleted].concat();
        Snapshot { manifest, segments }.check_writable(storage.root())?;
        Ok(remains)
    }

    /// All the files in the folder, since `cause` has made the manifest unreadable.
    fn listed(storage: &dyn Storage, cause: Error, analyzer: Option<&Analyzer>) -> Result<Self> {
        let mut remains = Self::new(Manifest::new(Analyzer::standard().spec(), true));
        remains.is_guessed = true;
        let mut names = names::list(storage)?;
        names.sort_unstable();
        let ids = |wanted| {
            let files = names.iter().filter_map(|name| FileKind::parse(name));
            files.filter_map(move |(kind, id)| (kind == wanted).then_some(id))
        };
        for id in ids(FileKind::Segment) {
            match snapshot::map_segment(storage, id) {
                Ok(segment) => remains.add_stray(segment.into())?,
                Err(error) => {
                    let effect = "its documents are lost, and their number is unknown";
                    remains.problems.push(only_damage(error)?.and(effect));
                }
            }
        }
        let (spec, note) = super::analyzer::recover(&remains.segments, analyzer, storage.root())?;
        remains.manifest.analyzer = spec;
        let effect =
            "the metadata is lost, and what a crash left uncommitted may be in the new index";
        remains.problems.insert(0, cause.and(effect).and(note));
        for id in ids(FileKind::Deletions) {
            let owned = remains.segments.iter_mut().find_map(|segment| {
                Some((
                    snapshot::read_deletions(storage, id, u64::MAX, segment)
                        .ok()?
                        .0,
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
        for segment in &remains.segments {
            let patches = segment.updates().into_iter().flat_map(Updates::all);
            for (_, patch) in patches {
                let kinds = patch.values().map(|new| (new.field, new.kind()));
                let _ = manifest::declare(&mut remains.manifest.fields, kinds);
            }
        }
        Ok(remains)
    }

    fn add_stray(&mut self, segment: LiveSegment) -> Result<()> {
        segment.check_writable()?;
        let fields = segment.summary().fields.iter();
        let kinds = fields.map(|field| (&*field.name, field.kind));
        // If two segments disagree, the check of the second reports it.
        let _ = manifest::declare(&mut self.manifest.fields, kinds);
        self.declare_stored_fields(&segment);
        self.manifest.stores_documents = segment.stored().exists();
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
