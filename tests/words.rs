//! Finding what the user meant: names, questions, suggestions, completions and feedback.

use lexmap::{
    Analyzer, Document, ErrorKind, Index, Query, Reader, SearchOptions, Settings, Synonyms,
};

/// The ids are `a`, `b` and so on. Each document is a segment, and has its id as its `tag`.
fn index(analyzer: &Analyzer, texts: &[&str]) -> Index {
    let index = Index::in_memory_with(Settings::new().analyzer(analyzer.clone())).unwrap();
    let mut writer = index
        .writer_with(lexmap::WriterOptions::new().auto_merge(false))
        .unwrap();
    for (id, text) in ('a'..).zip(texts) {
        writer
            .put(Document::new(id).text("body", *text).keyword("tag", id))
            .unwrap();
        writer.commit().unwrap();
    }
    drop(writer);
    index
}

fn reader(texts: &[&str]) -> Reader {
    index(&Analyzer::standard(), texts).reader().unwrap()
}

fn both_versions() -> [Analyzer; 2] {
    [1, 2].map(|version| Analyzer::standard().with_version(version).unwrap())
}

fn ranked(reader: &Reader, query: impl Into<Query>) -> String {
    ranked_with(reader, query, &SearchOptions::new())
}

fn ranked_with(reader: &Reader, query: impl Into<Query>, options: &SearchOptions) -> String {
    let hits = reader.search_with(query, options).unwrap();
    hits.iter().map(|hit| hit.id()).collect()
}

/// The query ranks the first text first, and with all its words finds no other.
#[track_caller]
fn finds_only_the_first(analyzer: &Analyzer, query: &str, texts: &[&str]) {
    let reader = index(analyzer, texts).reader().unwrap();
    assert!(ranked(&reader, query).starts_with('a'), "{query}");
    assert_eq!(
        ranked(&reader, Query::text(query).all_words()),
        "a",
        "{query}"
    );
}

#[test]
fn the_rules_for_queries_hold_in_both_versions() {
    for analyzer in both_versions() {
        for (query, texts) in [
            (
                "hepatitis A",
                ["a shot for hepatitis A abroad", "hepatitis B"],
            ),
            ("IT budget", ["the IT budget for May", "budget"]),
            ("type I error", ["a type I error", "type II error"]),
            ("How do I fix it? The lamp", ["fix lamp", "lamp"]),
            ("THE LAMP IS HERE", ["lamp", "the desk is off"]),
            ("R&D budget", ["the R&D budget for May", "budget"]),
            ("opt-out", ["how to opt-out of mail", "opt"]),
            (
                "me@example.org",
                ["write to me@example.org today", "example.org"],
            ),
            ("請問udev怎麼用？", ["udev 规则", "請問這個怎麼用"]),
            ("什么是指针", ["指针运算", "什么是针"]),
            ("北京的酒吧", ["北京酒吧街", "北京的酒"]),
            ("测试目的", ["测试的目的", "测试目录"]),
            ("학교에서", ["학교 급식", "공원에서"]),
        ] {
            finds_only_the_first(&analyzer, query, &texts);
        }
    }
}

#[test]
fn version_2_finds_other_ways_to_write_a_word() {
    for (language, query, texts) in [
        ("en", "C# guide", ["a C# guide", "C guide"]),
        ("en", ".net", ["ASP.NET Core", "net"]),
        (
            "en",
            "StreamReader",
            ["InputStreamReader", "reader of a stream"],
        ),
        ("en", "PowerPoint", ["powerpoint slides", "point of power"]),
        ("en", "LibreOffice", ["libre office", "office"]),
        ("en", "power point", ["PowerPoint slides", "power"]),
        ("en", "l'élève", ["un élève", "l'école"]),
        ("en", "oneill", ["O’Neill's", "one"]),
        ("en", "писать", ["она пишет", "письмо"]),
        ("en", "шаломы", ["шалом", "мода"]),
        ("en", "ковбой", ["ковбоев", "ковер"]),
        ("fr", "general", ["le général", "gens"]),
        ("fr", "qualité", ["la qualite", "quart"]),
        ("tr", "İzmir'de", ["İzmir'in", "evde de"]),
        ("ar", "الاسلام", ["الإسلام", "بيت"]),
        ("fa", "مینویسم", ["می\u{200c}نویسم", "می\u{200c}خوانم"]),
    ] {
        let analyzer = Analyzer::standard().with_language(language).unwrap();
        finds_only_the_first(&analyzer, query, &texts);
    }
    assert_eq!(
        ranked(
            &reader(&["JavaScript guide"]),
            Query::phrase("javascript guide")
        ),
        "a"
    );
    assert_eq!(ranked(&reader(&["free wifi"]), "wi-fi"), "a");
}

