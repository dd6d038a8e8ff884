//! Updates that touch no text.

use std::fs;

use fastrand::Rng;
use lexmap::{Document, ErrorKind, Index, Mapping, Query, Settings};
use serde_json::{Value, json};

use crate::Records;

#[test]
fn a_flag_changes_though_the_text_is_not_stored() {
    for stores in [true, false] {
        let mut mail = Records::with(
            Settings::new().store_documents(stores),
            Mapping::new()
                .unstored(["body"])
                .keyword(["state"])
                .number(["size"]),
            &[
                r#"{"id":"m","body":"lunch plans","state":"new","size":3}"#,
                r#"{"id":"n","body":"lunch","state":"new"}"#,
            ],
        );
        mail.update(r#"{"id":"m","state":["read","kept"],"size":null}"#)
            .unwrap();
        let size = Document::new("").number("size", 7);
        let new = || Query::keyword("state", "new");
        assert_eq!(mail.writer.update_matching(new(), &size).unwrap(), 1);
        mail.commit();
        for _ in 0..2 {
            let read = Query::text("plans").filter(Query::keyword("state", "read"));
            assert_eq!([mail.ids(read), mail.ids(new())], ["m", "n"]);
            assert_eq!(mail.ids(Query::range("size", 0..)), "n");
            if stores {
                assert_eq!(mail.source("m"), r#"{"id":"m","state":["read","kept"]}"#);
            }
            mail.merge();
        }
    }
}

#[test]
fn a_document_that_was_just_put_keeps_its_unstored_text_through_an_update() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    for id in ["a", "b"] {
        writer
            .put(Document::new(id).unstored_text("body", "lunch"))
            .unwrap();
        writer
            .update(Document::new(id).boolean("read", true))
            .unwrap();
    }
    writer.delete("b").unwrap();
    let gone = writer.update(Document::new("b").boolean("read", false));
    assert_eq!(gone.unwrap_err().kind(), ErrorKind::UnknownId);
    writer.commit().unwrap();
    let read = Query::text("lunch").filter(Query::keyword("read", "true"));
    assert_eq!(index.reader().unwrap().count(read).unwrap(), 1);
}

#[test]
fn an_update_writes_few_bytes_however_large_the_document_and_however_often() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(folder.path()).unwrap();
    let mut writer = index.writer().unwrap();
    let body = Vec::from_iter((0..30_000).map(|n| format!("w{n}"))).join(" ");
    writer
        .put(Document::new("a").text("body", body).number("seen", 0))
        .unwrap();
    writer.merge().unwrap();
    let large_files = || {
        let entries = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
        let segments = entries.filter(|entry| entry.path().extension() == Some("lxs".as_ref()));
        Vec::from_iter(segments.map(|entry| entry.file_name()))
    };
    let (files, bytes) = (large_files(), index.reader().unwrap().stats().bytes());
    for seen in 1..=500 {
        writer
            .update(Document::new("a").number("seen", seen))
            .unwrap();
    }
    writer.commit().unwrap();
    writer.wait_for_merges().unwrap();
    let reader = index.reader().unwrap();
    assert_eq!(large_files(), files);
    assert!(reader.stats().bytes() < bytes + 400);
    assert_eq!(reader.count(Query::range("seen", 500..)).unwrap(), 1);
}

