//! Keywords and summaries.

use lexmap::{Analyzer, Document, ErrorKind, IdfForm, Norm, Settings, Subject, Weighting};

use crate::fixture::{Scratch, fails, near, words};

fn keywords(texts: &[&str], limit: usize) -> String {
    let tfidf = Scratch::of(Analyzer::standard(), texts).tfidf();
    let keywords = tfidf.keywords(Subject::Id("a"), limit).unwrap();
    assert_eq!(
        keywords,
        tfidf.keywords(Subject::Text(texts[0]), limit).unwrap()
    );
    words(&keywords).join(" ")
}

#[test]
fn keywords_are_commonest_spellings_without_stop_words_or_numbers() {
    let text =
        "The Libraries of the city, the libraries of the town: 1999 1999 library caf\u{ad}és 😀";
    assert_eq!(
        keywords(&[text, "A city.", "A town, a city."], 9),
        "libraries cafés town city"
    );
    let text = "Ёлки и ещё раз ёлки, а под ёлкой — подарки";
    assert_eq!(keywords(&[text, "подарок"], 9), "ёлки подарки");
    assert_eq!(keywords(&["the of and", "x"], 9), "");
}

#[test]
fn a_keyword_has_the_weight_of_its_term() {
    let tfidf = Scratch::of(Analyzer::standard(), &["the running dogs run", "dogs"]).tfidf();
    let (keywords, vector) = (
        tfidf.keywords(Subject::Id("a"), 1).unwrap(),
        tfidf.vector(Subject::Id("a")).unwrap(),
    );
    assert_eq!(
        (keywords[0].word(), keywords[0].weight()),
        ("run", vector.weight("run"))
    );
}

#[test]
fn a_word_that_no_document_has_counts_as_in_one() {
    let reader = Scratch::of(Analyzer::standard(), &["dog", "dog cat", "fish", "fish"]).reader();
    let weighting = Weighting::new().idf(IdfForm::Plain).norm(Norm::None);
    let of = |weighting| {
        reader
            .tfidf(weighting)
            .unwrap()
            .keywords(Subject::Text("Dogs and zebras"), 9)
            .unwrap()
    };
    assert_eq!(words(&of(weighting.clone())), ["zebras", "dogs"]);
    near(of(weighting.clone())[0].weight(), 4_f64.ln());
    assert_eq!(words(&of(weighting.min_df(2))), ["dogs"]);
}

#[test]
#[cfg(feature = "chinese-keywords")]
fn chinese_keywords_are_words_whose_df_is_that_of_a_phrase() {
    let texts = [
        "图书馆今天开门，我们在图书\n馆学习Rust",
        "图书很多，书馆很少",
        "今天学习",
        "图书馆今天开门",
    ];
    assert_eq!(keywords(&texts, 9), "图书馆 rust 学习 开门");
    let reader = Scratch::of(Analyzer::standard(), &texts).reader();
    let tfidf = reader
        .tfidf(Weighting::new().idf(IdfForm::Plain).norm(Norm::None))
        .unwrap();
    near(
        tfidf.keywords(Subject::Id("a"), 1).unwrap()[0].weight(),
        2.0 * 2_f64.ln(),
    );
}

#[test]
#[cfg(not(feature = "chinese-keywords"))]
fn with_no_dictionary_chinese_keywords_are_pairs() {
    assert_eq!(keywords(&["北京的天气，北京", "天气"], 9), "北京 天气");
}

#[test]
fn japanese_and_korean_keywords_follow_their_scripts() {
    assert_eq!(
        keywords(&["コンピュータとコンピュータの 도서관", "x"], 9),
        "コンピュータ 도서관"
    );
}

#[test]
fn a_summary_keeps_the_informative_sentences_in_their_order() {
    let filler = "It was a nice day. We had a nice day. Был хороший день. 今天天气很好。";
    let tfidf = Scratch::of(Analyzer::standard(), &[filler, filler, filler]).tfidf();
    for [dull, first, second] in [
        [
            "It was a nice day.",
            "Dr. Curie isolated radium\nfrom pitchblende in Paris that year.",
            "Polonium decays.",
        ],
        [
            "Был хороший день.",
            "Д. И. Менделеев открыл закон.",
            "Таблица предсказала галлий и германий!",
        ],
        [
            "今天天气很好。",
            "屠呦呦发现了青蒿素。",
            "这种药物能够治疗疟疾！",
        ],
    ] {
        let text = [dull, first, dull, second, first].join(" ");
        assert_eq!(
            tfidf.summarize(Subject::Text(&text), 2).unwrap(),
            [first, second]
        );
        assert_eq!(
            tfidf.summarize(Subject::Text(&text), 99).unwrap(),
            [dull, first, second]
        );
    }
    assert!(tfidf.summarize(Subject::Text(" … "), 3).unwrap().is_empty());
}

#[test]
fn a_summary_does_not_say_one_thing_twice_or_quote_the_title() {
    let tfidf = Scratch::of(Analyzer::standard(), &["x"]).tfidf();
    let body = "Radium glows. So radium glows. Lead blocks gamma.";
    let document = Document::new("new")
        .text("title", "Physics notes kept during winter")
        .text("body", body);
    assert_eq!(
        tfidf.summarize(Subject::Document(&document), 2).unwrap(),
        ["Radium glows.", "Lead blocks gamma."]
    );
    assert_eq!(
        tfidf.summarize(Subject::Text("no full stop"), 2).unwrap(),
        ["no full stop"]
    );
}

#[test]
fn what_needs_the_text_says_so() {
    let tfidf = Scratch::holding(
        Settings::new().store_documents(false),
        &[Document::new("a").text("text", "Oak.")],
    )
    .tfidf();
    fails(
        tfidf.keywords(Subject::Id("a"), 1),
        ErrorKind::NotStored,
        "stores none",
    );
    fails(
        tfidf.summarize(Subject::Id("a"), 1),
        ErrorKind::NotStored,
        "stores none",
    );
    fails(
        tfidf.keywords(Subject::Id("b"), 1),
        ErrorKind::UnknownId,
        "\"b\"",
    );
    assert_eq!(
        words(&tfidf.keywords(Subject::Text("Oaks"), 1).unwrap()),
        ["oaks"]
    );
}
