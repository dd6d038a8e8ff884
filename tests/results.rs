//! The edges of facets, sorts, cursors, conditions and shared statistics. `tests/model` has the rule.

use lexmap::{
    CorpusStatistics, Date, Document, ErrorKind, Index, Number, Query, Reader, SearchOptions, Step,
    Value,
};

fn reader(documents: impl IntoIterator<Item = Document>) -> Reader {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    documents
        .into_iter()
        .for_each(|document| writer.put(document).unwrap());
    writer.commit().unwrap();
    index.reader().unwrap()
}

fn date(text: &str) -> Date {
    text.parse().unwrap()
}

fn shop() -> Reader {
    let item = |id: &str, text, tag, day| {
        Document::new(id)
            .text("text", text)
            .keyword("tag", tag)
            .date("day", date(day))
    };
    reader([
        item("a", "brass lamp", "2025-12", "2026-01-31T23:59:59.999999Z").number("price", 40),
        item("b", "lamp oil", "2026-02", "2026-02-01").number("price", 5.5),
        item("c", "a lamp to carry", ">=18", "2027-03-01"),
        item("d", "oak desk", "<none>", "2026-01-01").number("price", 300),
    ])
}

fn ids(reader: &Reader, query: impl Into<Query>, options: &SearchOptions) -> String {
    let hits = reader.search_with(query, options).unwrap();
    hits.iter().map(|hit| hit.id()).collect()
}

#[test]
fn the_syntax_compares_dates_by_whole_days_and_keywords_by_bytes() {
    let reader = shop();
    for (text, wanted) in [
        ("day:2026-01-31", "a"),
        ("day:<=2026-01-31", "ad"),
        ("day:<2026-01-31", "d"),
        ("day:>2026-01-31", "bc"),
        ("day:2026-01-02..2026-02-01", "ab"),
        ("day:>=2026-02-01T01:00+01:00", "bc"),
        ("tag:<2026-01", "a"),
        ("tag:>=2026-01 lamp", "bc"),
        ("tag:>=18", "c"),
        ("tag:\">=2\"", ""),
        ("tag:<none>", "d"),
        ("tag:<other>", ""),
    ] {
        assert_eq!(
            ids(&reader, Query::parse(text).unwrap(), &SearchOptions::new()),
            wanted,
            "{text}"
        );
    }
    let error = reader
        .count(Query::parse("day:03/04/2026").unwrap())
        .unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Syntax, Some(0)));
}

#[test]
fn calendar_histograms_start_at_months_and_years() {
    let starts = |step| {
        let results = shop().results(
            Query::everything(),
            &SearchOptions::new().histogram("day", step),
        );
        let buckets = results.unwrap().histogram("day").unwrap().to_vec();
        Vec::from_iter(
            buckets
                .iter()
                .map(|bucket| (bucket.value().as_date().unwrap(), bucket.count())),
        )
    };
    let months = [("2026-01-01", 2), ("2026-02-01", 1), ("2027-03-01", 1)];
    assert_eq!(
        starts(Step::Month),
        months.map(|(day, count)| (date(day), count))
    );
    assert_eq!(
        starts(Step::Year),
        [(date("2026-01-01"), 3), (date("2027-01-01"), 1)]
    );
}

#[test]
fn integers_past_the_floats_stay_exact_beside_floats() {
    let edge = 1_i64 << 53;
    let values: [Number; 5] = [
        (edge + 1).into(),
        (edge as f64).into(),
        u64::MAX.into(),
        0.5.into(),
        edge.into(),
    ];
    let reader = reader(
        "abcde"
            .chars()
            .zip(values)
            .map(|(id, n)| Document::new(id).number("n", n)),
    );
    let everything = Query::everything();
    assert_eq!(
        ids(&reader, &everything, &SearchOptions::new().sort("n")),
        "dbeac"
    );
    assert_eq!(
        ids(
            &reader,
            Query::range("n", edge + 1..=edge + 1),
            &SearchOptions::new()
        ),
        "a"
    );
    let results = reader
        .results(&everything, &SearchOptions::new().facet("n").stats("n"))
        .unwrap();
    let commonest = &results.facet("n").unwrap()[0];
    assert_eq!(
        (
            commonest.value().as_number().unwrap().as_i64(),
            commonest.count()
        ),
        (Some(edge), 2)
    );
    assert_eq!(
        results.stats_of("n").unwrap().max(),
        Some(&Value::Number(u64::MAX.into()))
    );
}

