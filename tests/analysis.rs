//! What the analyzers make of text.
//!
//! Indexes store these terms. If a test here fails after a dependency's update, old indexes would
//! no longer match their queries: keep the old behaviour, or give the analyzer a new version.

use lexmap::{Analyzer, ErrorKind};

fn terms(analyzer: &Analyzer, text: &str) -> String {
    let terms: Vec<_> = analyzer.tokens(text).map(|t| t.term().to_owned()).collect();
    terms.join(" ")
}

#[track_caller]
fn check(analyzer: &Analyzer, cases: &[(&str, &str)]) {
    for (text, wanted) in cases {
        assert_eq!(terms(analyzer, text), *wanted, "{text:?}");
    }
}

fn version_1() -> Analyzer {
    Analyzer::standard().with_version(1).unwrap()
}

fn all() -> [Analyzer; 4] {
    [
        version_1(),
        Analyzer::standard(),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ]
}

#[test]
fn words_end_at_anything_but_letters_and_digits() {
    check(
        &version_1(),
        &[
            ("The dogs' owner's", "the dog owner s"),
            ("O'Neil O’Neil OʼNeil", "o neil o neil o neil"),
            ("fs::read_to_end(HashMap)", "fs read to end hashmap"),
            ("INV-204 3.14 a@b.org", "inv 204 3 14 a b org"),
            ("one\u{a0}two\u{3000}six\0ten—red", "one two six ten red"),
            ("Lexmap™ 5€", "lexmap 5"),
            (" \u{301}\u{feff}… ", ""),
        ],
    );
}

#[test]
fn ways_of_writing_one_word_give_one_term() {
    check(
        &version_1(),
        &[
            ("CAFÉ cafe\u{301} ｃａｆｅ 𝐜𝐚𝐟𝐞", "cafe cafe cafe cafe"),
            ("résumés resumes", "resum resum"),
            (
                "ﬁsh fi\u{ad}sh fi\u{200b}sh \u{feff}f\u{200d}ish",
                "fish fish fish fish",
            ),
            ("Łódź Søren Fuß İzmir Việt", "lodz soren fuss izmir viet"),
            ("ЁЖ е\u{308}ж еж", "еж еж еж"),
            ("за\u{301}мок замо\u{301}к сто\u{300}л", "замок замок стол"),
            ("ΟΔΟΣ οδός", "οδοσ οδοσ"),
            ("كِتَاب كتـاب שָׁלוֹם", "كتاب كتاب שלום"),
            ("ｶﾞ カ\u{3099} \u{1112}\u{1161}\u{11ab} ⽂", "ガ ガ 한 文"),
            ("２０２６ m²", "2026 m2"),
        ],
    );
}

#[test]
fn marks_that_make_another_letter_stay() {
    check(
        &version_1(),
        &[("й и\u{306} и", "й й и"), ("ї ѓ", "ї ѓ"), ("हिंदी", "हिंदी")],
    );
}

#[test]
fn each_script_gets_its_own_treatment() {
    check(
        &version_1(),
        &[
            ("книги running在北京", "книг run 在 在北 北 北京 京"),
            ("альбом альбомы проблем проблема", "альб альб пробл пробл"),
            ("iPhone15手机，好", "iphone15 手 手机 机 好"),
            ("コーヒ 한국", "コ コー ー ーヒ ヒ 한 한국 국"),
            ("กินดี", "กิ กิน น นดี ดี"),
            ("内\r\n  核\n\n心 态", "内 内核 核 心 态"),
            ("ok👍🏽❤\u{fe0f}", "ok 👍 ❤"),
            ("3fa9e 3fa9ed", "3fa9e 3fa9ed"),
        ],
    );
}

