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
        self.len() * (size_of::<u128>() + 2 * size_of::<u32>())
    }

    pub fn sorted(&self) -> Sorted<'_> {
        // The first eleven bytes, the length up to one more, and the index: that settles most orders.
        let key = |(string, index): (&[u8], u32)| {
            let mut bytes = [0; 16];
            let len = string.len().min(HEAD);
            bytes[..len].copy_from_slice(&string[..len]);
            u128::from_be_bytes(bytes)
                | (string.len().min(HEAD + 1) as u128) << 32
                | u128::from(index)
        };
        let mut keys: Vec<u128> = self.iter().zip(0..).map(key).collect();
        keys.sort_unstable();
        let string = |key: &u128| self.get(*key as u32);
        let mut ends = Vec::new();
        let mut end = 0;
        for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            let is_whole = tied.len() == 1 || usize::from((tied[0] >> 32) as u8) <= HEAD;
            if !is_whole {
                tied.sort_by_key(string);
            }
            for equal in tied.chunk_by(|a, b| is_whole || string(a) == string(b)) {
                end += equal.len() as u32;
                ends.push(end);
            }
        }
        Sorted {
            strings: self,
            indexes: keys.iter().map(|&key| key as u32).collect(),
            ends,
        }
    }
}

/// The bytes of a string that fit a 128-bit sorting key, beside its length and its index.
const HEAD: usize = 11;

pub(super) struct Sorted<'a> {
    strings: &'a Strings,
    indexes: Vec<u32>,
    ends: Vec<u32>,
}

impl Sorted<'_> {
    /// Each different string, ascending, with the indexes that have it, ascending.
    pub fn groups(&self) -> impl Iterator<Item = (&[u8], &[u32])> {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            let indexes = &self.indexes[std::mem::replace(&mut start, end as usize)..end as usize];
            (self.strings.get(indexes[0]), indexes)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn groups_are_those_of_a_sorted_map() {
        let mut rng = fastrand::Rng::with_seed(6);
        let (mut strings, mut map) = (Strings::default(), BTreeMap::<_, Vec<_>>::new());
        for index in 0..5000 {
            let string: Vec<u8> = (0..rng.usize(..15))
                .map(|_| [0, 0, 0, 0, 255][rng.usize(..5)])
                .collect();
            strings.push(&string);
            map.entry(string).or_default().push(index);
        }
        assert!(
            strings
                .sorted()
                .groups()
                .eq(map.iter().map(|(string, indexes)| (&**string, &**indexes)))
        );
    }
}
