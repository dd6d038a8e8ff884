//! The checked-in index of format 2. It has every section, and every kind of change in its log.

use std::fs;
use std::path::Path;

use lexmap::{Date, Document, Index, Mapper, Mapping, Writer, WriterOptions};
use serde_json::{Value, json};

use super::sections::serve;
use super::{copy, fixture};

const NAME: &str = "v2/everything";

/// Enough dimensions for a segment to code them.
fn embedding(n: u64) -> Vec<f32> {
    // The first is too short for its codes to bound it.
    let scale = if n == 0 { 1e-20 } else { 0.125 };
    let value = |at: u64| ((n * 7 + at * at * (n % 11 + 1)) % 23) as f32 - 9.5;
    (0..26).map(|at| value(at) * scale).collect()
}

/// Its spellings are those of all, a few and many of their terms' documents.
fn passage(n: u64) -> Value {
    let kettle = ["kettle", "Kettles", "KETTLE"][n as usize % 3];
    let rare = ["boiled", "boiling"].get(n as usize).unwrap_or(&"");
    json!({
        "id": format!("p{n}"),
        "title": format!("ECONNREFUSED on port {n}"),
        "body": format!("A {kettle} {rare} for the 厨房"),
        "tag": format!("t{}", n % 7),
        "emb": embedding(n),
    })
}

/// Enough of these give a sparse list, several blocks of vectors, and FSTs with wide and shared nodes.
fn note(n: u32) -> Document {
    let word = format!("{:x}s", n.wrapping_mul(0x9e37_79b9));
    let sparse = ["sparse", "Sparse"].get(n as usize % 66).unwrap_or(&"");
    let note = Document::new(format!("s{n}")).text("body", format!("{word} {sparse}"));
    match n {
        0 => note.text("body", "long ".repeat(300) + &"f".repeat(300)),
        1..90 => note.keyword("mark", char::from(b' ' + n as u8)),
        _ => note.keyword("pair", "left").keyword("pair", "right"),
    }
}

/// Moves an index of format 1 forward, so that its merged segment has unproven spellings too.
fn write_segment(writer: &mut Writer) -> lexmap::Result<()> {
    let mapping = Mapping::new().vector(["emb", "place:l2", "wide:dot"]);
    let mut mapper = Mapper::new(writer, mapping.substring(["title", "tag"]))?;
    (0..60).try_for_each(|n| mapper.put(writer, &passage(n)))?;
    mapper.put(
        writer,
        &json!({"id": "twins", "pH": 7, "ph": 8, "place": [3, 4]}),
    )?;
    (0..4400).try_for_each(|n| writer.put(note(n)))?;
    writer.commit()?;
    writer.update(Document::new("s1").keyword("tag", "folded"))?;
    writer.merge()?;
    // The first commit after a merge is a checkpoint, which has these in a deletion file.
    writer.delete("p9")?;
    mapper.update(
        writer,
        &json!({"id": "7", "by": {"note": "kept"}, "sold": true}),
    )?;
    writer.update(Document::new("p1").keyword("tag", "first").null("day"))?;
    let respelt = json!({"id": "p2", "tag": ["a"], "stock": "12", "price": "N/A"});
    mapper.update(writer, &respelt)?;
    for id in ["p3", "p4"] {
        let changes = Document::new(id)
            .bytes("photo", [7])
            .number("price", u64::MAX);
        let day: Date = "2026-03-01".parse()?;
        writer.update(changes.date("day", day).boolean("used", true))?;
    }
    writer.set_metadata("passing", "soon gone")?;
    writer.commit()
}

