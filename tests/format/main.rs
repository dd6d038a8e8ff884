//! What earlier releases wrote still opens, gives the same answers, and can be changed.
//!
//! The files under `tests/data/v1` and `v2` are never made again: a new format version gets a folder of its own.

#[cfg(feature = "serde")]
mod second;
#[cfg(feature = "serde")]
mod sections;
#[cfg(all(feature = "serde", feature = "sync"))]
mod wide;

use std::fs;
use std::path::{Path, PathBuf};

use lexmap::{
    Analyzer, Document, ErrorKind, Index, Query, Reader, SearchOptions, Settings, Writer,
    WriterOptions,
};

/// The folders that 0.1 wrote, and what each was created with.
fn indexes() -> [(&'static str, Settings); 2] {
    let first = Analyzer::standard().with_version(1).unwrap();
    let german = first.clone().with_language("de").unwrap();
    let german = Settings::new().analyzer(german.with_stop_words(["und", "milk"]));
    [
        ("v1/stored", Settings::new().analyzer(first)),
        ("v1/bare", german.store_documents(false)),
    ]
}

/// Gives short, long and dense lists, and terms enough for two FSTs.
fn numbered(n: usize) -> Document {
    let words = [
        (1, "every"),
        (2, "even"),
        (6, "even"),
        (23, "sparse"),
        (500, "rare"),
    ];
    let words = words.iter().filter(|(step, _)| n.is_multiple_of(*step));
    let mut text: Vec<_> = words.map(|(_, word)| word.to_string()).collect();
    if n.is_multiple_of(3) {
        text.push(format!("{}{n}", "x".repeat(250)));
    }
    let document = Document::new(n.to_string()).text("body", text.join(" "));
    match n % 20 {
        0 => document.keyword("tag", "score"),
        _ => document,
    }
}

fn varied() -> Vec<Document> {
    vec![
        Document::new("en")
            .text("title", "Running cats")
            .text("body", "The cat likes milk")
            .text("body", "and every Café serves it")
            .keyword("tag", "Pets")
            .keyword("tag", "")
            .number("year", -44)
            .number("year", 1.5)
            .number("year", u64::MAX)
            .stored("note", "not searched")
            .bytes("blob", [0, 255, 10]),
        Document::new("中文")
            .text("body", "图书馆里的猫 cat 👍")
            .number("year", 2024),
        Document::new("ру")
            .text("title", "Ёжики читают книги")
            .keyword("tag", "Pets"),
        Document::new("de").text("body", "Häuser und Katzen"),
        Document::new("long").text("body", "milk and honey ".repeat(100) + &"f".repeat(300)),
        Document::new("empty"),
        // Give an FST every input code, wide nodes, and outputs on final nodes.
        Document::new(String::from_iter('!'..='~')),
        Document::new("e").text("body", String::from_iter('一'..='乀')),
    ]
}

/// Three commits, which leave three segments, two of them with deletions.
fn write_history(writer: &mut Writer) {
    (0..3200).for_each(|n| writer.put(numbered(n)).unwrap());
    writer.commit().unwrap();
    writer
        .put(Document::new("en").text("title", "replaced"))
        .unwrap();
    writer
        .put(Document::new("gone").text("body", "cat"))
        .unwrap();
    varied()
        .into_iter()
        .for_each(|document| writer.put(document).unwrap());
    writer.commit().unwrap();
    for id in ["gone", "46", "1000"] {
        writer.delete(id).unwrap();
    }
    writer
        .put(Document::new("7").text("body", "rare milk"))
        .unwrap();
    writer.set_metadata("log", [1, 2, 3]).unwrap();
    writer.commit().unwrap();
}

fn fresh(folder: &Path, settings: Settings) -> Index {
    let index = Index::create_with(folder, settings).unwrap();
    write_history(
        &mut index
            .writer_with(WriterOptions::new().threads(1).auto_merge(false))
            .unwrap(),
    );
    index
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(name)
}

fn copy(name: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture(name)).unwrap().map(Result::unwrap) {
        fs::write(
            folder.path().join(entry.file_name()),
            fs::read(entry.path()).unwrap(),
        )
        .unwrap();
    }
    folder
}

/// A line for each query: its number of matches, and its best hits.
fn answers(reader: &Reader) -> String {
    let syntax = [
        "every",
        "even sparse",
        "+sparse -even",
        "rare",
        "\"even even sparse\"",
        "\"milk and\"",
        "\"likes milk and\"",
        "title:cat",
        "cafe",
        "图书馆",
        "👍",
        "ежик книга",
        "haus",
        "replaced",
        "spar*",
        "mlik~1",
    ];
    let mut queries = syntax
        .map(|text| (text, Query::parse(text).unwrap()))
        .to_vec();
    queries.extend([
        ("plain", Query::text("the milk und cats")),
        ("first FST", Query::text(format!("{}3", "x".repeat(250)))),
        ("second FST", Query::text(format!("{}999", "x".repeat(250)))),
        ("hashed", Query::text("f".repeat(300))),
        ("keyword", Query::keyword("tag", "Pets")),
        (
            "long keyword list",
            Query::text("sparse").filter(Query::keyword("tag", "score")),
        ),
        ("numbers", Query::range("year", 1..=2024)),
    ]);
    let options = SearchOptions::new().limit(4).weight("title", 2.0);
    let line = |(name, query): (&str, Query)| {
        let mut line = format!("{name}\t{}", reader.count(query.clone()).unwrap());
        let plain = reader.search(query.clone(), 4).unwrap();
        let weighted = reader.search_with(query, &options).unwrap();
        for hits in [plain, weighted] {
            let hits: Vec<_> = hits
                .iter()
                .map(|hit| format!("{}={}", hit.id(), hit.score()))
                .collect();
            line += &format!("\t{}", hits.join(" "));
        }
        line.trim_end().to_owned() + "\n"
    };
    queries.into_iter().map(line).collect()
}

