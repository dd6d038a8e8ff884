//! The container of a segment: a body in checksummed pages, and a footer that names its sections.
//!
//! No byte of the body is used before its page is verified. A page is verified on first touch, and
//! remembered in a bitset that all threads share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use zerocopy::little_endian::{U32, U64, U128};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::codec::simd::{self, SLACK};
use crate::error::{Error, Result};
use crate::storage::Bytes;

const MAGIC: [u8; 8] = *b"lexmapSG";
pub(crate) const PAGE: usize = 4096;
/// Whole, aligned writes of this size let Linux cache and map the file in huge pages.
const WRITE_BYTES: usize = 2 << 20;

/// What identifies a file's contents. The manifest holds one for each file that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// Random, and the file's name.
    pub id: u128,
    pub len: u64,
    pub checksum: u32,
}

pub(crate) type Tag = [u8; 4];

/// What a release must do with a section, or a manifest extension, whose tag it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum IfUnknown {
    Drop = 0,
    RefuseToWrite = 1,
    RefuseToRead = 2,
}

impl IfUnknown {
    pub fn from_code(code: u32) -> Self {
        match code {
            0 => Self::Drop,
            1 => Self::RefuseToWrite,
            _ => Self::RefuseToRead,
        }
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct SectionEntry {
    tag: Tag,
    if_unknown: U32,
    at: U64,
    len: U64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Trailer {
    id: U128,
    body_len: U64,
    sections: U32,
    /// Of the section entries and the three members above.
    checksum: U32,
}

/// A range of the body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub at: u64,
    pub len: u64,
}

/// Seeded so that a page in the wrong file or at the wrong place fails.
pub(crate) fn page_checksum(id: u128, number: usize, page: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(id as u32 ^ number as u32);
    hasher.update(page);
    hasher.finalize()
}

/// Writes a container front to back.
pub(crate) struct FileWriter<'a> {
    out: &'a mut (dyn Write + Send),
    path: &'a Path,
    id: u128,
    buffer: Vec<u8>,
    checksums: Vec<U32>,
    sections: Vec<SectionEntry>,
}

impl<'a> FileWriter<'a> {
    /// `path` is for messages.
    pub fn new(out: &'a mut (dyn Write + Send), path: &'a Path, id: u128) -> Self {
        // Room for a small commit's segment, of whose time growing by steps would take a good part.
        let mut buffer = Vec::with_capacity(PAGE);
        buffer.extend(MAGIC);
        Self {
            out,
            path,
            id,
            buffer,
            checksums: Vec::new(),
            sections: Vec::with_capacity(16),
        }
    }

    /// The offset of the next byte.
    pub fn position(&self) -> u64 {
        self.checksums.len() as u64 * PAGE as u64 + self.buffer.len() as u64
    }

