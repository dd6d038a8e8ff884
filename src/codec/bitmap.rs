//! Bitmaps as little-endian words, which read the same on the heap and in a map, and their ranks.

use zerocopy::IntoBytes;
use zerocopy::little_endian::{U16, U32, U64};

/// Bit `n` of a bitmap is bit `n % 64` of its word `n / 64`.
pub(crate) type Word = U64;

/// Bits to a fine rank. A ranked bitmap is a whole number of these long.
pub(crate) const FINE: usize = 128;
/// Bits to a coarse rank; the fine ranks restart at each, and so fit 16 bits.
pub(crate) const COARSE: usize = 1 << 16;

/// The words of a bitmap of `bits` bits.
pub(crate) fn words_for(bits: u32) -> usize {
    (bits as usize).div_ceil(FINE) * (FINE / 64)
}

pub(crate) fn zeroed(bits: u32) -> Vec<Word> {
    vec![Word::ZERO; words_for(bits)]
}

/// Bits past the end are clear.
#[inline(always)]
pub(crate) fn contains(words: &[Word], bit: u32) -> bool {
    let word = words.get(bit as usize / 64);
    word.is_some_and(|word| word.get() >> (bit % 64) & 1 == 1)
}

/// Does nothing past the end.
#[inline(always)]
pub(crate) fn insert(words: &mut [Word], bit: u32) {
    if let Some(word) = words.get_mut(bit as usize / 64) {
        word.set(word.get() | 1 << (bit % 64));
    }
}

/// Does nothing past the end.
#[inline(always)]
pub(crate) fn remove(words: &mut [Word], bit: u32) {
    if let Some(word) = words.get_mut(bit as usize / 64) {
        word.set(word.get() & !(1 << (bit % 64)));
    }
}

/// Sets `bit - start` for each of `bits`, which ascend from `start` or more.
#[inline(always)]
pub(crate) fn insert_ascending(words: &mut [Word], bits: &[u32], start: u32) {
    // Neighbours often share a word, and writing bytes keeps each store from waiting for the last.
    let bytes = words.as_mut_bytes();
    for bit in bits.iter().map(|bit| bit.wrapping_sub(start)) {
        if let Some(byte) = bytes.get_mut(bit as usize / 8) {
            *byte |= 1 << (bit % 8);
        }
    }
}

/// The set bits, ascending.
pub(crate) fn ones(words: &[Word]) -> impl Iterator<Item = u32> {
    words.iter().zip(0..).flat_map(|(word, index): (_, u32)| {
        let nonzero = |word: u64| (word != 0).then_some(word);
        std::iter::successors(nonzero(word.get()), move |word| nonzero(word & (word - 1)))
            .map(move |word| index * 64 + word.trailing_zeros())
    })
}

/// The rank directory of a bitmap.
pub(crate) struct Directory {
    pub coarse: Vec<U32>,
    pub fine: Vec<U16>,
}

impl Directory {
    pub fn of(words: &[Word]) -> Self {
        let (mut coarse, mut fine) = (Vec::new(), Vec::with_capacity(words.len() / 2));
        let mut before = 0;
        for stretch in words.chunks(COARSE / 64) {
            coarse.push(before.into());
            let mut within = 0;
            for pair in stretch.chunks(FINE / 64) {
                fine.push((within as u16).into());
                within += pair.iter().map(|word| word.get().count_ones()).sum::<u32>();
            }
            before += within;
        }
        Self { coarse, fine }
    }

    pub fn over<'a>(&'a self, words: &'a [Word]) -> Ranked<'a> {
        Ranked {
            words,
            coarse: &self.coarse,
            fine: &self.fine,
        }
    }
}

/// A bitmap that counts the set bits before any place in constant time.
#[derive(Clone, Copy)]
pub(crate) struct Ranked<'a> {
    pub words: &'a [Word],
    pub coarse: &'a [U32],
    pub fine: &'a [U16],
}

impl Ranked<'_> {
    /// The number of set bits before `bit`, or 0 past the end.
    #[inline(always)]
    pub fn rank(&self, bit: u32) -> u32 {
        let bit = bit as usize;
        let pair = self.words.as_chunks::<2>().0.get(bit / FINE);
        let (Some([low, high]), Some(fine), Some(coarse)) = (
            pair,
            self.fine.get(bit / FINE),
            self.coarse.get(bit / COARSE),
        ) else {
            return 0;
        };
        let (below, in_high) = (
            (1 << (bit % 64)) - 1,
            0_u64.wrapping_sub(bit as u64 / 64 % 2),
        );
        let within = (low.get() & (below | in_high)).count_ones()
            + (high.get() & below & in_high).count_ones();
        coarse.get().wrapping_add(u32::from(fine.get()) + within)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rank_is_the_number_of_ones_before() {
        let mut rng = fastrand::Rng::with_seed(2);
        for (bits, one_in) in [(1, 1), (129, 2), (140_000, 1), (140_000, 30)] {
            let set: Vec<u32> = (0..bits).filter(|_| rng.u32(..one_in) == 0).collect();
            let mut words = zeroed(bits);
            set.iter().for_each(|&bit| insert(&mut words, bit));
            assert_eq!(ones(&words).collect::<Vec<_>>(), set);
            let directory = Directory::of(&words);
            for bit in 0..bits {
                let rank = set.partition_point(|&one| one < bit);
                assert_eq!(directory.over(&words).rank(bit) as usize, rank);
                assert_eq!(contains(&words, bit), set.get(rank) == Some(&bit));
            }
        }
    }
}
