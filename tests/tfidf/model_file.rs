//! The classifier's file.

use std::fs;

use lexmap::{
    Analyzer, Classifier, Document, ErrorKind, Norm, Settings, TfForm, Training, TrainingMethod,
    Weighting,
};

use crate::fixture::{Scratch, fails, near, words};

/// What [`trained`] gave when format version 1 was fixed. It must open for ever, and never change.
const VERSION_1: &[u8] = include_bytes!("../data/tfidf/v1.model");

fn trained() -> (Scratch, Classifier) {
    let analyzer = Analyzer::standard()
        .with_language("de")
        .unwrap()
        .with_stop_words(["die", "und"]);
    let examples = [
        ("tier", "Die Katzen und die Hunde"),
        ("tier", "Katzen schlafen, кошки спят"),
        ("baum", "Die Eichen wachsen"),
        ("baum", "Eichen und Buchen"),
        ("город", "Москва, 北京 und Berlin"),
    ];
    let document = |(label, text)| {
        Document::new(text)
            .text("body", text)
            .keyword("kind", label)
    };
    let scratch = Scratch::holding(Settings::new().analyzer(analyzer), &examples.map(document));
    let weighting = Weighting::new()
        .tf(TfForm::Sublinear)
        .norm(Norm::Pivoted)
        .slope(0.5)
        .log_base(2.0);
    let training = Training::new("kind")
        .method(TrainingMethod::Logistic)
        .cost(10.0)
        .held_out(0.5);
    let model = scratch
        .reader()
        .tfidf(weighting)
        .unwrap()
        .train(&training)
        .unwrap();
    (scratch, model)
}

/// The file with `edit` made after its checksum, and the checksum put right.
fn forged(edit: impl FnOnce(&mut Vec<u8>)) -> lexmap::Result<Classifier> {
    let mut rest = VERSION_1[12..].to_vec();
    edit(&mut rest);
    Classifier::from_bytes(
        &[
            &VERSION_1[..8],
            &crc32fast::hash(&rest).to_le_bytes(),
            &rest,
        ]
        .concat(),
    )
}

#[test]
fn a_model_of_version_1_gives_the_answers_that_it_always_gave() {
    let model = Classifier::from_bytes(VERSION_1).unwrap();
    assert_eq!(
        (model.method(), model.label_field(), model.held_out()),
        (TrainingMethod::Logistic, "kind", 2)
    );
    assert!(
        model.text_fields().eq(["body"])
            && model.labels().eq([("baum", 2), ("tier", 2), ("город", 1)])
    );
    assert_eq!(words(model.words("baum")), ["eichen", "wachsen", "buchen"]);
    for (text, label, score) in [
        ("eine Katze, Katze, кошка", "tier", 0.746_013),
        ("EICHE", "baum", 0.681_647),
        ("北京", "город", 0.613_665),
    ] {
        assert_eq!(model.classify(text).label(), label);
        near(model.classify(text).score(), score);
        // Training may change, but it must arrive at the same minimum.
        assert!((trained().1.classify(text).score() - score as f32).abs() < 1e-2);
    }
}

#[test]
fn saving_replaces_a_model_and_nothing_else() {
    let (scratch, model) = trained();
    let (folder, names) = (scratch.folder.path(), ["index", "model", "notes"]);
    let [index, path, notes] = names.map(|name| folder.join(name));
    fails(Classifier::open(&path), ErrorKind::NotFound, "model");
    fs::write(&path, &VERSION_1[..40]).unwrap();
    model.save(&path).unwrap();
    assert_eq!(Classifier::open(&path).unwrap(), model);
    fs::write(&notes, "my notes").unwrap();
    fails(model.save(&notes), ErrorKind::AlreadyExists, "not a model");
    fails(model.save(&index), ErrorKind::AlreadyExists, "not a model");
    fails(
        model.save(folder.join("no/model")),
        ErrorKind::Io,
        "cannot write the model",
    );
    fails(
        Classifier::open(&notes),
        ErrorKind::NotAModel,
        "not a lexmap model",
    );
    assert_eq!(fs::read_to_string(notes).unwrap(), "my notes");
    assert_eq!(fs::read_dir(folder).unwrap().count(), names.len());
}

#[cfg(unix)]
#[test]
fn saving_over_a_model_keeps_its_permissions_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (scratch, model) = trained();
    let [path, link] = ["model", "link"].map(|name| scratch.folder.path().join(name));
    symlink(&path, &link).unwrap();
    for (target, mode) in [(&path, 0o600), (&link, 0o664)] {
        fs::write(&path, &VERSION_1[..40]).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        model.save(target).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
        assert_eq!(Classifier::open(&path).unwrap(), model);
        assert!(link.is_symlink());
    }
}

#[test]
fn every_flipped_bit_and_every_cut_is_noticed() {
    for at in 0..VERSION_1.len() {
        let kind = if at < 8 {
            ErrorKind::NotAModel
        } else {
            ErrorKind::Damaged
        };
        fails(Classifier::from_bytes(&VERSION_1[..at]), kind, "model");
        for bit in 0..8 {
            let mut bytes = VERSION_1.to_vec();
            bytes[at] ^= 1 << bit;
            fails(Classifier::from_bytes(&bytes), kind, "model");
        }
    }
}

#[test]
fn a_forged_model_is_refused_or_is_whole() {
    for at in 0..VERSION_1.len() - 12 {
        assert!(forged(|rest| rest.truncate(at)).is_err());
        for bytes in [
            &[0][..],
            &[0x7f],
            &[0xff],
            &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f],
        ] {
            if let Ok(model) = forged(|rest| drop(rest.splice(at..=at, bytes.iter().copied()))) {
                let prediction = model.classify("Die Katzen und Eichen");
                assert!(model.labels().any(|(label, _)| label == prediction.label()));
                assert_eq!(Classifier::from_bytes(&model.to_bytes()).unwrap(), model);
            }
        }
    }
}

#[test]
fn a_newer_model_is_told_from_a_damaged_one() {
    fails(
        forged(|rest| rest[0] = 2),
        ErrorKind::Unsupported,
        "upgrade",
    );
    let extended =
        |rule| forged(|rest| drop(rest.splice(4..5, [1, b'N', b'E', b'X', b'T', rule, 1, 9])));
    assert_eq!(
        extended(0).unwrap(),
        Classifier::from_bytes(VERSION_1).unwrap()
    );
    fails(extended(2), ErrorKind::Unsupported, "upgrade");
}
