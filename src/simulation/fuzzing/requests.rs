//! Lines of JSON for a service, as `lexmap serve` gets them.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Index, Service};

const STOCK: &str = r#"{"op":"put","text":["name","body"],"keyword":["name","tag"],"number":["price"],"date":["day"],"documents":[{"id":"a","name":"lamp","body":"brass lamp 灯","tag":["home","light"],"price":40,"day":"2026-01-31T23:30:00Z"},{"id":2,"name":"lamp oil","tag":"home","price":5.5,"by":{"ok":false,"spans":[{"s":1},{}]}},{"id":"c","body":"a lamp to carry","day":"2026-02-01","price":9007199254740993}]}"#;
const SORTED: &str = r#"{"op":"search","text":"lamp","k":1,"sort":["price:desc","name","_score"]"#;
const EVERYTHING: &str = r#"{"op":"search","k":1000,"source":true,"sort":["name"]}"#;

fn stocked() -> (Index, Service) {
    let index = Index::in_memory().unwrap();
    let service = Service::new(index.clone());
    assert!(!service.answer(STOCK).contains("error"));
    (index, service)
}

/// Every answer is one line of JSON, a request that fails changes nothing, and the index stays sound.
pub(super) fn requests(input: &[u8]) {
    let (index, service) = stocked();
    let contents = || {
        service
            .answer(EVERYTHING)
            .split_once("\"hits\"")
            .unwrap()
            .1
            .to_owned()
    };
    for line in input.split(|&byte| byte == b'\n').take(8) {
        let before = contents();
        let answer = service.answer(line);
        assert!(!answer.contains('\n'), "{answer}");
        let members: std::collections::BTreeMap<String, &RawValue> =
            serde_json::from_str(&answer).unwrap();
        if let Some(error) = members.get("error") {
            assert!(!error.get().contains("\"kind\":\"damaged\""), "{answer}");
            assert_eq!(contents(), before, "{answer}");
        }
    }
    index.check().unwrap();
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let first_page: Value =
        serde_json::from_str(&stocked().1.answer(format!("{SORTED}}}"))).unwrap();
    let second_page = format!("{SORTED},\"after\":{}}}", first_page["next"]);
    [
        STOCK,
        &second_page,
        r#"{"id":1,"op":"search","text":"lam","prefix":true,"fuzzy":true,"all":true,"explain":true,"synonyms":["lamp, torch"],"weight":{"name":2}}"#,
        r#"{"op":"search","text":"+lamp -oil day:>2026-01-01","syntax":true,"total":true,"offset":1,"fields":["by"],"k1":2,"b":0.5,"idf":"robertson"}"#,
        r#"{"op":"search","facet":"tag","facet_unfiltered":["day"],"facet_limit":2,"histogram":["price=0.5","day=month"],"stats":["price","day"],"group":"tag"}"#,
        r#"{"op":"search","filter":["tag^=li",{"price":{">":1,"<=":1e3}}],"filter_any":{"id":["a",2],"day":"2026-01-31"},"has":"tag","lacks":"day"}"#,
        r#"{"op":"search","filter":{"$or":[{"tag":{"exists":false}},"price>6"],"$not":{"$and":[{"id":2}]}},"boost":[[{"tag":"home"},2]]}"#,
        concat!(
            r#"{"op":"put","vector":"v:l2","documents":[{"id":"a","body":"lamp","v":[1,2]},{"id":"b","v":"[0,1e3]"}]}"#,
            "\n",
            r#"{"op":"search","text":"lamp","vector":[1,0],"vector_weight":0.3,"min_similarity":-9,"group":"tag","explain":true,"vectors":true}"#,
            "\n",
            r#"{"op":"search","like":{"v":"a"},"total":true}"#
        ),
        r#"{"op":"batch","metadata":{"at":"1"},"requests":[{"op":"delete","ids":[2]},{"op":"put","replace":{"tag":"home"},"documents":[{"body":"wick"}]}]}"#,
        r#"{"op":"search","text":"lamp","boost":["name=lamp^10"],"boost_by":["price=2"],"count":false,"timeout":60000}"#,
        r#"{"op":"search","text":"lamp","scorer":"tfidf","tf":"log","norm":"pivoted","slope":0.2,"log_base":2,"min_df":1,"max_df":1,"max_features":9}"#,
        r#"{"op":"search","text":"lamb","suggest":true,"correct":true,"complete":true,"feedback":true}"#,
        r#"{"op":"put","update":true,"date_format":"%d.%m.%Y %H:%M","decimal":"comma","documents":[{"id":2,"by":{"spans":null},"price":"1,5","day":"31.01.2026","raw":{"bytes":[1]}}]}"#,
        r#"{"op":"update","filter":"tag=home","set":{"tag":["sale"],"day":null,"by":{"ok":true,"spans":{"s":2}}},"dry_run":false}"#,
        r#"{"op":"alter","keyword":["price","body"],"number":"by.spans.s","text":["tag"],"drop":["day"]}"#,
        "{\"op\":\"update\",\"ids\":[2],\"set\":{\"Price\":1,\"by.ok\":null}}\n{\"op\":\"alter\",\"drop\":\"by\"}\n{\"op\":\"purge\"}",
        "{\"op\":\"delete\",\"query\":\"oil\",\"filter\":\"price<9\"}\n{\"op\":\"get\",\"ids\":[\"a\",2],\"source\":true}",
    ]
    .map(|seed| seed.as_bytes().to_vec())
    .to_vec()
}

#[cfg(test)]
mod tests {
    use super::super::REQUESTS;

    /// Values at the edges of what each key takes.
    const EDGES: [&str; 12] = [
        "0",
        "-1",
        "1e308",
        "1e-320",
        "18446744073709551615",
        "null",
        "true",
        "\"\"",
        "[]",
        "{}",
        "\"price=1e-300\"",
        "[\"_score\",\"day:desc\"]",
    ];

    #[test]
    fn no_seed_fails_with_any_key_at_an_edge_or_with_a_byte_changed() {
        let mut random = fastrand::Rng::with_seed(1);
        for seed in REQUESTS.seeds() {
            REQUESTS.run(&seed);
            let request: serde_json::Map<_, _> = serde_json::from_slice(&seed).unwrap_or_default();
            for key in request.keys() {
                let edged = EDGES.map(|edge| {
                    let mut request = request.clone();
                    request[key] = serde_json::from_str(edge).unwrap();
                    serde_json::to_string(&request).unwrap()
                });
                edged
                    .chunks(6)
                    .for_each(|lines| REQUESTS.run(lines.join("\n").as_bytes()));
            }
            for _ in 0..10 {
                let mut changed = seed.clone();
                changed[random.usize(..seed.len())] = random.alphanumeric() as u8;
                REQUESTS.run(&changed);
            }
        }
    }
}
