//! A large array of numbers outside the allocator.
//!
//! Sorting writes all over its output, which is several times faster in huge pages. A map of its own
//! can ask for those, and goes straight back to the system when dropped.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use zerocopy::FromBytes;

const HUGE_PAGE: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Region(Option<MmapMut>);

impl Region {
    /// Room for at least `len` numbers, which start as `front`.
    pub fn new(len: usize, front: &[u32]) -> io::Result<Self> {
        let bytes = len.max(front.len()).max(1) * size_of::<u32>();
        let map = MmapMut::map_anon(if bytes < HUGE_PAGE {
            bytes
        } else {
            bytes.next_multiple_of(HUGE_PAGE)
        })?;
        // Only a hint, which a kernel without huge pages refuses.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let mut region = Self(Some(map));
        region[..front.len()].copy_from_slice(front);
        Ok(region)
    }
}

impl Deref for Region {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        self.0
            .as_ref()
            .and_then(|map| <[u32]>::ref_from_bytes(map).ok())
            .unwrap_or_default()
    }
}

impl DerefMut for Region {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        self.0
            .as_mut()
            .and_then(|map| <[u32]>::mut_from_bytes(map).ok())
            .unwrap_or_default()
    }
}
