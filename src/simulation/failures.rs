//! Fails every operation in turn.

use std::io::ErrorKind::{Other, PermissionDenied, StorageFull};
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::model;
use super::session::{Session, Step};
use super::workloads::{
    self, FULL_LOG, MANY_WRITERS, MERGE_IN_FLIGHT, ONE_WRITER, TWO_SEGMENTS, TWO_WRITERS, VALUES,
    put,
};
use super::{sample, size};
use crate::commit::names::FileKind;
use crate::storage::simulated::{Disk, Fault, Image, Operation};
use crate::{Document, Error, ErrorKind, Index, Settings, WriterOptions, repair};

#[derive(Clone, Copy, Debug)]
enum Trouble {
    Once(Fault),
    /// From then on, nothing more can be written.
    DiskFull,
    /// From then on, nothing works.
    DiskGone,
}

const TROUBLES: [Trouble; 4] = [
    Trouble::Once(Fault::Refuse(Other)),
    Trouble::Once(Fault::Disown),
    Trouble::DiskFull,
    Trouble::DiskGone,
];

/// Starts `trouble` at the `nth` operation. Gives each operation from then on, and whether it failed.
fn arrange(disk: &Disk, nth: usize, trouble: Trouble) -> Arc<Mutex<Vec<(Operation, bool)>>> {
    let (log, mut numbers) = (Arc::new(Mutex::new(Vec::new())), 0_usize..);
    let kept = Arc::clone(&log);
    disk.watch(move |operation, name, _| {
        let since = numbers.next()?.checked_sub(nth)?;
        let fault = match trouble {
            Trouble::Once(fault) => (since == 0).then_some(fault),
            Trouble::DiskFull => matches!(operation, Operation::Create | Operation::Write)
                .then_some(Fault::Refuse(StorageFull)),
            Trouble::DiskGone => Some(Fault::Refuse(Other)),
        };
        // A staged manifest removes itself, and is in no commit.
        let is_staged = matches!(FileKind::parse(name), Some((FileKind::Staged, _)));
        if operation != Operation::Remove || !is_staged {
            kept.lock().unwrap().push((operation, fault.is_some()));
        }
        fault
    });
    log
}

