//! k-means.

use std::collections::BTreeSet;

use fastrand::Rng;
use lexmap::{Analyzer, ErrorKind, Subject, Weighting};

use crate::fixture::{Scratch, fails, random_documents, simple, topical, words};
use crate::model::{Weights, cosine};

#[test]
fn planted_topics_are_found_from_any_seed() {
    let tfidf = Scratch::holding(simple(), &topical(&mut Rng::with_seed(1), 5, 150)).tfidf();
    for seed in 0..10 {
        for cluster in tfidf.cluster(5, seed).unwrap() {
            let topics: BTreeSet<_> = cluster
                .ids()
                .chain(words(cluster.words()))
                .map(|name| &name[..2])
                .collect();
            assert_eq!(
                (topics.len(), cluster.ids().len(), cluster.words().len()),
                (1, 30, 10)
            );
        }
    }
}

#[test]
fn every_document_ends_nearest_to_its_own_centroid() {
    let tfidf =
        Scratch::holding(simple(), &random_documents(&mut Rng::with_seed(2), 300, "")).tfidf();
    let weights = |id| -> Weights {
        let vector = tfidf.vector(Subject::Id(id)).unwrap();
        vector
            .iter()
            .map(|(term, weight)| (term.to_owned(), weight.into()))
            .collect()
    };
    let clusters = tfidf.cluster(14, 3).unwrap();
    assert_ne!(clusters, tfidf.cluster(14, 4).unwrap());
    assert!(clusters.is_sorted_by(|a, b| a.ids().len() >= b.ids().len()));
    let mut centroids = vec![Weights::new(); clusters.len()];
    for (cluster, centroid) in clusters.iter().zip(&mut centroids) {
        for (term, weight) in cluster.ids().flat_map(weights) {
            *centroid.entry(term).or_default() += weight;
        }
    }
    for (cluster, own) in clusters.iter().zip(&centroids) {
        let mut before = 1.0;
        for vector in cluster.ids().map(weights) {
            let fit = cosine(&vector, own);
            assert!(
                centroids
                    .iter()
                    .all(|other| cosine(&vector, other) <= fit + 1e-5)
            );
            assert!(fit <= std::mem::replace(&mut before, fit) + 1e-5);
        }
    }
}

#[test]
fn no_cluster_is_empty_even_among_copies_and_blanks() {
    let tfidf = Scratch::of(Analyzer::simple(), &["oak", "oak", "", "oak", "elm", ""]).tfidf();
    for k in 1..=6 {
        let clusters = tfidf.cluster(k, 0).unwrap();
        let ids: BTreeSet<_> = clusters.iter().flat_map(|cluster| cluster.ids()).collect();
        assert_eq!((clusters.len(), ids.len()), (k, 6));
        assert!(clusters.iter().all(|cluster| cluster.ids().len() > 0));
    }
}

#[test]
fn clusters_are_described_in_readable_words() {
    let texts = [
        "The libraries open",
        "the libraries",
        "Ёлки растут",
        "ёлки",
        "图书馆的书",
        "图书馆",
    ];
    let clusters = Scratch::of(Analyzer::standard(), &texts)
        .tfidf()
        .cluster(3, 0)
        .unwrap();
    let described: Vec<_> = clusters
        .iter()
        .map(|cluster| words(cluster.words()).join(" "))
        .collect();
    let chinese = if cfg!(feature = "chinese-keywords") {
        "图书馆"
    } else {
        "书馆 图书"
    };
    assert_eq!(described, ["libraries open", "ёлки растут", chinese]);
}

#[test]
fn impossible_requests_are_refused() {
    let scratch = Scratch::of(Analyzer::simple(), &["oak", "elm"]);
    fails(
        scratch.tfidf().cluster(3, 0),
        ErrorKind::InvalidInput,
        "cannot make 3 clusters",
    );
    fails(
        scratch.tfidf().cluster(0, 0),
        ErrorKind::InvalidInput,
        "cannot make 0 clusters",
    );
    let picky = scratch.reader().tfidf(Weighting::new().min_df(2)).unwrap();
    fails(
        picky.cluster(2, 0),
        ErrorKind::InvalidInput,
        "no term is left",
    );
}
