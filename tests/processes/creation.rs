//! An index that is created for a writer, and is to exist only if that writer commits.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::thread;

use lexmap::{Analyzer, Document, ErrorKind, Index, Result, Settings, Writer, WriterOptions};

use crate::{child, role, usage};

/// Writes a segment for each put.
fn open(path: &Path, analyzer: Analyzer) -> Result<Writer> {
    let settings = Settings::new().analyzer(analyzer);
    Writer::open_or_create(path, settings, WriterOptions::new().memory(1))
}

#[test]
fn a_writer_that_never_commits_leaves_the_path_as_it_found_it() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("new"), folder.path().to_owned()] {
        let mut writer = open(&path, Analyzer::simple()).unwrap();
        writer.put(Document::new("a")).unwrap();
        assert!(writer.is_new());
        assert_eq!(
            writer.index().writer().unwrap_err().kind(),
            ErrorKind::Locked
        );
        drop(writer);
        assert_eq!(usage(folder.path()).0, 0);
    }
}

#[test]
fn an_index_that_was_committed_or_created_outright_stays_with_its_settings() {
    let folder = tempfile::tempdir().unwrap();
    let [committed, created] = ["committed", "created"].map(|name| folder.path().join(name));
    open(&committed, Analyzer::simple())
        .unwrap()
        .commit()
        .unwrap();
    Index::create_with(&created, Settings::new().analyzer(Analyzer::simple())).unwrap();
    for path in [committed, created] {
        assert!(!open(&path, Analyzer::whitespace()).unwrap().is_new());
        assert_eq!(*Index::open(&path).unwrap().analyzer(), Analyzer::simple());
    }
}

#[test]
fn the_settings_of_a_killed_first_run_do_not_bind_the_next() {
    if let Some((_, path)) = role() {
        let mut writer = open(&path, Analyzer::simple()).unwrap();
        writer.put(Document::new("a")).unwrap();
        println!("ready");
        return drop(io::stdin().read(&mut [0]));
    }
    let folder = tempfile::tempdir().unwrap();
    let mut first = child("write", folder.path()).spawn().unwrap();
    let mut lines = BufReader::new(first.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    first.kill().and_then(|()| first.wait()).unwrap();

    let mut writer = open(folder.path(), Analyzer::whitespace()).unwrap();
    assert!(writer.is_new());
    writer.commit().unwrap();
    assert_eq!(
        *Index::open(&folder).unwrap().analyzer(),
        Analyzer::whitespace()
    );
    // The manifest and the lock.
    assert_eq!(usage(folder.path()).0, 2);
}

#[test]
fn runs_that_give_up_never_remove_the_commit_of_one_that_did_not() {
    for _ in 0..20 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index");
        let give_up = || (0..5).for_each(|_| drop(open(&path, Analyzer::simple())));
        let commit = || {
            let mut writer = open(&path, Analyzer::simple()).unwrap();
            writer.put(Document::new("kept")).unwrap();
            writer.commit().unwrap();
        };
        thread::scope(|scope| {
            scope.spawn(give_up);
            scope.spawn(commit);
            give_up();
        });
        let reader = Index::open(&path).unwrap().reader().unwrap();
        assert!(reader.contains("kept").unwrap());
    }
}
