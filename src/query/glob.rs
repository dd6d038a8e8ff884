//! The automaton of the words that fit a pattern with `*`, by shift-and (Baeza-Yates and Gonnet, 1992).

use fst::Automaton;

use crate::error::Result;
use crate::limits;

/// Bit `n` of a state says that the pattern's first `n` bytes, without its stars, have matched.
pub(super) struct Glob {
    /// For each byte, the bits that it may set.
    steps: [u128; 256],
    /// The bits that a star follows, which any byte keeps.
    stars: u128,
    end: u128,
}

impl Glob {
    /// A star stands between each two of `pieces`.
    pub fn new(pieces: &[String]) -> Result<Self> {
        let len = pieces.iter().map(String::len).sum();
        limits::check(
            len,
            u128::BITS as usize - 1,
            "bytes in a word with a wildcard",
        )?;
        let mut glob = Self {
            steps: [0; _],
            stars: 0,
            end: 1,
        };
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                glob.stars |= glob.end;
            }
            for byte in piece.bytes() {
                glob.end <<= 1;
                glob.steps[usize::from(byte)] |= glob.end;
            }
        }
        Ok(glob)
    }
}

impl Automaton for Glob {
    type State = u128;

    fn start(&self) -> u128 {
        1
    }

    fn is_match(&self, state: &u128) -> bool {
        state & self.end != 0
    }

    fn can_match(&self, state: &u128) -> bool {
        *state != 0
    }

    fn accept(&self, state: &u128, byte: u8) -> u128 {
        state << 1 & self.steps[usize::from(byte)] | state & self.stars
    }
}
