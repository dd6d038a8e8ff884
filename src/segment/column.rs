//! A byte string for each document, read by its number.
//!
//! The strings of 128 documents lie end to end, followed by their packed ends. A table locates
//! these groups.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::file::{FileWriter, IfUnknown, Pages, Span, Tag};
use crate::codec::short::HEAD_BYTES;
use crate::codec::{bits, simd};
use crate::error::Result;

pub(crate) const GROUP: usize = 128;
/// So many strings are asked of memory together. Their cache lines fit the first-level cache.
const AT_ONCE: usize = 96;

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
    fn locate(&self, doc: u32) -> Result<Slot> {
        let index = u64::from(doc) / GROUP as u64;
        let group: Group = self.pages.record(self.table, index)?;
        let (at, len) = (group.at.get(), group.len.get());
        if bits::width(at | len) > bits::MAX_WIDTH {
            return Err(self.pages.damaged("a column lies outside it"));
        }
        Ok(Slot {
            group: Span { at, len },
            index: doc % GROUP as u32,
        })
    }

    #[inline]
    pub fn get(&self, doc: u32) -> Result<&'a [u8]> {
        let span = self.locate(doc)?.span(self.pages)?;
        self.pages.get(span.at, span.len)
    }
}

/// Visits the string of each of `wanted`, with unverified slack after it, and its own length.
///
/// A read is a chain of three cache misses. Each link is asked of memory for many strings before any
/// is followed, so that the misses overlap.
#[inline]
pub(crate) fn for_each_padded<'a, T>(
    wanted: &[T],
    place: impl Fn(&T) -> (Column<'a>, u32),
    mut visit: impl FnMut(&T, &'a [u8], usize),
) -> Result<()> {
    let mut spans = [Span::default(); AT_ONCE];
    for some in wanted.chunks(AT_ONCE) {
        for (column, doc) in some.iter().map(&place) {
            let group = doc as usize / GROUP * size_of::<Group>();
            column
                .pages
                .prefetch(column.table.at + group as u64, size_of::<Group>() as u64);
        }
        for (column, doc) in some.iter().map(&place) {
            let slot = column.locate(doc)?;
            column.pages.prefetch(
                slot.group.at + slot.group.len + slot.bit() / 8,
                size_of::<u64>() as u64,
            );
        }
        for ((column, doc), span) in some.iter().map(&place).zip(&mut spans) {
            *span = column.locate(doc)?.span(column.pages)?;
            column.pages.prefetch(span.at, span.len);
            simd::prefetch(column.pages.unverified(), span.at as usize + HEAD_BYTES - 1);
        }
        for (item, span) in some.iter().zip(&spans) {
            let padded = place(item).0.pages.padded(span.at, span.len)?;
            visit(item, padded, span.len as usize);
        }
    }
    Ok(())
}

/// One string of a column, not yet read.
struct Slot {
    /// The strings of its group, which their ends follow.
    group: Span,
    index: u32,
}

impl Slot {
    /// Where its end lies among those of the group.
    #[inline(always)]
    fn bit(&self) -> u64 {
        u64::from(self.index * bits::width(self.group.len))
    }

    /// Where the string lies.
    #[inline(always)]
    fn span(&self, pages: Pages) -> Result<Span> {
        let Span { at, len } = self.group;
        let width = bits::width(len);
        let bit = self.bit();
        let ends = pages.padded(at + len, (bit + u64::from(width)).div_ceil(8))?;
        let start = bit
            .checked_sub(width.into())
            .map_or(0, |bit| bits::get(ends, bit, width));
        let end = bits::get(ends, bit, width);
        if start > end || end > len {
            return Err(pages.damaged("a column is out of order"));
        }
        Ok(Span {
            at: at + start,
            len: end - start,
        })
    }
}