#[test]
fn a_chinese_word_weighs_as_much_as_a_latin_one() {
    let reader = reader(&["内存 x", "kasan x y", "x y z"]);
    let hits = reader.search("kasan 内存", 2).unwrap();
    assert!(
        (hits[0].score() / hits[1].score() - 1.0).abs() < 1e-5,
        "{hits:?}"
    );
}

#[test]
fn a_quote_inside_a_hebrew_word_is_no_syntax() {
    for analyzer in both_versions() {
        let reader = index(&analyzer, &["חיילי צה\"ל", "שלום עולם"])
            .reader()
            .unwrap();
        for (text, wanted) in [
            ("+צה\"ל", "a"),
            ("\"חיילי צה\"ל\"", "a"),
            ("\"שלום עולם\"", "b"),
        ] {
            assert_eq!(
                ranked(&reader, Query::parse(text).unwrap()),
                wanted,
                "{text}"
            );
        }
    }
}

#[test]
fn a_completed_or_corrected_word_has_its_synonyms() {
    let synonyms = Synonyms::parse("couch, sofa bed");
    for analyzer in both_versions() {
        let reader = index(&analyzer, &["red couch", "a blue sofa bed", "sofa"])
            .reader()
            .unwrap();
        for query in [
            Query::text("cuoch").with_typos(),
            Query::text("cou").as_you_type(),
            Query::prefix("cou"),
        ] {
            assert_eq!(ranked(&reader, query.synonyms(&synonyms)), "ab");
        }
    }
}

#[test]
fn only_words_that_occur_are_completed() {
    let reader = reader(&[
        "a game",
        "fire",
        "running",
        "люди",
        "new RequestHandler",
        "battery",
    ]);
    for (typed, wanted) in [
        ("gamel", ""),
        ("firef", ""),
        ("runni", "c"),
        ("лю", "d"),
        ("handle", "e"),
    ] {
        assert_eq!(
            ranked(&reader, Query::text(typed).as_you_type()),
            wanted,
            "{typed}"
        );
    }
    assert_eq!(ranked(&reader, Query::text("baterries").with_typos()), "f");
}

const SHOP: [&str; 5] = [
    "Wireless batteries, café au lait",
    "wireless battery charger",
    "batteries for a LibreOffice laptop in Paris",
    "a battle of ёлки",
    "more batteries",
];

#[test]
fn a_suggestion_is_spelt_as_the_documents_spell_it() {
    let index = index(&Analyzer::standard(), &SHOP);
    for _ in 0..2 {
        index.check().unwrap();
        let reader = index.reader().unwrap();
        for (text, wanted) in [
            ("wirless  baterries!", Some("wireless  batteries!")),
            (
                "librofice's cafw, pariss",
                Some("LibreOffice's café, Paris"),
            ),
            ("ёлкп", Some("ёлки")),
            (
                "tag:(chargr) AND body:laptpo batle* -chargr",
                Some("tag:(chargr) AND body:laptop batle* -charger"),
            ),
            ("wireless chargers", None),
            ("zzzzzz 12345 北京", None),
            ("", None),
        ] {
            assert_eq!(reader.suggest(text).unwrap().as_deref(), wanted, "{text}");
        }
        index.writer().unwrap().merge().unwrap();
    }
}

#[test]
fn every_analyzer_suggests_and_completes_real_words() {
    for analyzer in both_versions().into_iter().chain([Analyzer::simple()]) {
        let reader = index(&analyzer, &SHOP).reader().unwrap();
        assert_eq!(
            reader.suggest("wirless battteries").unwrap().unwrap(),
            "wireless batteries"
        );
        assert_eq!(reader.complete("bat", 1).unwrap(), ["batteries"]);
        assert_eq!(
            reader.complete("Charger batte", 9).unwrap().last().unwrap(),
            "Charger battery"
        );
        assert_eq!(reader.complete("ёлки bat", 9).unwrap(), ["ёлки battle"]);
        assert!(reader.complete("bat ", 9).unwrap().is_empty());
        assert!(reader.complete("bat", 0).unwrap().is_empty());
    }
}

