//! A large array of numbers outside the allocator.
//!
//! Sorting writes all over its output, which is several times faster in huge pages. A map of its own
//! can ask for those, and goes straight back to the system when dropped.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use zerocopy::FromBytes;

const HUGE_PAGE: usize = 2 << 20;
/// Less than this is on the heap after all, since a map's system calls and faults would take a tenth
/// of a small commit.
const MIN_MAPPED_BYTES: usize = 64 << 10;

pub(super) enum Region {
    Small(Vec<u32>),
    Mapped(MmapMut),
}

impl Default for Region {
    fn default() -> Self {
        Self::Small(Vec::new())
    }
}

impl Region {
    /// Room for at least `len` numbers, which start as `front`.
    pub fn new(len: usize, front: &[u32]) -> io::Result<Self> {
        let len = len.max(front.len()).max(1);
        let mut region = match len * size_of::<u32>() {
            ..MIN_MAPPED_BYTES => Self::Small(vec![0; len]),
            bytes => Self::map(bytes)?,
        };
        region[..front.len()].copy_from_slice(front);
        Ok(region)
    }

    fn map(bytes: usize) -> io::Result<Self> {
        let map = MmapMut::map_anon(if bytes < HUGE_PAGE {
            bytes
        } else {
            bytes.next_multiple_of(HUGE_PAGE)
        })?;
        // Only a hint, which a kernel without huge pages refuses.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }
}

impl Deref for Region {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        match self {
            Self::Small(numbers) => numbers,
            Self::Mapped(map) => <[u32]>::ref_from_bytes(map).unwrap_or_default(),
        }
    }
}

impl DerefMut for Region {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        match self {
            Self::Small(numbers) => numbers,
            Self::Mapped(map) => <[u32]>::mut_from_bytes(map).unwrap_or_default(),
        }
    }
}
