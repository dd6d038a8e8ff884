//! Facets, histograms, statistics, sorts, groups and cursors, worked out from the whole ranking.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use lexmap::{Bucket, Document, Hit, Query, Reader, SearchOptions, Step, Value};

use super::generate::Ranking;
use super::model::{Ask, Model, Role};

const FIELDS: [&str; 4] = ["tag", "year", "price", "day"];
const DAY: i64 = 86_400_000_000;

/// A keyword, or a number in quarters, or a date in microseconds.
type Key = (i64, String);

fn key(value: &Value) -> Key {
    let number = value
        .as_number()
        .map(|number| (number.as_f64() * 4.0) as i64);
    let number = number.or(value.as_date().map(|date| date.as_micros()));
    (number.unwrap_or(0), value.as_str().unwrap_or("").to_owned())
}

fn keys(document: &Document, field: &str) -> Vec<Key> {
    document.get_all(field).map(key).collect()
}

fn found(buckets: Option<&[Bucket]>) -> Vec<(Key, u64)> {
    let buckets = buckets.unwrap().iter();
    buckets
        .map(|bucket| (key(bucket.value()), bucket.count()))
        .collect()
}

/// The documents in each class of a field's values, by class.
fn counts(documents: &[&Document], field: &str, class: impl Fn(Key) -> Key) -> Vec<(Key, u64)> {
    let mut counts = BTreeMap::new();
    for document in documents {
        for class in BTreeSet::from_iter(keys(document, field).into_iter().map(&class)) {
            *counts.entry(class).or_default() += 1;
        }
    }
    counts.into_iter().collect()
}

fn commonest(documents: &[&Document], field: &str, limit: usize) -> Vec<(Key, u64)> {
    let mut counts = counts(documents, field, |key| key);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.truncate(limit);
    counts
}

/// `all` is every match of `ask`, best first.
pub fn compare_counts(reader: &Reader, model: &Model, ask: &Ask, all: &[Hit], rng: &mut Rng) {
    let documents: Vec<_> = all.iter().map(|hit| model.document(hit.id())).collect();
    let facet = FIELDS[rng.usize(..4)];
    let limit = [0, 3, 10, usize::MAX][rng.usize(..4)];
    let numeric = FIELDS[rng.usize(1..4)];
    let quarters = rng.i64(1..60);
    let (step, width) = match numeric {
        "day" => (Step::Day, DAY),
        _ => ((quarters as f64 / 4.0).into(), quarters),
    };
    let options = SearchOptions::new()
        .total(true)
        .facet(facet)
        .facet_limit(limit);
    let options = options.histogram(numeric, step).stats(numeric);
    let results = reader.results(ask.query(), &options).unwrap();
    let context = format!("{ask:?} {options:?}");

    assert_eq!(results.total(), Some(all.len() as u64), "{context}");
    assert_eq!(
        found(results.facet(facet)),
        commonest(&documents, facet, limit),
        "{context}"
    );
    let start = |(number, text): Key| (number - number.rem_euclid(width), text);
    assert_eq!(
        found(results.histogram(numeric)),
        counts(&documents, numeric, start),
        "{context}"
    );
    let values: Vec<Key> = documents
        .iter()
        .flat_map(|document| keys(document, numeric))
        .collect();
    let stats = results.stats_of(numeric).unwrap();
    assert_eq!(stats.count(), values.len() as u64, "{context}");
    assert_eq!(
        stats.min().map(key).as_ref(),
        values.iter().min(),
        "{context}"
    );
    assert_eq!(
        stats.max().map(key).as_ref(),
        values.iter().max(),
        "{context}"
    );
    let sum = (numeric != "day").then(|| values.iter().map(|key| key.0).sum::<i64>() as f64 / 4.0);
    assert_eq!(stats.sum().map(|sum| sum.as_f64()), sum, "{context}");

    // A query that has no filter on the tags of its own keeps their counts under one.
    let is_plain = |ask: &Ask| matches!(ask, Ask::Phrase { .. } | Ask::Range(..));
    let is_plain = match ask {
        Ask::Boolean(clauses) => clauses
            .iter()
            .all(|(role, ask)| *role != Role::Filter && is_plain(ask)),
        _ => is_plain(ask),
    };
    if is_plain {
        let chosen = Query::any([
            Query::keyword("tag", "t1"),
            Query::keyword_prefix("tag", "t2"),
        ]);
        let query = ask
            .query()
            .filter(chosen)
            .must_not(Query::keyword("tag", "t3"));
        let options = SearchOptions::new().facet_unfiltered("tag").total(true);
        let results = reader.results(&query, &options).unwrap();
        assert_eq!(
            found(results.facet("tag")),
            commonest(&documents, "tag", 10),
            "{context}"
        );
        assert_eq!(
            results.total(),
            Some(reader.count(&query).unwrap()),
            "{context}"
        );
    }
}

/// Follows the cursors of a random order through a few pages.
pub fn compare_order(
    reader: &Reader,
    model: &Model,
    ask: &Ask,
    ranking: &Ranking,
    all: &[Hit],
    rng: &mut Rng,
) {
    // `None` is the score.
    let mut sort: Vec<(Option<&str>, bool)> = Vec::new();
    let mut options = ranking.options();
    for _ in 0..rng.usize(1..3) {
        let (field, is_descending) = (FIELDS.get(rng.usize(..5)).copied(), rng.bool());
        sort.push((field, is_descending));
        options = match field {
            Some(field) if is_descending => options.sort_descending(field),
            Some(field) => options.sort(field),
            None => options.sort_by_score(),
        };
    }
    // For each key in turn: whether the hit has no value, and its value for either direction.
    let place = |hit: &Hit| {
        let by_key = sort.iter().map(|&(field, is_descending)| {
            let Some(field) = field else {
                return (false, None, Reverse(None));
            };
            let values = model.document(hit.id()).get_all(field).map(key);
            let value = if is_descending {
                values.max()
            } else {
                values.min()
            };
            let is_missing = value.is_none();
            if is_descending {
                (is_missing, None, Reverse(value))
            } else {
                (is_missing, value, Reverse(None))
            }
        });
        let score = hit.score().to_bits() as i32;
        let score = Reverse(if score < 0 { i32::MIN - score } else { score });
        let scores = sort.iter().map(|key| key.0.is_none().then_some(score));
        (Vec::from_iter(by_key.zip(scores)), hit.id().to_owned())
    };
    let mut wanted = all.to_vec();
    wanted.sort_by_cached_key(place);
    if rng.u8(..3) == 0 {
        let field = FIELDS[rng.usize(..4)];
        options = options.group(field);
        let mut seen = BTreeSet::new();
        let group = |hit: &Hit| keys(model.document(hit.id()), field).into_iter().min();
        wanted.retain(|hit| group(hit).is_none_or(|group| seen.insert(group)));
    }
    let mut rest = &wanted[..];
    for _ in 0..4 {
        let (limit, offset) = ([1, 5, 60][rng.usize(..3)], [0, 0, 3][rng.usize(..3)]);
        options = options.limit(limit).offset(offset);
        let results = reader.results(ask.query(), &options).unwrap();
        let page = rest.iter().skip(offset).take(limit);
        assert!(page.eq(results.hits()), "{ask:?} {options:?}");
        rest = rest.get(offset + limit..).unwrap_or_default();
        assert_eq!(
            results.next().is_none(),
            rest.is_empty(),
            "{ask:?} {options:?}"
        );
        let Some(cursor) = results.next() else { break };
        options = options.after(cursor);
    }
}
