//! The flags of `search`, and the shapes of its output.

use serde_json::json;

use crate::sandbox::Sandbox;

fn shop() -> Sandbox {
    let lines = r#"
        {"id":"a","title":"brass lamp","text":"old and heavy","tag":["red","sale"],"year":2019}
        {"id":"b","title":"oak desk","text":"lamp with lamp","tag":"blue","year":2020}
        {"id":"c","title":"oak chair","text":"soft and wide","tag":"red","year":2021.5}"#;
    Sandbox::indexed(lines, "--keyword tag --number year")
}

#[test]
fn each_matching_flag_changes_the_hits() {
    let shop = shop();
    shop.write("synonyms.txt", "\u{feff}seat, chair\r\n");
    for (arguments, without, flag, with) in [
        ("oak lamp", "b a c", "--all", "b"),
        ("'lamp -oak'", "b a c", "--syntax", "a"),
        ("cha", "", "--prefix", "c"),
        ("chiar", "", "--fuzzy", "c"),
        ("seat", "", "--synonyms synonyms.txt", "c"),
        ("lamp", "b a", "--weight title=5", "a b"),
        ("lamp", "b a", "--k1 0", "a b"),
        ("lamp", "b a", "-k 1 --offset 1", "a"),
    ] {
        assert_eq!(shop.ids(arguments), without, "{arguments}");
        assert_eq!(shop.ids(&format!("{arguments} {flag}")), with, "{flag}");
    }
}

