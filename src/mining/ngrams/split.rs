//! Finds the characters and tokens of UTF-8 that may hold surrogates. Other ill-formed bytes give
//! some result, and never a panic.

use std::ops::Range;

/// Bytes that one word of a mask describes.
const BLOCK: usize = u64::BITS as usize;

/// The code point that starts at `text[start]`, and where it ends.
#[inline]
fn decode(text: &[u8], start: usize) -> (u32, usize) {
    let lead = text[start];
    if lead.is_ascii() {
        return (lead.into(), start + 1);
    }
    let width = lead.leading_ones().min(4) as usize;
    let end = text.len().min(start + width);
    let append = |code, byte: &u8| code << 6 | u32::from(byte & 0x3f);
    let high_bits = u32::from(lead & 0x7f >> width);
    (text[start + 1..end].iter().fold(high_bits, append), end)
}

/// Each code point, with its bytes.
pub(super) fn characters(text: &[u8]) -> impl Iterator<Item = (u32, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (code, end) = (start < text.len()).then(|| decode(text, start))?;
        Some((code, std::mem::replace(&mut start, end)..end))
    })
}

/// Whether `token` has `count` characters or more.
#[inline]
pub(super) fn has_chars(token: &[u8], count: usize) -> bool {
    characters(token).take(count).count() == count
}

/// Python's white space: Unicode's, and the four ASCII separators.
#[inline]
pub(super) fn is_space(code: u32) -> bool {
    (0x1c..=0x1f).contains(&code) || char::from_u32(code).is_some_and(char::is_whitespace)
}

/// The characters that tokens are made of.
pub(super) struct TokenClass {
    /// By byte: 1 for an ASCII member, or else 0.
    ascii: [u8; 256],
    /// Ascending and apart. `None` for letters and digits.
    ranges: Option<Vec<Range<u32>>>,
    /// The range that had the last member. A text's letters mostly lie in one.
    recent: Range<u32>,
}

impl TokenClass {
    pub fn alphanumeric() -> Self {
        let is_member = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        Self {
            ascii: std::array::from_fn(|byte| is_member(byte as u8).into()),
            ranges: None,
            recent: 0..0,
        }
    }

    pub fn of(ranges: impl IntoIterator<Item = Range<u32>>) -> Self {
        let mut ranges: Vec<_> = ranges
            .into_iter()
            .filter(|range| !range.is_empty())
            .collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        let mut class = Self {
            ascii: [0; 256],
            ranges: Some(ranges),
            recent: 0..0,
        };
        for byte in 0..0x80 {
            class.ascii[byte as usize] = class.contains(byte).into();
        }
        class
    }

    fn contains(&mut self, code: u32) -> bool {
        let Some(ranges) = &self.ranges else {
            return char::from_u32(code).is_some_and(char::is_alphanumeric);
        };
        if !self.recent.contains(&code) {
            match ranges.get(ranges.partition_point(|range| range.end <= code)) {
                Some(range) if range.contains(&code) => self.recent = range.clone(),
                _ => return false,
            }
        }
        true
    }

    /// Visits each whole run of members. It finds their edges in a bit mask, since a test of each
    /// byte would mispredict twice in every word.
    #[inline]
    pub fn for_each_run(&mut self, text: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let mut open = None;
        let mut spilled = 0;
        for (first, block) in (0..).step_by(BLOCK).zip(text.chunks(BLOCK)) {
            let mut members = u128::from(self.ascii_members(block)) | spilled;
            if !block.is_ascii() {
                members |= self.wide_members(text, first..first + block.len());
            }
            spilled = members >> BLOCK;
            let members = members as u64;
            let mut edges = members ^ (members << 1 | u64::from(open.is_some()));
            while edges != 0 {
                let edge = first + edges.trailing_zeros() as usize;
                edges &= edges - 1;
                match open.take() {
                    Some(start) => visit(start..edge),
                    None => open = Some(edge),
                }
            }
        }
        if let Some(start) = open {
            visit(start..text.len());
        }
    }

    #[inline]
    fn ascii_members(&self, block: &[u8]) -> u64 {
        let append = |mask, &byte: &u8| mask * 2 + u64::from(self.ascii[usize::from(byte)]);
        block.iter().rev().fold(0, append)
    }

    /// A bit for each byte of the members past ASCII that start in `block`. The last may end after it.
    fn wide_members(&mut self, text: &[u8], block: Range<usize>) -> u128 {
        let mut members = 0;
        for start in block.clone().filter(|&at| text[at] >= 0xc0) {
            let (code, end) = decode(text, start);
            if self.contains(code) {
                members |= ((1 << (end - start)) - 1) << (start - block.start);
            }
        }
        members
    }
}
