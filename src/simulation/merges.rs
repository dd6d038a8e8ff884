//! Background merges, stopped at chosen points while the writer goes on.

use std::io::ErrorKind::StorageFull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::session::Session;
use super::session::Step::{self, *};
use super::workloads::{self, put};
use super::{model, size};
use crate::commit::snapshot::Snapshot;
use crate::storage::simulated::{Disk, Fault, Operation};
use crate::{Analyzer, Document, ErrorKind, Index, Settings, WriterOptions};

fn run(session: &mut Session, steps: &[Step]) {
    for &step in steps {
        session.apply(step).unwrap();
        session.visible();
    }
}

fn segments(disk: &Disk) -> usize {
    let index = workloads::open(&disk.image()).unwrap();
    index.reader().unwrap().stats().segments()
}

/// Two segments of six documents, whose merge has written part of its file.
fn with_merge_in_flight() -> Session {
    let mut session = Session::new();
    run(
        &mut session,
        &[
            MergeInBackground,
            put(0, 6, 0),
            Commit,
            put(6, 6, 0),
            Commit,
            Advance(2),
        ],
    );
    assert_eq!(session.merging, 2);
    assert_eq!(workloads::leftovers(&session.disk.image()), 1);
    session
}

/// Commits `count` segments of one document each, from the id `first` on, and merges none.
fn commit_singly(session: &mut Session, first: u8, count: u8) {
    for id in first..first + count {
        session.apply(put(id, 1, 0)).unwrap();
        session.apply(Commit).unwrap();
    }
}

#[test]
fn a_commit_or_a_rollback_spares_a_running_merges_file() {
    let mut session = with_merge_in_flight();
    run(&mut session, &[Note(1), Commit, Delete(0), Rollback]);
    assert_eq!(session.merging, 2);
    assert_eq!(workloads::leftovers(&session.disk.image()), 1);
    run(&mut session, &[WaitForMerges]);
    assert_eq!(segments(&session.disk), 1);
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);
}

#[test]
fn a_merge_publishes_no_uncommitted_change_and_spares_its_files() {
    for ending in [Commit, Rollback] {
        let mut session = with_merge_in_flight();
        let flushing = DeleteMatching(0);
        run(
            &mut session,
            &[Note(1), put(3, 250, 1), flushing, WaitForMerges],
        );
        assert_eq!(segments(&session.disk), 1);
        assert_eq!(workloads::leftovers(&session.disk.image()), 1);
        run(&mut session, &[ending, Commit, WaitForMerges]);
    }
}

#[test]
fn deletes_and_replacements_that_arrive_during_a_merge_are_kept() {
    let cases: [(&[Step], usize); 3] = [
        (&[Delete(1), Delete(11), put(7, 1, 1)], 10),
        (&[put(0, 6, 1), Delete(7)], 11),
        (&[put(0, 12, 1)], 12),
    ];
    for (changes, documents) in cases {
        let mut session = with_merge_in_flight();
        run(&mut session, changes);
        run(&mut session, &[Commit, WaitForMerges]);
        assert_eq!(session.visible().unwrap().documents.len(), documents);
        assert_eq!(workloads::leftovers(&session.disk.image()), 0);
    }
}

#[test]
fn updates_that_arrive_during_a_merge_are_kept() {
    let update = |id, version| Update { id, version };
    for ending in [Commit, Rollback] {
        let mut session = Session::new();
        run(&mut session, &[MergeInBackground, put(0, 6, 0), Commit]);
        run(
            &mut session,
            &[Delete(0), update(1, 1), update(2, 1), put(6, 6, 0), Commit],
        );
        run(&mut session, &[Advance(2)]);
        assert_eq!(session.merging, 2);
        run(
            &mut session,
            &[update(1, 2), update(7, 2), Delete(8), Commit],
        );
        run(
            &mut session,
            &[update(3, 3), UpdateMatching(0), WaitForMerges],
        );
        assert_eq!(segments(&session.disk), 1);
        run(&mut session, &[ending, Commit, Merge]);
    }
}

