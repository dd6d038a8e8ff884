//! The commit log: what a small commit costs, and how a torn tail is told from damage.

use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::session::Session;
use super::session::Step::{self, *};
use super::workloads::{self, put};
use super::{model, size};
use crate::commit::log::{BLOCK, FIRST_RECORD};
use crate::commit::names::{FileKind, MANIFEST};
use crate::storage::simulated::{Disk, Image, Operation};
use crate::{ErrorKind, Index, repair};

/// Leaves an empty log, with room for four records.
#[rustfmt::skip]
const START: &[Step] = &[
    Reopen { spill: false, auto_merge: false },
    put(0, 6, 0), Commit, put(6, 1, 0), Commit,
];

#[rustfmt::skip]
const RECORDS: &[Step] = &[
    put(7, 1, 0), Commit,
    Delete(0), Update { id: 1, version: 1 }, Note(1), Commit,
    put(8, 1, 0), Commit,
];

fn run(session: &mut Session, steps: &[Step]) {
    steps.iter().for_each(|&step| session.apply(step).unwrap());
}

fn after(steps: &[Step]) -> Session {
    let mut session = Session::new();
    run(&mut session, &[START, steps].concat());
    session
}

fn log_of(image: &Image) -> (String, Vec<u8>) {
    let is_log = |name: &str| matches!(FileKind::parse(name), Some((FileKind::Log, _)));
    let (name, bytes) = image.files().find(|(name, _)| is_log(name)).unwrap();
    (name.to_owned(), bytes.to_vec())
}

/// The ids that a salvage saves, and whether it says that the file `name` is damaged.
fn salvage(image: &Image, name: &str) -> (String, bool) {
    let dest = Disk::default();
    let report = repair::salvage(&Disk::from(image.clone()), dest.storage(), None).unwrap();
    let index = Index::open_in(dest.storage()).unwrap();
    index.check().unwrap();
    let reader = index.reader().unwrap();
    let mut ids = Vec::from_iter(
        reader
            .documents()
            .map(|read| read.unwrap().id()[1..].to_owned()),
    );
    ids.sort_unstable();
    let mut paths = report.problems().iter().filter_map(crate::Error::path);
    (ids.concat(), paths.any(|path| path.ends_with(name)))
}

#[test]
fn a_small_commit_by_a_new_writer_is_one_append_and_one_sync() {
    let changes = [
        put(7, 1, 0),
        Delete(0),
        Update { id: 1, version: 1 },
        Note(1),
    ];
    for change in changes {
        let mut session = after(&[TakeTurns(0)]);
        let operations = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&operations);
        session.disk.watch(move |operation, _, _| {
            (seen.lock().unwrap()).extend(Some(operation).filter(|one| !one.only_reads()));
            None
        });
        run(&mut session, &[change, Commit]);
        use Operation::{Lock, Overwrite, Sync};
        assert_eq!(
            *operations.lock().unwrap(),
            [Lock, Overwrite, Sync, Overwrite]
        );
    }
}

#[test]
fn damage_to_a_commit_that_returned_is_an_error_and_never_a_shorter_history() {
    let session = after(RECORDS);
    let (image, mut rng) = (session.disk.image(), Rng::with_seed(6));
    let (name, bytes) = log_of(&image);
    let changed = |change: &mut dyn FnMut(&mut Vec<u8>)| {
        let mut bytes = bytes.clone();
        change(&mut bytes);
        Some(bytes)
    };
    let is_used = |&at: &usize| bytes[at..].iter().take(8).any(|&byte| byte != 0);
    let flips = (0..bytes.len()).filter(is_used).step_by(size(3, 1));
    let mut logs = Vec::from_iter(flips.map(|at| changed(&mut |bytes| bytes[at] ^= 1 << (at % 8))));
    for at in (0..bytes.len()).step_by(BLOCK) {
        logs.push(changed(&mut |bytes| bytes[at..][..BLOCK].fill(0)));
        logs.push(changed(&mut |bytes| bytes[at..].fill(0)));
        logs.push(changed(&mut |bytes| rng.fill(&mut bytes[at..][..BLOCK])));
        logs.push(changed(&mut |bytes| {
            bytes.copy_within(FIRST_RECORD..FIRST_RECORD + BLOCK, at)
        }));
        logs.push(changed(&mut |bytes| bytes.truncate(at)));
    }
    logs.extend([changed(&mut |bytes| bytes.push(0)), None]);

    let (mut reported, mut harmless) = (0, 0);
    for log in logs {
        let image = image.with(&name, log);
        match workloads::open(&image).and_then(|index| index.check()) {
            // One of the two marks, or bytes that no record has.
            Ok(()) => {
                harmless +=
                    usize::from(model::identify(&image, &session.allowed).unwrap().is_some())
            }
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Damaged && error.path().unwrap().ends_with(&name)
                );
                reported += 1;
                assert!(reported % size(16, 1) > 0 || salvage(&image, &name).1);
            }
        }
    }
    println!("damaged logs: {reported} reported, {harmless} harmless");
    assert!(reported > 10 * harmless && harmless > 0);
}

