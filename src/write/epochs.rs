//! When each document of a new segment was put.
//!
//! An *epoch* orders a writer's puts and deletes. Every segment of a commit keeps its epochs until
//! the commit, outside the budget, so they are packed: a few bits for each document.

use crate::codec::bits;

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

/// Runs of documents that share an epoch. The default has none, as for a settled segment.
#[derive(Default)]
pub(super) struct Epochs {
    runs: u32,
    first_docs: Packed,
    epochs: Packed,
}

impl Epochs {
    /// From the epoch of each document in turn. The last holds for any documents after it.
    pub fn new(of_each: impl IntoIterator<Item = u64>) -> Self {
        let (mut first_docs, mut epochs) = (Vec::new(), Vec::new());
        for (doc, epoch) in (0..).zip(of_each) {
            if epochs.last() != Some(&epoch) {
                first_docs.push(doc);
                epochs.push(epoch);
            }
        }
        Self {
            runs: epochs.len() as u32,
            first_docs: Packed::new(first_docs),
            epochs: Packed::new(epochs),
        }
    }

    pub fn delay(&mut self, epochs: u64) {
        self.epochs.least += epochs;
    }

    /// `None`, which is before every put, if there are no runs.
    pub fn of(&self, doc: u32) -> Option<u64> {
        let (mut run, mut last) = (0, self.runs.checked_sub(1)?);
        while run < last {
            let middle = run + (last - run).div_ceil(2);
            match self.first_docs.get(middle) <= doc.into() {
                true => run = middle,
                false => last = middle - 1,
            }
        }
        Some(self.epochs.get(run))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_document_has_the_epoch_that_it_was_given() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (least, spread, longest) = (rng.u64(..1 << 60), rng.u32(..50), rng.usize(1..9));
            let mut plain = Vec::new();
            for _ in 0..rng.u32(1..40) {
                let epoch = least + rng.u64(..1 << spread);
                plain.resize(plain.len() + rng.usize(1..=longest), epoch);
            }
            let mut packed = Epochs::new(plain.iter().copied());
            packed.delay(7);
            for (doc, epoch) in (0..).zip(&plain) {
                assert_eq!(packed.of(doc), Some(epoch + 7));
            }
            assert_eq!(packed.of(u32::MAX), plain.last().map(|epoch| epoch + 7));
        }
        assert_eq!(Epochs::default().of(0), None);
    }

    #[test]
    fn a_bulk_load_keeps_under_half_a_byte_for_each_document() {
        // Sixteen length classes, each with seven documents from every other batch.
        let batches = || (0..160).flat_map(|batch| [90_000 + 2 * batch; 7]);
        let packed = Epochs::new((0..16).flat_map(|_| batches()));
        let bytes = packed.first_docs.bytes.len() + packed.epochs.bytes.len();
        assert!(2 * bytes < 16 * 160 * 7, "{bytes} bytes");
    }
}