#[test]
fn any_schedule_gives_the_documents_of_the_model() {
    let mut steps_in_flight = 0;
    for seed in 0..size(30, 2000) {
        let mut session = Session::new();
        for step in workloads::random(2 * seed + 1) {
            let is_in_flight = session.merging > 0;
            steps_in_flight += usize::from(is_in_flight && !matches!(step, Advance(_)));
            run(&mut session, &[step]);
        }
        assert_eq!(workloads::leftovers(&session.disk.image()), 0);
    }
    println!("steps taken with a merge in flight: {steps_in_flight}");
    assert!(steps_in_flight > 0);
}

#[test]
fn another_handle_commits_beside_a_merge_and_spares_its_file() {
    let mut session = with_merge_in_flight();
    run(
        &mut session,
        &[
            TakeTurns(0),
            Delete(1),
            Update { id: 7, version: 1 },
            Commit,
            TakeTurns(0),
        ],
    );
    assert_eq!((session.merging, segments(&session.disk)), (2, 2));
    assert_eq!(workloads::leftovers(&session.disk.image()), 1);
    run(&mut session, &[TakeTurns(9)]);
    assert_eq!((session.merging, segments(&session.disk)), (0, 1));
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);
}

#[test]
fn a_merge_whose_inputs_another_handle_has_merged_leaves_no_document_twice() {
    let mut session = with_merge_in_flight();
    run(&mut session, &[TakeTurns(0), put(12, 6, 0), Commit]);
    assert_eq!(segments(&session.disk), 1);
    run(&mut session, &[TakeTurns(9)]);
    assert_eq!((session.merging, segments(&session.disk)), (0, 1));
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);
}

#[test]
fn a_purge_voids_the_merge_of_another_handle_and_removes_its_file() {
    let mut session = with_merge_in_flight();
    run(&mut session, &[TakeTurns(0), Delete(1), Purge]);
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);
    run(&mut session, &[TakeTurns(9)]);
    let stats = workloads::open(&session.disk.image())
        .unwrap()
        .reader()
        .unwrap()
        .stats();
    assert_eq!(
        (session.merging, stats.segments(), stats.deleted()),
        (0, 2, 0)
    );
}

#[test]
fn a_long_merge_stands_aside_for_a_short_one() {
    let mut session = Session::new();
    run(&mut session, &[MergeInBackground]);
    commit_singly(&mut session, 0, 16);
    run(&mut session, &[Advance(1)]);
    commit_singly(&mut session, 16, 2);
    assert_eq!(session.merging, 16);
    run(&mut session, &[Advance(1)]);
    assert_eq!(session.merging, 18);
    while session.merging == 18 {
        run(&mut session, &[Advance(1)]);
    }
    assert_eq!(session.merging, 16);
    assert_eq!(segments(&session.disk), 17);
}

#[test]
fn merges_that_fall_behind_hold_up_the_writer() {
    let mut session = Session::new();
    run(&mut session, &[MergeInBackground]);
    // The merge thread gets a turn only when a commit waits for it.
    for id in 0..120 {
        commit_singly(&mut session, id, 1);
        assert!(segments(&session.disk) - session.merging <= 33);
        assert!(id > 32 || segments(&session.disk) == usize::from(id) + 1);
    }
    // Each merge under way has at most a quarter of the last one's 33 inputs.
    assert!(segments(&session.disk) <= 33 + 33 + 8 + 2);
    session.visible();
}

#[test]
fn writers_that_are_killed_before_they_merge_leave_no_pile_of_segments() {
    let mut session = Session::new();
    for id in 0..40 {
        session.apply(MergeInBackground).unwrap();
        commit_singly(&mut session, id, 1);
        session = Session::on(session.disk.image(), session.allowed.clone());
        assert!(segments(&session.disk) <= 33);
    }
}

#[test]
fn dropping_the_writer_finishes_its_merges() {
    let mut session = with_merge_in_flight();
    run(&mut session, &[put(12, 6, 0), Commit, Delete(0)]);
    session.writer = None;
    assert_eq!(segments(&session.disk), 1);
    assert_eq!(session.visible().unwrap().documents.len(), 18);
}

