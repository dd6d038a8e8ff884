//! Vectors in records and requests.

use lexmap::{Index, Mapper, Mapping, Service, Settings};
use serde_json::{Value, json};

fn ask(service: &Service, request: Value) -> Value {
    serde_json::from_str(&service.answer(request.to_string())).unwrap()
}

fn ids(service: &Service, mut request: Value) -> String {
    request["op"] = json!("search");
    let answer = ask(service, request);
    let hits = answer["hits"]
        .as_array()
        .unwrap_or_else(|| panic!("{answer}"));
    Vec::from_iter(hits.iter().map(|hit| hit["id"].as_str().unwrap())).join(" ")
}

fn records() -> Value {
    json!([
        {"id": "e", "v": [1.0, 0.0], "tags": ["x", 1], "text": "east gate", "by": {"w": [0.1, 2.5, 3.0]}},
        {"id": "n", "text": "north gate", "v": [0.0, 2.0], "n": 1},
        {"id": "ne", "text": "corner tower", "v": [3.0, 3.0], "by": {"w": null}},
        {"id": "x", "text": "gate plan", "v": null},
    ])
}

fn stocked(settings: Settings) -> (Index, Service) {
    let index = Index::in_memory_with(settings).unwrap();
    let service = Service::new(index.clone());
    let put = ask(
        &service,
        json!({"op": "put", "vector": ["v", "by.w:l2"], "documents": records()}),
    );
    assert_eq!(put["warnings"], json!([]), "{put}");
    (index, service)
}

#[test]
fn a_record_comes_back_with_its_vectors_and_a_hit_has_them_only_on_request() {
    let (_, service) = stocked(Settings::new());
    let got = ask(
        &service,
        json!({"op": "get", "ids": ["e", "n", "ne", "x"], "source": true}),
    );
    assert_eq!(
        Value::from_iter(
            got["documents"]
                .as_array()
                .unwrap()
                .iter()
                .map(|each| each["source"].clone())
        ),
        records()
    );
    let hit = |more: Value| {
        let mut request = json!({"op": "search", "text": "north", "source": true});
        request
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        ask(&service, request)["hits"][0].take()
    };
    assert_eq!(
        hit(json!({}))["source"],
        json!({"id": "n", "text": "north gate", "n": 1})
    );
    assert_eq!(hit(json!({"vectors": true}))["source"], records()[1]);
    assert_eq!(
        hit(json!({"fields": "v"}))["fields"],
        json!({"v": [0.0, 2.0]})
    );
}

#[test]
fn like_cannot_tell_a_hidden_document_from_a_missing_one() {
    let (_, service) = stocked(Settings::new());
    let like = |ids: Value| json!({"op": "search", "like": {"v": "e"}, "filter": {"id": ids}});
    assert_eq!(ids(&service, like(json!(["e", "n"]))), "n");
    let hidden = service.answer(like(json!(["n"])).to_string());
    ask(&service, json!({"op": "delete", "ids": ["e"]}));
    assert!(hidden.contains("unknown_id"), "{hidden}");
    assert_eq!(hidden, service.answer(like(json!(["n"])).to_string()));
}

#[test]
fn vectors_work_whether_or_not_documents_are_stored() {
    for stores in [true, false] {
        let (index, service) = stocked(Settings::new().store_documents(stores));
        ask(
            &service,
            json!({"op": "put", "documents": [{"id": "w", "v": "[-1, 0]"}]}),
        );
        ask(&service, json!({"op": "merge"}));
        index.check().unwrap();
        assert_eq!(ids(&service, json!({"vector": {"v": [5, 0]}})), "e ne n w");
        assert_eq!(
            ids(&service, json!({"like": {"V": "e"}, "min_similarity": 0})),
            "ne n"
        );
        assert_eq!(
            ids(
                &service,
                json!({"vector": {"v": [1, 0.1]}, "text": "gate", "k": 1})
            ),
            "e"
        );
        assert_eq!(
            ids(
                &service,
                json!({"vector": {"v": [1, 0]}, "text": "gate", "filter": {"id": ["x", "w"]}})
            ),
            "w x"
        );
        assert_eq!(
            ids(
                &service,
                json!({"vector": {"v": [1, 0]}, "text": "gate", "filter_any": []})
            ),
            ""
        );
        assert_eq!(
            ids(&service, json!({"filter": {"v": {"exists": false}}})),
            "x"
        );
    }
}

#[test]
fn what_cannot_be_right_is_refused_with_its_reason() {
    let (_, service) = stocked(Settings::new());
    let puts = [
        json!([1]),
        json!([1, "a"]),
        json!([null, null]),
        json!([[1, 2], [3, 4]]),
        json!([1e39, 0]),
        json!(5),
        json!([1, [2]]),
    ];
    let puts = puts.map(|bad| {
        (
            json!({"op": "put", "documents": [{"id": "e", "v": bad}]}),
            "documents[0]",
        )
    });
    let v = json!({"v": [1, 0]});
    let searches = [
        (json!({"op": "search", "vector": [1, 0]}), "name one"),
        (
            json!({"op": "search", "vector": v, "text": "gate -north", "syntax": true}),
            "filter",
        ),
        (
            json!({"op": "search", "vector": v, "boost": "id=e^2"}),
            "boost",
        ),
        (
            json!({"op": "search", "vector": v, "vector_weight": 2}),
            "weight",
        ),
        (json!({"op": "search", "like": {"v": "x"}}), "no vector"),
        (
            json!({"op": "search", "text": "gate", "min_similarity": 0.5}),
            "need a `vector`",
        ),
        (
            json!({"op": "put", "vector": "v:dot", "documents": []}),
            "contradicts",
        ),
    ];
    for (request, phrase) in puts.into_iter().chain(searches) {
        let answer = ask(&service, request.clone());
        assert!(
            answer["error"]["message"].to_string().contains(phrase),
            "{request}: {answer}"
        );
    }
}

#[test]
fn a_salvage_that_has_lost_the_metrics_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
    stocked(Settings::new()).0.backup(&old).unwrap();
    std::fs::write(old.join("lexmap.manifest"), "damaged").unwrap();
    let report = Index::salvage(&old, &new).unwrap();
    assert!(report.problems()[0].to_string().contains("by cosine"));
}

#[test]
fn alter_makes_a_stored_list_a_vector_changes_a_metric_and_drops_a_field() {
    let index = Index::in_memory().unwrap();
    let service = Service::new(index.clone());
    ask(&service, json!({"op": "put", "documents": records()}));
    let alter = |mapping: Mapping, drop: &[&str]| {
        let mut writer = index.writer().unwrap();
        Mapper::alter(&mut writer, mapping, drop).unwrap();
        writer.commit().unwrap();
        index.check().unwrap();
    };
    alter(Mapping::new().vector(["v"]), &[]);
    assert_eq!(ids(&service, json!({"vector": [1, 0]})), "e ne n");
    alter(Mapping::new().vector(["v:dot"]).number(["n"]), &[]);
    assert_eq!(ids(&service, json!({"vector": [1, 0]})), "ne e n");
    let source = || {
        ask(&service, json!({"op": "get", "ids": ["n"], "source": true}))["documents"][0]["source"]
            .take()
    };
    assert_eq!(source(), records()[1]);
    alter(Mapping::new(), &["v"]);
    assert_eq!(source(), json!({"id": "n", "text": "north gate", "n": 1}));
}
