//! The TF-IDF commands, run as a user would run them.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const MAIL: &str = r#"
{"id": "s1", "body": "Win free prizes now. Claim the prizes!", "kind": "spam"}
{"id": "s2", "body": "Win free prizes now. Claim the prizes!", "kind": "spam"}
{"id": "h1", "body": "Lunch at the office today?", "kind": "ham"}
{"id": "h\n\u001b2", "body": "The office lunch is late.", "kind": "ham"}
"#;
const BARE: &str = "--idf none --norm none";

fn column<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> Value {
    rows.into_iter().map(|row| row[key].clone()).collect()
}

#[test]
fn each_job_prints_its_json() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    let keywords = sandbox.json(&format!("keywords ix s1 -k 1 {BARE}"));
    assert_eq!(
        keywords,
        json!({"keywords": [{"word": "prizes", "weight": 2.0}]})
    );
    assert_eq!(
        sandbox.json("summarize ix s1 -k 1"),
        json!({"sentences": ["Win free prizes now."]})
    );
    let vector = sandbox.json(&format!(
        "vectors ix h1 --min-df 2 --max-df 0.5 --tf relative {BARE}"
    ));
    assert_eq!(
        vector,
        json!({"id": "h1", "weights": {"lunch": 0.2, "offic": 0.2}})
    );
    assert_eq!(
        sandbox.json("similar ix s1 -k 1"),
        json!({"hits": [{"id": "s2", "score": 1.0}]})
    );
    sandbox.write("ids.txt", "\u{feff}s2 \r\n\r\ns1");
    let batch = sandbox.json_lines("similar ix --ids ids.txt");
    assert_eq!(
        (column(&batch, "id"), &batch[0]["hits"][0]["id"]),
        (json!(["s2", "s1"]), &json!("s1"))
    );
    sandbox.write("new.txt", "\u{feff}Late\r\n");
    let hit = &sandbox.json("similar ix --file new.txt --explain")["hits"][0];
    assert_eq!(
        hit["terms"],
        json!([{"term": "late", "score": hit["score"]}])
    );
    assert_eq!(
        sandbox.json("duplicates ix"),
        json!({"a": "s1", "b": "s2", "score": 1.0})
    );
    assert_eq!(
        column(&sandbox.json_lines("cluster ix -k 2"), "cluster"),
        json!([0, 0, 1, 1])
    );
    assert_eq!(
        sandbox.json_lines("cluster ix -k 2 --describe")[1]["words"][0]["word"],
        "prizes"
    );
}

#[test]
fn a_search_can_rank_by_weights() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    let query = format!("ix 'prize lunch' --scorer tfidf {BARE} --filter id!=s1 -k 2");
    assert_eq!(
        sandbox.scores(&query),
        [("s2".into(), 2.0), ("h\n\u{1b}2".into(), 1.0)]
    );
    sandbox.says("search ix prize --tf log", 2, &["needs the scorer tfidf"]);
    sandbox.says(
        "search ix prize --idf smooth",
        2,
        &["needs the scorer tfidf"],
    );
    sandbox.says(
        "search ix prize --scorer tfidf --k1 2",
        2,
        &["the scorer tfidf takes no k1"],
    );
}

#[test]
fn an_export_names_its_rows_and_columns_and_needs_no_stored_text() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind --no-store");
    let flags = format!("--format svmlight --max-features 2 {BARE}");
    assert_eq!(
        sandbox.json(&format!("vectors ix {flags} --out m.svm")),
        json!({"rows": 4, "columns": 2})
    );
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    assert_eq!(
        read("m.svm"),
        "0 2:1.0\n0 2:1.0\n0 1:2.0 2:1.0\n0 1:2.0 2:1.0\n"
    );
    assert_eq!(read("m.svm"), sandbox.ok(&format!("vectors ix {flags}")));
    let names =
        ["m.svm.terms.json", "m.svm.ids.json"].map(|name| read(name).parse::<Value>().unwrap());
    assert_eq!(
        names,
        [
            json!(["prize", "the"]),
            json!(["h\n\u{1b}2", "h1", "s1", "s2"])
        ]
    );
    assert_eq!(
        sandbox.json("similar ix s1 -k 1 --explain")["hits"][0]["terms"][0]["term"],
        "prize"
    );
    sandbox.says("keywords ix s1", 1, &["stores none", "--text"]);
    sandbox.says("vectors ix --format mtx --out no/m.mtx", 1, &["no/m.mtx"]);
}

