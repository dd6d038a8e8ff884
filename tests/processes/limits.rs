//! Writers and readers under the operating system's limits.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use lexmap::{Document, ErrorKind, Index, WriterOptions};

use crate::{child_by, reported, role, size, usage};

/// A child whose shell first runs `setup`.
fn limited(setup: &str, role: &str, index: &Path) -> Command {
    let script = format!("{setup} && exec \"$@\"");
    child_by(
        &["sh", "-c", &script, "sh"],
        &env::current_exe().unwrap(),
        role,
        index,
    )
}

/// What the child reported under `label`.
fn outcome(mut child: Command, label: &str) -> Vec<u64> {
    let output = child.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    reported(&output.stdout, label)
}

fn note(id: u64) -> Document {
    Document::new(id.to_string()).text("body", format!("oak elm number {id}"))
}

/// Each commit adds a document and replaces another.
fn commit_many_times(path: &Path, one_writer: bool) {
    let (index, commits) = (Index::create(path).unwrap(), size(80, 10_000));
    let (mut writer, mut reader) = (index.writer().unwrap(), index.reader().unwrap());
    let (mut most_segments, mut most_bytes) = (0, 0);
    for id in 0..commits {
        if !one_writer {
            drop(writer);
            writer = index.writer().unwrap();
        }
        writer
            .put(note(id))
            .and_then(|()| writer.put(note(id / 2)))
            .unwrap();
        writer.commit().unwrap();
        assert!(reader.refresh().unwrap());
        writer.wait_for_merges().unwrap();
        reader.refresh().unwrap();
        let (segments, (files, bytes)) = (reader.stats().segments(), usage(path));
        assert!(
            segments <= 24 && files <= 5 + 2 * segments,
            "{segments} segments, {files} files"
        );
        (most_segments, most_bytes) = (segments.max(most_segments), bytes.max(most_bytes));
    }
    assert_eq!(reader.count("oak").unwrap(), commits);
    index.check().and_then(|()| writer.merge()).unwrap();
    let merged = usage(path).1;
    // The log takes up to 2 MiB.
    assert!(
        most_bytes <= 2 * merged + (2 << 20),
        "{most_bytes} bytes for {merged}"
    );
    [commits, most_segments as u64, most_bytes, merged]
        .iter()
        .for_each(|figure| println!("figure {figure}"));
}

#[test]
fn many_small_commits_need_few_descriptors_segments_and_bytes() {
    if let Some((role, path)) = role() {
        return commit_many_times(&path, role == "one writer");
    }
    for role in ["one writer", "new writers"] {
        let folder = tempfile::tempdir().unwrap();
        let figures = outcome(limited("ulimit -n 64", role, folder.path()), "figure");
        let [commits, segments, bytes, merged] = figures.try_into().unwrap();
        println!(
            "{role}: {commits} commits, at most {segments} segments and {bytes} bytes; {merged} merged"
        );
    }
}

#[test]
fn one_commit_may_have_more_segments_than_there_are_descriptors() {
    if let Some((_, path)) = role() {
        let index = Index::create(path).unwrap();
        let mut writer = index
            .writer_with(WriterOptions::new().memory(1).auto_merge(false))
            .unwrap();
        (0..100)
            .try_for_each(|id| writer.put(note(id)))
            .and_then(|()| writer.commit())
            .unwrap();
        println!("segments {}", index.reader().unwrap().stats().segments());
        return writer.merge().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        outcome(limited("ulimit -n 64", "write", folder.path()), "segments"),
        [100]
    );
}

#[test]
fn a_write_that_the_system_refuses_loses_only_its_own_commit() {
    if let Some((_, path)) = role() {
        let index = Index::create(path).unwrap();
        let mut writer = index.writer().unwrap();
        writer.put(note(0)).and_then(|()| writer.commit()).unwrap();
        let refused = (1..20_000)
            .try_for_each(|id| writer.put(note(id)))
            .and_then(|()| writer.commit());
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Io);
        writer
            .rollback()
            .and_then(|()| writer.put(note(1)))
            .and_then(|()| writer.commit())
            .unwrap();
        return println!(
            "documents {}",
            index.reader().unwrap().count("oak").unwrap()
        );
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        outcome(
            limited("trap '' XFSZ; ulimit -f 160", "write", folder.path()),
            "documents"
        ),
        [2]
    );
    // The manifest, the log, the lock, and the one segment that the two commits were merged into.
    assert_eq!(usage(folder.path()).0, 4);
}

#[test]
fn a_read_only_folder_can_be_searched_and_checked() {
    if let Some((_, path)) = role() {
        let refusal = fs::write(path.join("probe"), "").unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::PermissionDenied);
        let index = Index::open(path).unwrap();
        index.check().unwrap();
        assert_eq!(index.writer().unwrap_err().kind(), ErrorKind::Io);
        return println!("found {}", index.reader().unwrap().count("oak").unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut program) = (folder.path().join("index"), env::current_exe().unwrap());
    let mut writer = Index::create(&path).unwrap().writer().unwrap();
    (0..9)
        .try_for_each(|id| writer.put(note(id % 8)))
        .and_then(|()| writer.commit())
        .unwrap();
    drop(writer);
    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    path.read_dir()
        .unwrap()
        .for_each(|entry| set_mode(&entry.unwrap().path(), 0o444));
    set_mode(&path, 0o555);
    set_mode(folder.path(), 0o755);

    // Permissions do not bind root, so the child is then nobody, who needs a program in reach. A
    // copy made by this process could not be run while another test's child shared its descriptor.
    let is_root = path.metadata().unwrap().uid() == 0;
    if is_root {
        let copy = folder.path().join("program");
        assert!(
            Command::new("cp")
                .args([&program, &copy])
                .status()
                .unwrap()
                .success()
        );
        set_mode(&copy, 0o755);
        program = copy;
    }
    let mut reader = child_by(&[], &program, "read", &path);
    if is_root {
        reader.uid(65_534).current_dir(&folder);
    }
    assert_eq!(outcome(reader, "found"), [8]);
    set_mode(&path, 0o755);
}
