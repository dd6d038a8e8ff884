//! What only a test build can show: every kind of query heeds its cancel flag, measured in checks and
//! not by the clock, and even a small search is shared between threads.

use std::sync::Arc;

use crate::cancel::{WORK_PER_CHECK, counted};
use crate::{Document, ErrorKind, Index, Query, Reader, Result, SearchOptions, Step, Weighting};

const REPEATS: usize = 8000;
const PHRASE: usize = 40;

fn reader(folder: &tempfile::TempDir) -> Reader {
    let index = Index::create(folder.path()).unwrap();
    let mut writer = index.writer().unwrap();
    let long = Document::new("long").text("body", "a ".repeat(REPEATS));
    writer.put(long).unwrap();
    for n in 0..2000 {
        let document = Document::new(format!("d{n}")).text("body", format!("w{n}x common"));
        writer.put(document.number("n", n)).unwrap();
    }
    writer.commit().unwrap();
    index.reader().unwrap()
}

type Call<'a> = &'a dyn Fn(&Query, &SearchOptions) -> Result<()>;

/// Gives the checks of a whole run, once it has seen that a run stops at any one of them.
fn checks_of(call: Call, query: &Query) -> u64 {
    let run = |cancel_at| {
        let options = SearchOptions::new().cancel_flag(Arc::default());
        counted::run(cancel_at, || call(query, &options))
    };
    // A first run fills the caches.
    run(u64::MAX).0.unwrap();
    let (_, checks) = run(u64::MAX);
    for cancel_at in [1, checks.div_ceil(2), checks] {
        let (result, made) = run(cancel_at);
        assert_eq!(
            result.unwrap_err().kind(),
            ErrorKind::Cancelled,
            "{query:?}"
        );
        assert_eq!(made, cancel_at, "{query:?}");
    }
    checks
}

#[test]
fn checks_keep_pace_with_the_work_in_every_call() {
    let folder = tempfile::tempdir().unwrap();
    let reader = reader(&folder);
    let tfidf = reader.tfidf(Weighting::new()).unwrap();
    let calls: [Call; 5] = [
        &|query, options| reader.search_with(query, options).map(drop),
        &|query, options| reader.count_with(query, options).map(drop),
        &|query, options| reader.explain(query, "long", options).map(drop),
        &|query, options| reader.score_ids(query, ["long"], options).map(drop),
        &|query, options| tfidf.search(query, options).map(drop),
    ];
    let positions = REPEATS * PHRASE / 2;
    let many_ids = (0..4000).map(|n| format!("d{n}"));
    let cases = [
        (Query::phrase("a ".repeat(PHRASE)), positions),
        (Query::near("a ".repeat(PHRASE), 3), positions),
        (
            Query::text("a_".repeat(PHRASE))
                .all_words()
                .filter(Query::phrase("a ".repeat(PHRASE))),
            positions,
        ),
        (Query::prefix("w").must(Query::prefix("w")), 2000 * 64),
        (Query::ids(many_ids), 4000 * 64),
    ];
    for (query, work) in &cases {
        for call in calls {
            let checks = checks_of(call, query);
            assert!(
                checks >= (work / WORK_PER_CHECK) as u64,
                "{checks} checks: {query:?}"
            );
        }
    }
}

