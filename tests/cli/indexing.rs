//! Ids, field kinds, what an index remembers, and when it commits.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn the_id_is_id_then_underscore_id_then_the_row() {
    let lines = r#"{"_id":"x","id":12345678901234567890123,"t":"w"} {"_id":"b","t":"w"}

        {"t":"w"}"#;
    let sandbox = Sandbox::indexed(lines, "--text t");
    assert_eq!(sandbox.ids("w"), "12345678901234567890123 b in.jsonl:3");
}

#[test]
fn the_id_is_searchable_only_if_text_names_it() {
    for (flags, found) in [("", ""), ("--text id,t", "A-7")] {
        let sandbox = Sandbox::indexed(r#"{"id":"A-7","t":"w"}"#, flags);
        assert_eq!(sandbox.ids("A-7"), found);
    }
}

#[test]
fn fields_come_back_in_order_with_their_exact_values() {
    let line =
        r#"{"id":"a","z":"1","by":{"name":"Ann"},"tags":["x","y"],"n":1.50,"ok":true,"no":null}"#;
    let sandbox = Sandbox::indexed(line, "--keyword tags");
    let fields = r#"{"z":"1","by.name":"Ann","tags":["x","y"],"n":1.50,"ok":true}"#;
    assert_eq!(
        sandbox.ok("get ix a --json"),
        format!("{{\"id\":\"a\",\"fields\":{fields}}}\n")
    );
    assert_eq!(
        [sandbox.ids("ann"), sandbox.ids("x"), sandbox.ids("true")],
        ["a", "", ""]
    );
    sandbox.says("get ix A", 1, &["no document", "\"A\""]);
}

#[test]
fn later_runs_need_not_repeat_the_flags() {
    let flags = "--id sku --text name --keyword tag --number price --analyzer simple";
    let sandbox = Sandbox::indexed(r#"{"sku":"a","name":"lamps","tag":"x","price":5}"#, flags);
    sandbox.write("more.csv", "SKU,Name,Tag,Price,Note\nb,lamps,y,7,secret\n");
    sandbox.ok("index ix more.csv");
    sandbox.ok(&format!("index ix more.csv {flags}"));
    assert_eq!(sandbox.ids("lamps --filter tag=y --filter price>6"), "b");
    assert_eq!([sandbox.ids("lamp"), sandbox.ids("secret")], ["", ""]);
    for flag in [
        "--id name",
        "--text note",
        "--keyword price",
        "--analyzer standard",
        "--language de",
        "--no-store",
    ] {
        sandbox.says(
            &format!("index ix more.csv {flag}"),
            1,
            &[flag, "contradicts"],
        );
    }
}

#[test]
fn a_custom_stop_list_is_remembered() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "id,text\na,ltd\nb,acme\n");
    sandbox.write("stop.txt", "ltd\ninc\n");
    sandbox.ok("index ix in.csv --stop-words stop.txt");
    sandbox.ok("index ix in.csv");
    assert_eq!(sandbox.ids("acme ltd"), "b");
    sandbox.write("stop.txt", "gmbh");
    sandbox.says("index ix in.csv --stop-words stop.txt", 1, &["contradicts"]);
}

#[test]
fn a_bad_record_is_named_and_changes_nothing() {
    let sandbox = Sandbox::indexed(r#"{"id":"a","text":"first","n":1}"#, "--number n");
    let before = sandbox.documents("ix");
    let long_id = format!("{{\"id\":\"{}\"}}", "x".repeat(5000));
    for (bad, phrase) in [
        (r#"{"id":"c","#, "JSON"),
        (r#"{"n":"1,5"}"#, "\"1,5\""),
        (&long_id, "limit"),
    ] {
        sandbox.write("more.jsonl", format!("{{\"id\":\"a\"}}\n\n{bad}\n"));
        sandbox.says("index ix more.jsonl", 1, &["more.jsonl, line 3", phrase]);
        assert_eq!(sandbox.documents("ix"), before);
    }
}

#[test]
fn a_failed_first_run_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "id,title,body\na,b,c\n");
    sandbox.says(
        "index ix in.csv --text title,bdoy",
        1,
        &["\"bdoy\"", "id, title, body"],
    );
    assert!(!sandbox.path("ix").exists());
    std::fs::create_dir(sandbox.path("ix")).unwrap();
    sandbox.says("index ix in.csv --id sku", 1, &["\"sku\"", "line 2"]);
    assert_eq!(sandbox.path("ix").read_dir().unwrap().count(), 0);
    sandbox.ok("index ix in.csv --text body --analyzer simple");
}

#[test]
fn a_failed_first_run_leaves_a_foreign_file_alone() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("index ix -");
    let piped = command.stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so the command has made its index once this is written.
    let records = "{\"text\":\"plum\"}\n".repeat(200_000);
    input.write_all(records.as_bytes()).unwrap();
    assert!(sandbox.path("ix/lexmap.manifest").exists());
    sandbox.write("ix/thesis.txt", "mine");
    writeln!(input, "broken").unwrap();
    drop(input);

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("line 200001"));
    let left = sandbox.path("ix").read_dir().unwrap();
    let left: Vec<_> = left.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["thesis.txt"]);
    assert_eq!(
        std::fs::read(sandbox.path("ix/thesis.txt")).unwrap(),
        b"mine"
    );
}

#[test]
fn what_cannot_be_found_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", r#"{"title":1984} {"title":"Emma"}"#);
    let phrases = ["1 document had no", "--keyword field \"tag\""];
    sandbox.says("index ix in.jsonl --keyword tag", 0, &phrases);
}

#[test]
fn each_commit_is_acknowledged_while_the_input_is_still_open() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("index ix - --commit-every 2 --json");
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for total in [2, 4] {
        writeln!(input, "{{\"text\":\"x\"}}\n{{\"text\":\"y\"}}").unwrap();
        assert_eq!(
            lines.next().unwrap().unwrap(),
            json!({"committed": total}).to_string()
        );
        assert_eq!(sandbox.json("stats ix")["documents"], total);
    }
    sandbox.says("delete ix a", 1, &["writer"]);
    writeln!(input, "{{\"text\":\"z\"}}\nbroken").unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("keeps the first 4 documents"));
    assert_eq!(sandbox.json("stats ix")["documents"], 4);
}

#[test]
fn an_index_without_documents_gives_only_ids() {
    let sandbox = Sandbox::indexed(r#"{"id":"a","text":"plum"}"#, "--no-store");
    assert_eq!(sandbox.json("get ix a"), json!({"id": "a", "fields": {}}));
    assert_eq!(
        sandbox.json("search ix plum")["hits"][0]["snippet"],
        json!(null)
    );
}

#[test]
fn analyze_gives_terms_with_byte_offsets() {
    let tokens =
        json!([{"term": "cafe", "start": 0, "end": 6}, {"term": "run", "start": 7, "end": 14}]);
    assert_eq!(
        Sandbox::new().json("analyze 'Cafés running'"),
        json!({"tokens": tokens})
    );
}