fn kind<T>(result: Result<T, Error>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

/// Runs `steps` into the trouble, and on to their end once it is over. False if it never came.
fn survives(mut session: Session, steps: &[Step], nth: usize, trouble: Trouble) -> bool {
    let mut rng = Rng::with_seed(nth as u64);
    // What one handle fails to remove, the other finds only when its next writer opens.
    let takes_turns = steps.iter().any(|step| matches!(step, Step::TakeTurns(_)));
    let reopening = [Step::TakeTurns(0), Step::Commit, Step::WaitForMerges];
    let (log, mut steps) = (arrange(&session.disk, nth, trouble), steps.iter());
    let context = format!("{trouble:?} at operation {nth}");
    let failure = steps.find_map(|&step| {
        let result = session.apply(step);
        // Only clean-up, which may list, read and remove, can fail in silence.
        let is_loud = |&(operation, failed): &(Operation, bool)| {
            failed && !operation.only_reads() && operation != Operation::Remove
        };
        assert!(
            result.is_err() || !log.lock().unwrap().iter().any(is_loud),
            "{context}"
        );
        result.err()
    });

    if (failure.as_ref()).is_some_and(|error| error.to_string().contains("the commit is made")) {
        session.writer = None;
        session.allowed.drain(..session.allowed.len() - 1);
    } else if let Some(error) = failure {
        assert!(
            error.kind() == ErrorKind::Io && error.path().is_some(),
            "{context}: {error}"
        );
        let poisons = |&(operation, failed): &(Operation, bool)| {
            failed
                && (operation.is_sync()
                    || [Operation::Rename, Operation::Overwrite].contains(&operation))
        };
        let poisoned_from = log.lock().unwrap().iter().position(poisons);
        let stopped = Some(ErrorKind::WriterStopped);
        if let Some(writer) = &mut session.writer {
            let put = kind(writer.put(Document::new("x")));
            if poisoned_from.is_none() && error.to_string().contains("background merge") {
                assert_eq!(put, None, "{context}");
            } else {
                assert_eq!([put, kind(writer.commit())], [stopped; 2], "{context}");
            }
            assert_eq!(
                kind(session.apply(Step::Rollback)),
                poisoned_from.and(stopped),
                "{context}"
            );
        }
        if let Some(from) = poisoned_from {
            session.writer = None;
            let after = log.lock().unwrap().split_off(from + 1);
            assert!(
                after.iter().all(|(operation, _)| operation.only_reads()),
                "{context}: {after:?}"
            );
            log.lock().unwrap().push((Operation::Sync, true));
        } else {
            // The failed commit must not have happened.
            session.allowed.truncate(1);
            session.cancel_merges();
            let is_clean = workloads::leftovers(&session.disk.image()) == 0;
            assert!(
                is_clean || matches!(trouble, Trouble::DiskGone),
                "{context}"
            );
        }
        session.visible();
    }
    let came = !log.lock().unwrap().is_empty();

    session.disk.watch(|_, _, _| None);
    let mut cut = |session: &Session| {
        for _ in 0..2 {
            let found =
                model::identify(&session.disk.image().after_cut(&mut rng), &session.allowed);
            assert_eq!(found.err(), None, "{context}");
        }
    };
    cut(&session);
    session.open().unwrap();
    cut(&session);
    for &step in steps
        .take(size(3, usize::MAX))
        .chain(&[Step::Commit, Step::WaitForMerges])
        .chain(reopening.iter().filter(|_| takes_turns))
    {
        session.apply(step).unwrap();
    }
    cut(&session);
    assert_eq!(workloads::leftovers(&session.disk.image()), 0, "{context}");
    came
}

#[test]
fn any_operation_may_fail_and_the_last_commit_stays_whole() {
    // Each with the distance from one failing operation to the next, for each kind of trouble.
    let mut workloads = vec![
        (ONE_WRITER.to_vec(), 1),
        (MERGE_IN_FLIGHT.to_vec(), size(TROUBLES.len(), 1)),
        (VALUES.to_vec(), size(TROUBLES.len(), 1)),
        (FULL_LOG.to_vec(), size(TROUBLES.len(), 1)),
        (TWO_WRITERS.to_vec(), size(2 * TROUBLES.len() + 1, 1)),
    ];
    workloads.extend(size(None, Some((MANY_WRITERS.to_vec(), 1))));
    workloads.extend((0..size(0, 8)).map(|seed| (workloads::random(seed), 1)));
    let mut runs = 0;
    for (steps, stride) in &workloads {
        for (first, trouble) in TROUBLES.into_iter().enumerate() {
            let operations = (first % stride..).step_by(*stride);
            runs += operations
                .take_while(|&nth| survives(Session::new(), steps, nth, trouble))
                .count();
        }
    }
    println!("failed operations: {runs} runs");
    assert!(runs > TROUBLES.len() * ONE_WRITER.len());
}

#[test]
fn any_operation_of_the_move_from_format_1_may_fail() {
    for trouble in TROUBLES {
        let survived =
            (0..).take_while(|&nth| survives(workloads::format_1(), workloads::MOVE, nth, trouble));
        assert!(survived.count() > 20);
    }
}

#[test]
fn a_failure_on_one_of_the_writers_own_threads_reaches_the_caller() {
    for failing in [Operation::Create, Operation::Write, Operation::Map] {
        let disk = Disk::default();
        let index = Index::create_in(disk.storage(), Settings::new()).unwrap();
        let mut writer = index.writer_with(WriterOptions::new().threads(3)).unwrap();
        let mut is_first = true;
        disk.watch(move |operation, _, _| {
            (operation == failing && std::mem::take(&mut is_first)).then_some(Fault::Refuse(Other))
        });
        let put = (0..3000).try_for_each(|n| writer.put(sample::rich(n)));
        assert_eq!(
            kind(put.and_then(|()| writer.commit())),
            Some(ErrorKind::Io)
        );
        writer.rollback().unwrap();
        writer.commit().unwrap();
        assert_eq!(index.reader().unwrap().stats().documents(), 0);
        assert_eq!(workloads::leftovers(&disk.image()), 0);
    }
}

#[test]
fn files_that_cannot_be_removed_stop_nothing_and_go_later() {
    let mut session = Session::new();
    (session.disk).watch(|operation, _, _| {
        (operation == Operation::Remove).then_some(Fault::Refuse(PermissionDenied))
    });
    ONE_WRITER
        .iter()
        .chain(MANY_WRITERS)
        .for_each(|&step| session.apply(step).unwrap());
    session.visible();
    assert!(workloads::leftovers(&session.disk.image()) > 30);
    session.disk.watch(|_, _, _| None);
    session.apply(Step::Commit).unwrap();
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);
}

