//! What queries match, through the public API.

use lexmap::{Analyzer, Document, ErrorKind, Index, Query, Reader, Settings, Synonyms};
use tempfile::TempDir;

struct Shelf {
    reader: Reader,
    _folder: TempDir,
}

impl Shelf {
    fn new(analyzer: Analyzer, documents: impl IntoIterator<Item = Document>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings::new().analyzer(analyzer);
        let index = Index::create_with(folder.path().join("index"), settings).unwrap();
        let mut writer = index.writer().unwrap();
        for document in documents {
            writer.put(document).unwrap();
        }
        writer.commit().unwrap();
        let reader = index.reader().unwrap();
        Self {
            reader,
            _folder: folder,
        }
    }

    /// The ids are `a`, `b` and so on.
    fn analysed(analyzer: Analyzer, texts: &[&str]) -> Self {
        let document = |(id, text): (char, &&str)| Document::new(id).text("body", *text);
        Self::new(analyzer, ('a'..).zip(texts).map(document))
    }

    fn of(texts: &[&str]) -> Self {
        Self::analysed(Analyzer::standard(), texts)
    }

    fn ranked(&self, query: impl Into<Query>) -> String {
        let hits = self.reader.search(query.into(), 1000).unwrap();
        hits.iter().map(|hit| hit.id()).collect()
    }

    fn found(&self, query: impl Into<Query>) -> String {
        let mut ids: Vec<_> = self.ranked(query).chars().collect();
        ids.sort_unstable();
        ids.into_iter().collect()
    }

    fn scores(&self, query: impl Into<Query>) -> Vec<f32> {
        let hits = self.reader.search(query.into(), 1000).unwrap();
        hits.iter().map(|hit| hit.score()).collect()
    }

    fn error(&self, query: Query) -> lexmap::Error {
        self.reader.search(query, 1).unwrap_err()
    }

    #[track_caller]
    fn check_syntax(&self, cases: &[(&str, &str)]) {
        for (text, wanted) in cases {
            assert_eq!(self.found(parse(text)), *wanted, "{text}");
        }
    }
}

fn parse(text: &str) -> Query {
    Query::parse(text).unwrap()
}

fn shop() -> Shelf {
    let item = |id, title, body, tag, year: i32| {
        let item = Document::new(id).text("title", title).text("body", body);
        item.keyword("tag", tag)
            .number("year", year)
            .stored("note", "x")
    };
    let items = [
        item("a", "brass lamp", "an old desk light", "red", 1925),
        item("b", "steel desk", "comes with a lamp", "dark red", 2020),
        item("c", "oak chair", "x-ray at 12:30", "blue", -5),
    ];
    Shelf::new(Analyzer::standard(), items)
}

#[test]
fn any_text_is_a_valid_plain_query_and_the_syntax_never_panics() {
    let parts: Vec<_> =
        "+,-,\",“,(,),*,~,^,:,\\,1,.., , ,AND,OR,NOT,title,tag,year,lamp,猫,я,\u{301}"
            .split(',')
            .collect();
    let (shelf, mut random) = (shop(), fastrand::Rng::with_seed(6));
    for _ in 0..5000 {
        let length = random.usize(..9);
        let text: String = (0..length)
            .map(|_| parts[random.usize(..parts.len())])
            .collect();
        shelf.found(Query::text(&text).as_you_type().with_typos().all_words());
        if let Err(error) = Query::parse(&text).and_then(|query| shelf.reader.count(query)) {
            assert_eq!(error.kind(), ErrorKind::Syntax, "{text}: {error}");
            assert!(text.is_char_boundary(error.offset().unwrap()), "{text}");
        }
    }
}

#[test]
fn stop_words_leave_plain_queries_only() {
    let texts = ["the cat", "the dog", "to be or not to be", "кот и пёс"];
    let shelf = Shelf::of(&texts);
    assert_eq!(shelf.found("The cat и"), "a");
    assert_eq!(shelf.found(Query::text("it’s a cat").all_words()), "a");
    assert_eq!(shelf.found("to be"), "c");
    assert_eq!(shelf.found(parse("the cat")), "ab");
    assert_eq!(shelf.found(Query::phrase("to be or")), "c");

    let own = Shelf::analysed(Analyzer::standard().with_stop_words(["DOG"]), &texts);
    assert_eq!([own.found("cat dog"), own.found("кот the")], ["a", "abd"]);
}

