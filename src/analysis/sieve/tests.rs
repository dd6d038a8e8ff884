use super::*;
use crate::analysis::language::LANGUAGES;
use crate::cancel::Cancellation;

fn sifted<'a>(analyzer: &Analyzer, text: &'a str, sieve: &Sieve) -> Vec<RawToken<'a>> {
    let (mut tokens, never) = (Vec::new(), Cancellation::default());
    let keep = |token| {
        tokens.push(token);
        Ok(())
    };
    (analyzer.sift(text, sieve, &mut Vec::new(), &never.meter(), keep)).unwrap();
    tokens
}

/// Each term alone lets its token through, at the end of a text and before more of it.
fn assert_passes(analyzer: &Analyzer, word: &str) {
    let padded = format!("{word}{:16}", "");
    for token in analyzer.raw_tokens(word) {
        let own = analyzer.term_of(&token.spelling);
        let extra = analyzer.extra_terms(&token.spelling, &own);
        for term in extra.iter().map(|extra| &*extra.term).chain([&*own]) {
            let sieve = Sieve::new(analyzer, [term]);
            for text in [word, &padded] {
                let rest = &text.as_bytes()[token.range.start..];
                assert!(
                    sieve.passes(rest, token.range.len()),
                    "{analyzer:?} {word} {term}"
                );
            }
        }
    }
}

#[test]
fn every_english_word_passes_for_its_stem() {
    let endings = "s es ies ied ed eed ing ying ingly edly eedly y ly ily ation ational tional ency \
        ancy ably ently izer ization ator alism ality ally fulness ously ousness iveness ivity bility \
        bly ogy ogist fully lessly alize icate icity ical ful ness ative ement ion e le l sses 's";
    let irregular = "skis skies sky dying lying tying vying idly gently ugly early only singly news \
        howe atlas bias andes inning outing evening proceed exceed generate communism pasted";
    let analyzer = Analyzer::standard();
    let letters = || ('a'..='z').map(String::from).chain([String::new()]);
    for start in letters().flat_map(|a| letters().map(move |b| a.clone() + &b)) {
        for ending in endings.split(' ').chain(["", "abled", "ating", "pping"]) {
            assert_passes(&analyzer, &format!("{start}{ending}"));
        }
    }
    irregular
        .split(' ')
        .for_each(|word| assert_passes(&analyzer, word));
}

#[test]
fn irregular_russian_and_traditional_chinese_pass() {
    let analyzer = Analyzer::standard();
    let words = include_str!("../russian/irregular.rs").split(|c| !matches!(c, 'а'..='я'));
    for word in words.filter(|word| !word.is_empty()) {
        assert_passes(&analyzer, word);
        assert_passes(&analyzer, &format!("{word}ся"));
    }
    for line in include_str!("../cjk/simplified.txt").lines().step_by(7) {
        assert_passes(&analyzer, line);
    }
}

#[test]
fn any_token_of_any_analyzer_passes_for_each_of_its_terms() {
    let parts = "a e i o u y s t n r l m d g h b I Y A T S Http ER 1 0 ' ’ + # . _ ` { é İ ß ё Я я й е \
        м ов ы Л и 大 學 学 カ \u{301} \u{ad} ² ae ge di me en aux eaux ando ung NET";
    let parts: Vec<_> = parts.split(' ').collect();
    let in_language = |code| Analyzer::standard().with_language(code).unwrap();
    let analyzers = (LANGUAGES.iter().map(|language| in_language(language.code))).chain([
        Analyzer::standard(),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ]);
    let mut random = fastrand::Rng::with_seed(6);
    for analyzer in analyzers.flat_map(|analyzer| [analyzer.at_version(1), analyzer]) {
        for _ in 0..1500 {
            let among = [16, 24, parts.len()][random.usize(..3)];
            let word: String = (0..random.usize(1..7))
                .map(|_| parts[random.usize(..among)])
                .collect();
            assert_passes(&analyzer, &word);
        }
    }
}

#[test]
fn words_that_start_otherwise_are_stopped() {
    let analyzer = Analyzer::standard();
    let sieve = Sieve::new(&analyzer, ["cat", "кошк", "学"]);
    let text = "The Cats and CATS can see 42 dogs, Кошки и собаки, 大學, and a bobCat at dusk";
    let passed = sifted(&analyzer, text, &sieve);
    let passed = passed.iter().map(|token| &*token.spelling);
    assert_eq!(
        Vec::from_iter(passed),
        ["Cats", "CATS", "Кошки", "學", "bobCat"]
    );
}

#[test]
fn a_text_has_the_same_tokens_in_pieces_as_whole() {
    let parts = [
        " ", "\n", "\r\n", "\t", ",", "。", "大", "学", "cat", "asp", ".net", "C", "++", "'",
        "\x1b[1m", "\u{301}",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for analyzer in [
        Analyzer::standard(),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ] {
        let text: String = (0..200_000)
            .map(|_| parts[random.usize(..parts.len())])
            .collect();
        let facts = |token: RawToken| (token.range, token.position, token.is_bigram);
        let pieces = sifted(&analyzer, &text, &Sieve::open()).into_iter();
        assert!(pieces.map(facts).eq(analyzer.raw_tokens(&text).map(facts)));
    }
}
