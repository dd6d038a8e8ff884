//! When each document of a flushed segment was put.
//!
//! Every segment of a commit keeps its sequence numbers until the commit, outside the budget, so
//! they are packed: a few bits for each document.

use crate::codec::bits;
use crate::segment::DocId;

/// Orders a writer's puts and deletes. It rises with each delete and each batch of puts.
pub(crate) type SequenceNumber = u64;

/// Numbers of one width, above the least of them.
#[derive(Default)]
struct Packed {
    least: u64,
    width: u32,
    bytes: Box<[u8]>,
}

impl Packed {
    /// No two of `values` differ by 2⁵⁶.
    fn new(mut values: Vec<u64>) -> Self {
        let least = values.iter().copied().min().unwrap_or(0);
        values.iter_mut().for_each(|value| *value -= least);
        let width = bits::width(values.iter().copied().max().unwrap_or(0));
        let mut bytes = Vec::new();
        bits::pack(&values, width, &mut bytes);
        Self {
            least,
            width,
            bytes: bytes.into(),
        }
    }

    fn get(&self, index: u32) -> u64 {
        let at = u64::from(index) * u64::from(self.width);
        self.least + bits::get(&self.bytes, at, self.width)
    }
}

/// Runs of documents that share a sequence number. The default has none, as for a segment whose
/// deletes have been applied.
#[derive(Default)]
pub(super) struct SequenceNumbers {
    runs: u32,
    first_docs: Packed,
    numbers: Packed,
}

impl SequenceNumbers {
    /// From the number of each document in turn. The last holds for any documents after it.
    pub fn new(of_each: impl IntoIterator<Item = SequenceNumber>) -> Self {
        let mut first_docs = Vec::new();
        let mut numbers = Vec::new();
        for (doc, number) in (0..).zip(of_each) {
            if numbers.last() != Some(&number) {
                first_docs.push(doc);
                numbers.push(number);
            }
        }
        Self {
            runs: numbers.len() as u32,
            first_docs: Packed::new(first_docs),
            numbers: Packed::new(numbers),
        }
    }

    pub fn delay(&mut self, offset: u64) {
        self.numbers.least += offset;
    }

    /// `None`, which is before every put, if there are no runs.
    pub fn of(&self, doc: DocId) -> Option<SequenceNumber> {
        let mut run = 0;
        let mut last = self.runs.checked_sub(1)?;
        while run < last {
            let middle = run + (last - run).div_ceil(2);
            if self.first_docs.get(middle) <= doc.into() {
                run = middle;
            } else {
                last = middle - 1;
            }
        }
        Some(self.numbers.get(run))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_document_has_the_number_that_it_was_given() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let least = rng.u64(..1 << 60);
            let spread = rng.u32(..50);
            let longest_run = rng.usize(1..9);
            let mut plain = Vec::new();
            for _ in 0..rng.u32(1..40) {
                let number = least + rng.u64(..1 << spread);
                plain.resize(plain.len() + rng.usize(1..=longest_run), number);
            }
            let mut packed = SequenceNumbers::new(plain.iter().copied());
            packed.delay(7);
            for (doc, number) in (0..).zip(&plain) {
                assert_eq!(packed.of(doc), Some(number + 7));
            }
            assert_eq!(packed.of(u32::MAX), plain.last().map(|number| number + 7));
        }
        assert_eq!(SequenceNumbers::default().of(0), None);
    }

    #[test]
    fn a_bulk_load_keeps_under_half_a_byte_for_each_document() {
        // Sixteen length classes, each with seven documents from every other batch.
        let batches = || (0..160).flat_map(|batch| [90_000 + 2 * batch; 7]);
        let packed = SequenceNumbers::new((0..16).flat_map(|_| batches()));
        let bytes = packed.first_docs.bytes.len() + packed.numbers.bytes.len();
        assert!(2 * bytes < 16 * 160 * 7, "{bytes} bytes");
    }
}
