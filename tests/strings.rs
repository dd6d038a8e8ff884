//! Substrings, wildcards, numbers as people type them, and what logs, mail and catalogues need, as a
//! request asks for each.

#![cfg(feature = "serde")]

use lexmap::{Index, Service};
use serde_json::{Value, json};

struct Subject(Service);

impl Subject {
    /// The ids are `a`, `b` and so on. `put` has the other keys of the request.
    fn with(mut put: Value, mut documents: Value) -> Self {
        for (id, document) in ('a'..).zip(documents.as_array_mut().unwrap()) {
            document["id"] = json!(id);
        }
        (put["op"], put["documents"]) = (json!("put"), documents);
        let subject = Self(Service::new(Index::in_memory().unwrap()));
        assert_eq!(subject.ask(put)["error"], Value::Null);
        subject
    }

    fn of(texts: &[&str]) -> Self {
        Self::with(
            json!({}),
            texts.iter().map(|text| json!({"text": text})).collect(),
        )
    }

    fn ask(&self, mut request: Value) -> Value {
        request
            .as_object_mut()
            .unwrap()
            .entry("op")
            .or_insert(json!("search"));
        serde_json::from_str(&self.0.answer(request.to_string())).unwrap()
    }

    #[track_caller]
    fn ranked(&self, request: Value) -> String {
        let answer = self.ask(request);
        let hits = answer["hits"]
            .as_array()
            .unwrap_or_else(|| panic!("{answer}"));
        hits.iter().map(|hit| hit["id"].as_str().unwrap()).collect()
    }

    #[track_caller]
    fn found(&self, request: Value) -> String {
        let mut ids = Vec::from_iter(self.ranked(request).chars());
        ids.sort_unstable();
        String::from_iter(ids)
    }

    #[track_caller]
    fn refuses(&self, request: Value, why: &str) {
        let answer = self.ask(request);
        assert!(answer["error"].to_string().contains(why), "{answer}");
    }
}

#[test]
fn a_substring_or_a_pattern_is_a_condition_like_any_other() {
    let documents = json!([
        {"text": "connect: ECONNREFUSED 10.0.0.7", "host": "web-1"},
        {"text": "request refused", "host": "db-1"},
        {"text": ["fn run() ->", "Some(_)"]},
        {"text": "连接被拒绝 ОТКАЗ\nsecond line"},
    ]);
    for substring in [json!([]), json!(["text", "host"])] {
        let put = json!({"keyword": "host", "substring": substring});
        try_patterns(&Subject::with(put, documents.clone()));
    }
    let unstored = Subject::with(json!({"unstored": "text"}), json!([{"text": "secret"}]));
    unstored.refuses(json!({"filter": {"$not": "text*=secret"}}), "not stored");
    unstored.refuses(json!({"op": "alter", "substring": "text"}), "not stored");
}

fn try_patterns(subject: &Subject) {
    for (filter, wanted) in [
        (json!("text*=REFUSED"), "a"),
        (json!("text*= refused"), "b"),
        (json!({"text": {"icontains": "refused"}}), "ab"),
        (json!({"text": {"icontains": "отказ"}}), "d"),
        (json!({"text": {"contains": ["->", "拒"]}}), "cd"),
        (json!({"text": {"contains": "(_"}}), "c"),
        (json!({"text": {"contains": ">S"}}), ""),
        (json!({"text": {"regex": r">\s*Some"}}), ""),
        (json!(r"text~=\d+\.\d+$"), "a"),
        (json!("text~=^second"), ""),
        (json!("text~=(?m)^second"), "d"),
        (json!("host~=^w.*1$"), "a"),
        (json!({"$not": {"host": {"contains": "b-"}}}), "cd"),
    ] {
        assert_eq!(subject.found(json!({"filter": filter})), wanted, "{filter}");
    }
    assert_eq!(
        subject.found(json!({"text": "request connect", "filter": "host*=db"})),
        "b"
    );
    subject.refuses(json!({"filter": "text~=a("}), "malformed at byte 1");
    subject.refuses(json!({"filter": r"text~=\w{1000}{1000}"}), "too large");
    for vacuous in ["text*=", "text~=refused|", "text~=.*"] {
        subject.refuses(json!({"op": "delete", "filter": vacuous}), "empty");
    }
    assert_eq!(
        subject.ask(json!({"op": "delete", "filter": "text~=(?i)refused"}))["deleted"],
        2
    );
}

#[test]
fn a_wildcard_goes_by_the_words_as_written() {
    let subject = Subject::of(&[
        "ECONNREFUSED",
        "disk quota exceeded",
        "exceeded the quota",
        "Router TX4410",
        "it exceeds 14410",
        "Café mail.example.org",
        "2*3 图书馆",
    ]);
    for (text, wanted) in [
        ("*refused", "a"),
        ("ex*ded", "bc"),
        ("*EXCEEDS", "e"),
        ("*4410", "de"),
        ("c*fe", "f"),
        ("text:*o*n*r*", "a"),
        ("\"quota exc*\"", "b"),
        ("\"quo* exceeded\"", "b"),
        ("\"disk exc*\"~1", "b"),
        ("\"2*3\"", "g"),
        ("*.example.org", "f"),
        ("*ail.exam*", "f"),
        ("*书*", "g"),
        ("router *zzz", "d"),
        ("quota -*isk", "c"),
    ] {
        assert_eq!(
            subject.found(json!({"text": text, "syntax": true})),
            wanted,
            "{text}"
        );
    }
}

