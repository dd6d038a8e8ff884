//! Records that come back as given, partial updates, dates and bytes.

use lexmap::{Document, Index};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const FLAGS: &str = "--keyword k,a.k --number n,a.n --date d";

/// Keys that flags name, in two letter cases, and keys whose dotted names collide.
const KEYS: [&str; 10] = ["a", "b", "k", "K", "n", "d", "a.b", "", "bytes", "é \""];

fn scalar(random: &mut fastrand::Rng, field: &str) -> &'static str {
    let choices: &[&str] = match field {
        "n" | "a.n" => &[
            "1", "-0", "1.50", "2.5", "1e3", "\"7\"", "\"N/A\"", "\"\"", "null",
        ],
        "d" => &[
            "\"2026-01-31\"",
            "\"2026-01-31T23:30:00Z\"",
            "\"2026-02-01 00:30+01:00\"",
            "null",
        ],
        _ => &[
            "\"x\"",
            "\"\"",
            "\"12\"",
            "\"a\\nb\"",
            "12",
            "300",
            "1.10",
            "false",
            "null",
        ],
    };
    choices[random.usize(..choices.len())]
}

fn value(random: &mut fastrand::Rng, field: &str, depth: usize) -> String {
    match random.usize(..if depth < 3 { 6 } else { 4 }) {
        4 => {
            let items = (0..random.usize(..4)).map(|_| value(random, field, depth + 1));
            format!("[{}]", Vec::from_iter(items).join(","))
        }
        5 if !["k", "K", "a.k", "a.K", "n", "a.n", "d"].contains(&field) => format!(
            "{{{}}}",
            members(random, &format!("{field}."), depth + 1).join(",")
        ),
        _ => scalar(random, field).to_owned(),
    }
}

fn members(random: &mut fastrand::Rng, prefix: &str, depth: usize) -> Vec<String> {
    let count = random.usize(..5);
    let keys = random.choose_multiple(KEYS, count).into_iter();
    let member = |key| {
        format!(
            "{}:{}",
            json!(key),
            value(random, &format!("{prefix}{key}"), depth)
        )
    };
    keys.map(member).collect()
}

#[test]
fn any_record_comes_back_byte_for_byte() {
    let mut random = fastrand::Rng::with_seed(1);
    let record = |n: usize| {
        let mut members = members(&mut random, "", 0);
        let id = [
            format!("\"id\":\"{n}\""),
            format!("\"id\":{n}"),
            format!("\"_id\":\"{n}\""),
        ];
        members.insert(
            random.usize(..=members.len()),
            id[random.usize(..3)].clone(),
        );
        format!("{{{}}}", members.join(","))
    };
    let mut records = Vec::from_iter((0..3000).map(record));
    let sandbox = Sandbox::indexed(&records.join("\n"), &format!("{FLAGS} --commit-every 1000"));
    sandbox.ok("merge ix");
    sandbox.ok("check ix");
    let exported = sandbox.ok("export ix --source");
    let mut exported = Vec::from_iter(exported.lines());
    exported.sort_unstable();
    records.sort_unstable();
    assert_eq!(exported.len(), records.len());
    for (got, given) in exported.into_iter().zip(records) {
        // Bytes are written with a space after each comma.
        assert_eq!(got.replace(", ", ","), given);
    }
}

/// RFC 7396, section 2.
fn merge_patch(target: &mut Value, patch: &Value) {
    let Some(changes) = patch.as_object() else {
        return *target = patch.clone();
    };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, change) in changes {
        if change.is_null() {
            target.as_object_mut().unwrap().remove(key);
        } else {
            merge_patch(&mut target[key], change);
        }
    }
}

#[test]
fn updates_are_merge_patches_and_leave_the_fields_of_a_fresh_put() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut record = |id: usize| loop {
        let mut members = members(&mut random, "", 0);
        members.insert(0, format!("\"id\":\"{id}\""));
        let json = format!("{{{}}}", members.join(","));
        // Two spellings of one field are one member to an update, and two to the model.
        if !["\"K\"", "\"a.b\"", "\"bytes\""]
            .iter()
            .any(|key| json.contains(key))
        {
            return serde_json::from_str::<Value>(&json).unwrap();
        }
    };
    let lines = |records: &[Value]| String::from_iter(records.iter().map(|r| format!("{r}\n")));
    let mut records = Vec::from_iter((0..500).map(&mut record));
    let flags = format!("{FLAGS} --text id");
    let sandbox = Sandbox::indexed(&lines(&records), &flags);
    let patches = Vec::from_iter((0..1500).map(|n| record(n % 500)));
    for (n, patch) in patches.iter().enumerate() {
        merge_patch(&mut records[n % 500], patch);
    }
    sandbox.write("patches.jsonl", lines(&patches));
    sandbox.ok("index ix patches.jsonl --update");
    sandbox.write("fresh.jsonl", lines(&records));
    sandbox.ok(&format!("index fresh fresh.jsonl {flags}"));
    let [updated, fresh] = ["ix", "fresh"].map(|name| Index::open(sandbox.path(name)).unwrap());
    let [updated, fresh] = [updated, fresh].map(|index| index.reader().unwrap());
    for (id, record) in records.iter().enumerate() {
        let [got, wanted] =
            [&updated, &fresh].map(|reader| reader.get(&id.to_string()).unwrap().unwrap());
        assert_eq!(got.deserialize::<Value>().unwrap(), *record);
        let [mut got, mut wanted] =
            [&got, &wanted].map(|document| Vec::from_iter(document.fields()));
        got.sort_by_key(|(name, _)| *name);
        wanted.sort_by_key(|(name, _)| *name);
        assert_eq!(got, wanted, "{record}");
    }
}

