//! Vectors, searches, neighbours and duplicates against the plain model, on random documents.

use std::collections::BTreeMap;

use fastrand::Rng;
use lexmap::{Document, ErrorKind, Hit, Query, SearchOptions, Subject, TfIdf};

use crate::fixture::{Scratch, fails, near, random_documents, simple};
use crate::model::{Formula, Weights, cosine};

type Vectors = BTreeMap<String, Weights>;

/// `hits` must be the best `k` of `scores`, but for the order of scores that differ by rounding.
#[track_caller]
fn is_top(hits: &[Hit], scores: &BTreeMap<&str, f64>, k: usize) {
    let mut best: Vec<_> = scores.values().copied().collect();
    best.sort_by(|a, b| b.total_cmp(a));
    assert_eq!(hits.len(), k.min(best.len()));
    for (hit, best) in hits.iter().zip(best) {
        near(hit.score(), scores[hit.id()]);
        near(hit.score(), best);
    }
    assert!(hits.is_sorted_by(|a, b| (-a.score(), a.id()) < (-b.score(), b.id())));
}

fn check_vectors(tfidf: &TfIdf, vectors: &Vectors) {
    let matrix = tfidf.matrix().unwrap();
    let rows: Vec<_> = matrix.rows().map(Result::unwrap).collect();
    assert!(rows.iter().map(|(id, _)| id).eq(vectors.keys()));
    for (id, vector) in rows {
        assert!(vector.iter().map(|(term, _)| term).eq(vectors[id].keys()));
        vector
            .iter()
            .for_each(|(term, weight)| near(weight, vectors[id][term]));
        assert_eq!(
            vector,
            tfidf.vector(Subject::Id(id)).unwrap(),
            "from the postings and the text"
        );
    }
}

fn check_similar(tfidf: &TfIdf, vectors: &Vectors, queries: usize, random: &mut Rng) {
    for _ in 0..queries {
        let (id, own) = vectors.iter().nth(random.usize(..vectors.len())).unwrap();
        let scores = vectors
            .iter()
            .map(|(other, vector)| (&**other, cosine(own, vector)));
        let scores = scores
            .filter(|&(other, score)| other != id && score > 0.0)
            .collect();
        let all = tfidf.similar(Subject::Id(id), usize::MAX).unwrap();
        is_top(&all, &scores, usize::MAX);
        for k in [0, 1, 3, 10] {
            assert_eq!(
                tfidf.similar(Subject::Id(id), k).unwrap(),
                all[..k.min(all.len())]
            );
        }
        let allowed: Vec<_> = vectors.keys().filter(|_| random.u32(..3) == 0).collect();
        let wanted = all
            .iter()
            .filter(|hit| allowed.iter().any(|id| *id == hit.id()));
        let filtered = tfidf
            .similar_matching(Subject::Id(id), Query::ids(&allowed), 3)
            .unwrap();
        assert!(filtered.iter().eq(wanted.take(3)));
    }
}

fn check_duplicates(tfidf: &TfIdf, vectors: &Vectors) {
    let mut cosines = BTreeMap::new();
    for (n, (a, own)) in vectors.iter().enumerate() {
        cosines.extend(
            vectors
                .iter()
                .skip(n + 1)
                .map(|(b, other)| ([&**a, &**b], cosine(own, other))),
        );
    }
    for threshold in [0.05, 0.4, 0.7, 0.9, 1.0] {
        let pairs: Vec<_> = tfidf.duplicates(threshold).unwrap().collect();
        assert!(pairs.is_sorted_by(|a, b| (-a.score(), a.ids()) < (-b.score(), b.ids())));
        for pair in &pairs {
            near(pair.score(), cosines[&pair.ids()]);
            assert!(pair.score() >= threshold);
        }
        let least = (f64::from(threshold) + 1e-6).min(1.0 - 1e-12);
        let found = pairs
            .iter()
            .filter(|pair| cosines[&pair.ids()] >= least)
            .count();
        assert_eq!(
            found,
            cosines.values().filter(|&&cosine| cosine >= least).count(),
            "{threshold}"
        );
    }
}