#[test]
fn a_number_is_found_however_it_is_spaced() {
    for forms in [
        &["12500", "12,500", "12 500", "12.500"][..],
        &["1250000", "1,250,000"],
        &["64gb", "64 GB", "64-gb"],
        &["5000mah", "5000 mAh", "5,000 mAh", "5,000mAh"],
        &["iphone15", "iPhone 15"],
        &["1.5m", "1.5 m"],
        &["3.12.7", "v3.12.7"],
    ] {
        for written in forms {
            let subject = Subject::of(&["other 500 and 7", &format!("the item {written} here")]);
            for typed in forms {
                let all = json!({"text": format!("item {typed}"), "all": true});
                assert_eq!(subject.found(all), "b", "{typed} for {written}");
                assert!(
                    subject.ranked(json!({"text": typed})).starts_with('b'),
                    "{typed} for {written}"
                );
            }
        }
    }
    let subject = Subject::of(&[
        "Summe 75,4 EUR",
        "4 Stühle, Summe 120,75 EUR",
        "am Markt, Summe 4,75 EUR, bar",
    ]);
    assert!(subject.ranked(json!({"text": "4,75"})).starts_with('c'));
    let subject = Subject::of(&["order 12 500", "order 12500"]);
    assert_eq!(
        subject.ask(json!({"op": "delete", "query": "order 12500"}))["deleted"],
        1
    );
}

#[test]
fn a_missing_or_extra_space_is_a_typo() {
    let subject = Subject::of(&[
        "Sea Salt crisps",
        "seasalt crisps",
        "Oak bookshelf",
        "oak book shelf",
    ]);
    for (text, plain, fuzzy) in [
        ("seasalt crisps", "b", "ba"),
        ("sea salt crisps", "a", "ab"),
        ("oak book shelf", "d", "dc"),
    ] {
        assert_eq!(subject.ranked(json!({"text": text, "all": true})), plain);
        assert_eq!(
            subject.ranked(json!({"text": text, "all": true, "fuzzy": true})),
            fuzzy
        );
    }
}

#[test]
fn a_chinese_question_does_not_need_its_adverbs_and_light_verbs() {
    let subject = Subject::of(&["KCOV 收集代码覆盖率", "内存分配", "会议记录", "议题记录"]);
    for (text, wanted) in [
        ("KCOV究竟是什么", "a"),
        ("KCOV到底是用来做什么的", "a"),
        ("通常怎么进行内存分配", "b"),
        ("内存一般都如何分配？", "b"),
        ("什么是会议", "c"),
        ("主要内存", ""),
    ] {
        assert_eq!(
            subject.found(json!({"text": text, "all": true})),
            wanted,
            "{text}"
        );
    }
}

#[test]
fn some_of_the_words_can_be_required() {
    let subject = Subject::of(&["red", "red wool", "red wool scarf"]);
    for (text, least, wanted) in [
        ("red wool scarf long", json!(2), "cb"),
        ("red wool scarf long", json!("75%"), "c"),
        ("red red scarf", json!(2), "c"),
        ("red", json!(2), "abc"),
        ("red \"wool scarf\" long", json!(2), "c"),
        ("red wool -scarf", json!(2), "b"),
    ] {
        let request = json!({"text": text, "syntax": true, "min_match": least});
        assert_eq!(subject.ranked(request), wanted, "{text}");
    }
    subject.refuses(json!({"text": "red", "min_match": "101%"}), "min_match");
}

#[test]
fn an_older_document_fades_and_a_cursor_keeps_its_present() {
    let dates = [
        json!("2026-01-01"),
        json!("2026-01-31"),
        json!(null),
        json!("1990-01-01"),
    ];
    let documents = dates.iter().map(|at| json!({"text": "plan", "at": at}));
    let subject = Subject::with(json!({"date": "at"}), documents.collect());
    let hits =
        &subject.ask(json!({"text": "plan", "decay": "at=30d", "now": "2026-01-31"}))["hits"];
    let score = |at: usize| hits[at]["score"].as_f64().unwrap();
    assert!(score(0) == score(1) && (score(2) / score(1) - 0.5).abs() < 1e-6 && score(3) > 0.0);

    let mut page = json!({"text": "plan", "decay": {"at": "4w"}, "sort": "_score", "k": 3, "now": "2026-02-01"});
    page["after"] = subject.ask(page.clone())["next"].clone();
    page["now"] = Value::Null;
    assert_eq!(subject.ranked(page), "d");
    subject.refuses(json!({"text": "plan", "decay": "at=30"}), "half-life");
}