#[test]
fn version_2_keeps_names_whole_and_adds_their_parts() {
    check(
        &Analyzer::standard(),
        &[
            (
                "C++ c# F♯ C++17 a+b i++j C#m",
                "c++ c# f# c++ 17 a b i j c m",
            ),
            (
                ".NET ASP.net example.net .network",
                ".net net asp .net net exampl net network",
            ),
            (
                "HttpRequestHandler",
                "httprequesthandl http request handler",
            ),
            (
                "XMLParser utf8Decoder",
                "xmlparser xml parser utf8decoder utf8 decod",
            ),
            (
                "iPhone URLs IPv6 RunRuns",
                "iphon phone url ipv6 runrun run",
            ),
            ("O'Hara's O’Hara ohara", "ohara hara ohara hara ohara"),
            ("the dogs' owner's", "the dog owner"),
            ("we'll don't 5'10 'quoted'", "we dont 5 10 quot"),
            ("צה\"ל צה״ל \"שלום\"", "צהל צהל שלום"),
        ],
    );
    let analyzer = Analyzer::standard();
    let places = analyzer
        .tokens("a HttpServer b")
        .map(|t| (t.position(), t.range()));
    let wanted = [(0, 0..1), (1, 2..12), (1, 2..6), (1, 6..12), (2, 13..14)];
    assert_eq!(places.collect::<Vec<_>>(), wanted);
}

#[test]
fn version_2_folds_the_variants_of_each_script() {
    check(
        &Analyzer::standard(),
        &[
            ("網絡 裏 裡", "网 网络 络 里 里"),
            ("ガ ｶﾞ が", "が が が"),
            (
                "أسعار إسعار اسعار مدرسة كتابی",
                "اسعار اسعار اسعار مدرسه كتابي",
            ),
            ("۱۴۰۲ ١٤٠٢ १४०२ ๑๔", "1402 1402 1402 14"),
            ("Hubble¹² 1990³ m² 50cm³ H₂O", "hubbl 1990 m2 50cm3 h2o"),
            ("🇪🇸🇸🇪", "🇪🇸 🇸🇪"),
        ],
    );
    let with = |code| Analyzer::standard().with_language(code).unwrap();
    check(
        &with("fr"),
        &[("l'élève aujourd'hui", "elev aujourdhui aujourd hui")],
    );
    check(
        &with("fr"),
        &[("sécurité securite", "secur securit securit")],
    );
    check(&with("tr"), &[("Ankara'da Ankara", "ankar ankar")]);
    assert_eq!(terms(&with("uk"), "пам’ять"), terms(&with("uk"), "памʼять"));
    assert_eq!(with("uk").tokens("пам'ять").count(), 1);
}

#[test]
fn version_2_keeps_russian_nouns_apart_and_their_forms_together() {
    check(
        &Analyzer::standard(),
        &[
            ("кровать кровати кровь крови", "крова крова кров кров"),
            ("модем модемы мода", "модем модем мод"),
            (
                "подарок подарки палец пальцы боец бойцы",
                "подарк подарк палц палц боц боц",
            ),
            ("день дня дно человек люди", "ден ден дн человк человк"),
            (
                "читать читает читаю читали читающий",
                "чита чита чита чита чита",
            ),
            ("понятие понять", "понят поня"),
        ],
    );
}

#[test]
fn only_the_standard_analyzer_has_a_second_version() {
    assert_eq!(all().map(|analyzer| analyzer.version()), [1, 2, 1, 1]);
    assert_eq!(version_1().with_language("de").unwrap().version(), 1);
    for (analyzer, version) in [
        (Analyzer::simple(), 2),
        (Analyzer::standard(), 0),
        (Analyzer::standard(), 3),
    ] {
        assert_eq!(
            analyzer.with_version(version).unwrap_err().kind(),
            ErrorKind::Unsupported
        );
    }
}

#[test]
fn the_plain_analyzers_change_little() {
    let text = "The Ёлки, cafe\u{301}s_x2 北京 😀";
    check(&Analyzer::simple(), &[(text, "the ёлки cafés x2 北京")]);
    check(&Analyzer::whitespace(), &[(text, text)]);
}

#[test]
fn a_pair_has_its_first_characters_position() {
    let analyzer = Analyzer::standard();
    let tokens = analyzer
        .tokens("É 北京x")
        .map(|t| (t.position(), t.range()));
    let wanted = [(0, 0..2), (1, 3..6), (1, 3..9), (2, 6..9), (3, 9..10)];
    assert_eq!(tokens.collect::<Vec<_>>(), wanted);
}

