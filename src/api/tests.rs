//! Every kind of query heeds its cancel flag, measured in checks and not by the clock.

use std::sync::Arc;

use crate::cancel::{WORK_PER_CHECK, counted};
use crate::{Document, ErrorKind, Index, Query, Reader, Result, SearchOptions, Weighting};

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