#[test]
fn the_next_commit_reports_a_failed_merge_and_keeps_its_changes() {
    let mut session = with_merge_in_flight();
    session.disk.watch(|operation, _, _| {
        (operation == Operation::Write).then_some(Fault::Refuse(StorageFull))
    });
    let mut writer = session.writer.take().unwrap();
    writer.scheduler().advance(9);
    session.disk.watch(|_, _, _| None);
    assert_eq!(workloads::leftovers(&session.disk.image()), 0);

    writer.put(model::document(12, 0)).unwrap();
    let error = writer.commit().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains("a background merge failed"));
    session.visible();

    writer.commit().unwrap();
    writer.wait_for_merges().unwrap();
    let stats = writer.index().reader().unwrap().stats();
    assert_eq!((stats.documents(), stats.segments()), (13, 1));
}

/// Commits two segments under `options`, and gives the outcome of their merge.
fn merge_in_background(
    disk: &Disk,
    options: WriterOptions,
    before: impl Fn(),
) -> crate::Result<()> {
    let index = Index::create_in(disk.storage(), Settings::new())?;
    let mut writer = index.writer_with(options.threads(1))?;
    writer.scheduler().step_by_hand();
    for id in ["a", "b"] {
        writer.put(Document::new(id).text("body", "oak"))?;
        writer.commit()?;
    }
    assert_eq!(writer.scheduler().advance(1), 2);
    before();
    writer.wait_for_merges()
}

#[test]
fn a_panic_in_the_progress_callback_is_a_failed_merge() {
    let disk = Disk::default();
    let options = WriterOptions::new().progress(|done, all| assert!(done < all));
    let error = merge_in_background(&disk, options, || ()).unwrap_err();
    assert!(error.to_string().contains("panicked"));
    assert_eq!(segments(&disk), 2);
    assert_eq!(workloads::leftovers(&disk.image()), 0);
}

#[test]
fn a_cancel_flag_stops_a_merge_wherever_it_runs() {
    let disk = Disk::default();
    let flag = Arc::new(AtomicBool::new(false));
    let options = WriterOptions::new().cancel_flag(Arc::clone(&flag));
    merge_in_background(&disk, options.clone(), || flag.store(true, SeqCst)).unwrap();
    assert_eq!(segments(&disk), 2);

    let index = Index::open_in(disk.storage()).unwrap();
    let mut writer = index.writer_with(options).unwrap();
    assert_eq!(writer.merge().unwrap_err().kind(), ErrorKind::Cancelled);
    flag.store(false, SeqCst);
    writer.rollback().unwrap();
    assert_eq!(workloads::leftovers(&disk.image()), 0);
    writer.merge().unwrap();
    assert_eq!(segments(&disk), 1);
}

#[test]
fn no_merge_mixes_two_versions_of_the_analyzer() {
    let create = |disk: &Disk, version| {
        let analyzer = Analyzer::standard().at_version(version);
        let settings = Settings::new().analyzer(analyzer).store_documents(false);
        let index = Index::create_in(disk.storage(), settings).unwrap();
        index.writer_with(WriterOptions::new().threads(1)).unwrap()
    };
    let disk = Disk::default();
    let mut writer = create(&disk, 2);
    writer.scheduler().step_by_hand();
    for id in 0..4 {
        let mut old = create(&Disk::default(), 1);
        old.put(model::document(id, 0))
            .and_then(|()| old.commit())
            .unwrap();
        writer.merge_from(&[old.index().reader().unwrap()]).unwrap();
        writer
            .put(model::document(id + 4, 0))
            .and_then(|()| writer.commit())
            .unwrap();
    }
    writer.wait_for_merges().unwrap();
    let segments = Snapshot::load(&disk, None).unwrap().segments;
    let mut found = Vec::from_iter(
        segments
            .iter()
            .map(|segment| (segment.analyzer_version(), segment.documents())),
    );
    found.sort_unstable();
    assert_eq!(found, [(1, 4), (2, 4)]);
}
