//! One run: what differs between the folder and the index, and the commit that mends it.

use std::collections::HashSet;
use std::path::Path;

use lexmap::{Document, ErrorKind, Index, Query, Reader, SearchOptions, Settings, Writer};

use super::file::{FIELDS, Files, Format, STAMP};
use super::listing::{self, File, Listing};
use super::{Args, FOLDER_KEY};
use crate::commands::open;
use crate::failure::{Cause, Failure, Result};
use crate::input::Notes;
use crate::interrupt;
use crate::output::{count, progress};

#[derive(Default)]
pub struct Changes {
    pub added: u64,
    pub updated: u64,
    pub removed: u64,
    pub unchanged: u64,
}

/// What to do to an index.
struct Plan<'a> {
    /// The files whose stamps the index lacks, with those stamps.
    to_read: Vec<(&'a File, String)>,
    to_remove: Vec<String>,
}

impl Args {
    /// With `force`, it also takes over an index of other documents.
    pub(super) fn mirror(&self, force: bool) -> Result<Changes> {
        let unlisted = |error| Failure::file(&self.folder, error).hint("the index is unchanged");
        let folder = self.folder.canonicalize().map_err(unlisted)?;
        if self.index.canonicalize().is_ok_and(|index| index == folder) {
            return Err(Failure::usage(
                "the index needs a folder of its own, such as notes.lexmap",
            ));
        }
        let files = Files {
            folder: &folder,
            encoding: self.encoding,
            converter: self.convert.converter()?,
        };
        let listing = Listing::of(&folder, &self.index).map_err(unlisted)?;
        let analyzer = self.analysis.analyzer(self.encoding)?;

        // A run with nothing to do takes no lock.
        let mut planned = None;
        if let Ok(index) = Index::open(&self.index)
            && let Ok(reader) = index.reader()
            && is_mirror_of(&reader, &folder)
        {
            self.analysis.check(&analyzer, reader.analyzer())?;
            let plan = Plan::of(&reader, &listing, &files, force)?;
            if plan.to_read.is_empty() && plan.to_remove.is_empty() {
                return Ok(plan.start(&listing));
            }
            planned = Some((reader, plan));
        }

        let settings = Settings::new().analyzer(analyzer.clone());
        let options = self.resources.options().background_merges(false);
        let mut writer = open::writer(&self.index, settings, options)?;
        let reader = writer.index().reader()?;
        self.analysis.check(&analyzer, reader.analyzer())?;
        take_over(&mut writer, &reader, &folder, force)?;
        // The plan holds unless another process has committed since it was made.
        let is_current = |(earlier, _): &mut (Reader, _)| matches!(earlier.refresh(), Ok(false));
        let plan = match planned.take_if(is_current) {
            Some((_, plan)) => plan,
            None => Plan::of(&reader, &listing, &files, force)?,
        };
        let changes = plan.apply(&mut writer, &reader, &listing, &files)?;
        interrupt::check()?;
        writer.commit()?;
        Ok(changes)
    }
}

fn is_mirror_of(reader: &Reader, folder: &Path) -> bool {
    reader.metadata(FOLDER_KEY) == Some(folder.as_os_str().as_encoded_bytes())
}

/// Makes the index this folder's, unless that would lose documents unasked.
fn take_over(writer: &mut Writer, reader: &Reader, folder: &Path, force: bool) -> Result {
    let documents = reader.stats().documents();
    if documents > 0 && !force && !is_mirror_of(reader, folder) {
        let origin = match reader.metadata(FOLDER_KEY) {
            Some(other) => format!("from {}", String::from_utf8_lossy(other)),
            None => "that `lexmap sync` did not put there".to_owned(),
        };
        let hint =
            "sync into a new index, or give --force to remove those that are not in this folder";
        return Err(Failure::new(format!(
            "the index has {} {origin}",
            count(documents, "document")
        ))
        .hint(hint));
    }
    for (name, kind) in FIELDS {
        let declared = writer.declare_field(name, kind);
        declared.map_err(|error| Failure::from(error).hint("sync into a new index"))?;
    }
    Ok(writer.set_metadata(FOLDER_KEY, folder.as_os_str().as_encoded_bytes())?)
}

