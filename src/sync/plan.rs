//! What differs between a folder and its index.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::file::Files;
use super::listing::{File, Listing};
use super::stamp::{Format, STAMP};
use crate::api::Reader;
use crate::error::{Error, ErrorKind, Result};
use crate::query::Query;
use crate::records::message::count;
use crate::search::SearchOptions;

/// The metadata key of [`Memory`].
pub const MEMORY_KEY: &str = "lexmap.sync.memory";

/// What one run leaves for the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The folder's absolute path with its links unresolved. They may lead elsewhere next time.
    pub named: Option<String>,
    /// The keywords of every file.
    pub set: BTreeMap<String, Vec<String>>,
    /// The subfolders on which another file system has been seen.
    pub mounts: BTreeSet<String>,
}

impl Memory {
    pub fn of(reader: &Reader) -> Result<Self> {
        let decoded = reader
            .metadata(MEMORY_KEY)
            .map_or(Ok(Self::default()), serde_json::from_slice);
        decoded.map_err(|error| Error::invalid(format!("\"{MEMORY_KEY}\" is unreadable: {error}")))
    }
}

pub struct Plan<'a> {
    /// The files whose stamps the index lacks, with those stamps.
    pub to_read: Vec<(&'a File, String)>,
    pub to_remove: Vec<String>,
    /// How each document with an outdated stamp was read.
    pub outdated: HashMap<String, Format>,
    /// The mount points that have nothing mounted now.
    pub unmounted: Vec<String>,
    pub before: Memory,
    pub after: Memory,
}

impl<'a> Plan<'a> {
    pub fn of(reader: &Reader, listing: &'a Listing, files: &Files) -> Result<Self> {
        let options = files.options;
        let before = Memory::of(reader)?;
        let unmounted = before.mounts.iter().filter(|id| listing.is_vacant(id));
        let unmounted = Vec::from_iter(unmounted.filter(|_| !options.force).cloned());
        let mut after = before.clone();
        after.named = listing
            .named
            .clone()
            .or(after.named.filter(|named| files.is_at(named)));
        after.mounts = listing.mounts().chain(unmounted.clone()).collect();
        for (field, keywords) in &options.set {
            let keywords = keywords.0.iter().filter(|keyword| !keyword.is_empty());
            after.set.insert(field.clone(), keywords.cloned().collect());
        }
        after.set.retain(|_, keywords| !keywords.is_empty());

        let mut stale = stamps(reader)?;
        let stamped = listing.files.iter();
        let stamped = stamped.map(|file| (file, files.stamp(file, &after.set)));
        let to_read = Vec::from_iter(stamped.filter(|(_, stamp)| stale.remove(stamp).is_none()));
        let mut outdated = HashMap::new();
        for (stamp, format) in stale {
            options.writer.cancellation.check()?;
            for hit in reader.search(Query::keyword(STAMP, stamp), usize::MAX)? {
                outdated.insert(hit.id().to_owned(), format);
            }
        }

        let mut to_remove = Vec::from_iter(outdated.keys().cloned());
        if options.force {
            let all = reader.search(Query::everything(), usize::MAX)?;
            to_remove = all.iter().map(|hit| hit.id().to_owned()).collect();
        }
        if !to_remove.is_empty() {
            let present = HashSet::<_>::from_iter(listing.files.iter().map(File::id));
            to_remove.retain(|id| !present.contains(id) && !listing.may_hide(id, &unmounted));
        }
        if !options.force {
            to_remove = without_copies(reader, to_remove)?;
            if listing.files.is_empty() && !to_remove.is_empty() {
                let message = format!(
                    "the folder has no files, as if nothing were mounted there, so the index keeps \
                     its {}; {} empties it",
                    count(to_remove.len() as u64, "document"),
                    options.spelling.of("force"),
                );
                return Err(Error::new(ErrorKind::Conflict, message).at(&files.folder));
            }
        }
        Ok(Self {
            to_read,
            to_remove,
            outdated,
            unmounted,
            before,
            after,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.to_read.is_empty() && self.to_remove.is_empty() && self.before == self.after
    }
}

/// The stamps that `sync` wrote. A facet reads them from their column, and not from the stored text.
fn stamps(reader: &Reader) -> Result<HashMap<String, Format>> {
    if reader.field_kind(STAMP).is_none() {
        return Ok(HashMap::new());
    }
    let options = SearchOptions::new()
        .limit(0)
        .facet(STAMP)
        .facet_limit(usize::MAX);
    let results = reader.results(Query::everything(), &options)?;
    let buckets = results.facet(STAMP).unwrap_or_default().iter();
    let stamps = buckets.filter_map(|bucket| bucket.value().as_str());
    let own = stamps.filter_map(|stamp| Some((stamp.to_owned(), Format::of_stamp(stamp)?)));
    Ok(own.collect())
}

/// A copy that a user has put under another id has a stamp too, but its id does not end in its name.
fn without_copies(reader: &Reader, ids: Vec<String>) -> Result<Vec<String>> {
    if !reader.stores_documents() {
        return Ok(ids);
    }
    let mut own = Vec::new();
    for id in ids {
        if let Some(document) = reader.get(&id)?
            && document
                .get_str("name")
                .is_some_and(|own| id.ends_with(own))
        {
            own.push(id);
        }
    }
    Ok(own)
}
