//! Snippets and their highlights, through the public API.

use lexmap::{Document, Index, Query, Snippet, Synonyms};

fn snippet(query: impl Into<Query>, document: Document) -> Option<Snippet> {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(folder.path().join("index")).unwrap();
    let mut writer = index.writer().unwrap();
    writer.put(document.clone()).unwrap();
    writer.commit().unwrap();
    let reader = index.reader().unwrap();
    reader.snippet(query, &document).unwrap()
}

fn of_text(query: impl Into<Query>, text: &str) -> Snippet {
    snippet(query, Document::new("a").text("body", text)).unwrap()
}

/// The snippet with its matches in square brackets.
fn marked(query: impl Into<Query>, text: &str) -> String {
    let html = of_text(query, text).to_html();
    html.replace("<mark>", "[").replace("</mark>", "]")
}

fn parse(text: &str) -> Query {
    Query::parse(text).unwrap()
}

#[test]
fn ranges_are_bytes_of_the_text_as_written() {
    let found = of_text("cafe ёж", "😀你好 ＣＡＦＥＳ, Е\u{308}Ж");
    assert_eq!(found.ranges(), [11..26, 28..34]);
}

#[test]
fn only_what_counted_towards_the_match_is_marked() {
    let text = "the bank by the river bank";
    assert_eq!(marked("the rivers", text), "the bank by the [river] bank");
    let phrase = marked(parse("\"river bank\" -\"by bank\" -the"), text);
    assert_eq!(phrase, "the bank by the [river] [bank]");
    let filtered = marked(Query::text("river").filter("bank"), text);
    assert_eq!(filtered, "the bank by the [river] bank");
}

#[test]
fn completions_corrections_and_synonyms_are_marked() {
    let synonyms = Synonyms::parse("nyc, new york");
    let query = Query::text("nyc hotle runni").synonyms(&synonyms);
    assert_eq!(
        marked(
            query.with_typos().as_you_type(),
            "new hotels running in New York"
        ),
        "new [hotels] [running] in [New] [York]"
    );
}

#[test]
fn chinese_words_are_marked_whole_and_without_strays() {
    assert_eq!(
        marked("图书馆 猫", "图书馆里有书和猫"),
        "[图书馆]里有书和[猫]"
    );
    assert_eq!(marked("图书馆", "一本书"), "一本[书]");
}

#[test]
fn the_passage_with_most_different_words_wins_and_starts_a_sentence() {
    let filler = "Nothing of note happens in this sentence. ".repeat(20);
    let text = format!("Lamp lamp lamp lamp. {filler}She found a brass lamp upstairs. {filler}");
    let found = of_text("brass lamp", &text);
    assert!(
        found
            .to_html()
            .contains("<mark>brass</mark> <mark>lamp</mark>")
    );
    assert!(found.text().starts_with(char::is_uppercase), "{found:?}");
    assert!(text.contains(&format!(" {} ", found.text())), "{found:?}");
    assert!(found.has_more_before() && found.has_more_after());
}

#[test]
fn the_best_value_is_chosen_within_field_restrictions() {
    let document = Document::new("a").text("title", "Lamp");
    let document = document
        .text("body", "a chair")
        .text("body", "a lamp to read by");
    let shown = |text| {
        let found = snippet(parse(text), document.clone()).unwrap();
        format!("{}: {}", found.field(), found.text())
    };
    assert_eq!(shown("lamp"), "body: a lamp to read by");
    assert_eq!(shown("title:lamp"), "title: Lamp");
    assert_eq!(shown("title:chair"), "title: Lamp");
}

#[test]
fn without_a_match_the_snippet_is_the_start_of_the_text() {
    let found = of_text("lamp", &format!("\n First {}", "word ".repeat(500)));
    assert!(found.text().starts_with("First word") && found.text().ends_with(" word"));
    assert!(found.ranges().is_empty() && !found.has_more_before());
    assert_eq!(
        snippet("lamp", Document::new("a").keyword("tag", "lamp")),
        None
    );
}

#[test]
fn html_escapes_everything_but_the_marks() {
    assert_eq!(
        of_text("script", "<script a=\"1\" b='2'>&amp;\x1b").to_html(),
        "&lt;<mark>script</mark> a=&quot;1&quot; b=&#39;2&#39;&gt;&amp;amp;\u{fffd}"
    );
}

#[test]
fn a_huge_word_is_cut_to_fit() {
    let word = "x".repeat(100_000);
    let found = of_text(&word, &format!("before {word} after"));
    assert!(found.text().len() < 1000 && found.text().starts_with('x'));
    assert_eq!(found.ranges()[0], 0..found.text().len());
}

#[test]
fn text_without_spaces_is_cut_between_words() {
    for padding in 0..8 {
        let calls = "decoder.".repeat(50);
        let found = of_text(
            "lamp",
            &format!("{calls}{}lamp.{calls}", ".".repeat(padding)),
        );
        let mut words = found.text().split('.');
        assert!(
            words.all(|word| ["", "decoder", "lamp"].contains(&word)),
            "{found:?}"
        );
    }
}

#[test]
fn several_snippets_are_apart_in_order_and_where_they_say() {
    let reader = lexmap::Index::in_memory().unwrap().reader().unwrap();
    let query = reader
        .prepare("boiler 锅炉", &lexmap::SearchOptions::new())
        .unwrap();
    let mut random = fastrand::Rng::with_seed(24);
    for _ in 0..300 {
        let words = [
            "boiler",
            "锅炉",
            "😀 pipe",
            "é",
            "and so on,",
            "\n",
            "a long while later",
        ];
        let text =
            Vec::from_iter((0..random.usize(1..60)).map(|_| words[random.usize(..7)])).join(" ");
        let (count, length) = (
            [1, 2, 3, 100][random.usize(..4)],
            [0, 8, 40, 160][random.usize(..4)],
        );
        let options = lexmap::SnippetOptions::new().max_chars(length);
        let snippets = query
            .snippets(
                &lexmap::Document::new("a").text("t", &text),
                count,
                &options,
            )
            .unwrap();
        let (mut end, mut marked) = (0, 0);
        for snippet in &snippets {
            let before = &text[..snippet.start()];
            assert!(
                end <= before.len() && text[before.len()..].starts_with(snippet.text()),
                "{text}"
            );
            let starts = [before.chars().count(), before.encode_utf16().count()];
            assert_eq!([snippet.start_in_chars(), snippet.start_in_utf16()], starts);
            assert!(snippet.text().chars().count() <= length);
            end = before.len() + snippet.text().len();
            marked += snippet
                .ranges()
                .iter()
                .map(|range| snippet.text()[range.clone()].matches("boiler").count())
                .sum::<usize>();
        }
        assert!(snippets.len() <= count);
        if count == 100 && length >= 40 {
            assert_eq!(marked, text.matches("boiler").count(), "{text}");
        }
    }
}
