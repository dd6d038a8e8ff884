//! What a simulated disk holds, and what a power cut may leave of it.
//!
//! It promises no more than POSIX does. Bytes that were not synced may be kept, cut short or
//! garbled. Each change of a name that was not synced may be kept or not, whatever becomes of the
//! others. After a failed sync, as on Linux, a later one succeeds without saving what that one lost.
//! A block that was overwritten and not synced may be old, new, or any mixture and garbage.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;

#[derive(Clone, Default)]
pub(super) struct File {
    pub bytes: Arc<Vec<u8>>,
    pub synced: usize,
    pub sync_failed: bool,
    /// What the disk has in each block that has been overwritten, by its offset, and whether a
    /// failed sync has given up the new bytes.
    old_blocks: BTreeMap<usize, (Arc<[u8]>, bool)>,
}

pub(super) const BLOCK: usize = 4096;

impl File {
    pub fn overwrite(&mut self, at: usize, part: &[u8]) {
        for start in (at / BLOCK * BLOCK..at + part.len()).step_by(BLOCK) {
            let old = || (self.bytes[start..][..BLOCK].into(), false);
            self.old_blocks.entry(start).or_insert_with(old).1 = false;
        }
        Arc::make_mut(&mut self.bytes)[at..][..part.len()].copy_from_slice(part);
    }

    pub fn sync_blocks(&mut self, succeeds: bool) {
        self.old_blocks.retain(|_, (_, is_lost)| {
            *is_lost |= !succeeds;
            *is_lost
        });
    }