#[test]
fn a_salvage_loses_only_the_record_that_is_damaged() {
    let image = after(RECORDS).disk.image();
    let (name, bytes) = log_of(&image);
    for (record, ids) in ["1234568", "012345678", "1234567"].into_iter().enumerate() {
        let mut bytes = bytes.clone();
        bytes[FIRST_RECORD + record * BLOCK] ^= 1;
        assert_eq!(
            salvage(&image.with(&name, Some(bytes)), &name),
            (ids.into(), true)
        );
    }
    assert_eq!(salvage(&image, &name), ("12345678".into(), false));
    assert_eq!(
        salvage(&image.with(MANIFEST, None), MANIFEST),
        ("12345678".into(), true)
    );
}

#[test]
fn a_record_past_the_mark_is_a_commit_only_if_it_is_whole() {
    let mut session = after(&[]);
    let (before, (name, marks)) = (session.allowed.clone(), log_of(&session.disk.image()));
    run(&mut session, &[put(7, 1, 0), Commit]);
    let (image, (_, mut bytes)) = (session.disk.image(), log_of(&session.disk.image()));
    bytes[..FIRST_RECORD].copy_from_slice(&marks[..FIRST_RECORD]);
    model::identify(&image.with(&name, Some(bytes.clone())), &session.allowed).unwrap();

    let end = bytes.iter().rposition(|&byte| byte != 0).unwrap();
    for at in (FIRST_RECORD..end).step_by(size(37, 1)) {
        let mut torn = bytes.clone();
        torn[at] ^= 1;
        let mut next = Session::on(image.with(&name, Some(torn)), before.clone());
        run(&mut next, &[Delete(0), Commit]);
        next.visible();
    }
}

#[test]
fn a_record_that_is_left_after_a_torn_one_never_becomes_a_commit() {
    let mut session = after(&[]);
    let (before, (name, marks)) = (session.allowed.clone(), log_of(&session.disk.image()));
    run(&mut session, &[Delete(0), Commit, Delete(1), Commit]);
    let (image, (_, mut bytes)) = (session.disk.image(), log_of(&session.disk.image()));
    bytes[..FIRST_RECORD + BLOCK].copy_from_slice(&marks[..FIRST_RECORD + BLOCK]);
    let mut next = Session::on(image.with(&name, Some(bytes)), before);
    run(&mut next, &[START[0], Delete(0), Commit]);
    assert_eq!(log_of(&next.disk.image()).0, name);
    assert_eq!(next.visible().unwrap().documents.len(), 6);
}

#[test]
fn a_reader_that_follows_the_log_sees_what_a_new_one_sees() {
    for seed in 0..size(10, 500) {
        let mut session = after(&[]);
        let index = Index::open_in(session.disk.storage()).unwrap();
        for step in workloads::random(seed) {
            session.apply(step).unwrap();
            let commit = session.allowed[0].as_ref().unwrap();
            assert!(
                commit.is_seen_by(&index.latest().unwrap()).unwrap(),
                "seed {seed}"
            );
        }
    }
}
