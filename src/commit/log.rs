//! The commit log: a file of a fixed length, made of zeros, and then filled with records.
//!
//! Writing within a file changes none of its metadata, so its sync is the cheapest that there is.
//!
//! The first two blocks each hold a *mark*, and the greater counts. A mark is written after a sync,
//! and says that the manifest and the records before it are durable. So:
//!
//! - A record before the mark must be whole, or the log is damaged.
//! - A record after it is a commit if it is whole, since the mark may have been lost in a power cut.
//!   Otherwise it is a commit that never returned, and the log ends there.
//! - A writer appends only at the mark. After a record that may not be durable, it starts a new log.
//!
//! Each record starts a block, so no write touches a block that holds an earlier commit.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::manifest::LogFile;
use super::names::{self, FileKind};
use super::open;
use super::workspace::Workspace;
use crate::error::{Error, Result};
use crate::segment::Segment;
use crate::segment::file::Stamp;
use crate::storage::{ExistingFile, MappedLog, Storage};

const MAGIC: [u8; 8] = *b"lexmapLG";
pub(crate) const BLOCK: usize = 4096;
const MARKS: [usize; 2] = [0, BLOCK];
pub(crate) const FIRST_RECORD: usize = 2 * BLOCK;

/// The simulations need logs that fill up after a few commits.
const IS_SIMULATED: bool = cfg!(any(test, fuzzing));
/// The length of an index's first log. Each that fills up is followed by one twice as long.
pub(super) const MIN_BYTES: usize = if IS_SIMULATED { 6 * BLOCK } else { 64 << 10 };
/// Opening an index reads the start of each record, which for this length takes well under a
/// millisecond. A new log costs about as much as twenty commits, and then takes hundreds.
pub(super) const MAX_BYTES: usize = if IS_SIMULATED { 12 * BLOCK } else { 2 << 20 };
/// The segments of one record take no more than this. Larger ones are worth the syncs of a file.
pub(super) const MAX_SEGMENT_BYTES: usize = if IS_SIMULATED { 6 << 10 } else { 192 << 10 };

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Mark {
    magic: [u8; 8],
    /// 0 until the manifest is durable.
    end: U32,
    checksum: U32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    /// Of the rest of the header, and the delta.
    checksum: U32,
    delta_len: U32,
    segments_len: U32,
    /// Needed only after the mark. A segment's own checksums serve once it is known to be whole.
    segments_checksum: U32,
    /// Random. A record that outlived a power cut cannot follow one that was written after it.
    nonce: U64,
    previous_nonce: U64,
}

/// One commit.
pub(crate) struct Record {
    pub delta: Vec<u8>,
    /// Where its segments lie, end to end.
    pub segments: Range<usize>,
    nonce: u64,
    previous_nonce: u64,
}

impl Record {
    /// Where the next one starts.
    pub fn end(&self) -> usize {
        self.segments.end.next_multiple_of(BLOCK)
    }
}

/// A place in a log, after some of its records. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Log {
    id: u128,
    path: Arc<Path>,
    map: Arc<dyn MappedLog>,
    end: usize,
    last_nonce: u64,
}

/// Seeded so that bytes from another log, or from another place, fail.
fn checksum(id: u128, at: usize, parts: &[&[u8]]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&id.to_le_bytes());
    hasher.update(&(at as u32).to_le_bytes());
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

impl Mark {
    fn new(id: u128, at: usize, end: usize) -> Self {
        let end = U32::new(end as u32);
        Self {
            magic: MAGIC,
            end,
            checksum: checksum(id, at, &[&MAGIC, end.as_bytes()]).into(),
        }
    }
}

impl Log {
    /// Writes an empty log, which takes no record until it is [marked](Self::write_mark).
    pub(super) fn create(workspace: &Workspace, len: usize) -> Result<Self> {
        let id = names::random_id();
        workspace.write_file(FileKind::Log.name(id), |file, path| {
            let mut head = [0; FIRST_RECORD];
            for at in MARKS {
                head[at..][..size_of::<Mark>()].copy_from_slice(Mark::new(id, at, 0).as_bytes());
            }
            // Linux caches a large write as one large page, and each sync would then look at all of it.
            let zeros = [0; 4 * BLOCK];
            let starts = (FIRST_RECORD..len).step_by(zeros.len());
            let rest = starts.map(|start| &zeros[..zeros.len().min(len - start)]);
            let written =
                ([&head[..]].into_iter().chain(rest)).try_for_each(|part| file.write_all(part));
            written.map_err(|error| Error::io(path, "write", error))
        })?;
        Self::map(&*workspace.storage, id)
    }

    /// The start of whatever log has the name that `id` gives.
    pub fn map(storage: &dyn Storage, id: u128) -> Result<Self> {
        let name = FileKind::Log.name(id);
        let path = storage.root().join(&name);
        let map = storage.map_log(&name);
        Ok(Self {
            id,
            map: (map.map_err(|error| open::unreadable(&path, "map", error))?).into(),
            path: path.into(),
            end: FIRST_RECORD,
            last_nonce: 0,
        })
    }

    pub fn open(storage: &dyn Storage, file: LogFile) -> Result<Self> {
        let log = Self::map(storage, file.id)?;
        if log.len() != file.len as usize || !log.len().is_multiple_of(BLOCK) {
            return Err(open::not_as_committed(&log.path));
        }
        Ok(log)
    }

