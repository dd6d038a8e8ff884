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

    #[inline(always)]
    fn locate(&self, doc: u32) -> Result<Slot<'a>> {
        let index = u64::from(doc) / GROUP as u64;
        let group: Group = self.pages.record(self.table, index)?;
        let (at, len) = (group.at.get(), group.len.get());
        if bits::width(at | len) > bits::MAX_WIDTH {
            return Err(self.pages.damaged("a column lies outside it"));
        }
        Ok(Slot {
            pages: self.pages,
            group: Span { at, len },
            index: doc % GROUP as u32,
        })
    }

    #[inline]
    pub fn get(&self, doc: u32) -> Result<&'a [u8]> {
        let (padded, len) = self.locate(doc)?.padded()?;
        Ok(&padded[..len])
    }

    /// Starts loading the string of `doc`, taking its group's strings to be of one length.
    #[inline(always)]
    pub fn find(&self, doc: u32) -> Result<Slot<'a>> {
        let slot = self.locate(doc)?;
        let Span { at, len } = slot.group;
        let likely = len * u64::from(slot.index) / GROUP as u64;
        simd::prefetch(self.pages.unverified(), (at + likely) as usize);
        simd::prefetch(
            self.pages.unverified(),
            (at + len + slot.bit() / 8) as usize,
        );
        Ok(slot)
    }
}

/// One string of a column, not yet read.
pub(crate) struct Slot<'a> {
    pages: Pages<'a>,
    /// The strings of its group, which their ends follow.
    group: Span,
    index: u32,
}

impl<'a> Slot<'a> {
    /// Where its end lies among those of the group.
    #[inline(always)]
    fn bit(&self) -> u64 {
        u64::from(self.index * bits::width(self.group.len))
    }

    /// The string with unverified slack after it, and its own length.
    #[inline(always)]
    pub fn padded(&self) -> Result<(&'a [u8], usize)> {
        let Span { at, len } = self.group;
        let width = bits::width(len);
        let bit = self.bit();
        let ends = (self.pages).padded(at + len, (bit + u64::from(width)).div_ceil(8))?;
        let start = bit
            .checked_sub(width.into())
            .map_or(0, |bit| bits::get(ends, bit, width));
        let end = bits::get(ends, bit, width);
        if start > end || end > len {
            return Err(self.pages.damaged("a column is out of order"));
        }
        let padded = self.pages.padded(at + start, end - start)?;
        Ok((padded, (end - start) as usize))
    }
}