#[test]
fn days_and_hours_can_be_local() {
    let documents = json!([
        {"at": "2026-05-01 00:10", "app": ["web", "db"]},
        {"at": "2026-04-30T15:50Z", "app": "web"},
        {"at": "2026-05-02T08:00"},
    ]);
    let subject = Subject::with(
        json!({"date": "at", "keyword": "app", "time_zone": "Asia/Tokyo"}),
        documents,
    );
    assert_eq!(subject.found(json!({"filter": "at=2026-04-30"})), "ab");
    let local = |mut request: Value| {
        request["time_zone"] = json!("Asia/Tokyo");
        request
    };
    assert_eq!(
        subject.found(local(json!({"filter": "at=2026-05-01"}))),
        "ab"
    );
    assert_eq!(
        subject.found(local(json!({"text": "at:>2026-05-01", "syntax": true}))),
        "c"
    );
    let answer = subject.ask(local(
        json!({"histogram": "at=hour", "histogram_by": "app"}),
    ));
    let facet = json!([{"value": "web", "count": 2}, {"value": "db", "count": 1}]);
    let wanted = json!([
        {"from": "2026-05-01T00:00:00+09:00", "count": 2, "facet": facet},
        {"from": "2026-05-02T08:00:00+09:00", "count": 1, "facet": []},
    ]);
    assert_eq!(answer["histograms"]["at"], wanted);
    assert_eq!(
        subject.ask(local(json!({"op": "delete", "filter": "at<=2026-04-30"})))["deleted"],
        0
    );
    subject.refuses(json!({"time_zone": "Tokyo"}), "not a time zone");
}

fn named(names: Value) -> Subject {
    let documents = names
        .as_array()
        .unwrap()
        .iter()
        .map(|name| json!({"name": name}));
    Subject::with(json!({"keyword": "name"}), documents.collect())
}

#[test]
#[cfg(feature = "collation")]
fn names_sort_as_a_dictionary_has_them() {
    let subject = named(json!(["Zoe", "adam", "Örjan", "Bea"]));
    for (sort, collate, wanted) in [
        ("name", json!(null), "dabc"),
        ("name", json!("und"), "bdca"),
        ("name", json!("sv_SE.UTF-8"), "bdac"),
        ("name:desc", json!("de"), "acdb"),
        ("id:desc", json!(null), "dcba"),
    ] {
        let mut page = json!({"sort": sort, "collate": collate, "k": 2});
        let first = subject.ranked(page.clone());
        page["after"] = subject.ask(page.clone())["next"].clone();
        assert_eq!(first + &subject.ranked(page), wanted, "{sort} {collate}");
    }
    subject.refuses(json!({"sort": "name", "collate": "?"}), "not a locale");
}

#[test]
fn a_composed_and_a_decomposed_keyword_are_one_value() {
    let forms = ["Việt é", "Vie\u{323}\u{302}t e\u{301}", "Viê\u{323}t é"];
    // With many other values the column is searched, and with few it is read.
    for others in [0, 100] {
        let filler = Vec::from_iter((0..others).map(|n| format!("x{n}")));
        let subject = named(json!([
            forms[0],
            forms[1],
            [forms[0], forms[2]],
            "Viet e",
            filler
        ]));
        for form in forms {
            assert_eq!(subject.found(json!({"filter": {"name": form}})), "abc");
            assert_eq!(
                subject.found(json!({"filter": {"name": {"^=": form.split(' ').next()}}})),
                "abc"
            );
        }
        assert_eq!(subject.found(json!({"filter": "name^=Vie"})), "d");
        let answer = subject.ask(json!({"facet": "name", "filter": "name^=V", "group": "name"}));
        assert_eq!(
            answer["facets"]["name"][0],
            json!({"value": forms[0], "count": 3})
        );
        assert_eq!(answer["hits"].as_array().unwrap().len(), 2);
        let kept = subject.ask(json!({"filter": "id=b"}));
        assert_eq!(kept["hits"][0]["fields"]["name"], forms[1]);
    }
}

#[test]
fn a_phrasal_verb_is_found_closed_up_even_where_that_is_a_known_word() {
    let subject = Subject::of(&["please log in", "please login", "please log"]);
    assert_eq!(
        subject.found(json!({"text": "please login", "all": true, "fuzzy": true})),
        "ab"
    );
}

#[test]
fn a_snippet_says_which_value_of_a_list_it_is_from() {
    let subject = Subject::with(
        json!({}),
        json!([{"title": "lamp", "parts": ["x lamp", "none", "x lamp"]}]),
    );
    let answer = subject.ask(json!({"text": "lamp", "snippets": 5}));
    let snippets = answer["hits"][0]["snippets"].as_array().unwrap().iter();
    let places =
        Vec::from_iter(snippets.map(|snippet| json!([snippet["field"], snippet["value"]])));
    for wanted in [
        json!(["title", null]),
        json!(["parts", null]),
        json!(["parts", 2]),
    ] {
        assert!(places.contains(&wanted), "{answer}");
    }
}
