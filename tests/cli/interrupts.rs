//! Ctrl-C, and runs that fail: each leaves things as they were.
#![cfg(unix)]

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::sandbox::{Sandbox, wait_until};

fn interrupt(child: &Child) {
    let mut kill = Command::new("kill");
    assert!(
        kill.args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = sandbox.path(folder).read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn ctrl_c_removes_a_first_index_and_commits_none_of_a_pipe_that_it_also_ends() {
    for closes_pipe in [false, true] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("index ix - --analyzer simple");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take();
        writeln!(input.as_ref().unwrap(), r#"{{"id":"a","text":"x"}}"#).unwrap();
        wait_until(|| sandbox.path("ix/lexmap.manifest").exists());
        interrupt(&child);
        input.take_if(|_| closes_pipe);
        assert_eq!(child.wait().unwrap().signal(), Some(2));
        assert!(!sandbox.path("ix").exists());
    }
}

#[test]
fn a_killed_first_index_does_not_contradict_the_retry() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("index ix - --analyzer simple");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    wait_until(|| sandbox.path("ix/lexmap.manifest").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.write("in.jsonl", r#"{"id":"a","text":"cats"}"#);
    sandbox.ok("index ix in.jsonl --analyzer standard");
    assert_eq!(sandbox.ids("cat"), "a");
}

#[test]
fn ctrl_c_leaves_an_earlier_export_whole_and_no_temporary_file() {
    let sandbox = Sandbox::indexed(r#"{"id":"a","text":"oak elm"}"#, "");
    sandbox.write("out/m.svm", "earlier");
    // The export waits at this pipe until the test opens it, with the matrix already written.
    let pipe = sandbox.path("out/m.svm.ids.json");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let before = names(&sandbox, "out");
    let mut command = sandbox.command("vectors ix --format svmlight --out out/m.svm");
    let mut child = command.spawn().unwrap();
    wait_until(|| names(&sandbox, "out").len() > before.len());
    interrupt(&child);
    let _reader = std::fs::File::options()
        .read(true)
        .write(true)
        .open(pipe)
        .unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(names(&sandbox, "out"), before);
    assert_eq!(
        std::fs::read(sandbox.path("out/m.svm")).unwrap(),
        b"earlier"
    );
}
