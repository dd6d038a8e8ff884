//! One node of an FST, in any of its three encodings. A node is read backwards from its address.

use super::{HEADER_BYTES, Malformed, TRAILER_BYTES, word};

/// The inputs that fit in a node's first byte, by their code there. 0 is no code.
pub(super) const COMMON_INPUTS: &[u8; 64] =
    b"\0te/oasripcnw.hlm-du012g=:bf3y5&_4v9678k%?xCDASFIBEjPTzRNM+LOqHG";
/// A node with more transitions than this has a table from each byte to its transition.
pub(super) const MAX_UNINDEXED: u16 = 32;
pub(super) const TABLE_BYTES: usize = 256;

/// Where a node's parts lie. All of them are within the FST that it was decoded from.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// The offset just after the first input. The others lie before it, then the distances, the
    /// outputs and the final output.
    inputs_end: usize,
    distances_end: usize,
    /// The node's lowest offset, from which distances count.
    start: usize,
    pub transitions: u16,
    /// The only transition's input if it was in the first byte, or else 0.
    common_input: u8,
    distance_bytes: u8,
    output_bytes: u8,
    is_final: bool,
    /// The only transition leads to the node just before this one.
    leads_to_previous: bool,
}

impl Node {
    #[inline(always)]
    pub fn decode(bytes: &[u8], address: usize) -> Result<Self, Malformed> {
        if address < HEADER_BYTES || address >= bytes.len().saturating_sub(TRAILER_BYTES) {
            let leaf = Self {
                is_final: true,
                ..Self::default()
            };
            return (address == 0).then_some(leaf).ok_or(Malformed);
        }
        // The header leaves room for the two bytes before the first.
        let first = bytes[address];
        let low_bits = first & 0b11_1111;
        let is_short = low_bits != 0;
        let after_sizes = address - usize::from(!is_short);
        let sizes = bytes[after_sizes - 1];
        let mut node = Self {
            distance_bytes: sizes >> 4,
            output_bytes: sizes & 0b1111,
            ..Self::default()
        };
        if first >> 7 == 1 {
            node.transitions = 1;
            node.common_input = COMMON_INPUTS[usize::from(low_bits)];
            node.inputs_end = address;
            node.distances_end = after_sizes - 1;
            if first >> 6 == 0b11 {
                return Ok(Self {
                    start: after_sizes,
                    distance_bytes: 0,
                    output_bytes: 0,
                    leads_to_previous: true,
                    ..node
                });
            }
        } else {
            node.is_final = first >> 6 == 1;
            node.transitions = match (low_bits, bytes[address - 1]) {
                (0, 1) => 256,
                (0, count) | (count, _) => count.into(),
            };
            let table_bytes = usize::from(node.has_table()) * TABLE_BYTES;
            node.inputs_end = (after_sizes - 1)
                .checked_sub(table_bytes)
                .ok_or(Malformed)?;
            let inputs = usize::from(node.transitions);
            node.distances_end = node.inputs_end.checked_sub(inputs).ok_or(Malformed)?;
        }
        if node.distance_bytes > 8 || node.output_bytes > 8 {
            return Err(Malformed);
        }
        let transitions = usize::from(node.transitions);
        let outputs = transitions + usize::from(node.is_final);
        let rest = transitions * usize::from(node.distance_bytes)
            + outputs * usize::from(node.output_bytes);
        node.start = node.distances_end.checked_sub(rest).ok_or(Malformed)?;
        Ok(node)
    }

    #[inline(always)]
    fn has_table(&self) -> bool {
        self.transitions > MAX_UNINDEXED
    }

    /// Whether no key ends here or goes on. Only the root of an empty FST may be such a node.
    #[inline(always)]
    pub fn is_dead_end(&self) -> bool {
        self.transitions == 0 && !self.is_final
    }

    /// Here and below, `index` is that of one of the node's transitions.
    #[inline(always)]
    pub fn input(&self, bytes: &[u8], index: u16) -> u8 {
        match self.common_input {
            0 => bytes[self.inputs_end - 1 - usize::from(index)],
            input => input,
        }
    }

    /// The index of the transition on `byte`.
    #[inline(always)]
    pub fn find(&self, bytes: &[u8], byte: u8) -> Option<u16> {
        if self.common_input != 0 {
            return (self.common_input == byte).then_some(0);
        }
        if self.has_table() {
            let index = u16::from(bytes[self.inputs_end + usize::from(byte)]);
            let is_right = index < self.transitions && self.input(bytes, index) == byte;
            return is_right.then_some(index);
        }
        // Compares eight inputs at a time. The lowest byte that this flags is an equal one.
        const ONES: u64 = u64::MAX / 0xff;
        let inputs_start = self.inputs_end - usize::from(self.transitions);
        let mut passed = 0;
        while passed < self.transitions {
            let differences =
                word(bytes, inputs_start + usize::from(passed)) ^ (ONES * u64::from(byte));
            let equal = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
            if equal != 0 {
                let position = passed + (equal.trailing_zeros() / 8) as u16;
                return (self.transitions - 1).checked_sub(position);
            }
            passed += 8;
        }
        None
    }

    /// The address that a transition leads to: a lower one, or one that will not decode.
    #[inline(always)]
    pub fn target(&self, bytes: &[u8], index: u16) -> usize {
        if self.leads_to_previous {
            return self.start - 1;
        }
        let at = self.distances_end - (usize::from(index) + 1) * usize::from(self.distance_bytes);
        match integer(bytes, at, self.distance_bytes) {
            0 => 0,
            distance => {
                ((self.start as u64).checked_sub(distance)).map_or(usize::MAX, |to| to as usize)
            }
        }
    }

    #[inline(always)]
    pub fn output(&self, bytes: &[u8], index: u16) -> u64 {
        let below = usize::from(self.transitions - 1 - index) + usize::from(self.is_final);
        integer(
            bytes,
            self.start + below * usize::from(self.output_bytes),
            self.output_bytes,
        )
    }

    /// The value of the key that ends here, if one does, given the outputs on the way.
    #[inline(always)]
    pub fn value(&self, bytes: &[u8], so_far: u64) -> Option<u64> {
        let total = || so_far.wrapping_add(integer(bytes, self.start, self.output_bytes));
        self.is_final.then(total)
    }
}

/// The little-endian integer of `len` bytes, up to 8, at `at`.
#[inline(always)]
fn integer(bytes: &[u8], at: usize, len: u8) -> u64 {
    word(bytes, at) & !u64::MAX.unbounded_shl(8 * u32::from(len))
}