fn check_search(tfidf: &TfIdf, vectors: &Vectors, documents: &[Document], random: &mut Rng) {
    let query: Vec<_> = (0..3).map(|_| format!("w{}", random.u32(..12))).collect();
    let holds = |document: &&Document| {
        let text = document.get("text").unwrap().as_str().unwrap();
        text.split(' ')
            .any(|word| query.iter().any(|term| term == word))
    };
    let sum = |id: &str| query.iter().filter_map(|term| vectors[id].get(term)).sum();
    let scores = documents
        .iter()
        .filter(holds)
        .map(|document| (document.id(), sum(document.id())));
    let hits = tfidf
        .search(query.join(" "), &SearchOptions::new().limit(7))
        .unwrap();
    is_top(&hits, &scores.collect(), 7);
}

#[test]
fn every_weighting_agrees_with_comparing_all_pairs() {
    let mut random = Rng::with_seed(5);
    for everywhere in ["", "all"] {
        let documents = random_documents(&mut random, 170, everywhere);
        let reader = Scratch::churned(simple(), &documents, &mut random).reader();
        for n in 0..36 {
            let formula = Formula::numbered(n, &mut random);
            println!("{formula:?}");
            let memory = [1 << 30, 4000][random.usize(..2)];
            let tfidf = reader.tfidf(formula.weighting()).unwrap().memory(memory);
            let vectors = formula.vectors(&documents);
            check_vectors(&tfidf, &vectors);
            check_similar(&tfidf, &vectors, 8, &mut random);
            check_duplicates(&tfidf, &vectors);
            check_search(&tfidf, &vectors, &documents, &mut random);
        }
    }
}

#[test]
fn neighbours_stay_exact_over_long_lists_and_many_windows() {
    let mut random = Rng::with_seed(6);
    let documents = random_documents(&mut random, 22_000, "");
    let reader = Scratch::churned(simple(), &documents, &mut random).reader();
    for n in [0, 3] {
        let formula = Formula::numbered(n, &mut random);
        let (tfidf, vectors) = (
            reader.tfidf(formula.weighting()).unwrap(),
            formula.vectors(&documents),
        );
        check_similar(&tfidf, &vectors, 10, &mut random);
        check_search(&tfidf, &vectors, &documents, &mut random);
    }
}

#[test]
fn more_pairs_than_the_memory_holds_are_refused() {
    let copies: Vec<_> = (0..1500)
        .map(|n| Document::new(n.to_string()).text("text", "same"))
        .collect();
    let tfidf = Scratch::holding(simple(), &copies).tfidf();
    assert_eq!(tfidf.duplicates(1.0).unwrap().len(), 1500 * 1499 / 2);
    fails(
        tfidf.memory(1 << 20).duplicates(1.0),
        ErrorKind::LimitExceeded,
        "ask for groups",
    );
}

#[test]
fn a_pruned_search_gives_the_first_hits_of_one_that_scores_every_match() {
    let mut random = Rng::with_seed(7);
    let documents = random_documents(&mut random, 3000, "all");
    let reader = Scratch::churned(simple(), &documents, &mut random).reader();
    for n in 0..36 {
        let tfidf = reader
            .tfidf(Formula::numbered(n, &mut random).weighting())
            .unwrap();
        for _ in 0..4 {
            let words = (0..random.usize(1..8)).map(|_| {
                let word = format!("w{}", 300_f64.powf(random.f64()) as u32 - 1);
                Query::text(word).boost([1.0, 0.3, 4.0][random.usize(..3)])
            });
            let query = Query::any(words.chain([Query::text("all")]));
            let top = |k| {
                tfidf
                    .search(&query, &SearchOptions::new().limit(k))
                    .unwrap()
            };
            let all = top(documents.len());
            for k in [1, 10, 200] {
                assert_eq!(top(k), all[..k]);
            }
        }
    }
}

