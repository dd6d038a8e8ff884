//! A number for each document, such as its exact length in tokens, in one, two or four bytes.

use std::ops::Range;

use super::file::{FileWriter, IfUnknown, PAGE, Pages, Span};
use super::tags;
use crate::codec::bitmap::Word;
use crate::codec::bits;
use crate::codec::simd::{Lanes, Simd};
use crate::error::Result;
use crate::segment::DocId;

/// A disk reads about this many pages in a row in the time of one on its own.
const LONE_PAGE_COST: u32 = 6;

/// Writes lengths one after another, each in the fewest bytes that hold the longest.
pub(super) struct LengthsWriter {
    size: usize,
}

impl LengthsWriter {
    pub fn new(longest: u32) -> Self {
        let size = bits::width(longest.into()).div_ceil(8).next_power_of_two() as usize;
        Self { size }
    }

    #[inline]
    pub fn push(&self, file: &mut FileWriter, length: u32) -> Result<()> {
        file.append(|out| out.extend_from_slice(&length.to_le_bytes()[..self.size]))
    }
}

/// Writes the section of the documents' `lengths`, none of which is over `longest`.
pub(crate) fn write_lengths(
    file: &mut FileWriter,
    longest: u32,
    mut lengths: impl Iterator<Item = u32>,
) -> Result<()> {
    let writer = LengthsWriter::new(longest);
    let start = file.position();
    lengths.try_for_each(|length| writer.push(file, length))?;
    file.end_section(tags::LENGTHS, IfUnknown::RefuseToRead, start);
    Ok(())
}

#[derive(Clone, Copy)]
pub(crate) struct Lengths<'a> {
    pages: Pages<'a>,
    span: Span,
    /// A length takes `1 << shift` bytes.
    shift: u32,
    /// Whether every page is verified, so that reads need not ask.
    whole: bool,
}

impl<'a> Lengths<'a> {
    pub(super) fn open(pages: Pages<'a>, span: Span, documents: u32) -> Result<Self> {
        let shift = (0..3).find(|shift| u64::from(documents) << shift == span.len);
        let shift = shift.ok_or_else(|| pages.damaged("the lengths do not fit the documents"))?;
        if span.at.saturating_add(span.len) > pages.unverified().len() as u64 {
            return Err(pages.damaged("an offset points outside it"));
        }
        let whole = pages.is_verified(span.at as usize, (span.at + span.len) as usize);
        Ok(Self {
            pages,
            span,
            shift,
            whole,
        })
    }

    /// Verifies the column now, for a job that will read most of it.
    pub fn verified(mut self) -> Result<Self> {
        self.pages.get(self.span.at, self.span.len)?;
        self.whole = true;
        Ok(self)
    }

    pub fn get(&self, doc: DocId) -> Result<u32> {
        let bytes = self.pages.padded(
            self.span.at + (u64::from(doc) << self.shift),
            1 << self.shift,
        )?;
        Ok(bits::get(bytes, 0, 8 << self.shift) as u32)
    }

    /// Every length in order.
    pub fn all(&self) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let (bytes, width) = (
            self.pages.get(self.span.at, self.span.len)?,
            8 << self.shift,
        );
        let starts = (0..self.span.len * 8).step_by(width as usize);
        Ok(starts.map(move |at| bits::get(bytes, at, width) as u32))
    }

    /// Whether the lengths of `docs` can be read without a first use of any page.
    #[inline]
    pub fn are_verified(&self, docs: &[DocId]) -> bool {
        self.whole || self.unverified_among(docs).next().is_none()
    }

    /// The offset of one length on each of the pages of `docs` that is not yet verified.
    fn unverified_among(&self, docs: &[DocId]) -> impl Iterator<Item = u64> {
        let at = |&doc: &DocId| self.span.at + (u64::from(doc) << self.shift);
        let is_verified = |at: u64, last: u64| {
            let end = last + (1 << self.shift);
            at <= last && self.pages.is_verified(at as usize, end as usize)
        };
        let ends = docs.first().zip(docs.last());
        let all = ends.is_some_and(|(first, last)| is_verified(at(first), at(last)));
        let mut page = u64::MAX;
        let docs = if all { &[] } else { docs };
        docs.iter().map(at).filter(move |&at| {
            let own = (at + (1 << self.shift) - 1) / PAGE as u64;
            !is_verified(at, at) && std::mem::replace(&mut page, own) != own
        })
    }

    /// Notes that reading the column piecemeal has cost about as much as reading `pages` more of
    /// its pages in one go. Once that adds up to the whole column, it is verified whole.
    pub fn spend(&self, pages: u32) -> Result<()> {
        let spent = self.pages.add_piecemeal_cost(pages);
        if spent >= self.span.len / PAGE as u64 {
            self.pages.get(self.span.at, self.span.len)?;
        }
        Ok(())
    }

    /// Verifies only the pages that `docs` need, so that a first query reads little from the disk.
    #[inline(never)]
    fn verify(&self, docs: &[DocId]) -> Result<()> {
        let pages = self.unverified_among(docs).count() as u32;
        if pages == 0 {
            return Ok(());
        }
        self.spend(pages * LONE_PAGE_COST)?;
        (self.unverified_among(docs)).for_each(|at| self.pages.prefetch(at, 1 << self.shift));
        docs.iter().try_for_each(|&doc| self.get(doc).map(drop))
    }

    /// Sets the bit in `window` of each of `docs` whose length is in `wanted`. Bit 0 is the first's.
    pub fn mark(
        &self,
        simd: Simd,
        docs: Range<DocId>,
        wanted: Range<u32>,
        window: &mut [Word],
    ) -> Result<()> {
        let at = self.span.at + (u64::from(docs.start) << self.shift);
        let bytes = self.pages.get(at, (docs.len() as u64) << self.shift)?;
        simd.run(
            #[inline(always)]
            || match self.shift {
                0 => mark(bytes.as_chunks().0, wanted, window, |&[byte]| byte.into()),
                1 => mark(bytes.as_chunks().0, wanted, window, |&two| {
                    u16::from_le_bytes(two).into()
                }),
                _ => mark(bytes.as_chunks().0, wanted, window, |&four| {
                    u32::from_le_bytes(four)
                }),
            },
        );
        Ok(())
    }

    /// The lengths of a batch of the segment's documents, which ascend.
    #[inline(always)]
    pub fn gather(&self, simd: Simd, docs: &[DocId], out: &mut Lanes<u32>) -> Result<()> {
        if !self.whole {
            self.verify(docs)?;
        }
        simd.gather(
            &self.pages.unverified()[self.span.at as usize..],
            self.shift,
            docs,
            out,
        );
        Ok(())
    }
}

#[inline(always)]
fn mark<T>(values: &[T], wanted: Range<u32>, window: &mut [Word], read: impl Fn(&T) -> u32) {
    /// Multiplying by this moves the low bit of each of eight bytes into the top byte.
    const GATHER_BITS: u64 = 0x0102_0408_1020_4080;
    let width = wanted.len() as u32;
    for (values, word) in values.chunks(64).zip(window) {
        let mut flags = [0; 64];
        for (flag, value) in flags.iter_mut().zip(values) {
            *flag = u8::from(read(value).wrapping_sub(wanted.start) < width);
        }
        let eights = flags.as_chunks().0;
        let byte =
            |at: usize| (u64::from_le_bytes(eights[at]).wrapping_mul(GATHER_BITS) >> 56) as u8;
        word.set(word.get() | u64::from_le_bytes(std::array::from_fn(byte)));
    }
}
