//! The checked-in index with version 2 of the analyzer, every optional section, and `KIND`.

use std::fs;
use std::path::Path;

use lexmap::{Document, Index, Mapper, Mapping, Query, SearchOptions, Service, WriterOptions};
use serde_json::{Value, json};

use super::{copy, fixture};

const NAME: &str = "v1/sections";

/// Gives doc values in each form, as slots and as buckets, and long lists for a short field.
fn numbered(n: u64) -> Value {
    let title = ["Brass lamps", "Running shoes", "iPhone cases"][n as usize % 3];
    let mut record = json!({
        "id": format!("n{n}"),
        "title": format!("New {title}"),
        "body": "a new thing that lights a room, or runs, or holds a phone; ".repeat(1 + n as usize % 4),
        "tag": format!("t{}", n % 7),
        "stock": n * 37 % 1000,
        "day": format!("2026-{:02}-15", 1 + n % 12),
    });
    if n.is_multiple_of(50) {
        record["price"] = json!([n as f64 / 8.0, u64::MAX - n]);
        record["name"] = json!(["Café", format!("Lamp {n}")]);
    }
    record
}

/// Has every kind of node that a shape can have.
const SHAPED: &str = r#"{"id": 7, "body": "HttpServer in C++ for O'Hara's 網路 и кровати", "manual": "wick",
    "by": {"tags": ["x"], "none": [], "note": null}, "rows": [{"s": 1, "e": 2.50}, {"s": 5}],
    "sold": false, "stock": "12", "day": "2026-01-31 23:30", "price": "N/A"}"#;

/// Two commits, which leave two segments, one of them with deletions.
fn fresh(folder: &Path) -> Index {
    let index = Index::create(folder).unwrap();
    let options = WriterOptions::new().threads(1).auto_merge(false);
    let mut writer = index.writer_with(options).unwrap();
    let mapping = Mapping::new().text(["title", "body", "name"]);
    let mapping = mapping.keyword(["tag", "name"]).unstored(["manual"]);
    let mapping = mapping.number(["stock", "price"]).date(["day"]);
    let mut mapper = Mapper::new(&mut writer, mapping).unwrap();
    (0..600).for_each(|n| mapper.put(&mut writer, &numbered(n)).unwrap());
    writer.commit().unwrap();
    let shaped: &serde_json::value::RawValue = serde_json::from_str(SHAPED).unwrap();
    mapper.put(&mut writer, &shaped).unwrap();
    let flags = Document::new("flags").boolean("used", true);
    writer.put(flags.boolean("used", false)).unwrap();
    writer.delete("n50").unwrap();
    writer.commit().unwrap();
    index
}

/// To requests that read each section.
fn answers(index: &Index) -> String {
    let searches = [
        json!({"text": "new lamp", "weight": {"title": 3}}),
        json!({"text": "title:new title:shoes", "syntax": true}),
        json!({"text": "server c++ ohara 网路 кровать wick", "all": true}),
        json!({"text": "runni", "prefix": true, "complete": true}),
        json!({"text": "iphnoe cafee", "suggest": true, "fuzzy": true}),
        json!({"facet": ["tag", "name", "used"], "facet_limit": 3, "stats": ["stock", "price", "day"]}),
        json!({"filter": {"stock": {">=": 10, "<": 40}}, "histogram": {"day": "month"}}),
        json!({"filter": {"price": {">": u64::MAX - 120}}, "sort": "price:desc"}),
        json!({"filter": {"name": {"^=": "Lamp 1"}, "day": {"<=": "2026-07-15"}}}),
    ];
    serve(index, &searches, &["7", "flags", "n100", "n50"])
}

/// What `serve` answers to each search, and then for the documents and the records of `ids`.
pub fn serve(index: &Index, searches: &[Value], ids: &[&str]) -> String {
    let page = json!({"op": "search", "k": 3, "total": true, "fields": [], "no_snippet": true});
    let searches = searches.iter().cloned().map(|mut search| {
        let keys = page.as_object().unwrap().clone();
        search.as_object_mut().unwrap().extend(keys);
        search
    });
    let service = Service::new(index.clone());
    let searched = searches.map(|search| {
        let mut answer: Value = serde_json::from_str(&service.answer(search.to_string())).unwrap();
        let members = answer.as_object_mut().unwrap();
        assert!(members["total"].as_u64() > Some(0), "{search}");
        // Neither a time nor a cursor's text is promised.
        members.retain(|key, _| key != "took_us" && key != "next");
        answer.to_string()
    });
    let records = [false, true].map(|source| {
        let get = json!({"op": "get", "ids": ids, "source": source});
        service.answer(get.to_string())
    });
    searched.chain(records).map(|line| line + "\n").collect()
}

#[test]
fn it_has_every_optional_section() {
    let files = fs::read_dir(fixture(NAME)).unwrap();
    let bytes = Vec::from_iter(files.flat_map(|file| fs::read(file.unwrap().path()).unwrap()));
    for tag in [
        b"DOCV", b"SHRT", b"ANLZ", b"WORD", b"XVAL", b"COMM", b"LMIN", b"KIND",
    ] {
        assert!(bytes.windows(4).any(|four| four == tag));
    }
}

#[test]
fn it_gives_the_answers_that_it_gave_when_written() {
    let index = Index::open(fixture(NAME)).unwrap();
    index.check().unwrap();
    assert_eq!(index.reader().unwrap().analyzer().version(), 2);
    let pinned = fs::read_to_string(fixture("v1/sections.jsonl")).unwrap();
    assert_eq!(answers(&index), pinned);
}

#[test]
fn it_is_written_to_and_merged_as_a_new_index_is() {
    let (old, new) = (copy(NAME), tempfile::tempdir().unwrap());
    let [old, new] = [Index::open(&old).unwrap(), fresh(new.path())].map(|index| {
        let before = answers(&index);
        let mut writer = index.writer().unwrap();
        let changes = Document::new("n3").number("stock", 11).null("manual");
        writer.update(changes).unwrap();
        writer.merge().unwrap();
        index.check().unwrap();
        [before, answers(&index)]
    });
    assert!(old == new && old[0] != old[1]);
}

#[test]
fn it_offers_only_spellings_that_visible_documents_have() {
    let folder = copy(NAME);
    let index = Index::open(&folder).unwrap();
    let mut writer = index.writer().unwrap();
    let offered = |filter: Query| {
        let reader = index.reader().unwrap();
        reader
            .complete_matching("run", filter, &SearchOptions::new())
            .unwrap()
    };
    // Every body has "runs", and only the titles of shoes have "Running".
    let shoes = || Query::text("shoes");
    for is_merged in [false, true] {
        assert_eq!(offered(Query::everything()), ["runs", "Running"]);
        assert_eq!(offered(Query::everything().must_not(shoes())), ["runs"]);
        if !is_merged {
            writer.delete("n0").unwrap();
            writer.merge().unwrap();
        }
    }
    writer.delete_matching(shoes()).unwrap();
    writer.commit().unwrap();
    assert_eq!(offered(Query::everything()), ["runs"]);
    writer.merge().unwrap();
    index.check().unwrap();
    assert_eq!(
        index
            .reader()
            .unwrap()
            .count(Query::prefix("runni"))
            .unwrap(),
        0
    );
}