fn documents(reader: &Reader) -> Vec<Document> {
    let mut documents: Vec<_> = reader.documents().map(Result::unwrap).collect();
    documents.sort_by(|a, b| a.id().cmp(b.id()));
    documents
}

#[test]
fn version_1_gives_the_answers_that_it_gave_when_written() {
    for (name, _) in indexes() {
        let index = Index::open(fixture(name)).unwrap();
        index.check().unwrap();
        let (reader, pinned) = (index.reader().unwrap(), fixture(&format!("{name}.tsv")));
        assert_eq!(answers(&reader), fs::read_to_string(pinned).unwrap());
        let stats = reader.stats();
        assert_eq!(
            (stats.segments(), stats.documents(), stats.deleted()),
            (3, 3206, 5)
        );
        assert_eq!(reader.metadata("log"), Some(&[1, 2, 3][..]));
    }
    let reader = Index::open(fixture("v1/stored")).unwrap().reader().unwrap();
    for document in varied().into_iter().chain([numbered(3000)]) {
        assert_eq!(reader.get(document.id()).unwrap(), Some(document));
    }
}

#[test]
fn version_1_is_written_to_and_merged_as_a_new_index_is() {
    for (name, settings) in indexes() {
        let (old, new) = (copy(name), tempfile::tempdir().unwrap());
        let indexes = [Index::open(&old).unwrap(), fresh(new.path(), settings)];
        let [old, new] = indexes.map(|index| {
            let mut seen = Vec::new();
            let mut look = || {
                index.check().unwrap();
                let reader = index.reader().unwrap();
                seen.push((answers(&reader), documents(&reader)));
            };
            look();
            let mut writer = index.writer().unwrap();
            writer
                .put(Document::new("de").text("title", "rare cats"))
                .unwrap();
            writer.delete("500").unwrap();
            writer.commit().unwrap();
            look();
            writer.merge().unwrap();
            look();
            seen
        });
        assert!(old == new && old[0] != old[1] && old[1] == old[2]);
    }
}

#[test]
fn version_1_stays_as_it_is_until_its_first_commit() {
    let folder = copy("v1/stored");
    let manifest = || fs::read(folder.path().join("lexmap.manifest")).unwrap();
    let before = manifest();
    // A finished file that a crash left makes the next writer publish the manifest again.
    let leftover = folder.path().join(format!("{:032x}.lxd", 7));
    fs::write(&leftover, b"").unwrap();

    let index = Index::open(&folder).unwrap();
    index.check().unwrap();
    index.writer().unwrap().put(numbered(9000)).unwrap();
    assert!(manifest() == before && before[12] == 1 && !leftover.exists());

    let mut writer = index.writer().unwrap();
    writer.put(numbered(9000)).unwrap();
    writer.commit().unwrap();
    assert_eq!(manifest()[12], 2);
    assert_eq!(index.reader().unwrap().stats().documents(), 3207);
}

/// The fixture is what a writer with the `simple` analyzer left, killed before its first commit.
#[test]
fn a_provisional_index_opens_empty_and_gives_way_to_new_settings() {
    let folder = copy("v1/provisional");
    let analyzer = |index: Index| {
        index.check().unwrap();
        let reader = index.reader().unwrap();
        assert_eq!(reader.documents().count(), 0);
        reader.analyzer().name().to_owned()
    };
    assert_eq!(analyzer(Index::open(&folder).unwrap()), "simple");
    let mut writer =
        Writer::open_or_create(&folder, Settings::new(), WriterOptions::new()).unwrap();
    assert!(writer.is_new());
    writer.commit().unwrap();
    assert_eq!(analyzer(Index::open(&folder).unwrap()), "standard");
}

#[test]
fn a_newer_format_or_analyzer_is_refused_by_name() {
    // The format's version, and the analyzer's after the generation and the name "standard".
    for (at, wanted) in [
        (12, "format version 3"),
        (40, "version 3 of the standard analyzer"),
    ] {
        let folder = copy("v1/stored");
        let path = folder.path().join("lexmap.manifest");
        let mut bytes = fs::read(&path).unwrap();
        bytes[at] = 3;
        let checksum = crc32fast::hash(&bytes[12..]);
        bytes[8..12].copy_from_slice(&checksum.to_le_bytes());
        fs::write(path, bytes).unwrap();
        let error = Index::open(&folder).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(wanted), "{error}");
    }
}
