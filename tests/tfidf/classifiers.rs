//! The four classifiers.

use fastrand::Rng;
use lexmap::{
    Document, ErrorKind, IdfForm, Norm, Subject, TfIdf, Training, TrainingMethod, Value, Weighting,
};

use crate::fixture::{Scratch, fails, near, random_documents, simple, topical, words};

const METHODS: [TrainingMethod; 3] = [
    TrainingMethod::NaiveBayes,
    TrainingMethod::Svm,
    TrainingMethod::Logistic,
];

/// Each example is its labels, a colon and its text. The weights are the counts.
fn counted(examples: &[&str]) -> TfIdf {
    weighted(
        examples,
        Weighting::new().idf(IdfForm::None).norm(Norm::None),
    )
}

fn weighted(examples: &[&str], weighting: Weighting) -> TfIdf {
    let document = |(n, example): (usize, &&str)| {
        let (labels, text) = example.split_once(':').unwrap();
        let document = Document::new(n.to_string()).text("text", text);
        labels
            .split(',')
            .fold(document, |document, label| document.keyword("label", label))
    };
    let documents: Vec<_> = examples.iter().enumerate().map(document).collect();
    Scratch::holding(simple(), &documents)
        .reader()
        .tfidf(weighting)
        .unwrap()
}

#[test]
fn naive_bayes_gives_the_probability_worked_out_on_paper() {
    let tfidf = counted(&["x: oak oak elm", "x: oak", "y: elm ash", ": unlabelled"]);
    let model = tfidf.train(&Training::new("label").alpha(1.0)).unwrap();
    // x: 2/3 · 4/7 · 1/7 = 8/147. y: 1/3 · 1/5 · 2/5 = 2/75.
    let prediction = model.classify("oak ash unlabelled unknown");
    assert_eq!(prediction.label(), "x");
    near(
        prediction.score(),
        (8.0 / 147.0) / (8.0 / 147.0 + 2.0 / 75.0),
    );
    assert!(model.labels().eq([("x", 2), ("y", 1)]));
    assert_eq!(
        (words(model.words("x")), words(model.words("y"))),
        (vec!["oak"], vec!["ash", "elm"])
    );
    assert_eq!((model.held_out(), model.accuracy()), (0, None));
}

#[test]
fn the_svm_and_logistic_regression_reach_the_minima_worked_out_on_paper() {
    // By symmetry the bias is 0, and the weights are w and −w. The SVM minimises w² + 2C(1 − w)², so
    // w = 2C/(1 + 2C). Logistic regression minimises w² + 2C·ln(1 + e^−w), so w = C/(1 + e^w): at
    // C = 1 that is 0.4011, with the probability 1 − w, and at C = 10 it is 1.6335, with 1 − w/10.
    let tfidf = counted(&["x: oak", "y: elm"]);
    for (method, cost, wanted) in [
        (TrainingMethod::Svm, 1.0, 2.0 / 3.0),
        (TrainingMethod::Svm, 0.25, 1.0 / 3.0),
        (TrainingMethod::Logistic, 1.0, 0.5989),
        (TrainingMethod::Logistic, 10.0, 0.8366),
    ] {
        let model = tfidf
            .train(&Training::new("label").method(method).cost(cost))
            .unwrap();
        for (text, label) in [("oak", "x"), ("elm", "y")] {
            let prediction = model.classify(text);
            assert_eq!(prediction.label(), label);
            assert!(
                (prediction.score() - wanted).abs() < 1e-3,
                "{method:?} {prediction:?}"
            );
        }
    }
}

#[test]
fn every_method_learns_several_classes_and_names_their_words() {
    let documents = topical(&mut Rng::with_seed(4), 4, 300);
    let (known, new) = documents.split_at(200);
    let tfidf = Scratch::holding(simple(), known).tfidf();
    for method in METHODS {
        let training = Training::new("label").method(method);
        let model = tfidf.train(&training).unwrap();
        assert_eq!((model.held_out(), model.accuracy()), (40, Some(1.0)));
        assert!(
            words(model.words("t2"))
                .iter()
                .map(|word| &word[..2])
                .eq(["t2"; 10])
        );
        let untested = tfidf.train(&training.held_out(0.0)).unwrap();
        for document in new {
            assert_eq!(
                model.classify_document(document).label(),
                &document.id()[..2]
            );
            assert_eq!(
                model.classify_document(document),
                untested.classify_document(document)
            );
        }
    }
    for document in new {
        let vote = tfidf
            .classify(Subject::Document(document), "label", 5)
            .unwrap();
        assert_eq!(vote.label(), &document.id()[..2]);
    }
}

