//! A growing array of numbers that never fall, in a few bits for each.

use super::bits;

/// Numbers to a block, which packs them at one width above its first.
const BLOCK: usize = 64;

#[derive(Default)]
pub(crate) struct Rising {
    blocks: Vec<Block>,
    bytes: Vec<u8>,
    /// The numbers after the last whole block.
    tail: Vec<u32>,
}

struct Block {
    first: u32,
    width: u32,
    at: usize,
}

impl Rising {
    /// `value` is no less than the one before.
    pub fn push(&mut self, value: u32) {
        self.tail.push(value);
        if self.tail.len() == BLOCK {
            let first = self.tail[0];
            let width = bits::width((value - first).into());
            let at = self.bytes.len();
            self.blocks.push(Block { first, width, at });
            self.tail.iter_mut().for_each(|value| *value -= first);
            bits::pack(&self.tail, width, &mut self.bytes);
            self.tail.clear();
        }
    }

    /// 0 past the end.
    #[inline]
    pub fn get(&self, index: u32) -> u32 {
        let index = index as usize;
        match self.blocks.get(index / BLOCK) {
            Some(&Block { first, width, at }) => {
                let bit = (at * 8 + index % BLOCK * width as usize) as u64;
                first + bits::get(&self.bytes, bit, width) as u32
            }
            None => *(self.tail.get(index - self.blocks.len() * BLOCK)).unwrap_or(&0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_back_what_was_pushed() {
        let mut rng = fastrand::Rng::with_seed(2);
        for step_bits in 0..20 {
            let mut plain: Vec<u32> = (0..300).map(|_| rng.u32(..1 << step_bits)).collect();
            plain.sort_unstable();
            let mut rising = Rising::default();
            plain.iter().for_each(|&value| rising.push(value));
            assert!((0..300).map(|index| rising.get(index)).eq(plain));
        }
    }
}
