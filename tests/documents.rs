//! Dates, Booleans and the other kinds of value, through an index and back.

use lexmap::{Date, Document, ErrorKind, FieldKind, Index, Query, Value};

fn day(text: &str) -> Date {
    text.parse().unwrap()
}

fn lamp() -> Document {
    Document::from_id(7)
        .text_keyword("name", "Brass lamp")
        .boolean("sold", false)
        .date("day", day("2026-01-31T23:30:00Z"))
}

#[test]
fn each_kind_is_found_and_comes_back_after_a_merge() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(folder.path()).unwrap();
    let mut writer = index.writer().unwrap();
    writer.put(lamp().unstored_text("manual", "wick")).unwrap();
    writer.commit().unwrap();
    let other = Document::from_id(8).text_keyword("name", "lamp");
    writer.put(other.keyword("sold", "true")).unwrap();
    writer.merge().unwrap();
    index.check().unwrap();

    let reader = index.reader().unwrap();
    assert_eq!(reader.get("7").unwrap(), Some(lamp()));
    assert_eq!(reader.field_kind("day"), Some(FieldKind::Date));
    for query in [
        Query::text("brass").field("name"),
        Query::keyword("name", "Brass lamp"),
        Query::keyword("sold", "false"),
        Query::text("wick").field("manual"),
    ] {
        let hits = reader.search(&query, 10).unwrap();
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.id())), ["7"]);
    }
}

#[test]
fn a_text_and_a_keyword_under_one_name_still_conflict() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Index::create(folder.path()).unwrap().writer().unwrap();
    let both = Document::new("a").text("name", "x").keyword("name", "x");
    assert_eq!(writer.put(both).unwrap_err().kind(), ErrorKind::Conflict);
}

#[test]
fn setting_a_field_replaces_its_values_in_place() {
    let tagged = Document::new("a").keyword("tag", "x").number("n", 1);
    let tagged = tagged.keyword("tag", "y");
    let wanted = Document::new("a").keyword("tag", "z").number("n", 1);
    assert_eq!(tagged.set("tag", Value::Keyword("z".into())), wanted);
}

#[test]
fn a_null_removes_no_field_whose_name_only_starts_with_its_own() {
    let kept = Document::new("a")
        .text("byline", "x")
        .text("by.name", "Ann");
    let whole = kept.clone().text("by", "Ely").text("BY", "Bo");
    let updated = whole.updated(Document::new("a").null("by"));
    assert_eq!(updated, kept.text("BY", "Bo"));
}

#[test]
#[cfg(feature = "serde")]
fn a_system_time_in_a_date_field_is_refused_and_not_passed_over() {
    let mut writer = Index::in_memory().unwrap().writer().unwrap();
    let mut mapper = lexmap::Mapper::new(&mut writer, lexmap::Mapping::new().date(["at"])).unwrap();
    let record = serde_json::json!({"id": 1, "at": std::time::UNIX_EPOCH});
    let error = mapper.put(&mut writer, &record).unwrap_err();
    assert!(
        error.to_string().contains("\"at\" has a SystemTime"),
        "{error}"
    );
    let date = Date::from(std::time::UNIX_EPOCH);
    let record = serde_json::json!({"id": 1, "at": date});
    mapper.put(&mut writer, &record).unwrap();
}

#[test]
fn only_a_boolean_value_has_a_truth() {
    let lamp = lamp();
    let truth = |field| lamp.get(field).unwrap().as_bool();
    assert_eq!([truth("sold"), truth("name")], [Some(false), None]);
}
