//! Many byte strings in one allocation.

#[derive(Default)]
pub(super) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Strings {
    /// Lets `encode` append the next string. Together they must stay under 4 GiB.
    pub fn push_with(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        encode(&mut self.bytes);
        self.ends.push(self.bytes.len() as u32);
    }

    pub fn push(&mut self, string: &[u8]) {
        self.push_with(|bytes| bytes.extend_from_slice(string));
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: u32) -> &[u8] {
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[index as usize] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len() as u32).map(|index| self.get(index))
    }

    pub fn memory(&self) -> usize {
        self.bytes.len() + size_of_val(&*self.ends)
    }

    /// The memory that [`sorted`](Self::sorted) takes.
    pub fn sorting_memory(&self) -> usize {
        self.len() * size_of::<(u64, u32)>()
    }

    /// The indexes in the order of their strings, and equal strings in the order of their indexes.
    pub fn sorted(&self) -> Vec<u32> {
        let prefix = |string: &[u8]| {
            (0..8).fold(0, |prefix, at| {
                prefix << 8 | string.get(at).map_or(0, |&byte| u64::from(byte))
            })
        };
        let mut keyed: Vec<(u64, u32)> = self.iter().map(prefix).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(prefix, _)| prefix);
        for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_unstable_by_key(|&(_, index)| (self.get(index), index));
        }
        keyed.into_iter().map(|(_, index)| index).collect()
    }

    /// Cuts the result of [`sorted`](Self::sorted) into the runs that share a string.
    pub fn groups<'a>(&'a self, sorted: &'a [u32]) -> impl Iterator<Item = (&'a [u8], &'a [u32])> {
        let runs = sorted.chunk_by(|&a, &b| self.get(a) == self.get(b));
        runs.map(|run| (self.get(run[0]), run))
    }
}
