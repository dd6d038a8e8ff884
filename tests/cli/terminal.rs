//! What reaches a terminal or a pipe.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::Sandbox;

const HOSTILE: &str = "x\u{1b}[2J\u{9b}\u{7}\r\u{202e}\u{7f}y";

#[test]
fn no_control_character_is_printed_raw() {
    let record = json!({"id": HOSTILE, HOSTILE: format!("plum {HOSTILE}\n{HOSTILE}")}).to_string();
    let sandbox = Sandbox::indexed(&record, "--analyzer whitespace");
    sandbox.write(
        "q.jsonl",
        json!({"id": HOSTILE, "text": "plum"}).to_string(),
    );
    sandbox.write("bad.jsonl", HOSTILE);
    for (command, status) in [
        ("index ix in.jsonl", 0),
        ("search ix plum @ --explain", 0),
        ("search ix --queries q.jsonl", 0),
        ("search ix --queries q.jsonl --count", 0),
        ("get ix @", 0),
        ("export ix", 0),
        ("stats ix", 0),
        ("analyze @ --analyzer whitespace", 0),
        ("delete ix @@", 0),
        ("get ix @@", 1),
        ("stats @", 1),
        ("index ix bad.jsonl", 1),
        ("search ix --syntax @)", 1),
        ("search ix x -k @", 2),
    ] {
        for json in ["", "--json"] {
            let line = format!("{} {json}", command.replace('@', HOSTILE));
            let (output, errors) = sandbox.run(&line, status);
            let raw = |c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}';
            assert!(!(output + &errors).contains(raw), "{command} {json}");
        }
    }
    assert_eq!(sandbox.ids("plum"), HOSTILE);
}

#[test]
fn a_trec_line_has_six_columns_whatever_the_ids() {
    let sandbox = Sandbox::indexed(r#"{"id":"my file\n2","text":"plum"}"#, "");
    sandbox.write("q.jsonl", r#"{"id":"q\t1","text":"plum"}"#);
    let run = sandbox.ok("search ix --queries q.jsonl --trec");
    let columns: Vec<_> = run.split_whitespace().collect();
    assert_eq!(
        (columns.len(), &columns[..4]),
        (6, &["q%091", "Q0", "my%20file%0A2", "1"][..])
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_but_does_not_cut_indexing_short() {
    let sandbox = Sandbox::indexed(r#"{"text":"a"} {"text":"b"} {"text":"c"}"#, "");
    for line in [
        "search ix --queries in.jsonl --json",
        "export ix",
        "completions bash",
        "--help",
        "index new in.jsonl --commit-every 1 --json",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox
            .command(line)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(0), &[][..]),
            "{line}"
        );
    }
    assert_eq!(sandbox.json("stats new")["documents"], 3);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            Sandbox::new()
                .ok(&format!("completions {shell}"))
                .contains("commit-every")
        );
    }
}