#[test]
fn clean_up_leaves_every_file_that_lexmap_did_not_make() {
    let id = "0123456789abcdef0123456789abcdef";
    let names = [
        "notes.lxs".to_owned(),
        "lexmap.manifest.bak".to_owned(),
        format!("{id}.lxs.old"),
        format!("{id}.txt"),
        format!("{}.lxs", id.to_uppercase()),
        format!("+{}.lxd", &id[1..]),
        format!("{id}0.lxt"),
        format!("{}é.lxs", &id[1..]),
    ];
    let mut first = Session::new();
    first.open().unwrap();
    let image = names.iter().fold(first.disk.image(), |image, name| {
        image.with(name, Some(vec![1]))
    });
    let mut session = Session::on(image, first.allowed);
    ONE_WRITER
        .iter()
        .chain(MANY_WRITERS)
        .for_each(|&step| session.apply(step).unwrap());
    let image = session.disk.image();
    let kept = image
        .files()
        .filter(|(_, bytes)| *bytes == [1])
        .map(|(name, _)| name);
    assert_eq!(Vec::from_iter(kept), names);
}

#[test]
fn a_disk_that_a_killed_merge_filled_is_freed_by_the_next_writer() {
    let used = |image: &Image| image.files().map(|(_, bytes)| bytes.len()).sum::<usize>();
    let mut first = Session::new();
    [put(0, 9, 0), Step::Commit]
        .into_iter()
        .for_each(|step| first.apply(step).unwrap());
    let full = first
        .disk
        .image()
        .with(&FileKind::Segment.name(7), Some(vec![0; 50_000]));
    let (room, mut session) = (used(&full), Session::on(full, first.allowed));
    session.disk.watch(move |operation, _, image| {
        (operation == Operation::Write && used(image) >= room).then_some(Fault::Refuse(StorageFull))
    });
    [put(9, 9, 0), Step::Commit]
        .into_iter()
        .for_each(|step| session.apply(step).unwrap());
    assert_eq!(session.visible().unwrap().documents.len(), 18);
}

#[test]
fn a_backup_or_a_salvage_that_fails_leaves_all_of_the_index_or_none() {
    let mut source = Session::new();
    TWO_SEGMENTS
        .iter()
        .for_each(|&step| source.apply(step).unwrap());
    for (salvage, fails_to_read) in [(false, false), (false, true), (true, false), (true, true)] {
        for nth in 0.. {
            let (from, dest) = (Disk::from(source.disk.image()), Disk::default());
            let log = arrange(if fails_to_read { &from } else { &dest }, nth, TROUBLES[0]);
            let result = if salvage {
                repair::salvage(&from, dest.storage(), None)
                    .map(|report| assert_eq!(report.lost(), 0))
            } else {
                repair::backup(&from, dest.storage())
            };
            if result.is_ok() || workloads::open(&dest.image()).is_ok() {
                model::identify(&dest.image(), &source.allowed).unwrap();
            }
            assert!(matches!(kind(result), None | Some(ErrorKind::Io)));
            if log.lock().unwrap().is_empty() {
                break;
            }
        }
    }
}
