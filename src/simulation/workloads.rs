//! The sequences of changes that the simulations interrupt.

use super::sample;
use super::session::Session;
use super::session::Step::{self, *};
use crate::Index;
use crate::commit::manifest;
use crate::commit::names::{FileKind, MANIFEST};
use crate::commit::snapshot::Snapshot;
use crate::storage::simulated::{Disk, Image};

pub(super) const fn put(first: u8, count: u8, version: u8) -> Step {
    Put {
        first,
        count,
        version,
    }
}

/// Creation, and each kind of commit, by one writer.
#[rustfmt::skip]
pub(super) const ONE_WRITER: &[Step] = &[
    put(0, 9, 0), Commit,
    Delete(1), Commit,
    put(2, 1, 1), Note(1), Commit,
    Note(2), Commit,
    put(9, 2, 0), Commit,
    put(11, 2, 0), Delete(3), Commit,
    put(0, 3, 2), DeleteMatching(0), Rollback,
    MergeFrom(12), Commit,
    DeleteMatching(1), Merge,
];

/// More segments in one commit than may wait for their syncs, a writer that ends with work pending,
/// and a commit that replaces every document.
#[rustfmt::skip]
pub(super) const MANY_WRITERS: &[Step] = &[
    Reopen { spill: true, auto_merge: false },
    put(0, 27, 0), Commit,
    put(0, 2, 1),
    Reopen { spill: false, auto_merge: true },
    Commit,
    Reopen { spill: false, auto_merge: true },
    put(0, 27, 2), Commit,
];

/// Every kind of change while a merge is in flight, committed and not.
#[rustfmt::skip]
pub(super) const MERGE_IN_FLIGHT: &[Step] = &[
    MergeInBackground,
    put(0, 6, 0), Commit,
    put(6, 6, 0), Commit, Advance(2),
    Delete(1), put(7, 1, 1), Commit, Advance(1),
    Update { id: 2, version: 9 }, DeleteMatching(0), Advance(1), Commit, Advance(2),
    put(12, 2, 0), Update { id: 12, version: 1 }, Rollback, Advance(3),
    put(0, 3, 2), Commit, Advance(1), Merge,
    put(3, 2, 3), Commit, Advance(1),
    put(0, 14, 4), Commit, WaitForMerges,
    put(0, 9, 5), Commit, Advance(2), Upgrade(1),
];

/// Updates of values, alterations, a new index of substrings and purges, alone and while a merge is in flight.
#[rustfmt::skip]
pub(super) const VALUES: &[Step] = &[
    MergeInBackground,
    put(0, 6, 0), Commit,
    Update { id: 1, version: 1 }, Commit,
    put(6, 6, 0), Commit, Advance(2),
    Update { id: 1, version: 2 }, UpdateMatching(0), Commit, Advance(1),
    Update { id: 7, version: 3 }, Delete(2), WaitForMerges, Commit,
    Alter { text: false }, IndexSubstrings, Commit,
    UpdateMatching(1), Delete(3), Purge,
    put(12, 9, 1), Commit, Advance(2), UpdateMatching(2), Alter { text: true }, Commit,
    UpdateMatching(3), Alter { text: false }, Rollback, Purge,
];

/// Two handles take turns, each beside the other's merge: one that is published, one whose inputs
/// the other merges first, and one that a purge voids.
#[rustfmt::skip]
pub(super) const TWO_WRITERS: &[Step] = &[
    MergeInBackground, put(0, 6, 0), Commit, put(6, 6, 0), Commit, Advance(2), TakeTurns(0),
    Delete(1), Update { id: 2, version: 1 }, Commit, TakeTurns(1),
    MergeInBackground, Update { id: 7, version: 1 }, Note(1), Commit, TakeTurns(2),
    Delete(8), Commit, TakeTurns(0),
    MergeInBackground, put(12, 9, 0), Commit, Advance(2), TakeTurns(0),
    put(3, 2, 1), Commit, TakeTurns(3),
    MergeInBackground, put(21, 20, 0), Commit, Advance(2), TakeTurns(0),
    Delete(0), Purge, TakeTurns(3),
    put(0, 1, 2), Commit, WaitForMerges,
];

/// Small commits, which fill the log. The last has a segment that is too large for it.
#[rustfmt::skip]
pub(super) const FULL_LOG: &[Step] = &[
    Reopen { spill: false, auto_merge: false },
    put(0, 3, 0), Commit, put(3, 1, 0), Commit,
    put(4, 1, 0), Commit, Delete(0), Commit, put(5, 30, 0), Commit, Update { id: 4, version: 1 }, Commit,
    Note(1), Commit, put(1, 1, 1), Commit, put(40, 120, 0), Commit,
];

/// Leaves two segments, one with deletions, and metadata.
#[rustfmt::skip]
pub(super) const TWO_SEGMENTS: &[Step] = &[
    Reopen { spill: false, auto_merge: false },
    put(0, 9, 0), Commit,
    put(2, 1, 1), Note(1), Commit,
];

/// The first commits to an index of format 1.
pub(super) const MOVE: &[Step] = &[put(1, 2, 9), Delete(5), Commit, Delete(6), Commit];

/// A process that starts on [`TWO_SEGMENTS`], under a manifest of format 1.
pub(super) fn format_1() -> Session {
    let mut first = Session::new();
    (TWO_SEGMENTS.iter()).for_each(|&step| first.apply(step).unwrap());
    sample::end_log(first.writer.as_mut().unwrap());
    let image = first.disk.image();
    let (_, bytes) = image.files().find(|(name, _)| *name == MANIFEST).unwrap();
    Session::on(
        image.with(MANIFEST, Some(manifest::as_version_1(bytes))),
        first.allowed.clone(),
    )
}

pub(super) fn random(seed: u64) -> Vec<Step> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let steps = (0..32).map(|_| Step::from_bytes([rng.u8(..), rng.u8(..), rng.u8(..240)]));
    let background = (seed % 2 == 1).then_some(MergeInBackground);
    background
        .into_iter()
        .chain(steps)
        .chain([Commit, WaitForMerges])
        .collect()
}

/// The files of lexmap's making that the last commit does not name.
pub(super) fn leftovers(image: &Image) -> usize {
    let disk = Disk::from(image.clone());
    let named = Snapshot::load(&disk, None).map_or(0, |snapshot| snapshot.files().count());
    image
        .files()
        .filter(|(name, _)| FileKind::parse(name).is_some())
        .count()
        - named
}

pub(super) fn open(image: &Image) -> crate::Result<Index> {
    Index::open_in(Disk::from(image.clone()).storage())
}