    /// Gives `bytes` what a power cut leaves of the overwritten blocks.
    fn cut_blocks(&self, bytes: &mut [u8], some_bytes: bool, rng: &mut Rng) {
        for (&start, (old, _)) in &self.old_blocks {
            let block = &mut bytes[start..][..BLOCK];
            match if some_bytes { rng.u8(..4) } else { 0 } {
                0 => block.copy_from_slice(old),
                1 => {
                    for (sector, old) in block.chunks_mut(512).zip(old.chunks(512)) {
                        match rng.u8(..3) {
                            0 => sector.copy_from_slice(old),
                            1 => rng.fill(sector),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// A creation, a removal or, with both parts, a rename.
#[derive(Clone)]
pub(super) struct Change {
    pub unlink: Option<Arc<str>>,
    pub link: Option<(Arc<str>, usize)>,
    pub sync_failed: bool,
}

/// Names with their places in [`Image::files`], oldest first, so that random names change no order.
type Names = Vec<(Arc<str>, usize)>;

impl Change {
    fn touches(&self, name: &str) -> bool {
        self.unlink.as_deref() == Some(name)
            || self.link.as_ref().is_some_and(|link| *link.0 == *name)
    }

    fn apply(&self, names: &mut Names) {
        names.retain(|(name, _)| !self.touches(name));
        names.extend(self.link.clone());
    }
}

#[derive(Clone, Default)]
pub(crate) struct Image {
    pub(super) has_root: bool,
    pub(super) root_is_durable: bool,
    pub(super) files: Vec<File>,
    /// As a running program sees them.
    pub(super) names: Names,
    durable: Names,
    unsynced: Vec<Change>,
}

impl Image {
    /// A folder with these files, all durable.
    pub fn of<N: Into<Arc<str>>>(files: impl IntoIterator<Item = (N, Vec<u8>)>) -> Self {
        let mut image = Self {
            has_root: true,
            root_is_durable: true,
            ..Self::default()
        };
        for (name, bytes) in files {
            image.names.push((name.into(), image.files.len()));
            image.files.push(File {
                synced: bytes.len(),
                bytes: Arc::new(bytes),
                ..File::default()
            });
        }
        image.durable = image.names.clone();
        image
    }

    /// Each file's name and bytes, as a running program sees them.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        (self.names.iter()).map(|(name, at)| (&**name, &**self.files[*at].bytes))
    }

    /// The same, with the file `name` added, replaced or, for `None`, taken away.
    pub fn with(&self, name: &str, bytes: Option<Vec<u8>>) -> Self {
        let others = self.files().filter(|(other, _)| *other != name);
        let others = others.map(|(name, bytes)| (name, bytes.to_vec()));
        Self::of(others.chain(bytes.map(|bytes| (name, bytes))))
    }

    pub(super) fn change(&mut self, unlink: Option<&str>, link: Option<(&str, usize)>) {
        let change = Change {
            unlink: unlink.map(Arc::from),
            link: link.map(|(name, at)| (name.into(), at)),
            sync_failed: false,
        };
        change.apply(&mut self.names);
        self.unsynced.push(change);
    }

    pub(super) fn sync_names(&mut self) {
        for change in std::mem::take(&mut self.unsynced) {
            if change.sync_failed {
                self.unsynced.push(change);
                continue;
            }
            change.apply(&mut self.durable);
            let is_superseded = |lost: &Change| {
                lost.link
                    .as_ref()
                    .is_some_and(|link| change.touches(&link.0))
            };
            self.unsynced.retain(|lost| !is_superseded(lost));
        }
    }

    pub(super) fn fail_to_sync_names(&mut self) {
        self.unsynced
            .iter_mut()
            .for_each(|change| change.sync_failed = true);
    }

    /// One state that a power cut may leave, at random.
    pub fn after_cut(&self, rng: &mut Rng) -> Self {
        let kept: Vec<_> = self.unsynced.iter().map(|_| rng.bool()).collect();
        if self.root_is_durable || rng.bool() {
            self.keeping(|at| kept[at], true, rng)
        } else {
            Self::default()
        }
    }

    /// The extremes of what a power cut may leave, and `random` states besides. The extremes keep no
    /// change of name, all of them, each one alone, and all but each one; and no unsynced byte.
    #[cfg(test)]
    pub fn after_cuts(&self, random: usize, rng: &mut Rng) -> Vec<Self> {
        let count = self.unsynced.len();
        let mut images = vec![self.keeping(|_| false, false, rng)];
        if !self.root_is_durable {
            images.push(Self::default());
        }
        if count > 0 {
            images.push(self.keeping(|_| true, false, rng));
        }
        let is_overwritten = |(_, at): &(_, usize)| !self.files[*at].old_blocks.is_empty();
        if count > 0 || self.names.iter().any(is_overwritten) {
            images.extend((0..random).map(|_| self.after_cut(rng)));
        }
        for one in (0..count).filter(|_| count > 1) {
            images.push(self.keeping(|at| at == one, false, rng));
            images.extend((count > 2).then(|| self.keeping(|at| at != one, false, rng)));
        }
        images
    }

    fn keeping(&self, is_kept: impl Fn(usize) -> bool, some_bytes: bool, rng: &mut Rng) -> Self {
        let mut names = self.durable.clone();
        for (_, change) in self
            .unsynced
            .iter()
            .enumerate()
            .filter(|(at, _)| is_kept(*at))
        {
            change.apply(&mut names);
        }
        let files = names.into_iter().map(|(name, at)| {
            let File { bytes, synced, .. } = &self.files[at];
            let mut bytes = bytes.to_vec();
            self.files[at].cut_blocks(&mut bytes, some_bytes, rng);
            match if some_bytes { rng.u8(..4) } else { 0 } {
                0 => bytes.truncate(*synced),
                1 => bytes.truncate(rng.usize(*synced..=bytes.len())),
                2 => (bytes[*synced..].chunks_mut(512)).for_each(|sector| match rng.u8(..3) {
                    0 => sector.fill(0),
                    1 => rng.fill(sector),
                    _ => {}
                }),
                _ => {}
            }
            (name, bytes)
        });
        Self {
            has_root: self.has_root,
            root_is_durable: self.has_root,
            ..Self::of(files)
        }
    }
}