#[test]
fn classifying_reads_the_searchable_fields_of_any_kind_of_file() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    sandbox.write(
        "new.csv",
        "ID;Body;Note\r\n1;free prize;office lunch lunch\r\n2;lunch;\r\n",
    );
    sandbox.write(
        "other.jsonl",
        r#"{"message": "win", "kind": "office lunch"}"#,
    );
    sandbox.write("letter.txt", "Late for the office");
    let report = sandbox.json("train ix model --label KIND --method svm --held-out 0.5");
    assert_eq!(
        (
            &report["accuracy"],
            &report["classes"][1]["words"][0]["word"]
        ),
        (&json!(1.0), &json!("prizes"))
    );
    for source in ["model", "ix --label kind -k 1"] {
        let rows = sandbox.json_lines(&format!("classify {source} new.csv other.jsonl letter.txt"));
        assert_eq!(
            column(&rows, "id"),
            json!(["1", "2", "other.jsonl:1", "letter.txt"])
        );
        assert_eq!(
            column(&rows, "label"),
            json!(["spam", "ham", "spam", "ham"])
        );
        sandbox.says(
            &format!("classify {source} other.jsonl"),
            0,
            &["none of the fields body"],
        );
        sandbox.says(
            &format!("classify {source} other.jsonl --text note"),
            1,
            &["other.jsonl", "lacks"],
        );
    }
}

#[test]
fn shards_are_taken_as_one() {
    let (sandbox, (first, second)) = (
        Sandbox::indexed(MAIL, "--keyword kind"),
        MAIL.split_at(MAIL.find("{\"id\": \"s2").unwrap()),
    );
    for (name, lines) in [("one", first), ("two", second)] {
        sandbox.write("part.jsonl", lines);
        sandbox.ok(&format!("index {name} part.jsonl --keyword kind"));
    }
    assert_eq!(
        sandbox.json_lines("vectors one --with two"),
        sandbox.json_lines("vectors ix")
    );
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let record = |id, kind| json!({"id": id, "body": "\u{1b}[2J word.", "kind": kind}).to_string();
    let lines = record("a", "\u{1b}x") + &record("\u{1b}b", "y");
    let sandbox = Sandbox::indexed(&lines, "--keyword kind --analyzer whitespace");
    for command in [
        "keywords ix a",
        "summarize ix a",
        "vectors ix",
        "similar ix a --explain",
        "duplicates ix",
        "cluster ix -k 1",
        "train ix model --label kind",
        "classify model in.jsonl",
    ] {
        for flag in ["", "--json"] {
            let output = sandbox.ok(&format!("{command} {flag}"));
            assert!(
                output.contains("\\u") && !output.contains('\u{1b}'),
                "{command}: {output}"
            );
        }
    }
}

#[test]
fn mistakes_get_messages_that_name_them() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    for (command, status, phrase) in [
        ("similar ix nobody", 1, "no document has the id \"nobody\""),
        ("cluster ix -k 5", 1, "cannot make 5 clusters"),
        ("train ix model --label tag", 1, "keyword fields are: kind"),
        ("train ix model --label body", 1, "is a text field"),
        ("train ix in.jsonl --label kind", 1, "not a model"),
        ("classify in.jsonl in.jsonl", 1, "not a lexmap model"),
        ("classify ix in.jsonl", 2, "--label"),
        ("keywords ix", 2, "<ID>"),
        ("duplicates ix --threshold 90", 2, "up to 1"),
        ("vectors ix --slope 0.5", 2, "--norm pivoted"),
        ("vectors ix --max-df 50", 2, "from 0 to 1"),
    ] {
        sandbox.says(command, status, &[phrase]);
    }
    sandbox.ok("delete ix --filter kind=ham");
    sandbox.says(
        "train ix model --label kind",
        1,
        &["two or more classes", "\"spam\""],
    );
    sandbox.ok("delete ix s1 s2");
    sandbox.says("duplicates ix", 1, &["no documents"]);
}

#[test]
fn a_file_of_new_records_gets_a_row_for_each_in_the_columns_of_the_index() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    sandbox.write(
        "new.jsonl",
        r#"{"id": "n1", "body": "prizes, prizes and zebras", "kind": "lunch"} {"id": "n2", "body": "the"}"#,
    );
    sandbox.write(
        "new.csv",
        "\u{feff}ID;Body\r\nn1;prizes, prizes\r\nn2;the\r\n",
    );
    for file in ["new.jsonl", "new.csv"] {
        assert_eq!(
            sandbox.json_lines(&format!("vectors ix --file {file} {BARE}")),
            [
                json!({"id": "n1", "weights": {"prize": 2.0}}),
                json!({"id": "n2", "weights": {"the": 1.0}})
            ]
        );
        let export = format!("vectors ix --file {file} --format svmlight --max-features 2 {BARE}");
        assert_eq!(sandbox.ok(&export), "0 1:2.0\n0 2:1.0\n");
    }
    sandbox.write("new.txt", "prizes");
    assert_eq!(
        sandbox.json(&format!("vectors ix --file new.txt {BARE}")),
        json!({"id": null, "weights": {"prize": 1.0}})
    );
}

#[test]
fn similar_keeps_to_the_documents_that_meet_its_filters() {
    let sandbox = Sandbox::indexed(MAIL, "--keyword kind");
    let all = sandbox.json("similar ix s1");
    let ham = sandbox.json("similar ix s1 --filter kind=ham -k 1");
    assert_eq!(all["hits"][0]["id"], "s2");
    assert_eq!(ham["hits"], json!([all["hits"][1]]));
}
