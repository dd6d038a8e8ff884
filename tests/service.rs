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
            similar(json!(["tag=light", "tag=kitchen"])),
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

fn tenants() -> Service {
    let service = Service::new(Index::in_memory().unwrap());
    let documents = json!([
        {"id": "a", "text": "refund policy", "tenant": "acme", "acl": "eng", "day": "2026-01-01"},
        {"id": "b", "text": "refund in Zanzibar", "tenant": "bolt", "acl": "ops"},
    ]);
    let put = json!({"op": "put", "documents": documents, "keyword": ["tenant", "acl", "by.name"], "date": "day"});
    assert_eq!(ask(&service, &put)["committed"], 2);
    service
}

#[test]
fn an_empty_list_of_grants_widens_no_unfiltered_facet() {
    let service = tenants();
    for filter in [
        json!({"$or": [{"tenant": "acme"}, {"acl": []}]}),
        json!({"$or": [{"$or": []}, {"tenant": "acme"}]}),
        json!({"$or": [{"tenant": "acme", "acl": {"!=": []}}, {"tenant": "none"}]}),
    ] {
        let answer = ask(
            &service,
            &json!({"op": "search", "filter": filter, "facet_unfiltered": "tenant"}),
        );
        assert_eq!(
            answer["facets"]["tenant"],
            json!([{"value": "acme", "count": 1}]),
            "{filter}"
        );
    }
}

#[test]
fn an_object_never_leaves_a_filtered_field_without_a_value() {
    let service = tenants();
    let put = |document: &Value| ask(&service, &json!({"op": "put", "documents": [document]}));
    for document in [
        json!({"acl": [{"group": "eng"}]}),
        json!({"ACL": {"bytes": [1]}}),
        json!({"acl": {}}),
        json!({"acl": [{}]}),
        json!({"day": {"year": 2026}}),
        json!({"by": [{"name": {"first": "Ann"}}]}),
    ] {
        assert_eq!(
            put(&document)["error"]["kind"],
            "invalid_input",
            "{document}"
        );
    }
    let update = json!({"op": "update", "ids": ["a"], "set": {"tenant": {"name": "x"}}});
    assert_eq!(ask(&service, &update)["error"]["kind"], "invalid_input");
    assert_eq!(
        put(&json!({"acl": "eng", "acl.note": "x", "by": {"name": "Ann"}}))["committed"],
        1
    );
}

#[test]
fn a_null_widens_no_change_and_stands_for_no_grants() {
    let service = tenants();
    for request in [
        json!({"op": "search", "filter_any": null}),
        json!({"op": "delete", "query": "refund", "filter": null}),
        json!({"op": "update", "query": null, "filter": "tenant=acme", "set": {"acl": "x"}}),
        json!({"op": "delete", "ids": ["a"], "dry_run": null}),
        json!({"op": "batch", "requests": [{"op": "delete", "query": "refund", "filter_any": null}]}),
    ] {
        let answer = ask(&service, &request);
        assert!(
            answer["error"]["message"].to_string().contains("is null"),
            "{answer}"
        );
    }
}

#[test]
fn the_dates_that_an_update_sets_are_in_its_zone() {
    let service = tenants();
    ask(
        &service,
        &json!({"op": "update", "ids": ["b"], "set": {"day": "2026-03-01 20:00"}, "time_zone": "Asia/Tokyo"}),
    );
    let found = ask(
        &service,
        &json!({"op": "search", "filter": {"day": "2026-03-01T11:00Z"}, "count": true}),
    );
    assert_eq!(found["total"], 1);
}

#[test]
fn a_suggestion_keeps_to_the_conditions_in_the_syntax() {
    let service = tenants();
    let suggestion = |text: &str| {
        let answer = ask(
            &service,
            &json!({"op": "search", "text": text, "syntax": true, "suggest": true}),
        );
        answer.get("suggestion").unwrap().clone()
    };
    for text in [
        "tenant:acme zanzibr",
        "zanzibr -tenant:bolt",
        "zanzibr AND (tenant:acme OR acl:eng)",
    ] {
        assert_eq!(suggestion(text), Value::Null, "{text}");
    }
    assert_eq!(suggestion("tenant:bolt zanzibr"), "tenant:bolt Zanzibar");
}
