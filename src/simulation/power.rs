//! Cuts the power before every operation that changes the disk, and after every call returns.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::model::{self, Commit};
use super::session::{Session, Step};
use super::size;
use super::workloads::{
    self, FULL_LOG, MANY_WRITERS, MERGE_IN_FLIGHT, ONE_WRITER, TWO_SEGMENTS, TWO_WRITERS, VALUES,
    put,
};
use crate::commit::names::FileKind;
use crate::storage::simulated::{Disk, Fault, Image, Operation};
use crate::{Settings, Writer, WriterOptions, repair};

/// The disk at one instant, and the commits that a crash then may leave.
struct Moment {
    image: Image,
    allowed: Vec<Commit>,
}

/// Keeps the disk as it was before each change. Leaves out the syncs that `skip` picks.
fn record(
    disk: &Disk,
    mut skip: impl FnMut(Operation, &str) -> bool + Send + 'static,
) -> Arc<Mutex<Vec<Image>>> {
    let images = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&images);
    disk.watch(move |operation, name, image| {
        kept.lock()
            .unwrap()
            .extend((!operation.only_reads()).then(|| image.clone()));
        (operation.is_sync() && skip(operation, name)).then_some(Fault::Skip)
    });
    images
}

fn moments(
    mut session: Session,
    steps: &[Step],
    skip: impl FnMut(Operation, &str) -> bool + Send + 'static,
) -> Vec<Moment> {
    let (images, mut moments) = (record(&session.disk, skip), Vec::new());
    for step in [None].into_iter().chain(steps.iter().copied().map(Some)) {
        let before = session.allowed.clone();
        match step {
            Some(step) => session.apply(step).unwrap(),
            None => session.open().unwrap(),
        }
        let allowed = session.allowed_since(before);
        let mut during = images.lock().unwrap();
        moments.extend(during.drain(..).map(|image| Moment {
            image,
            allowed: allowed.clone(),
        }));
        moments.push(Moment {
            image: session.disk.image(),
            allowed: session.allowed.clone(),
        });
    }
    moments
}

struct Cuts {
    rng: Rng,
    points: usize,
    disks: usize,
}

impl Cuts {
    fn new() -> Self {
        Self {
            rng: Rng::with_seed(6),
            points: 0,
            disks: 0,
        }
    }

    fn cut(&mut self, moments: &[Moment]) -> Result<(), String> {
        // Cuts at nearby points often leave the same disk, which need not be examined again.
        let hasher = RandomState::new();
        let mut seen = HashSet::new();
        for (point, Moment { image, allowed }) in moments.iter().enumerate() {
            self.points += 1;
            let commits = Vec::from_iter(allowed.iter().map(model::address));
            for image in image.after_cuts(size(1, 4), &mut self.rng) {
                if !seen.insert(hasher.hash_one((&commits, Vec::from_iter(image.files())))) {
                    continue;
                }
                self.disks += 1;
                model::identify(&image, allowed)
                    .map_err(|fault| format!("at point {point}: {fault}"))?;
            }
        }
        Ok(())
    }

    /// Starts a writer on what the crash left, and cuts the power throughout its recovery and
    /// `steps`.
    fn cut_recovery(&mut self, image: Image, allowed: Vec<Commit>, steps: &[Step]) {
        let recovery = moments(Session::on(image, allowed), steps, |_, _| false);
        self.cut(&recovery).unwrap();
        assert_eq!(workloads::leftovers(&recovery.last().unwrap().image), 0);
    }

    fn report(&self, what: &str) {
        println!("{what}: {} crash points, {} disks", self.points, self.disks);
    }
}

#[test]
fn a_power_cut_leaves_the_last_commit_or_the_one_in_flight() {
    let mut cuts = Cuts::new();
    let random = (0..size(4, 100)).map(workloads::random);
    for (number, steps) in [
        ONE_WRITER,
        MANY_WRITERS,
        MERGE_IN_FLIGHT,
        VALUES,
        FULL_LOG,
        TWO_WRITERS,
    ]
    .map(<[_]>::to_vec)
    .into_iter()
    .chain(random)
    .enumerate()
    {
        let cut = cuts.cut(&moments(Session::new(), &steps, |_, _| false));
        assert_eq!(cut, Ok(()), "workload {number}: {steps:?}");
    }
    cuts.report("power cuts");
}

#[test]
fn so_does_a_power_cut_during_the_recovery_from_a_kill_or_another_cut() {
    let mut cuts = Cuts::new();
    for steps in [ONE_WRITER.to_vec(), TWO_SEGMENTS.to_vec()]
        .into_iter()
        .chain(
            size(vec![], vec![MERGE_IN_FLIGHT, FULL_LOG, TWO_WRITERS])
                .into_iter()
                .map(<[_]>::to_vec),
        )
        .chain((0..size(0, 4)).map(workloads::random))
    {
        for (point, Moment { image, allowed }) in moments(Session::new(), &steps, |_, _| false)
            .into_iter()
            .enumerate()
        {
            let then: &[_] = if point % size(8, 1) == 0 {
                &[put(1, 2, 9), Step::Commit]
            } else {
                &[]
            };
            let cut = image.after_cut(&mut cuts.rng);
            let found = model::identify(&cut, &allowed).unwrap();
            cuts.cut_recovery(cut, vec![found], then);
            // A kill loses nothing at once, but leaves unsynced what the next writer builds on.
            cuts.cut_recovery(image, allowed, then);
        }
    }
    cuts.report("power cuts during recovery");
}