#[test]
fn scores_follow_the_parameters_and_explain_adds_up() {
    let sandbox = Sandbox::indexed(r#"{"t":"tea tea cup"} {"t":"pot"} {"t":"jug"}"#, "");
    let arguments = "ix tea --k1 2 --b 0 --idf robertson --explain";
    let hit = &sandbox.json(&format!("search {arguments}"))["hits"][0];
    let expected = (2.5_f64 / 1.5).ln() * 2.0 * 3.0 / 4.0;
    for score in [&hit["score"], &hit["explain"][0]["score"]] {
        assert!((score.as_f64().unwrap() - expected).abs() < 1e-5, "{hit}");
    }
}

#[test]
fn a_filter_with_no_query_lists_counts_or_deletes_its_matches() {
    let shop = shop();
    for (filters, ids) in [
        ("--filter tag=red", "a c"),
        ("--filter 'Tag = red' --filter tag=sale", "a"),
        ("--filter tag!=red", "b"),
        ("--filter year>=2020", "b c"),
        ("--filter year>2020", "c"),
        ("--filter year<=2020", "a b"),
        ("--filter year<2020", "a"),
        ("--filter year=2021.5", "c"),
        ("--filter-any id=c --filter-any tag=blue", "b c"),
    ] {
        assert_eq!(shop.ids(filters), ids, "{filters}");
    }
    assert_eq!(shop.ok("search ix --filter tag=red --count"), "2\n");
    assert_eq!(
        shop.json("delete ix --filter tag=red"),
        json!({"deleted": 2})
    );
    assert_eq!(shop.ids("oak lamp"), "b");
}

#[test]
fn a_filter_changes_no_score() {
    let shop = shop();
    assert_eq!(
        shop.scores("ix lamp --filter tag=red"),
        shop.scores("ix lamp")[1..]
    );
}

#[test]
fn a_timeout_stops_hits_and_counts_alike() {
    let shop = shop();
    for flag in ["", "--count"] {
        shop.says(
            &format!("search ix oak {flag} --timeout 0"),
            1,
            &["deadline"],
        );
        shop.ok(&format!("search ix oak {flag} --timeout 600000"));
    }
}

#[test]
fn a_wrong_flag_says_what_would_be_right() {
    let shop = shop();
    shop.says(
        "search ix x --filter colour=red",
        1,
        &["\"colour\"", "tag, year"],
    );
    shop.says("search ix x --filter title=x", 1, &["tag, year", "`alter`"]);
    shop.says("search ix x --filter year>new", 1, &["not a number"]);
    shop.says("search ix x --weight tag=2", 1, &["title"]);
    shop.says(
        "search ix --syntax 'é oak )'",
        1,
        &["  é oak )\n        ^\n"],
    );
    shop.says(
        "search ix --syntax 'oak titel:x'",
        1,
        &["  oak titel:x\n      ^\n"],
    );
    for usage in [
        "",
        "x --filter tag",
        "x --b 2",
        "x --k1 -1",
        "x --count --trec",
        "x --trec --json",
    ] {
        shop.run(&format!("search ix {usage}"), 2);
    }
    shop.run("delete ix", 2);
}

#[test]
fn a_single_query_brings_fields_and_a_snippet() {
    let hit = &shop().json("search ix desks")["hits"][0];
    let fields =
        json!({"title": "oak desk", "text": "lamp with lamp", "tag": "blue", "year": 2020});
    assert_eq!(hit["fields"], fields);
    assert_eq!(
        hit["snippet"],
        json!({"field": "title", "text": "oak desk", "ranges": [[4, 8]], "start": 0})
    );
}

#[test]
fn a_batch_answers_in_order() {
    let shop = shop();
    shop.write(
        "q.jsonl",
        r#"{"_id":7,"text":"oak"} {"id":"none","text":""} {"text":"brass"}"#,
    );
    shop.write("q.tsv", "id\ttext\n7\toak\nnone\t\n3\tbrass\n");
    for file in ["q.jsonl", "q.tsv"] {
        let rows = shop.json_lines(&format!("search ix --queries {file} --count"));
        let totals: Vec<_> = rows
            .iter()
            .map(|row| json!([row["query_id"], row["total"]]))
            .collect();
        assert_eq!(json!(totals), json!([["7", 2], ["none", 0], ["3", 1]]));
    }
    let score = shop.scores("ix oak")[1].1;
    let hits = &shop.json_lines("search ix --queries q.jsonl --offset 1")[0]["hits"];
    assert_eq!(*hits, json!([{"id": "c", "score": score}]));
    let run = shop.ok("search ix --queries q.jsonl --offset 1 --trec");
    assert_eq!(run, format!("7 Q0 c 2 {score} lexmap\n"));
    shop.write("q.jsonl", "{\"text\":\"oak\"}\n{\"question\":\"oak\"}");
    shop.says(
        "search ix --queries q.jsonl",
        1,
        &["q.jsonl, line 2", "question"],
    );
}

#[test]
fn files_that_hold_nothing_to_use_get_a_warning() {
    let lines = r#"{"id":"a","text":"plum","tag":"x"} {"id":"b","text":"fig","tag":"y"}"#;
    let sandbox = Sandbox::indexed(lines, "--keyword tag");
    sandbox.write("empty.txt", "\n");
    sandbox.write("blank.csv", "id,text\nq1,\nq2,plum\n");
    sandbox.write("titled.tsv", "# exported on Monday\nid\n");
    for (line, status, phrase) in [
        (
            "search ix plum --synonyms empty.txt",
            0,
            "empty.txt has no synonyms",
        ),
        (
            "search ix --queries blank.csv",
            0,
            "1 record had an empty query",
        ),
        ("search ix --queries titled.tsv", 1, "--skip-lines"),
        ("similar ix --ids empty.txt", 0, "has no ids"),
        (
            "classify ix blank.csv --label tag",
            0,
            "1 record had no text",
        ),
    ] {
        sandbox.says(line, status, &[phrase]);
    }
}

#[test]
fn a_file_of_text_has_the_vector_of_that_text() {
    let sandbox = Sandbox::indexed(r#"{"text":"plum fig"}"#, "");
    sandbox.write("new.txt", "plums");
    let vector = sandbox.json("vectors ix --file new.txt");
    assert_eq!(vector["weights"]["plum"], 1.0);
    assert_eq!(vector, sandbox.json("vectors ix --text plums"));
}

#[test]
fn an_evaluator_that_sorts_a_trec_run_by_score_gets_the_order_of_its_ranks() {
    let lines = String::from_iter((0..50).map(|n| format!("{{\"id\":{n},\"t\":\"x\",\"k\":1}}")));
    let sandbox = Sandbox::indexed(&lines, "--keyword k");
    for query in ["x", "--filter k=1"] {
        let run = sandbox.ok(&format!("search ix {query} -k 50 --trec"));
        let score = |line: &str| line.split(' ').nth(4).unwrap().parse::<f32>().unwrap();
        let scores = Vec::from_iter(run.lines().map(score));
        assert!(scores.is_sorted_by(|a, b| a > b), "{run}");
        assert!(scores[0] - scores[49] < 1e-6);
    }
}

#[test]
fn a_batch_warns_once_of_a_member_that_looks_like_an_option() {
    let shop = shop();
    let line = r#"{"text":"oak","weight":{"title":2},"metadata":{"k":1}}"#;
    shop.write("q.jsonl", [line, line].join("\n"));
    let (_, warnings) = shop.run("search ix --queries q.jsonl", 0);
    assert_eq!(warnings.lines().count(), 1, "{warnings}");
    assert!(warnings.contains("\"weight\" is ignored") && warnings.contains("serve"));
}

#[test]
fn a_batch_refuses_a_query_that_has_its_own_filter() {
    let shop = shop();
    for filter in [
        r#""filter":{"tag":"red"}"#,
        r#""filter_any":[]"#,
        r#""Has":"tag""#,
    ] {
        shop.write("q.jsonl", format!(r#"{{"text":"oak",{filter}}}"#));
        let (hits, error) = shop.run("search ix --queries q.jsonl", 1);
        assert!(hits.is_empty() && error.contains("serve"), "{error}");
    }
}