#[test]
fn long_words_stay_distinct_and_harm_nothing() {
    for analyzer in all() {
        for letter in ["x", "я"] {
            let long = letter.repeat(100_000);
            let found = terms(&analyzer, &format!("{long}a {long}b {long}a end"));
            let [a, b, again, "end"] = found.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{found}");
            };
            assert!(a.len() <= 255 && a != b && a == again, "{found}");
        }
    }
    let term = terms(&Analyzer::standard(), &"a".repeat(256));
    assert_eq!(term, format!("{}#fd2916200943d825", "a".repeat(238)));
}

#[test]
fn a_token_analysed_alone_gives_the_same_term() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let top = [0x80, 0x500, 0x3200, 0x1_0000, 0x2_0000][random.usize(..5)];
        let text: String = (0..40)
            .filter_map(|_| char::from_u32(random.u32(..top)))
            .collect();
        for analyzer in all() {
            for token in analyzer.tokens(&text) {
                assert!((1..=255).contains(&token.term().len()), "{text:?}");
                let mut alone = analyzer.tokens(&text[token.range()]);
                assert!(alone.any(|own| own.term() == token.term()), "{text:?}");
            }
        }
    }
}

#[test]
fn a_language_takes_over_its_own_script_only() {
    let with = |code| Analyzer::standard().with_language(code).unwrap();
    check(&with("de"), &[("Häuser Haus книги", "haus haus книг")]);
    check(&with("uk"), &[("running", "run")]);
    assert_eq!(with("German"), with("de-AT"));
    assert_eq!(with("PT_br").language(), Some("pt"));
    assert_eq!(with("zh"), Analyzer::default());

    let unknown = Analyzer::standard().with_language("xx").unwrap_err();
    assert!(unknown.to_string().contains("de, el, en"), "{unknown}");
    let refused = Analyzer::simple().with_language("de").unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::InvalidInput);
}

#[test]
fn every_languages_stems_are_pinned() {
    for line in include_str!("data/analysis/languages.tsv").lines() {
        let [code, text, wanted] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        check(&version_1().with_language(code).unwrap(), &[(text, wanted)]);
    }
    for line in include_str!("data/analysis/languages-2.tsv").lines() {
        let [code, text, wanted] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        check(
            &Analyzer::standard().with_language(code).unwrap(),
            &[(text, wanted)],
        );
    }
}

fn digest(analyzer: &Analyzer, text: &str) -> u32 {
    crc32fast::hash(terms(analyzer, text).as_bytes())
}

#[test]
fn the_treatment_of_every_character_is_pinned() {
    let characters = ('\0'..'\u{2_0100}').chain('\u{2_f800}'..'\u{2_fb00}');
    let text: String = characters
        .flat_map(|c| ['q', c, 'q', ' ', c, ' '])
        .collect();
    let digests = all().map(|analyzer| digest(&analyzer, &text));
    assert_eq!(digests, [2052209764, 1309202657, 1911613112, 420708271]);
}

#[test]
fn english_and_russian_stems_of_many_made_up_words_are_pinned() {
    let english = "a e i o u y b c d g l m n p r s t at iz ion ing ed ly al ful ness ent iv abl er";
    let russian = "а е и о у ы я ю й ь в к л м н р с т ост ейш ющ вш ова ени ся ами ого ть";
    let mut state = 1_usize;
    let digests = [english, russian].map(|parts| {
        let parts: Vec<_> = parts.split(' ').collect();
        let mut text = String::new();
        for count in 0..200_000 {
            // Spelt out, so that no dependency can change the sample.
            state = (state as u64 * 48_271 % 0x7fff_ffff) as usize;
            text.push_str(if count % 6 == 0 {
                " "
            } else {
                parts[state % parts.len()]
            });
        }
        [version_1(), Analyzer::standard()].map(|analyzer| digest(&analyzer, &text))
    });
    assert_eq!(digests, [[969656596, 969656596], [3902477845, 95772462]]);
}

#[test]
fn the_parts_of_a_word_come_in_the_order_of_the_text() {
    let tokens = Vec::from_iter(Analyzer::standard().tokens(".nET"));
    let starts = tokens.iter().map(|token| token.range().start);
    assert_eq!(Vec::from_iter(starts), [0, 0, 1, 2]);
}