    /// Lets `encode` append to the body in place.
    #[inline]
    pub fn append(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        encode(&mut self.buffer);
        match self.buffer.len() / WRITE_BYTES {
            0 => Ok(()),
            whole => self.drain(whole * WRITE_BYTES),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<Span> {
        let (at, len) = (self.position(), bytes.len() as u64);
        for part in bytes.chunks(WRITE_BYTES / 8) {
            self.append(|buffer| buffer.extend_from_slice(part))?;
        }
        Ok(Span { at, len })
    }

    /// Names all that was written from `start` on.
    pub fn end_section(&mut self, tag: Tag, if_unknown: IfUnknown, start: u64) {
        self.sections.push(SectionEntry {
            tag,
            if_unknown: (if_unknown as u32).into(),
            at: start.into(),
            len: (self.position() - start).into(),
        });
    }

    /// Writes `parts` end to end as a section that a reader must know.
    pub fn section(&mut self, tag: Tag, parts: &[&[u8]]) -> Result<()> {
        let start = self.position();
        for part in parts {
            self.write(part)?;
        }
        self.end_section(tag, IfUnknown::RefuseToRead, start);
        Ok(())
    }

    fn drain(&mut self, len: usize) -> Result<()> {
        for page in self.buffer[..len].chunks(PAGE) {
            let checksum = page_checksum(self.id, self.checksums.len(), page);
            self.checksums.push(checksum.into());
        }
        let written = self.out.write_all(&self.buffer[..len]);
        written.map_err(|error| Error::io(self.path, "write", error))?;
        self.buffer.drain(..len);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Stamp> {
        let body_len = self.position();
        self.drain(self.buffer.len())?;
        let mut trailer = Trailer {
            id: self.id.into(),
            body_len: body_len.into(),
            sections: (self.sections.len() as u32).into(),
            checksum: U32::ZERO,
        };
        let checksum = footer_checksum(&self.sections, &trailer);
        trailer.checksum.set(checksum);
        let footer = [
            self.checksums.as_bytes(),
            self.sections.as_bytes(),
            trailer.as_bytes(),
        ]
        .concat();
        self.out
            .write_all(&footer)
            .map_err(|error| Error::io(self.path, "write", error))?;
        let (id, len) = (self.id, body_len + footer.len() as u64);
        Ok(Stamp { id, len, checksum })
    }

    /// Acts as if `pages` pages had been written before anything else.
    #[cfg(all(test, unix, target_pointer_width = "64"))]
    pub fn skip_pages(&mut self, pages: usize) {
        self.checksums.resize(pages, U32::ZERO);
    }
}

/// A file that several threads append to, each a whole stretch at a time.
pub(crate) struct SharedFile<'a> {
    writer: Mutex<FileWriter<'a>>,
    /// A merge will soon replace it, so its size matters less than the time to write it.
    pub is_temporary: bool,
}

impl<'a> SharedFile<'a> {
    pub fn new(file: FileWriter<'a>) -> Self {
        Self {
            writer: Mutex::new(file),
            is_temporary: false,
        }
    }

    pub fn lock(&self) -> MutexGuard<'_, FileWriter<'a>> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn finish(self) -> Result<Stamp> {
        self.writer
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .finish()
    }
}

fn footer_checksum(sections: &[SectionEntry], trailer: &Trailer) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(sections.as_bytes());
    hasher.update(&trailer.as_bytes()[..size_of::<Trailer>() - size_of::<U32>()]);
    hasher.finalize()
}

/// An open container.
pub(crate) struct PagedFile {
    source: Box<dyn Bytes>,
    path: PathBuf,
    stamp: Stamp,
    body_len: usize,
    sections: Vec<SectionEntry>,
    verified: Box<[AtomicU64]>,
    piecemeal_cost: AtomicU64,
}

/// The trailer and the section entries, if they are whole and fit the file's length.
fn footer(bytes: &[u8]) -> Option<(&Trailer, &[SectionEntry])> {
    let (rest, trailer) = Trailer::ref_from_suffix(bytes).ok()?;
    let count = trailer.sections.get() as usize;
    let (rest, sections) = <[SectionEntry]>::ref_from_suffix_with_elems(rest, count).ok()?;
    let body_len = trailer.body_len.get();
    let paged_len = body_len.checked_add(body_len.div_ceil(PAGE as u64) * 4)?;
    let whole = footer_checksum(sections, trailer) == trailer.checksum.get();
    (whole && paged_len == rest.len() as u64).then_some((trailer, sections))
}

impl PagedFile {
    /// Reads the footer alone. Compare [`stamp`](Self::stamp) with the one expected.
    pub fn open(source: Box<dyn Bytes>, path: PathBuf) -> Result<Self> {
        let Some((trailer, sections)) = footer(source.bytes()) else {
            return Err(Error::damaged(&path, "its footer is cut off or altered"));
        };
        let body_len = trailer.body_len.get() as usize;
        Ok(Self {
            stamp: Stamp {
                id: trailer.id.get(),
                len: source.bytes().len() as u64,
                checksum: trailer.checksum.get(),
            },
            sections: sections.to_vec(),
            verified: (0..body_len.div_ceil(PAGE * 64))
                .map(|_| AtomicU64::new(0))
                .collect(),
            piecemeal_cost: AtomicU64::new(0),
            body_len,
            source,
            path,
        })
    }

    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A section that must be there.
    pub fn section(&self, tag: Tag) -> Result<Span> {
        let found = self.optional_section(tag)?;
        found.ok_or_else(|| Error::damaged(&self.path, "a section is missing"))
    }

    pub fn optional_section(&self, tag: Tag) -> Result<Option<Span>> {
        let Some(entry) = self.sections.iter().find(|entry| entry.tag == tag) else {
            return Ok(None);
        };
        let span = Span {
            at: entry.at.get(),
            len: entry.len.get(),
        };
        if span.at.saturating_add(span.len) > self.body_len as u64 {
            return Err(Error::damaged(&self.path, "a section lies outside it"));
        }
        Ok(Some(span))
    }

    /// The strictest rule among the sections that are not known.
    pub fn unknown_sections(&self, is_known: impl Fn(Tag) -> bool) -> IfUnknown {
        let unknown = self.sections.iter().filter(|entry| !is_known(entry.tag));
        let rules = unknown.map(|entry| IfUnknown::from_code(entry.if_unknown.get()));
        rules.max().unwrap_or(IfUnknown::Drop)
    }

    #[inline]
    pub fn pages(&self) -> Pages<'_> {
        Pages {
            bytes: self.source.bytes(),
            file: self,
        }
    }
}

/// The way to a container's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Pages<'a> {
    bytes: &'a [u8],
    file: &'a PagedFile,
}

impl<'a> Pages<'a> {
    #[cold]
    pub fn damaged(&self, what: &str) -> Error {
        Error::damaged(&self.file.path, what)
    }

