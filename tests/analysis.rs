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

fn all_three() -> [Analyzer; 3] {
    [
        Analyzer::standard(),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ]
}

#[test]
fn words_end_at_anything_but_letters_and_digits() {
    check(
        &Analyzer::standard(),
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
        &Analyzer::standard(),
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
        &Analyzer::standard(),
        &[("й и\u{306} и", "й й и"), ("ї ѓ", "ї ѓ"), ("हिंदी", "हिंदी")],
    );
}

#[test]
fn each_script_gets_its_own_treatment() {
    check(
        &Analyzer::standard(),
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
    for analyzer in all_three() {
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
        for analyzer in all_three() {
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
        check(
            &Analyzer::standard().with_language(code).unwrap(),
            &[(text, wanted)],
        );
    }
}

fn digest(analyzer: &Analyzer, text: &str) -> u32 {
    crc32fast::hash(terms(analyzer, text).as_bytes())
}

/// A new version of Unicode that assigns letters or marks changes these too. That affects only text
/// with those characters, so check that it is the whole difference before taking the new values.
#[test]
fn the_treatment_of_every_character_is_pinned() {
    let characters = ('\0'..'\u{2_0100}').chain('\u{2_f800}'..'\u{2_fb00}');
    let text: String = characters
        .flat_map(|c| ['q', c, 'q', ' ', c, ' '])
        .collect();
    let digests = all_three().map(|analyzer| digest(&analyzer, &text));
    assert_eq!(digests, [2052209764, 1911613112, 420708271]);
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
        digest(&Analyzer::standard(), &text)
    });
    assert_eq!(digests, [969656596, 3902477845]);
}