#[test]
fn accuracy_is_measured_on_documents_that_the_model_has_not_seen() {
    // Each document has a word of its own, so labels can be memorised but not predicted.
    let examples: Vec<_> = (0..100).map(|n| format!("{}: word{n}", n % 2)).collect();
    let tfidf = counted(&examples.iter().map(String::as_str).collect::<Vec<_>>());
    for method in METHODS {
        let model = tfidf.train(&Training::new("label").method(method)).unwrap();
        assert_eq!(model.accuracy(), Some(0.5));
        assert!(
            (0..100).all(|n| model.classify(&format!("word{n}")).label() == (n % 2).to_string())
        );
    }
}

#[test]
fn labelled_neighbours_vote_with_their_cosines() {
    let tfidf = counted(&[
        ": oak",
        "x: oak",
        "y: oak a b c",
        "y: oak d e f g h i j k",
        "y: elm",
    ]);
    let vote = |text, k| tfidf.classify(Subject::Text(text), "label", k).unwrap();
    assert_eq!((vote("oak", 1).label(), vote("oak", 1).score()), ("x", 1.0));
    assert_eq!(vote("oak", 5).label(), "x");
    near(vote("oak", 5).score(), 1.0 / (1.0 + 1.0 / 2.0 + 1.0 / 3.0));
    assert_eq!(
        (vote("pine", 5).label(), vote("pine", 5).score()),
        ("y", 0.0)
    );
}

#[test]
fn labels_that_cannot_be_learnt_are_refused() {
    for (examples, field, phrase) in [
        (&["x: oak", "y: elm"], "tag", "no field \"tag\""),
        (&["x: oak", "y: elm"], "text", "is a text field"),
        (&["x: oak", "x: elm"], "label", "two or more classes"),
        (&[": oak", ": elm"], "label", "no document has a label"),
        (&["x: oak", "x,y: elm"], "label", "\"1\" has both"),
    ] {
        let tfidf = counted(examples);
        fails(
            tfidf.train(&Training::new(field)),
            ErrorKind::InvalidInput,
            phrase,
        );
        fails(
            tfidf.classify(Subject::Text("oak"), field, 1),
            ErrorKind::InvalidInput,
            phrase,
        );
    }
    let negative = weighted(
        &["x: oak a", "y: elm a", "y: a"],
        Weighting::new().idf(IdfForm::Robertson),
    );
    fails(
        negative.train(&Training::new("label")),
        ErrorKind::InvalidInput,
        "negative",
    );
    fails(
        negative.train(&Training::new("label").cost(0.0)),
        ErrorKind::InvalidInput,
        "cost",
    );
    let svm = negative
        .train(&Training::new("label").method(TrainingMethod::Svm))
        .unwrap();
    assert_eq!(svm.classify("oak").label(), "x");
}

#[test]
fn a_searchable_label_gives_the_results_of_one_that_is_not() {
    let mut random = Rng::with_seed(5);
    // The texts have some of the labels' words too.
    let labels = ["w0 w0 only", "w1 w40", "w0 other", ""];
    let texts = random_documents(&mut random, 300, "");
    let chosen = Vec::from_iter(texts.iter().map(|_| labels[random.usize(..4)]));
    let scratch = |value: fn(String) -> Value, settings, random: &mut Rng| {
        let labelled = texts.iter().zip(&chosen);
        let labelled =
            labelled.map(|(text, label)| text.clone().set("kind", value(label.to_string())));
        Scratch::churned(settings, &Vec::from_iter(labelled), random)
    };
    let plain = scratch(Value::Keyword, simple(), &mut random);
    for stores in [true, false] {
        let both = scratch(
            Value::TextKeyword,
            simple().store_documents(stores),
            &mut random,
        );
        let pivoted = Weighting::new().norm(Norm::Pivoted).max_features(30);
        let relative = Weighting::new()
            .norm(Norm::None)
            .tf("relative".parse().unwrap());
        for weighting in [Weighting::new(), pivoted, relative] {
            let [plain, both] =
                [&plain, &both].map(|it| it.reader().tfidf(weighting.clone()).unwrap());
            let training = Training::new("kind").method(TrainingMethod::Svm);
            let [wanted, got] = [&plain, &both].map(|tfidf| tfidf.train(&training).unwrap());
            assert_eq!(got.accuracy(), wanted.accuracy());
            assert!(!stores || got == wanted);
            for text in texts.iter().step_by(7) {
                let told = text.clone().text("kind", "w1");
                assert_eq!(got.classify_document(&told), wanted.classify_document(text));
                let vote =
                    |tfidf: &TfIdf| tfidf.classify(Subject::Id(text.id()), "kind", 3).unwrap();
                assert_eq!(vote(&both), vote(&plain));
            }
        }
    }
}
