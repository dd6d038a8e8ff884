//! Snippets of any length, from plans made by hand. `tests/snippets.rs` goes through a reader.

use super::{Highlighter, Snippet, SnippetOptions};
use crate::analysis::{Analyzer, Sieve};
use crate::cancel::{Cancellation, counted};
use crate::document::Document;
use crate::error::ErrorKind;
use crate::query::plan::{Boolean, Phrase, Plan, Words};

fn snippet(plan: &Plan, analyzer: &Analyzer, document: &Document, chars: usize) -> Option<Snippet> {
    let (options, never) = (
        SnippetOptions::new().max_chars(chars),
        Cancellation::default(),
    );
    let highlighter = Highlighter::new(plan, analyzer, &never).unwrap();
    highlighter.snippet(document, &options, &never).unwrap()
}

fn phrase(words: &[&str], slop: u32) -> Plan {
    let terms = (0..).zip(words.iter().map(|&w| w.to_owned())).collect();
    Plan::Words(Words {
        tiers: vec![vec![Phrase { terms, slop }]],
        rest: None,
        field: None,
        boost: 1.0,
    })
}

#[test]
fn a_snippet_of_any_length_is_a_well_formed_part_of_the_text() {
    let parts = [
        "cat",
        "Cats",
        "dog",
        " ",
        " ",
        ". ",
        "\n\n",
        "猫",
        "。",
        "e\u{301}",
        "👩‍🔬",
        "<",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    let analyzer = Analyzer::standard();
    for _ in 0..5000 {
        let length = random.usize(..60);
        let text: String = (0..length)
            .map(|_| parts[random.usize(..parts.len())])
            .collect();
        let max_chars = [random.usize(..50), usize::MAX][usize::from(random.u8(..8) == 0)];
        let document = Document::new("a").text("body", &*text);
        let Some(found) = snippet(&phrase(&["cat"], 0), &analyzer, &document, max_chars) else {
            assert!(text.trim().is_empty());
            continue;
        };
        assert!(text.contains(found.text()), "{found:?}");
        assert!(found.text().chars().count() <= max_chars, "{found:?}");
        assert!(
            found
                .ranges()
                .windows(2)
                .all(|two| two[0].end < two[1].start)
        );
        let cats = analyzer.tokens(&text).filter(|t| t.term() == "cat").count();
        assert_eq!(found.ranges().is_empty(), cats == 0 || max_chars == 0);
        if max_chars == usize::MAX {
            assert_eq!((found.text(), found.ranges().len()), (text.trim(), cats));
        }
        for range in found.ranges() {
            assert!("cats".starts_with(&found.text()[range.clone()].to_lowercase()));
        }
    }
}

#[test]
fn a_phrase_is_marked_exactly_when_trying_every_start_finds_it() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5000 {
        let mut letters = ["a", "b", "c", "d"];
        let words: Vec<_> = (0..12).map(|_| letters[random.usize(..4)]).collect();
        random.shuffle(&mut letters);
        let (wanted, slop) = (&letters[..random.usize(2..=4)], random.usize(..4));
        let has = |at: i32, word| usize::try_from(at).is_ok_and(|at| words.get(at) == Some(word));
        let is_there = (-4..12).any(|start| {
            let mut places = (start..).zip(wanted);
            places.all(|(at, word)| (at..=at + slop as i32).any(|at| has(at, word)))
        });
        let document = Document::new("a").text("body", words.join(" "));
        let plan = phrase(wanted, slop as u32);
        let found = snippet(&plan, &Analyzer::simple(), &document, 99).unwrap();
        assert_eq!(!found.ranges().is_empty(), is_there, "{plan:?} {words:?}");
    }
}