#[test]
fn a_pool_of_two_analyzer_versions_compares_each_document_in_its_own_terms() {
    let [old, new] = [(1, "old"), (2, "new")].map(|(version, id)| {
        let analyzer = lexmap::Analyzer::standard().with_version(version).unwrap();
        let documents = [Document::new(id).text("text", "кровати")];
        Scratch::holding(lexmap::Settings::new().analyzer(analyzer), &documents).reader()
    });
    let pool = lexmap::Reader::pool(&[old, new]).unwrap();
    let tfidf = pool.tfidf(lexmap::Weighting::new()).unwrap();
    let matrix = tfidf.matrix().unwrap();
    assert_eq!(matrix.terms().len(), 2);
    for (id, row) in matrix.rows().map(Result::unwrap) {
        assert_eq!(tfidf.vector(Subject::Id(id)).unwrap(), row);
    }
    let similar = |subject| tfidf.similar(subject, 5).unwrap();
    assert_eq!(
        similar(Subject::Text("кровати")),
        [Hit::new("new", 1.0), Hit::new("old", 1.0)]
    );
    assert_eq!(similar(Subject::Id("old")), [Hit::new("new", 1.0)]);
}

#[test]
fn new_documents_get_the_rows_that_they_would_have_under_the_statistics_of_the_index() {
    let mut random = Rng::with_seed(9);
    let known = random_documents(&mut random, 200, "");
    // More than one round of tasks, with words that the index lacks.
    let new = random_documents(&mut random, 1100, "unknown");
    let weighting = lexmap::Weighting::new()
        .norm(lexmap::Norm::Pivoted)
        .min_df(2);
    let reader = Scratch::churned(simple(), &known, &mut random).reader();
    let tfidf = reader.tfidf(weighting).unwrap().threads(1);

    let matrix = tfidf.matrix_of_new(&new).unwrap();
    let terms: Vec<_> = matrix.terms().collect();
    let mut entries = vec![Vec::new(); new.len()];
    let visit = |row: usize, column: usize, weight| entries[row].push((terms[column], weight));
    matrix.for_each_entry(visit).unwrap();
    assert_eq!(matrix.rows().count(), new.len());
    for ((document, row), entries) in new.iter().zip(matrix.rows()).zip(entries) {
        let vector = tfidf.vector(Subject::Document(document)).unwrap();
        assert!(vector.iter().eq(entries));
        assert_eq!(row.unwrap(), (document.id(), vector));
    }

    let indexed = tfidf.matrix_of(known.iter().map(Document::id));
    let [indexed, again] = [indexed, tfidf.matrix_of_new(&known)].map(|matrix| {
        let mut text = Vec::new();
        matrix.unwrap().write_matrix_market(&mut text).unwrap();
        text
    });
    assert!(indexed == again);
}

#[test]
fn groups_of_duplicates_are_what_their_pairs_connect() {
    let mut random = Rng::with_seed(3);
    let documents = random_documents(&mut random, 400, "");
    let tfidf = Scratch::churned(simple(), &documents, &mut random).tfidf();
    for threshold in [0.6, 0.9, 1.0] {
        let mut groups: Vec<Vec<&str>> = Vec::new();
        for ids in tfidf.duplicates(threshold).unwrap().map(|pair| pair.ids()) {
            let joined = groups.extract_if(.., |group| ids.iter().any(|id| group.contains(id)));
            let group = std::collections::BTreeSet::from_iter(joined.flatten().chain(ids));
            groups.push(group.into_iter().collect());
        }
        groups.sort_by_key(|group| (usize::MAX - group.len(), group[0]));
        assert!(groups.len() > 3);
        assert_eq!(tfidf.duplicate_groups(threshold).unwrap(), groups);
    }
}

#[test]
fn a_matrix_has_numbered_rows_in_the_order_of_their_numbers() {
    let ids = ["0", "2", "007", "10", "a.csv:9", "a.csv:10", "b10", "b9"];
    let documents = ids.map(|id| Document::new(id).text("text", "x"));
    let tfidf = Scratch::holding(simple(), &documents).tfidf();
    assert!(tfidf.matrix().unwrap().ids().map(Result::unwrap).eq(ids));
}
