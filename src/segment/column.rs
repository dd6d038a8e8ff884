//! A byte string for each document, read by its number.
//!
//! The strings of 128 documents lie end to end, followed by their packed ends. A table locates
//! these groups.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::file::{FileWriter, IfUnknown, Pages, Span, Tag};
use crate::codec::{bits, simd};
use crate::error::Result;

pub(crate) const GROUP: usize = 128;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Group {
    at: U64,
    /// Of the strings. The ends take as many bits each as this number does.
    len: U64,
}

/// Nothing else may write to the file from the first `push` to `finish`.
#[derive(Default)]
pub(crate) struct ColumnWriter {
    groups: Vec<Group>,
    ends: Vec<u64>,
}

impl ColumnWriter {
    pub fn push(&mut self, file: &mut FileWriter, bytes: &[u8]) -> Result<()> {
        file.write(bytes)?;
        self.ends
            .push(self.ends.last().unwrap_or(&0) + bytes.len() as u64);
        if self.ends.len() == GROUP {
            self.end_group(file)?;
        }
        Ok(())
    }

    fn end_group(&mut self, file: &mut FileWriter) -> Result<()> {
        if let Some(&len) = self.ends.last() {
            let at = (file.position() - len).into();
            self.groups.push(Group {
                at,
                len: len.into(),
            });
            file.append(|out| bits::pack(&self.ends, bits::width(len), out))?;
            self.ends.clear();
        }
        Ok(())
    }

    /// Writes the table of the groups, and gives its place.
    pub fn write_table(mut self, file: &mut FileWriter) -> Result<Span> {
        self.end_group(file)?;
        file.write(self.groups.as_bytes())
    }

    /// Writes the table as a section that a reader must know.
    pub fn finish(self, file: &mut FileWriter, tag: Tag) -> Result<()> {
        let table = self.write_table(file)?;
        file.end_section(tag, IfUnknown::RefuseToRead, table.at);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub(super) pages: Pages<'a>,
    pub(super) table: Span,
}

impl<'a> Column<'a> {
    /// The column of `strings` strings whose table lies at `at`.
    pub(super) fn at(pages: Pages<'a>, at: u64, strings: u32) -> Self {
        let len = u64::from(strings).div_ceil(GROUP as u64) * size_of::<Group>() as u64;
        let table = Span { at, len };
        Self { pages, table }
    }

    /// The group of `doc`, the width of its ends, and the bit of those at which `doc`'s begins.
    #[inline]
    fn locate(&self, doc: u32) -> Result<(Span, u32, u64)> {
        let group: Group = self
            .pages
            .record(self.table, u64::from(doc) / GROUP as u64)?;
        let (at, len) = (group.at.get(), group.len.get());
        if bits::width(at | len) > bits::MAX_WIDTH {
            return Err(self.pages.damaged("a column lies outside it"));
        }
        let width = bits::width(len);
        Ok((
            Span { at, len },
            width,
            u64::from(doc) % GROUP as u64 * u64::from(width),
        ))
    }

    #[inline]
    pub fn get(&self, doc: u32) -> Result<&'a [u8]> {
        let (group, width, bit) = self.locate(doc)?;
        let ends = self
            .pages
            .padded(group.at + group.len, (bit + u64::from(width)).div_ceil(8))?;
        let start = bit
            .checked_sub(width.into())
            .map_or(0, |bit| bits::get(ends, bit, width));
        let end = bits::get(ends, bit, width);
        if start > end || end > group.len {
            return Err(self.pages.damaged("a column is out of order"));
        }
        self.pages.get(group.at + start, end - start)
    }

    /// Starts loading what `get(doc)` will read, taking the group's strings to be of one length.
    #[inline]
    pub fn prefetch(&self, doc: u32) {
        if let Ok((group, _, bit)) = self.locate(doc) {
            let likely = group.len * (u64::from(doc) % GROUP as u64) / GROUP as u64;
            simd::prefetch(self.pages.unverified(), (group.at + likely) as usize);
            simd::prefetch(
                self.pages.unverified(),
                (group.at + group.len + bit / 8) as usize,
            );
        }
    }
}
