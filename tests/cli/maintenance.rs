//! Deleting, merging, shards, and keeping data safe.

use std::fs;

use serde_json::json;

use crate::sandbox::Sandbox;

const FIRST: &str = r#"{"id":"a","text":"oak elm","n":1} {"id":"b","text":"oak ash fir"}"#;
const SECOND: &str = r#"{"id":"c","text":"elm elm yew"}"#;

fn two_commits() -> Sandbox {
    let sandbox = Sandbox::indexed(FIRST, "");
    sandbox.write("second.jsonl", SECOND);
    sandbox.ok("index ix second.jsonl");
    sandbox
}

#[test]
fn stats_count_live_documents_through_a_delete_and_a_merge() {
    let sandbox = two_commits();
    sandbox.says("delete ix b b nobody", 0, &["\"nobody\""]);
    let before = sandbox.scores("ix oak elm");
    let stats = sandbox.json("merge ix");
    let bytes = stats["bytes"].as_u64().unwrap();
    let expected = json!({"documents": 2, "deleted": 0, "segments": 1, "tokens": 5, "bytes": bytes, "metadata": {}});
    assert_eq!([&stats, &sandbox.json("stats ix")], [&expected; 2]);
    assert_eq!(sandbox.scores("ix oak elm"), before);
}

#[test]
fn shards_score_as_one_index_whether_pooled_or_merged() {
    let sandbox = two_commits();
    sandbox.ok("index one in.jsonl");
    sandbox.ok("index two second.jsonl");
    sandbox.ok("merge all --from one two");
    let whole = sandbox.scores("ix oak elm");
    assert_eq!(sandbox.scores("one oak elm --with two"), whole);
    assert_eq!(sandbox.scores("all oak elm"), whole);
    assert_eq!(sandbox.documents("all"), sandbox.documents("ix"));
    sandbox.ok("index other second.jsonl --analyzer simple");
    sandbox.says("search one oak --with other", 1, &["analyzer"]);
    sandbox.says("merge new --from one other", 1, &["analyzer"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn an_export_reads_back_as_the_same_documents() {
    let sandbox = two_commits();
    sandbox.write("out.jsonl", sandbox.ok("export ix"));
    sandbox.ok("index again out.jsonl");
    assert_eq!(
        sandbox.json("get again a")["fields"],
        json!({"text": "oak elm", "n": 1})
    );
    assert_eq!(
        sandbox.scores("again oak elm"),
        sandbox.scores("ix oak elm")
    );
}

#[test]
fn a_backup_is_an_index_and_overwrites_nothing() {
    let sandbox = two_commits();
    sandbox.ok("backup ix copy");
    assert_eq!(sandbox.json("check copy"), json!({"ok": true}));
    assert_eq!(sandbox.documents("copy"), sandbox.documents("ix"));
    sandbox.says("backup ix copy", 1, &["copy"]);
}

#[test]
fn check_names_the_damage_and_salvage_saves_the_rest() {
    // So much larger than the second segment that no merge joins the two.
    let first: String = (0..2000)
        .map(|n| json!({"id": n, "text": format!("oak {n}")}).to_string())
        .collect();
    let sandbox = Sandbox::indexed(&first, "--threads 1");
    let files = sandbox
        .path("ix")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let segment = files
        .max_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    sandbox.write("second.jsonl", SECOND);
    sandbox.ok("index ix second.jsonl");
    let mut bytes = fs::read(&segment).unwrap();
    bytes.iter_mut().for_each(|byte| *byte ^= 1);
    fs::write(&segment, bytes).unwrap();
    sandbox.says(
        "check ix",
        1,
        &[segment.file_name().unwrap().to_str().unwrap(), "salvage"],
    );
    let report = sandbox.json("salvage ix rescued");
    assert_eq!([&report["recovered"], &report["lost"]], [1, 2000]);
    assert_eq!(sandbox.documents("rescued"), [SECOND]);
}

#[test]
fn a_missing_index_and_a_foreign_folder_get_their_own_messages() {
    let sandbox = Sandbox::new();
    sandbox.write("papers/a.txt", "mine");
    for command in [
        "search ix x",
        "stats ix",
        "merge ix",
        "delete ix a",
        "check ix",
    ] {
        sandbox.says(command, 1, &["ix", "makes one"]);
    }
    sandbox.says(
        "index papers papers/a.txt",
        1,
        &["papers", "own folder comes first"],
    );
    assert_eq!(sandbox.path("papers").read_dir().unwrap().count(), 1);
    assert!(!sandbox.path("ix").exists());
}

#[test]
fn every_command_that_commits_waits_for_its_lock_timeout() {
    let sandbox = Sandbox::indexed(r#"{"id":"a","text":"oak"}"#, "");
    sandbox.write("more.jsonl", r#"{"id":"b","text":"elm"}"#);
    sandbox.write("notes/a.txt", "ash");
    let index = lexmap::Index::open(sandbox.path("ix")).unwrap();
    let _writer = index.writer().unwrap();
    for command in [
        "index ix more.jsonl",
        "delete ix a",
        "merge ix",
        "upgrade ix",
        "sync ix notes --force",
    ] {
        sandbox.says(
            &format!("{command} --lock-timeout 7"),
            1,
            &["locked for 7 ms"],
        );
    }
}