impl<'a> Plan<'a> {
    /// Documents with no stamp were put by something else, and only `force` removes them.
    fn of(reader: &Reader, listing: &'a Listing, files: &Files, force: bool) -> Result<Self> {
        let has_stamps = reader.field_kind(STAMP).is_some();
        // A facet reads the stamps from their column, and so leaves the stored text alone.
        let options = SearchOptions::new()
            .limit(0)
            .facet(STAMP)
            .facet_limit(usize::MAX);
        let results = has_stamps
            .then(|| reader.results(Query::everything(), &options))
            .transpose()?;
        let buckets = results.as_ref().and_then(|results| results.facet(STAMP));
        let stamps = buckets
            .unwrap_or_default()
            .iter()
            .filter_map(|bucket| bucket.value().as_str());
        let mut stale: HashSet<&str> = stamps.collect();

        let stamped = listing.files.iter().map(|file| (file, files.stamp(file)));
        let to_read = Vec::from_iter(stamped.filter(|(_, stamp)| !stale.remove(&**stamp)));
        let mut to_remove = Vec::new();
        if force || !stale.is_empty() {
            let own = if force {
                Query::everything()
            } else {
                Query::has(STAMP)
            };
            let present: HashSet<_> = listing
                .files
                .iter()
                .map(|file| listing::id(&file.path))
                .collect();
            for hit in reader.search(own, usize::MAX)? {
                if !present.contains(hit.id()) && !listing.may_hide(hit.id()) {
                    to_remove.push(hit.id().to_owned());
                }
            }
        }
        Ok(Self { to_read, to_remove })
    }

    /// The counts before any file is read.
    fn start(&self, listing: &Listing) -> Changes {
        Changes {
            removed: self.to_remove.len() as u64,
            unchanged: (listing.files.len() - self.to_read.len()) as u64,
            ..Changes::default()
        }
    }

    fn apply(
        self,
        writer: &mut Writer,
        reader: &Reader,
        listing: &Listing,
        files: &Files,
    ) -> Result<Changes> {
        let mut changes = self.start(listing);
        let mut notes = Notes::default();
        let bytes = self.to_read.iter().map(|(file, _)| file.state.size).sum();
        let bar = progress::bytes("Reading", Some(bytes));
        for id in &self.to_remove {
            writer.delete(id)?;
        }
        for (file, stamp) in self.to_read {
            interrupt::check()?;
            let id = listing::id(&file.path);
            let earlier = reader.get(&id)?;
            let earlier_stamp = earlier.as_ref().and_then(|earlier| earlier.get_str(STAMP));
            let loses_converter = earlier_stamp.and_then(Format::of_stamp)
                == Some(Format::Converted)
                && Format::of_stamp(&stamp) != Some(Format::Converted);
            let earlier = earlier.map(|document| document.without(STAMP));
            let outcome = files.read(file, &mut notes).and_then(|document| {
                let is_same = earlier.as_ref() == Some(&document);
                if !is_same && document.get("text").is_none() {
                    if loses_converter {
                        return Err(Failure::input(
                            "its text came from --pre, so give that again",
                        ));
                    }
                    notes.name_only.add(id.clone());
                }
                put(writer, document.keyword(STAMP, stamp)).map(|()| is_same)
            });
            match outcome {
                Ok(true) => changes.unchanged += 1,
                Ok(false) if earlier.is_some() => changes.updated += 1,
                Ok(false) => changes.added += 1,
                Err(failure) if failure.cause() == Cause::Input => {
                    changes.unchanged += u64::from(earlier.is_some());
                    let kept = earlier.map_or("", |_| ", and kept its earlier text");
                    (notes.unreadable).add(format!("{id}{kept}: {}", failure.message()));
                }
                Err(failure) => return Err(failure),
            }
            bar.inc(file.state.size);
        }
        bar.finish_and_clear();
        interrupt::check()?;
        notes.report();
        Ok(changes)
    }
}

/// Only a document past a limit is the file's own fault. Any other failure ends the run.
fn put(writer: &mut Writer, document: Document) -> Result {
    writer.put(document).map_err(|error| match error.kind() {
        ErrorKind::LimitExceeded => Failure::input(error),
        _ => Failure::new(crate::failure::chain(&error)),
    })
}
