//! What a forked child may do with the handles that it inherits.
//!
//! Each test forks from a process of its own, where no other test's thread can hold a lock.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use lexmap::{Document, ErrorKind, Index, Settings, Writer, WriterOptions};

use crate::{child, role};

/// Runs `in_child` on the child's copy of `inherited`, and gives back the parent's.
fn fork<T>(inherited: T, in_child: impl FnOnce(T)) -> T {
    // SAFETY: the child runs only `in_child`, and leaves without running the parent's exit code.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| in_child(inherited)));
        // SAFETY: it takes any status.
        unsafe { libc::_exit(outcome.is_err().into()) }
    }
    let mut status = -1;
    // SAFETY: `status` is valid for the call.
    assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
    assert_eq!(status, 0, "the child failed");
    inherited
}

fn alone(test: fn(&Path)) {
    if let Some((_, path)) = role() {
        return test(&path);
    }
    let folder = tempfile::tempdir().unwrap();
    let output = child("parent", folder.path()).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Enough text to start the writer's threads.
fn put_many(writer: &mut Writer, ids: std::ops::Range<u32>) {
    for id in ids {
        let body = format!("oak w{id} {}", "elm ash fir ".repeat(20));
        writer
            .put(Document::new(id.to_string()).text("body", body))
            .unwrap();
    }
}

#[test]
fn a_child_can_read_but_cannot_use_or_harm_its_parents_writer() {
    alone(|path| {
        let index = Index::create(path).unwrap();
        let mut writer = index.writer_with(WriterOptions::new().threads(4)).unwrap();
        for ids in [0..2000, 2000..4000] {
            put_many(&mut writer, ids);
            writer.commit().unwrap();
        }
        // A merge is started, one segment is flushed, and workers hold the rest.
        put_many(&mut writer, 4000..4010);
        writer.delete_matching("w4000").unwrap();
        put_many(&mut writer, 4010..6000);
        let reader = index.latest().unwrap();

        let mut writer = fork(writer, |mut writer| {
            let calls = [
                writer.put(Document::new("child")),
                writer.delete("1"),
                writer.delete_matching("oak").map(drop),
                writer.get("1").map(drop),
                writer.set_metadata("key", "value"),
                writer.merge_from(&[]),
                writer.commit(),
                writer.merge(),
                writer.wait_for_merges(),
                writer.rollback(),
            ];
            for error in calls.map(Result::unwrap_err) {
                assert_eq!(error.kind(), ErrorKind::WriterStopped);
                assert!(error.to_string().contains("forked"));
            }
            drop(writer);
            for reader in [reader, index.latest().unwrap(), index.reader().unwrap()] {
                assert_eq!(reader.count("oak").unwrap(), 4000);
            }
        });

        assert_eq!(index.writer().unwrap_err().kind(), ErrorKind::Locked);
        writer.commit().unwrap();
        index.check().unwrap();
        assert_eq!(index.reader().unwrap().count("oak").unwrap(), 5999);
    });
}

#[test]
fn a_child_writes_through_a_handle_that_is_merging_in_its_parent() {
    alone(|path| {
        let index = Index::create(path).unwrap();
        let commit = |index: &Index, ids| {
            let mut writer = index.writer_with(WriterOptions::new().threads(2)).unwrap();
            put_many(&mut writer, ids);
            writer.commit().unwrap();
        };
        commit(&index, 0..4000);
        commit(&index, 4000..8000);
        let index = fork(index, |index| {
            commit(&index, 8000..8001);
            index.close().unwrap();
        });
        commit(&index, 8001..8002);
        index.close().and_then(|()| index.check()).unwrap();
        assert_eq!(index.latest().unwrap().count("oak").unwrap(), 8002);
    });
}

#[test]
fn a_child_leaves_its_parents_provisional_index_in_place() {
    alone(|path| {
        let writer = Writer::open_or_create(path, Settings::new(), WriterOptions::new()).unwrap();
        let mut writer = fork(writer, drop);
        put_many(&mut writer, 0..1);
        writer.commit().unwrap();
        assert!(
            Index::open(path)
                .unwrap()
                .reader()
                .unwrap()
                .contains("0")
                .unwrap()
        );
    });
}