#[test]
fn all_words_needs_the_stop_words_that_turn_the_meaning_round() {
    for (language, plain, turned) in [
        ("en", "the user was found", "the user was not found"),
        ("en", "the server is up", "is the server down"),
        ("en", "it does start", "it doesn't start"),
        ("en", "save after exit", "save before exit"),
        ("ru", "платёж принят", "платёж не принят"),
        ("de", "Kaffee mit Milch", "Kaffee ohne Milch"),
        ("fr", "le serveur répond", "le serveur ne répond pas"),
        ("es", "café con leche", "café sin leche"),
    ] {
        for version in [1, 2] {
            let analyzer = Analyzer::standard().with_language(language).unwrap();
            let shelf = Shelf::analysed(analyzer.with_version(version).unwrap(), &[plain, turned]);
            assert_eq!(
                shelf.found(Query::text(turned).all_words()),
                "b",
                "{turned}"
            );
            assert_eq!(shelf.found(turned), "ab", "{turned}");
        }
    }
    let shelf = Shelf::of(&["is it up", "up", "server down"]);
    assert_eq!(shelf.found(Query::text("is it up").all_words()), "a");
    assert_eq!(
        shelf.found(Query::text("the server is down").all_words()),
        "c"
    );
}

#[test]
fn a_delete_needs_every_word_and_a_real_condition() {
    let texts = [
        "payment approved",
        "payment not approved",
        "payment is here",
        "北京的天气",
        "北京天气",
        "ann@x.org from 10.0.0.1",
        "bob@x.org for ann from 10.0.1.0",
    ];
    let deleted = |query: Query| {
        let index = Index::in_memory().unwrap();
        let mut writer = index.writer().unwrap();
        for (id, text) in ('a'..).zip(texts) {
            writer.put(Document::new(id).text("body", text)).unwrap();
        }
        writer
            .delete_matching(query)
            .map_err(|error| error.kind())?;
        let is_gone = |id: &char| !writer.contains(&id.to_string()).unwrap();
        Ok(String::from_iter(('a'..='g').filter(is_gone)))
    };
    let none = || Vec::<Query>::new();
    for (query, wanted) in [
        ("payment not approved".into(), Ok("b")),
        ("the payment".into(), Ok("")),
        ("北京的天气".into(), Ok("d")),
        ("ann@x.org".into(), Ok("f")),
        ("from 10.0.0.1".into(), Ok("f")),
        (parse("payment approved"), Ok("ab")),
        (parse("here OR not"), Ok("bc")),
        (parse("payment -(not here)"), Ok("a")),
        (Query::text("payment").must_not("approved late"), Ok("c")),
        (parse("+??? -payment"), Ok("")),
        (Query::any(none()), Ok("")),
        (Query::everything(), Ok("abcdefg")),
        (Query::all(none()).must_not("payment"), Ok("defg")),
        (Query::all(none()), Err(ErrorKind::InvalidInput)),
        (
            Query::all(none()).must_not(Query::any(none())),
            Err(ErrorKind::InvalidInput),
        ),
        (
            Query::any([Query::id_prefix(""), "here".into()]),
            Err(ErrorKind::InvalidInput),
        ),
    ] {
        assert_eq!(deleted(query.clone()), wanted.map(String::from), "{query}");
    }
}

#[test]
fn a_set_of_values_is_one_clause_however_large() {
    let document = |(id, n): (char, i32)| {
        Document::new(id)
            .keyword("tag", format!("t{n}"))
            .number("n", n)
    };
    let shelf = Shelf::new(
        Analyzer::simple(),
        ('a'..).zip([1, 2, 300_000]).map(document),
    );
    let even = || (0..200_000).map(|n| n * 2);
    assert_eq!(shelf.found(Query::numbers("n", even())), "bc");
    assert_eq!(
        shelf.found(Query::keywords("tag", even().map(|n| format!("t{n}")))),
        "bc"
    );
    assert_eq!(
        shelf.found(Query::keywords(
            "tag",
            even().take(0).map(|n| n.to_string())
        )),
        ""
    );
    let refusal = shelf.error(Query::numbers("n", [1.0, f64::NAN]));
    assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
}

