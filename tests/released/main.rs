//! Today's command prints all the JSON that the released one printed, on what that one stored and on
//! new indexes. `record.py` made the files under `tests/data/released`, which are never made again.
#![cfg(feature = "cli")]

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};

use sandbox::Sandbox;
use serde_json::{Value, json};

/// Members that need only stay numbers: a time, and sizes that follow the format.
const MEASURES: [&str; 2] = ["took_us", "bytes"];

fn recorded() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released/0.1.0")
}

fn copy_into(sandbox: &Sandbox, path: &Path) {
    match fs::read_dir(path) {
        Ok(entries) => entries.for_each(|entry| copy_into(sandbox, &entry.unwrap().path())),
        Err(_) => {
            let name = path.strip_prefix(recorded()).unwrap().to_str().unwrap();
            sandbox.write(name, fs::read(path).unwrap());
        }
    }
}

/// Whether `today` has all that `released` has. An object may gain members.
fn covers(today: &Value, released: &Value) -> bool {
    match (today, released) {
        (Value::Object(today), Value::Object(released)) => released.iter().all(|(key, wanted)| {
            let is_measure = MEASURES.contains(&&**key);
            let is_kept = |got: &Value| covers(got, wanted) || is_measure && got.is_number();
            today.get(key).is_some_and(is_kept)
        }),
        (Value::Array(today), Value::Array(released)) => {
            today.len() == released.len() && today.iter().zip(released).all(|(a, b)| covers(a, b))
        }
        _ => today == released,
    }
}

fn replay(transcript: &str) {
    let sandbox = Sandbox::new();
    copy_into(&sandbox, &recorded());
    let steps = fs::read_to_string(sandbox.path(transcript)).unwrap();
    assert!(steps.lines().count() > 10);
    for line in steps.lines() {
        let mut step: Value = serde_json::from_str(line).unwrap();
        if step["command"].as_str().unwrap().starts_with("backup ") {
            // The changelog has this break: a backup leaves out the deleted documents.
            step["output"][0]["deleted"] = json!(0);
        }
        let command = step["command"].as_str().unwrap();
        let released = &step["output"];
        let today = Value::Array(sandbox.json_lines(command));
        assert!(
            covers(&today, released),
            "{command}\n   today: {today}\nreleased: {released}"
        );
    }
}

#[test]
fn a_released_index_and_model_give_the_released_json() {
    replay("old.jsonl");
}

#[test]
fn a_new_index_gives_the_released_json() {
    replay("new.jsonl");
}

#[test]
fn released_segments_with_wide_lengths_and_two_rank_superblocks_give_the_released_json() {
    replay("wide.jsonl");
}

#[test]
fn only_an_added_member_or_another_measure_is_forgiven() {
    let released = json!({"hits": [{"id": "a"}], "took_us": 1});
    assert!(covers(
        &json!({"hits": [{"id": "a", "new": 1}], "took_us": 2}),
        &released
    ));
    for today in [
        json!({"hits": [{"id": "b"}], "took_us": 1}),
        json!({"hits": [{"id": "a"}, {"id": "b"}], "took_us": 1}),
        json!({"hits": [{"id": "a"}], "took_us": "1"}),
        json!({"hits": [{"id": "a"}]}),
    ] {
        assert!(!covers(&today, &released), "{today}");
    }
}
