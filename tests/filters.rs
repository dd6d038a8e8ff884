//! Random filter trees, given as JSON, select what a plain reading of them does.
#![cfg(feature = "serde")]

use fastrand::Rng;
use lexmap::{ErrorKind, Filter, Index, Mapping, Record, RecordWriter, Request, Selection};
use serde_json::{Value, json};

const TAGS: [&str; 4] = ["a", "ab", "b", "c"];

fn record(id: usize, random: &mut Rng) -> Value {
    let tags = TAGS.iter().filter(|_| random.usize(..3) == 0);
    let mut record = json!({"id": format!("{id:02}"), "text": "memo", "tag": Vec::from_iter(tags)});
    if random.usize(..4) > 0 {
        record["n"] = random.i64(0..5).into();
    }
    record
}

fn test(random: &mut Rng) -> (&'static str, Value) {
    let field = ["tag", "n"][random.usize(..2)];
    let value = |random: &mut Rng| match field {
        "tag" => json!(TAGS[random.usize(..4)]),
        _ => json!(random.i64(0..5)),
    };
    let operand = match random.usize(..3) {
        0 => Value::from_iter((0..random.usize(..3)).map(|_| value(random))),
        _ => value(random),
    };
    let operators = ["=", "!=", "in", "<", "<=", ">", ">="];
    let tests = match random.usize(..5) {
        0 => operand,
        1 => json!({"exists": random.bool()}),
        _ => json!({operators[random.usize(..7)]: operand}),
    };
    (field, tests)
}

fn tree(depth: usize, random: &mut Rng) -> Value {
    let member = |_| match random.usize(..if depth == 0 { 1 } else { 5 }) {
        2 => ("$not", tree(depth - 1, random)),
        3 => (
            "$or",
            (0..random.usize(..4))
                .map(|_| tree(depth - 1, random))
                .collect(),
        ),
        4 => (
            "$and",
            (0..random.usize(1..4))
                .map(|_| tree(depth - 1, random))
                .collect(),
        ),
        _ => test(random),
    };
    (0..1 + depth % 2).map(member).collect()
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn holds(filter: &Value, record: &Value) -> bool {
    let compares = |field: &str, operator: &str, operand: &Value| {
        let key = |value: &Value| (value.as_i64(), value.as_str().map(str::to_owned));
        let mut orders = (items(&record[field]).iter()).flat_map(|own| {
            items(operand)
                .iter()
                .map(move |given| key(own).cmp(&key(given)))
        });
        match operator {
            "exists" => items(&record[field]).is_empty() != operand.as_bool().unwrap(),
            "!=" => !orders.any(|order| order.is_eq()),
            "<" => orders.any(|order| order.is_lt()),
            "<=" => orders.any(|order| order.is_le()),
            ">" => orders.any(|order| order.is_gt()),
            ">=" => orders.any(|order| order.is_ge()),
            _ => orders.any(|order| order.is_eq()),
        }
    };
    filter
        .as_object()
        .unwrap()
        .iter()
        .all(|(key, value)| match (&**key, value) {
            ("$not", _) => !holds(value, record),
            ("$or", _) => items(value).iter().any(|filter| holds(filter, record)),
            ("$and", _) => items(value).iter().all(|filter| holds(filter, record)),
            (field, Value::Object(tests)) => tests
                .iter()
                .all(|(operator, operand)| compares(field, operator, operand)),
            (field, _) => compares(field, "=", value),
        })
}

#[test]
fn a_filter_tree_selects_the_same_documents_in_a_search_and_in_a_delete() {
    let mut random = Rng::with_seed(20);
    let records = Vec::from_iter((0..60).map(|id| record(id, &mut random)));
    let index = Index::in_memory().unwrap();
    let mapping = Mapping::new().keyword(["tag"]).number(["n"]);
    let mut writer = RecordWriter::new(index.writer().unwrap(), mapping).unwrap();
    for some in records.chunks(25) {
        for record in some {
            writer
                .put(Record::from_json(&record.to_string()).unwrap())
                .unwrap();
        }
        writer.commit().unwrap();
    }
    let (reader, mut refused) = (index.reader().unwrap(), 0);
    for round in 0..1500 {
        let filter = tree(round % 4, &mut random);
        let wanted = records.iter().filter(|record| holds(&filter, record));
        let wanted = Vec::from_iter(wanted.map(|record| record["id"].as_str().unwrap()));
        let key = ["filter", "filter_any"][round % 2];
        let text = [json!(null), json!("memo")][round / 4 % 2].clone();
        let request =
            json!({key: filter, "text": text, "k": 100, "no_snippet": true, "fields": []});
        let request = Request::from_json(request.to_string()).unwrap();
        let rewritten = Request::from_json(serde_json::to_string(&request).unwrap()).unwrap();
        assert_eq!(rewritten, request);
        let response = request.run(&reader).unwrap();
        assert_eq!(
            Vec::from_iter(response.hits().iter().map(|hit| hit.id())),
            wanted,
            "{filter}"
        );

        let selection = Selection::from_json(json!({key: filter}).to_string()).unwrap();
        match writer.delete(&selection) {
            Ok(deleted) => assert_eq!(deleted, wanted.len() as u64, "{filter}"),
            Err(_) => {
                assert_eq!(wanted.len(), records.len(), "{filter}");
                refused += 1;
            }
        }
        writer.rollback().unwrap();
    }
    assert!((1..150).contains(&refused), "{refused}");
}

#[test]
fn a_filter_past_a_limit_is_refused() {
    let deep = format!(
        "{}{{\"a\": 1}}{}",
        "{\"$not\":".repeat(100),
        "}".repeat(100)
    );
    let long = format!("{{\"a\": [{}1]}}", "1,".repeat(1_000_000));
    for json in [deep, long] {
        assert_eq!(
            json.parse::<Filter>().unwrap_err().kind(),
            ErrorKind::LimitExceeded
        );
    }
}

#[test]
fn a_condition_in_another_languages_notation_is_refused_and_a_plain_value_is_not() {
    for text in [
        "acl != 'hr'",
        "acl!=\"hr\"",
        "acl != “hr”",
        "acl != ['hr', 'it']",
        "acl <> hr",
        "acl !== hr",
        "acl != hr AND tenant = a",
    ] {
        assert!(text.parse::<Filter>().is_err(), "{text}");
    }
    for text in [
        "name=O'Brien",
        "size=12\"",
        "band=Salt and Pepper",
        "tag=[WIP]",
        "tag=<none>",
        "era='90s",
    ] {
        assert!(text.parse::<Filter>().is_ok(), "{text}");
    }
}