#[test]
fn no_word_is_offered_from_beyond_a_filter_or_from_a_deleted_document() {
    let index = index(&Analyzer::standard(), &SHOP);
    let reader = index.reader().unwrap();
    let options = SearchOptions::new();
    let only = |tag| Query::keyword("tag", tag);
    assert_eq!(
        reader
            .complete_matching("bat", only("d"), &options)
            .unwrap(),
        ["battle"]
    );
    assert_eq!(
        reader
            .suggest_matching("laptpo", only("d"), &options)
            .unwrap(),
        None
    );

    let mut writer = index.writer().unwrap();
    writer.delete("c").unwrap();
    writer.commit().unwrap();
    assert_eq!(index.reader().unwrap().suggest("laptpo").unwrap(), None);
}

#[test]
fn feedback_finds_the_topic_and_keeps_to_what_the_query_requires() {
    let texts = [
        "jet turbine compressor",
        "jet turbine blades",
        "turbine compressor blades",
        "turbine of wind",
        "apple pie",
    ];
    let reader = reader(&texts);
    let options = SearchOptions::new().feedback(true);
    let parse = |text| Query::parse(text).unwrap();
    for (query, wanted) in [
        (Query::text("jet"), "abcd"),
        (Query::text("jet").must_not("wind"), "abc"),
        (
            Query::text("jet").filter(Query::ids(["a", "b", "d", "e"])),
            "abd",
        ),
        (parse("jet -wind"), "abc"),
        (parse("+jet"), "ab"),
        (Query::text("jet").all_words(), "ab"),
        (Query::phrase("jet turbine"), "ab"),
        (Query::keyword("tag", "e"), "e"),
        (Query::text("absent"), ""),
    ] {
        assert_eq!(ranked_with(&reader, &query, &options), wanted, "{query}");
        assert_eq!(
            reader.count_with(&query, &options).unwrap(),
            wanted.len() as u64
        );
    }
    let explanation = reader.explain("jet", "d", &options).unwrap().unwrap();
    let labels: Vec<_> = explanation
        .parts()
        .iter()
        .map(|part| part.label())
        .collect();
    assert_eq!(labels, ["turbin"]);

    let merged = index(&Analyzer::standard(), &texts);
    merged.writer().unwrap().merge().unwrap();
    let hits = |reader: &Reader| reader.search_with("jet", &options).unwrap();
    assert_eq!(hits(&reader), hits(&merged.reader().unwrap()));
}

#[test]
fn feedback_holds_back_when_one_hit_stands_far_ahead() {
    let reader = reader(&["boiler valve leak pipe", "valve pipe", "pipe"]);
    let options = SearchOptions::new().feedback(true);
    let plain = reader.search("boiler valve leak", 10).unwrap();
    assert_eq!(
        reader.search_with("boiler valve leak", &options).unwrap(),
        plain
    );
}

#[test]
fn feedback_needs_stored_text() {
    let index = Index::in_memory_with(Settings::new().store_documents(false)).unwrap();
    let mut writer = index.writer().unwrap();
    writer.put(Document::new("a").text("body", "jet")).unwrap();
    writer.commit().unwrap();
    let searched = index
        .reader()
        .unwrap()
        .search_with("jet", &SearchOptions::new().feedback(true));
    assert_eq!(searched.unwrap_err().kind(), ErrorKind::NotStored);
}

const POOL: &str = "run running Running runs runner RunTime runtime café Café cafe cafes dying die \
    O'Hara HttpRequestHandler handle handling подарок подарки Подарком день дня 2026 x86 北京";

fn random_texts(random: &mut fastrand::Rng) -> Vec<String> {
    let pool: Vec<_> = POOL.split_whitespace().collect();
    let mut text = |_| {
        let words = (0..random.usize(1..6)).map(|_| pool[random.usize(..pool.len())]);
        Vec::from_iter(words).join(" ")
    };
    (0..6).map(&mut text).collect()
}

/// Each word of `text` in lower case and without its accent, with its term.
fn words_of(text: &str) -> Vec<(String, String)> {
    let word = |written: &str| written.to_lowercase().replace('é', "e").replace('\'', "");
    let analyzer = Analyzer::standard();
    let tokens = analyzer.tokens(text);
    tokens
        .map(|token| (word(&text[token.range()]), token.term().to_owned()))
        .collect()
}

