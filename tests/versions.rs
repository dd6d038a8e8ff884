//! Indexes of both versions of the standard analyzer together, upgrading, and custom tokenizers.

use lexmap::{Analyzer, Document, ErrorKind, Index, Query, Reader, Settings};

fn version(number: u32) -> Analyzer {
    Analyzer::standard().with_version(number).unwrap()
}

fn fill(index: &Index, documents: &[(&str, &str)]) {
    let mut writer = index.writer().unwrap();
    for (id, text) in documents {
        writer.put(Document::new(*id).text("body", *text)).unwrap();
    }
    writer.commit().unwrap();
}

fn index(analyzer: Analyzer, stores: bool, documents: &[(&str, &str)]) -> Index {
    let settings = Settings::new().analyzer(analyzer).store_documents(stores);
    let index = Index::in_memory_with(settings).unwrap();
    fill(&index, documents);
    index
}

fn found(reader: &Reader, query: impl Into<Query>) -> String {
    let hits = reader.search(query, 100).unwrap();
    let mut ids: Vec<_> = hits.iter().map(|hit| hit.id()).collect();
    ids.sort_unstable();
    ids.concat()
}

/// Version 1 looks for «кровать» under the term that version 2 gives to blood.
const OLD: [(&str, &str); 2] = [("a", "кровать C++"), ("b", "стол")];
const NEW: [(&str, &str); 3] = [("c", "кровати C++"), ("d", "кровь"), ("e", "C")];

#[test]
fn a_pool_looks_for_each_versions_terms_in_its_own_segments() {
    let readers = [index(version(1), true, &OLD), index(version(2), true, &NEW)];
    let mut readers = readers.map(|index| index.reader().unwrap());
    for _ in 0..2 {
        let pool = Reader::pool(&readers).unwrap();
        assert_eq!(found(&pool, "кровать"), "ac");
        assert_eq!(found(&pool, "C++"), "ac");
        assert_eq!(found(&pool, Query::text("кроват").as_you_type()), "ac");
        let query = pool.prepare("кровать", &Default::default()).unwrap();
        for id in ["a", "c"] {
            let snippet = query.snippet(&pool.get(id).unwrap().unwrap()).unwrap();
            assert_eq!(snippet.unwrap().ranges().len(), 1);
        }
        readers.reverse();
    }
}

#[test]
fn merging_analyses_stored_documents_again() {
    for (own, other) in [(1, 2), (2, 1)] {
        let target = index(version(own), true, &OLD);
        let mut writer = target.writer().unwrap();
        writer
            .merge_from(&[index(version(other), true, &NEW).reader().unwrap()])
            .unwrap();
        writer.merge().unwrap();
        let merged = target.reader().unwrap();
        let whole = index(version(own), true, &[&OLD[..], &NEW].concat())
            .reader()
            .unwrap();
        assert_eq!(merged.stats().segments(), 1);
        for query in ["кровать", "C++ стол"] {
            assert_eq!(
                merged.search(query, 9).unwrap(),
                whole.search(query, 9).unwrap()
            );
        }
    }
}

#[test]
fn without_stored_text_the_versions_stay_in_segments_of_their_own() {
    let target = index(version(1), false, &OLD);
    let mut writer = target.writer().unwrap();
    writer
        .merge_from(&[index(version(2), false, &NEW).reader().unwrap()])
        .unwrap();
    for round in 0..40 {
        writer
            .put(Document::new("b").text("body", format!("стол {round}")))
            .unwrap();
        writer.commit().unwrap();
    }
    writer.merge().unwrap();
    target.check().unwrap();
    let reader = target.reader().unwrap();
    assert_eq!(reader.stats().segments(), 2);
    assert_eq!(found(&reader, "кровать"), "ac");

    assert_eq!(writer.delete_matching("кровать").unwrap(), 2);
    let refused = writer.upgrade(version(2)).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::NotStored);
    writer.commit().unwrap();
    assert_eq!(found(&target.reader().unwrap(), Query::everything()), "bde");
}

