//! Kills a writer at random moments, while other processes read.
//!
//! Commit `n` puts a window of documents and records `n`, so that `n` alone says what a reader must
//! see.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use lexmap::{Document, ErrorKind, Index, Query, Reader, Value};

use crate::{child, reported, role, size, usage};

const IDS: u64 = 60;
const PUTS: u64 = 7;

fn last_commit(metadata: Option<&[u8]>) -> u64 {
    metadata.map_or(0, |bytes| u64::from_le_bytes(bytes.try_into().unwrap()))
}

fn ids_of(commit: u64) -> impl Iterator<Item = String> {
    (0..PUTS).map(move |n| ((commit * PUTS + n) % IDS).to_string())
}

fn write(path: &Path) {
    let mut writer = Index::open(path).unwrap().writer().unwrap();
    println!("open");
    // It ends by itself if the test has died.
    let parent = thread::spawn(|| io::stdin().read(&mut [0]));
    for commit in
        (last_commit(writer.metadata("commit")) + 1..).take_while(|_| !parent.is_finished())
    {
        for id in ids_of(commit) {
            let text = format!("oak c{commit} {}", "elm ash ".repeat(200));
            writer
                .put(
                    Document::new(id)
                        .text("body", text)
                        .number("commit", commit),
                )
                .unwrap();
        }
        writer.delete(&format!("marker{}", commit - 1)).unwrap();
        writer
            .put(Document::new(format!("marker{commit}")).keyword("is", "marker"))
            .unwrap();
        writer.set_metadata("commit", commit.to_le_bytes()).unwrap();
        match commit % 11 {
            0 => writer.merge().unwrap(),
            _ => writer.commit().unwrap(),
        }
        println!("committed {commit}");
    }
}

/// Gives the reader's commit, having made sure that it sees all of it and nothing else.
fn verify(reader: &Reader) -> u64 {
    let commit = last_commit(reader.metadata("commit"));
    let mut expected = std::collections::BTreeMap::new();
    for earlier in commit.saturating_sub(IDS) + 1..=commit {
        expected.extend(ids_of(earlier).map(|id| (id, earlier)));
    }
    assert_eq!(reader.count("oak").unwrap(), expected.len() as u64);
    for (id, version) in expected {
        let document = reader.get(&id).unwrap().unwrap();
        assert_eq!(document.get("commit"), Some(&Value::Number(version.into())));
    }
    if commit > 0 {
        assert_eq!(
            reader.search(format!("c{commit}"), 99).unwrap().len() as u64,
            PUTS
        );
        let markers = reader.search(Query::keyword("is", "marker"), 9).unwrap();
        assert_eq!(
            Vec::from_iter(markers.iter().map(|hit| hit.id())),
            [format!("marker{commit}")]
        );
    }
    commit
}

/// Takes snapshots in the way that `role` names, until its input ends.
fn read(role: &str, path: &Path) {
    let parent = thread::spawn(|| io::stdin().read(&mut [0]));
    let (mut reader, mut seen, mut snapshots) =
        (Index::open(path).unwrap().reader().unwrap(), 0, 0);
    while !parent.is_finished() {
        match (role, snapshots % 16) {
            ("refresh", _) => drop(reader.refresh().unwrap()),
            (_, 0) => {
                let (index, copy) = (Index::open(path).unwrap(), tempfile::tempdir().unwrap());
                index.check().and_then(|()| index.backup(&copy)).unwrap();
                reader = Index::open(&copy).unwrap().reader().unwrap();
            }
            _ => reader = Index::open(path).unwrap().reader().unwrap(),
        }
        let commit = verify(&reader);
        assert!(commit >= seen, "went back from {seen} to {commit}");
        (seen, snapshots) = (commit, snapshots + 1);
        thread::sleep(Duration::from_micros(500));
    }
    println!("snapshots {snapshots}");
}

#[test]
fn a_killed_writer_loses_no_commit_and_troubles_no_reader() {
    match role() {
        Some((role, path)) if role == "write" => return write(&path),
        Some((role, path)) => return read(&role, &path),
        None => {}
    }
    let folder = tempfile::tempdir().unwrap();
    let (index, mut rng) = (Index::create(&folder).unwrap(), fastrand::Rng::with_seed(6));
    let readers = ["open", "refresh"].map(|role| child(role, folder.path()).spawn().unwrap());
    let (kills, mut commit, mut pace) = (size(16, 2000), 0, Duration::ZERO);
    for kill in 0..kills {
        let mut writer = child("write", folder.path()).spawn().unwrap();
        let (mut output, mut printed) = (BufReader::new(writer.stdout.take().unwrap()), Vec::new());
        let mut wait_for = |start: &str| {
            let (began, mut line) = (Instant::now(), String::new());
            while !line.starts_with(start) {
                line.clear();
                assert!(
                    output.read_line(&mut line).unwrap() > 0,
                    "the writer failed"
                );
                printed.extend_from_slice(line.as_bytes());
            }
            began.elapsed()
        };
        // The kill comes at any time in a span of two commits, however fast the disk is. Every
        // fourth comes around the start, when the writer recovers from the last.
        let span = match kill % 4 {
            3 => pace,
            _ => {
                pace = wait_for("open");
                let impatient = lexmap::WriterOptions::new().lock_timeout(Duration::ZERO);
                assert_eq!(
                    index.writer_with(impatient).unwrap_err().kind(),
                    ErrorKind::Locked
                );
                wait_for("committed") * 2
            }
        };
        thread::sleep(span.mul_f64(rng.f64()));
        assert!(writer.try_wait().unwrap().is_none(), "the writer failed");
        writer.kill().and_then(|()| writer.wait()).unwrap();

        output.read_to_end(&mut printed).unwrap();
        let acknowledged = reported(&printed, "committed").pop().unwrap_or(commit);
        index.check().unwrap();
        commit = verify(&index.reader().unwrap());
        assert!((acknowledged..=acknowledged + 1).contains(&commit));
    }
    let snapshots = readers.map(|reader| {
        let output = reader.wait_with_output().unwrap();
        assert!(output.status.success());
        reported(&output.stdout, "snapshots")[0]
    });
    println!("{kills} kills, {commit} commits, {snapshots:?} snapshots");
    assert!(snapshots.iter().all(|&count| count > 0));
    index.writer().unwrap().merge().unwrap();
    // The lock, the manifest, one segment, and the queue if a writer has had to wait for long.
    let queues = usize::from(folder.path().join("lexmap.queue").exists());
    assert_eq!(usage(folder.path()).0, 3 + queues);
}