#[test]
fn a_refused_update_of_many_changes_nothing() {
    let mut mail = Records::new(
        Mapping::new().unstored(["body"]).keyword(["state"]),
        &[r#"{"id":"m","body":"lunch","subject":"Today","state":"new"}"#],
    );
    for (changes, refusal) in [
        (Document::new("").number("state", 1), ErrorKind::Conflict),
        (
            Document::new("").number("size", f64::NAN),
            ErrorKind::InvalidInput,
        ),
        (
            Document::new("").text("subject", "Later"),
            ErrorKind::NotStored,
        ),
    ] {
        let refused = mail.writer.update_matching("lunch", &changes);
        assert_eq!(refused.unwrap_err().kind(), refusal);
    }
    mail.commit();
    assert_eq!(
        mail.source("m"),
        r#"{"id":"m","subject":"Today","state":"new"}"#
    );
    assert_eq!(mail.reader().field_kind("size"), None);
}

#[test]
fn an_object_that_replaces_a_list_never_leaves_its_text_to_be_found() {
    let mut notes = Records::new(
        Mapping::new().keyword(["by.role"]).unstored(["by.name"]),
        &[
            r#"{"id":"one","by":{"name":"Ann","role":"author"}}"#,
            r#"{"id":"many","by":[{"name":"Ann","role":"author"}]}"#,
        ],
    );
    notes
        .update(r#"{"id":"one","by":{"role":"editor"}}"#)
        .unwrap();
    notes
        .update(r#"{"id":"many","by":{"role":"editor"}}"#)
        .unwrap();
    assert_eq!(notes.ids("ann"), "one");
    assert_eq!(notes.ids(Query::keyword("by.role", "editor")), "many one");
}

/// RFC 7396.
fn merge_patch(record: &mut Value, changes: &Value) {
    let Value::Object(changes) = changes else {
        return record.clone_from(changes);
    };
    if !record.is_object() {
        *record = json!({});
    }
    let members = record.as_object_mut().unwrap();
    for (key, change) in changes {
        if change.is_null() {
            members.remove(key);
        } else {
            merge_patch(members.entry(key).or_insert(Value::Null), change);
        }
    }
}

/// The key `t` has no objects.
fn random_object(rng: &mut Rng, keys: &[&str], depth: u8) -> Value {
    let word = |rng: &mut Rng| json!(["oak", "elm", "ash"][rng.usize(..3)]);
    let members = (0..rng.usize(1..3)).map(|_| {
        let key = keys[rng.usize(..keys.len())];
        let value = match rng.u8(..8) {
            0 => Value::Null,
            1 => json!([word(rng), word(rng)]),
            2..=4 if depth > 0 && key != "t" => random_object(rng, keys, depth - 1),
            5 if depth > 0 && key != "t" => json!([random_object(rng, keys, 0)]),
            _ => word(rng),
        };
        (key.to_owned(), value)
    });
    Value::Object(members.collect())
}

fn has(record: &Value, path: &[&str], word: &str) -> bool {
    match (record, path) {
        (Value::Array(items), _) => items.iter().any(|item| has(item, path, word)),
        (_, [key, rest @ ..]) => has(&record[key], rest, word),
        (_, []) => record == word,
    }
}

#[test]
fn random_patches_of_nested_records_do_what_the_rfc_says() {
    let keys = ["a", "a", "a", "b", "b", "b", "t"];
    let keywords = ["a", "b", "a.a", "a.b", "b.a", "b.b"];
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut record = random_object(&mut rng, &keys, 1);
        record["id"] = json!("x");
        let mapping = Mapping::new().keyword(keywords).text(["t", "a.t", "b.t"]);
        let mut index = Records::new(mapping, &[&record.to_string()]);
        for _ in 0..20 {
            let mut changes = random_object(&mut rng, &keys, 1);
            changes["id"] = json!("x");
            let context = format!("seed {seed}: {changes} on {record}");
            merge_patch(&mut record, &changes);
            index.update(&changes.to_string()).unwrap();
            if rng.u8(..10) == 0 {
                index.merge();
            }
            let source: Value = serde_json::from_str(&index.source("x")).unwrap();
            assert_eq!(source, record, "{context}");
            for field in keywords.into_iter().chain(["t", "a.t", "b.t"]) {
                let query = if field.ends_with('t') {
                    Query::text("oak").field(field)
                } else {
                    Query::keyword(field, "oak")
                };
                let is_held = has(&record, &Vec::from_iter(field.split('.')), "oak");
                assert_eq!(index.ids(query) == "x", is_held, "{field}, {context}");
            }
        }
    }
}

#[test]
fn a_field_that_a_record_has_under_two_keys_keeps_the_other_keys_value() {
    let twins = [
        (r#""pH":"kept","ph":"old""#, "ph"),
        (r#""ph":[],"PH ":"kept""#, "ph"),
        (r#""a":{"b":"kept"},"a.b":"old""#, "a.b"),
    ];
    for ((members, key), way) in twins
        .into_iter()
        .flat_map(|twin| (0..3).map(move |way| (twin, way)))
    {
        let record = format!(r#"{{"id":"x",{members}}}"#);
        let mut index = Records::new(
            Mapping::new().keyword([key]),
            &[r#"{"id":"x"}"#, r#"{"id":"y"}"#],
        );
        if way == 0 {
            index.update(&record).unwrap();
        } else {
            index.put(&[&record]);
        }
        if way == 1 {
            index.merge();
        }
        let changes = Document::new("").keyword(key, "new");
        index
            .writer
            .update_matching(Query::everything(), &changes)
            .unwrap();
        index.commit();
        assert!(
            index.source("x").contains(r#":"kept""#),
            "{members}, way {way}"
        );
        let found = ["kept", "old", "new"].map(|value| index.ids(Query::keyword(key, value)));
        assert_eq!(found, ["x", "", "x y"], "{members}, way {way}");
    }
}

/// An update with text puts the whole document again, which is the plain twin of a patch.
#[test]
fn a_patch_does_what_putting_the_document_again_does_however_its_keys_are_spelt() {
    let keys = ["a", "a", "b", "b", "A", "a.b", "n", "N"];
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let mut record = random_object(&mut rng, &keys, 1);
        (record["id"], record["t"]) = (json!("x"), json!("text"));
        let mapping = Mapping::new().text(["t"]).keyword(["a", "b", "a.b", "b.a"]);
        let [mut patched, mut put] =
            [(); 2].map(|()| Records::new(mapping.clone(), &[&record.to_string()]));
        for _ in 0..12 {
            let depth = rng.u8(..3) / 2;
            let mut changes = random_object(&mut rng, &keys, depth);
            changes["id"] = json!("x");
            let context = format!("seed {seed}: {changes} on {}", put.source("x"));
            println!("{context}");
            patched.update(&changes.to_string()).unwrap();
            changes["t"] = json!("text");
            put.update(&changes.to_string()).unwrap();
            if rng.u8(..10) == 0 {
                patched.merge();
            }
            let [own, twin] = [&patched, &put]
                .map(|index| serde_json::from_str::<Value>(&index.source("x")).unwrap());
            assert_eq!(own, twin, "{context}");
        }
    }
}

#[test]
fn an_update_of_values_leaves_the_texts_in_their_order() {
    let mut writer = Index::in_memory().unwrap().writer().unwrap();
    let texts = || {
        Document::new("a")
            .text("body", "oak")
            .text("title", "elm")
            .text("body", "ash")
    };
    writer.put(texts()).unwrap();
    writer.commit().unwrap();
    writer.update(Document::new("a").number("year", 1)).unwrap();
    assert_eq!(writer.get("a").unwrap(), Some(texts().number("year", 1)));
}