#[test]
fn an_update_changes_the_member_that_it_names_or_else_another_spelling_of_its_field() {
    // The flags, the record, the changes and the result, without their ids.
    for case in [
        r#"|"pH":"acid","ph":"555"|"ph":"777"|"pH":"acid","ph":"777""#,
        r#"--keyword ph|"pH":"acid","ph":"555"|"ph":"777"|"pH":"acid","ph":"777""#,
        r#"|"pH":"acid","ph":"555"|"ph":null|"pH":"acid""#,
        r#"|"x":{"pH":1,"ph":2}|"x":{"pH":[3,4]}|"x":{"pH":[3,4],"ph":2}"#,
        r#"|"other":"x"|"OTHER":null|"#,
        r#"|"Both":"x"|"both":null|"Both":"x""#,
        r#"|"Both":"x"|"both":"y"|"Both":"x","both":"y""#,
        r#"--number n|"N":1,"t":"x"|"n":2|"N":2,"t":"x""#,
        r#"--keyword οδος|"ΟΔΟΣ":"x"|"οδος":"y"|"ΟΔΟΣ":"y""#,
        r#"|"a":"x","a.b":"y"|"a":"z"|"a":"z","a.b":"y""#,
        r#"|"a.b":"y"|"a":null|"a.b":"y""#,
        r#"|"a":{"b":"x"},"a.b":"y"|"a":null|"a.b":"y""#,
        r#"|"a.b":"y","a":{"b":"x"}|"a":{"b":"z"}|"a.b":"y","a":{"b":"z"}"#,
        r#"|"a.b":"y","a":{"b":"x"}|"a.b":["p","q"]|"a.b":["p","q"],"a":{"b":"x"}"#,
        r#"|"a.b":"y","a":{}|"a":{"b":"z"}|"a.b":"y","a":{"b":"z"}"#,
        r#"|"a":{"b":"x","c":1}|"a.b":"z"|"a":{"b":"z","c":1}"#,
        r#"|"a":{"b":"x","c":1}|"a.b":null|"a":{"c":1}"#,
        r#"|"a.b":"x"|"a":{"b":"z"}|"a.b":"z""#,
        r#"|"a":[{"b":1,"c":2}]|"a.b":3|"a":[{"c":2}],"a.b":3"#,
        r#"|"a":"x","a":"y"|"a":"z"|"a":"z""#,
    ] {
        let (flags, rest) = case.split_once('|').unwrap();
        let record = |members| format!("{{\"id\":\"1\",{members}}}\n").replace(",}", "}");
        let records = Vec::from_iter(rest.split('|').map(record));
        let other = r#"{"id":"2","Both":"x","both":"x"}"#;
        let sandbox = Sandbox::indexed(&format!("{}{other}", records[0]), flags);
        sandbox.write("changes.jsonl", &records[1]);
        sandbox.ok("index ix changes.jsonl --update");
        assert_eq!(sandbox.ok("get ix 1 --source"), records[2], "{case}");
    }
}