#[test]
fn an_upgraded_index_answers_as_a_new_one_does() {
    let german = version(2).with_language("de").unwrap();
    for analyzer in [version(2), german, Analyzer::simple()] {
        let old = index(version(1), true, &[&OLD[..], &NEW].concat());
        let mut reader = old.reader().unwrap();
        let mut writer = old.writer().unwrap();
        writer.set_metadata("place", "7").unwrap();
        writer.delete("b").unwrap();
        writer.upgrade(analyzer.clone()).unwrap();
        writer
            .put(Document::new("f").text("body", "Häuser C++"))
            .unwrap();
        writer.commit().unwrap();
        old.check().unwrap();

        assert_eq!(found(&reader, "кровать"), "ad");
        reader.refresh().unwrap();
        assert_eq!(reader.analyzer(), &analyzer);
        assert_eq!(reader.analyzer().version(), analyzer.version());
        assert_eq!(reader.metadata("place"), Some(&b"7"[..]));
        let new = index(
            analyzer,
            true,
            &[&OLD[..1], &NEW, &[("f", "Häuser C++")]].concat(),
        );
        for query in ["кровать", "C++ стол", "Haus"] {
            assert_eq!(
                reader.search(query, 9).unwrap(),
                new.reader().unwrap().search(query, 9).unwrap()
            );
        }
    }
}

#[test]
fn text_that_is_not_stored_prevents_an_upgrade() {
    let old = index(version(1), true, &OLD);
    let mut writer = old.writer().unwrap();
    writer
        .put(Document::new("z").unstored_text("hidden", "secret"))
        .unwrap();
    assert_eq!(
        writer.upgrade(version(2)).unwrap_err().kind(),
        ErrorKind::NotStored
    );
}

/// Each word's term is its letters in order, which is no part of the text.
fn anagrams(name: &str) -> Analyzer {
    Analyzer::custom(name, |text| {
        let words = Analyzer::whitespace();
        let sorted = words.tokens(text).map(|token| {
            let mut letters: Vec<char> = token.term().chars().collect();
            letters.sort_unstable();
            (String::from_iter(letters), token.range())
        });
        sorted.collect()
    })
}

#[test]
fn a_custom_tokenizer_serves_documents_queries_and_snippets() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new().analyzer(anagrams("anagrams-1"));
    let long = format!("{} stop", "x ".repeat(1000));
    let created = Index::create_with(&folder, settings.clone()).unwrap();
    fill(&created, &[("a", "please listen now"), ("b", &long)]);

    let refused = Index::open(&folder).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Unsupported);
    assert!(refused.to_string().contains("\"anagrams-1\""), "{refused}");
    assert!(Index::open_with_analyzer(&folder, &anagrams("anagrams-2")).is_err());

    let index = Index::open_or_create_with(&folder, settings).unwrap();
    index.check().unwrap();
    let reader = index.reader().unwrap();
    assert_eq!(found(&reader, "pots"), "b");
    assert_eq!(found(&reader, Query::phrase("asleep silent")), "a");
    let snippet = reader
        .snippet("silent", &reader.get("a").unwrap().unwrap())
        .unwrap();
    assert_eq!(snippet.unwrap().to_html(), "please <mark>listen</mark> now");

    index
        .writer()
        .unwrap()
        .upgrade(Analyzer::standard())
        .unwrap();
    let reader = Index::open(&folder).unwrap().reader().unwrap();
    assert_eq!(
        [found(&reader, "silent"), found(&reader, "listening")],
        ["", "a"]
    );
}

#[test]
fn a_careless_tokenizer_harms_nothing() {
    let careless = Analyzer::custom("careless", |text| {
        let end = text.len();
        vec![
            ("b".into(), end..1),
            (String::new(), 0..1),
            ("a".repeat(999), 1..usize::MAX),
            ("b".into(), 0..1),
        ]
    });
    let index = index(careless, true, &[("a", "ёж и уж")]);
    index.check().unwrap();
    let reader = index.reader().unwrap();
    let query = Query::text("ёлка").as_you_type().with_typos();
    assert_eq!(found(&reader, &query), "a");
    let snippet = reader
        .snippet(&query, &reader.get("a").unwrap().unwrap())
        .unwrap();
    assert_eq!(snippet.unwrap().to_html(), "<mark>ёж и уж</mark>");
}