#[test]
fn one_highlighter_gives_the_snippets_of_a_new_one_that_analyses_every_word() {
    let words = "cat Cats CATS bobCat cat's dying die dies skies sky hoping hope the a 42 café Cafe \
        люди человека Кошки кошка 大學 大学 学 C++ .NET l'élève Häuser haus";
    let words: Vec<_> = words.split(' ').collect();
    let (mut random, never) = (fastrand::Rng::with_seed(9), Cancellation::default());
    let mut text = |most: usize| -> String {
        let word = |_| {
            [
                words[random.usize(..words.len())],
                [" ", " ", ". ", "\n", ""][random.usize(..5)],
            ]
        };
        (0..=most).flat_map(word).collect()
    };
    let in_language = |code| Analyzer::standard().with_language(code).unwrap();
    let analyzers = [
        Analyzer::standard(),
        Analyzer::standard().at_version(1),
        in_language("de"),
        in_language("ga"),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ];
    let mut marked = 0;
    for (round, analyzer) in analyzers.iter().cycle().take(300).enumerate() {
        let tokens: Vec<_> = analyzer.tokens(&text(3)).collect();
        let terms: Vec<_> = tokens.iter().map(|token| token.term()).collect();
        let clauses = terms.chunks(1 + round % 5 / 3);
        let plan = Plan::Boolean(Boolean {
            should: clauses
                .map(|terms| phrase(terms, round as u32 % 4))
                .collect(),
            ..Boolean::default()
        });
        let kept = Highlighter::new(&plan, analyzer, &never).unwrap();
        for most in [5, 20, 300] {
            let document = Document::new("a")
                .text("title", text(2))
                .text("body", text(most));
            let options = SnippetOptions::new().max_chars(round % 100);
            let mut plain = Highlighter::new(&plan, analyzer, &never).unwrap();
            plain.matcher.sieve = Sieve::open();
            let wanted = plain.snippet(&document, &options, &never).unwrap();
            assert_eq!(kept.snippet(&document, &options, &never).unwrap(), wanted);
            marked += wanted.unwrap().ranges().len();
        }
    }
    assert!(marked > 1000, "{marked}");
}

#[test]
fn a_phrase_is_found_across_the_end_of_a_batch() {
    for before in 65_533..65_538 {
        let text = format!("{}b{}", "a ".repeat(before), " a".repeat(9));
        let document = Document::new("a").text("body", text);
        let plan = phrase(&["a", "b", "a"], 0);
        let found = snippet(&plan, &Analyzer::simple(), &document, 11).unwrap();
        let wanted = "a <mark>a</mark> <mark>b</mark> <mark>a</mark> a a";
        assert_eq!(found.to_html(), wanted);
    }
}

#[test]
fn one_word_does_not_fill_two_places_of_a_phrase() {
    let document = Document::new("a").text("body", "very very good, and so very");
    let plan = phrase(&["very", "very"], 1);
    let found = snippet(&plan, &Analyzer::simple(), &document, 99).unwrap();
    assert_eq!(
        found.to_html(),
        "<mark>very</mark> <mark>very</mark> good, and so very"
    );
}

#[test]
fn a_part_of_a_name_is_marked_alone() {
    let document = Document::new("a").text("body", "new HttpRequestHandler()");
    let found = snippet(
        &phrase(&["request"], 0),
        &Analyzer::standard(),
        &document,
        99,
    )
    .unwrap();
    assert_eq!(found.to_html(), "new Http<mark>Request</mark>Handler()");
}

#[test]
fn marking_a_long_text_stops_when_it_is_cancelled() {
    // They spend their time on words that do not match, on no word, on one, and on trying the phrase.
    for (text, words) in [
        ("b ".repeat(1_000_000), vec!["a"]),
        (" ".repeat(2_000_000), vec!["a"]),
        ("a".repeat(2_000_000), vec!["a"]),
        ("a ".repeat(5000) + "b", [vec!["a"; 63], vec!["b"]].concat()),
    ] {
        let document = Document::new("a").text("body", text);
        let cancellation = Cancellation {
            flag: Some(Default::default()),
            ..Cancellation::default()
        };
        let options = SnippetOptions::new();
        let highlighter = Highlighter::new(&phrase(&words, 0), &Analyzer::simple(), &cancellation);
        let call = || highlighter?.snippet(&document, &options, &cancellation);
        let (result, checks) = counted::run(100, call);
        assert_eq!(
            (result.unwrap_err().kind(), checks),
            (ErrorKind::Cancelled, 100)
        );
    }
}