#[test]
fn an_update_keeps_the_members_beside_a_nested_id() {
    let sandbox = Sandbox::indexed(r#"{"m":{"id":1,"n":"x"}}"#, "--id m.id");
    sandbox.write("changes.jsonl", r#"{"m":{"id":1,"n":"y","o":2}}"#);
    sandbox.ok("index ix changes.jsonl --update");
    let wanted = "{\"m\":{\"id\":1,\"n\":\"y\",\"o\":2}}\n";
    assert_eq!(sandbox.ok("get ix 1 --source"), wanted);
}

#[test]
fn a_change_to_a_similar_name_never_costs_an_unstored_text() {
    let sandbox = Sandbox::indexed(r#"{"id":1,"a":"x","a.b":"plum"}"#, "--unstored a.b");
    sandbox.write("changes.jsonl", r#"{"id":1,"a":"y"}"#);
    // The update may be refused or not, but the text stays.
    let mut update = sandbox.command("index ix changes.jsonl --update");
    update.output().unwrap();
    assert_eq!(sandbox.ids("plum"), "1");
}

#[test]
fn an_update_of_an_unknown_id_or_an_unstored_document_changes_nothing() {
    let sandbox = Sandbox::indexed(r#"{"id":"a","text":"x"}"#, "");
    sandbox.write("more.csv", "id,text\na,y\nb,y\n");
    sandbox.says("index ix more.csv --update", 1, &["line 3", "\"b\""]);
    assert_eq!(sandbox.ids("x"), "a");
    sandbox.ok("index bare in.jsonl --no-store");
    sandbox.says("index bare more.csv --update", 1, &["store"]);
}

#[test]
fn a_table_s_row_comes_back_under_its_id_column_and_takes_updates() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "sku,name,price\nA1,lamp,40\n");
    sandbox.ok("index ix in.csv --id sku --number price");
    sandbox.write("more.csv", "sku,name,price\nA1,,99\n");
    sandbox.ok("index ix more.csv --update");
    let wanted = "{\"sku\":\"A1\",\"name\":\"lamp\",\"price\":99}\n";
    assert_eq!(sandbox.ok("get ix A1 --source"), wanted);
}

#[test]
fn a_document_that_a_program_edits_keeps_the_rest_of_its_record() {
    let record = r#"{"id":1,"by":{"name":"Ann","age":3},"spans":[{"s":1,"e":2}],"tags":["x"]}"#;
    let sandbox = Sandbox::indexed(record, "--number by.age");
    let mut writer = Index::open(sandbox.path("ix")).unwrap().writer().unwrap();
    let document = writer.get("1").unwrap().unwrap();
    let edited = document
        .without("BY.NAME")
        .set("by.age", 4)
        .without("spans.e")
        .text("tags", "y");
    writer.put(edited.boolean("new", true)).unwrap();
    writer.commit().unwrap();
    let wanted =
        r#"{"id":1,"by":{"name":"Ann","age":4},"spans":[{"s":1}],"tags":["x","y"],"new":true}"#;
    assert_eq!(sandbox.ok("get ix 1 --source").trim(), wanted);
}

#[test]
fn bytes_survive_export_and_index() {
    let sandbox = Sandbox::new();
    let document = Document::new("a")
        .bytes("one", [0, 255])
        .bytes("many", [])
        .bytes("many", [7]);
    let mut writer = Index::create(sandbox.path("first"))
        .unwrap()
        .writer()
        .unwrap();
    writer.put(document.clone()).unwrap();
    writer.commit().unwrap();
    sandbox.write("out.jsonl", sandbox.ok("export first"));
    sandbox.ok("index ix out.jsonl");
    let reader = Index::open(sandbox.path("ix")).unwrap().reader().unwrap();
    assert_eq!(reader.get("a").unwrap(), Some(document));

    sandbox.ok("index sizes out.jsonl --number one.bytes");
    assert_eq!(
        sandbox.json("get sizes a")["fields"]["one.bytes"],
        json!([0, 255])
    );
}

#[test]
fn a_date_that_could_be_read_two_ways_names_its_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "id,text,day\na,x,03/04/2026\n");
    sandbox.says(
        "index ix in.csv --date day",
        1,
        &["line 2", "--date-format"],
    );
    sandbox.ok("index ix in.csv --date day --date-format %d/%m/%Y");
    assert_eq!(
        sandbox.json("get ix a")["fields"]["day"],
        "2026-04-03T00:00:00Z"
    );
}

#[test]
fn a_field_that_is_text_and_keyword_needs_neither_flag_again() {
    let record = r#"{"id":"a","name":"Brass lamp","manual":"wick"}"#;
    let sandbox = Sandbox::indexed(record, "--text name --keyword name --unstored manual");
    for flags in ["", "--text name", "--keyword name"] {
        sandbox.ok(&format!("index ix in.jsonl {flags}"));
    }
    assert_eq!(sandbox.ids("brass wick --all"), "a");
    assert_eq!(
        sandbox.json("get ix a --source"),
        json!({"id": "a", "name": "Brass lamp"})
    );
    sandbox.says("index ix in.jsonl --number name", 1, &["contradicts"]);
}

#[test]
fn as_many_long_keys_with_numbers_as_an_index_can_have_are_taken() {
    let members = (0..9000).map(|n| (format!("{n:0200}"), json!(n)));
    let record = Value::from_iter(members);
    let sandbox = Sandbox::indexed(&record.to_string(), "");
    assert!(sandbox.json("get ix in.jsonl:1")["fields"] == record);
}

#[test]
fn a_split_cell_or_string_is_a_list() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,Tags,sizes\na,\"Gold, Opal,\",1|2.5|N/A\n");
    sandbox.write(
        "b.jsonl",
        r#"{"id":"b","tags":"Gold,Tin","sizes":3,"text":"x, y"}"#,
    );
    let flags = "--keyword tags --number sizes --split tags=, --split sizes=| --split tgas==";
    sandbox.says(
        &format!("index ix a.csv b.jsonl {flags}"),
        0,
        &["--split", "tgas"],
    );
    let filters = ["tags=Gold", "tags=Opal", "sizes=2.5"];
    assert_eq!(
        filters.map(|it| sandbox.ids(&format!("--filter {it}"))),
        ["a b", "a", "a"]
    );
    let wanted = "{\"id\":\"b\",\"tags\":[\"Gold\",\"Tin\"],\"sizes\":3,\"text\":\"x, y\"}\n";
    assert_eq!(sandbox.ok("get ix b --source"), wanted);
    sandbox.says("index ix a.csv --split tags", 2, &["one character"]);
}
