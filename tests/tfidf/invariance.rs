//! Results depend on the live documents alone, to the last bit.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use lexmap::{
    ErrorKind, Norm, Reader, SearchOptions, Subject, TfForm, TfIdf, Training, TrainingMethod,
    Weighting,
};

use crate::fixture::{Scratch, fails, random_documents, simple};

/// The result of every job that needs no stored text, and of every job that uses it. Floats are
/// printed with all their digits.
fn results(tfidf: &TfIdf) -> [Vec<String>; 2] {
    let (mut matrix, subject) = (Vec::new(), Subject::Id("d17"));
    tfidf
        .matrix()
        .unwrap()
        .write_matrix_market(&mut matrix)
        .unwrap();
    let clusters = tfidf.cluster(9, 1).unwrap();
    let members: Vec<Vec<_>> = clusters
        .iter()
        .map(|cluster| cluster.ids().collect())
        .collect();
    let mut plain = vec![
        String::from_utf8(matrix).unwrap(),
        format!("{members:?}"),
        format!("{:?}", tfidf.vector(subject).unwrap()),
        format!("{:?}", tfidf.similar(subject, 50).unwrap()),
        format!("{:?}", tfidf.classify(subject, "label", 9).unwrap()),
        format!(
            "{:?}",
            tfidf
                .search("w1 w5 w90", &SearchOptions::new().limit(50))
                .unwrap()
        ),
        format!("{:?}", tfidf.duplicates(0.8).unwrap().collect::<Vec<_>>()),
    ];
    let mut textual = vec![format!(
        "{clusters:?} {:?}",
        tfidf.keywords(subject, 9).ok()
    )];
    for method in [
        TrainingMethod::NaiveBayes,
        TrainingMethod::Svm,
        TrainingMethod::Logistic,
    ] {
        let model = tfidf
            .train(&Training::new("label").method(method).cost(0.1))
            .unwrap();
        plain.push(format!(
            "{:?} {:?}",
            model.accuracy(),
            model.classify("w1 w3 w3 w20")
        ));
        textual.push(format!("{:?}", model.to_bytes()));
    }
    [plain, textual]
}

#[test]
fn segments_deletes_shards_threads_and_memory_change_nothing() {
    let mut random = Rng::with_seed(7);
    let documents = random_documents(&mut random, 2600, "");
    let fresh = Scratch::holding(simple(), &documents).reader();
    let churned = Scratch::churned(simple(), &documents, &mut random);
    let before_merge = churned.reader();
    churned.index.writer().unwrap().merge().unwrap();
    let shards = documents
        .rchunks(1700)
        .map(|some| Scratch::churned(simple(), some, &mut random).reader());
    let pool = Reader::pool(&shards.collect::<Vec<_>>()).unwrap();
    let unstored =
        Scratch::churned(simple().store_documents(false), &documents, &mut random).reader();

    let unusual = Weighting::new()
        .tf(TfForm::Max)
        .norm(Norm::Pivoted)
        .max_features(900);
    for weighting in [Weighting::new(), unusual] {
        let on = |reader: &Reader| reader.tfidf(weighting.clone()).unwrap();
        let wanted = results(&on(&fresh).threads(1));
        assert!(results(&on(&before_merge).threads(2).memory(30_000)) == wanted);
        assert!(results(&on(&churned.reader()).threads(3)) == wanted);
        assert!(results(&on(&pool)) == wanted);
        assert!(results(&on(&unstored))[0] == wanted[0]);
    }
}

#[test]
fn norms_are_computed_once_for_a_snapshot_and_anew_for_the_next() {
    let scratch = Scratch::of(
        lexmap::Analyzer::simple(),
        &["oak elm", "oak ash", "oak elm elm"],
    );
    let (mut reader, reports) = (scratch.reader(), Arc::new(Mutex::new(Vec::new())));
    let nearest = |reader: &Reader| {
        let heard = Arc::clone(&reports);
        let tfidf = reader.tfidf(Weighting::new()).unwrap();
        let tfidf = tfidf.progress(move |done, total| heard.lock().unwrap().push((done, total)));
        let hits = tfidf.similar(Subject::Id("a"), 1).unwrap();
        (
            hits[0].id().to_owned(),
            reports
                .lock()
                .unwrap()
                .drain(..)
                .next_back()
                .map(|(done, total)| done == total),
        )
    };
    assert_eq!(nearest(&reader), ("c".into(), Some(true)));
    scratch.commit([], &["c".into()]);
    assert_eq!(nearest(&reader.clone()), ("c".into(), None));
    reader.refresh().unwrap();
    assert_eq!(nearest(&reader), ("b".into(), Some(true)));
}

#[test]
fn a_cancelled_job_stops_and_leaves_the_reader_usable() {
    let tfidf =
        Scratch::holding(simple(), &random_documents(&mut Rng::with_seed(8), 50, "")).tfidf();
    let flag = Arc::new(AtomicBool::new(false));
    let doomed = tfidf
        .clone()
        .cancel_flag(Arc::clone(&flag))
        .progress(move |_, _| flag.store(true, Relaxed));
    fails(doomed.cluster(3, 0), ErrorKind::Cancelled, "cancelled");
    assert_eq!(tfidf.cluster(3, 0).unwrap().len(), 3);
}
