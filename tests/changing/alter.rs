//! Fields that change their kind, or go.

use lexmap::{Date, Document, ErrorKind, FieldKind, Index, Mapper, Mapping, Query, Settings};

use crate::Records;

impl Records {
    fn alter(&mut self, mapping: Mapping, drop: &[&str]) -> Result<u64, ErrorKind> {
        let altered = Mapper::alter(&mut self.writer, mapping, drop);
        self.commit();
        altered.map_err(|error| error.kind())
    }
}

#[test]
fn a_field_becomes_a_number_or_joins_the_text_or_goes() {
    let mut shop = Records::new(
        Mapping::new().text(["name", "old"]),
        &[
            r#"{"id":"a","name":"hat","note":"waterproof","price":5,"old":"junk"}"#,
            r#"{"id":"b","name":"cap"}"#,
        ],
    );
    let mapping = Mapping::new().number(["Price"]).text(["note", "care"]);
    assert_eq!(shop.alter(mapping, &["old"]), Ok(1));
    assert_eq!(
        shop.ids(Query::text("waterproof").filter(Query::range("price", ..9))),
        "a"
    );
    assert_eq!([shop.ids("hat"), shop.ids("junk")], ["a", ""]);
    assert_eq!(
        shop.source("a"),
        r#"{"id":"a","name":"hat","note":"waterproof","price":5}"#
    );
    assert_eq!(shop.reader().field_kind("old"), None);

    // The list of searched fields is still closed.
    shop.put(&[r#"{"id":"c","care":"wash","old":"junk","price":"7"}"#]);
    assert_eq!([shop.ids("wash"), shop.ids("junk")], ["c", ""]);
    assert_eq!(shop.ids(Query::range("price", ..9)), "a c");
    Mapper::new(
        &mut shop.writer,
        Mapping::new().text(["name", "note", "care"]),
    )
    .unwrap();
}

#[test]
fn each_change_of_kind_keeps_the_record_and_gives_what_a_new_index_would() {
    let records = [
        r#"{"id":"a","t":"x","v":20260131}"#,
        r#"{"id":"b","v":"20260201","t":"x"}"#,
        r#"{"id":"c","v":[20260202,"20260203",null],"t":"x"}"#,
        r#"{"v":"N/A","id":7,"w":{"v":true}}"#,
        r#"{"id":"e","V":"20260204"}"#,
        r#"{"id":"f","v":[]}"#,
    ];
    let mappings: [fn() -> Mapping; 5] = [
        || Mapping::new().text(["t", "v"]).keyword(["v"]),
        || Mapping::new().text(["t", "v"]),
        || Mapping::new().text(["t"]).keyword(["v"]),
        || Mapping::new().text(["t"]).number(["v"]),
        || Mapping::new().text(["t"]).date(["v"]).date_format("%Y%m%d"),
    ];
    for (from, before) in mappings.iter().enumerate() {
        for (to, after) in mappings.iter().enumerate() {
            let mut index = Records::new(before(), &records);
            index.alter(after(), &[]).unwrap();
            // Text and a keyword add up.
            let fresh = Records::new(
                mappings[if from < 3 && to < 3 && from != to {
                    0
                } else {
                    to
                }](),
                &records,
            );
            for (id, record) in ["a", "b", "c", "7", "e", "f"].into_iter().zip(records) {
                assert_eq!(index.source(id), record, "from {from} to {to}");
                let [altered, new] =
                    [&index, &fresh].map(|index| index.reader().get(id).unwrap().unwrap());
                assert!(
                    altered.get_all("v").eq(new.get_all("v")),
                    "{altered:?} is not {new:?}"
                );
            }
            for query in [Query::has("v"), Query::text("20260203")] {
                assert_eq!(
                    index.ids(query.clone()),
                    fresh.ids(query),
                    "from {from} to {to}"
                );
            }
        }
    }
}

#[test]
fn what_needs_no_text_works_where_text_is_not_stored() {
    for stores in [true, false] {
        let mut mail = Records::with(
            Settings::new().store_documents(stores),
            Mapping::new().unstored(["body"]).keyword(["day", "old"]),
            &[
                r#"{"id":"m","body":"lunch plans","day":"2026-01-31","old":"junk"}"#,
                r#"{"id":"n","body":"lunch","day":"never"}"#,
            ],
        );
        mail.update(r#"{"id":"n","day":"2020-01-01"}"#).unwrap();
        assert_eq!(mail.alter(Mapping::new().date(["day"]), &["old"]), Ok(2));
        let since: Date = "2026-01-01".parse().unwrap();
        assert_eq!(
            mail.ids(Query::text("lunch").filter(Query::date_range("day", since..))),
            "m"
        );
        assert_eq!(mail.ids(Query::phrase("lunch plans")), "m");
    }
}

#[test]
fn a_refusal_changes_nothing_and_the_writer_goes_on() {
    let record = r#"{"id":"m","subject":"Today","size":"large","note":"kept"}"#;
    let mut mail = Records::new(
        Mapping::new().text(["subject"]).unstored(["body"]),
        &[&record.replace('}', r#","body":"lunch"}"#)],
    );
    let kinds = |mail: &Records| format!("{:?}", Vec::from_iter(mail.reader().fields()));
    let before = kinds(&mail);
    for (mapping, drop, refusal) in [
        (Mapping::new().text(["note"]), &[][..], ErrorKind::NotStored),
        (Mapping::new().keyword(["body"]), &[], ErrorKind::NotStored),
        (Mapping::new(), &["subject"], ErrorKind::NotStored),
        (
            Mapping::new().number(["size"]),
            &["note"],
            ErrorKind::InvalidInput,
        ),
        (Mapping::new(), &["note", "nots"], ErrorKind::InvalidInput),
        (
            Mapping::new().keyword(["note"]),
            &["note"],
            ErrorKind::InvalidInput,
        ),
        (Mapping::new().keyword(["id"]), &[], ErrorKind::InvalidInput),
        (Mapping::new().id("note"), &[], ErrorKind::InvalidInput),
    ] {
        assert_eq!(mail.alter(mapping, drop), Err(refusal), "{drop:?}");
        assert_eq!(
            [mail.source("m"), mail.ids("lunch"), kinds(&mail)],
            [record, "m", &before]
        );
    }
    assert_eq!(mail.alter(Mapping::new().keyword(["subject"]), &[]), Ok(1));
    assert_eq!(
        mail.ids(
            Query::text("today lunch")
                .all_words()
                .filter(Query::keyword("subject", "Today"))
        ),
        "m"
    );
    assert!(mail.alter(Mapping::new().text(["note"]), &["body"]).is_ok());
    assert_eq!([mail.ids("kept"), mail.ids("lunch")], ["m", ""]);
}

#[test]
fn an_index_that_stores_nothing_has_no_values_to_give_a_new_kind() {
    let settings = Settings::new().store_documents(false);
    let mut shop = Records::with(
        settings,
        Mapping::new(),
        &[r#"{"id":"a","name":"hat","price":5}"#],
    );
    for mapping in [
        Mapping::new().number(["price"]),
        Mapping::new().keyword(["name"]),
    ] {
        assert_eq!(shop.alter(mapping, &[]), Err(ErrorKind::NotStored));
    }
}

#[test]
fn a_string_can_become_a_list_of_keywords() {
    let mut shop = Records::new(
        Mapping::new(),
        &[r#"{"id":"a","tag":"home; light","name":"lamp"}"#],
    );
    assert_eq!(
        shop.alter(Mapping::new().split("tag", ';'), &["name"]),
        Err(ErrorKind::InvalidInput)
    );
    assert_eq!(
        shop.alter(Mapping::new().keyword(["tag"]).split("tag", ';'), &[]),
        Ok(1)
    );
    assert_eq!(shop.ids(Query::keyword("tag", "light")), "a");
    assert_eq!(
        shop.source("a"),
        r#"{"id":"a","tag":["home","light"],"name":"lamp"}"#
    );
}

#[test]
fn a_rollback_takes_an_alteration_back() {
    let mut shop = Records::new(Mapping::new(), &[r#"{"id":"a","name":"hat","price":5}"#]);
    Mapper::alter(
        &mut shop.writer,
        Mapping::new().number(["price"]),
        &["name"],
    )
    .unwrap();
    shop.writer.rollback().unwrap();
    shop.commit();
    assert_eq!(shop.ids("hat"), "a");
    assert_eq!(shop.reader().field_kind("price"), Some(FieldKind::Stored));
}

#[test]
fn dropping_an_object_drops_its_fields() {
    let record = r#"{"id":"a","votes":{"ann":1,"bo":{"why":"oak"}},"voters":2}"#;
    let mut poll = Records::new(Mapping::new(), &[record]);
    assert_eq!(poll.alter(Mapping::new(), &["votes"]), Ok(1));
    assert_eq!(poll.source("a"), r#"{"id":"a","voters":2}"#);
    assert_eq!(poll.reader().fields().count(), 1);
}

#[test]
fn dropped_fields_no_longer_count_against_the_limit() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    let names = Vec::from_iter((0..9_999).map(|n| format!("f{n}")));
    let wide = names
        .iter()
        .fold(Document::new("wide"), |wide, name| wide.number(name, 1));
    writer.put(wide).unwrap();
    writer
        .put(Document::new("a").unstored_text("body", "oak"))
        .unwrap();
    writer.delete("wide").unwrap();
    writer.commit().unwrap();
    let more = || Document::new("b").keyword("f0", "x").keyword("more", "x");
    assert_eq!(
        writer.put(more().without("f0")).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );

    writer
        .alter(names.iter().map(|name| (&**name, None)), Ok)
        .unwrap();
    writer.put(more()).unwrap();
    writer.merge().unwrap();
    index.check().unwrap();
    let reader = index.reader().unwrap();
    assert_eq!(
        (reader.fields().count(), reader.count("oak").unwrap()),
        (3, 1)
    );
}

#[test]
fn a_first_title_that_is_a_number_hides_no_later_one() {
    let [first, second] = [r#"{"id":"a","title":1984}"#, r#"{"id":"b","title":"Dune"}"#];
    let mut apart = Records::new(Mapping::new(), &[first]);
    apart.update(r#"{"id":"a","title":1984}"#).unwrap();
    apart.put(&[second]);
    for mut books in [apart, Records::new(Mapping::new(), &[first, second])] {
        assert_eq!([books.ids("dune"), books.source("a")], ["b", first]);
        books.update(r#"{"id":"a","by":"Orwell"}"#).unwrap();
        books.merge();
        assert_eq!(books.alter(Mapping::new().text(["title"]), &[]), Ok(1));
        assert_eq!(books.ids("1984"), "a");
        assert_eq!(
            books.source("a"),
            r#"{"id":"a","title":1984,"by":"Orwell"}"#
        );
    }
}