#[test]
fn a_prefix_finds_the_terms_of_the_words_that_start_with_it() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20 {
        let texts = random_texts(&mut random);
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let all_words = words_of(&texts.join(" "));
        let reader = reader(&texts);
        for typed in [
            "r",
            "runn",
            "runni",
            "runt",
            "cafe",
            "dy",
            "oh",
            "ha",
            "handli",
            "подаро",
            "дн",
        ] {
            let own = words_of(typed).remove(0).1;
            let is_completion = |term: &String| {
                *term == own
                    || all_words
                        .iter()
                        .any(|(word, other)| other == term && word.starts_with(typed))
            };
            let has_one = |text: &str| words_of(text).iter().any(|(_, term)| is_completion(term));
            let wanted = ('a'..).zip(&texts).filter(|(_, text)| has_one(text));
            let mut found: Vec<_> = ranked(&reader, Query::prefix(typed)).chars().collect();
            found.sort_unstable();
            assert!(wanted.map(|(id, _)| id).eq(found), "{typed} in {texts:?}");
        }
    }
}

#[test]
fn segments_and_merges_change_no_suggestion() {
    let mut random = fastrand::Rng::with_seed(8);
    let answers = |index: &Index| {
        index.check().unwrap();
        let reader = index.reader().unwrap();
        let completions =
            ["r", "ca", "h", "по", "x"].map(|typed| reader.complete(typed, 9).unwrap());
        (
            completions,
            reader
                .suggest("runnimg runtyme cafw падарок ohare")
                .unwrap(),
        )
    };
    for _ in 0..20 {
        let texts = random_texts(&mut random);
        let whole = Index::in_memory().unwrap();
        let mut writer = whole.writer().unwrap();
        for (id, text) in ('a'..).zip(&texts) {
            writer.put(Document::new(id).text("body", text)).unwrap();
        }
        writer.commit().unwrap();
        let split = index(
            &Analyzer::standard(),
            &Vec::from_iter(texts.iter().map(String::as_str)),
        );
        assert_eq!(answers(&split), answers(&whole), "{texts:?}");
        split.writer().unwrap().merge().unwrap();
        assert_eq!(answers(&split), answers(&whole), "{texts:?}");
    }
}

#[test]
fn an_index_stores_each_token_at_its_position() {
    let mut random = fastrand::Rng::with_seed(9);
    let analyzer = Analyzer::standard();
    for _ in 0..20 {
        let text = (0..30)
            .flat_map(|_| random_texts(&mut random))
            .collect::<Vec<_>>()
            .join(" ");
        let reader = reader(&[&text]);
        assert_eq!(ranked(&reader, Query::phrase(&text)), "a");
        let tokens: Vec<_> = analyzer.tokens(&text).collect();
        assert_eq!(
            reader.stats().tokens(),
            u64::from(tokens[tokens.len() - 1].position()) + 1
        );
        for word in ["request", "time", "run", "hara"] {
            let explanation = reader
                .explain(word, "a", &SearchOptions::new())
                .unwrap()
                .unwrap();
            let wanted = tokens.iter().filter(|token| token.term() == word).count();
            assert_eq!(explanation.parts()[0].frequency(), wanted as f32, "{word}");
        }
    }
}

#[test]
fn a_merge_forgets_the_words_of_deleted_documents() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    for (id, text) in [
        ("a", "hunting"),
        ("b", "other"),
        ("c", "other"),
        ("d", "other"),
    ] {
        writer.put(Document::new(id).text("body", text)).unwrap();
    }
    writer.commit().unwrap();
    writer.delete("a").unwrap();
    writer
        .put(Document::new("e").text("body", "hunts"))
        .unwrap();
    writer.merge().unwrap();
    assert_eq!(
        index.reader().unwrap().complete("hun", 9).unwrap(),
        ["hunts"]
    );
}

#[test]
fn an_explanation_names_no_word_of_another_document() {
    let reader = reader(&["project apollo", "project apocalypse"]);
    let explanation = reader.explain(Query::prefix("apo"), "a", &SearchOptions::new());
    assert_eq!(explanation.unwrap().unwrap().parts()[0].label(), "apollo");
}

#[test]
fn stems_and_synonyms_past_the_cap_match_too() {
    let common = String::from_iter((0..150).map(|n| format!("runni{n} ")));
    let reader = reader(&[&common, &common, "running", "runnix", "jog", "other"]);
    let synonyms = Synonyms::parse("runnix, jog");
    let typed = Query::text("runni").as_you_type();
    assert_eq!(ranked(&reader, &typed), "abcd");
    let snippet = reader.snippet(&typed, &reader.get("d").unwrap().unwrap());
    assert_eq!(snippet.unwrap().unwrap().to_html(), "<mark>runnix</mark>");
    assert_eq!(ranked(&reader, typed.synonyms(&synonyms)), "abcde");
}
