//! Looks up several keys in several dictionaries at once.
//!
//! A lookup is a chain of cache misses, one for each byte of its key. Taking a step of every chain
//! in turn lets the misses overlap.

use fst::raw::{CompiledAddr, Fst, Output};

use super::dictionary::Dictionary;
use crate::codec::simd;
use crate::error::Result;

/// About as many misses as a core can have under way.
const AT_ONCE: usize = 24;

struct Walk<'a> {
    fst: Fst<&'a [u8]>,
    /// The file, in which the value is an offset.
    file: &'a [u8],
    node: CompiledAddr,
    output: Output,
    rest: &'a [u8],
    /// Where its value goes.
    place: usize,
}

impl Walk<'_> {
    /// Gives false once it has ended.
    #[inline]
    fn step(&mut self, values: &mut [Option<u64>]) -> bool {
        let node = self.fst.node(self.node);
        let Some(&byte) = self.rest.split_off_first() else {
            let value = self
                .output
                .value()
                .wrapping_add(node.final_output().value());
            values[self.place] = node.is_final().then_some(value);
            (0..3).for_each(|line| {
                simd::prefetch(self.file, (value as usize).wrapping_add(line * 64))
            });
            return false;
        };
        let Some(transition) = node.find_input(byte).map(|at| node.transition(at)) else {
            return false;
        };
        (self.node, self.output) = (transition.addr, self.output.cat(transition.out));
        // A node is read backwards from its address.
        (0..2).for_each(|line| {
            simd::prefetch(self.fst.as_bytes(), self.node.wrapping_sub(line * 64))
        });
        true
    }
}

/// For each key, its value in each dictionary. The values are offsets, whose bytes start loading.
pub(crate) fn get_all(dictionaries: &[Dictionary], keys: &[&str]) -> Result<Vec<Option<u64>>> {
    let mut values = vec![None; keys.len() * dictionaries.len()];
    let mut walks = Vec::with_capacity(values.len().min(AT_ONCE));
    let pairs = keys.iter().flat_map(|key| {
        dictionaries
            .iter()
            .map(|dictionary| (key.as_bytes(), dictionary))
    });
    for (place, (rest, dictionary)) in pairs.enumerate() {
        if let Some(fst) = dictionary.part_for(rest)? {
            let (node, file) = (fst.root().addr(), dictionary.file());
            walks.push(Walk {
                fst,
                file,
                node,
                output: Output::zero(),
                rest,
                place,
            });
        }
        while !walks.is_empty() && (walks.len() == AT_ONCE || place + 1 == values.len()) {
            walks.retain_mut(|walk| walk.step(&mut values));
        }
    }
    Ok(values)
}