#[test]
fn a_cursor_serves_only_its_own_query_and_order() {
    let reader = shop();
    let options = SearchOptions::new().limit(1).sort("price");
    let first = reader.results("lamp", &options).unwrap();
    let cursor = first.next().unwrap();
    assert_eq!(
        ids(&reader, "lamp", &options.clone().limit(5).after(cursor)),
        "ac"
    );
    let descending = SearchOptions::new().sort_descending("price");
    for (query, options, cursor) in [
        ("desk", &options, cursor),
        ("lamp", &descending, cursor),
        ("lamp", &SearchOptions::new(), cursor),
        ("lamp", &options, &cursor[..cursor.len() - 2]),
        ("lamp", &options, "ёлка"),
        ("lamp", &options, ""),
    ] {
        let error = reader
            .results(query, &options.clone().after(cursor))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{query} {cursor}");
    }
}

#[test]
fn a_field_of_the_wrong_kind_is_named() {
    let reader = shop();
    let new = SearchOptions::new;
    for (options, field) in [
        (new().facet("text"), "text"),
        (new().sort("prise"), "prise"),
        (new().group("text"), "text"),
        (new().stats("tag"), "tag"),
        (new().histogram("day", 10), "day"),
        (new().histogram("price", Step::Day), "price"),
    ] {
        let error = reader.results("lamp", &options).unwrap_err();
        assert!(error.to_string().contains(&format!("{field:?}")), "{error}");
    }
    assert!(
        reader
            .count(Query::text("lamp").boost_by("tag", 1.0))
            .is_err()
    );
    assert!(
        reader
            .count(Query::text("lamp").constant_score(f32::NAN))
            .is_err()
    );
}

#[test]
fn many_values_get_a_bounded_facet_and_a_refused_histogram() {
    let reader = reader((0..70_000).map(|n| Document::from_id(n).number("n", n)));
    let results = reader
        .results(Query::everything(), &SearchOptions::new().facet("n"))
        .unwrap();
    assert_eq!(results.facet("n").unwrap().len(), 10);
    let error = reader.results(Query::everything(), &SearchOptions::new().histogram("n", 1));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn shards_that_share_their_statistics_score_as_one_index() {
    let texts = [
        "red fox",
        "red red owl",
        "blue owl in a den",
        "fox",
        "owl fox red",
    ];
    let document = |n: usize| {
        Document::from_id(n)
            .text("title", texts[n])
            .text("body", texts[4 - n])
    };
    let shards = [reader((0..2).map(document)), reader((2..5).map(document))];
    let query = Query::parse("den \"red fox\" owl").unwrap();
    let options = SearchOptions::new().weight("title", 2.0);
    let own = shards.each_ref().map(|shard| {
        shard
            .prepare(&query, &options)
            .unwrap()
            .corpus_statistics()
            .unwrap()
    });
    let sum: CorpusStatistics = own.iter().sum();
    assert_eq!((sum.documents(), sum.df("den")), (5, Some(1)));
    let shared = options.clone().corpus_statistics(sum);
    let mut hits: Vec<_> = shards
        .iter()
        .flat_map(|shard| shard.search_with(&query, &shared).unwrap())
        .collect();
    hits.sort_by(|a, b| b.score().total_cmp(&a.score()).then(a.id().cmp(b.id())));
    let whole = reader((0..5).map(document));
    assert_eq!(hits, whole.search_with(&query, &options).unwrap());
    assert_eq!(whole.df("owl").unwrap(), 5);

    let unfinished = shards[0].prepare(Query::prefix("o"), &options).unwrap();
    let refusal = unfinished.corpus_statistics().unwrap_err();
    assert_eq!(refusal.kind(), lexmap::ErrorKind::InvalidInput);
}

#[cfg(feature = "serde")]
#[test]
fn a_response_gives_the_same_time_in_rust_and_in_json() {
    let response = lexmap::Request::default().run(&shop()).unwrap();
    let micros = serde_json::to_value(&response).unwrap()["took_us"].as_f64();
    let nanos = micros.map(|micros| (micros * 1000.0).round() as u128);
    assert_eq!(nanos, Some(response.took().as_nanos()));
}
