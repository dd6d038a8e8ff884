//! Writers that wait for each other, and merges that keep none of them waiting.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use lexmap::{Document, ErrorKind, Index, Writer, WriterOptions};

use crate::{child, role, size};

fn for_ever() -> WriterOptions {
    WriterOptions::new().lock_timeout(Duration::MAX)
}

/// Adds one to a counter, in a commit that also puts `id`.
fn count(index: &Index, id: String) {
    let mut writer = index.writer_with(for_ever()).unwrap();
    let counted = writer.metadata("count").map_or(0, <[u8]>::len);
    writer.set_metadata("count", vec![0; counted + 1]).unwrap();
    let noise = Vec::from_iter((0..6000).map(|_| fastrand::u8(..)));
    let document = Document::new(id).text("body", "oak").bytes("noise", noise);
    writer.put(document).and_then(|()| writer.commit()).unwrap();
}

#[test]
fn processes_and_threads_take_turns_from_the_first_commit_and_lose_none() {
    let each = size(25, 1000);
    if let Some((name, path)) = role() {
        let index = Index::open_or_create(path).unwrap();
        let work = |thread| (0..each).for_each(|n| count(&index, format!("{name} {thread} {n}")));
        thread::scope(|scope| drop([0, 1].map(|thread| scope.spawn(move || work(thread)))));
        return index.close().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    for writer in ["a", "b", "c"].map(|name| child(name, &path).spawn().unwrap()) {
        assert!(writer.wait_with_output().unwrap().status.success());
    }
    let index = Index::open(&path).unwrap();
    index.check().unwrap();
    let reader = index.reader().unwrap();
    assert_eq!(reader.count("oak").unwrap(), 6 * each as u64);
    assert_eq!(reader.metadata("count").unwrap().len(), 6 * each);
    assert!(reader.stats().segments() <= 33);
}

#[test]
fn a_thread_that_would_wait_for_itself_fails_at_once_by_any_path() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(&folder).unwrap();
    let refuse = |index: &Index| {
        let error = index.writer_with(for_ever()).unwrap_err();
        assert!(error.kind() == ErrorKind::Locked && error.to_string().contains("this thread"));
    };
    let mut writer = index.writer().unwrap();
    refuse(&index);
    let detour = folder
        .path()
        .join("..")
        .join(folder.path().file_name().unwrap());
    refuse(&Index::open(detour).unwrap());

    // A writer that has moved on is the other thread's, and this one waits for it.
    let (moved, has_moved) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            writer.put(Document::new("a")).unwrap();
            refuse(&index);
            moved.send(()).unwrap();
            writer.commit().unwrap();
            drop(writer);
        });
        has_moved.recv().unwrap();
        assert!(
            index
                .writer_with(for_ever())
                .unwrap()
                .contains("a")
                .unwrap()
        );
    });
}

#[test]
fn a_wait_ends_at_its_timeout_or_when_it_is_cancelled() {
    static POLLS: AtomicU32 = AtomicU32::new(0);
    let index = Index::in_memory().unwrap();
    let _writer = index.writer().unwrap();
    for (options, kind) in [
        (for_ever().lock_timeout(Duration::ZERO), ErrorKind::Locked),
        (
            for_ever().lock_timeout(Duration::from_millis(20)),
            ErrorKind::Locked,
        ),
        (
            for_ever().cancel_flag(Arc::new(AtomicBool::new(true))),
            ErrorKind::Cancelled,
        ),
        (
            for_ever().cancel_when(|| POLLS.fetch_add(1, SeqCst) == 9),
            ErrorKind::Cancelled,
        ),
    ] {
        let index = index.clone();
        let waiter = thread::spawn(move || index.writer_with(options).unwrap_err().kind());
        assert_eq!(waiter.join().unwrap(), kind);
    }
}

#[test]
fn a_handle_merges_even_small_segments_in_the_background() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(&folder).unwrap();
    let (caller, elsewhere) = (thread::current().id(), Arc::new(AtomicBool::new(false)));
    let noted = Arc::clone(&elsewhere);
    let options = WriterOptions::new().threads(2).progress(move |_, _| {
        noted.fetch_or(thread::current().id() != caller, SeqCst);
    });
    for id in 0..36 {
        let mut writer = index.writer_with(options.clone()).unwrap();
        writer
            .put(Document::new(id.to_string()).text("body", "oak"))
            .unwrap();
        writer.commit().unwrap();
    }
    index.close().and_then(|()| index.check()).unwrap();
    let stats = index.reader().unwrap().stats();
    assert!(elsewhere.load(SeqCst) && stats.documents() == 36 && stats.segments() < 16);
}

/// An index of two segments, whose merge has begun and goes on once the sender is dropped.
fn with_paused_merge(path: &Path) -> (Index, mpsc::Sender<()>) {
    let ((began, has_begun), (resume, resumed)) = (mpsc::channel(), mpsc::channel());
    let resumed = Mutex::new(resumed);
    let options = WriterOptions::new().threads(2).progress(move |_, _| {
        let _ = began.send(());
        let _ = resumed.lock().unwrap().recv();
    });
    let index = Index::create(path).unwrap();
    for id in ["a", "b"] {
        let mut writer = index.writer_with(options.clone()).unwrap();
        let noise = Vec::from_iter((0..300_000).map(|_| fastrand::u8(..)));
        writer.put(Document::new(id).bytes("noise", noise)).unwrap();
        writer.put(Document::new(id.repeat(2))).unwrap();
        writer.commit().unwrap();
    }
    has_begun.recv().unwrap();
    (index, resume)
}

fn impatient(path: &Path) -> Writer {
    let options = WriterOptions::new().lock_timeout(Duration::ZERO);
    Index::open(path).unwrap().writer_with(options).unwrap()
}

#[test]
fn a_merge_keeps_no_writer_out_and_keeps_what_they_commit() {
    let folder = tempfile::tempdir().unwrap();
    let (index, resume) = with_paused_merge(folder.path());
    let mut other = impatient(folder.path());
    other.delete("aa").and_then(|()| other.commit()).unwrap();
    drop((other, resume));
    index.close().and_then(|()| index.check()).unwrap();
    let stats = index.reader().unwrap().stats();
    assert_eq!((stats.documents(), stats.segments()), (3, 1));
}

#[test]
fn closing_a_handle_does_not_wait_for_a_writer_that_stays_open() {
    let folder = tempfile::tempdir().unwrap();
    let (index, resume) = with_paused_merge(folder.path());
    let _other = impatient(folder.path());
    drop(resume);
    thread::scope(|scope| drop(scope.spawn(|| index.close().unwrap())));
    assert_eq!(index.reader().unwrap().stats().segments(), 2);
    let names = folder
        .path()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(
        names
            .filter(|name| name.to_string_lossy().ends_with(".lxs"))
            .count(),
        2
    );
}
