//! What the protocol offers to libraries: opening with options, puts in parts, and the TF-IDF jobs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use lexmap::{ErrorKind, Index, Service, Weighting};
use serde_json::{Value, json};

fn ask(service: &Service, request: &Value) -> Value {
    serde_json::from_str(&service.answer(request.to_string())).unwrap()
}

fn shop() -> Service {
    let service = Service::new(Index::in_memory().unwrap());
    let documents = json!([
        {"id": "a", "text": "😀 A brass lamp. It is old.", "tag": "light"},
        {"id": "b", "text": "A floor lamp of brass", "tag": "light"},
        {"id": "c", "text": "A brass kettle boils water", "tag": "kitchen"},
    ]);
    assert_eq!(
        ask(
            &service,
            &json!({"op": "put", "documents": documents, "keyword": "tag"})
        )["committed"],
        3
    );
    service
}

#[test]
fn opening_with_the_same_options_again_needs_no_lock() {
    let folder = tempfile::tempdir().unwrap();
    let options = r#"{"id": "sku", "keyword": ["tag"], "vector": "e:dot", "language": "de", "lock_timeout": 0}"#;
    let service = Service::open(folder.path(), options).unwrap();
    let _writer = service.index().writer().unwrap();
    Service::open(folder.path(), options).unwrap();
    let more = Service::open(folder.path(), r#"{"number": "n", "lock_timeout": 0}"#);
    assert_eq!(more.unwrap_err().kind(), ErrorKind::Locked);
}

#[test]
fn an_option_that_contradicts_the_index_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    Service::open(folder.path(), r#"{"keyword": "tag", "vector": "e"}"#).unwrap();
    for options in [
        r#"{"number": "tag"}"#,
        r#"{"vector": "e:l2"}"#,
        r#"{"language": "de"}"#,
        r#"{"store": false}"#,
        r#"{"kewyord": "tag"}"#,
    ] {
        assert!(Service::open(folder.path(), options).is_err(), "{options}");
    }
}

#[test]
fn a_refused_opening_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    for options in [
        r#"{"create": false}"#,
        r#"{"keyword": "a", "number": "a"}"#,
        r#"{"analyzer": "best"}"#,
    ] {
        assert!(
            Service::open(&path, options).is_err() && !path.exists(),
            "{options}"
        );
    }
}

#[test]
fn a_put_in_parts_commits_all_or_nothing() {
    let service = shop();
    let start = || {
        service
            .start_put(r#"{"replace": {"tag": "light"}}"#, &Arc::default())
            .unwrap()
    };
    let part = r#"{"documents": [{"id": "d", "day": "2026-05-01"}], "dates": "day"}"#;
    let count = |filter| {
        ask(
            &service,
            &json!({"op": "search", "filter": filter, "count": true}),
        )["total"]
            .clone()
    };

    let mut put = start();
    put.add(part).unwrap();
    assert!(
        put.add(r#"{"documents": [7]}"#)
            .unwrap_err()
            .to_string()
            .contains("documents[1]")
    );
    put.add(part).unwrap();
    assert!(put.commit().contains("nothing is committed"));
    assert_eq!(count(json!({})), 3);

    let mut put = start();
    assert_eq!(put.add(part).unwrap(), ["d"]);
    assert!(put.commit().contains(r#""deleted":2"#));
    assert_eq!(count(json!({"day": {">": "2026-04-30"}})), 1);
}

#[test]
fn a_cancelled_request_changes_nothing() {
    let service = shop();
    let flag = Arc::new(AtomicBool::new(true));
    for request in [
        json!({"op": "put", "documents": [{"text": "more"}]}),
        json!({"op": "delete", "everything": true}),
    ] {
        assert!(
            service
                .answer_until(request.to_string(), &flag)
                .contains(r#""kind":"cancelled""#),
            "{request}"
        );
    }
    assert_eq!(ask(&service, &json!({"op": "stats"}))["documents"], 3);
}

#[test]
fn offsets_count_utf16_units_on_request() {
    let service = shop();
    let range = |utf16| {
        ask(
            &service,
            &json!({"op": "search", "text": "old", "utf16": utf16}),
        )["hits"][0]["snippet"]["ranges"][0]
            .clone()
    };
    assert_eq!(
        [range(false), range(true)],
        [json!([25, 28]), json!([23, 26])]
    );
    let offset = |utf16| {
        ask(
            &service,
            &json!({"op": "search", "text": "😀 (a", "syntax": true, "utf16": utf16}),
        )["error"]["offset"]
            .clone()
    };
    assert_eq!([offset(false), offset(true)], [5, 3]);
}

#[test]
fn the_tfidf_jobs_give_the_librarys_answers() {
    let service = shop();
    let tfidf = service
        .index()
        .latest()
        .unwrap()
        .tfidf(Weighting::default())
        .unwrap();
    let best = &tfidf.keywords(lexmap::Subject::Id("c"), 1).unwrap()[0];
    let keywords = ask(
        &service,
        &json!({"op": "keywords", "document": "c", "k": 1}),
    );
    assert_eq!(keywords["keywords"][0]["word"], best.word());
    assert_eq!(
        ask(&service, &json!({"op": "vectors", "text": "kettles"}))["weights"],
        json!({"kettl": 1.0})
    );
    assert_eq!(
        ask(
            &service,
            &json!({"op": "summarize", "text": "It is. A kettle boils.", "k": 1})
        )["sentences"],
        json!(["A kettle boils."])
    );
    assert_eq!(
        ask(
            &service,
            &json!({"op": "classify", "text": "water", "label": "tag"})
        )["label"],
        "kitchen"
    );

    let similar = |filter| {
        ask(
            &service,
            &json!({"op": "similar", "document": "a", "k": 1, "filter_any": filter}),
        )["hits"][0]["id"]
            .clone()
    };
    assert_eq!(
        [
            similar(json!(null)),
            similar(json!("tag=kitchen")),
            similar(json!([]))
        ],
        [json!("b"), json!("c"), json!(null)]
    );
    let filtered = ask(
        &service,
        &json!({"op": "keywords", "document": "a", "filter": "tag=light"}),
    );
    assert_eq!(filtered["error"]["kind"], "invalid_input");
}
