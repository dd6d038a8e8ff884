//! Reads finite-state transducers in the fst crate's format, and trusts none of their bytes.
//!
//! The crate's own reader can panic or loop on a forged file, so it serves only as this one's twin
//! in the tests. Here a node is checked as it is decoded, and each transition leads to a lower
//! address, so there is no cycle. `docs/format.md` specifies the nodes.

mod node;
mod sieve;
#[cfg(test)]
mod tests;
mod trie;
mod walk;

pub(super) use sieve::sift;
pub(super) use trie::TrieBuilder;
pub(super) use walk::{MAX_KEY_BYTES, Walk};

use self::node::Node;

/// The format's version and its type.
const HEADER_BYTES: usize = 16;
/// The number of keys, the root's address, and a checksum that the pages' own make needless.
const TRAILER_BYTES: usize = 20;
const VERSION: u64 = 3;

/// The bytes are no FST that a writer could have made.
#[derive(Debug, PartialEq)]
pub(crate) struct Malformed;

#[derive(Clone, Copy)]
pub(crate) struct Fst<'a> {
    bytes: &'a [u8],
    root: usize,
}

/// A lookup that has taken some of its key's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub address: usize,
    output: u64,
}

impl<'a> Fst<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Malformed> {
        if bytes.len() < HEADER_BYTES + TRAILER_BYTES || word(bytes, 0) != VERSION {
            return Err(Malformed);
        }
        let root = word(bytes, bytes.len() - TRAILER_BYTES + size_of::<u64>());
        let root = usize::try_from(root).map_err(|_| Malformed)?;
        Ok(Self { bytes, root })
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn start(&self) -> Cursor {
        Cursor {
            address: self.root,
            output: 0,
        }
    }

    /// Takes one more byte of a key. `None` if no key goes on that way.
    #[inline(always)]
    pub fn step(&self, cursor: Cursor, byte: u8) -> Result<Option<Cursor>, Malformed> {
        let node = Node::decode(self.bytes, cursor.address)?;
        let index = node.find(self.bytes, byte);
        Ok(index.map(|index| Cursor {
            address: node.target(self.bytes, index),
            output: cursor.output.wrapping_add(node.output(self.bytes, index)),
        }))
    }

    /// The value of the key that ends at `cursor`, if one does.
    #[inline(always)]
    pub fn value(&self, cursor: Cursor) -> Result<Option<u64>, Malformed> {
        let node = Node::decode(self.bytes, cursor.address)?;
        Ok(node.value(self.bytes, cursor.output))
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<u64>, Malformed> {
        let mut cursor = self.start();
        for &byte in key {
            match self.step(cursor, byte)? {
                Some(next) => cursor = next,
                None => return Ok(None),
            }
        }
        self.value(cursor)
    }
}

/// The eight bytes from `at`. The trailer leaves room for that many after any byte of a node.
#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    let eight = bytes.get(at..at.wrapping_add(8));
    eight
        .and_then(<[u8]>::first_chunk)
        .map_or(0, |eight| u64::from_le_bytes(*eight))
}
