//! Builds an FST that shares its keys' beginnings and not their ends: a trie.
//!
//! Finding the ends to share is most of the fst crate's work, and its table for that takes longer
//! to set up than a small commit's keys take to add. A trie is larger, and any reader takes it.

use super::node::{COMMON_INPUTS, MAX_UNINDEXED, TABLE_BYTES};
use super::{HEADER_BYTES, VERSION};

/// The code of each input in a node's first byte, or 0 if it has none.
const INPUT_CODES: [u8; 256] = {
    let mut codes = [0; 256];
    let mut code = 0;
    while code < COMMON_INPUTS.len() {
        codes[COMMON_INPUTS[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

#[derive(Clone, Copy)]
struct Transition {
    input: u8,
    target: usize,
    output: u64,
}

/// A node on the path of the last key, which may yet get more transitions.
#[derive(Clone, Copy)]
struct OpenNode {
    /// Where its own start in [`TrieBuilder::transitions`].
    first_transition: usize,
    value: Option<u64>,
}

pub(crate) struct TrieBuilder {
    bytes: Vec<u8>,
    keys: u64,
    last_key: Vec<u8>,
    /// The root, and one for each byte of the last key.
    path: Vec<OpenNode>,
    /// From the open nodes to written ones.
    transitions: Vec<Transition>,
}

impl TrieBuilder {
    pub fn new() -> Self {
        let mut bytes = Vec::with_capacity(1000);
        bytes.extend(VERSION.to_le_bytes());
        bytes.resize(HEADER_BYTES, 0);
        let root = OpenNode {
            first_transition: 0,
            value: None,
        };
        let mut path = Vec::with_capacity(32);
        path.push(root);
        Self {
            bytes,
            keys: 0,
            last_key: Vec::with_capacity(32),
            path,
            transitions: Vec::with_capacity(32),
        }
    }

    /// Gives false, and does nothing, unless `key` is above the last one.
    pub fn insert(&mut self, key: &[u8], value: u64) -> bool {
        let pairs = key.iter().zip(&self.last_key);
        let shared = pairs.take_while(|(a, b)| a == b).count();
        if self.keys > 0 && key.get(shared) <= self.last_key.get(shared) {
            return false;
        }
        self.close_below(shared);
        let open = OpenNode {
            first_transition: self.transitions.len(),
            value: None,
        };
        self.path.resize(key.len() + 1, open);
        self.path[key.len()].value = Some(value);
        key.clone_into(&mut self.last_key);
        self.keys += 1;
        true
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.close_below(0);
        write_branch(&mut self.bytes, &self.transitions, self.path[0].value);
        let root = self.bytes.len() as u64 - 1;
        self.bytes.extend(self.keys.to_le_bytes());
        self.bytes.extend(root.to_le_bytes());
        // In place of the checksum, which no release reads.
        self.bytes.extend([0; 4]);
        self.bytes
    }

    /// Writes the open nodes that are deeper than `depth`. A key's value moves up its own chain of
    /// nodes to the transition where the key parts from all others.
    fn close_below(&mut self, depth: usize) {
        let out = &mut self.bytes;
        for (node, &input) in self
            .path
            .drain(depth + 1..)
            .zip(&self.last_key[depth..])
            .rev()
        {
            let (target, output) = match (&self.transitions[node.first_transition..], node.value) {
                ([], Some(value)) => (0, value),
                ([only], None) => {
                    write_link(out, *only);
                    (out.len() - 1, only.output)
                }
                (transitions, value) => {
                    write_branch(out, transitions, value);
                    (out.len() - 1, 0)
                }
            };
            self.transitions.truncate(node.first_transition);
            self.transitions.push(Transition {
                input,
                target,
                output,
            });
        }
    }
}

/// A node with one transition and no output. That leads to the node just written, or to address 0.
#[inline]
fn write_link(out: &mut Vec<u8>, only: Transition) {
    let mut first = 0b1100_0000;
    if only.target == 0 {
        // A distance of 0, in one byte, and the sizes.
        out.extend([0, 1 << 4]);
        first = 0b1000_0000;
    }
    let code = INPUT_CODES[usize::from(only.input)];
    if code == 0 {
        out.push(only.input);
    }
    out.push(first | code);
}

fn write_branch(out: &mut Vec<u8>, transitions: &[Transition], value: Option<u64>) {
    let start = out.len();
    let distance = |transition: &Transition| match transition.target {
        0 => 0,
        target => (start - target) as u64,
    };
    let backwards = || transitions.iter().rev();
    let outputs = || {
        value
            .into_iter()
            .chain(backwards().map(|transition| transition.output))
    };
    let output_bytes = write_integers(out, outputs(), 0);
    // The fst crate's reader needs distances of at least one byte.
    let distance_bytes = write_integers(out, backwards().map(distance), 1);
    out.extend(backwards().map(|transition| transition.input));
    if transitions.len() > usize::from(MAX_UNINDEXED) {
        let mut table = [u8::MAX; TABLE_BYTES];
        for (index, transition) in transitions.iter().enumerate() {
            table[usize::from(transition.input)] = index as u8;
        }
        out.extend(table);
    }
    out.push(distance_bytes << 4 | output_bytes);
    let is_final = u8::from(value.is_some()) << 6;
    match transitions.len() {
        count @ 1..64 => out.push(is_final | count as u8),
        256 => out.extend([1, is_final]),
        count => out.extend([count as u8, is_final]),
    }
}

/// Writes each in the same number of bytes, which is at least `min_bytes`, and gives that number.
#[inline]
fn write_integers(
    out: &mut Vec<u8>,
    values: impl Iterator<Item = u64> + Clone,
    min_bytes: u8,
) -> u8 {
    let all_bits = values.clone().fold(0, |all, value| all | value);
    let len = ((u64::BITS - all_bits.leading_zeros()).div_ceil(8) as u8).max(min_bytes);
    for value in values {
        out.extend(value.to_le_bytes());
        out.truncate(out.len() - usize::from(8 - len));
    }
    len
}
