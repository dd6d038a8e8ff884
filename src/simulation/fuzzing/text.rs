//! Any text as a query, and as a document.

use std::sync::LazyLock;

use crate::simulation::sample;
use crate::storage::simulated::Disk;
use crate::{Analyzer, Document, ErrorKind, Index, Query, Reader, Settings};

static READER: LazyLock<Reader> = LazyLock::new(|| {
    let commits = [0..12, 10..20].map(|ids| ids.map(sample::rich).collect());
    let disk = Disk::from(sample::index(Settings::new(), commits));
    Index::open_in(disk.storage()).unwrap().reader().unwrap()
});

pub(super) fn query_seeds() -> Vec<Vec<u8>> {
    let queries = [
        "oak elm",
        "+oak -fir title:yew^2",
        "\"oak elm\"~2 OR (ash AND NOT elm)",
        "oa* elk~1 body:\"дуб oak\" 橡树",
        "tag:red year:[1992 TO 2000} year:>=-0.5 \\( *",
    ];
    queries.map(Vec::from).into()
}

pub(super) fn query(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let plain = match input.len() % 4 {
        0 => Query::text(&*text),
        1 => Query::text(&*text).as_you_type(),
        2 => Query::phrase(&*text),
        _ => Query::text(&*text).all_words(),
    };
    search(&plain).expect("any text is a query");
    match Query::parse(&text).and_then(|query| search(&query)) {
        Err(error) if error.kind() == ErrorKind::Syntax => {
            assert!(text.is_char_boundary(error.offset().unwrap()), "{error}");
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}"),
        Ok(()) => {}
    }
}

/// Pruning, counting and scoring every match must agree.
fn search(query: &Query) -> crate::Result<()> {
    let (all, top) = (READER.search(query, 100)?, READER.search(query, 2)?);
    assert_eq!(top, all[..all.len().min(2)]);
    assert_eq!(READER.count(query)?, all.len() as u64);
    assert!(all.iter().all(|hit| hit.score().is_finite()));
    Ok(())
}

static ANALYZERS: LazyLock<Vec<Analyzer>> = LazyLock::new(|| {
    let languages = ["de", "tr", "el", "ar", "fr", "fa", "uk"];
    let languages = languages.map(|code| Analyzer::standard().with_language(code).unwrap());
    let plain = [
        Analyzer::standard(),
        Analyzer::simple(),
        Analyzer::whitespace(),
    ];
    let newest: Vec<_> = plain.into_iter().chain(languages).collect();
    let stemming = newest.iter().filter(|analyzer| analyzer.version() > 1);
    let first: Vec<_> = stemming.map(|analyzer| analyzer.at_version(1)).collect();
    [newest, first].concat()
});

pub(super) fn analyzer_seeds() -> Vec<Vec<u8>> {
    let texts = [
        "The cat's 3.14 e-mail@example.org C++ don’t",
        "Ёлки й ﬁne Straße İstanbul ΟΔΟΣ e\u{301} soft\u{ad}hyphen",
        "全文检索，ｶﾞタカナ 한국어 ภาษาไทย العربية 👩‍🔬 ㍿",
        "HttpServer ASP.NET O'Hara's l'élève пам’ять подарки צה\"ל می\u{200c}روم ۱۴ x¹ 🇪🇸 什麼是網絡",
    ];
    let seeds = (0..ANALYZERS.len() as u8)
        .flat_map(|which| texts.map(|text| [&[which], text.as_bytes()].concat()));
    seeds.collect()
}

/// The tokens keep their contract, and a text that is indexed finds itself.
pub(super) fn analyzer(input: &[u8]) {
    let Some((&which, text)) = input.split_first() else {
        return;
    };
    let (analyzer, text) = (
        &ANALYZERS[usize::from(which) % ANALYZERS.len()],
        String::from_utf8_lossy(text),
    );
    let tokens: Vec<_> = analyzer.tokens(&text).collect();
    assert!(tokens.is_sorted_by_key(|token| (token.position(), token.range().start)));
    for token in &tokens {
        assert!((1..=255).contains(&token.term().len()));
        assert!(text.get(token.range()).is_some_and(|raw| !raw.is_empty()));
    }

    // Making an index takes a hundred times as long as the above.
    if input.len().is_multiple_of(8) {
        finds_itself(
            analyzer,
            &text,
            tokens.last().map_or(0, |last| last.position() + 1),
        );
    }
}

fn finds_itself(analyzer: &Analyzer, text: &str, length: u32) {
    let document = Document::new("0").text("body", text);
    let image = sample::index(
        Settings::new().analyzer(analyzer.clone()),
        [vec![document.clone()]],
    );
    let index = Index::open_in(Disk::from(image).storage()).unwrap();
    index.check().unwrap();
    let reader = index.reader().unwrap();
    assert_eq!(reader.stats().tokens(), u64::from(length));
    for query in [Query::text(text).all_words(), Query::phrase(text)] {
        assert_eq!(reader.count(&query).unwrap(), u64::from(length > 0));
        let options = crate::SnippetOptions::new().max_chars(40);
        if let Some(snippet) = reader.snippet_with(&query, &document, &options).unwrap() {
            assert!(text.contains(snippet.text()));
            assert!(
                snippet
                    .ranges()
                    .iter()
                    .all(|range| snippet.text().get(range.clone()).is_some())
            );
        }
    }
}