fn write_log(writer: &mut Writer) -> lexmap::Result<()> {
    writer.put(
        Document::new("gone")
            .text("body", "A kettle")
            .stored("year", "1984"),
    )?;
    writer.commit()?;
    let held = |id: &str| {
        Document::new(id)
            .text("year", "Dune")
            .text("title", "Refused")
    };
    writer.put(held("held").bytes("photo", [0, 255]))?;
    writer.put(held("also"))?;
    writer.put(held("also"))?;
    writer.delete("gone")?;
    writer.set_metadata("log", "17")?;
    writer.remove_metadata("passing")?;
    writer.commit()?;
    // Too large for the log to hold.
    for (id, value) in [("w1", 1.0), ("w2", 0.5)] {
        writer.put(Document::new(id).vector("wide", vec![value; 25_000]))?;
    }
    writer.commit()?;
    writer.delete("p8")?;
    writer.delete("also")?;
    writer.commit()?;
    writer.update(Document::new("p1").number("stock", 2.5))?;
    writer.update(Document::new("held").keyword("tag", "first"))?;
    writer.commit()
}

fn write_history(folder: &Path) -> Index {
    let index = Index::open(folder).unwrap();
    let options = WriterOptions::new().threads(1).auto_merge(false);
    let mut writer = index.writer_with(options).unwrap();
    write_segment(&mut writer).unwrap();
    write_log(&mut writer).unwrap();
    index
}

fn answers(index: &Index) -> String {
    let emb = json!({"emb": embedding(13)});
    let searches = [
        json!({"text": "new kettles", "weight": {"title": 3}, "facet": "tag", "stats": "stock"}),
        json!({"text": "\"a kettle\" 厨房 dune", "syntax": true}),
        json!({"text": "kett", "prefix": true, "complete": true, "filter": "tag=first"}),
        json!({"text": "boil", "prefix": true, "complete": true}),
        json!({"text": "runni", "prefix": true, "complete": true}),
        json!({"filter": {"title": {"icontains": "refused"}, "tag": {"regex": "irs"}}}),
        json!({"filter": {"title": {"contains": "ED on port 5"}}, "sort": "id:desc"}),
        json!({"text": format!("sparse 9e3779b9s {}", "f".repeat(300)), "facet": ["pair", "mark"], "facet_limit": 2}),
        json!({"filter": {"used": true}, "stats": ["price", "day"]}),
        json!({"vector": emb}),
        json!({"vector": emb, "text": "boiled", "filter": {"id": ["p0", "p1", "p2", "p9"]}}),
        json!({"vector": {"place": [0, 0]}}),
        json!({"like": {"wide": "w1"}}),
    ];
    serve(
        index,
        &searches,
        &[
            "7", "twins", "s1", "p1", "p2", "p3", "p8", "p9", "held", "gone",
        ],
    )
}

#[test]
fn it_has_every_section_and_every_kind_of_file() {
    let files = fs::read_dir(fixture(NAME)).unwrap();
    let bytes = Vec::from_iter(files.flat_map(|file| fs::read(file.unwrap().path()).unwrap()));
    let marks = "DOCS DOCV SHRT COMM LMIN TWIN TRIG ANLZ SPEL VECS UNPR LOGF lexmapLG lexmapDL";
    for mark in marks.split(' ').map(str::as_bytes) {
        assert!(bytes.windows(mark.len()).any(|some| some == mark));
    }
}

#[test]
fn it_gives_the_answers_that_it_gave_when_written() {
    let index = Index::open(fixture(NAME)).unwrap();
    index.check().unwrap();
    let pinned = fs::read_to_string(fixture("v2/everything.jsonl")).unwrap();
    assert_eq!(answers(&index), pinned);
    let reader = index.reader().unwrap();
    let metadata = ["log", "passing"].map(|key| reader.metadata(key));
    assert_eq!(metadata, [Some(&b"17"[..]), None]);
}

#[test]
fn it_is_written_to_and_merged_as_a_new_index_is() {
    let (old, new) = (copy(NAME), copy("v1/sections"));
    let [old, new] = [Index::open(&old).unwrap(), write_history(new.path())].map(|index| {
        let before = answers(&index);
        let mut writer = index.writer().unwrap();
        writer.delete("p13").unwrap();
        writer.commit().unwrap();
        let logged = answers(&index);
        writer.merge().unwrap();
        index.check().unwrap();
        [before, logged, answers(&index)]
    });
    assert!(old == new && old[0] != old[1] && old[1] == old[2]);
}