    pub fn file(&self) -> LogFile {
        LogFile {
            id: self.id,
            len: self.len() as u32,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// Where the next record starts.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Each mark, if it is whole. One may have been torn, but never both.
    fn marks(&self) -> [Option<usize>; 2] {
        MARKS.map(|at| {
            let mut mark = Mark::new_zeroed();
            let is_there = self.map.copy(at, mark.as_mut_bytes());
            let end = mark.end.get() as usize;
            (is_there && mark.as_bytes() == Mark::new(self.id, at, end).as_bytes()).then_some(end)
        })
    }

    fn mark(&self) -> Result<usize> {
        let [first, second] = self.marks();
        (first.max(second))
            .ok_or_else(|| Error::damaged(&self.path, "its marks fail their checksums"))
    }

    /// Whether the manifest and all the records so far are known to be durable.
    pub(super) fn is_durable(&self) -> bool {
        self.mark().is_ok_and(|mark| mark == self.end)
    }

    /// The record that starts at `at`, if its header and delta are whole.
    pub fn record_at(&self, at: usize) -> Option<Record> {
        self.read(at, false)
    }

    fn read(&self, at: usize, verifies_segments: bool) -> Option<Record> {
        let mut header = Header::new_zeroed();
        if !self.map.copy(at, header.as_mut_bytes()) || header.delta_len == 0 {
            return None;
        }
        let bytes = |start: usize, len: U32| {
            let end = (start.checked_add(len.get() as usize)).filter(|&end| end <= self.len())?;
            let mut bytes = vec![0; end - start];
            self.map.copy(start, &mut bytes).then_some(bytes)
        };
        let delta = bytes(at + size_of::<Header>(), header.delta_len)?;
        let start = at + size_of::<Header>() + delta.len();
        let end = start.checked_add(header.segments_len.get() as usize)?;
        let is_whole = header.checksum == checksum(self.id, at, &[&header.as_bytes()[4..], &delta])
            && end <= self.len()
            && (!verifies_segments
                || header.segments_checksum
                    == crc32fast::hash(&bytes(start, header.segments_len)?));
        is_whole.then(|| Record {
            delta,
            segments: start..end,
            nonce: header.nonce.get(),
            previous_nonce: header.previous_nonce.get(),
        })
    }

    /// The commit after this place, if there is one.
    pub fn peek(&self) -> Result<Option<Record>> {
        // The mark comes first, since it may move past a record that is finished meanwhile.
        let is_marked = self.end < self.mark()?;
        let record = self.read(self.end, !is_marked);
        match record.filter(|record| record.previous_nonce == self.last_nonce) {
            None if is_marked => {
                let what = format!("the commit at byte {} fails its checksum", self.end);
                Err(Error::damaged(&self.path, what))
            }
            record => Ok(record),
        }
    }

    /// Moves to the place after `record`.
    pub fn pass(&mut self, record: &Record) {
        (self.end, self.last_nonce) = (record.end(), record.nonce);
    }

    /// Opens the segment that lies at `range` of a record.
    pub fn segment(&self, range: Range<usize>, stamp: Stamp) -> Result<Segment> {
        let bytes = self.map.finished(range);
        let bytes = bytes.ok_or_else(|| Error::damaged(&self.path, "a segment lies outside it"))?;
        let segment = Segment::open(bytes, self.path.to_path_buf())?;
        if segment.stamp() != stamp {
            return Err(Error::damaged(
                &self.path,
                "a segment in it is not the one that was committed",
            ));
        }
        Ok(segment)
    }

    /// The bytes of the next record, or `None` if there is no room for it.
    pub fn encode(&self, delta: &[u8], segments: &[&[u8]]) -> Option<Vec<u8>> {
        let segments_len: usize = segments.iter().map(|bytes| bytes.len()).sum();
        let len = size_of::<Header>() + delta.len() + segments_len;
        if self.end + len > self.len() {
            return None;
        }
        let mut hasher = crc32fast::Hasher::new();
        segments.iter().for_each(|bytes| hasher.update(bytes));
        let mut header = Header {
            checksum: U32::ZERO,
            delta_len: (delta.len() as u32).into(),
            segments_len: (segments_len as u32).into(),
            segments_checksum: hasher.finalize().into(),
            nonce: (names::random_id() as u64).into(),
            previous_nonce: self.last_nonce.into(),
        };
        header.checksum = checksum(self.id, self.end, &[&header.as_bytes()[4..], delta]).into();
        Some([&[header.as_bytes(), delta], segments].concat().concat())
    }

    /// Makes a record from [`encode`](Self::encode) durable, and gives the place after it.
    pub(super) fn append(&self, workspace: &Workspace, record: &[u8]) -> Result<Self> {
        let mut file = self.open_file(workspace)?;
        // Even a write that fails may have left the record whole.
        workspace.poison_on_error(file.write_at(self.end, record), &self.path, "write")?;
        workspace.poison_on_error(file.sync(), &self.path, "sync")?;
        let next = Self {
            end: (self.end + record.len()).next_multiple_of(BLOCK),
            last_nonce: Header::read_from_prefix(record)
                .map_or(0, |(header, _)| header.nonce.get()),
            ..self.clone()
        };
        next.write_mark(workspace, &mut *file)?;
        Ok(next)
    }

    pub(super) fn open_file(&self, workspace: &Workspace) -> Result<Box<dyn ExistingFile>> {
        let file = workspace.storage.overwrite(&FileKind::Log.name(self.id));
        file.map_err(|error| open::unreadable(&self.path, "open", error))
    }

    /// Records that the manifest, and the log up to here, are durable. It replaces the lesser mark:
    /// the other was written before the last sync, and so cannot be torn.
    pub(super) fn write_mark(
        &self,
        workspace: &Workspace,
        file: &mut dyn ExistingFile,
    ) -> Result<()> {
        let [first, second] = self.marks();
        let at = MARKS[usize::from(second < first)];
        let written = file.write_at(at, Mark::new(self.id, at, self.end).as_bytes());
        workspace.poison_on_error(written, &self.path, "write")
    }
}
