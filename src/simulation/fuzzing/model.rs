//! Forged files of classifiers.

use crate::simulation::sample;
use crate::storage::simulated::Disk;
use crate::{Classifier, Index, Settings, Training, TrainingMethod, Weighting};

/// The magic, and the checksum of all that follows.
const HEADER: usize = 12;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let disk = Disk::from(sample::index(
        Settings::new(),
        [(0..20).map(sample::rich).collect()],
    ));
    let reader = Index::open_in(disk.storage()).unwrap().reader().unwrap();
    let tfidf = reader.tfidf(Weighting::new()).unwrap();
    Vec::from(
        [
            TrainingMethod::NaiveBayes,
            TrainingMethod::Svm,
            TrainingMethod::Logistic,
        ]
        .map(|method| {
            let model = tfidf.train(&Training::new("tag").method(method)).unwrap();
            model.to_bytes().split_off(HEADER)
        }),
    )
}

pub(super) fn model(input: &[u8]) {
    let bytes = [
        b"lexmapMD",
        &crc32fast::hash(input).to_le_bytes()[..],
        input,
    ]
    .concat();
    let Ok(model) = Classifier::from_bytes(&bytes) else {
        return;
    };
    let again = Classifier::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(again.to_bytes(), model.to_bytes());
    for text in ["", "oak elm oak дуб 橡树林 unknown"] {
        let prediction = model.classify(text);
        assert!(model.labels().any(|(label, _)| label == prediction.label()));
    }
    assert!(
        model
            .accuracy()
            .is_none_or(|share| (0.0..=1.0).contains(&share))
    );
}