#[test]
fn so_does_a_power_cut_in_the_first_commit_after_an_unfinished_creation() {
    let killed = moments(Session::new(), &[], |_, _| false).into_iter();
    let failed = [Operation::SyncRoot, Operation::SyncParent].map(|sync| {
        let mut session = Session::new();
        session.disk.watch(move |operation, _, _| {
            (operation == sync).then_some(Fault::Refuse(ErrorKind::Other))
        });
        session.open().unwrap_err();
        Moment {
            image: session.disk.image(),
            allowed: session.allowed,
        }
    });
    for Moment { image, allowed } in killed.chain(failed) {
        Cuts::new().cut_recovery(image, allowed, &[put(1, 2, 9), Step::Commit]);
    }
}

#[test]
fn a_power_cut_leaves_format_1_with_its_old_commit_or_format_2_with_a_new_one() {
    let (session, mut rng) = (workloads::format_1(), Rng::with_seed(6));
    let old = model::address(&session.allowed[0]);
    let mut versions = BTreeSet::new();
    for Moment { image, allowed } in moments(session, workloads::MOVE, |_, _| false) {
        for image in image.after_cuts(2, &mut rng) {
            let is_old = model::address(&model::identify(&image, &allowed).unwrap()) == old;
            let manifest =
                (image.files()).find(|(name, _)| *name == crate::commit::names::MANIFEST);
            versions.insert((manifest.unwrap().1[12], is_old));
        }
    }
    assert_eq!(versions, BTreeSet::from([(1, true), (2, false)]));
}

#[test]
fn a_power_cut_leaves_a_provisional_index_empty_or_gone() {
    let disk = Disk::default();
    let images = record(&disk, |_, _| false);
    let options = WriterOptions::new().threads(1).memory(1);
    let mut writer = Writer::open_or_create_in(disk.storage(), Settings::new(), options).unwrap();
    writer.put(model::document(0, 0)).unwrap();
    drop(writer);
    assert_eq!(disk.image().files().count(), 0);

    let mut images = std::mem::take(&mut *images.lock().unwrap());
    images.push(disk.image());
    let moment = |image| Moment {
        image,
        allowed: vec![None, Some(Arc::default())],
    };
    let moments = Vec::from_iter(images.into_iter().map(moment));
    assert_eq!(Cuts::new().cut(&moments), Ok(()));
}

#[test]
fn leaving_out_any_one_sync_is_caught() {
    let (mut caught, mut missed) = (Vec::new(), Vec::new());
    for nth in 0.. {
        let (skipped, mut syncs) = (Arc::new(Mutex::new(None)), 0..);
        let noted = Arc::clone(&skipped);
        let moments = moments(Session::new(), ONE_WRITER, move |operation, name| {
            let skip = syncs.next() == Some(nth);
            let kind = FileKind::parse(name).map(|(kind, _)| format!("{kind:?}"));
            skip && noted.lock().unwrap().replace((operation, kind)).is_none()
        });
        let Some(sync) = skipped.lock().unwrap().take() else {
            break;
        };
        match Cuts::new().cut(&moments) {
            Ok(()) => missed.push(sync),
            Err(_) => caught.push(sync),
        }
    }
    println!("syncs left out: {} caught", caught.len());
    // Of a segment, deletions, the log, the manifest, the folder and its parent.
    assert_eq!(BTreeSet::from_iter(caught).len(), 6);
    // The writer repeats the creator's sync of the parent. That matters only after a kill, below.
    assert_eq!(missed, [(Operation::SyncParent, None)]);
}

#[test]
fn so_is_leaving_out_a_sync_that_could_not_wait_for_the_commit() {
    let mut segments = 0..;
    let moments = moments(Session::new(), &MANY_WRITERS[..3], move |_, name| {
        matches!(FileKind::parse(name), Some((FileKind::Segment, _))) && segments.next() == Some(0)
    });
    assert!(Cuts::new().cut(&moments[moments.len() - 1..]).is_err());
}

#[test]
fn so_is_leaving_out_a_sync_that_a_killed_process_did_not_get_to() {
    // With no steps, the folder is synced only before leftovers are removed.
    for (sync, steps) in [
        (Operation::SyncRoot, &[][..]),
        (Operation::SyncParent, &[Step::Commit]),
    ] {
        let kills = moments(Session::new(), ONE_WRITER, |_, _| false).into_iter();
        let mut kills = kills.filter(|killed| workloads::open(&killed.image).is_ok());
        assert!(kills.any(|Moment { image, allowed }| {
            let recovery = moments(Session::on(image, allowed), steps, move |other, _| {
                other == sync
            });
            Cuts::new().cut(&recovery).is_err()
        }));
    }
}

#[test]
fn a_backup_or_a_salvage_is_whole_or_has_no_manifest_after_a_power_cut() {
    let (mut source, mut cuts) = (Session::new(), Cuts::new());
    TWO_SEGMENTS
        .iter()
        .for_each(|&step| source.apply(step).unwrap());
    for salvage in [false, true] {
        let dest = Disk::default();
        let images = record(&dest, |_, _| false);
        if salvage {
            drop(repair::salvage(&source.disk, dest.storage(), None).unwrap())
        } else {
            repair::backup(&source.disk, dest.storage()).unwrap()
        }
        for image in images
            .lock()
            .unwrap()
            .iter()
            .flat_map(|image| image.after_cuts(2, &mut cuts.rng))
        {
            if image
                .files()
                .any(|(name, _)| name == crate::commit::names::MANIFEST)
            {
                model::identify(&image, &source.allowed).unwrap();
            } else {
                assert!(workloads::open(&image).is_err());
            }
        }
        cuts.cut(&[Moment {
            image: dest.image(),
            allowed: source.allowed.clone(),
        }])
        .unwrap();
    }
}