#[test]
fn the_calls_of_a_prepared_query_share_one_expansion_and_one_flag() {
    let folder = tempfile::tempdir().unwrap();
    let reader = reader(&folder);
    let document = reader.get("d0").unwrap().unwrap();
    let options = SearchOptions::new().cancel_flag(Arc::default());
    let (query, planning) = counted::run(u64::MAX, || reader.prepare(Query::prefix("w"), &options));
    let query = query.unwrap();
    let (snippet, marking) = counted::run(u64::MAX, || query.snippet(&document));
    assert_eq!(
        snippet.unwrap().unwrap().to_html(),
        "<mark>w0x</mark> common"
    );
    assert!(marking < planning, "{marking} and {planning} checks");
    let (snippet, _) = counted::run(1, || query.snippet(&document));
    assert_eq!(snippet.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn threads_and_a_shared_pass_give_the_results_of_one_thread_and_a_pass_each() {
    let (index, mut random) = (Index::in_memory().unwrap(), fastrand::Rng::with_seed(3));
    let mut writer = index.writer().unwrap();
    for n in 0..5000_u32 {
        let length = random.usize(1..40);
        let word = |_| format!("w{} ", (random.f32().powi(4) * 300.0) as u32);
        let document = Document::from_id(n)
            .text("body", String::from_iter((0..length).map(word)))
            .keyword("tag", (n % 7).to_string());
        writer
            .put(document.number("price", f64::from(n) / 10.0))
            .unwrap();
        if n == 4000 {
            writer.commit().unwrap();
        }
    }
    for n in 4200..4300 {
        writer.delete(&n.to_string()).unwrap();
    }
    writer.commit().unwrap();
    let reader = index.reader().unwrap();
    let texts = [
        "w0",
        "w1 w200",
        "+w0 +w3 -w5",
        "\"w0 w1\"",
        "+\"w0 w0\" w7",
        "\"w1 w2\"~3 \"w0 w9\"",
        "w1*",
        "w0 w1 w2 w3 w4 w5 w6 w70 w80 w90 w100 w110",
        "w0 +tag:3",
        "+\"w0 w1\" +w299",
    ];
    let queries = texts.map(|text| Query::parse(text).unwrap());
    let filtered = Query::everything().filter(Query::keyword("tag", "2"));
    for query in queries.iter().chain([&filtered]) {
        for (limit, offset) in [(1, 0), (10, 5), (3000, 0)] {
            let page = SearchOptions::new().limit(limit).offset(offset);
            let counted = |options: &SearchOptions| {
                let options = options.clone().total(true).facet("tag").stats("price");
                options.histogram("price", Step::Number(50.into()))
            };
            let mut wanted = reader.results(query, &counted(&page).limit(0)).unwrap();
            wanted.hits = reader.search_with(query, &page).unwrap();
            for options in [page.clone(), page.threads(3)] {
                assert_eq!(reader.results(query, &counted(&options)).unwrap(), wanted);
                let found = reader.results(query, &options.total(true)).unwrap();
                assert_eq!(
                    (found.hits(), found.total()),
                    (wanted.hits(), wanted.total())
                );
            }
        }
    }
}

/// Under test a chunk is a few documents, so each segment has many.
#[test]
fn an_index_of_substrings_finds_what_a_plain_search_of_each_value_does() {
    let mut rng = fastrand::Rng::with_seed(4);
    let letters = [
        "a", "a", "a", "b", "A", " ", "\n", "я", "Я", "中", "K", "k", "\u{212a}",
    ];
    let mut text = |most: usize| {
        String::from_iter((0..rng.usize(..most)).map(|_| letters[rng.usize(..letters.len())]))
    };
    let index = crate::Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    let mut values = std::collections::BTreeMap::new();
    for round in 0..4 {
        if round == 1 {
            writer.index_substrings("TEXT").unwrap();
        }
        for id in (round * 150..round * 150 + 300).map(|id: u32| id.to_string()) {
            let own = [text(if id.ends_with("00") { 5000 } else { 60 }), text(3)];
            writer
                .put(
                    crate::Document::new(&id)
                        .text("text", &own[0])
                        .text("text", &own[1]),
                )
                .unwrap();
            values.insert(id, own);
        }
        if round == 3 {
            writer.merge()
        } else {
            writer.commit()
        }
        .unwrap();
        index.check().unwrap();
        let reader = index.reader().unwrap();
        for segment in &reader.0.corpus.segments {
            assert_eq!(
                segment.substring_fields().unwrap().len(),
                usize::from(round > 0)
            );
        }
        let long = String::from_iter(values["100"][0].chars().take(70));
        for turn in 0..40 {
            let [a, b] = [text(6), text(4)];
            let pattern = match turn % 8 {
                0 | 1 => a + &b,
                2 => format!("(?i){a}"),
                3 => format!("{a}|{b}a$"),
                4 => format!("{a}.?.?{b}"),
                5 => format!("[ab]{a}(?:{b})?[яk]"),
                6 => format!("^(?:{b})+a|({a}|b{b})aa"),
                _ => long.clone() + &text(2),
            };
            let plain = regex::Regex::new(&pattern).unwrap();
            let wanted = values
                .iter()
                .filter(|(_, own)| own.iter().any(|value| plain.is_match(value)));
            let hits = reader
                .search(crate::Query::regex("text", &pattern), usize::MAX)
                .unwrap();
            assert!(
                hits.iter().map(crate::Hit::id).eq(wanted.map(|(id, _)| id)),
                "{pattern:?}"
            );
        }
    }
}