    /// Verified bytes.
    #[inline(always)]
    pub fn get(&self, at: u64, len: u64) -> Result<&'a [u8]> {
        let end = at.saturating_add(len);
        if end > self.file.body_len as u64 {
            return Err(self.damaged("an offset points outside it"));
        }
        let (at, end) = (at as usize, end as usize);
        if !self.is_verified(at, end) {
            self.verify(at, end)?;
        }
        Ok(&self.bytes[at..end])
    }

    /// As [`get`](Self::get), cut short at the end of the body.
    #[inline]
    pub fn up_to(&self, at: u64, len: u64) -> Result<&'a [u8]> {
        self.get(at, len.min((self.file.body_len as u64).saturating_sub(at)))
    }

    /// As [`get`](Self::get), with unverified slack after it for the kernels to overrun.
    #[inline(always)]
    pub fn padded(&self, at: u64, len: u64) -> Result<&'a [u8]> {
        self.get(at, len)?;
        Ok(&self.bytes[at as usize..self.bytes.len().min((at + len) as usize + SLACK)])
    }

    /// `count` verified records.
    #[inline]
    pub fn array<T: FromBytes + Immutable + Unaligned>(
        &self,
        at: u64,
        count: u64,
    ) -> Result<&'a [T]> {
        let bytes = self.get(at, count.saturating_mul(size_of::<T>() as u64))?;
        <[T]>::ref_from_bytes(bytes).map_err(|_| self.damaged("an array is cut short"))
    }

    /// The verified record `index` of the array in `span`.
    #[inline(always)]
    pub fn record<T: FromBytes>(&self, span: Span, index: u64) -> Result<T> {
        let size = size_of::<T>() as u64;
        let len = if index < span.len / size { size } else { 0 };
        let bytes = self.get(span.at.saturating_add(index.saturating_mul(size)), len)?;
        T::read_from_bytes(bytes).map_err(|_| self.damaged("a table is cut short"))
    }

    /// Starts loading some bytes that will soon be read: from the disk at their first use, and
    /// otherwise their first cache line from memory.
    ///
    /// A page fault on its own reads far around its page, which suits a scan and not a lookup.
    #[inline(always)]
    pub fn prefetch(&self, at: u64, len: u64) {
        simd::prefetch(self.bytes, at as usize);
        let end = at.saturating_add(len).min(self.file.body_len as u64);
        if at < end && !self.is_verified(at as usize, at as usize + 1) {
            self.ask_disk(at as usize, end as usize);
        }
    }

    #[cold]
    fn ask_disk(&self, at: usize, end: usize) {
        let pages = at / PAGE..end.div_ceil(PAGE);
        let checksum_of = |page: usize| self.file.body_len + page * size_of::<u32>();
        (self.file.source).will_need(checksum_of(pages.start)..checksum_of(pages.end));
        self.file.source.will_need(at..end);
    }

    /// The whole file, for prefetching, and for reading again what has been verified.
    #[inline]
    pub fn unverified(&self) -> &'a [u8] {
        self.bytes
    }

    /// Verifies every page, also those verified before, and gives the whole file.
    pub fn verify_all(&self) -> Result<&'a [u8]> {
        (0..self.file.body_len.div_ceil(PAGE)).try_for_each(|page| self.verify_page(page))?;
        Ok(self.bytes)
    }

    /// Adds to what avoiding the first reads of whole columns has cost, and gives the sum.
    pub fn add_piecemeal_cost(&self, cost: u32) -> u64 {
        self.file.piecemeal_cost.fetch_add(cost.into(), Relaxed) + u64::from(cost)
    }

    /// Makes the next use of each page verify it again.
    pub fn forget_verified(&self) {
        (self.file.verified.iter()).for_each(|bits| bits.store(0, Relaxed));
    }

    /// Whether all the pages of `at..end` have been verified.
    #[inline(always)]
    pub fn is_verified(&self, at: usize, end: usize) -> bool {
        if at >= end {
            return true;
        }
        let (first, last) = (at / PAGE, (end - 1) / PAGE);
        let missing = |word: usize| {
            self.file
                .verified
                .get(word)
                .map_or(!0, |bits| !bits.load(Relaxed))
        };
        if first == last {
            return missing(first / 64) >> (first % 64) & 1 == 0;
        }
        let mut lacking = missing(first / 64) & u64::MAX << (first % 64);
        for word in first / 64 + 1..=last / 64 {
            if lacking != 0 {
                return false;
            }
            lacking = missing(word);
        }
        lacking << (63 - last % 64) == 0
    }

    #[cold]
    fn verify(&self, at: usize, end: usize) -> Result<()> {
        if end - at > 16 * PAGE {
            self.ask_disk(at, end);
        }
        for page in at / PAGE..end.div_ceil(PAGE) {
            if !self.is_verified(page * PAGE, page * PAGE + 1) {
                self.verify_page(page)?;
                // The bit guards no other memory: the page's bytes never change.
                self.file.verified[page / 64].fetch_or(1 << (page % 64), Relaxed);
            }
        }
        Ok(())
    }

    fn verify_page(&self, page: usize) -> Result<()> {
        let (body, checksums) = self.bytes.split_at(self.file.body_len);
        let bytes = &body[page * PAGE..body.len().min((page + 1) * PAGE)];
        let checksum = page_checksum(self.file.stamp.id, page, bytes);
        if checksums[page * 4..][..4] != checksum.to_le_bytes() {
            return Err(self.damaged(&format!("page {page} fails its checksum")));
        }
        Ok(())
    }
}
