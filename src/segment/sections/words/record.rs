//! The ranks, in its term's list, of the documents that have a spelling.
//!
//! They are Rice-coded gaps, of the ranks themselves or, if those are the most, of the others.

use std::iter;

use crate::codec::bits;
use crate::codec::varint::{self, Input};
use crate::segment::file::Pages;

/// No header is longer.
const HEADER_BYTES: u64 = 30;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    /// The number of ranks.
    pub len: u32,
    /// Of the term.
    pub df: u32,
    /// Up to this many other documents with the term may have the spelling.
    pub unproven: u64,
    code: &'a [u8],
}

/// Whether the others are coded, how many gaps that makes, and the low bits of each.
fn coding(len: u32, df: u32) -> (bool, u32, u32) {
    let gaps = len.min(df - len);
    (gaps < len, gaps, ((df - gaps) / gaps.max(1)).max(1).ilog2())
}

/// The numbers below `end` that are not among the ascending `numbers`.
fn others(numbers: impl Iterator<Item = u32>, end: u32) -> impl Iterator<Item = u32> {
    let mut numbers = numbers.peekable();
    (0..end).filter(move |number| numbers.next_if_eq(number).is_none())
}

/// Appends the record of `ranks`, which ascend and are below `df`.
pub(crate) fn encode_record(ranks: &[u32], df: u32, unproven: u64, out: &mut Vec<u8>) {
    let (codes_others, gaps, low_bits) = coding(ranks.len() as u32, df);
    let mut next = 0;
    let mut at = 0_u64;
    // The high parts add up to at most this, and the last write may touch eight bytes.
    let most_bits = u64::from(df >> low_bits) + u64::from(gaps) * u64::from(low_bits + 1);
    let start = out.len();
    out.resize(start + most_bits.div_ceil(8) as usize + 8, 0);
    let put = |rank: u32| {
        let gap = rank - std::mem::replace(&mut next, rank + 1);
        at += u64::from(gap >> low_bits);
        let value = (u64::from(gap) & ((1 << low_bits) - 1)) << 1 | 1;
        if let Some(word) = out[start + (at / 8) as usize..].first_chunk_mut() {
            *word = (u64::from_le_bytes(*word) | value << (at % 8)).to_le_bytes();
        }
        at += u64::from(low_bits) + 1;
    };
    if codes_others {
        others(ranks.iter().copied(), df).for_each(put);
    } else {
        ranks.iter().copied().for_each(put);
    }
    let code_len = at.div_ceil(8) as usize;
    out.truncate(start + code_len);
    for member in [ranks.len() as u64, df.into(), unproven, code_len as u64] {
        varint::put(out, member);
    }
    out[start..].rotate_left(code_len);
}

impl<'a> Record<'a> {
    /// With no code yet, and the length of that.
    fn header(input: &mut Input) -> Option<(Self, u64)> {
        let record = Self {
            len: input.u32()?,
            df: input.u32()?,
            unproven: input.u64()?,
            code: &[],
        };
        (record.len <= record.df).then_some((record, input.u64()?))
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut input = Input(bytes);
        let (record, _) = Self::header(&mut input)?;
        let code = input.0;
        Some(Self { code, ..record })
    }

    /// `None` if it is malformed.
    pub fn read(pages: Pages<'a>, at: u64) -> crate::error::Result<Option<Self>> {
        let head = pages.up_to(at, HEADER_BYTES)?;
        let mut input = Input(head);
        let Some((record, len)) = Self::header(&mut input) else {
            return Ok(None);
        };
        let code = pages.get(at + (head.len() - input.0.len()) as u64, len)?;
        Ok(Some(Self { code, ..record }))
    }

    /// They ascend and are below `df`, whatever the code. A sound one gives `len` of them.
    pub fn ranks(self) -> Box<dyn Iterator<Item = u32> + 'a> {
        let (codes_others, gaps, low_bits) = coding(self.len, self.df);
        let end = self.code.len() as u64 * 8;
        let (mut at, mut next) = (0, 0);
        let coded = iter::from_fn(move || {
            let start = at;
            while at < end && bits::get(self.code, at, 32) == 0 {
                at += 32;
            }
            at += u64::from((bits::get(self.code, at, 32) as u32).trailing_zeros());
            let high = (at < end).then(|| at - start)?.checked_mul(1 << low_bits)?;
            let rank = high.checked_add(next + bits::get(self.code, at + 1, low_bits))?;
            at += u64::from(low_bits) + 1;
            next = rank.saturating_add(1);
            u32::try_from(rank).ok().filter(|&rank| rank < self.df)
        });
        let coded = coded.take(gaps as usize).fuse();
        if codes_others {
            Box::new(others(coded, self.df))
        } else {
            Box::new(coded)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_of_any_density_round_trip_in_few_bits() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let df = 5000_f32.powf(rng.f32()) as u32;
            let share = [0.0, 0.002, 0.1, 0.5, 0.9, 0.998, 1.0][rng.usize(..7)];
            let from = [0, 0, df / 2][rng.usize(..3)];
            let ranks = Vec::from_iter((from..df).filter(|_| rng.f32() < share));
            let mut bytes = vec![0xff];
            encode_record(&ranks, df, 7, &mut bytes);
            let record = Record::decode(&bytes[1..]).unwrap();
            assert_eq!((record.df, record.unproven), (df, 7));
            assert_eq!(Vec::from_iter(record.ranks()), ranks);
            assert!(record.code.len() as u32 <= df / 7 + 1);
        }
    }
}
