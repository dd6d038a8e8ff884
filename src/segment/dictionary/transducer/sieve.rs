//! Finds the keys of an FST that an automaton accepts, breadth first.
//!
//! A search for typos visits thousands of scattered nodes and accepts few of them. Depth first, it
//! would wait for memory at each. Here a node is asked for a whole level before it is read.

use fst::Automaton;

use super::node::Node;
use super::{Fst, MAX_KEY_BYTES, Malformed};
use crate::codec::simd;

/// A node is read backwards from its address, and most are no longer than this.
const USUAL_NODE_BYTES: usize = 48;

struct Visit<S> {
    address: usize,
    output: u64,
    state: S,
    /// The index of the visit that led here, on `input`. The root's is its own.
    parent: u32,
    input: u8,
}

/// The accepted keys with their values, in descending order.
pub(crate) fn sift(fst: Fst, automaton: &impl Automaton) -> Result<Vec<(Vec<u8>, u64)>, Malformed> {
    let bytes = fst.bytes;
    let mut visits = vec![Visit {
        address: fst.root,
        output: 0,
        state: automaton.start(),
        parent: 0,
        input: 0,
    }];
    let mut found = Vec::new();
    let mut key_bytes = 0;
    let mut at = 0;
    while let Some(visit) = visits.get(at) {
        let output = visit.output;
        let node = Node::decode(bytes, visit.address)?;
        if automaton.is_match(&visit.state)
            && let Some(value) = node.value(bytes, output)
        {
            let key = key_of(&visits, at);
            key_bytes += key.len();
            found.push((key, value));
        }
        // Each visit but the root's is a byte of some key.
        if visits.len().max(key_bytes) > MAX_KEY_BYTES {
            return Err(Malformed);
        }
        for index in 0..node.transitions {
            let input = node.input(bytes, index);
            let state = automaton.accept(&visits[at].state, input);
            if automaton.can_match(&state) {
                let address = node.target(bytes, index);
                simd::prefetch(bytes, address);
                simd::prefetch(bytes, address.saturating_sub(USUAL_NODE_BYTES));
                visits.push(Visit {
                    address,
                    output: output.wrapping_add(node.output(bytes, index)),
                    state,
                    parent: at as u32,
                    input,
                });
            }
        }
        at += 1;
    }
    found.sort_unstable_by(|a, b| b.0.cmp(&a.0));
    Ok(found)
}

fn key_of<S>(visits: &[Visit<S>], mut at: usize) -> Vec<u8> {
    let mut key = Vec::new();
    while at > 0 {
        key.push(visits[at].input);
        at = visits[at].parent as usize;
    }
    key.reverse();
    key
}
