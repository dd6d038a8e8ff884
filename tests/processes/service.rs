//! An index as a long-running program uses it: updates, a shared reader, merges on their own
//! thread, and an index in memory.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use lexmap::{Document, ErrorKind, Index, Query, Settings, WriterOptions};

fn lamp(price: u32) -> Document {
    Document::new("lamp")
        .text("name", "Brass lamp")
        .number("price", price)
}

#[test]
fn a_writer_reads_its_own_puts_and_deletes() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    writer.put(lamp(1)).unwrap();
    assert_eq!(writer.get("lamp").unwrap(), Some(lamp(1)));
    writer.put(lamp(2)).unwrap();
    assert_eq!(writer.get("lamp").unwrap(), Some(lamp(2)));
    writer.commit().unwrap();

    assert!(writer.contains("lamp").unwrap());
    writer.delete("lamp").unwrap();
    assert!(!writer.contains("lamp").unwrap());
    writer.put(lamp(3)).unwrap();
    writer.delete_matching("brass").unwrap();
    assert_eq!(writer.get("lamp").unwrap(), None);
    writer.rollback().unwrap();
    assert_eq!(writer.get("lamp").unwrap(), Some(lamp(2)));
}

#[test]
fn many_updates_in_one_commit_lose_none_and_add_one_segment() {
    let index = Index::in_memory().unwrap();
    let mut writer = index
        .writer_with(WriterOptions::new().threads(1).auto_merge(false))
        .unwrap();
    writer.put(lamp(0)).unwrap();
    writer.commit().unwrap();
    writer
        .update(Document::new("lamp").keyword("tag", "sale"))
        .unwrap();
    let other = |n: u32| Document::new(n.to_string());
    for n in 1..=200 {
        writer.put(other(n)).unwrap();
        writer.update(other(n).number("price", n)).unwrap();
        writer
            .update(Document::new("lamp").number("price", n))
            .unwrap();
    }
    writer.commit().unwrap();
    let reader = index.reader().unwrap();
    let on_sale = Query::text("brass").filter(Query::keyword("tag", "sale"));
    assert_eq!(
        reader
            .count(on_sale.filter(Query::range("price", 200..)))
            .unwrap(),
        1
    );
    assert_eq!(reader.count(Query::range("price", 1..)).unwrap(), 201);
    assert_eq!(reader.stats().segments(), 2);
}

#[test]
fn an_update_that_would_lose_something_is_refused_and_the_writer_goes_on() {
    let price = || Document::new("lamp").number("price", 9);
    let ids_only = Index::in_memory_with(Settings::new().store_documents(false)).unwrap();
    let mut writer = ids_only.writer().unwrap();
    writer.put(lamp(1)).unwrap();
    assert_eq!(
        writer
            .update(price().text("motto", "Shine"))
            .unwrap_err()
            .kind(),
        ErrorKind::NotStored
    );
    assert_eq!(writer.get("lamp").unwrap(), Some(Document::new("lamp")));

    let mut writer = Index::in_memory().unwrap().writer().unwrap();
    assert_eq!(
        writer.update(price()).unwrap_err().kind(),
        ErrorKind::UnknownId
    );
    writer
        .put(lamp(1).unstored_text("manual", "Rewire it"))
        .unwrap();
    assert_eq!(
        writer
            .update(price().text("motto", "Shine"))
            .unwrap_err()
            .kind(),
        ErrorKind::NotStored
    );
    writer
        .update(price().unstored_text("manual", "Polish it"))
        .unwrap();
    writer
        .update(price().text("motto", "Shine").null("manual"))
        .unwrap();
    writer.commit().unwrap();
}

#[test]
fn the_shared_reader_sees_each_commit_that_has_returned() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Index::create(&folder).unwrap().writer().unwrap();
    let index = Index::open(&folder).unwrap();
    let committed = AtomicU64::new(0);
    let follow = || {
        let mut seen = 0;
        while seen < 30 {
            let at_least = committed.load(SeqCst).max(seen);
            seen = index.clone().latest().unwrap().stats().documents();
            assert!(seen >= at_least);
            thread::yield_now();
        }
    };
    thread::scope(|scope| {
        scope.spawn(follow);
        scope.spawn(follow);
        for id in 1..=30 {
            writer.put(Document::new(id.to_string())).unwrap();
            writer.commit().unwrap();
            committed.store(id, SeqCst);
        }
    });
    drop(writer);
    // Windows may refuse to remove a file that is mapped.
    if cfg!(unix) {
        std::fs::remove_dir_all(&folder).unwrap();
        assert_eq!(index.latest().unwrap_err().kind(), ErrorKind::NotFound);
    }
}

#[test]
fn an_index_in_memory_has_one_writer_and_can_be_saved() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    assert_eq!(index.writer().unwrap_err().kind(), ErrorKind::Locked);
    writer.put(lamp(1)).and_then(|()| writer.commit()).unwrap();
    let before = index.reader().unwrap();
    writer.put(lamp(2)).and_then(|()| writer.merge()).unwrap();
    assert_eq!(before.get("lamp").unwrap(), Some(lamp(1)));

    let folder = tempfile::tempdir().unwrap();
    index.check().and_then(|()| index.backup(&folder)).unwrap();
    let saved = Index::open(&folder).unwrap().reader().unwrap();
    assert_eq!(saved.get("lamp").unwrap(), Some(lamp(2)));
}

/// Whether the merge of two commits of `documents` each ran on the caller's thread.
fn merges_in_the_commit(options: WriterOptions, documents: u32) -> bool {
    let last_thread = Arc::new(Mutex::new(None));
    let noted = Arc::clone(&last_thread);
    let options =
        options.progress(move |_, _| *noted.lock().unwrap() = Some(thread::current().id()));
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer_with(options).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for id in 0..2 * documents {
        let noise = Vec::from_iter((0..1000).map(|_| rng.u8(..)));
        writer
            .put(Document::new(id.to_string()).bytes("noise", noise))
            .unwrap();
        if (id + 1) % documents == 0 {
            writer.commit().unwrap();
        }
    }
    drop(writer);
    index.wait_for_merges().unwrap();
    assert_eq!(index.reader().unwrap().stats().segments(), 1);
    // No thread is left to hold the callback.
    let last_thread = Arc::into_inner(last_thread).unwrap().into_inner().unwrap();
    last_thread.unwrap() == thread::current().id()
}

#[test]
fn merges_run_in_the_background_unless_they_are_tiny_or_the_options_forbid_it() {
    assert!(!merges_in_the_commit(WriterOptions::new(), 300));
    assert!(merges_in_the_commit(WriterOptions::new(), 3));
    assert!(merges_in_the_commit(WriterOptions::new().threads(1), 300));
    assert!(merges_in_the_commit(
        WriterOptions::new().background_merges(false),
        300
    ));
}

#[test]
fn an_error_passes_through_an_io_error() {
    let folder = tempfile::tempdir().unwrap();
    let open = || -> io::Result<Index> { Ok(Index::open(&folder)?) };
    let error = open().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::NotFound);
    assert!(error.to_string().contains("there is no index here"));
    let original: lexmap::Error = error.downcast().unwrap();
    assert_eq!(original.path(), Some(folder.path()));
}
