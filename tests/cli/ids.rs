//! No document is lost to an id.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::Sandbox;

/// Indexes `input` from standard input, and gives the status and what went to standard error.
fn pipe(sandbox: &Sandbox, arguments: &str, input: &str) -> (i32, String) {
    let mut command = sandbox.command(&format!("index {arguments}"));
    let command = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn each_run_from_a_pipe_adds_to_the_last_and_an_export_keeps_the_ids() {
    let sandbox = Sandbox::new();
    pipe(&sandbox, "ix -", r#"{"text": "note"} {"text": "note"}"#);
    pipe(&sandbox, "ix - --format csv", "text\nnote\n");
    pipe(&sandbox, "ix - --format text", "note");
    sandbox.ok("delete ix -- -:4");
    pipe(&sandbox, "ix - --format text", "note");
    assert_eq!(sandbox.ids("note"), "-:1 -:2 -:3 -:5");

    pipe(&sandbox, "copy -", &sandbox.ok("export ix --source"));
    assert_eq!(sandbox.documents("copy"), sandbox.documents("ix"));
    pipe(&sandbox, "copy -", r#"{"text": "note"} {"text": "note"}"#);
    assert_eq!(sandbox.json("stats copy")["documents"], 6);
}

#[test]
fn an_id_that_an_earlier_record_was_given_is_refused_and_a_repeat_gets_a_warning() {
    let sandbox = Sandbox::new();
    let (status, message) = pipe(
        &sandbox,
        "ix -",
        r#"{"text": "a"} {"id": "-:1", "text": "b"}"#,
    );
    assert!(
        status == 1 && message.contains("earlier record"),
        "{message}"
    );
    let (status, message) = pipe(
        &sandbox,
        "ix -",
        r#"{"id": 1, "text": "a"} {"id": "1", "text": "b"}"#,
    );
    assert!(
        status == 0 && message.contains("1 record had the id of an earlier one"),
        "{message}"
    );
}

#[test]
fn a_merge_refuses_to_lose_a_document_to_an_automatic_id() {
    let sandbox = Sandbox::new();
    for (file, contents) in [
        ("in.jsonl", [r#"{"text": "fig"}"#, r#"{"text": "plum"}"#]),
        ("in.csv", ["text\nfig\n", "text\nplum\n"]),
    ] {
        let [first, second] = [0, 1].map(|n| format!("{file}-{n}"));
        for (index, content) in [&first, &second].into_iter().zip(contents) {
            sandbox.write(file, content);
            sandbox.ok(&format!("index {index} {file}"));
        }
        sandbox.says(
            &format!("merge {first} --from {second}"),
            1,
            &[&format!("{file}:1")],
        );
        sandbox.says(&format!("merge all --from {first} {second}"), 1, &["ids"]);
        sandbox.ok(&format!("merge {first}-twice --from {first} {first}"));
    }
}

#[test]
fn a_run_replaces_a_filters_matches_and_stores_metadata_in_its_one_commit() {
    let lines = r#"{"id": 1, "text": "x", "file": "a"} {"id": 2, "text": "x", "file": "b"}"#;
    let sandbox = Sandbox::indexed(lines, "--keyword file");
    let flags = "ix - --replace file=a --metadata position=7";
    assert_eq!(pipe(&sandbox, flags, r#"{"id": 3, "text": "x"} oops"#).0, 1);
    assert_eq!(sandbox.ids("x"), "1 2");
    assert_eq!(pipe(&sandbox, flags, r#"{"id": 3, "text": "x"}"#).0, 0);
    assert_eq!(sandbox.ids("x"), "2 3");
    assert_eq!(sandbox.json("stats ix")["metadata"]["position"], "7");
    sandbox.says("index ix in.jsonl --replace {}", 1, &["tests nothing"]);
    sandbox.says("delete ix 2 --metadata lexmap.cli=x", 1, &["lexmap's own"]);
}