#[test]
fn two_histograms_on_one_field_are_refused() {
    let shelf = Shelf::new(Analyzer::simple(), [Document::new("a").number("n", 5)]);
    let with = |step| {
        let options = lexmap::SearchOptions::new()
            .histogram("n", 10)
            .histogram("n", step);
        shelf.reader.results(Query::everything(), &options)
    };
    assert_eq!(with(10).unwrap().histograms().len(), 1);
    assert_eq!(with(100).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn a_code_ranks_first_where_it_stands_whole() {
    let shelf = Shelf::of(&[
        "end read",
        "call file.read_to_end here",
        "0.1.10",
        "host 10.0.0.1 up",
    ]);
    assert_eq!(shelf.ranked("read_to_end"), "ba");
    assert_eq!(shelf.ranked("10.0.0.1"), "dc");
    let shelf = Shelf::of(&["204-INV IT-HR", "INV-204 HR-IT"]);
    for code in [
        "inv-204",
        "INV\u{2011}204",
        "INV–204",
        "ＩＮＶ－２０４",
        "HR-IT",
    ] {
        assert_eq!(shelf.ranked(code), "ba", "{code}");
    }
}

#[test]
fn colour_codes_in_a_log_hide_no_word() {
    let log = "\x1b[1;31mERROR\x1b[0m \x1b[01m\x1b[Kdisk\x1b[m full \x1b[old";
    let shelf = Shelf::of(&[log, "error disk full old"]);
    let scores = shelf.scores(Query::phrase("error disk full old"));
    assert_eq!(scores, [scores[0]; 2]);
}

#[test]
fn operators_mean_what_the_manual_says() {
    let shelf = Shelf::of(&["p", "q", "p q", "r", "p r", "q r", "p q r"]);
    shelf.check_syntax(&[
        ("p q", "abcefg"),
        ("+p q", "aceg"),
        ("p && q", "cg"),
        ("p q -r", "abc"),
        ("p NOT r", "ac"),
        ("p AND NOT (q OR r)", "a"),
        ("p OR q AND r", "acefg"),
        ("(p OR q) AND r", "efg"),
        ("（p OR q） AND r", "efg"),
        ("p OR NOT q", "acdeg"),
        ("-p -q", "d"),
        ("NOT NOT p", "aceg"),
        ("* -p", "bdf"),
        ("p and q", "abcefg"),
        ("p - q", "abcefg"),
        ("", ""),
    ]);
    assert_eq!(shelf.found(parse("p q OR r").all_words()), "ceg");
}

#[test]
fn phrases_fields_and_filters_in_the_syntax() {
    shop().check_syntax(&[
        ("\"old desk\"", "a"),
        ("“old desk” «steel desks»", "ab"),
        ("\"old light\"", ""),
        ("\"old light\"~1", "a"),
        ("\"desk old\"~1", ""),
        ("\"desk old\"~2", "a"),
        ("\"lamp an\"~9", ""),
        ("title:lamp", "a"),
        ("title: (lamp chair)", "ac"),
        ("title:(oak body:lamp)", "bc"),
        ("\"title\":des* -title:lmap~1", "b"),
        ("+x-ray +12:30 +at\\:12", "c"),
        ("+ray-x", ""),
        ("lamp tag:red", "a"),
        ("chair tag:red", ""),
        ("chair OR tag:red", "ac"),
        ("lamp tag:blue OR tag:red", "a"),
        ("tag:\"dark red\"", "b"),
        ("tag:(red blue) -oak", "a"),
        ("tag:Red", ""),
        ("-tag:red year:>0", "b"),
        ("year:-5", "c"),
        ("year:<2020", "ac"),
        ("year:1925..2020", "ab"),
        ("year:..1924.5", "c"),
    ]);
}

#[test]
fn a_syntax_error_points_at_its_place() {
    let shelf = shop();
    for marked in [
        "猫 |\"open",
        "a |(b (c)",
        "a|) b",
        "|AND a",
        "a |OR",
        "a |AND OR b",
        "a|~3",
        "\"a b\"|~x",
        "a|^",
        "a|^-1",
        "a|^inf",
        "a^2|^3",
        "a|*b:c",
        "a|*é\"b\":c",
        "a |~1",
        "|title:",
        "a|\\",
        "-|-a",
        "a |titel:b",
        "a |year:soon",
        "|tag:r*",
        "|note:x",
    ] {
        let query = Query::parse(marked.replace('|', ""));
        let error = query.and_then(|q| shelf.reader.count(q)).unwrap_err();
        let wanted = (ErrorKind::Syntax, marked.find('|'));
        assert_eq!((error.kind(), error.offset()), wanted, "{marked}: {error}");
    }
}

#[test]
fn the_builder_narrows_and_scores_as_each_role_says() {
    let shelf = shop();
    let lamp = || Query::text("lamp");
    assert_eq!(shelf.ranked(lamp().should("steel chair")), "ba");
    assert_eq!(shelf.found(lamp().must("brass")), "a");
    assert_eq!(shelf.found(lamp().must("")), "");
    assert_eq!(shelf.found(lamp().must_not("brass")), "b");
    assert_eq!(shelf.found(lamp().filter(Query::ids(["b", "c", "z"]))), "b");
    assert_eq!(shelf.found(lamp().field("body").field("title")), "b");
    assert_eq!(shelf.found(Query::any(["oak", "brass"]).must("old")), "a");
    assert_eq!(shelf.found(Query::all(["lamp", "steel"])), "b");
    assert_eq!(shelf.found(Query::any([""; 0])), "");
    assert_eq!(shelf.found(Query::all([""; 0])), "abc");
    assert_eq!(shelf.found(Query::range("year", -5..2020)), "ac");

    let plain = shelf.scores(lamp());
    assert_eq!(shelf.scores(lamp().filter("desk")), plain);
    for boosted in [lamp().boost(8.0).boost(0.5), parse("(lamp^2)^2")] {
        assert!((shelf.scores(boosted)[0] / plain[0] - 4.0).abs() < 1e-5);
    }
}

#[test]
fn a_wrong_field_or_number_is_an_error_that_names_it() {
    let shelf = shop();
    for (query, wanted) in [
        (Query::keyword("tags", "red"), "\"tag\""),
        (Query::keyword("title", "lamp"), "text field"),
        (Query::range("tag", 1..2), "keyword field"),
        (Query::text("red").field("tag"), "keyword field"),
        (Query::range("year", f64::NAN..), "not a number"),
        (Query::text("lamp").boost(-1.0).boost(-1.0), "boost"),
        (Query::text("lamp").boost(f32::NAN), "boost"),
        (Query::fuzzy("lamp", 3), "edits"),
    ] {
        let error = shelf.error(query);
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(wanted), "{error}");
    }
    let first = parse("title:lamp year:1").filter(Query::keyword("owner", "me"));
    assert_eq!(Shelf::of(&[]).found(first), "");
}

#[test]
fn chinese_needs_no_spaces() {
    let shelf = Shelf::of(&[
        "北京今天天气好",
        "上海的图书馆",
        "海上的书，馆里的图",
        "内\n核的猫",
    ]);
    assert_eq!(shelf.found("猫"), "d");
    assert_eq!(shelf.ranked("图书馆"), "bc");
    for (text, wanted) in [
        ("北京的天气", "a"),
        ("上海", "b"),
        ("图书馆", "b"),
        ("上海天气", ""),
    ] {
        assert_eq!(shelf.found(Query::text(text).all_words()), wanted, "{text}");
    }
    shelf.check_syntax(&[
        ("\"书馆\"", "b"),
        ("\"北京天气\"", ""),
        ("\"北京天气\"~2", "a"),
        ("+书 -上海", "c"),
        ("\"内核\"", "d"),
        ("图书*", "b"),
    ]);
}

const WORDS: [&str; 20] = [
    "relational",
    "running",
    "hoping",
    "studying",
    "dying",
    "happiness",
    "sensibility",
    "skies",
    "generalizations",
    "beautifully",
    "résumés",
    "utf8mb4",
    "Библиотеками",
    "читающего",
    "использованию",
    "красивейшая",
    "альбомы",
    "улыбнувшись",
    "зелёными",
    "возможностями",
];

#[test]
fn every_prefix_of_a_stemmed_word_finds_it() {
    let french = ["continuités", "mangeaient", "nationalement"];
    for (code, words) in [("en", &WORDS[..]), ("fr", &french)] {
        let shelf = Shelf::analysed(Analyzer::standard().with_language(code).unwrap(), words);
        for (id, word) in ('a'..).zip(words) {
            for (at, last) in word.char_indices() {
                let typed = &word[..at + last.len_utf8()];
                for query in [Query::text(typed).as_you_type(), Query::prefix(typed)] {
                    assert!(shelf.found(query).contains(id), "{typed}");
                }
            }
        }
    }
}

#[test]
fn only_the_word_being_typed_is_completed() {
    let shelf = Shelf::of(&["cat theory", "cat", "catalogue catalogue", "car"]);
    let typed = |text| Query::text(text).as_you_type();
    assert_eq!(shelf.ranked(typed("cat")), "bac");
    assert_eq!(shelf.found(typed("cat ")), "ab");
    assert_eq!(shelf.found(typed("cart")), "");
    assert_eq!(shelf.ranked(typed("cat the").all_words()), "ab");
    assert_eq!(shelf.found(typed("cat theo").all_words()), "a");
    assert_eq!(shelf.found(Query::phrase("cat th").as_you_type()), "a");
    assert_eq!(shelf.found(parse("car -cat catal").as_you_type()), "cd");
    assert_eq!(
        shelf.found(parse("* -cat").as_you_type().with_typos()),
        "cd"
    );
    assert_eq!(shelf.found(typed("katalo").with_typos()), "c");
}

#[test]
fn one_typo_anywhere_in_a_stemmed_word_is_forgiven() {
    let shelf = Shelf::of(&WORDS);
    for (id, word) in ('a'..).zip(WORDS) {
        let letters: Vec<char> = word.chars().collect();
        let wrong = if letters[0].is_ascii() { 'q' } else { 'щ' };
        for at in 0..letters.len() {
            let mut slips = [(); 4].map(|()| letters.clone());
            slips[0].remove(at);
            slips[1].insert(at, wrong);
            slips[2][at] = wrong;
            slips[3].swap(at, at.saturating_sub(1));
            for slip in slips.map(String::from_iter) {
                assert!(shelf.found(Query::fuzzy(&slip, 1)).contains(id), "{slip}");
            }
        }
    }
}

#[test]
fn the_word_as_written_ranks_above_its_corrections() {
    let long = format!("garden {}", "filler ".repeat(200));
    let shelf = Shelf::of(&["harden harden harden", &long, "pardon", "2026 ox"]);
    assert_eq!(shelf.ranked(Query::text("garden").with_typos()), "bac");
    assert_eq!(shelf.ranked(parse("garden~1")), "ba");
    assert_eq!(shelf.found(Query::text("2025 ax").with_typos()), "");
    // Version 1 goes by stems, and there two edits would leave only half of one.
    let texts = ["hunting", "bed", "bent"];
    assert_eq!(
        Shelf::of(&texts).found(Query::text("bunting").with_typos()),
        "a"
    );
    let shelf = Shelf::analysed(Analyzer::standard().with_version(1).unwrap(), &texts);
    assert_eq!(shelf.found(Query::text("bunting").with_typos()), "ac");
    assert_eq!(shelf.found(Query::text("belting").with_typos()), "c");
}

#[test]
fn a_synonym_group_scores_as_one_term() {
    let shelf = Shelf::of(&[
        "автомобили",
        "машина",
        "我的计算机",
        "New York",
        "york new",
        "NYC",
    ]);
    let synonyms = Synonyms::parse("\u{feff}автомобиль , машина\r\n\n# york, 我\n电脑，计算机")
        .group(["nyc", "new york"]);
    let mapped = Query::text("a").synonyms(&Synonyms::parse("a, b => nyc"));
    assert_eq!(shelf.found(mapped), "f");
    let with = |query: Query| query.synonyms(&synonyms);
    let (group, alone) = (shelf.scores(with("машины".into())), shelf.scores("машины"));
    assert_eq!(group, [alone[0]; 2]);
    assert_eq!(shelf.found(with(Query::text("我的电脑").all_words())), "c");
    assert_eq!(shelf.found(with("NYC".into())), "df");
    assert_eq!(shelf.found(with(parse("new york"))), "df");
    assert_eq!(shelf.found(with(parse("york -nyc"))), "e");
    assert_eq!(shelf.found(with(Query::phrase("nyc"))), "f");

    let unstemmed = Shelf::analysed(Analyzer::simple(), &["автомобиль", "автомобили"]);
    assert_eq!(unstemmed.found(with("машина".into())), "a");
}

#[test]
fn long_queries_work_and_those_past_a_limit_are_refused() {
    let shelf = shop();
    let words = || (0..10_000).map(|n| format!("word{n}"));
    let page = words().collect::<Vec<_>>().join(" ") + " lamp";
    assert_eq!(shelf.found(Query::text(&page).with_typos()), "ab");
    assert_eq!(
        shelf.found(words().fold("lamp".into(), Query::must_not)),
        "ab"
    );
    let either = |query, word: String| Query::any([query, word.into()]);
    assert_eq!(shelf.found(words().fold("lamp".into(), either)), "ab");
    let nested = |levels| format!("{}lamp{}", "+desk +(".repeat(levels), ")".repeat(levels));
    assert_eq!(shelf.found(parse(&nested(64))), "ab");

    for text in [nested(65), "(".repeat(500_000), "a ".repeat(600_000)] {
        let error = Query::parse(text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    }
    let doubled = |query: Query, _| Query::text("").should(&query).should(&query);
    for query in [
        (0..100_000).fold("lamp".into(), |inner, _| Query::text("desk").must(inner)),
        (0..60).fold("".into(), doubled),
        Query::text("x ".repeat(100_001)),
        parse(&"lamp~2 ".repeat(257)),
    ] {
        assert_eq!(shelf.error(query).kind(), ErrorKind::LimitExceeded);
    }
}
